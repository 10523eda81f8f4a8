"""The rare row that is so far from all the others that it alone would decide the formula."""

from collections.abc import Callable

import numpy as np

from plainfit.errors import RowNote
from plainfit.formula.operators import Floats
from plainfit.problem.inputs import Inputs
from plainfit.problem.pilot import Pilot
from plainfit.problem.rows import SAMPLE_ROWS, Flags, Rows

_FEWEST_ROWS = 12
# How many times the worst miss of any other row: as it is, and with long tails compressed.
_APART, _APART_TAMED = 3.0, 1.5
_BLOCK = 5000


def wild_rows(inputs: Inputs, rows: Rows) -> Rows:
    """Those that a fit without them misses several times worse than it misses any other row.

    A long tail is no mistake, so a row must also stand out once the tails are compressed.
    """
    most = 1 + len(rows) // 100
    distinct = len(np.unique(rows.positions))
    if distinct < _FEWEST_ROWS or not inputs.leaves or len(np.unique(rows.target)) < 3:
        return rows[:0]
    tamed = _misses(inputs, rows, tamed=True)
    # Of an exact law, even the worst miss is small beside the target's own spread.
    tamed /= _compressed(rows.target).std()
    suspects = _apart(tamed, _APART_TAMED, most) & (tamed > 1)
    for leaf in inputs.leaves:
        suspects |= _isolated(inputs.values(leaf, rows)) & (tamed > 0.1)
    if not 0 < suspects.sum() <= len(rows) // 4:
        return rows[:0]
    order = np.argsort(suspects, kind="stable")
    misses = _misses(inputs, rows[order], int((~suspects).sum()))
    wild = _apart(misses, _APART, most) & (misses > 2 * rows.target[~suspects].std())
    return rows[order[wild]] if suspects[order][wild].all() else rows[:0]


def _apart(misses: Floats, times: float, most: int) -> Flags:
    """The few misses that are so many times all the others."""
    worst = np.sort(misses)[::-1][: most + 1]
    gaps = (worst[:-1] > times * worst[1:]) & (worst[1:] > 0)
    return np.asarray(misses >= worst[:-1][gaps].min(initial=np.inf))


def describe_wild(rows: Rows, name: Callable[[int], str]) -> str:
    order = np.argsort(rows.positions)[:5]
    named = ", ".join(f"{name(rows.positions[at])} (target {rows.target[at]:g})" for at in order)
    named = named[:1].upper() + named[1:]
    if len(rows) == 1:
        why = (
            "lies so far from what the other rows suggest that it may be mistyped. "
            "It is left out of the fit and of the scores."
        )
        return RowNote(f"{named} {why}", f"One row {why}")
    more = f" and {len(rows) - len(order):,} more" if len(rows) > len(order) else ""
    why = (
        "lie so far from what the other rows suggest that they may be "
        "mistyped. They are left out of the fit and of the scores."
    )
    return RowNote(f"{named}{more} {why}", f"{len(rows):,} rows {why}")


def _misses(inputs: Inputs, rows: Rows, usable: int = SAMPLE_ROWS, tamed: bool = False) -> Floats:
    """Of a pilot on the first rows, for each row as if it had not been seen."""
    count = min(usable, SAMPLE_ROWS)
    first, target = inputs.matrix(rows[:count]), _compressed(rows.target) if tamed else rows.target
    # Below its unit a compressed value is straight. A positive column has a tail towards 0 too.
    units = np.array([[v.min() if v.min() > 0 else _typical(v)] for v in first])

    def seen(data: Floats) -> Floats:
        return np.arcsinh(data / units) if tamed else data

    pilot = Pilot(seen(first), inputs.owners, target[:count], rows.weights[:count])
    rest = (rows[start : start + _BLOCK] for start in range(count, len(rows), _BLOCK))
    values = [pilot.left_out, *(pilot.predict(seen(inputs.matrix(block))) for block in rest)]
    # A row that was given little weight cannot decide anything.
    say = np.sqrt(np.minimum(rows.weights / np.median(rows.weights), 1))
    return np.asarray(np.abs(target - np.concatenate(values)) * say)


def _typical(values: Floats) -> float:
    return float(np.median(np.abs(values[values != 0]))) if values.any() else 1.0


def _compressed(values: Floats) -> Floats:
    """A logarithm that allows either sign, and is straight below a typical magnitude."""
    return np.arcsinh(values / _typical(values))


def _isolated(values: Floats) -> Flags:
    """A last value that is further from the next than that is from the other end."""
    tamed = _compressed(values)
    low, second, before, high = np.sort(tamed)[[0, 1, -2, -1]]
    span = before - second or np.inf
    return np.asarray(
        ((tamed == high) & (high - before > span)) | ((tamed == low) & (second - low > span))
    )
