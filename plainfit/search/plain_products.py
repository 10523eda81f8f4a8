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
        offer
        for leaf, values in zip(problem.inputs.leaves, problem.data, strict=True)
        if leaf.name != without and np.ptp(values)
        for offer in _offers(leaf, values)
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


def _offers(leaf: Node, values: Floats) -> Iterator[tuple[Floats, Node, bool]]:
    """What the log of the target may be linear in, its base, and whether it is the base's log."""
    least = float(values.min())
    if isinstance(leaf, Variable) and least == 0 and len(seen := np.unique(values)) > 2:
        # Counts and rounded amounts hold zeros, which must not rule out a power.
        lift = float(seen[1]) / 2
        yield np.log(values + lift), call("+", leaf, Number(lift)), True
    if isinstance(leaf, Variable) and 0 < 2 * least <= values.max():
        yield np.log(values), leaf, True
    elif np.abs(values).min() <= np.ptp(values):
        yield values, leaf, False
    else:
        # As with years: a power, or growth counted from zero, would need huge constants.
        yield values - least, call("-", leaf, Number(least)), False


def _factor(base: Node, powered: bool, slope: float) -> Node:
    if powered:
        return call("**", base, Number(slope))
    return call("exp", call("*", Number(slope), base))
