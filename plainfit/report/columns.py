"""One sentence for each column, read off the whole model's predictions as that column is moved.

An effect that is alike on every row is given exactly: as a difference, in percent, or as an odds
ratio. Any other is given as its mean over the rows, which is the partial dependence.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from plainfit.formula import Formula
from plainfit.formula.effects import Value, named_levels, responses
from plainfit.formula.evaluate import Leaves
from plainfit.formula.operators import COMPARISONS, Floats
from plainfit.formula.outcome import chance
from plainfit.formula.render import number_text
from plainfit.formula.sums import effects, uncut
from plainfit.formula.tree import (
    Call,
    Equals,
    Missing,
    Node,
    Number,
    Variable,
    walk,
    without_limits,
)
from plainfit.report.sentences import MOST_NAMED, digits_for, figure, listed, quoted, value_text

_NOISE = 1e-7
_OTHER = "\0"  # stands for any level that is not named
_MOST_CLAUSES = 4
_POINTS = 129  # at which a curve is looked at

Curve = Callable[[Sequence[Value]], Floats]
Change = Callable[[float], str]


def column_sentences(
    formula: Formula, leaves: Leaves, weights: Floats, subject: str
) -> dict[str, str]:
    """`subject` is such as "predicted price". The leaves and the weights are those of some rows."""
    leaves = cache(leaves)
    said = {n: _Column(formula, n, leaves, weights).sentence(subject) for n in formula.variables}
    return {name: f"{text[:1].upper()}{text[1:]}." for name, text in said.items()}


@dataclass(frozen=True)
class _Column:
    formula: Formula
    name: str
    leaves: Leaves
    weights: Floats

    def sentence(self, subject: str) -> str:
        tree, outcome = self.formula.tree, self.formula.worded.outcome
        odds = f"the odds of {outcome.positive!r}" if outcome else subject
        if exact := self._exactly():
            return f"{odds} {exact}"
        bare = without_limits(tree)
        together = (names for names, _ in effects(bare)[1] if self.name in names)
        others = [n for n in dict.fromkeys(x for each in together for x in each) if n != self.name]
        if len(others) == 1 and (both := self._in_two_parts(others[0])):
            return f"{odds} {both}"
        lines = self._lines(tree, self._grid)
        product = effects(bare)[0] == "product" and not outcome and not np.any(lines <= 0)

        def mean(values: Sequence[Value]) -> Floats:
            lines = self._lines(tree, values)
            lines = 100 * chance(lines) if outcome else lines
            weights = self.weights * np.isfinite(lines)
            means = (np.nan_to_num(lines) * weights).sum(axis=1) / weights.sum(axis=1)
            return np.asarray(np.log(means) if product else means)

        unit = " percentage points" * bool(outcome)
        with np.errstate(all="ignore"):
            does = self._does(mean, _percent if product else lambda by: _difference(by) + unit)
        steps = np.diff(lines, axis=0)
        mixed = ((steps > _noise(lines)).any(axis=1) & (steps < -_noise(lines)).any(axis=1)).any()
        others = list(map(self.formula.labels.meaning, others))
        named = listed(others) if 0 < len(others) <= MOST_NAMED else "the other columns"
        subject = f"the probability of {outcome.positive!r}" if outcome else subject
        way = "the size and the direction depend" if mixed else "the size depends"
        return f"on average, {subject} {does}; {way} on {named}"

    @np.errstate(all="ignore")
    def _exactly(self) -> str:
        """Empty unless the effect is alike on all rows, but for a floor or a cap on the whole."""
        whole, outcome = self.formula.tree, self.formula.outcome
        tree = uncut(whole) if len(self.formula.variables) > 1 else whole
        lines = self._lines(tree, self._grid)
        ways: list[tuple[Callable[[Floats], Floats], Change]] = [(np.asarray, _difference)]
        if outcome:
            ways = [(np.asarray, _odds)]
        elif not np.any(lines <= 0):
            ways.insert(effects(without_limits(tree))[0] != "product", (np.log, _percent))
        row = int(np.isfinite(lines).sum(axis=0).argmax())
        for link, change in ways:
            gaps = pd.DataFrame(link(lines) - link(lines[:, [row]]))
            if not (gaps.max() - gaps.min()).max() > _noise(link(lines)):
                does = self._does(lambda xs: link(self._lines(tree, xs)[:, row]), change)  # noqa: B023
                cut = self._lines(whole, self._grid)
                met = listed([*map(figure, np.unique(cut[np.abs(cut - lines) > 0]))] or [""])
                return does + (met and f", until the prediction reaches {met}")
        return ""

    def _in_two_parts(self, other: str) -> str:
        """Where the effect is exact for each of another column's two values."""
        seen = self.formula.columns[other]
        values: Sequence[Value] = seen.levels or np.unique(self._own(other)).tolist()
        if len(values) != 2 or seen.rare:
            return ""
        parts = []
        for value in values[::-1]:
            leaf = Equals(other, value) if isinstance(value, str) else Variable(other)
            rows = self.leaves(leaf) == (1 if isinstance(value, str) else value)
            part = replace(self, leaves=lambda x: self.leaves(x)[rows])  # noqa: B023
            if not (does := rows.any() and part._exactly()):
                return ""
            that = replace(self, name=other)
            parts.append(f"{does}, if {that._said} is {that._text(value)}")
        return "; and ".join(parts)

    @property
    def _said(self) -> str:
        return self.formula.labels.meaning(self.name)

    def _text(self, value: Value) -> str:
        if not isinstance(value, str):
            return value_text(value or 0.0, 6)
        named = self.formula.labels.level(self.name, value)
        return "any other value" if value == _OTHER else quoted(named)

    def _own(self, name: str) -> Floats:
        numeric = self.formula.columns[name].low is not None
        return self.leaves(Variable(name)) if numeric else np.zeros(0)

    def _lines(self, tree: Node, values: Sequence[Value]) -> Floats:
        return responses(tree, self.leaves, self.name, values, self.formula.columns[self.name].fill)

    @property
    def _has_gaps(self) -> bool:
        return Missing(self.name) in walk(self.formula.tree)

    @property
    def _levels(self) -> list[Value]:
        """Of a category, of a column with two values, or of numbers that are used as codes."""
        seen, tree = self.formula.columns[self.name], self.formula.tree
        if seen.low is None:
            levels = dict.fromkeys([*seen.levels, *named_levels(tree, self.name)])
            return [*levels, *[_OTHER] * (not seen.levels or len(levels) < 2)]
        values = np.unique([*self._own(self.name), seen.low, seen.high or 0.0])
        coded = any(op == "==" for op, _ in self._thresholds) and len(values) < _POINTS
        return values.tolist() if len(values) == 2 or coded else []

    @property
    def _thresholds(self) -> list[tuple[str, float]]:
        """The numbers that the column is compared with or held to, each with its operator."""
        return [
            (node.op, arg.value)
            for node in walk(self.formula.tree)
            if isinstance(node, Call) and node.op in ("min", "max", "clip", "between", *COMPARISONS)
            if Variable(self.name) in (*node.args, *map(without_limits, node.args))
            for arg in node.args
            if isinstance(arg, Number)
        ]

    @property
    def _range(self) -> tuple[float, float]:
        seen = self.formula.columns[self.name]
        return seen.low or 0.0, seen.high or 0.0

    @property
    def _grid(self) -> list[Value]:
        if levels := self._levels:
            return [*levels, *[None] * self._has_gaps]
        low, high = self._range
        near = [np.nextafter(x, x + by) for _, x in self._thresholds for by in (-1, 0, 1)]
        values = np.unique(np.clip([*np.linspace(low, high, 33), *near], low, high))
        return [*values.tolist(), *[None] * self._has_gaps]

    def _does(self, curve: Curve, change: Change) -> str:
        name, levels = self._said, self._levels
        clauses = list(
            self._by_level(curve, change, levels) if levels else self._by_piece(curve, change)
        )
        if len(clauses) > _MOST_CLAUSES:
            clauses = [_shape(name, curve, change, *self._range)]
        if self._has_gaps:
            usual = self.formula.columns[self.name].fill
            gap, known = ends = curve([None, base := levels[0] if usual is None else usual])
            if abs(gap - known) > _noise(ends):
                rather = f" rather than {self._text(base)}" * bool(clauses)
                clauses.append(f"{change(gap - known)} when {name} is missing{rather}")
        still = f"{'do' if change is _odds else 'does'} not change with {name}"
        return ", and ".join(filter(None, clauses)) or still

    def _by_level(self, curve: Curve, change: Change, levels: list[Value]) -> Iterator[str]:
        heights = curve(levels)
        known, noise = heights[np.isfinite(heights)], _noise(heights)
        if not len(known) or np.ptp(known) <= noise:
            return
        ends = [
            np.flatnonzero(np.abs(heights - end) <= noise) for end in (known.min(), known.max())
        ]
        if between := sum(map(len, ends)) < len(known):
            base, moved = ends
        else:  # The reference is what a level that the formula does not name would give.
            plain = curve([_OTHER])[0] if isinstance(levels[0], str) else heights[0]
            base, moved = sorted(ends, key=lambda at: abs(heights[at[0]] - plain))
        to, of = ([self._text(levels[at]) for at in end] for end in (moved, base))
        of = of if between or len(of) <= 2 else ["any other value"]
        yield (
            f"{change(heights[moved[0]] - heights[base[0]])} when {self._said} is {_either(to)} "
            f"rather than {_either(of)}" + " (the other values lie between)" * between
        )

    def _by_piece(self, curve: Curve, change: Change) -> list[str]:
        """Between the column's thresholds, and at each of them."""
        name, (low, high) = self._said, self._range
        noise, steps, curved = _noise(curve(self._grid)), [], False
        pieces: list[tuple[str, float, float]] = []
        for start, end in pairwise(
            [-math.inf, *sorted({x for _, x in self._thresholds}), math.inf]
        ):
            if low <= start <= high:
                below, at, above = curve(
                    [np.nextafter(start, to) for to in (-math.inf, start, math.inf)]
                )
                for by, verb in (
                    ((at - below) * (start > low), "reaches"),
                    ((above - at) * (start < high), "passes"),
                ):
                    if abs(by) > noise:
                        steps.append(f"{change(by)} as {name} {verb} {number_text(start)}")
            first, last = max(start, low), min(end, high)
            if first >= last:
                continue
            xs = _inside(first, last, 9)
            if not np.any(np.abs(np.diff(ys := curve(xs.tolist()))) > noise):
                continue
            if slope := _slope(xs, ys):
                step = _step(last - first, slope if change is not _difference else 0.0)
                amount = "unit" if step == 1 else figure(step)
                does = f"{change(slope * step)} for each {amount} that {name} grows"
            elif first > 0 and (slope := _slope(np.log(xs), ys)):
                doubles = last >= 2 * first
                when = f"each time that {name} {'doubles' if doubles else 'grows by 1%'}"
                does = f"{change(slope * math.log(2 if doubles else 1.01))} {when}"
            else:
                curved = True
                does, start, end = _shape(name, curve, change, first, last), -math.inf, math.inf
            if pieces and pieces[-1][::2] == (does, start):  # The same line goes on after a step.
                start = pieces.pop()[1]
            pieces.append((does, start, end))
        way = np.diff(curve([x for x in self._grid if x is not None]))
        if curved and len(pieces) > 1 and (way.min() >= -noise or way.max() <= noise):
            return [_shape(name, curve, change, low, high)]
        return [does + _where(start, end) for does, start, end in pieces] + steps


