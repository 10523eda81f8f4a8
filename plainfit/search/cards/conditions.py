"""The conditions that a card may use: categories, gaps, and round cut points."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from plainfit.formula.evaluate import Leaf
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Equals, Node, Number, Variable, call
from plainfit.problem.problem import Problem

_SHARES = (0.01, 0.03, *np.linspace(0.05, 0.95, 19), 0.97, 0.99)
_FEWEST_ON_A_SIDE = 5
_MOST_CUT = 40  # columns: the strongest, so a wide table stays quick


class Condition(NamedTuple):
    name: str
    tree: Node
    opposite: Node | None  # true on just the other rows, if that can be said as simply
    values: Floats  # on the problem's sample
    digits: float = 0.0  # of its cut point, beyond the first


def conditions(problem: Problem, goal: Floats) -> list[Condition]:
    """`goal` is each row's probability, by which the strongest columns are told."""
    leaves, data, weights = problem.inputs.leaves, problem.data, problem.sample.weights
    levels = [(x, values) for x, values in zip(leaves, data, strict=True) if type(x) is Equals]
    found: list[list[Condition]] = []
    for leaf, values in zip(leaves, data, strict=True):
        if not np.ptp(values):
            continue
        if isinstance(leaf, Variable):
            found.append(list(_cuts(leaf, values)))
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


def _cuts(leaf: Leaf, values: Floats) -> Iterator[Condition]:
    distinct = np.unique(values)
    if len(distinct) == 2 and not np.any(distinct % 1):
        low, high = (call("==", leaf, Number(value)) for value in distinct.tolist())
        yield Condition(leaf.name, high, low, np.asarray(values == distinct[1], float))
        return
    edges = np.unique(np.append(np.quantile(values, _SHARES, method="inverted_cdf"), distinct[-1]))
    fewest = min(_FEWEST_ON_A_SIDE, len(values) // 5 + 1)
    for start, end in pairwise(edges.tolist()):
        cut, digits = _roundest(start, end)
        above = np.asarray(values > cut, float)
        if fewest <= above.sum() <= len(values) - fewest:
            sides = (call(op, leaf, Number(cut)) for op in (">", "<="))
            yield Condition(leaf.name, next(sides), next(sides), above, digits)


def _roundest(low: float, high: float) -> tuple[float, float]:
    """A number from `low` to just below `high`, and its further digits. A last 5 is half of one."""
    if low <= 0 < high:
        return 0.0, 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top, top - 15, -1):
        for unit in (5, 1):
            step = unit * 10.0**power
            middle = round((low + high) / 2 / step)
            for count in (middle, middle - 1, middle + 1):
                if low <= (cut := float(f"{count * unit}e{power}")) < high:
                    return cut, max(len(str(abs(count * unit)).rstrip("0")) - 1 - (unit > 1) / 2, 0)
    return low, 15.0
