"""Which rows are kept from a search, so that they are as new to it as the next rows will be."""

from itertools import islice, pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.errors import Option, PlainfitError
from plainfit.problem.options import MAX_FOLDS
from plainfit.problem.rows import FEWEST_TO_VALIDATE, Flags, Positions, Rows
from plainfit.tables.columns import Numbers

Split = tuple[Positions, Positions]  # positions in the table: those to fit, and those to judge on

_FEWEST_ROWS = 5
_FEW, _MANY = 50, 600  # rows or groups: below, each is too dear to spare; above, one part will do
_PARTS = 5


class Splitter:
    """A group's rows stay together, and rows with times are judged only from earlier ones."""

    def __init__(self, groups: pd.Series | None, times: pd.Series | None) -> None:
        self._given_groups, self._given_times = groups, times
        self._groups, self._times = _codes(groups, ranked=False), _codes(times, ranked=True)
        if self._groups is not None:  # A row with no group is alone.
            alone = np.flatnonzero(self._groups < 0)
            self._groups[alone] = len(self._groups) + alone
        self.dependent = groups is not None or times is not None
        self.method = ""  # how the folds were made, in words
        self.dealt = False  # whether by the target

    @property
    def notes(self) -> list[str]:
        notes, groups, times = [], self._given_groups, self._given_times
        if groups is not None and groups.name is not None:
            notes.append(
                f"Rows with the same {groups.name!r} are held out together, so the scores are for "
                f"new groups, not for more rows of these {groups.nunique():,}."
            )
        if times is not None and times.name is not None:
            notes.append(
                f"Rows are held out in the order of {times.name!r}, so the scores are for later "
                "rows, predicted from earlier ones."
            )
        return notes

    @property
    def keys(self) -> list[Numbers]:
        """Rows that differ in these are not repeats."""
        return [Numbers(c.astype(float)) for c in (self._groups, self._times) if c is not None]

    def units(self, rows: Rows) -> Positions:
        """For each row, a number that it shares with the rows that it is not independent of."""
        return rows.positions if self._groups is None else self._groups[rows.positions]

    def kept_back(self, rows: Rows, fraction: float, rng: np.random.Generator) -> Flags:
        """`rows` are in the order of their targets."""
        held = np.zeros(len(rows), bool)
        if len(rows) < FEWEST_TO_VALIDATE or not fraction:
            return held
        if self._times is not None:
            times = pd.Series(self._times[rows.positions])
            if self._groups is None:
                return np.asarray(times >= self._cuts(rows, [1 - fraction])[0])
            # The groups that began last, each of them whole.
            units = self._numbered(rows)
            order = np.lexsort((rng.random(units.max() + 1), times.groupby(units).min()))
            return _first_share(np.argsort(order[::-1])[units], fraction)
        if self._groups is not None:
            return _first_share(rng.permutation(len(rows))[self._numbered(rows)], fraction)
        # One from each run of neighbouring targets, so that both sides span the same range.
        edges = np.linspace(0, len(rows), max(2, round(fraction * len(rows))) + 1).astype(int)
        held[rng.integers(edges[:-1], edges[1:])] = True
        return held

    def folds(self, rows: Rows, cv: Any, standing: Positions, X: Any, y: Any) -> list[Split]:
        """`rows` are in the order of their targets. No seed is used, so all are judged alike."""
        if cv is not None and not isinstance(cv, Integral):
            return self._given(rows, cv, standing, X, y)
        if len(rows) < _FEWEST_ROWS:
            return []
        if self._times is not None:
            return self._forward(rows, int(cv or _PARTS - 1))
        units = self._numbered(rows)
        sizes = np.bincount(units)
        count = min(len(sizes), int(cv or (2 * _PARTS if len(rows) < _FEW else _PARTS)))
        # Dealt out in turn, the largest groups first and then by target, so that folds are alike.
        order = np.lexsort((np.bincount(units, np.arange(len(rows))), -sizes))
        parts = np.argsort(order)[units] % count
        self.dealt = self._groups is None
        once = cv is None and len(sizes) >= _MANY
        self.method = (
            "one fifth of the rows held out" if once else f"each of {count} folds held out"
        )
        self.method += "" if self._groups is None else ", and no group split"
        chosen = [count // 2] if once else range(count)
        return [(rows.positions[parts != part], rows.positions[parts == part]) for part in chosen]

    def _numbered(self, rows: Rows) -> Positions:
        units: Positions = pd.factorize(self.units(rows))[0]
        if not units.any():
            raise PlainfitError("Every row is in the same group, so none can be held out.")
        return units

    def _cuts(self, rows: Rows, shares: ArrayLike) -> Positions:
        """The first time after each share of the rows. Rows with no time count as the earliest."""
        assert self._times is not None
        times = self._times[rows.positions]
        later = np.unique(times[times >= 0])[1:]
        if not len(later):
            raise PlainfitError("Every row has the same time, so none is later than another.")
        places = np.searchsorted(later, np.quantile(times, np.asarray(shares)))
        return np.unique(later[np.minimum(places, len(later) - 1)])

    def _forward(self, rows: Rows, count: int) -> list[Split]:
        assert self._times is not None
        times, units = self._times[rows.positions], self.units(rows)
        cuts = self._cuts(rows, np.linspace(0.5, 1, count + 1)[:-1])
        sides = [(times < a, (times >= a) & (times < b)) for a, b in pairwise([*cuts, np.inf])]
        self.method = f"each of {len(sides)} periods predicted from the rows before it"
        if self._groups is not None:
            self.method += ", on new groups only"
            unseen = [(past, next_ & ~np.isin(units, units[past])) for past, next_ in sides]
            if any(2 * a[1].sum() < b[1].sum() for a, b in zip(unseen, sides, strict=True)):
                # In a panel the groups go on through time, so each cut is kept from some of them.
                parts = self._numbered(rows) % max(count, 2)
                unseen = [
                    ((times < cut) & (parts != part), (times >= cut) & (parts == part))
                    for part, cut in enumerate(np.resize(cuts, max(count, 2)))
                ]
            if not (sides := [side for side in unseen if side[0].any() and side[1].any()]):
                raise PlainfitError("No group has rows later than another's; split by one only.")
        return [(rows.positions[past], rows.positions[next_]) for past, next_ in sides]

    def _given(self, rows: Rows, cv: Any, standing: Positions, X: Any, y: Any) -> list[Split]:
        splits = []
        try:
            pairs = cv.split(X, y, self._given_groups) if hasattr(cv, "split") else cv
            for fitted, held in islice(pairs, MAX_FOLDS + 1):
                first, second = (
                    np.intersect1d(standing[at], rows.positions) for at in (fitted, held)
                )
                splits.append((np.setdiff1d(first, second), second))
        except (ValueError, IndexError, TypeError) as error:
            raise PlainfitError(Option("cv"), f" cannot split these rows: {error}") from None
        if len(splits) > MAX_FOLDS:
            raise PlainfitError(Option("cv"), f" makes over {MAX_FOLDS} folds; ask for fewer.")
        splits = [split for split in splits if all(map(len, split))]
        if not splits:
            raise PlainfitError(Option("cv"), " leaves no rows to fit, or none to judge on.")
        self.method = f"each of the {len(splits)} given splits"
        return splits


def _first_share(places: Positions, fraction: float) -> Flags:
    return np.asarray(places < max(np.quantile(places, fraction), places.min() + 1))


def _codes(values: pd.Series | None, ranked: bool) -> Positions | None:
    """A number for each value, or -1 in a gap."""
    return None if values is None else np.array(pd.factorize(values, sort=ranked)[0], np.intp)
