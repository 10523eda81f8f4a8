"""How a formula reads a table's columns, and what it remembers of them from training."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.errors import PlainfitError
from plainfit.formula.evaluate import Leaf
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Equals, Missing

Table = pd.DataFrame | pd.Series | Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    """What training saw of one variable: a fill and a range for numbers, levels for text."""

    fill: float | None = None
    low: float | None = None
    high: float | None = None
    levels: tuple[str, ...] = ()


def as_frame(table: Table) -> pd.DataFrame:
    """A frame from a frame, one row, or a mapping from names to columns or single values."""
    if isinstance(table, pd.DataFrame):
        return table
    if not isinstance(table, pd.Series | Mapping):
        raise PlainfitError(
            "Columns are matched by name, so pass a DataFrame or a dict of columns."
        )
    columns = dict(table.items())
    single = all(np.ndim(value) == 0 for value in columns.values())
    return pd.DataFrame([columns] if single else columns)


def no_such_column(name: str, names: Iterable[str]) -> PlainfitError:
    names = list(names)
    close = difflib.get_close_matches(name, names, n=1)
    if close:
        return PlainfitError(f"There is no column {name!r}; did you mean {close[0]!r}?")
    listed = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    return PlainfitError(f"There is no column {name!r}; the columns are {listed or 'none'}.")


def find_column(frame: pd.DataFrame, name: str) -> pd.Series:
    places = [place for place, label in enumerate(frame.columns) if str(label) == name]
    if not places:
        raise no_such_column(name, map(str, frame.columns))
    if len(places) > 1:
        raise PlainfitError(f"{len(places)} columns are named {name!r}; give each its own name.")
    return frame.iloc[:, places[0]]


def as_numbers(column: pd.Series) -> Floats:
    """The column as floats, with NaN in its gaps."""
    if column.dtype.kind in "cmM":
        raise PlainfitError(f"Column {column.name!r} holds {column.dtype}; turn it into numbers.")
    if column.dtype.kind not in "biuf":
        cells = column.astype(object)
        column = pd.to_numeric(cells.where(cells.notna(), np.nan), errors="coerce")
        stray = cells[column.isna().to_numpy() & cells.notna().to_numpy()]
        if len(stray):
            raise PlainfitError(
                f"Column {column.name!r} must hold numbers, but holds {stray.iloc[0]!r}; "
                "correct that value or leave its cell empty."
            )
    return column.to_numpy(dtype=float, na_value=np.nan)


def as_levels(column: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's place in the list of the column's distinct texts, or -1 in a gap."""
    codes, values = pd.factorize(column)
    # A gap turns whole numbers into floats, and code 2 must stay the same level as 2.0.
    texts = [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values.tolist()]
    merged, levels = pd.factorize(np.array(texts, dtype=object))
    return np.append(merged, -1)[codes], list(levels)


def leaf_values(leaf: Leaf, frame: pd.DataFrame, columns: Mapping[str, Column]) -> Floats:
    column = find_column(frame, leaf.name)
    if isinstance(leaf, Missing):
        return np.asarray(column.isna(), float)
    if isinstance(leaf, Equals):
        codes, levels = as_levels(column)
        return np.array([*(level == leaf.level for level in levels), False], float)[codes]
    values = as_numbers(column)
    fill = columns.get(leaf.name, Column()).fill
    return values if fill is None else np.where(np.isnan(values), fill, values)


def outside_training(column: pd.Series, seen: Column) -> NDArray[np.bool_]:
    """The rows whose value lies beyond the range, or is a level, that training never saw."""
    if seen.levels:
        codes, levels = as_levels(column)
        known = set(seen.levels)
        return np.array([*(level not in known for level in levels), False])[codes]
    if seen.low is None or seen.high is None:
        return np.zeros(len(column), bool)
    values = as_numbers(column)
    return (values < seen.low) | (values > seen.high)
