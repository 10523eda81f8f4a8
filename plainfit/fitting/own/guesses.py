"""Starting values that suit the data: each constant at the scale where it makes a difference."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from plainfit.formula.evaluate import Leaves, taken_places
from plainfit.formula.operators import COMPARISONS, LAZY, OPERATORS, Floats
from plainfit.formula.tree import Call, Lookup, Node, Number, as_min_max
from plainfit.problem.dataset import Flags

_BINS, _PADDING = 2048, 8  # of a periodogram


@dataclass(frozen=True)
class Part:
    """A subtree: a call, one constant, or the values of one that holds no constant."""

    constants: frozenset[int]
    column: Floats | None  # the first that it reads, if any
    op: str = ""
    args: tuple["Part", ...] = ()
    values: Floats | None = None

    def degree(self, among: set[int]) -> float:
        """As a polynomial in those constants."""
        if not self.constants & among:
            return 0
        degrees = [arg.degree(among) for arg in self.args] or [1]
        if self.op in ("", "+", "-", "neg"):
            return max(degrees)
        return sum(degrees) if self.op == "*" or (self.op == "/" and not degrees[1]) else math.inf


def parts(tree: Node, places: Sequence[Sequence[int]], leaves: Leaves) -> Part:
    owners = {place: index for index, group in enumerate(places) for place in group}

    def part(node: Node, counter: Iterator[int]) -> Part:
        if isinstance(node, Number):
            if (place := next(counter)) in owners:
                return Part(frozenset([owners[place]]), None)
            return Part(frozenset(), None, values=np.array([node.value]))
        if isinstance(node, Lookup):  # A sum of its values, each times the flag of its rows.
            taken = taken_places(node, leaves)
            terms = [
                joined("*", part(Number(value), counter), known(1.0 * (taken == at)))
                for at, value in enumerate(node.values)
            ]
            while terms[1:]:  # In pairs, to stay shallow.
                terms = [*terms[2:], joined("+", *terms[:2])]
            return terms[0]
        if not isinstance(node, Call):
            return known(leaves(node))
        if node.op == "clip":
            return part(as_min_max(node), counter)
        return joined(node.op, *(part(arg, counter) for arg in node.args))

    def known(values: Floats) -> Part:
        return Part(frozenset(), values, values=values)

    def joined(op: str, *args: Part) -> Part:
        column = next((arg.column for arg in args if arg.column is not None), None)
        if constants := frozenset[int]().union(*(arg.constants for arg in args)):
            return Part(constants, column, op, args)
        return Part(constants, column, values=_apply(op, [arg.values for arg in args]))

    return part(tree, count())


class Guesses:
    """Many starts at once, drawn from the root down. Each part is told how large it should be.

    `numbers` has a row for each start, and those that are `kept` stay. `residuals` are what the
    best fit so far leaves: their peaks suggest places, and their periodogram frequencies.
    """

    def __init__(
        self, numbers: Floats, kept: Flags, residuals: Floats, rng: np.random.Generator
    ) -> None:
        self.numbers, self._kept, self._residuals, self._rng = numbers.copy(), kept, residuals, rng
        self._drawn: set[int] = set()
        self._shape = len(numbers), 1

    def draw(self, part: Part, size: Floats | None, wave: bool = False) -> Floats:
        """The part's values at each start. In a wave, `size` is exactly the range to be covered."""
        if part.values is not None:
            return part.values
        if not part.args:
            size = self._around(0.1, 10) if size is None else size
            return self._set(part, size if wave else size * self._signs())
        if part.op in ("*", "/"):
            values = self._factors(part, size, wave)
        elif part.op == "**":
            values = self._power(part, size)
        elif part.op in ("+", "-", "max", "min", *COMPARISONS):
            values = self._peers(part, size, wave)
        elif part.op in LAZY:
            values = [self.draw(arg, size if at else None) for at, arg in enumerate(part.args)]
        elif part.op in ("sin", "cos"):
            values = [self.draw(part.args[0], 2 * np.pi * self._cycles(part.column), wave=True)]
        else:
            if part.op in ("exp", "tanh", "log"):
                size, wave = self._around(0.1, 30), False
            elif part.op == "sqrt" and size is not None:
                size = size**2
            values = [self.draw(part.args[0], size, wave)]
        return _apply(part.op, values)

    def _factors(self, part: Part, size: Floats | None, wave: bool) -> list[Floats]:
        first, second = self._order(part)
        powers = (1, -1 if part.op == "/" else 1)
        values = {first: self.draw(part.args[first], None)}
        if size is not None:
            size = (size / self._reach(values[first] ** powers[first], wave)) ** powers[second]
        values[second] = self.draw(part.args[second], size, wave)
        return [values[0], values[1]]

    def _peers(self, part: Part, size: Floats | None, wave: bool) -> list[Floats]:
        """Things that are added or compared are alike in size, and a constant may mark a place."""
        first, *others = self._order(part)
        values = {first: self.draw(part.args[first], size, wave)}
        for at in others:
            arg, known = part.args[at], values[first]
            alike = self._reach(known) * self._around(0.03, 30)
            if arg.args or arg.values is not None or known.shape[-1] == 1:
                values[at] = self.draw(arg, size if wave else alike, wave)
                continue
            blur = np.ptp(known, axis=-1, keepdims=True) / known.shape[-1] / 2
            place = self._at_rows(known, peaks=True) + blur * self._rng.normal(size=self._shape)
            if part.op in ("+", "-"):
                way = -1 if part.op == "+" else 1
                place = np.where(self._chance(0.6), way * place, alike * self._signs())
            values[at] = self._set(arg, place)
        return [values[at] for at in range(len(values))]

    def _power(self, part: Part, size: Floats | None) -> list[Floats]:
        base, exponent = part.args
        if exponent.column is None:
            power = self.draw(exponent, self._around(0.2, 4))
            size = None if size is None or exponent.values is None else size ** (1 / power)
            return [self.draw(base, size), power]
        if not base.args and base.values is None:  # b**x is an exponential.
            power = self.draw(exponent, None)
            rate = self._around(0.1, 30) * self._signs() / self._reach(power)
            return [self._set(base, np.exp(rate)), power]
        return [self.draw(base, None), self.draw(exponent, self._around(0.1, 10))]

    def _order(self, part: Part) -> list[int]:
        """What is already known sets the scale, and after that what varies."""
        keys = [(bool(arg.constants - self._drawn), arg.column is None) for arg in part.args]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def _set(self, constant: Part, values: Floats) -> Floats:
        (index,) = constant.constants
        if index not in self._drawn:
            self._drawn.add(index)
            free = ~self._kept[:, index]
            self.numbers[free, index] = np.broadcast_to(values, self._shape)[free, 0]
        return self.numbers[:, index, None]

    def _reach(self, values: Floats, whole: bool = False) -> Floats:
        """Their range, or their magnitude on some row."""
        span, one = np.ptp(values, axis=-1, keepdims=True), np.abs(self._at_rows(values))
        spanning = (self._chance(0.4) | whole) & (span > 0) & np.isfinite(span)
        return np.where(spanning | (one == 0), span, one)

    def _at_rows(self, values: Floats, peaks: bool = False) -> Floats:
        if values.shape[-1] == 1:
            return values
        odds = _odds(self._residuals**2) if peaks else None
        rows = self._rng.choice(len(self._residuals), self._shape, p=odds)
        return np.take_along_axis(np.broadcast_to(values, (len(rows), values.shape[-1])), rows, 1)

    def _cycles(self, column: Floats | None) -> Floats:
        """Over the column's range, and no more than its rows can show."""
        if column is None or not np.isfinite(span := np.ptp(column)) or not span:
            return self._around(0.02, 1)
        step = np.median(np.diff(np.unique(column)))
        most = min(span / step / 2, _BINS / 4)
        bins = ((column - column.min()) / span * _BINS).round().astype(np.intp)
        summed = np.bincount(bins, self._residuals - self._residuals.mean())
        spectrum = np.abs(np.fft.rfft(summed, _BINS * _PADDING))[1 : int(most * _PADDING) + 2]
        strong = self._rng.choice(len(spectrum), self._shape, p=_odds(spectrum**4, 0.0)) + 1
        return np.where(self._chance(0.6), strong / _PADDING, self._around(0.05, max(most, 1)))

    def _around(self, low: float, high: float) -> Floats:
        return np.exp(self._rng.uniform(math.log(low), math.log(high), self._shape))

    def _chance(self, share: float) -> Flags:
        return self._rng.random(self._shape) < share

    def _signs(self) -> Floats:
        return np.where(self._chance(0.7), 1.0, -1.0)


def _odds(strengths: Floats, even: float = 1.0) -> Floats:
    """In proportion, with `even` times as much again spread over all alike."""
    odds = np.nan_to_num(strengths / strengths.sum()) + (even + 1e-9) / len(strengths)
    return np.asarray(odds / odds.sum())


def _apply(op: str, values: Sequence[Floats | None]) -> Floats:
    return np.asarray(OPERATORS[op].apply(*values), float)
