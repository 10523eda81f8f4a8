"""Which error a table calls for, as far as a quick fit of its logarithms can tell."""

import math
from enum import Enum

import numpy as np

from plainfit.problem.laws import PRECISE, WIDE, span
from plainfit.problem.pilot import Pilot
from plainfit.problem.problem import Problem
from plainfit.problem.rows import FEWEST_TO_VALIDATE, SAMPLE_ROWS

_VAST = math.log(1e6)
_CLEAR = 0.5  # in log likelihood, for each row
_UNEXPLAINED = 0.3  # of the variance of the logarithms: with more, no precise law is in sight


class Calling(Enum):
    SQUARED, DOUBTFUL, RELATIVE = range(3)


def calling(problem: Problem) -> Calling:
    """Relative if errors in proportion to the target are clearly likelier, and small.

    If they are large, they may be noise or only the smooth fit's lack, and a search must tell.
    """
    inputs, rows = problem.inputs, problem.train[:SAMPLE_ROWS]
    if len(rows) < FEWEST_TO_VALIDATE or not inputs.leaves or np.mean(rows.target == 0) > 0.05:
        return Calling.SQUARED
    rows = rows[rows.target != 0]
    logs, weights = np.log(np.abs(rows.target)), rows.weights / rows.weights.sum()
    # Weights that leave few rows a say are the person's own word on the errors.
    if span(rows.target) < WIDE or 1 / (weights @ weights) < len(rows) / 4:
        return Calling.SQUARED
    data, owners = inputs.matrix(rows), inputs.owners
    logged = np.array([np.log(np.abs(values)) if values.all() else values for values in data])
    shares = logs - Pilot(logged, owners, logs, weights).left_out
    if problem.laws:  # A smooth fit cannot follow a pole, or a change of sign.
        shares = problem.laws.found[-1].misses
    misses = rows.target - Pilot(data, owners, rows.target, weights).left_out
    relative = float(weights @ shares**2) + 1e-300
    even = min(weights @ misses**2, weights @ (shares * rows.target) ** 2) + 1e-300
    if (math.log(even) - math.log(relative)) / 2 - weights @ logs < _CLEAR:
        return Calling.SQUARED
    # Over so vast a span, squared error does not see most of the rows at all.
    if relative < PRECISE**2 or span(rows.target) > _VAST:
        return Calling.RELATIVE
    return Calling.DOUBTFUL if relative < _UNEXPLAINED * logs.var() else Calling.SQUARED
