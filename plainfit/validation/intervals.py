"""Prediction intervals: the quantiles of residuals, on a scale that may follow the prediction
and one column. This is normalised conformal prediction, with Student's tails where rows are few.
"""

import math
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc, stdtrit
from scipy.stats import rankdata

from plainfit.formula import Formula
from plainfit.formula.constants import constant_places
from plainfit.formula.operators import Floats
from plainfit.formula.spread import SHARES, Spread
from plainfit.formula.sums import write_sum
from plainfit.formula.tree import Equals, Lookup, Node, Number, Variable, call
from plainfit.problem.dataset import Dataset, Positions
from plainfit.problem.problem import Problem

_MOST_ROWS, _MOST_BANDS, _BAND_ROWS = 5000, 8, 15
_CLEAR = 0.01  # the chance of bands that differ this much, if the residuals are alike throughout
_TRUSTED = 20  # rows, at which their own shape counts as much as Student's


class Calibration:
    """Rows whose residuals give formulas their intervals. Each counts as often as the table has it.

    A weight says how much a row decides a fit, and not how often such rows come.
    """

    def __init__(self, problem: Problem, rows: Dataset) -> None:
        self._problem, self._all = problem, rows
        self._every = slice(None, None, math.ceil(len(rows) / _MOST_ROWS))
        self._rows = rows[self._every]

    def error(self, values: Floats) -> float:
        """The typical error of those predictions for the rows."""
        rows, loss = self._all, self._problem.loss
        return loss.typical(float(np.average(loss.losses(rows.target, values), None, rows.weights)))

    def spread(self, formula: Formula, values: Floats, honest: float) -> Spread | None:
        """From its predictions for the rows, widened to the error that new rows bear out.

        None unless there are more rows than constants.
        """
        problem, rows, own = self._problem, self._rows, self.error(values)
        count, used = len(rows), len(constant_places(formula.tree))
        residuals = rows.target - (values := values[self._every])
        if count <= max(used, 1) or not np.isfinite(residuals @ residuals):
            return None
        if not math.isfinite(honest):  # Akaike's final prediction error stands in.
            honest = own * math.sqrt((count + used) / (count - used))
        knots, scales, name, width = self._scale(values, np.abs(residuals))
        residuals = residuals / np.interp(values, knots, scales)
        if own > 0:  # The Poisson deviance grows with the square of a residual.
            residuals *= max(honest / own, 1.0) ** (0.5 if problem.loss.name == "poisson" else 1)
        else:
            residuals = np.resize([-honest, honest], count)
        shares = rows.counts / rows.counts.sum()
        ends = _quantiles(residuals, shares, count - used)
        spread = Spread(_short(ends), tuple(knots.tolist()), _short(scales), *self._support)
        if width is None or isinstance(width, Number):
            return spread
        # The factor is scaled so that 1 gives the interval of all rows together.
        inner = _quantiles(residuals / problem.predict(width, rows), shares, count - used)
        size = np.ptp(spread.reach(0.9)) / (
            np.ptp(replace(spread, misses=_short(inner)).reach(0.9)) or 1
        )
        if not size > 0:
            return spread
        width = call("/", width, Number(*_short(np.array([size]))))
        return replace(
            spread, misses=_short(inner * size), width=width, column=problem.inputs.seen[name]
        )

    @cached_property
    def _support(self) -> tuple[float | None, float | None, bool]:
        """The target's floor and ceiling, and whether it is a count."""
        problem = self._problem
        target = np.append(problem.train.target, problem.holdout.target)
        low, high = problem.settings.bounds or (None, None)
        counted = target.min() == 0 and not np.any(target % 1) and not (low or 0) % 1
        return max(low or 0.0, 0.0) if target.min() >= 0 else low, high, bool(counted)

    @cached_property
    def _columns(self) -> dict[str, tuple[Positions, list[str]]]:
        """Each column's band on every row, and the levels that a category's bands stand for."""
        inputs, rows, found = self._problem.inputs, self._rows, {}
        exposure = [Variable(name) for name in [self._problem.exposure] if name]
        for leaf in (*inputs.leaves, *exposure):
            if isinstance(leaf, Variable):
                found[leaf.name] = _bands(inputs.values(leaf, rows)), list[str]()
            elif (
                isinstance(leaf, Equals)
                and (own := inputs.values(leaf, rows) > 0).sum() >= _BAND_ROWS / 2
            ):
                bands, levels = found.setdefault(leaf.name, (np.zeros(len(rows), np.intp), []))
                levels.append(leaf.level)
                bands[own] = len(levels)
        return found

    def _scale(self, values: Floats, sizes: Floats) -> tuple[Floats, Floats, str, Node | None]:
        """The scale at some predictions, and the column and factor that it follows as well.

        The clearer of the two is fitted first, and the other to what is left.
        """
        rows, loss = self._rows, self._problem.loss
        if np.ptp(loss.scale(rows.target)):
            knots = _magnitudes(loss.scale(np.array([0.0, np.abs(rows.target).max()])))
            scales = np.abs(knots)
        else:
            name, evidence = self._clearest(sizes)
            if evidence > 1.2 * _evidence(_bands(values), rankdata(sizes), _CLEAR):
                width = self._width(name, sizes)
                return (
                    *_scales(values, sizes / self._problem.predict(width, rows), rows.counts),
                    name,
                    width,
                )
            knots, scales = _scales(values, sizes, rows.counts)
        name, evidence = self._clearest(sizes := sizes / np.interp(values, knots, scales))
        return knots, scales, name, self._width(name, sizes) if evidence else None

    def _clearest(self, sizes: Floats) -> tuple[str, float]:
        """The column whose bands differ most clearly, after Bonferroni's correction."""
        ranks, level = rankdata(sizes), _CLEAR / (len(self._columns) or 1)
        found = {name: _evidence(bands, ranks, level) for name, (bands, _) in self._columns.items()}
        return max(found.items(), key=lambda pair: pair[1], default=("", 0.0))

    def _width(self, name: str, sizes: Floats) -> Node:
        rows, (bands, levels) = self._rows, self._columns[name]
        if levels:
            other, *each = _short(_mean_sizes(bands, sizes, rows.counts))
            return Lookup(
                name, tuple(((level,), x) for level, x in zip(levels, each, strict=True)), other
            )
        column = Variable(name)
        knots, scales = _scales(self._problem.inputs.values(column, rows), sizes, rows.counts)
        ramps = (call("clip", column, Number(a), Number(b)) for a, b in pairwise(knots.tolist()))
        slopes = np.diff(scales) / np.diff(knots)
        terms = [(slope, [ramp]) for slope, ramp in zip(slopes.tolist(), ramps, strict=True)]
        return write_sum(terms, float(scales[0] - slopes @ knots[:-1]))


