"""A formula's spread: the shape of its own misses, at the size that new rows bear out."""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy.special import chdtrc, stdtrit

from plainfit.formula import Formula
from plainfit.formula.constants import constant_places
from plainfit.formula.operators import Floats
from plainfit.formula.spread import SHARES, Spread
from plainfit.problem.dataset import REFIT_ROWS
from plainfit.problem.problem import Problem
from plainfit.problem.scores import Assessment

A = TypeVar("A", bound=Assessment)

_MOST_BANDS, _BAND_ROWS = 6, 15
_CLEAR = 0.01  # the chance of bands that differ this much, if the misses are alike throughout
_TRUSTED = 20  # rows, at which their own shape counts as much as Student's


def with_spread(problem: Problem, scored: A) -> A:
    """With a formula that can `predict_interval`, if there are more rows than constants."""

    if not problem.loss.measured:
        return scored
    formula = scored.formula
    spread = _spread(problem, formula, scored.typical_error, scored.unexplained)
    return replace(scored, formula=Formula(formula.tree, formula.columns, spread, formula.outcome))


def _spread(problem: Problem, formula: Formula, honest: float, unexplained: float) -> Spread | None:
    rows, objective = problem.train[: REFIT_ROWS // 4], problem.loss
    values, weights = problem.predict(formula, rows), rows.weights / rows.weights.sum()
    count, used = len(rows), len(constant_places(formula.tree))
    misses = rows.target - values
    if count <= max(used, 1) or not np.isfinite(weights @ misses**2):
        return None
    if len(rows) < len(problem.train):  # The honest error is to be compared with that on all rows.
        whole = objective.neutral_losses(problem.train).sum() / problem.train.weights.sum()
        own = objective.typical(max(unexplained, 0.0) * whole)
    else:
        own = objective.typical(float(weights @ objective.losses(rows.target, values)))
    if not math.isfinite(honest):  # Akaike's final prediction error stands in.
        honest = own * math.sqrt((count + used) / (count - used))
    if np.ptp(objective.scale(rows.target)):
        knots = _magnitudes(objective.scale(np.array([0.0, np.abs(rows.target).max()])))
        scales = np.abs(knots)
    else:
        knots, scales = _scales(values, np.abs(misses), weights)
    if own > 0:
        misses = misses / np.interp(values, knots, scales) * max(honest / own, 1.0)
    else:
        misses = np.resize([-honest, honest], count)
    ends = _quantiles(misses, weights, count - used)
    lowest = min(side.target.min(initial=0.0) for side in (problem.train, problem.holdout))
    return Spread(_short(ends), tuple(knots.tolist()), _short(scales), None if lowest else 0.0)


def _magnitudes(ends: Floats) -> Floats:
    """Powers of ten of either sign, out to far beyond those ends, for a scale in proportion."""
    least, most = np.floor(np.log10(ends)).astype(int).tolist()
    sizes = np.array([float(f"1e{power}") for power in range(least, most + 12, 6)])
    return np.append(-sizes[::-1], sizes)


def _scales(values: Floats, sizes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean miss in each band of the formula's values, if the bands clearly differ."""
    count, even = len(values), (np.zeros(1), np.ones(1))
    wanted = min(_MOST_BANDS, round(math.sqrt(count / _BAND_ROWS) + 0.4))
    edges = np.quantile(values, np.arange(1, wanted) / wanted)
    bands = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
    members, whole = np.bincount(bands), weights @ sizes
    if len(members) < 2 or members.min() < _BAND_ROWS / 2 or not whole:
        return even
    ranks = np.argsort(np.argsort(sizes))
    apart = members @ (np.bincount(bands, ranks) / members - (count - 1) / 2) ** 2
    if chdtrc(len(members) - 1, 12 * apart / count / (count + 1)) > _CLEAR:  # Kruskal and Wallis
        return even
    shares = np.bincount(bands, weights)
    knots = np.bincount(bands, weights * values) / shares
    # One row of the usual size is added to each band, so that none has a scale of 0.
    scales = (np.bincount(bands, weights * sizes) / shares / whole * members + 1) / (members + 1)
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


def _quantiles(misses: Floats, weights: Floats, freedom: int) -> Floats:
    """A new row is as likely to fall in any of the n + 1 gaps. Student's t gives the tails."""
    order, count = np.argsort(misses), 1 / (weights @ weights)
    misses, weights = misses[order], weights[order]
    places = ((np.cumsum(weights) - weights / 2) * count + 0.5) / (count + 1)
    shares, size = np.array(SHARES), math.sqrt(weights @ misses**2)
    student = size * stdtrit(freedom, shares)
    reached = size * stdtrit(freedom, np.clip(shares, places[0], places[-1]))
    own = np.interp(shares, places, misses) + student - reached
    return np.asarray((count * own + _TRUSTED * student) / (count + _TRUSTED))


def _short(numbers: Floats) -> tuple[float, ...]:
    return tuple(float(f"{number:.4g}") for number in numbers)
