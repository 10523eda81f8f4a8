"""Round numbers at which to cut a column: the one grid for knots, cards, trees and explanations."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from plainfit.formula.operators import Floats

FINE = (0.01, 0.03, *np.linspace(0.05, 0.95, 19).tolist(), 0.97, 0.99)
COARSE = (0.02, 0.07, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.93, 0.98)


def cut_points(values: Floats, shares: Sequence[float], fewest: int) -> dict[float, float]:
    """The roundest number between each two of those quantiles, with its further digits.

    At least `fewest` values lie above each, and as many do not.
    """
    ranked = np.sort(values)
    edges = np.unique(ranked[(np.array([*shares, 1.0]) * (len(values) - 1)).astype(int)])
    cuts = (roundest(start, end) for start, end in pairwise(edges.tolist()))
    return {
        cut: digits
        for cut, digits in cuts
        if fewest <= np.searchsorted(ranked, cut, "right") <= len(values) - fewest
    }


def roundest(low: float, high: float) -> tuple[float, float]:
    """A number from `low` to just below `high`, and its further digits. A last 5 is half of one."""
    if low <= 0 < high or low == high == 0:
        return 0.0, 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top, top - 15, -1):
        for unit in (5, 1):
            middle = round((low + high) / 2 / (unit * 10.0**power))
            for count in (middle, middle - 1, middle + 1):
                if low <= (cut := float(f"{count * unit}e{power}")) < high:
                    return cut, max(len(str(abs(count * unit)).rstrip("0")) - 1 - (unit > 1) / 2, 0)
    return low, 15.0
