"""The value of a tree on each row, and its derivatives by its constants."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from plainfit.formula.operators import LAZY, OPERATORS, Floats
from plainfit.formula.tree import Call, Equals, Lookup, Missing, Node, Number, Variable, numbers

Leaf = Variable | Equals | Missing
Leaves = Callable[[Leaf], Floats]
# For each row, the place of its value in a lookup. It is quicker than a test for each level.
Places = Callable[[Lookup], NDArray[np.intp]]


def evaluate(tree: Node, leaves: Leaves, n_rows: int, places: Places | None = None) -> Floats:
    """NaN on each row where any step is undefined or infinite: nothing is protected."""
    with np.errstate(all="ignore"):
        steps = Steps(tree, leaves, places)
        return np.array(np.broadcast_to(steps.run(steps.numbers, strict=True), n_rows))


def taken_places(lookup: Lookup, leaves: Leaves) -> NDArray[np.intp]:
    found = np.array(len(lookup.table))
    for level, place in lookup.places.items():
        found = np.where(leaves(Equals(lookup.name, level)), place, found)
    return found


class Steps:
    """A tree in postfix order, to be run many times with other numbers."""

    def __init__(self, tree: Node, leaves: Leaves, places: Places | None = None) -> None:
        self._values: list[Floats] = []
        self._calls: list[tuple[int, str, list[int]]] = []
        self._number_places: list[int] = []
        # By a lookup's place: where its numbers are, and which of them each row takes.
        self._lookups: dict[int, tuple[slice, NDArray[np.intp]]] = {}
        self._add(tree, leaves, places or (lambda lookup: taken_places(lookup, leaves)))
        self._leaves = {*range(len(self._values))} - {place for place, _, _ in self._calls}
        self.numbers = np.array(numbers(tree), float)

    def _add(self, node: Node, leaves: Leaves, places: Places) -> int:
        args = [self._add(a, leaves, places) for a in node.args] if isinstance(node, Call) else []
        place, value = len(self._values), np.zeros(())
        if isinstance(node, Call):
            self._calls.append((place, node.op, args))
        elif isinstance(node, Number):
            self._number_places.append(place)
        elif isinstance(node, Lookup):
            first = len(self._number_places)
            self._number_places += [place] * len(node.values)
            self._lookups[place] = slice(first, len(self._number_places)), places(node)
        else:
            value = leaves(node)
        self._values.append(value)
        return place

    @property
    def unused(self) -> list[int]:
        """The numbers in lookups that no row takes."""
        return [
            index
            for span, taken in self._lookups.values()
            for index in np.setdiff1d(np.arange(span.start, span.stop), span.start + taken).tolist()
        ]

    def run(self, numbers: Floats, *, strict: bool = False) -> Floats:
        """Without `strict`, a later step may hide an undefined one, as 1/inf does.

        Each number may be a column of trials, and the result then has a row for each.
        """
        values = self._values
        for place, number in zip(self._number_places, numbers, strict=True):
            values[place] = number
        for place, (span, taken) in self._lookups.items():
            table = np.asarray(numbers[span])
            values[place] = table[taken] if table.ndim == 1 else table[taken, :, 0].T
        defined = {place: np.isfinite(values[place]) for place in self._leaves} if strict else {}
        for place, op, args in self._calls:
            given = [values[a] for a in args]
            if strict and op in LAZY:  # A branch that is not taken may be undefined.
                given = [np.where(defined[a], values[a], np.nan) for a in args]
            values[place] = np.asarray(OPERATORS[op].apply(*given), float)
            if strict:
                needed = () if op in LAZY else (defined[a] for a in args)
                defined[place] = reduce(np.logical_and, needed, np.isfinite(values[place]))
        return np.where(defined[len(values) - 1], values[-1], np.nan) if strict else values[-1]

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
                slope = outer.get(place := self._number_places[index], np.zeros(()))
                if place in self._lookups:
                    span, taken = self._lookups[place]
                    slope = np.where(taken == index - span.start, slope, 0.0)
                row += slope
        result[~np.isfinite(result)] = 0.0
        return result
