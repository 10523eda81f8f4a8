"""Products of one factor for each column: what a linear fit of the logarithms means."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.operators import Floats, operator_names
from plainfit.formula.simplify import simplify
from plainfit.formula.sums import joined
from plainfit.formula.tree import Node, Number, Variable, call
from plainfit.problem.problem import Problem
from plainfit.problem.rows import SAMPLE_ROWS
from plainfit.search.forward import forward

_WILDEST = 50.0  # in the log of a factor, or of the constant that makes up for it


def plain_products(
    problem: Problem, target: Floats, operators: Collection[str], without: str
) -> Iterator[Node]:
    """Ever longer. `target` is above zero, on the sample."""
    rows = problem.train[:SAMPLE_ROWS]
    offers = [
        _offer(leaf, values)
        for leaf, values in zip(problem.inputs.leaves, problem.data, strict=True)
        if leaf.name != without and np.ptp(values)
    ]
    offers = [each for each in offers if operator_names(_factor(*each, 0.7)) <= {*operators}]
    if not offers or "*" not in operators or problem.settings.template:
        return
    design, logs = np.array([values for _, values, _ in offers]), np.log(target)
    most = min(problem.settings.max_size // 4, len(rows) // 4)
    for chosen, slopes in forward(design, logs, rows.weights, most):
        if np.abs(slopes[:, None] * design[chosen]).max() > _WILDEST:
            return
        scale = np.average(np.exp(logs - slopes @ design[chosen]), weights=rows.weights)
        factors = [_factor(*offers[at], s) for at, s in zip(chosen, slopes.tolist(), strict=True)]
        tree = simplify(joined("*", [Number(float(scale)), *factors]), tuple(operators))
        if not problem.breach(Formula(tree := problem.refined(tree))):
            yield tree


def _offer(leaf: Node, values: Floats) -> tuple[Node, Floats, bool]:
    """A base, what the log of the target is linear in, and whether that is the base's log."""
    if isinstance(leaf, Variable) and 0 < 2 * values.min() <= values.max():
        return leaf, np.log(values), True
    if np.abs(values).min() <= np.ptp(values):
        return leaf, values, False
    # As with years: a power, or growth counted from zero, would need huge constants.
    start = float(values.min())
    return call("-", leaf, Number(start)), values - start, False


def _factor(leaf: Node, values: Floats, powered: bool, slope: float) -> Node:
    if powered:
        return call("**", leaf, Number(slope))
    if np.isin(values, (0, 1)).all():
        return call("+", Number(1.0), call("*", Number(math.expm1(slope)), leaf))
    return call("exp", call("*", Number(slope), leaf))
