"""The library's results as the contract's messages."""

from collections.abc import Iterable

from plainfit.explain import Alternative, Curve, Explanation, ModelExplanation, WhatIf
from plainfit.explain.parts import LOW_FIDELITY
from plainfit.runtime.rpc.formulas import to_wire
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.explainer_store_pb2 import ExplanationRecord
from plainfit_explainer.worker import follows_taste

_MOST_LEVELS = 1000


def result_message(record: ExplanationRecord) -> pb.GetExplanationResponse:
    if record.made.HasField("rows"):
        return pb.GetExplanationResponse(rows=record.made.rows)
    if record.request.whole_model:
        return pb.GetExplanationResponse(model=_model(record))
    return pb.GetExplanationResponse(explanation=_explanation(record))


def _model(record: ExplanationRecord) -> pb.ModelExplanation:
    found = ModelExplanation.from_json(record.made.json)
    return pb.ModelExplanation(
        subject=found.subject,
        importance=_shares(found.importance.items()),
        curves=map(_curve, found.curves),
        formula=to_wire(found.formula),
        sentences=found.sentences,
        fidelity=found.fidelity,
        low_fidelity=not found.fidelity >= LOW_FIDELITY,
        agreement=found.agreement,
        summary=found.summary,
        black_box=record.made.black_box,
        about=found.about,
    )


def _shares(pairs: Iterable[tuple[str, float]]) -> list[pb.Share]:
    return [pb.Share(name=name, amount=amount) for name, amount in pairs]


def _explanation(record: ExplanationRecord) -> pb.Explanation:
    found = Explanation.from_json(record.made.json)
    return pb.Explanation(
        formula=to_wire(found.formula),
        fidelity=found.fidelity,
        black_box_prediction=found.black_box_prediction,
        formula_prediction=found.formula_prediction,
        notes=found.notes,
        subject=found.subject,
        front=map(_entry, found.front),
        alternatives=map(_entry, found.alternatives),
        black_box=record.made.black_box,
        followed_taste=follows_taste(record.request) and not record.made.lacks_taste,
        base_value=found.base_value,
        contributions=_shares(found.contributions.items()),
        reasons=_shares(found.reasons),
        changes=(pb.Change(**vars(change)) for change in found.changes),
        outlook=found.outlook,
        decision=found.decision,
        remarks=found.remarks,
        held_fixed=found.held_fixed,
        conditions=found.conditions,
        digits=found.digits,
        about=found.about,
    )


def what_if_message(found: WhatIf) -> pb.WhatIfResponse:
    return pb.WhatIfResponse(
        black_box_prediction=found.black_box_prediction,
        formula_prediction=found.formula_prediction,
        curves=map(_curve, found.curves),
        decision=found.decision,
        recomputed=found.recomputed,
        inputs=(
            pb.WhatIfInput(
                feature=name,
                own=own,
                levels=[
                    level
                    for at, level in enumerate(found.levels.get(name, ()))
                    if at < _MOST_LEVELS or level == own
                ],
            )
            for name, own in found.row.items()
        ),
    )


def _entry(entry: Alternative) -> pb.ExplanationEntry:
    return pb.ExplanationEntry(
        formula=to_wire(entry.formula),
        fidelity=entry.fidelity,
        low_fidelity=not entry.fidelity >= LOW_FIDELITY,
        prediction=entry.formula_prediction,
        average=entry.average,
        features=entry.features,
        terms=(
            pb.ExplanationTerm(
                formula=to_wire(term.formula),
                contribution=term.contribution,
                sentence=term.sentence,
            )
            for term in entry.terms
        ),
    )


def _curve(curve: Curve) -> pb.WhatIfCurve:
    return pb.WhatIfCurve(
        feature=curve.feature,
        numbers=(value for value in curve.values if not isinstance(value, str)),
        levels=(value for value in curve.values if isinstance(value, str)),
        black_box=curve.black_box,
        formula=curve.formula,
        own=curve.own,
    )
