"""Which rows are held out, so that they are as new to a model as the next rows will be.

A group's rows stay together, and rows with times are predicted only from earlier ones. Every
function takes rows in the order of their targets.
"""

from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.errors import Option, PlainfitError
from plainfit.problem.dataset import FEWEST_TO_VALIDATE, Dataset, Flags, Positions
from plainfit.problem.options import MAX_FOLDS

Split = tuple[Flags, Flags]  # the rows to fit, and those to test on

_FEWEST_ROWS = 5
# From so many independent rows on, so many folds. The more rows, the less a fold misses its share.
_FOLDS = ((1000, 3), (50, 5), (0, 10))
_ONE_SPLIT, _RARER = 10_000, 1000  # rows, and rows of the rarer class, of which a fifth is enough
_PERIODS = 4


class Folds(NamedTuple):
    splits: tuple[Split, ...] = ()
    method: str = ""  # in words
    ranks: Positions | None = None  # of the rows in the order of their targets, once shuffled

    def training(self, rows: Dataset, fitted: Flags) -> Dataset:
        """In a random order of their own, which no held-out target can change."""
        at = np.flatnonzero(fitted)
        at = at if self.ranks is None else at[np.argsort(self.ranks[at])]
        return rows[np.random.default_rng(0).permutation(at)]


def group_codes(groups: pd.Series | None) -> Positions | None:
    """A row with no group is alone."""
    if groups is None:
        return None
    codes = pd.factorize(groups)[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def time_ranks(times: pd.Series | None) -> Positions | None:
    return None if times is None else np.array(pd.factorize(times, sort=True)[0], np.intp)


def split_notes(groups: pd.Series | None, times: pd.Series | None) -> list[str]:
    notes = []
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


def holdout(
    rows: Dataset, fraction: float, grouped: bool, timed: bool, rng: np.random.Generator
) -> Flags:
    held = np.zeros(len(rows), bool)
    if not fraction or len(np.unique(rows.positions)) < FEWEST_TO_VALIDATE:
        return held
    if timed and not grouped:
        return np.asarray(rows.times >= _cuts(rows, [1 - fraction])[0])
    if timed:  # The groups that began last, each of them whole.
        units = _numbered(rows)
        order = np.lexsort(
            (rng.random(units.max() + 1), pd.Series(rows.times).groupby(units).min())
        )
        return _first_share(np.argsort(order[::-1])[units], fraction)
    if grouped:
        return _first_share(rng.permutation(len(rows))[_numbered(rows)], fraction)
    # One from each run of neighbouring targets, so that both sides span the same range.
    edges = np.linspace(0, len(rows), max(2, round(fraction * len(rows))) + 1).astype(int)
    held[rng.integers(edges[:-1], edges[1:])] = True
    return held


def folds(rows: Dataset, count: int | None, grouped: bool, timed: bool) -> Folds:
    """No seed is used, so all searches of a table are scored alike."""
    if len(rows if grouped else np.unique(rows.units)) < _FEWEST_ROWS:
        return Folds()
    if timed:
        return _forward(rows, count or _PERIODS, grouped)
    units = _numbered(rows)
    sizes = np.bincount(units)
    rarer = np.bincount(rows.target.astype(int)).min() if rows.stratified else np.inf
    once = not count and len(sizes) >= _ONE_SPLIT and rarer >= _RARER
    usual = next(each for least, each in _FOLDS if len(sizes) >= least)
    count = min(len(sizes), count or (5 if once else usual))
    # Stratified: in turn, the largest groups first and then by target, so that folds are alike.
    order = np.lexsort((np.bincount(units, np.arange(len(rows))), -sizes))
    parts = np.argsort(order)[units] % count
    method = "one fifth of the rows held out" if once else f"each of {count} folds held out"
    chosen = [count // 2] if once else range(count)
    splits = tuple((parts != part, parts == part) for part in chosen)
    return Folds(splits, method + ", and no group split" * grouped)


def given_folds(rows: Dataset, cv: Any, standing: Positions, *table: Any) -> Folds:
    """From a scikit-learn splitter, which takes X, y and the groups, or from pairs of positions."""
    splits = []
    try:
        for pair in islice(cv.split(*table) if hasattr(cv, "split") else cv, MAX_FOLDS + 1):
            fitted, held = (np.isin(rows.positions, standing[side]) for side in pair)
            splits.append((fitted & ~held, held))
    except (ValueError, IndexError, TypeError) as error:
        raise PlainfitError(Option("cv"), f" cannot split these rows: {error}") from None
    if len(splits) > MAX_FOLDS:
        raise PlainfitError(Option("cv"), f" makes over {MAX_FOLDS} folds; ask for fewer.")
    if not (splits := [split for split in splits if split[0].any() and split[1].any()]):
        raise PlainfitError(Option("cv"), " leaves no rows to fit, or none to judge on.")
    return Folds(tuple(splits), f"each of the {len(splits)} given splits")


def _numbered(rows: Dataset) -> Positions:
    units: Positions = pd.factorize(rows.units)[0]
    if not units.any():
        raise PlainfitError("Every row is in the same group, so none can be held out.")
    return units


def _cuts(rows: Dataset, shares: ArrayLike) -> Positions:
    """The first time after each share of the rows. Rows with no time count as the earliest."""
    later = np.unique(rows.times[rows.times >= 0])[1:]
    if not len(later):
        raise PlainfitError("Every row has the same time, so none is later than another.")
    places = np.searchsorted(later, np.quantile(rows.times, np.asarray(shares)))
    return np.unique(later[np.minimum(places, len(later) - 1)])


def _forward(rows: Dataset, count: int, grouped: bool) -> Folds:
    times, units = rows.times, rows.units
    cuts = _cuts(rows, np.linspace(0.5, 1, count + 1)[:-1])
    sides = [(times < a, (times >= a) & (times < b)) for a, b in pairwise([*cuts, np.inf])]
    method = f"each of {len(sides)} periods predicted from the rows before it"
    if not grouped:
        return Folds(tuple(sides), method)
    unseen = [(past, next_ & ~np.isin(units, units[past])) for past, next_ in sides]
    if any(2 * a[1].sum() < b[1].sum() for a, b in zip(unseen, sides, strict=True)):
        # In a panel the groups go on through time, so each cut is kept from some of them.
        parts = _numbered(rows) % max(count, 2)
        unseen = [
            ((times < cut) & (parts != part), (times >= cut) & (parts == part))
            for part, cut in enumerate(np.resize(cuts, max(count, 2)))
        ]
    if not (sides := [side for side in unseen if side[0].any() and side[1].any()]):
        raise PlainfitError("No group has rows later than another's; split by one only.")
    return Folds(tuple(sides), f"{method}, on new groups only")


def _first_share(places: Positions, fraction: float) -> Flags:
    return np.asarray(places < max(np.quantile(places, fraction), places.min() + 1))
