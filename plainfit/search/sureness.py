"""What a class's formula gains or loses on its own rows by being sure, and not by being right.

Each is a share of a constant's log loss, and matters only where the classes nearly separate.
"""

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.tree import Call, Node, Number, call, variables, walk
from plainfit.problem.logistic import counts, log_losses, logistic, softened
from plainfit.problem.problem import Problem
from plainfit.problem.rows import SAMPLE_ROWS

_SYMBOLS_A_CONSTANT = 4  # as in "+ 2*x"
_FINITE = 0.01  # a penalty on the slope that only keeps it from infinity


def caution(problem: Problem, formula: Formula) -> float:
    """The loss that comes of keeping its constants finite.

    A formula that levels off escapes it, and so would win by a clip or a step that says nothing.
    """
    rows = problem.train[:SAMPLE_ROWS]
    values, weights = problem.predict(formula, rows), counts(rows)
    kept, _ = logistic(values[None], softened(rows), weights, start=np.array([1.0, 0.0]))
    free, _ = logistic(values[None], rows.target, weights, _FINITE, kept)
    before, after = (problem.objective.score(rows, a * values + b) for a, b in (kept, free))
    return max(after - before, 0.0)


def fitted_luck(problem: Problem, size: int) -> float:
    """Akaike's: each constant saves one unit of log loss by chance, however little is left."""
    rows = problem.train
    whole = problem.objective.neutral_losses(rows).sum() / rows.weights.mean()
    return float(size / _SYMBOLS_A_CONSTANT / whole)


def edge_luck(problem: Problem, formula: Formula) -> float:
    """A step's edge was put just between two rows, and would have missed either without it.

    An edge through several columns rests on as many rows. Where other rows share the nearest
    value, they hold the edge in place.
    """
    rows, tree, lost = problem.train[:SAMPLE_ROWS], formula.tree, 0.0
    steps = [n for n in walk(tree) if isinstance(n, Call) and n.op in (">", ">=", "<", "<=")]
    if not steps:
        return 0.0
    own = rows.weights * log_losses(rows.target, problem.predict(tree, rows))
    for step in dict.fromkeys(steps):
        values = problem.predict(_flipped(tree, step), rows)
        flipped = rows.weights * log_losses(rows.target, values)
        distances = np.abs(problem.predict(call("-", *step.args), rows))
        holds = problem.predict(step, rows) > 0
        for side in (holds, ~holds):
            nearest = side & (distances == distances.min(initial=np.inf, where=side))
            if nearest.sum() == 1:
                lost += np.fmax(flipped - own, 0)[nearest][0] / 2 * len(variables(step))
    return float(lost / problem.objective.neutral_losses(problem.train).sum())


def _flipped(node: Node, step: Call) -> Node:
    if node == step:
        return call("-", Number(1.0), step)
    if not isinstance(node, Call):
        return node
    return Call(node.op, tuple(_flipped(arg, step) for arg in node.args))
