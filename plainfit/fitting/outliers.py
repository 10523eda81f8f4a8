"""The rare row that is so far from all the others that it alone would decide the formula."""

from collections.abc import Callable

import numpy as np

from plainfit.errors import RowNote
from plainfit.fitting.ridge import BayesianRidge
from plainfit.formula.operators import Floats
from plainfit.problem.dataset import SAMPLE_ROWS, Dataset, Flags
from plainfit.problem.inputs import Inputs

_FEWEST_ROWS = 12
# How many times the largest residual of any other row: as it is, and with long tails compressed.
_APART, _APART_COMPRESSED = 3.0, 1.5
_BLOCK = 5000


def outliers(inputs: Inputs, rows: Dataset) -> Dataset:
    """Those that a fit without them misses several times worse than it misses any other row.

    A long tail is no mistake, so a row must also stand out once the tails are compressed.
    """
    most = 1 + len(rows) // 100
    distinct = len(np.unique(rows.positions))
    if distinct < _FEWEST_ROWS or not inputs.leaves or len(np.unique(rows.target)) < 3:
        return rows[:0]
    compressed = _residuals(inputs, rows, compressed=True)
    # Of an exact law, even the largest residual is small beside the target's own spread.
    compressed /= _compressed(rows.target).std()
    suspects = _apart(compressed, _APART_COMPRESSED, most) & (compressed > 1)
    for leaf in inputs.leaves:
        suspects |= _isolated(inputs.values(leaf, rows)) & (compressed > 0.1)
    if not 0 < suspects.sum() <= len(rows) // 4:
        return rows[:0]
    order = np.argsort(suspects, kind="stable")
    residuals = _residuals(inputs, rows[order], int((~suspects).sum()))
    far = _apart(residuals, _APART, most) & (residuals > 2 * rows.target[~suspects].std())
    return rows[order[far]] if suspects[order][far].all() else rows[:0]


def _apart(residuals: Floats, times: float, most: int) -> Flags:
    """The few residuals that are so many times all the others."""
    worst = np.sort(residuals)[::-1][: most + 1]
    gaps = (worst[:-1] > times * worst[1:]) & (worst[1:] > 0)
    return np.asarray(residuals >= worst[:-1][gaps].min(initial=np.inf))


def describe_outliers(rows: Dataset, name: Callable[[int], str]) -> str:
    order = np.argsort(rows.positions)[:5]
    named = ", ".join(f"{name(rows.positions[at])} (target {rows.target[at]:g})" for at in order)
    named = named[:1].upper() + named[1:]
    if len(rows) == 1:
        why = (
            "lies so far from what the other rows suggest that it may be mistyped. "
            "It is left out of the fit, but counts in the scores."
        )
        return RowNote(f"{named} {why}", f"One row {why}")
    more = f" and {len(rows) - len(order):,} more" if len(rows) > len(order) else ""
    why = (
        "lie so far from what the other rows suggest that they may be "
        "mistyped. They are left out of the fit, but count in the scores."
    )
    return RowNote(f"{named}{more} {why}", f"{len(rows):,} rows {why}")


def _residuals(
    inputs: Inputs, rows: Dataset, usable: int = SAMPLE_ROWS, compressed: bool = False
) -> Floats:
    """Of a smooth model on the first rows, for each row as if it had not been seen."""
    count = min(usable, SAMPLE_ROWS)
    first, target = (
        inputs.matrix(rows[:count]),
        _compressed(rows.target) if compressed else rows.target,
    )
    # Below its unit a compressed value is straight. A positive column has a tail towards 0 too.
    units = np.array([[v.min() if v.min() > 0 else _typical(v)] for v in first])

    def seen(data: Floats) -> Floats:
        return np.arcsinh(data / units) if compressed else data

    model = BayesianRidge(seen(first), inputs.owners, target[:count], rows.weights[:count])
    rest = (rows[start : start + _BLOCK] for start in range(count, len(rows), _BLOCK))
    values = [model.left_out, *(model.predict(seen(inputs.matrix(block))) for block in rest)]
    # A row that was given little weight cannot decide anything.
    influence = np.sqrt(np.minimum(rows.weights / np.median(rows.weights), 1))
    return np.asarray(np.abs(target - np.concatenate(values)) * influence)


def _typical(values: Floats) -> float:
    return float(np.median(np.abs(values[values != 0]))) if values.any() else 1.0


def _compressed(values: Floats) -> Floats:
    """A logarithm that allows either sign, and is straight below a typical magnitude."""
    return np.arcsinh(values / _typical(values))


def _isolated(values: Floats) -> Flags:
    """A last value that is further from the next than that is from the other end."""
    compressed = _compressed(values)
    low, second, before, high = np.sort(compressed)[[0, 1, -2, -1]]
    span = before - second or np.inf
    return np.asarray(
        ((compressed == high) & (high - before > span))
        | ((compressed == low) & (second - low > span))
    )
