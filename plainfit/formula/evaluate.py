"""The value of a tree on each row, and its derivatives by its constants."""

from collections.abc import Callable, Sequence

import numpy as np

from plainfit.formula.operators import OPERATORS, Floats
from plainfit.formula.tree import Call, Equals, Missing, Node, Number, Variable

Leaf = Variable | Equals | Missing
Leaves = Callable[[Leaf], Floats]


def evaluate(tree: Node, leaves: Leaves, n_rows: int) -> Floats:
    """NaN on each row where any step is undefined or infinite: nothing is protected."""
    with np.errstate(all="ignore"):
        steps = Steps(tree, leaves)
        return np.array(np.broadcast_to(steps.run(steps.numbers, strict=True), n_rows))


class Steps:
    """A tree in postfix order, to be run many times with other numbers."""

    def __init__(self, tree: Node, leaves: Leaves) -> None:
        self._values: list[Floats] = []
        self._calls: list[tuple[int, str, list[int]]] = []
        self._number_places: list[int] = []
        self._add(tree, leaves)
        self.numbers = np.array([self._values[place] for place in self._number_places], float)

    def _add(self, node: Node, leaves: Leaves) -> int:
        if isinstance(node, Call):
            args = [self._add(arg, leaves) for arg in node.args]
            self._calls.append((len(self._values), node.op, args))
            self._values.append(np.zeros(()))
        elif isinstance(node, Number):
            self._number_places.append(len(self._values))
            self._values.append(np.array(node.value, float))
        else:
            self._values.append(leaves(node))
        return len(self._values) - 1

    def run(self, numbers: Floats, *, strict: bool = False) -> Floats:
        """Without `strict`, a later step may hide an undefined one, as 1/inf does."""
        values = self._values
        for place, number in zip(self._number_places, numbers, strict=True):
            values[place] = number
        for place, op, args in self._calls:
            values[place] = np.asarray(OPERATORS[op].apply(*(values[a] for a in args)), float)
        if not strict:
            return values[-1]
        defined = np.ones((), bool)
        for value in values:
            defined = defined & np.isfinite(value)
        return np.where(defined, values[-1], np.nan)

    def slopes(self, groups: Sequence[Sequence[int]], shape: int | tuple[int, int]) -> Floats:
        """One row for each group of numbers that move together: the last run's derivative by it."""
        values = self._values
        outer: dict[int, Floats] = {len(values) - 1: np.ones(())}
        for place, op, args in reversed(self._calls):
            rule = OPERATORS[op].slopes
            if rule is not None and place in outer:
                inner = rule(values[place], *(values[a] for a in args))
                slope = outer.pop(place)
                outer.update((arg, slope * part) for arg, part in zip(args, inner, strict=True))
        result = np.zeros((len(groups), *np.atleast_1d(shape)))
        for row, group in zip(result, groups, strict=True):
            for index in group:
                row += outer.get(self._number_places[index], 0.0)
        result[~np.isfinite(result)] = 0.0
        return result
