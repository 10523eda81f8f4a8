"""Products of one factor for each column: what a linear fit of the logarithms means."""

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
    offers = [each for each in offers if operator_names(_factor(*each[1:], 0.7)) <= {*operators}]
    if not offers or "*" not in operators or problem.settings.template:
        return
    design, logs = np.array([values for values, _, _ in offers]), np.log(target)
    most = min(problem.settings.max_size // 4, len(rows) // 4)
    for chosen, slopes in forward(design, logs, rows.weights, most):
        if np.abs(slopes[:, None] * design[chosen]).max() > _WILDEST:
            return
        scale = np.average(np.exp(logs - slopes @ design[chosen]), weights=rows.weights)
        factors = [
            _factor(*offers[at][1:], s) for at, s in zip(chosen, slopes.tolist(), strict=True)
        ]
        tree = simplify(joined("*", [Number(float(scale)), *factors]), tuple(operators))
        if not problem.breach(Formula(tree := problem.refined(tree))):
            yield tree


def _offer(leaf: Node, values: Floats) -> tuple[Floats, Node, bool]:
    """What the log of the target is linear in, its base, and whether it is the base's log."""
    if isinstance(leaf, Variable) and 0 < 2 * values.min() <= values.max():
        return np.log(values), leaf, True
    if np.abs(values).min() <= np.ptp(values):
        return values, leaf, False
    # As with years: a power, or growth counted from zero, would need huge constants.
    start = float(values.min())
    return values - start, call("-", leaf, Number(start)), False


def _factor(base: Node, powered: bool, slope: float) -> Node:
    if powered:
        return call("**", base, Number(slope))
    return call("exp", call("*", Number(slope), base))
