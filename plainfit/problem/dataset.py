"""Rows of a table: their columns, targets, weights, groups and times."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.formula.operators import Floats
from plainfit.tables.columns import Numbers, Texts

Positions = NDArray[np.intp]
Flags = NDArray[np.bool_]
Columns = Mapping[str, Numbers | Texts]

SAMPLE_ROWS = 2000  # the evolutionary search compares structures on this many rows
REFIT_ROWS = 20_000  # and constants are fitted on this many
FEWEST_TO_VALIDATE = 20
_MOST_COPIES = 200  # in all, of a table with few distinct rows
_BY_ROW = ("positions", "target", "weights", "counts", "units", "times")
_DISPUTED = 0.25  # of the rows that share their inputs with another


@dataclass(frozen=True, eq=False)
class Dataset:
    """`columns` are the whole table's, and are read at `positions`."""

    columns: Columns
    positions: Positions
    target: Floats
    weights: Floats  # They add up to the number of independent observations.
    counts: Floats  # how many rows of the table each stands for
    units: Positions  # Rows that share one are not independent, and are held out together.
    times: Positions  # ranks, or -1
    stratified: bool = False  # whether the target is a class, which a sample must not lose
    design_effect: float = 1.0  # by how much groups lower the effective size

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: slice | Positions | Flags) -> "Dataset":
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_ROW})

    def sample(self, count: int) -> "Dataset":
        """The first rows. Of classes it is a case-control sample, weighted to keep the odds."""
        if count >= len(self):
            return self
        if not self.stratified or not np.ptp(self.target):
            return self[:count]
        turns = np.where(self.target, self.target.cumsum(), (1 - self.target).cumsum())
        part = self[np.sort(np.argsort(turns, kind="stable")[: max(count, 2)])]
        whole, kept = (np.bincount(r.target.astype(int), r.weights) for r in (self, part))
        factors = whole / kept / (whole / kept).min()
        return replace(part, weights=part.weights * factors[part.target.astype(int)])

    def recombined(self, origins: Positions, donors: Mapping[str, Positions]) -> "Dataset":
        """Made-up rows: those `origins`, with each column's cells taken from other rows."""
        columns: dict[str, Numbers | Texts] = {}
        for name, column in self.columns.items():
            at = self.positions[donors[name]]
            columns[name] = (
                replace(column, values=column.values[at])
                if isinstance(column, Numbers)
                else replace(column, codes=column.codes[at])
            )
        places = np.arange(len(origins))
        return replace(self[origins], columns=columns, positions=places, stratified=False)

    def with_target(self, target: Floats, weights: Floats) -> "Dataset":
        return replace(self, target=target, weights=weights, stratified=False)

    @property
    def mean(self) -> float:
        anchor = self.target[self.weights.argmax()]
        return float(anchor + np.average(self.target - anchor, None, self.weights))

    @property
    def spread(self) -> float:
        return float(self.weights @ (self.target - self.mean) ** 2)

    @property
    def effective_size(self) -> float:
        """Kish's. Uneven weights cost nothing if they even out the target."""
        weights = self.weights / self.weights.max()
        ways = weights, weights * (self.target - self.mean) ** 2
        kish = max(float(1 / np.sum((way / way.sum()) ** 2)) for way in ways if way.any())
        return kish * float(self.weights.mean()) / self.design_effect


def joined(parts: Iterable[Dataset]) -> Dataset:
    first, *_ = parts = list(parts)
    own: dict[str, Any] = {n: np.concatenate([getattr(p, n) for p in parts]) for n in _BY_ROW}
    return replace(first, **own)


def read_rows(
    columns: Columns,
    target: Floats,
    weights: Floats,
    groups: Positions | None,
    times: Positions | None,
) -> tuple[Dataset, Positions]:
    """In the order of their targets, whatever the table's order. A whole weight is a count.

    With them comes, for each row of the table, the position that stands for it, or -1.
    """
    usable = np.flatnonzero(~np.isnan(target) & (weights > 0))
    structure = [Numbers(each.astype(float)) for each in (groups, times) if each is not None]
    keys = _hashes([*_telling(columns), *structure], len(target))[usable]
    order = np.lexsort((keys, target[usable]))
    usable, keys = usable[order], keys[order]
    fresh = np.append(True, (keys[1:] != keys[:-1]) | (np.diff(target[usable]) != 0))
    distinct, counted = np.cumsum(fresh) - 1, not np.any(weights[usable] % 1)
    counts = weights[usable] if counted else np.ones(len(usable))
    merged = np.bincount(distinct, counts).astype(float)
    standing = np.full(len(target), -1)
    if counted and _are_cases(keys[fresh], merged):
        standing[usable] = usable
        at, own = _repeated(counts, REFIT_ROWS)
        turns = pd.Series(at).groupby(distinct[at]).cumcount().to_numpy(np.uint64)
        order = np.lexsort((pd.util.hash_array(keys[at] + turns), target[usable[at]]))
        positions, counts = usable[at[order]], own[order]
        weights, units = counts, np.arange(len(positions))
    else:
        standing[usable] = usable[fresh][distinct]
        positions, counts = usable[fresh], merged
        weights = np.bincount(distinct, weights[usable]).astype(float)
        weights = weights / weights.mean()
        if counted and len(positions) < FEWEST_TO_VALIDATE:
            # Among so few distinct rows, repeats are the only evidence that a pattern is real.
            at, counts = _repeated(counts, _MOST_COPIES)
            positions, weights = positions[at], counts / counts.mean()
        units = positions
    units = units if groups is None else groups[positions]
    ranks = np.full(len(positions), -1) if times is None else times[positions]
    return Dataset(columns, positions, target[positions], weights, counts, units, ranks), standing


def _are_cases(keys: NDArray[np.uint64], counts: Floats) -> bool:
    """Whether repeats are different cases that look alike. Copies would agree on the target."""
    patterns = pd.factorize(keys)[0]
    sizes, disputed = np.bincount(patterns, counts), np.bincount(patterns) > 1
    return bool(sizes[disputed].sum() > _DISPUTED * sizes[sizes > 1].sum())


def _repeated(counts: Floats, most: int) -> tuple[Positions, Floats]:
    """Each row as often as its count, or less often to keep near `most`; and what each counts."""
    pieces = np.ceil(counts / np.ceil(counts.sum() / most)).astype(np.intp)
    at = np.repeat(np.arange(len(counts)), pieces)
    return at, (counts / pieces)[at]


def _telling(columns: Columns) -> list[Numbers | Texts]:
    """Less those that a date's year implies. Other keys would change a stored run's holdout."""
    parts = [(c, c.notation.source, c.notation.part) for c in columns.values()]
    years = {source for _, source, part in parts if source and part == "year"}
    implied = "years_since", "days_since", "day_of_year"
    return [c for c, source, part in parts if not (source in years and part in implied)]


def _hashes(columns: Iterable[Numbers | Texts], n_rows: int) -> NDArray[np.uint64]:
    total = np.zeros(n_rows, np.uint64)
    for column in columns:
        if isinstance(column, Numbers):
            part = pd.util.hash_array(np.nan_to_num(column.values + 0.0, nan=np.inf))
        else:
            part = pd.util.hash_array(np.array([*column.levels, ""], object))[column.codes]
        total = pd.util.hash_array(total + part)
    return total
