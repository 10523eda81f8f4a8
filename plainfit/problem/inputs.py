"""The columns that a search may use, and what the training rows show of them."""

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula import Column
from plainfit.formula.evaluate import Leaf, Leaves, Places
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Equals, Lookup, Missing, Variable
from plainfit.problem.dataset import Dataset, Positions
from plainfit.tables.columns import Numbers, Texts

MOST_LEVELS = 50  # of one text column; the rarer ones share the value 0
_FEWEST_ROWS = 2  # a level or gap seen on one row could only memorise that row


class Inputs:
    def __init__(
        self, train: Dataset, holdout: Dataset, apart: Collection[str] = (), time: object = None
    ) -> None:
        """The columns `apart` can be read, but are no leaves. `time` orders the rows."""
        self.seen: dict[str, Column] = {}
        self.ranges: dict[str, tuple[float, float]] = {}  # on the training rows alone
        self.leaves: list[Leaf] = []
        self.notes: list[str] = []
        for name, column in train.columns.items():
            told = len(self.leaves), len(self.notes)
            if isinstance(column, Numbers):
                self._add_numbers(name, column, train, holdout)
            else:
                self._add_texts(name, column, train, holdout)
            if name in apart:
                del self.leaves[told[0] :], self.notes[told[1] :]
        parts = {n: c.notation.part for n, c in train.columns.items() if c.notation.kind == "date"}
        # A trend in time is a straight line, and goes on beyond the rows.
        trends = ("year", "years_since", "days_since")
        self.trends = {name for name, part in parts.items() if part in trends} | {time}

    def period(self, name: str) -> float | None:
        notation = self.seen[name].notation
        return notation.period if notation else None

    def in_time(self, name: str) -> bool:
        """Whether it is a trend, or comes round again. Neither has limits."""
        return name in self.trends or bool(self.period(name))

    def _add_numbers(self, name: str, column: Numbers, train: Dataset, holdout: Dataset) -> None:
        values, weights = column.values[train.positions], train.weights
        present = ~np.isnan(values)
        if not present.any():
            self.notes.append(f"Column {name!r} is empty on the training rows, so it is not used.")
            return
        known = values[present]
        even = weights.min() == weights.max()
        median = np.quantile(
            known, 0.5, method="inverted_cdf", weights=None if even else weights[present]
        )
        self.ranges[name] = float(known.min()), float(known.max())
        # A formula is checked on the holdout too, so they need no warning.
        checked = np.append(column.values[holdout.positions], self.ranges[name])
        self.seen[name] = Column(
            float(median),
            float(np.nanmin(checked)),
            float(np.nanmax(checked)),
            notation=column.notation,
        )
        gappy = len(values) - len(known) >= _FEWEST_ROWS
        if known.min() < known.max():
            self.leaves.append(Variable(name))
        elif not gappy:
            self.notes.append(
                f"Column {name!r} never varies on the training rows, so it is not used."
            )
        # One part of a date tells for all where it is missing.
        source = column.notation.source
        told = (
            x
            for x in self.leaves
            if isinstance(x, Missing) and train.columns[x.name].notation.source == source
        )
        if gappy and not (source and any(told)):
            self.leaves.append(Missing(name))

    def _add_texts(self, name: str, column: Texts, train: Dataset, holdout: Dataset) -> None:
        counts = np.bincount(column.codes[train.positions] + 1, minlength=len(column.levels) + 1)
        levels = sorted(
            (-int(n), level) for n, level in zip(counts[1:], column.levels, strict=True)
        )
        # Two people may share a name. That must not put it into a formula or a checkpoint.
        fewest = np.inf if np.count_nonzero(counts[1:]) > 0.9 * counts[1:].sum() else _FEWEST_ROWS
        common = [level for n, level in levels if fewest <= -n < len(train)]
        met = np.bincount(column.codes[np.append(train.positions, holdout.positions)] + 1)[1:]
        # A formula is handed on, so it names no level of a single row, and no long list.
        shared = np.flatnonzero(met >= fewest)
        known = sorted(column.levels[at] for at in shared) if len(shared) <= MOST_LEVELS else []
        rare = int(met[met < _FEWEST_ROWS].sum()) if known else 0
        self.seen[name] = Column(levels=tuple(known), rare=rare, notation=column.notation)
        self.leaves += [Equals(name, level) for level in common[:MOST_LEVELS]]
        # The year already tells where a date is missing.
        if _FEWEST_ROWS <= counts[0] < len(train) and column.notation.kind != "date":
            self.leaves.append(Missing(name))
        elif not common:
            self.notes.append(
                f"Column {name!r} has no text that enough rows share, so it is not used."
            )
        if len(common) > MOST_LEVELS:
            self.notes.append(f"Only the {MOST_LEVELS} commonest values of {name!r} are used.")

    def within(self, rows: Dataset, refill: bool = True) -> "Inputs":
        """The same leaves, with the fills and ranges that only those rows show."""
        own, part = Inputs(rows, rows[:0]), copy(self)
        part.seen, part.ranges = self.seen | own.seen, self.ranges | own.ranges
        if not refill:
            part.seen = {
                n: replace(c, fill=self.seen[n].fill)
                for n, c in part.seen.items()
                if n in self.seen
            }
        return part

    @property
    def owners(self) -> Positions:
        """For each leaf, the place of its column among those that have a leaf."""
        return pd.factorize(np.array([leaf.name for leaf in self.leaves], object))[0]

    def matrix(self, rows: Dataset) -> Floats:
        return np.array([self.values(leaf, rows) for leaf in self.leaves]).reshape(-1, len(rows))

    def table(self, names: Iterable[str], rows: Dataset) -> pd.DataFrame:
        """Those variables as they were read, with their gaps."""
        table = pd.DataFrame(index=range(len(rows)))
        for name in names:
            if isinstance(column := rows.columns[name], Texts):
                table[name] = np.array([*column.levels, None], object)[column.codes[rows.positions]]
            else:
                table[name] = column.values[rows.positions]
        return table

    def on(self, rows: Dataset) -> Leaves:
        return lambda leaf: self.values(leaf, rows)

    def places(self, rows: Dataset) -> Places:
        def taken(lookup: Lookup) -> Positions:
            column, places = rows.columns[lookup.name], lookup.places
            for level in places if isinstance(column, Numbers) else {*places} - {*column.levels}:
                self.values(Equals(lookup.name, level), rows)  # which says what is wrong
            assert isinstance(column, Texts)
            other = len(lookup.table)
            table = np.array([*(places.get(level, other) for level in column.levels), other])
            return np.asarray(table[column.codes[rows.positions]], np.intp)

        return taken

    def values(self, leaf: Leaf, rows: Dataset) -> Floats:
        """The same values as `Formula.predict` gives the leaf on those rows of the table."""
        column = rows.columns[leaf.name]
        if isinstance(column, Texts):
            if isinstance(leaf, Variable):
                raise PlainfitError(
                    f"Column {leaf.name!r} holds text, so compare it with a value, "
                    f"as in ({leaf.name} == {column.levels[0]!r})."
                )
            if isinstance(leaf, Equals) and leaf.level not in column.levels:
                raise PlainfitError(
                    f"Column {leaf.name!r} never holds {leaf.level!r}; check its spelling."
                )
            code = column.levels.index(leaf.level) if isinstance(leaf, Equals) else -1
            return np.asarray(column.codes[rows.positions] == code, float)
        if isinstance(leaf, Equals):
            raise PlainfitError(f"Column {leaf.name!r} holds numbers, so compare it with a number.")
        values = column.values[rows.positions]
        gaps = np.isnan(values)
        if isinstance(leaf, Missing):
            return gaps.astype(float)
        values[gaps] = self.seen.get(leaf.name, Column()).fill
        return values
