"""The typical rows that give each feature its spread and its levels."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.explain.sampling.features import Feature, Row, read_feature
from plainfit.formula.inputs import as_frame, as_numbers, find_column, to_pandas

MAX_COLUMNS = 2000
_MOST_ROWS = 10_000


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
        self._parts = _group(self.frame)

    def features(self, row: Any) -> list[Feature]:
        cells = self._cells(row)
        return [read_feature(name, part, cells) for name, part in self._parts.items()]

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


def _group(frame: pd.DataFrame) -> dict[str, pd.Series | pd.DataFrame]:
    """Each feature's columns. Dummies share a prefix, hold 0 or 1, and never two 1s in a row."""
    by_prefix: dict[str, list[Hashable]] = {}
    columns = dict(frame.items())
    for label, column in columns.items():
        if column.dtype.kind in "biuf" and np.isin(as_numbers(column), (0, 1)).all():
            for mark in re.finditer(r"(?<=.)[_=](?=.)", str(label)):
                by_prefix.setdefault(str(label)[: mark.start()], []).append(label)
    names: dict[Hashable, str] = {}
    taken = set(map(str, frame.columns))
    for prefix, labels in sorted(
        by_prefix.items(), key=lambda item: (-len(item[1]), -len(item[0]))
    ):
        free = len(labels) > 1 and prefix not in taken and not names.keys() & labels
        if free and frame[labels].to_numpy(float).sum(axis=1).max() == 1:
            names |= dict.fromkeys(labels, prefix)
    groups: dict[str, list[Hashable]] = {}
    for label in frame.columns:
        groups.setdefault(names.get(label, str(label)), []).append(label)
    return {name: frame[ls] if ls[1:] else columns[ls[0]] for name, ls in groups.items()}
