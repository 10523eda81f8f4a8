"""Dates, times and durations, which a formula reads as numbers with a unit, or as categories."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from typing import cast, get_args

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from plainfit.errors import PlainfitError
from plainfit.formula.cells import date_part
from plainfit.formula.notation import SECONDS, DateOrder, DatePart, Notation, recorded

MONTHS = tuple(str(date_part(date(2024, month, 1), "month", "iso")) for month in range(1, 13))
_CLOCK = r",?[ T]\d\d?:\d\d.*"
_TIME_OF_DAY = (
    r"(?i)(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)? ?(?:[ap]\.?m\.?)?|24:00(?::00)?"
)
# Without its seconds, 45:10 might count hours or minutes.
_DURATION = r"(?:-?\d+ days?,? )?[-+]?\d+:[0-5]\d:[0-5]\d(?:\.\d+)?|-?\d+ days?"
_VARIABLE = re.compile(rf"(.+?)_(?:{'|'.join(get_args(DatePart))})(?:_\d+)*", re.DOTALL)
_NEARLY_A_YEAR = 300  # days


def date_variables(column: pd.Series) -> dict[str, tuple[pd.Series, Notation]]:
    """The trend of some dates, and their other parts where those tell the rows apart.

    The trend comes twice: see `spare_trends`. A time of day or a duration gives one number.
    """
    first = leading_notation(column)
    others: list[DatePart] = []
    if first.order != "clock":
        days = _days(column).dropna().drop_duplicates()
        # Dates a month or a year apart fall on different weekdays by chance.
        daily = len({min(_month_day(day, first), 28) for day in days}) > 1
        months = read_part(days, replace(first, part="month")).nunique()
        others.append("year")
        others += ["day_of_year"] if first.part == "years_since" and months > 2 else []
        others += ["season", "month", "weekday", "hour"] if daily else ["season", "month", "hour"]
    variables = {}
    for notation in (first, *(replace(first, part=part, origin="") for part in others)):
        values = read_part(column, notation).rename(name := variable_name(notation))
        if notation is first or notation.part == "year" or values.nunique() > 1:
            variables[name] = values, notation
    return variables


def spare_trends(notations: Mapping[str, Notation], named: Callable[[str], bool]) -> set[str]:
    """Those that a formula can read, but that a search does not use.

    Dates have one trend as an input: from a round origin, or the calendar year if that is named.
    """
    dated = {name: each for name, each in notations.items() if each.kind == "date"}
    years = {each.source: name for name, each in dated.items() if each.part == "year"}
    pairs = [(n, years[e.source]) for n, e in dated.items() if e.origin and e.source in years]
    spare = (trend if named(year) else year for trend, year in pairs)
    return {name for name in spare if not named(name)}


def leading_notation(column: pd.Series) -> Notation:
    """Of the variable that stands for the column: a trend, an hour or a duration."""
    if notation := time_notation(column):
        return notation
    notation = replace(date_notation(column), part="days_since", origin=date.min.isoformat())
    days = read_part(column, notation)
    start, span = date.fromordinal(1 + int(days.min())), days.max() - days.min()
    if span < _NEARLY_A_YEAR:
        return replace(notation, origin=start.replace(day=1).isoformat())
    step = 10 if span > 20 * 365 else 5 if span > 5 * 365 else 1
    return replace(notation, part="years_since", origin=f"{start.year // step * step}-01-01")


def time_notation(column: pd.Series) -> Notation | None:
    """None unless the column holds times of day or durations, as objects or as text."""
    known = recorded(column)
    notation = Notation(
        "date", known.gaps if known else ("",), source=str(column.name), order="clock"
    )
    for cells in (column.dropna().iloc[:200], column.dropna()):  # Most text fails at once.
        texts = cells.drop_duplicates().astype("str").str.strip()
        texts = texts[~texts.isin(notation.gaps)]
        clock = texts.str.fullmatch(_TIME_OF_DAY).all()
        if texts.empty or not (clock or texts.str.fullmatch(_DURATION).all()):
            return None
    kind = pd.api.types.infer_dtype(cells)
    # The reader of files converts those that end in a digit, unless the person asked for text.
    asked = known and known.kind == "text" and not texts.str.contains(r"\D$").any()
    if kind == "string" and (asked or texts.str.fullmatch(r"1:\d\d").all()):  # or dilutions
        return None
    if clock and not kind.startswith("timedelta"):
        return replace(notation, part="hour")
    usual = read_part(texts, replace(notation, part="seconds")).abs().median()
    units = [unit for unit, seconds in SECONDS.items() if usual >= 2 * seconds]
    return replace(notation, part=units[0] if units else "seconds")


def variable_name(notation: Notation) -> str:
    origin = notation.origin[: 4 if notation.part == "years_since" else None].replace("-", "_")
    return f"{notation.source}_{notation.part}{origin and '_'}{origin}"


def source_name(variable: str) -> str:
    """The column that it would be a part of, going by its name alone."""
    return match[1] if (match := _VARIABLE.fullmatch(variable)) else variable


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
    texts = column.astype("str")
    if notation.order != "clock":  # Many rows share a day, or else a time.
        before_clock = r"^.*?[ T](\d\d?:\d\d(?::\d\d)?)(?:\.\d+)?"
        hourly = notation.part == "hour"
        texts = texts.str.replace(before_clock, r"\1", regex=True) if hourly else _days(texts)
    codes, cells = pd.factorize(texts)
    values = []
    for at, cell in enumerate(cells):
        try:
            values.append(
                date_part(cell, notation.part, notation.order, notation.gaps, notation.origin)
            )
        except (ValueError, OverflowError):
            if notation.order == "clock":
                raise _unreadable(
                    column, codes == at, "which is no time", "times as 14:30:00"
                ) from None
            raise _unreadable(column, codes == at, "which cannot be read as a date") from None
    parts = np.array([*values, None], object)[codes]
    return pd.Series(parts, column.index, float if notation.numeric else "str", column.name)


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


def _unreadable(
    column: pd.Series, rows: "pd.Series | np.ndarray", why: str, how: str = "dates as 2024-01-31"
) -> PlainfitError:
    row = int((np.asarray(rows) & column.notna().to_numpy()).argmax())
    return PlainfitError(
        f"Column {column.name!r} has {str(column.iloc[row])[:40]!r} in row {row + 1:,}, {why}; "
        f"write the {how}, or leave the column out."
    )
