"""Rows of the table, with their targets and weights."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.formula.operators import Floats
from plainfit.tables.columns import Numbers, Texts

Positions = NDArray[np.intp]
Flags = NDArray[np.bool_]

SAMPLE_ROWS = 2000  # the search compares structures on this many training rows
REFIT_ROWS = 20_000  # and the front's constants are fitted on this many
FEWEST_TO_VALIDATE = 20
_MOST_COPIES = 200
_DISPUTED = 0.25  # of the rows that share their inputs with another


@dataclass(frozen=True)
class Rows:
    """Distinct rows of the table. Repeats have become weight."""

    positions: Positions
    target: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: slice | Positions | Flags) -> "Rows":
        return Rows(self.positions[which], self.target[which], self.weights[which])

    @property
    def mean(self) -> float:
        anchor = self.target[self.weights.argmax()]
        return float(anchor + np.average(self.target - anchor, None, self.weights))

    @property
    def spread(self) -> float:
        return float(self.weights @ (self.target - self.mean) ** 2)

    @property
    def effective(self) -> float:
        """How many rows have a say. Uneven weights cost none if they even out the target."""
        weights = self.weights / self.weights.max()
        says = weights, weights * (self.target - self.mean) ** 2
        return max(float(1 / np.sum((say / say.sum()) ** 2)) for say in says if say.any())


def distinct_rows(
    columns: Iterable[Numbers | Texts], target: Floats, weights: Floats
) -> tuple[Rows, Positions]:
    """In the order of their targets, whatever the table's order, so that repeats are never split.

    With them comes, for each row of the table, the position that stands for it, or -1.
    """
    usable = np.flatnonzero(~np.isnan(target) & (weights > 0))
    keys = _hashes(columns, len(target))[usable]
    order = np.lexsort((keys, target[usable]))
    usable, keys = usable[order], keys[order]
    fresh = np.append(True, (keys[1:] != keys[:-1]) | (np.diff(target[usable]) != 0))
    group = np.cumsum(fresh) - 1
    standing = np.full(len(target), -1)
    standing[usable] = usable[fresh][group]
    merged = np.bincount(group, weights[usable]).astype(float)
    return Rows(usable[fresh], target[usable[fresh]], merged), standing


def chance_repeats(
    columns: Iterable[Numbers | Texts], rows: Rows, standing: Positions
) -> Numbers | None:
    """A column that tells repeats apart, if they are different cases that happen to look alike.

    Copies would agree on the target, and those often do not.
    """
    patterns = pd.factorize(_hashes(columns, len(standing))[rows.positions])[0]
    copies = np.bincount(standing[standing >= 0], minlength=len(standing))[rows.positions]
    sizes, disputed = np.bincount(patterns, copies), np.bincount(patterns) > 1
    if sizes[disputed].sum() <= _DISPUTED * sizes[sizes > 1].sum():
        return None
    return Numbers(np.asarray(pd.Series(standing).groupby(standing).cumcount(), float))


def with_repeats(rows: Rows) -> Rows:
    """Among so few distinct rows, repeats are the only evidence that a pattern is real."""
    if len(rows) >= FEWEST_TO_VALIDATE or np.any(rows.weights % 1):
        return rows
    copies = np.minimum(rows.weights, _MOST_COPIES // len(rows)).astype(np.intp)
    shared = Rows(rows.positions, rows.target, rows.weights / copies)
    return shared[np.repeat(np.arange(len(rows)), copies)]


def _hashes(columns: Iterable[Numbers | Texts], n_rows: int) -> NDArray[np.uint64]:
    total = np.zeros(n_rows, np.uint64)
    for column in columns:
        if isinstance(column, Numbers):
            part = pd.util.hash_array(np.nan_to_num(column.values + 0.0, nan=np.inf))
        else:
            part = pd.util.hash_array(np.array([*column.levels, ""], object))[column.codes]
        total = pd.util.hash_array(total + part)
    return total
