"""Which rows the search trains on, and which are kept from it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.formula.operators import Floats
from plainfit.tables.columns import Numbers, Texts

Positions = NDArray[np.intp]

SAMPLE_ROWS = 2000  # the search compares structures on this many training rows
REFIT_ROWS = 20_000  # and the front's constants are fitted on this many
FEWEST_TO_VALIDATE = 20
_MOST_COPIES = 200


@dataclass(frozen=True)
class Rows:
    """Distinct rows of the table, in random order. Repeats have become weight."""

    positions: Positions
    target: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: slice | Positions) -> "Rows":
        return Rows(self.positions[which], self.target[which], self.weights[which])

    @property
    def mean(self) -> float:
        return float(self.target[0] + np.average(self.target - self.target[0], None, self.weights))

    @property
    def spread(self) -> float:
        return float(self.weights @ (self.target - self.mean) ** 2)

    def r2(self, predictions: Floats) -> float:
        """NaN if there are no rows, or a prediction is undefined."""
        if not len(self):
            return np.nan
        with np.errstate(over="ignore"):
            error = float(self.weights @ (self.target - predictions) ** 2)
        if self.spread == 0 and not np.isnan(error):
            return float(error <= 1e-18 * self.weights @ self.target**2)
        return 1 - error / self.spread if np.isfinite(error) else np.nan


@dataclass(frozen=True)
class Split:
    train: Rows
    validation: Rows
    train_positions: Positions  # with repeats, in the table's order
    validation_positions: Positions


def split_rows(
    columns: Iterable[Numbers | Texts],
    target: Floats,
    weights: Floats,
    fraction: float,
    rng: np.random.Generator,
) -> Split:
    """The result depends on the rows' values, not their order, and repeats stay on one side."""
    usable = np.flatnonzero(~np.isnan(target) & (weights > 0))
    keys = _hashes(columns, len(target))[usable]
    order = np.lexsort((keys, target[usable]))
    usable, keys = usable[order], keys[order]
    fresh = np.append(True, (keys[1:] != keys[:-1]) | (np.diff(target[usable]) != 0))
    group = np.cumsum(fresh) - 1
    rows = Rows(
        usable[fresh], target[usable[fresh]], np.bincount(group, weights[usable]).astype(float)
    )

    held = np.zeros(len(rows), bool)
    if len(rows) >= FEWEST_TO_VALIDATE and fraction > 0:
        # One from each run of neighbouring targets, so that both sides span the same range.
        edges = np.linspace(0, len(rows), max(2, round(fraction * len(rows))) + 1).astype(int)
        held[rng.integers(edges[:-1], edges[1:])] = True
    train = rows[rng.permutation(np.flatnonzero(~held))]
    if len(rows) < FEWEST_TO_VALIDATE:
        train = _with_repeats(train)
    sides = np.sort(usable[~held[group]]), np.sort(usable[held[group]])
    return Split(train, rows[np.flatnonzero(held)], *sides)


def _with_repeats(rows: Rows) -> Rows:
    """Among so few distinct rows, repeats are the only evidence that a pattern is real."""
    if np.any(rows.weights % 1):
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
