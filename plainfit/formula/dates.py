"""Dates. They have no unit that a formula could show, so a formula reads their parts."""

import re
import warnings
from dataclasses import replace
from datetime import date
from typing import cast, get_args

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from plainfit.errors import PlainfitError
from plainfit.formula.cells import date_part
from plainfit.formula.notation import DateOrder, DatePart, Notation, recorded

PARTS: tuple[DatePart, ...] = get_args(DatePart)
MONTHS = tuple(str(date_part(date(2024, month, 1), "month", "iso")) for month in range(1, 13))
_CLOCK = r",?[ T]\d\d?:\d\d.*"


def date_variables(column: pd.Series) -> dict[str, tuple[pd.Series, Notation]]:
    """The year of each date, and its other parts as categories where they tell dates apart."""
    notation, variables = date_notation(column), {}
    days = _days(column).dropna().drop_duplicates()
    # Dates a month or a year apart fall on different weekdays by chance.
    daily = len({min(_month_day(day, notation), 28) for day in days}) > 1
    for part in PARTS:
        values = read_part(column, own := replace(notation, part=part))
        if part == "year" or (values.nunique() > 1 and (daily or part != "weekday")):
            name = f"{column.name}_{part}"
            variables[name] = values.rename(name), own
    return variables


def date_notation(column: pd.Series) -> Notation:
    known, days = recorded(column), _days(column).dropna()
    notation = Notation("date", known.gaps if known else ("",), source=str(column.name))
    if days.str.fullmatch(r"\d{4}-\d\d-\d\d").all():
        return notation
    written = parse_dates(_days(column))[1]
    order = "".join(re.findall("%([Ymdb])", written.replace("%B", "%b"))).lower()
    if not order:
        order = "ymd"[: len(re.findall(r"\d+", days.iloc[0]))]
    if order not in get_args(DateOrder):
        raise _unreadable(column, column.notna(), "which cannot be read as a date")
    marks = set(re.findall(r"[\W_]+", "x".join(days.unique()))) | {" "}
    if (column.astype("str").str.contains(r", \d\d?:")).any():  # Before the time.
        marks.add(", ")
    swaps = tuple((mark, "|") for mark in sorted(marks, key=lambda mark: (-len(mark), mark)))
    return replace(notation, order=cast(DateOrder, order), swaps=swaps)


def read_part(column: pd.Series, notation: Notation) -> pd.Series:
    codes, days = pd.factorize(_days(column))
    values = []
    for at, day in enumerate(days):
        try:
            values.append(date_part(day, notation.part, notation.order, notation.gaps))
        except (ValueError, OverflowError):
            raise _unreadable(column, codes == at, "which cannot be read as a date") from None
    parts = np.array([*values, None], object)[codes]
    return pd.Series(parts, column.index, float if notation.part == "year" else "str")


def part_numbers(part: DatePart, level: str) -> list[int]:
    """The months from 1, or the weekdays from Monday as 1, in which a part has that level."""
    count = 7 if part == "weekday" else 12
    days = (date(2024, 1, n) if count == 7 else date(2024, n, 1) for n in range(1, count + 1))
    return [n for n, day in enumerate(days, 1) if date_part(day, part, "iso") == level]


def parse_dates(column: pd.Series, *, to_sort: bool = False) -> tuple[pd.Series, str]:
    """The moments, and the one format that reads them all, or at least gives their order."""
    first = str(next(iter(column.dropna()), "2000-01-01"))
    with warnings.catch_warnings(action="ignore"):  # It warns when only the other order fits.
        guesses = {guess_datetime_format(first, dayfirst=order) for order in (False, True)}
    formats = ["ISO8601"] if first[:4].isdigit() else sorted(filter(None, guesses))
    if "%B" in "".join(formats):  # May is its own abbreviation.
        formats += [written.replace("%B", "%b") for written in formats]
    tries = {f: pd.to_datetime(column, format=f, errors="coerce", utc=True) for f in formats}
    whole = [(dates, f) for f, dates in tries.items() if dates.count() == column.count()]
    readings = [dates.rank() if to_sort else dates for dates, _ in whole]
    if whole and readings[0].equals(readings[-1]):
        return whole[0]
    if whole:
        raise _unreadable(column, whole[0][0] != whole[-1][0], "whose day or month may come first")
    odd = max(tries.values(), key=pd.Series.count).isna() if tries else column.notna()
    raise _unreadable(column, odd, "which cannot be read as a date")


def _days(column: pd.Series) -> pd.Series:
    """As text and without the time, so that a day is the one on the clock where it was written."""
    return column.astype("str").str.strip().str.replace(_CLOCK, "", regex=True)


def _month_day(day: str, notation: Notation) -> int:
    order = "ymd" if notation.order == "iso" else notation.order
    words = dict(zip(order, re.findall("[0-9]+|[a-z]{3,}", day.lower()), strict=False))
    return int(words["d"]) if words.get("d", "").isdigit() else 1


def _unreadable(column: pd.Series, rows: "pd.Series | np.ndarray", why: str) -> PlainfitError:
    row = int((np.asarray(rows) & column.notna().to_numpy()).argmax())
    return PlainfitError(
        f"Column {column.name!r} has {str(column.iloc[row])[:40]!r} in row {row + 1:,}, {why}; "
        "write the dates as 2024-01-31, or leave the column out."
    )
