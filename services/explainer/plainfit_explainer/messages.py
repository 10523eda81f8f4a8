"""The library's results as the contract's messages."""

from plainfit.explain import Alternative, Curve, Explanation, WhatIf
from plainfit.runtime.rpc.formulas import to_wire
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.explainer_store_pb2 import ExplanationRecord
from plainfit_explainer.worker import follows_taste


def explanation_message(record: ExplanationRecord) -> pb.Explanation:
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
    )


def what_if_message(found: WhatIf) -> pb.WhatIfResponse:
    return pb.WhatIfResponse(
        black_box_prediction=found.black_box_prediction,
        formula_prediction=found.formula_prediction,
        curves=map(_curve, found.curves),
    )


def _entry(entry: Alternative) -> pb.ExplanationEntry:
    return pb.ExplanationEntry(
        formula=to_wire(entry.formula),
        fidelity=entry.fidelity,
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
