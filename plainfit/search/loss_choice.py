"""Which error a table calls for, as far as a quick fit of its logarithms can tell."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from plainfit.fitting.ridge import BayesianRidge
from plainfit.problem.dataset import FEWEST_TO_VALIDATE, SAMPLE_ROWS, joined
from plainfit.problem.losses import named_loss
from plainfit.problem.problem import Problem
from plainfit.search.laws.precise import PRECISE, WIDE, Laws, span

_FEWEST_ROWS = 8
_VAST = math.log(1e6)
_SWAMPED = 2.0  # the typical squared error, as a multiple of the median target
_SCATTER = 1.0  # in the log: a fit that misses by more is no guide to a row's size
_CLEAR = 0.5  # in log likelihood, for each row
_UNEXPLAINED = 0.3  # of the variance of the logarithms: with more, no precise law is in sight


_TRIAL_SLICES = 5
_MEASURED = 0.7 * PRECISE  # The best of many candidates looks better than it is.


class _Guess(NamedTuple):
    loss: str
    doubtful: bool = False  # whether a short search may yet find a precise law


def with_loss(problem: Problem, name: str) -> Problem:
    return replace(problem, loss=named_loss(name, joined([problem.train, problem.holdout])))


def has_precise_law(problem: Problem, laws: Laws | None) -> bool:
    """By a short search, whose costs leave out each row in turn and penalise each symbol."""
    from plainfit.search.evolution.search import Search  # Importing numba is slow.
    from plainfit.search.evolution.space import Space

    search, rows = Search(Space(problem, laws=laws), seed=problem.seed), problem.train[:SAMPLE_ROWS]
    whole = problem.loss.neutral_losses(rows).sum() / rows.weights.sum()
    for _ in range(_TRIAL_SLICES):
        search.advance()
        # On few rows, the penalties about double a law's error.
        if any(
            member.error * whole < _MEASURED**2 and member.cost < math.log(4 * PRECISE**2 / whole)
            for member in search.members()
        ):
            return True
    return False


def guess_loss(problem: Problem, laws: Laws | None) -> _Guess:
    """Relative if errors in proportion to the target are clearly likelier, and small.

    If they are large, they may be noise or only the smooth fit's lack, and a search must tell.
    """
    inputs, rows = problem.inputs, problem.train.sample(SAMPLE_ROWS)
    if len(rows) < _FEWEST_ROWS or not inputs.leaves or np.mean(rows.target == 0) > 0.05:
        return _Guess("squared")
    rows = rows[rows.target != 0]
    logs, weights = np.log(np.abs(rows.target)), rows.weights / rows.weights.sum()
    # Weights that leave a small effective sample are the person's own word on the errors.
    if span(rows.target) < WIDE or 1 / (weights @ weights) < len(rows) / 4:
        return _Guess("squared")
    data, owners = inputs.matrix(rows), inputs.owners
    logged = np.array([np.log(np.abs(values)) if values.all() else values for values in data])
    shares = logs - BayesianRidge(logged, owners, logs, rows.weights).left_out
    if laws and len(laws.found[-1].residuals) == len(
        rows
    ):  # A smooth fit cannot follow a pole, or a change of sign.
        shares = laws.found[-1].residuals
    residuals = rows.target - BayesianRidge(data, owners, rows.target, rows.weights).left_out
    relative = float(weights @ shares**2) + 1e-300
    even = min(weights @ residuals**2, weights @ (shares * rows.target) ** 2) + 1e-300
    if (math.log(even) - math.log(relative)) / 2 - weights @ logs < _CLEAR:
        return _Guess("squared")
    if relative < PRECISE**2:
        return _Guess("relative")
    followed, vast = relative < _UNEXPLAINED * logs.var(), span(rows.target) > _VAST
    if len(rows) < FEWEST_TO_VALIDATE:  # On so few, a search would find a precise law in anything.
        return _Guess("relative" if vast else "squared")
    positive = np.append(problem.train.target, problem.holdout.target).min() >= 0
    # Then squared error does not see most of the rows at all.
    swamped = vast or math.sqrt(even) > _SWAMPED * np.median(rows.target)
    if swamped and positive and followed and relative < _SCATTER**2:
        return _Guess("ratio", doubtful=True)
    return _Guess("relative") if vast else _Guess("squared", doubtful=followed)
