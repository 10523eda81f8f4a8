"""A regression problem, with the loss that its table calls for."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from plainfit.problem.laws import PRECISE
from plainfit.problem.loss_choice import calling
from plainfit.problem.problem import Problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.engine import Search

_TRIAL_SLICES = 5
_MEASURED = 0.7 * PRECISE  # The best of many candidates flatters itself.
_NOTE = (
    "The target spans orders of magnitude and its errors grow with it, so formulas are fitted and "
    "chosen by {} error. Choose the squared loss to favour the largest values."
)


def pose(X: pd.DataFrame, y: ArrayLike, settings: SearchSettings, **rows: Any) -> Problem:
    """Takes what `Problem` does, which by itself reads the loss "auto" as squared."""
    problem = Problem(X, y, settings, **rows)
    if settings.loss != "auto" or not settings.cross_validated:
        return problem

    def by(loss: str) -> Problem:
        if loss == "squared":
            return problem
        other = Problem(X, y, replace(settings, loss=loss), **rows)
        other.notes.append(_NOTE.format(loss))
        return other

    loss, doubtful = calling(problem)
    return relative if doubtful and _has_precise_law(relative := by("relative")) else by(loss)


def _has_precise_law(problem: Problem) -> bool:
    """By a short search, whose costs leave out each row in turn and charge for each symbol."""
    search, rows = Search(problem, seed=problem.seed), problem.train[: len(problem.sample)]
    whole = problem.objective.neutral_losses(rows).sum() / rows.weights.sum()
    for _ in range(_TRIAL_SLICES):
        search.advance()
        # On few rows, the charges about double a law's error.
        if any(
            member.error * whole < _MEASURED**2 and member.cost < math.log(4 * PRECISE**2 / whole)
            for member in search.members()
        ):
            return True
    return False
