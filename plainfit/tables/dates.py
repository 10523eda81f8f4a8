"""Dates. They have no unit that a formula could show, so one is used only as a year."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from plainfit.errors import PlainfitError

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


def as_years(column: pd.Series) -> pd.Series:
    """Each date as its year with a fraction, so that 2 July 2024 is 2024.5."""
    dates = column if column.dtype.kind == "M" else _parse(column.astype("str"))
    day = dates.dt.day_of_year - 1 + (dates - dates.dt.normalize()) / pd.Timedelta(days=1)
    years: pd.Series = dates.dt.year + day / (365 + dates.dt.is_leap_year)
    return years.rename(f"{column.name}{YEAR_SUFFIX}")


def _parse(column: pd.Series) -> pd.Series:
    first = str(next(iter(column.dropna()), "2000-01-01"))
    with warnings.catch_warnings(action="ignore"):  # It warns when only the other order fits.
        guesses = {guess_datetime_format(first, dayfirst=order) for order in (False, True)}
    formats = ["ISO8601"] if first[:4].isdigit() else sorted(filter(None, guesses))
    tries = [pd.to_datetime(column, format=f, errors="coerce", utc=True) for f in formats]
    whole = [dates for dates in tries if dates.count() == column.count()]
    if whole and whole[0].equals(whole[-1]):
        return whole[0]
    if whole:
        odd, why = (whole[0] != whole[-1]), "whose day or month may come first"
    else:
        odd = max(tries, key=pd.Series.count).isna() if tries else column.notna()
        why = "which cannot be read as a date"
    row = int((odd & column.notna()).to_numpy().argmax())
    raise PlainfitError(
        f"Column {column.name!r} has {column.iloc[row][:40]!r} in row {row + 1:,}, {why}; "
        "write the dates as 2024-01-31, or leave the column out."
    )
