"""Which error a table calls for, as far as a smooth fit of its logarithms can tell."""

import math
from enum import Enum

import numpy as np

from plainfit.problem.inputs import Inputs
from plainfit.problem.pilot import Pilot
from plainfit.problem.rows import FEWEST_TO_VALIDATE, SAMPLE_ROWS, Rows

# Making a relative error of s small lowers every prediction by 2*s**2, which here is 0.5%.
PRECISE = 0.05
_WIDE, _VAST = 30.0, 1e6  # between the smallest and the largest twentieth of the magnitudes
_CLEAR = 0.5  # in log likelihood, for each row
_UNEXPLAINED = 0.3  # of the variance of the logarithms: with more, no precise law is in sight


class Calling(Enum):
    SQUARED, DOUBTFUL, RELATIVE = range(3)


def calling(inputs: Inputs, rows: Rows) -> Calling:
    """Relative if errors in proportion to the target are clearly likelier, and small.

    If they are large, they may be noise or only the smooth fit's lack, and a search must tell.
    """
    rows = rows[:SAMPLE_ROWS]
    if len(rows) < FEWEST_TO_VALIDATE or not inputs.leaves or np.mean(rows.target == 0) > 0.05:
        return Calling.SQUARED
    rows = rows[rows.target != 0]
    logs, weights = np.log(np.abs(rows.target)), rows.weights / rows.weights.sum()
    span = np.ptp(np.quantile(logs, [0.05, 0.95]))
    # Weights that leave few rows a say are the person's own word on the errors.
    if span < math.log(_WIDE) or 1 / (weights @ weights) < len(rows) / 4:
        return Calling.SQUARED
    data, owners = inputs.matrix(rows), inputs.owners
    logged = np.array([np.log(np.abs(values)) if values.all() else values for values in data])
    shares = logs - Pilot(logged, owners, logs, weights).left_out
    misses = rows.target - Pilot(data, owners, rows.target, weights).left_out
    relative = float(weights @ shares**2) + 1e-300
    even = min(weights @ misses**2, weights @ (shares * rows.target) ** 2) + 1e-300
    if (math.log(even) - math.log(relative)) / 2 - weights @ logs < _CLEAR:
        return Calling.SQUARED
    # Over so vast a span, squared error does not see most of the rows at all.
    if relative < PRECISE**2 or span > math.log(_VAST):
        return Calling.RELATIVE
    return Calling.DOUBTFUL if relative < _UNEXPLAINED * logs.var() else Calling.SQUARED
