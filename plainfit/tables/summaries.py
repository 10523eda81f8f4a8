"""Rows whose numbers are the sums or means of rows above them.

A row counts only if chance would rarely make it agree so well. The fewer rows look like it, by
their labels and gaps, the less agreement is asked for.
"""

import warnings

import numpy as np
from numpy.typing import NDArray

from plainfit.formula.operators import Floats

Flags = NDArray[np.bool_]

_RARELY, _MISMATCH = 0.01, 4
_CHUNK_ROWS, _FOOT_ROWS, _TRIES = 1000, 8, 5
_LARGEST_REPORT = 100_000


def summary_rows(values: Floats, labels: NDArray[np.intp]) -> list[int]:
    """`labels` has a code for each cell's text, or for its being a number, a gap or a word."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        columns, n = _Columns(values), len(values)
        rarity = np.min([np.bincount(codes)[codes] for codes in labels.T], axis=0)
        allowed = _RARELY / np.cumsum(np.bincount(rarity))[rarity]
        allowed[-1] = max(allowed[-1], _RARELY / 10)
        foot = columns.statistics(labels)
        for _ in range(_TRIES):
            found = columns.chain(allowed[: n - len(foot)], rarity == 1)
            rows = [*found, *foot]
            others = np.delete(labels, rows, axis=0).T
            own = [~np.isin(mine, rest) for mine, rest in zip(labels[rows].T, others, strict=True)]
            # In a series such as 1, 2, 3, 5, 8 a row is the sum of others, and ends nothing.
            sure = n - 1 in rows and (foot or any(found.values()))
            labelled = np.any(own, axis=0) & (rows not in ([], list(range(1, n, 2))))
            doubted = [row for row, has in zip(found, labelled, strict=False) if not (has or sure)]
            if not doubted:
                return rows
            allowed[doubted] = 0
    return foot


class _Columns:
    def __init__(self, values: Floats) -> None:
        self._values = values
        sample = values[:: len(values) // _CHUNK_ROWS + 1]
        units = 10.0 ** np.arange(-9, 7)
        coarse = [(_multiples(sample, unit) | np.isnan(sample)).mean(0) > 0.7 for unit in units]
        coarse &= units[:, None] <= np.nanquantile(np.abs(sample) / (sample != 0), 0.2, axis=0)
        self._unit = np.where(coarse, units[:, None], 1e-12).max(axis=0)
        self._middle = np.nanmedian(sample, axis=0)
        self._spread = np.fmax(np.nanmedian(np.abs(sample - self._middle), axis=0), self._unit)
        # The centre point of a designed experiment is the mean of its few levels.
        self._levels = np.array([len(set(c)) <= min(5, len(c) - 2) for c in sample.T])

    def _chances(self, rows: Floats, expected: Floats, slack: Floats | float) -> Floats:
        """For each cell, the chance of coming this near; above 1 if it is not near."""
        error, unit = np.abs(rows - expected), self._unit
        width = 2 * error + unit * np.where(_multiples(rows, unit), 1, 0.01)
        chance = width * self._spread / (self._spread**2 + (rows - self._middle) ** 2)
        near = error <= np.fmax(0.51 * unit, slack)
        return np.where(
            near, np.where(rows == 0, 1, np.fmin(chance, 1)), _MISMATCH - 3 * np.isnan(rows)
        )

    def _chance(self, rows: Floats, sums: Floats, counts: Floats, odd: Flags) -> Floats:
        # Totals are rounded, or made from unrounded or withheld numbers.
        slack = np.fmax(
            self._unit * np.sqrt(counts) / 2 * (counts > 2), 0.05 * abs(rows) * (counts > 4)
        )
        as_sum = self._chances(rows, sums, slack)
        as_mean = self._chances(rows, sums / counts, 0.1 * self._spread)
        chances = np.fmin(as_sum, np.where(self._levels & ~odd, np.fmax(as_mean, 1), as_mean))
        # Beside totals there may be ratios and years, but beside means there are only means.
        enough = (chances > 1).sum(axis=-1) <= 2 * ((as_sum < 1) & (counts > 1)).sum(axis=-1)
        return np.where(enough, chances.prod(axis=-1), 1)

    def chain(self, allowed: Floats, odd: Flags) -> dict[int, bool]:
        """Each summary from the top, and whether it would be one without any label."""
        values, found = self._values[: len(allowed)], dict[int, bool]()
        parts = np.stack([np.nan_to_num(values), np.isfinite(values)], axis=1)
        earlier = np.zeros((1, *parts.shape[1:]))  # Since the top, and since the last summaries.
        at = start = 0
        while at < len(values):
            chunk = slice(at, min(at + _CHUNK_ROWS, len(values)))
            above = np.cumsum(parts[chunk], axis=0) - parts[chunk]
            totals = earlier[[0, -1], None] + above
            rows, marked = values[chunk], odd[chunk, None]
            chance = self._chance(rows, totals[:, :, 0], totals[:, :, 1], marked).min(axis=0)
            if at == start and at:  # A summary of summaries, or the mean after the sum.
                chance[0] = self._chance(values[at], earlier[:, 0], earlier[:, 1], odd[at]).min()
            hits = np.flatnonzero(chance < allowed[chunk])
            if not len(hits):
                earlier, at = earlier + parts[chunk].sum(axis=0), at + _CHUNK_ROWS
                continue
            row = at + int(hits[0])
            even = np.abs(values[row - 1]) < 0.45 * np.nansum(np.abs(values[start:row]), axis=0)
            found[row] = bool(even.any())
            earlier = earlier + above[hits[0]]
            earlier = np.concatenate([earlier[:1], earlier[1:][-50:], 0 * earlier[:1]])
            at = start = row + 1
        return found

    def statistics(self, labels: NDArray[np.intp]) -> list[int]:
        """Several last rows that are each another statistic of all the rest."""
        n = len(self._values)
        for cut in range(max(n - _FOOT_ROWS, 4), n - 1) if n < _LARGEST_REPORT else ():
            data, rows = self._values[:cut], self._values[cut:, None]
            kinds = (np.nansum, np.nanmean, np.nanmedian, np.nanmin, np.nanmax, np.nanstd)
            known = [*(kind(data, axis=0) for kind in kinds), np.nanstd(data, axis=0, ddof=1)]
            known = [*known, np.isfinite(data).sum(axis=0)]
            chances = self._chances(rows, np.array(known), 0.02 * self._spread)
            chance = np.where((chances > 1).any(axis=-1), np.inf, chances.prod(axis=-1))
            # The last row of sorted data is its largest, so only a new label makes that a summary.
            new = not (labels[:cut] == labels[cut]).any(axis=0).all()
            opens = new or np.delete(chance[0], [2, 3, 4]).min() < _RARELY
            distinct = opens and len(set(chance.argmin(axis=1))) == n - cut
            if (
                distinct
                and chance.min(axis=1).prod() < _RARELY**2
                and chance[:, :2].min() < _RARELY
            ):
                return list(range(cut, n))
        return []


def _multiples(values: Floats, unit: Floats | float) -> Flags:
    return np.abs(values / unit - np.rint(values / unit)) < 1e-4