def _where(start: float, end: float) -> str:
    since, until = (number_text(x) if math.isfinite(x) else "" for x in (start, end))
    if since and until:
        return f" between {since} and {until}"
    return f" beyond {since}" if since else until and f" up to {until}"


def _shape(name: str, curve: Curve, change: Change, low: float, high: float) -> str:
    """Of a curve that is neither a line nor a logarithm."""
    xs, ys = np.linspace(low, high, _POINTS), curve(_inside(low, high, _POINTS).tolist())
    xs, ys = xs[np.isfinite(ys)], ys[np.isfinite(ys)]
    steps = np.diff(ys)
    if not len(moving := np.flatnonzero(np.abs(steps) > _noise(ys))):
        return ""
    turns = moving[1:][np.diff(np.sign(steps[moving])) != 0]

    def leg(first: int, last: int) -> str:
        start, end = (value_text(xs[at], digits_for(xs[at], high - low)) for at in (first, last))
        return f"{change(ys[last] - ys[first])} as {name} goes from {start} to {end}"

    if len(turns) > 1:
        return f"{leg(*sorted([int(ys.argmin()), int(ys.argmax())]))}, among other ups and downs"
    if len(turns):
        return f"{leg(0, turns[0])}, and {leg(turns[0], -1)}"
    bends, pace = np.diff(np.abs(steps)) / np.abs(steps).max(), ""
    if np.abs(bends).sum() > 1 / 3 and (bends.min() > -1e-6 or bends.max() < 1e-6):
        pace = ", ever faster" if bends.sum() > 0 else ", ever more slowly"
    return leg(0, -1) + pace


