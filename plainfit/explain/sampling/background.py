"""The typical rows that give each feature its spread and its levels."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.explain.sampling.features import Feature, Row, read_feature
from plainfit.formula.inputs import as_frame, as_numbers, find_column, to_pandas
from plainfit.formula.operators import Floats

MAX_COLUMNS = 2000
_MOST_ROWS, _FEWEST_FOR_A_RUN = 10_000, 20


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise PlainfitError(
            f"There are {columns:,} columns, and the limit is {MAX_COLUMNS:,}; leave some out."
        )


class Background:
    def __init__(self, table: Any) -> None:
        table = to_pandas(table)
        if np.ndim(table) != 2 or min(np.shape(table)) < 1 or len(table) < 2:
            raise PlainfitError("Give a table of at least two rows as the background.")
        self.is_frame = isinstance(table, pd.DataFrame)
        if not self.is_frame and hasattr(table, "toarray"):
            raise PlainfitError("Give the background as a DataFrame or a dense array.")
        frame = table if self.is_frame else pd.DataFrame(table).add_prefix("x")
        check_width(frame.shape[1])
        names = frame.columns.map(str)
        for name in names[names.duplicated()]:
            find_column(frame, name)  # Says that the name is used twice.
        kept = np.random.default_rng(0).permutation(len(frame))[:_MOST_ROWS]
        self.frame: pd.DataFrame = frame.iloc[np.sort(kept)].reset_index(drop=True)
        self._parts, self.exclusive = _group(self.frame)

    def features(self, row: Any, flags: bool) -> list[Feature]:
        cells, paired = self._cells(row), {name for pair in self.exclusive for name in pair}
        return [
            read_feature(name, part, cells, flags or name in paired)
            for name, part in self._parts.items()
        ]

    def _cells(self, row: Any) -> Row:
        labels = self.frame.columns
        # An array's columns have no names of their own, so a row's places count.
        by_place = not self.is_frame and isinstance(row, pd.Series) and "x0" not in row
        row = frame if isinstance(frame := to_pandas(row), pd.DataFrame) else row
        if by_place or not isinstance(row, pd.DataFrame | pd.Series | Mapping):
            values = np.array(row, object).ravel()
            if len(values) != len(labels):
                raise PlainfitError(f"Give the row {len(labels)} values, not {len(values)}.")
            row = dict(zip(labels, values, strict=True))
        frame = as_frame(row)
        if len(frame) != 1:
            raise PlainfitError(f"Give one row to explain, not {len(frame)}.")
        given = {str(label): cell for label, cell in frame.items()}
        for name in map(str, labels):
            if name not in given:
                raise PlainfitError(f"The row has no column {name!r}; add it, even if it is empty.")
            if len(given) < frame.shape[1]:
                find_column(frame, name)
        return {label: given[str(label)] for label in labels}


def _group(
    frame: pd.DataFrame,
) -> tuple[dict[str, pd.Series | pd.DataFrame], list[tuple[str, str]]]:
    """Each feature's columns, and the pairs of yes-or-no features that are never both yes.

    Dummies have one 1 in each row, and share a prefix or stand side by side. With a level dropped,
    there must be three, and more than chance must keep them apart. Two such are a pair.
    """
    columns = dict(frame.items())
    flags = {
        label: values
        for label, column in columns.items()
        if column.dtype.kind in "biuf" and np.isin(values := as_numbers(column), (0, 1)).all()
    }
    by_prefix: dict[str, list[Hashable]] = {}
    for label in flags:
        for mark in re.finditer(r"(?<=.)[_=](?=.)", str(label)):
            by_prefix.setdefault(str(label)[: mark.start()], []).append(label)
    names: dict[Hashable, str] = {}
    exclusive, taken = [], set(map(str, frame.columns))
    sets = sorted(by_prefix.items(), key=lambda item: (-len(item[1]), -len(item[0])))
    for name, labels in [*sets, *_runs(frame.columns, flags)]:
        ones = np.array([flags[label] for label in labels])
        if not labels[1:] or names.keys() & labels or ones.sum(axis=0).max() != 1:
            continue
        counts = ones.sum(axis=1)
        # How many rows would have two 1s, if the columns had nothing to do with each other.
        clashes = (counts.sum() ** 2 - counts @ counts) / 2 / len(frame)
        if counts.sum() == len(frame) or (clashes >= 1 and labels[2:]):
            free = name not in taken and name not in names.values()
            names |= dict.fromkeys(labels, name if free else f"{labels[0]} to {labels[-1]}")
        elif clashes >= 1:
            exclusive.append(labels)
    groups: dict[str, list[Hashable]] = {}
    for label in frame.columns:
        groups.setdefault(names.get(label, str(label)), []).append(label)
    parts = {name: frame[ls] if ls[1:] else columns[ls[0]] for name, ls in groups.items()}
    return parts, [(str(a), str(b)) for a, b in exclusive if not names.keys() & {a, b}]


def _runs(
    labels: Iterable[Hashable], flags: Mapping[Hashable, Floats]
) -> Iterator[tuple[str, list[Hashable]]]:
    """Neighbouring columns with just one 1 in each row, on enough rows for that to be no chance."""
    run: list[Hashable] = []
    total: Any = 0
    for label in labels:
        run, total = ([*run, label], total + flags[label]) if label in flags else ([], 0)
        while run and total.max() > 1:
            total = total - flags[run.pop(0)]
        if run and total.min() == 1 and len(total) >= _FEWEST_FOR_A_RUN:
            yield f"{run[0]} to {run[-1]}", run
            run, total = [], 0
