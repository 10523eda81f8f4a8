"""A study's data as tidy tables, with one row for each observation. See docs/studies.md."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.store.answer_log import CHOICES, mispredicted
from plainfit.v1.common_pb2 import CHOICE_SKIP, Formula
from plainfit.v1.feedback_store_pb2 import Link, SurveyRecord
from plainfit.v1.search_pb2 import Front
from plainfit.v1.study_pb2 import Stage
from plainfit_feedback.journeys.journeys import Step
from plainfit_feedback.journeys.surveys import is_same, own_share, reached, shown
from plainfit_feedback.results.dashboard import progress
from plainfit_feedback.runs.history import History
from plainfit_feedback.studies.study import Study

_RUN = "participant_id arm run_id table table_position"
COLUMNS = {
    name: columns.split()
    for name, columns in {
        "participants": "participant_id label arm open_link_id revoked stage tables_done answers "
        "median_response_seconds consent_time active_time",
        "runs": f"{_RUN} target engine learner encoding warm_up question_rule seed stage answers "
        "skips undos mispredictions start_time failure",
        "answers": f"{_RUN} version number first second first_size second_size choice predicted "
        "mispredicted undone response_seconds time screen_width",
        "survey": f"{_RUN} answers position rival_taste tau own rival own_size rival_size "
        "own_train_r2 rival_train_r2 own_validation_r2 rival_validation_r2 same_formula own_side "
        "choice preferred response_seconds screen_width",
        "fronts": f"{_RUN} formula size readability train_r2 validation_r2 recommended "
        "validation_auc",
    }.items()
}
_PREFERRED = {1: "own", 0.5: "tie", 0: "rival"}

Row = dict[str, Any]


@dataclass(frozen=True)
class Dossier:
    """Everything about one participant."""

    participant_id: str
    link: Link
    steps: list[Step]
    # By run, for those that have finished.
    fronts: Mapping[str, Front]


def rows(study: Study, dossier: Dossier) -> Iterator[tuple[str, Row]]:
    """Each with its table's name."""
    yield "participants", _participant(study, dossier)
    for position, step in enumerate(dossier.steps, 1):
        if (history := step.history) is None:
            continue
        front = dossier.fronts.get(history.run_id, Front())
        run = {
            "participant_id": dossier.participant_id,
            "arm": history.request.arm,
            "run_id": history.run_id,
            "table": study.design.tables[step.table].title,
            "table_position": position,
        }
        for name, found in (
            ("runs", [_run(step, history)]),
            ("answers", _answers(history)),
            ("survey", _survey(history, step.survey)),
            ("fronts", _front(front)),
        ):
            yield from ((name, run | row) for row in found)


def _participant(study: Study, dossier: Dossier) -> Row:
    row = progress(study, dossier.participant_id, dossier.link, dossier.steps)
    enrolment = study.participants.get(dossier.participant_id)
    return {
        "participant_id": row.participant_id,
        "label": row.label,
        "arm": row.arm or None,
        "open_link_id": (enrolment.open_link_id or None) if enrolment else None,
        "revoked": row.revoked,
        "stage": _stage(row.stage),
        "tables_done": row.tables_done,
        "answers": row.answers,
        "median_response_seconds": row.median_response_seconds if row.answers else None,
        "consent_time": _time(dossier.link.consent_time),
        "active_time": _time(row.active_time),
    }


def _run(step: Step, history: History) -> Row:
    request, taste = history.request, history.request.plan.taste
    return {
        "target": request.plan.task.target,
        "engine": request.plan.settings.preset,
        "learner": taste.preset,
        "encoding": taste.encoding or None,
        "warm_up": taste.warm_up or None,
        "question_rule": taste.question_rule or None,
        "seed": request.seed,
        "stage": _stage(step.stage),
        "answers": len(history.log.answers),
        "skips": len(history.log.standing()) - len(history.log.answers),
        "undos": sum(entry.HasField("withdrawn") for entry in history.log.entries),
        "mispredictions": sum(bool(mispredicted(answer)) for answer in history.log.answers),
        "start_time": _time(request.time),
        "failure": history.failure or (step.survey.failure if step.survey else "") or None,
    }


def _answers(history: History) -> Iterator[Row]:
    standing = history.log.standing_entries()
    stands = {entry.version for entry in standing}
    counted = (entry.version for entry in standing if entry.given.choice != CHOICE_SKIP)
    numbers = {version: number for number, version in enumerate(counted, 1)}
    for entry in history.log.entries:
        if entry.HasField("given"):
            answer = entry.given
            yield {
                "version": entry.version,
                "number": numbers.get(entry.version),
                **_formula("first", answer.pair.first),
                **_formula("second", answer.pair.second),
                "choice": CHOICES[answer.choice],
                "predicted": CHOICES.get(answer.predicted),
                "mispredicted": mispredicted(answer),
                "undone": entry.version not in stands,
                "response_seconds": answer.response_seconds,
                "time": _time(entry.time),
                "screen_width": answer.screen_width or None,
            }


def _survey(history: History, record: SurveyRecord | None) -> Iterator[Row]:
    for position, item in enumerate(reached(record), 1):
        row: Row = {
            "answers": len(history.log.answers),
            "position": position,
            "rival_taste": item.pair.rival_taste,
            "tau": item.pair.tau,
            "own_side": "first" if item.own_first else "second",
            "choice": CHOICES[item.choice],
            "preferred": _PREFERRED[own_share(item)],
            "same_formula": is_same(item),
            "response_seconds": None if item.unasked else item.response_seconds,
            "screen_width": item.screen_width or None,
        }
        for name, entry in ("own", item.pair.own), ("rival", item.pair.rival):
            row |= _formula(name, shown(entry))
            row[f"{name}_train_r2"] = _number(entry.train_r2)
            row[f"{name}_validation_r2"] = _number(entry.validation_r2)
        yield row


def _front(front: Front) -> Iterator[Row]:
    for index, entry in enumerate(front.entries):
        yield {
            "formula": str(from_wire(entry.formula)),
            "size": entry.size,
            "readability": _number(entry.readability),
            "train_r2": _number(entry.train_r2),
            "validation_r2": _number(entry.validation_r2),
            "validation_auc": _number(entry.validation_auc if entry.tally else math.nan),
            "recommended": index == front.recommended,
        }


def _formula(name: str, wire: Formula) -> Row:
    formula = from_wire(wire)
    return {name: str(formula), f"{name}_size": formula.size}


def _stage(stage: Stage.ValueType) -> str:
    return Stage.Name(stage).removeprefix("STAGE_").lower()


def _time(time: Timestamp) -> str | None:
    return time.ToJsonString() if time.seconds else None


def _number(value: float) -> float | None:
    return value if math.isfinite(value) else None
