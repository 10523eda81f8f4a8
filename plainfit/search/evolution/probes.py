"""Made-up rows a little beyond the real ones, on which a formula must not run wild."""

from collections.abc import Sequence

import numpy as np

from plainfit.formula.operators import Floats

N_PROBES = 384
_MARGIN = 0.05  # how far beyond a column's range new rows may lie
_FEW_VALUES = 12  # a column with no more is probed at those alone
_JITTER = 0.04  # in quantiles


def widened(values: Floats, low: float, high: float) -> tuple[float, float]:
    """The range to expect of new rows, from a sample and the extremes of all training rows.

    Few values get the margin too, or a pole a hair beyond the last would pass for a step.
    """
    distinct, margin = np.unique(values), _MARGIN * (high - low)
    early, late = distinct[:4][-1] or 1.0, distinct[-4:][0] or 1.0
    # A column that never changed sign is trusted not to, but may creep on towards zero.
    lower = max(low - margin, low * (low / early) ** 2) if low >= 0 else low - margin
    higher = min(high + margin, high * (high / late) ** 2) if high <= 0 else high + margin
    return lower, higher


def probe_rows(
    data: Floats, ranges: Sequence[tuple[float, float]], rng: np.random.Generator
) -> Floats:
    """Real rows with each value nudged along its column's quantiles, out to its widened range."""
    count = data.shape[1]
    rows = rng.integers(count, size=N_PROBES)
    probes = data[:, rows]
    for probe, values, (low, high) in zip(probes, data, ranges, strict=True):
        if len(np.unique(values)) > _FEW_VALUES and (low, high) != (values.min(), values.max()):
            order = np.argsort(values, kind="stable")
            places = np.argsort(order)[rows] + rng.normal(0, _JITTER * count, N_PROBES)
            probe[:] = np.interp(places, np.arange(-1, count + 1), [low, *values[order], high])
    return probes
