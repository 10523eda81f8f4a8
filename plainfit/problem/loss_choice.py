"""Which error a table calls for, as far as a quick fit of its logarithms can tell."""

import math
from typing import NamedTuple

import numpy as np

from plainfit.problem.laws import PRECISE, WIDE, span
from plainfit.problem.losses import log_pilot
from plainfit.problem.pilot import Pilot
from plainfit.problem.problem import Problem
from plainfit.problem.rows import FEWEST_TO_VALIDATE, SAMPLE_ROWS

_FEWEST_ROWS = 8
_VAST = math.log(1e6)
_SWAMPED = 2.0  # the typical squared miss, as a multiple of the median target
_SCATTER = 1.0  # in the log: a fit that misses by more is no guide to a row's size
_CLEAR = 0.5  # in log likelihood, for each row
_UNEXPLAINED = 0.3  # of the variance of the logarithms: with more, no precise law is in sight


class Calling(NamedTuple):
    loss: str
    doubtful: bool = False  # whether a short search may yet find a precise law


def calling(problem: Problem) -> Calling:
    """Relative if errors in proportion to the target are clearly likelier, and small.

    If they are large, they may be noise or only the smooth fit's lack, and a search must tell.
    """
    inputs, rows = problem.inputs, problem.train[:SAMPLE_ROWS]
    if len(rows) < _FEWEST_ROWS or not inputs.leaves or np.mean(rows.target == 0) > 0.05:
        return Calling("squared")
    rows = rows[rows.target != 0]
    logs, weights = np.log(np.abs(rows.target)), rows.weights / rows.weights.sum()
    # Weights that leave few rows a say are the person's own word on the errors.
    if span(rows.target) < WIDE or 1 / (weights @ weights) < len(rows) / 4:
        return Calling("squared")
    data, owners = inputs.matrix(rows), inputs.owners
    shares = logs - log_pilot(data, owners, rows).left_out
    if problem.laws:  # A smooth fit cannot follow a pole, or a change of sign.
        shares = problem.laws.found[-1].misses
    misses = rows.target - Pilot(data, owners, rows.target, weights).left_out
    relative = float(weights @ shares**2) + 1e-300
    even = min(weights @ misses**2, weights @ (shares * rows.target) ** 2) + 1e-300
    if (math.log(even) - math.log(relative)) / 2 - weights @ logs < _CLEAR:
        return Calling("squared")
    if relative < PRECISE**2:
        return Calling("relative")
    followed, vast = relative < _UNEXPLAINED * logs.var(), span(rows.target) > _VAST
    if len(rows) < FEWEST_TO_VALIDATE:  # On so few, a search would find a precise law in anything.
        return Calling("relative" if vast else "squared")
    positive = np.append(problem.train.target, problem.validation.target).min() >= 0
    # Then squared error does not see most of the rows at all.
    swamped = vast or math.sqrt(even) > _SWAMPED * np.median(rows.target)
    if swamped and positive and followed and relative < _SCATTER**2:
        return Calling("ratio", doubtful=True)
    return Calling("relative") if vast else Calling("squared", doubtful=followed)
