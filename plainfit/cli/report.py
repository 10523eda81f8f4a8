"""The result of `plainfit fit`, as text to read and as JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from plainfit.errors import printable
from plainfit.formula import Formula
from plainfit.problem.scores import Scores, error_text
from plainfit.report.document import to_html
from plainfit.report.result import Measures, Result, Section
from plainfit.report.sections import choices_section, sections
from plainfit.report.text import aligned, to_text
from plainfit.search.front import Entry
from plainfit.taste import Summary
from plainfit.validation.baselines import Baseline
from plainfit.validation.tested import Tested

VERSION = 1
INTERRUPTED = "The search was interrupted; these are the formulas found until then."


@dataclass(frozen=True)
class Report:
    """Formulas are numbered from 1: first the front, then the person's own."""

    result: Result  # of the recommended formula
    front: Sequence[Entry]
    own: Sequence[Entry]
    recommended: int
    baseline: Baseline
    rows: int
    dropped_rows: int
    candidates: int
    stop_reason: str
    notes: Sequence[str]
    learned: Summary | None
    tests: Mapping[Formula, Tested] = field(default_factory=dict)
    test_file: str = ""
    whole_front: bool = False

    @property
    def numbered(self) -> dict[int, Entry]:
        return dict(enumerate([*self.front, *self.own], 1))

    def to_text(self) -> str:
        result, names = self.result, self.result.measures
        names = replace(names, score=names.score.replace("²", "2"))
        notes = tuple(dict.fromkeys([*self.notes, *result.caveats]))
        result = self._tested(replace(result, measures=names, caveats=notes))
        own = (("Yours", number) for number in self.numbered if number > len(self.front))
        named = ((f"{n} {name}", self.numbered[n]) for name, n in (*self._numbers.items(), *own))
        tests = {formula: each.score for formula, each in self.tests.items()}
        choices = choices_section(named, result.formula, names, tests)
        parts = sections(result, choices, brief=True)
        if learned := self._learned():
            parts.append(Section("What your answers show", items=tuple(learned)))
        last = [f"Add --all to list all {len(self.front)} formulas of the front."]
        last = ["All formulas:", *self._all(names)] if self.whole_front else last
        text = to_text(result.formula, result.target, parts, "Recommended: ")
        return "\n".join([text, "", *map(printable, last)])

    def _all(self, names: Measures) -> list[str]:
        kinds = ["train", "validation", *["test"] * bool(self.tests)]
        rows = [["", "size", "readability", *(f"{k} {names.score}" for k in kinds), "formula"]]
        errors = []
        for number, entry in self.numbered.items():
            mark = "*" if number == self.recommended else ""
            scores = _r2s(entry) + (
                [f"{self.tests[entry.formula].score:.4f}"] if self.tests else []
            )
            label = entry.formula.shown.text + ("   (yours)" if number > len(self.front) else "")
            errors.append(self._error(entry))
            rows.append(
                [f"{mark}{number}", str(entry.size), f"{entry.readability:.1f}", *scores, label]
            )
        for size, scored, label in (
            (str(self.baseline.size), self.baseline, f"({names.linear.lower()}, for comparison)"),
            ("", self.result.boosting, "(gradient boosting, for comparison)"),
        ):
            rows.append(["", size, "", *_r2s(scored), *[""] * bool(self.tests), label])
            errors.append(self._error(scored))
        if self.result.shown.loss != "squared":
            for row, error in zip(rows, [names.error, *errors], strict=True):
                row.insert(-1, error)
        return [f"  {line}" for line in aligned(rows, str.rjust)]

    def _error(self, scored: Scores) -> str:
        return error_text(scored.typical_error, self.result.shown.loss)

    @property
    def _numbers(self) -> dict[str, int]:
        """Of the choices."""
        formulas = [entry.formula for entry in self.front]
        return {name: formulas.index(e.formula) + 1 for name, e in self.result.choices.items()}

    def to_html(self, result: Result) -> str:
        """Of the recommended formula or another, with its score on any test rows."""
        return to_html(self._tested(result))

    def _tested(self, result: Result) -> Result:
        return (
            result.with_test(self.tests[result.formula], self.test_file) if self.tests else result
        )

    def to_json(self) -> str:
        entries = [
            {
                "number": number,
                "formula": str(entry.formula),
                "readability": entry.readability,
                **_scores(entry),
                **(_test(self.tests[entry.formula]) if self.tests else {}),
                **_constants(entry),
                "fills": entry.formula.fills,
                "bare": str(entry.bare) if entry.bare else None,
            }
            for number, entry in self.numbered.items()
        ]
        outcome = self.result.formula.outcome
        document = {
            "version": VERSION,
            "target": self.result.target,
            "loss": "log" if outcome else self.result.shown.loss,
            **({"outcome": outcome.to_fields()} if outcome else {}),
            "recommended": entries[self.recommended - 1],
            "choices": self._numbers,
            **_described(self.result),
            "front": entries[: len(self.front)],
            "own": entries[len(self.front) :],
            "baseline": _scores(self.baseline),
            "rows": self.rows,
            "dropped_rows": self.dropped_rows,
            "candidates": self.candidates,
            "stop_reason": self.stop_reason,
            "notes": list(self.notes),
            "learned": self._learned(),
        }
        return json.dumps(document, indent=2, allow_nan=False)

    def _learned(self) -> list[str]:
        summary = self.learned
        if summary is None or not summary.judged:
            return []
        more = "would change little" if summary.settled else "would still sharpen it"
        return [
            *(finding.text for finding in summary.findings),
            f"The taste foresaw {summary.predicted} of your {summary.judged} choices. "
            f"More answers {more}.",
        ]


def _r2s(scored: Scores) -> list[str]:
    scored = scored.headline
    return [
        f"{r2:.4f}" if math.isfinite(r2) else "-" for r2 in (scored.train_r2, scored.validation_r2)
    ]


def _test(tested: Tested) -> dict[str, float | None]:
    return _known({f"test_{name}": v for name, v in asdict(tested).items() if v is not None})


def _constants(entry: Entry) -> dict[str, object]:
    named = {name: _known(each._asdict()) for name, each in entry.constants.items()}
    return {"constants": named} if named else {}


def _known(numbers: Mapping[str, float]) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in numbers.items()}


def _scores(scored: Entry | Baseline) -> dict[str, float | None]:
    return {"size": scored.size} | _known(scored.figures)


def _described(result: Result) -> dict[str, object]:
    return {
        "boosting": _known(result.boosting.figures),
        "accuracy": result.accuracy,
        "method": result.method,
        "sentences": list(result.sentences),
        "terms": [
            {
                "term": str(term.formula),
                "sentence": term.sentence,
                "constants": [
                    _known({"value": c.value, "low": c.low, "high": c.high})
                    | ({"unit": c.unit} if c.unit else {})
                    for c in term.constants
                ],
            }
            for term in result.terms
        ],
        "column_frequency": dict(result.frequency),
        "doubtful_rows": [
            asdict(row) | _known({"predicted": row.predicted}) for row in result.doubtful
        ],
        "caveats": list(result.caveats),
    }