def _magnitudes(ends: Floats) -> Floats:
    """Powers of ten of either sign, out to far beyond those ends, for a scale in proportion."""
    least, most = np.floor(np.log10(ends)).astype(int).tolist()
    sizes = np.array([float(f"1e{power}") for power in range(least, most + 12, 6)])
    return np.append(-sizes[::-1], sizes)


def _bands(values: Floats) -> Positions:
    """Of about equal size. A column of few values has one for each."""
    wanted = min(_MOST_BANDS, round(math.sqrt(len(values) / _BAND_ROWS) + 0.4))
    edges = np.unique(values)
    edges = edges if len(edges) <= wanted else np.quantile(values, np.arange(1, wanted) / wanted)
    return np.unique(np.searchsorted(edges, values), return_inverse=True)[1]


def _evidence(bands: Positions, ranks: Floats, level: float) -> float:
    """Kruskal and Wallis's statistic less its expectation, or 0 if it is not significant."""
    members, count = np.bincount(bands), len(bands)
    apart = (np.bincount(bands, ranks - (count + 1) / 2) ** 2 / np.maximum(members, 1)).sum()
    statistic, freedom = 12 * apart / count / (count + 1), np.count_nonzero(members) - 1
    return float(statistic - freedom) if freedom and chdtrc(freedom, statistic) < level else 0.0


def _mean_sizes(bands: Positions, sizes: Floats, counts: Floats) -> Floats:
    """Against that of all rows. Each band gains one row of the usual size, so that none is 0."""
    counts, sizes = counts / counts.mean(), _winsorised(sizes)
    sums = np.bincount(bands, counts * sizes) / np.average(sizes, None, counts)
    return np.asarray((sums + 1) / (np.bincount(bands, counts) + 1))


def _winsorised(sizes: Floats) -> Floats:
    """So that one mistyped target does not widen the intervals of all."""
    return np.minimum(sizes, 10 * float(np.quantile(sizes, 0.9, method="lower")) or np.inf)


def _scales(values: Floats, sizes: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The mean absolute residual in each band of some values, if the bands clearly differ."""
    bands, even = _bands(values), (np.zeros(1), np.ones(1))
    if not _evidence(bands, rankdata(sizes), _CLEAR):
        return even
    knots = np.bincount(bands, counts * values) / np.bincount(bands, counts)
    scales = _mean_sizes(bands, sizes, counts)
    if not np.all(np.diff(knots) > 0):
        return even
    # The trend at each end goes on as far as the rows do, but a fall never reaches 0.
    for end, last, inner in ((values.min(), 0, 1), (values.max(), -1, -2)):
        beyond = (end - knots[last]) / (knots[last] - knots[inner])
        if beyond > 1e-6:
            at, rise = len(knots) if last else 0, scales[last] - scales[inner]
            least = scales[last] * min(scales[last] / scales[inner], 1)
            knots = np.insert(knots, at, end)
            scales = np.insert(scales, at, max(scales[last] + rise * beyond, least))
    return knots, scales


def _quantiles(residuals: Floats, weights: Floats, freedom: int) -> Floats:
    """A new row is as likely to fall in any of the n + 1 gaps. Student's t gives the tails."""
    order, count = np.argsort(residuals), 1 / (weights @ weights)
    residuals, weights = residuals[order], weights[order]
    places = ((np.cumsum(weights) - weights / 2) * count + 0.5) / (count + 1)
    shares, size = np.array(SHARES), math.sqrt(weights @ _winsorised(np.abs(residuals)) ** 2)
    student = size * stdtrit(freedom, shares)
    reached = size * stdtrit(freedom, np.clip(shares, places[0], places[-1]))
    own = np.interp(shares, places, residuals) + student - reached
    return np.asarray((count**2 * own + _TRUSTED**2 * student) / (count**2 + _TRUSTED**2))


def _short(numbers: Floats) -> tuple[float, ...]:
    return tuple(float(f"{number:.4g}") for number in numbers)
