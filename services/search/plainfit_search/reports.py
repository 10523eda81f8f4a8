"""What the search tells of formulas, as messages. These functions block."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.effects import effect_curves
from plainfit.problem.classes import class_codes, class_flags
from plainfit.problem.ranking import ProbabilityHistogram
from plainfit.runtime.rpc.formulas import from_wire, to_wire
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.runtime.rpc.scores import confusion_message, read_assessment, score_fields
from plainfit.runtime.store.tables import LoadedTable
from plainfit.search import own_formula
from plainfit.search.analysis import Analysis
from plainfit.search.front import Front
from plainfit.search.multiclass import MulticlassAnalysis
from plainfit.v1 import search_pb2 as pb
from plainfit_search.problems import Prepared

_MAX_POINTS = 2000
_SCORING_VERSION = 1


def describe_front(front: Front, analysis: Analysis, alone: bool = True) -> pb.Front:
    if front.confusion:
        pairs = zip(front.classes, analysis.parts, strict=True)
        return pb.Front(
            classes=[describe_front(each, part, alone=False) for each, part in pairs],
            confusion=confusion_message(front.confusion),
            notes=analysis.notes,
            validation_method=analysis.validation_method,
        )
    baseline = analysis.linear
    entries = (
        pb.Entry(
            formula=to_wire(entry.formula),
            size=entry.size,
            readability=entry.readability,
            bare=to_wire(entry.bare) if entry.bare else None,
            scoring_version=_SCORING_VERSION,
            # No prediction of several classes uses a threshold, so there is nothing to count.
            **score_fields(entry if alone else replace(entry, tally=ProbabilityHistogram())),
        )
        for entry in front.entries
    )
    return pb.Front(
        entries=entries,
        recommended=front.recommended,
        baseline=pb.Baseline(size=baseline.size, **score_fields(baseline)),
        boosting=pb.Baseline(**score_fields(analysis.boosting)) if alone else None,
        notes=[*analysis.notes * alone, *front.notes],
        choices=front.choices,
        column_frequency=front.chosen,
        validation_method=analysis.validation_method,
    )


def assess(
    analysis: Analysis, text: str, refit: bool, compare: bool, scorer: RemoteScorer, front: pb.Front
) -> pb.AssessFormulaResponse:
    check_single(analysis)
    listed = (read_assessment(entry) for entry in front.entries if entry.scoring_version)
    found = own_formula.assess(analysis, text, refit, listed)
    [readability], _ = scorer([found.formula])
    entry = pb.Entry(
        formula=to_wire(found.formula),
        size=found.formula.size,
        notes=found.notes,
        readability=readability,
        scoring_version=_SCORING_VERSION,
        **score_fields(found),
    )
    reply = pb.AssessFormulaResponse(entry=entry)
    if compare and analysis.validation and front.entries:
        best = from_wire(front.entries[front.recommended].formula)
        with suppress(PlainfitError):  # A stored formula may read a column that is no input now.
            gain = own_formula.compare(analysis, found.formula, best)
            reply.comparison.CopyFrom(pb.Comparison(**gain._asdict()))
    return reply


def check_single(analysis: Analysis) -> None:
    if analysis.parts[1:]:
        raise PlainfitError(
            "Each class has a formula of its own, so to score yours, predict one class against "
            "the rest."
        )


def check_test(prepared: Prepared, test: LoadedTable) -> None:
    """Whichever formula is found, it must be able to read the test rows."""
    inputs = prepared.problem.inputs
    for leaf in {leaf.name: leaf for leaf in inputs.leaves}.values():
        _test(prepared, prepared.problem.formula(leaf), test)
    if isinstance(analysis := prepared.analysis, MulticlassAnalysis):
        with prepared.testing(test) as (y, _):
            class_codes(y, analysis.multiclass.names)


def _test(prepared: Prepared, formula: Formula, test: LoadedTable) -> pb.TestScores:
    scores = prepared.tested(formula, test)
    return pb.TestScores(table_name=test.description.name, **vars(scores))


def inspect(
    prepared: Prepared, formula: Formula, test: LoadedTable | None
) -> pb.InspectFormulaResponse:
    problem, X = prepared.problem, prepared.inputs(formula)
    rows = np.concatenate(
        [fitted := problem.source.rows(problem.train), problem.source.rows(problem.holdout)]
    )
    shown = np.random.default_rng(0).permutation(len(rows))[:_MAX_POINTS]
    y, values = prepared.y.iloc[rows[shown]], formula.evaluate(X.iloc[rows[shown]])
    if outcome := formula.outcome or problem.loss.outcome:
        y, values = class_flags(y, outcome), outcome.probability(values)
    reply = pb.InspectFormulaResponse(
        actual=y.astype(float).tolist(),
        predicted=values.tolist(),
        validation=(shown >= len(fitted)).tolist(),
        test=_test(prepared, formula, test) if test else None,
    )
    for curve in effect_curves(formula, X.iloc[fitted]):
        effect = reply.effects.add(variable=curve.variable, predictions=list(curve.predictions))
        effect.rows.extend(curve.rows)
        effect.levels.extend(value for value in curve.values if isinstance(value, str))
        effect.values.extend(value for value in curve.values if not isinstance(value, str))
    return reply
