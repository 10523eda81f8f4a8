"""What the search tells of formulas, as messages. These functions block."""

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.effects import effect_curves
from plainfit.runtime.rpc.formulas import to_wire
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.search import Front, Problem
from plainfit.v1 import search_pb2 as pb
from plainfit_search.problems import Prepared

_MAX_POINTS = 2000


def describe_front(front: Front, problem: Problem) -> pb.Front:
    baseline = problem.baseline()
    entries = (
        pb.Entry(
            formula=to_wire(entry.formula),
            size=entry.size,
            readability=entry.readability,
            train_r2=entry.train_r2,
            validation_r2=entry.validation_r2,
            bare=to_wire(entry.bare) if entry.bare else None,
        )
        for entry in front.entries
    )
    return pb.Front(
        entries=entries,
        recommended=front.recommended,
        baseline=pb.Baseline(
            size=baseline.size, train_r2=baseline.train_r2, validation_r2=baseline.validation_r2
        ),
        notes=problem.notes,
    )


def assess(problem: Problem, text: str, refit: bool, scorer: RemoteScorer) -> pb.Entry:
    found = problem.assess(text, refit=refit)
    [readability], _ = scorer([found.formula])
    return pb.Entry(
        formula=to_wire(found.formula),
        size=found.formula.size,
        readability=readability,
        train_r2=found.train_r2,
        validation_r2=found.validation_r2,
    )


def inspect(prepared: Prepared, formula: Formula) -> pb.InspectFormulaResponse:
    problem = prepared.problem
    rows = np.concatenate([problem.train_rows, problem.validation_rows])
    shown = np.random.default_rng(0).permutation(len(rows))[:_MAX_POINTS]
    reply = pb.InspectFormulaResponse(
        actual=prepared.y.iloc[rows[shown]].astype(float).tolist(),
        predicted=formula.evaluate(prepared.X.iloc[rows[shown]]).tolist(),
        validation=(shown >= len(problem.train_rows)).tolist(),
    )
    for curve in effect_curves(formula, prepared.X.iloc[problem.train_rows]):
        effect = reply.effects.add(variable=curve.variable, predictions=list(curve.predictions))
        effect.levels.extend(value for value in curve.values if isinstance(value, str))
        effect.values.extend(value for value in curve.values if not isinstance(value, str))
    return reply
