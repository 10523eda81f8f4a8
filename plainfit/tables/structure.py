"""How a table's rows depend on each other: the groups that they form, and their order in time."""

from collections.abc import Collection
from contextlib import suppress
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.errors import PlainfitError
from plainfit.formula.dates import parse_dates
from plainfit.formula.inputs import find_column
from plainfit.tables.dates import holds_dates
from plainfit.tables.names import match_name, name_words
from plainfit.tables.review import groups_rows, names_individuals

# A value for each row, a column's name, False for none, or None for what the table suggests.
Given: TypeAlias = ArrayLike | str | Literal[False] | None

_FEWEST_DATES = 5
_LEAST_SERIAL = 20_000  # a day in 1954
# Dates of a person's life say nothing of when their row was written.
_PERSONAL = ("birth", "born", "dob", "bday", "geburt", "geboorte", "naissance", "nacimiento")


def find_structure(
    table: pd.DataFrame,
    groups: Given = None,
    times: Given = None,
    *,
    target: str = "",
    inputs: Collection[str] = (),
    guess: bool = True,
) -> tuple[pd.Series | None, pd.Series | None]:
    """Each row's group and time. An identifier that a person chose as an input is no group."""
    columns = [column for name, column in table.items() if str(name) != target] if guess else []
    if groups is None:
        found = _likely_groups([c for c in columns if str(c.name) not in inputs])
    else:
        found = _given(table, groups, "groups", target)
    if times is None:
        return found, _likely_times([c for c in columns if found is None or c.name != found.name])
    given = _given(table, times, "times", target)
    return found, None if given is None else _moments(given)


def chosen(word: str | None, names: Collection[str]) -> str | Literal[False] | None:
    """What a flag or a message's field says: nothing, a column's name, or "none"."""
    if not word:
        return None
    return False if word.lower() == "none" and word not in names else match_name(word, names)


def _given(table: pd.DataFrame, given: Given, what: str, target: str) -> pd.Series | None:
    if given is False:
        return None
    if isinstance(given, str):
        column = find_column(table, name := match_name(given, map(str, table.columns)))
        if name == target:
            raise PlainfitError(f"{name!r} is the target, so it cannot give the rows' {what}.")
        if column.isna().all():
            raise PlainfitError(f"Column {name!r} is empty, so it cannot give the rows' {what}.")
        return column
    if given is None or np.ndim(given) != 1 or np.shape(given) != (len(table),):
        raise PlainfitError(f"Give {what} one value for each of the {len(table):,} rows.")
    return given if isinstance(given, pd.Series) else pd.Series(given)


def _likely_groups(columns: list[pd.Series]) -> pd.Series | None:
    """Individuals first, and then the coarsest, which keeps together any groups within it."""
    found = [column for column in columns if groups_rows(column)]
    return min(found, key=lambda c: (not names_individuals(str(c.name)), c.nunique()), default=None)


def _likely_times(columns: list[pd.Series]) -> pd.Series | None:
    """The first of the fullest columns of dates."""
    found = []
    for column in columns:
        words = name_words(str(column.name))
        if any(word.startswith(_PERSONAL) for word in words) or column.count() < 0.9 * len(column):
            continue
        if column.dtype.kind not in "OM":
            # Such as a spreadsheet's serial numbers, 20240131 or seconds since 1970.
            dated = {"date", "datetime", "timestamp"} & {*words[:1], *words[-1:]}
            if (
                dated
                and "to" not in words
                and column.dtype.kind in "iuf"
                and column.min() > _LEAST_SERIAL
            ):
                found.append(column)
            continue
        kind = pd.api.types.infer_dtype(present := _plain(column).dropna())
        if not kind.startswith("time") and holds_dates(present):
            with suppress(PlainfitError):
                found.append(_moments(column))
    found = [column for column in found if column.nunique() >= _FEWEST_DATES]
    return max(found, key=pd.Series.count, default=None)


def _moments(column: pd.Series) -> pd.Series:
    """Values that sort as the times do. Text sorts otherwise, unless it is like 2024-Q1."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        return column
    column = _plain(column)
    kind = pd.api.types.infer_dtype(present := column.dropna())
    if kind.startswith("mixed") and kind != "mixed-integer-float":
        column, present = column.astype("str"), present.astype("str")
    elif kind != "string":
        return column
    if holds_dates(present):
        return parse_dates(column.astype("str").str.strip(), to_sort=True)[0]
    if (numbers := pd.to_numeric(column, errors="coerce")).count() == len(present):
        return numbers
    if present.str.match(r"\d{4}|\d\d:\d\d").all() and present.str.len().nunique() == 1:
        return column
    where = "The times hold" if column.name is None else f"Column {column.name!r} holds"
    odd = present[numbers.isna().to_numpy()[column.notna().to_numpy()]].iloc[0]
    raise PlainfitError(f"{where} {odd[:40]!r}, which is no time; give dates or numbers.")


def _plain(column: pd.Series) -> pd.Series:
    return column.astype(object) if isinstance(column.dtype, pd.CategoricalDtype) else column
