"""Where to draw the line between two classes, and what each line would find."""

import math

import numpy as np
import pandas as pd

from plainfit.formula.operators import Floats
from plainfit.problem.dataset import Dataset
from plainfit.problem.ranking import EDGES, ProbabilityHistogram

SHORTFALL_PRICE = 10.0  # in specificity, for each unit of sensitivity that a model falls short
_COLUMNS = ["threshold", "flagged", "sensitivity", "specificity", "precision", "lift"]


def threshold_for(rows: Dataset, probabilities: Floats, sensitivity: float) -> float:
    """A round number just below the probability at which enough of the positives are found."""
    given = np.clip(np.nan_to_num(probabilities), 1e-300, 1 - 1e-12)
    values, places = np.unique(-given, return_inverse=True)
    found = np.bincount(places, rows.counts * rows.target).cumsum()
    # One more row makes it the conformal quantile. Values that many rows share overshoot without.
    wanted = min(sensitivity * (found[-1] + (2 * len(values) > len(rows))), found[-1])
    last = int(np.searchsorted(found, wanted - 1e-9))
    # Flagging every row decides nothing, so it is not done for a shortfall within chance.
    chance = 2 * math.sqrt(found[-1] * sensitivity * (1 - sensitivity))
    if 0 < last == len(values) - 1 and found[last - 1] >= wanted - chance:
        last -= 1
    high, low = -np.append(values, 0.0)[last : last + 2]
    return _between(max(float(low), 0.9 * high), float(high))


def operating_points(tally: ProbabilityHistogram, threshold: float) -> pd.DataFrame:
    """A row for each band, from the likeliest: what flagging it and all those above it gives."""
    tops, rows = [band.probability for band in tally.bands], []
    for low, high in zip([0.0, *tops], tops, strict=False):
        # A band of many probabilities ends at an edge.
        edges = [edge for edge in (threshold, *EDGES[::-1]) if low <= edge < high]
        at = tally.confusion(cut := edges[0] if edges else _between(low, high))
        rates = at.flagged, at.sensitivity, at.specificity, at.precision
        rows.append((cut, *rates, at.precision / (at.prevalence or math.nan)))
    return pd.DataFrame(rows[::-1], columns=_COLUMNS)


def _between(low: float, high: float) -> float:
    """The number of fewest digits from `low` to just below `high`."""
    shortened = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next((cut for cut in shortened if low <= cut < high), low)
