"""Telling a column of dates from other text."""

import re

import pandas as pd

from plainfit.formula.dates import parse_dates, time_notation

YEAR_SUFFIX = "_year"

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"([12]\d{3}[-/.](0?[1-9]|1[0-2])([-/.][0-3]?\d)?"
    r"|[0-3]?\d[-/.][0-3]?\d[-/.]([12]\d)?\d\d"
    rf"|([0-3]?\d[-. ]+)?{_MONTH}[- ]([0-3]?\d,? )?([12]\d)?\d\d)"
    r"(,?[ T]\d\d?:\d\d.{0,25})?",
    re.IGNORECASE,
)


def holds_dates(present: pd.Series) -> bool:
    kind = pd.api.types.infer_dtype(present)
    if kind != "string":
        return kind.startswith(("date", "time", "period"))
    first = present.iloc[:200]
    return sum(bool(_DATE.fullmatch(cell)) for cell in first) > 0.9 * len(first)


def holds_moments(present: pd.Series) -> bool:
    """Dates, times of day or durations."""
    return holds_dates(present) or time_notation(present) is not None


def as_years(column: pd.Series) -> pd.Series:
    """Each moment as its year with a fraction, in UTC. A formula in format 1 reads these."""
    dates = column if column.dtype.kind == "M" else parse_dates(column.astype("str"))[0]
    day = dates.dt.day_of_year - 1 + (dates - dates.dt.normalize()) / pd.Timedelta(days=1)
    years: pd.Series = dates.dt.year + day / (365 + dates.dt.is_leap_year)
    return years.rename(f"{column.name}{YEAR_SUFFIX}")
