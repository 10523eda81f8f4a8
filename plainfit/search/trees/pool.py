"""The conditions that trees and rules choose from, each with the rows that meet it."""

from collections.abc import Iterator, Sequence

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.tree import Equals, Node, call, numbers
from plainfit.problem.dataset import Dataset
from plainfit.problem.problem import Problem
from plainfit.search.conditions import Condition, conditions

ALWAYS, NEVER = -2, -1
_LEVEL_DIGITS = 0.25  # Each further level in a set is as hard to read as this share of a digit.
_MOST_CONDITIONS = 800


class Pool:
    """The condition at an odd place is the opposite of the one before it."""

    def __init__(self, problem: Problem, found: Sequence[Condition], rows: int) -> None:
        if digits := problem.settings.digits:
            found = [
                c for c in found if all(float(f"{n:.{digits}g}") == n for n in numbers(c.tree))
            ]
        self.conditions = found
        self.trees: list[Node] = [
            tree for c in found for tree in (c.tree, c.opposite or call("not", c.tree))
        ]
        self.names = np.repeat(np.array([c.name for c in found], object), 2)
        self.digits = np.repeat([float(c.digits) for c in found], 2)
        # 1 where meeting it must not lower the prediction, and -1 where it must not raise it.
        ways = [problem.knowledge.directions.get(c.name, 0) * bool(c.opposite) for c in found]
        self.directions = np.outer(ways, [1, -1]).ravel().astype(float)
        met = np.array([*(c.values for c in found), np.ones(rows)], bool)
        self.truth = np.stack([met, ~met], axis=1).reshape(-1, rows)
        self.by_row = np.ascontiguousarray(met[:-1].T, np.float32)


def make_pool(problem: Problem, rows: Dataset, data: Floats, grid: Sequence[float]) -> Pool:
    goal = rows.target
    found = conditions(problem, data, rows.weights, goal, grid)
    found += _level_sets(found, rows.weights, goal)
    if len(found) > _MOST_CONDITIONS:
        centred = rows.weights * (goal - np.average(goal, weights=rows.weights))
        required = problem.settings.required_variables
        found.sort(
            key=lambda c: (c.name not in required, -abs(c.values @ centred) / c.values.std())
        )
    return Pool(problem, [*filter(_is_later, found[:_MOST_CONDITIONS])], len(rows))


def _is_later(condition: Condition) -> bool:
    """Of two levels that are each other's opposite, one will do: "yes", and not "no"."""
    own, other = condition.tree, condition.opposite
    return not (isinstance(own, Equals) and isinstance(other, Equals)) or own.level > other.level


def _level_sets(found: Sequence[Condition], weights: Floats, goal: Floats) -> list[Condition]:
    """The best set of levels is a cut in the order of their means (Fisher, 1958)."""
    by_column: dict[str, list[Condition]] = {}
    for each in found:
        if isinstance(each.tree, Equals):
            by_column.setdefault(each.name, []).append(each)

    def sets(name: str, levels: list[Condition]) -> Iterator[Condition]:
        levels.sort(key=lambda each: np.average(goal, weights=weights * each.values))
        for cut in range(2, len(levels) - 1):
            fewer = levels[cut:] if 2 * cut >= len(levels) else levels[:cut]
            part = sorted(fewer, key=lambda c: repr(c.tree))
            tree, values = call("or", *(c.tree for c in part)), np.sum([c.values for c in part], 0)
            yield Condition(name, tree, None, values, _LEVEL_DIGITS * (len(part) - 1))

    return [each for name, levels in by_column.items() for each in sets(name, levels)]
