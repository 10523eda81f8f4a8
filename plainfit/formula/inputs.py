"""How a formula reads a table's columns, and what it remembers of them from training."""

import difflib
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.errors import PlainfitError, PlainfitWarning
from plainfit.formula import cells
from plainfit.formula.dates import date_notation, read_part
from plainfit.formula.evaluate import Leaf
from plainfit.formula.notation import FRACTION, PERCENT, Notation, recorded
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Equals, Lookup, Missing

Table = Any  # A data frame of any library, one row, or a mapping from names to values.


@dataclass(frozen=True)
class Column:
    """What training saw of one variable: a fill and a range for numbers, levels for text."""

    fill: float | None = None
    low: float | None = None
    high: float | None = None
    levels: tuple[str, ...] = ()  # Only those that rows shared, and none if there were many.
    rare: int = 0  # How many rows held another level.
    notation: Notation | None = None  # None if it was not fitted, or was saved in format 1.


def to_pandas(given: Any) -> Any:
    """A frame or series of another library, such as polars, in pandas. Anything else as it is."""
    if isinstance(given, pd.DataFrame | pd.Series):
        return given
    wrapped = nw.from_native(given, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    if not isinstance(wrapped, nw.DataFrame):
        return wrapped.to_pandas() if isinstance(wrapped, nw.Series) else given
    # Whole numbers stay whole beside their gaps.
    gappy = [c.name for c in wrapped.iter_columns() if c.dtype.is_integer() and c.null_count()]
    return wrapped.to_pandas().astype(dict.fromkeys(gappy, "Int64"))


def like(frame: pd.DataFrame, example: Any) -> Any:
    """The frame in the library that `example` is from, with the types of its columns."""
    model = nw.from_native(example, pass_through=True)
    if isinstance(example, pd.DataFrame) or not isinstance(model, nw.DataFrame | nw.LazyFrame):
        return frame
    made = nw.from_arrow(nw.from_native(frame), backend=model.implementation)
    for name, kind in model.collect_schema().items():
        # A whole number that has gained a fraction keeps it.
        if name in made.columns and not (kind.is_integer() and (frame[name] % 1 > 0).any()):
            made = made.with_columns(nw.col(name).cast(kind))
    return made.to_native()


def as_frame(table: Table) -> pd.DataFrame:
    """A frame from a frame, one row, or a mapping from names to columns or single values."""
    table = to_pandas(table)
    if isinstance(table, pd.DataFrame):
        return table
    if not isinstance(table, pd.Series | Mapping):
        raise PlainfitError(
            "Columns are matched by name, so pass a DataFrame or a dict of columns."
        )
    columns = {name: to_pandas(value) for name, value in table.items()}
    single = all(np.ndim(value) == 0 for value in columns.values())
    return pd.DataFrame([columns] if single else columns)


def no_such_column(name: str, names: Iterable[str]) -> PlainfitError:
    names = list(names)
    folded = {known.casefold(): known for known in names}
    if close := difflib.get_close_matches(name.strip().casefold(), folded, n=1):
        return PlainfitError(f"There is no column {name!r}; did you mean {folded[close[0]]!r}?")
    listed = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    return PlainfitError(f"There is no column {name!r}; the columns are {listed or 'none'}.")


def _places(frame: pd.DataFrame, name: str) -> NDArray[np.intp]:
    labels = frame.columns if frame.columns.inferred_type == "string" else frame.columns.map(str)
    if name not in labels:
        return np.zeros(0, np.intp)
    return np.atleast_1d(np.arange(len(labels))[labels.get_loc(name)])


def find_column(frame: pd.DataFrame, name: str) -> pd.Series:
    places = _places(frame, name)
    if not len(places):
        raise no_such_column(name, map(str, frame.columns))
    if len(places) > 1:
        raise PlainfitError(f"{len(places)} columns are named {name!r}; give each its own name.")
    return frame.iloc[:, int(places[0])]


def as_numbers(column: pd.Series) -> Floats:
    """The column as floats, with NaN in its gaps."""
    if column.dtype.kind in "cmM":
        raise PlainfitError(f"Column {column.name!r} holds {column.dtype}; turn it into numbers.")
    if column.dtype.kind not in "biuf":
        given = column.astype(object)
        column = pd.to_numeric(given.where(given.notna(), np.nan), errors="coerce")
        for stray in given[column.isna().to_numpy() & given.notna().to_numpy()]:
            raise _not_a_number(column, stray)
    return column.to_numpy(dtype=float, na_value=np.nan)


def as_levels(column: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's place in the list of the column's distinct texts, or -1 in a gap."""
    codes, values = pd.factorize(column)
    # A gap turns whole numbers into floats, and code 2 must stay the same level as 2.0.
    texts = [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values.tolist()]
    merged, levels = pd.factorize(np.array(texts, dtype=object))
    return np.append(merged, -1)[codes], list(levels)


def read_variable(frame: pd.DataFrame, name: str, seen: Column) -> pd.Series:
    """The variable's numbers or texts, read from the cells as training read them."""
    notation = seen.notation
    if notation is None:
        return find_column(frame, name)
    if notation.kind == "date":
        # A table may hold the part in place of the dates, as the one from `split_target` does.
        if len(_places(frame, name)) and not len(_places(frame, notation.source)):
            return find_column(frame, name)
        return _date_part(find_column(frame, notation.source), notation).rename(name)
    column = find_column(frame, name)
    if notation.kind in ("text", "code"):
        return read_texts(column, notation)
    return pd.Series(_rescaled(_numbers(column, notation), column, seen), column.index, name=name)


def read_texts(column: pd.Series, notation: Notation) -> pd.Series:
    if not notation.trimmed:
        return column
    codes, levels = as_levels(column)
    texts = [*(cells.text(level, notation.gaps) for level in levels), None]
    return pd.Series(np.array(texts, object)[codes], column.index, object, column.name)


def leaf_values(leaf: Leaf, frame: pd.DataFrame, columns: Mapping[str, Column]) -> Floats:
    seen = columns.get(leaf.name, Column())
    column = read_variable(frame, leaf.name, seen)
    if isinstance(leaf, Missing):
        return np.asarray(column.isna(), float)
    if isinstance(leaf, Equals):
        return _holds(column, [leaf.level], seen).astype(float)
    values = as_numbers(column)
    return values if seen.fill is None else np.where(np.isnan(values), seen.fill, values)


def lookup_places(
    lookup: Lookup, frame: pd.DataFrame, columns: Mapping[str, Column]
) -> NDArray[np.intp]:
    seen, other = columns.get(lookup.name, Column()), len(lookup.table)
    places = (seen.notation or Notation()).spelt(lookup.places)
    codes, levels = as_levels(read_variable(frame, lookup.name, seen))
    return np.array([*(places.get(level, other) for level in levels), other])[codes]


def outside_training(frame: pd.DataFrame, name: str, seen: Column) -> NDArray[np.bool_]:
    """The rows whose value lies beyond the range, or is a level, that training never saw."""
    column = read_variable(frame, name, seen)
    if seen.levels:
        unknown = ~_holds(column, seen.levels, seen) & column.notna().to_numpy()
        # Training's own rare levels are not kept, so as many unknown rows are no news.
        return np.asarray(unknown & (unknown.sum() > seen.rare))
    if seen.low is None or seen.high is None:
        return np.zeros(len(column), bool)
    return _beyond(as_numbers(column), seen)


def _beyond(values: Floats, seen: Column) -> NDArray[np.bool_]:
    if seen.low is None or seen.high is None:
        return np.zeros(len(values), bool)
    return (values < seen.low) | (values > seen.high)


def _holds(column: pd.Series, wanted: Iterable[str], seen: Column) -> NDArray[np.bool_]:
    spellings = {
        text for level in wanted for text in (seen.notation or Notation()).spellings(level)
    }
    codes, levels = as_levels(column)
    return np.array([*(level in spellings for level in levels), False])[codes]


def _date_part(column: pd.Series, notation: Notation) -> pd.Series:
    try:
        return read_part(column, notation)
    except PlainfitError as refusal:
        if notation.order == "clock":
            raise
        try:  # These dates may be written in another order, and prove it.
            own = replace(date_notation(column), part=notation.part, origin=notation.origin)
            return read_part(column, own)
        except PlainfitError:
            if notation.order != "iso":
                raise refusal from None
            raise


def _numbers(column: pd.Series, notation: Notation) -> Floats:
    if column.dtype.kind in "biufcmM":
        values = as_numbers(column)
        codes = notation.gap_numbers
        return np.where(np.isin(values, codes), np.nan, values) if codes else values
    places, distinct = pd.factorize(column)
    numbers = []
    for cell in distinct.tolist():
        try:
            numbers.append(cells.number(cell, np.nan, notation.gaps, notation.swaps))
        except (TypeError, ValueError):
            raise _not_a_number(column, cell) from None
    return np.array([*numbers, np.nan])[places]


def _rescaled(values: Floats, column: pd.Series, seen: Column) -> Floats:
    """18% is 18 in a text file and 0.18 in a workbook. It becomes what it was in training."""
    then, now = ((n or Notation()).swaps for n in (seen.notation, recorded(column)))
    if (PERCENT in then) == (PERCENT in now):
        return values
    stored, top = column.dtype.kind in "iuf", max(abs(seen.low or 0), abs(seen.high or 0))
    if stored and (PERCENT in now or FRACTION in now):
        shift = "e2" if PERCENT in then else "e-2"
        # By way of the digits, because 100*0.07 is not 7.
        scaled = np.array([float(f"{v:.15f}{shift}") if np.isfinite(v) else v for v in values])
        # Training or the workbook may also have held a bare 18.
        gain = int(_beyond(values, seen).sum()) - int(_beyond(scaled, seen).sum())
        if PERCENT in then:
            return scaled if gain >= 0 else values
        return (
            scaled if gain >= 0 and top <= (np.inf if gain and FRACTION in then else 2) else values
        )
    sizes = np.unique(np.abs(values[np.nan_to_num(values) != 0]))
    if PERCENT in now or not (sizes % 1).any() or (largest := sizes[-1]) > 1:
        return values
    if not stored and column.astype("str").str.contains("%").any():
        return values
    cause = (
        f"Column {column.name!r} was fitted in percent, so {largest:g} is read as {largest:g}%; "
        f"if it holds fractions, multiply it by 100, and if not, write it as '{largest:g}%'."
    )
    # A lone value within the range, or values that reach the median, may well be percentages.
    lone = len(sizes) == 1 and not _beyond(values, seen).any()
    if largest <= top / 25 and not lone and not 0 < abs(seen.fill or 0) <= largest:
        raise PlainfitError(cause)
    if abs(seen.fill or 0) > 1:
        warnings.warn(cause, PlainfitWarning, stacklevel=2)
    return values


def _not_a_number(column: pd.Series, cell: object) -> PlainfitError:
    return PlainfitError(
        f"Column {column.name!r} must hold numbers, but holds {cell!r}; "
        "correct that value or leave its cell empty."
    )