def _inside(low: float, high: float, count: int) -> Floats:
    """Without the very ends, at which there may be a step."""
    xs = np.linspace(low, high, count)
    return np.clip(xs, low + 1e-12 * (high - low) + abs(np.spacing(low)), np.nextafter(high, low))


def _slope(xs: Floats, ys: Floats) -> float:
    """0 unless they lie on a line."""
    slopes = np.diff(ys) / np.diff(xs)
    return float(slopes.mean()) if np.ptp(slopes) < 1e-5 * abs(slopes.mean()) else 0.0


def _step(width: float, rate: float) -> float:
    """A round one that the column can take, and over which a ratio is not too near to 1."""
    small = width >= 40 and 0 < abs(rate) < 0.02
    return 1.0 if 1 <= width < 200 and not small else 10.0 ** math.floor(math.log10(width / 2))


def _noise(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(_NOISE * np.ptp(known) + 1e-13 * np.abs(known).max()) if len(known) else 0.0


def _difference(by: float) -> str:
    return f"{'rises' if by > 0 else 'falls'} by {figure(abs(by), 3)}"


def _percent(log_ratio: float) -> str:
    if abs(log_ratio) > math.log(5):
        return f"is {'multiplied' if log_ratio > 0 else 'divided'} by {_ratio(abs(log_ratio))}"
    return f"{_difference(100 * math.expm1(log_ratio))}%"


def _odds(log_ratio: float) -> str:
    return f"are multiplied by {_ratio(log_ratio)}"


def _ratio(log_ratio: float) -> str:
    ratio = math.exp(max(min(log_ratio, 700), -700))
    return figure(ratio, 3 if abs(ratio - 1) >= 0.1 else digits_for(ratio, ratio - 1))


def _either(texts: Sequence[str]) -> str:
    shown = texts if len(texts) <= MOST_NAMED else [*texts[:3], f"one of {len(texts) - 3} more"]
    return listed(shown, "or")
