"""Rows whose numbers are the sums or means of rows above them.

A row counts only if chance would rarely make it agree so well. The fewer rows look like it, by
their labels and gaps, the less agreement is asked for.
"""

import warnings
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from plainfit.formula.operators import Floats

Flags = NDArray[np.bool_]

_RARELY, _MISMATCH = 0.01, 4
_CHUNK_ROWS, _FOOT_ROWS, _TRIES = 1000, 8, 5
_LARGEST_REPORT = 100_000
_STEPS = (1, 0.1, 0.01, 0.001, 0.0001)


def summary_rows(values: Floats, labels: NDArray[np.intp]) -> list[int]:
    """`labels` has a code for each cell's text, or for its being a number, a gap or a word."""
    if not values.size:
        return []
    with (
        warnings.catch_warnings(action="ignore", category=RuntimeWarning),
        np.errstate(all="ignore"),
    ):
        columns, n = _Columns(values), len(values)
        rarity = _rarity(labels)
        allowed = _RARELY / np.cumsum(np.bincount(rarity))[rarity]
        allowed[-1] = max(allowed[-1], _RARELY / 10)
        foot = columns.statistics(labels)
        for _ in range(_TRIES):
            found, first = columns.chain(allowed[: n - len(foot)], rarity == 1)
            if not (rows := [*found, *foot]):
                return rows
            others = np.delete(labels, rows, axis=0).T
            own = [~np.isin(mine, rest) for mine, rest in zip(labels[rows].T, others, strict=True)]
            labelled = np.any(own, axis=0) & (rows != list(range(1, n, 2)))
            first = first if n - 1 in found else n
            doubted = [r for r, has in zip(found, labelled, strict=False) if r < first and not has]
            if not doubted:
                return rows
            allowed[doubted] = 0
    return foot


def outsized_rows(values: Floats, labels: NDArray[np.intp]) -> list[int]:
    """Those at either end that dwarf all others, as does a total that no longer adds up."""
    if (n := len(values)) < 5 or not values.size:
        return []
    second = np.array([np.partition(np.fmax(np.abs(column), 0), -2)[-2] for column in values.T])
    sizes = {at: np.abs(values[at, second > 0]) / second[second > 0] for at in (0, *range(n)[-3:])}
    share = np.where(_rarity(labels) == 1, 0.3, 0.5)
    return [at for at, size in sizes.items() if (size > 3).sum() > share[at] * (size > 0).sum()]


def _rarity(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """How many rows share each row's rarest label."""
    shared = (np.bincount(codes)[codes] for codes in labels.T if codes.any())
    return reduce(np.minimum, shared, np.full(len(labels), len(labels)))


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
        # A cell may have fewer decimals than the rest of its column.
        rounding = np.max([_multiples(rows, step) * step for step in _STEPS], axis=0)
        near = error <= np.fmax(0.51 * np.fmax(unit, rounding), slack)
        return np.where(
            near, np.where(rows == 0, 1, np.fmin(chance, 1)), _MISMATCH - 3 * np.isnan(rows)
        )

    def _chance(self, rows: Floats, sums: Floats, counts: Floats, odd: Flags) -> Floats:
        # Totals are rounded, or made from unrounded or withheld numbers.
        slack = np.fmax(
            self._unit * np.sqrt(counts) / 2 * (counts > 2), 0.05 * abs(rows) * (counts > 4)
        )
        means, close = sums / counts, np.fmax(0.1 * self._spread, 0.51 * self._unit)
        # Most rows are near nothing, and need no closer look.
        some = (np.abs(rows - sums) <= np.fmax(slack, 0.51 * self._unit)).any(axis=-1)
        some |= (np.abs(rows - means) > close).mean(axis=-1) < 0.7
        chance, rows, odd = np.ones(len(rows)), rows[some], odd[some, None]
        as_sum = self._chances(rows, sums[some], slack[some])
        as_mean = self._chances(rows, means[some], close)
        chances = np.fmin(as_sum, np.where(self._levels & ~odd, np.fmax(as_mean, 1), as_mean))
        # Beside totals there may be ratios and years, but beside means there are only means.
        enough = (chances > 1).sum(axis=-1) <= 2 * ((as_sum < 1) & (counts[some] > 1)).sum(axis=-1)
        chance[some] = np.where(enough, chances.prod(axis=-1), 1)
        return chance

    def chain(self, allowed: Floats, odd: Flags) -> tuple[list[int], int]:
        """Each summary from the top, and the row from which they need no label."""
        values, found = self._values[: len(allowed)], list[int]()
        before = nothing = np.zeros((2, values.shape[1]))  # The sums and counts above a row.
        # What to take from `above` for the data since the top, and since each last summary.
        spans, at, start, first, even = [nothing], 0, 0, 0, False
        while at < len(values):
            # Right below a summary may stand one of summaries, or the mean after the sum.
            below = bool(found) and at == start
            rows = slice(at, min(at + (1 if below else _CHUNK_ROWS), len(values)))
            known = np.isfinite(values[rows])
            parts = np.array([np.where(known, values[rows], 0).T, known.T]).transpose(2, 0, 1)
            above = before + np.cumsum(parts, axis=0) - parts
            tried = [nothing, *(spans if below else [spans[0], spans[-1]] * bool(found))]
            totals = ((above - span).swapaxes(0, 1) for span in tried)
            chances = np.array([self._chance(values[rows], t[0], t[1], odd[rows]) for t in totals])
            if not len(hits := np.flatnonzero(chances.min(axis=0) < allowed[rows])):
                at, before = rows.stop, above[-1] + parts[-1]
                continue
            row, (whole, *others) = at + int(hits[0]), chances[:, hits[0]]
            if whole < min(others, default=0) / 2:
                first = row  # It counts the earlier ones in, so they were data.
            # In a series such as 1, 2, 3, 5, 8 a row is the sum of others, and ends nothing.
            even |= any(abs(values[row - 1]) < 0.45 * np.nansum(abs(values[start:row]), axis=0))
            spans = [
                span + parts[row - at] for span in [spans[0], *spans[1:][-50:], above[row - at]]
            ]
            before = spans[-1]
            found.append(row)
            at = start = row + 1
        return found, first if even else len(values)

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
