"""The rare row that is so far from all the others that it alone would decide the formula."""

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.problem.inputs import Inputs
from plainfit.problem.pilot import Pilot
from plainfit.problem.rows import SAMPLE_ROWS, Flags, Rows

_FEWEST_ROWS = 12
_SUSPECT = 4.0  # standard deviations, on a scale that tames long tails
_APART = 3.0  # times the worst miss of any other row
_BLOCK = 5000


def wild_rows(inputs: Inputs, rows: Rows) -> Rows:
    """Those that a fit without them misses several times worse than it misses any other row.

    A long tail is no mistake, so a row must also stand out once the tails are compressed.
    """
    most = 1 + len(rows) // 100
    distinct = len(np.unique(rows.positions))
    if distinct < _FEWEST_ROWS or not inputs.leaves or len(np.unique(rows.target)) < 3:
        return rows[:0]
    tamed = np.abs(_misses(inputs, Rows(rows.positions, _compressed(rows.target), rows.weights)))
    suspects = tamed > max(_SUSPECT * 1.48 * np.median(tamed), np.sort(tamed)[-most - 1])
    for leaf in inputs.leaves:
        suspects |= _isolated(inputs.values(leaf, rows))
    if not 0 < suspects.sum() <= len(rows) // 4:
        return rows[:0]
    order = np.argsort(suspects, kind="stable")
    misses = np.abs(_misses(inputs, rows[order], int((~suspects).sum())))
    worst = np.argsort(-misses, kind="stable")[: most + 1]
    apart = (misses[worst[:-1]] > _APART * misses[worst[1:]]) & (misses[worst[1:]] > 0)
    apart &= np.logical_and.accumulate(suspects[order][worst[:-1]])
    return rows[order[worst[: np.flatnonzero(apart).max(initial=-1) + 1]]]


def describe_wild(rows: Rows) -> str:
    order = np.argsort(rows.positions)[:5]
    named = ", ".join(f"{rows.positions[at] + 1:,} (target {rows.target[at]:g})" for at in order)
    if len(rows) == 1:
        return (
            f"Row {named} lies so far from what the other rows suggest that it may be mistyped. "
            "It is left out of the fit and of the scores."
        )
    more = f" and {len(rows) - len(order):,} more" if len(rows) > len(order) else ""
    return (
        f"Rows {named}{more} lie so far from what the other rows suggest that they may be "
        "mistyped. They are left out of the fit and of the scores."
    )


def _misses(inputs: Inputs, rows: Rows, usable: int = SAMPLE_ROWS) -> Floats:
    """Of a pilot on the first rows, for each row as if it had not been seen."""
    count = min(usable, SAMPLE_ROWS)
    fitted = rows[:count]
    pilot = Pilot(inputs.matrix(fitted), inputs.owners, fitted.target, fitted.weights)
    rest = (rows[start : start + _BLOCK] for start in range(count, len(rows), _BLOCK))
    values = [pilot.left_out, *(pilot.predict(inputs.matrix(block)) for block in rest)]
    # A row that was given little weight cannot decide anything.
    say = np.sqrt(np.minimum(rows.weights / np.median(rows.weights), 1))
    return np.asarray((rows.target - np.concatenate(values)) * say)


def _compressed(values: Floats) -> Floats:
    """A logarithm that allows either sign, and is straight below a typical magnitude."""
    return np.arcsinh(values / np.median(np.abs(values[values != 0])))


def _isolated(values: Floats) -> Flags:
    """A last value that is further from the next than that is from the other end."""
    flags = np.zeros(len(values), bool)
    if np.ptp(values) > 0:
        tamed = _compressed(values)
        low, second, before, high = np.sort(tamed)[[0, 1, -2, -1]]
        if before > second:
            flags |= (tamed == high) & (high - before > before - second)
            flags |= (tamed == low) & (second - low > before - second)
    return flags
