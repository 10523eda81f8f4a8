"""The conditions that cards, trees and rules may use: categories, gaps, and round cut points."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plainfit.fitting.cuts import FINE, cut_points
from plainfit.formula.evaluate import Leaf
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Equals, Node, Number, Variable, call
from plainfit.problem.problem import Problem

_FEWEST_ON_A_SIDE = 5
_MOST_CUT = 40  # columns: the strongest, so a wide table stays quick


class Condition(NamedTuple):
    name: str
    tree: Node
    opposite: Node | None  # true on just the other rows, if that can be said as simply
    values: Floats  # on each row
    digits: float = 0.0  # of its cut point, beyond the first


def conditions(
    problem: Problem, data: Floats, weights: Floats, goal: Floats, grid: Sequence[float] = FINE
) -> list[Condition]:
    """`data` has each leaf's values on the rows."""
    leaves = problem.inputs.leaves
    levels = [(x, values) for x, values in zip(leaves, data, strict=True) if type(x) is Equals]
    found: list[list[Condition]] = []
    for leaf, values in zip(leaves, data, strict=True):
        if not np.ptp(values):
            continue
        if isinstance(leaf, Variable):
            found.append(list(_cuts(leaf, values, grid)))
        else:
            others = (x for x, own in levels if x.name == leaf.name and np.all(own + values == 1))
            opposite = next(others, None) if type(leaf) is Equals else None
            found.append([Condition(leaf.name, leaf, opposite, values)])
    centred = weights * (goal - np.average(goal, weights=weights))

    def weakness(group: list[Condition]) -> float:
        if any(each.name in problem.settings.required_variables for each in group):
            return -math.inf
        return -max(float(abs(each.values @ centred) / each.values.std()) for each in group)

    cut = sorted((group for group in found if len(group) > 1), key=weakness)[:_MOST_CUT]
    return [each for group in cut + [g for g in found if len(g) == 1] for each in group]


def _cuts(leaf: Leaf, values: Floats, grid: Sequence[float]) -> Iterator[Condition]:
    distinct = np.unique(values)
    if len(distinct) == 2 and not np.any(distinct % 1):
        low, high = (call("==", leaf, Number(value)) for value in distinct.tolist())
        yield Condition(leaf.name, high, low, np.asarray(values == distinct[1], float))
        return
    fewest = min(_FEWEST_ON_A_SIDE, len(values) // 5 + 1)
    for cut, digits in cut_points(values, grid, fewest).items():
        above, below = (call(op, leaf, Number(cut)) for op in (">", "<="))
        yield Condition(leaf.name, above, below, np.asarray(values > cut, float), digits)
