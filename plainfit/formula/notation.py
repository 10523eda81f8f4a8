"""How a column's cells were written, so that a formula and its exports read them as the fit did."""

import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date
from functools import lru_cache
from typing import Any, Literal

import pandas as pd
from pydantic import TypeAdapter

from plainfit.formula import cells

# A sheet holds 18% as 0.18, and the reader of a text file takes it as 18.
PERCENT, FRACTION = ("%", ""), ("%", "e-2")
DECIMAL_COMMA, THOUSANDS_POINT = (",", "."), (".", "")
# With each separator of a date spread this wide, every field has a stretch of text to itself.
FIELD_WIDTH = 20
_KEY = "plainfit_notations"

# A "year" has a fraction, and counts from no origin.
DatePart = Literal[
    "year", "years_since", "days_since", "day_of_year", "season", "month", "weekday", "hour",
    "seconds", "minutes", "hours", "days",
]  # fmt: skip
SECONDS: dict[DatePart, int] = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
_PERIODS = {"hour": 24, "weekday": 7, "month": 12, "season": 4, "day_of_year": 365.25}
# b is a month's name. "iso" is 2024-01-31 to the letter, and "clock" a time without a date.
DateOrder = Literal["iso", "ymd", "dmy", "mdy", "dby", "bdy", "ym", "my", "by", "clock"]


@dataclass(frozen=True)
class Notation:
    # A code is text that a spreadsheet or a database may store as a number or a boolean.
    kind: Literal["number", "truth", "text", "code", "date"] = "number"
    gaps: tuple[str, ...] = ()  # The cells that mark a gap. With "" among them, text is trimmed.
    swaps: tuple[tuple[str, str], ...] = ()  # Replacements that leave a bare number or date.
    trailing_minus: bool = False
    source: str = ""  # The column of dates, times or durations that the variable is read from.
    part: DatePart = "year"
    order: DateOrder = "iso"
    origin: str = ""  # The day from which a trend counts, as 2020-01-01.

    def __post_init__(self) -> None:
        counts = self.origin or self.part.endswith("_since")
        if counts and date.fromisoformat(self.origin).isoformat() != self.origin:
            raise ValueError(self.origin)

    @property
    def period(self) -> float | None:
        """After how much the variable comes round again. For a category, after how many levels."""
        return _PERIODS.get(self.part) if self.kind == "date" else None

    @property
    def numeric(self) -> bool:
        if self.kind == "date":
            return self.part not in ("season", "month", "weekday")
        return self.kind in ("number", "truth")

    @property
    def trimmed(self) -> bool:
        return "" in self.gaps

    @property
    def decimal_marks(self) -> set[str]:
        """The one that its swaps imply, if any."""
        swaps = (swap for swap in self.swaps if swap[0] in (".", ",") and self.kind == "number")
        return {"," if swap in (DECIMAL_COMMA, THOUSANDS_POINT) else "." for swap in swaps}

    @property
    def gap_numbers(self) -> list[float]:
        """Those such as -999, which mark a gap however they are written."""
        numbers = (_as_number(gap.replace(",", ".")) for gap in self.gaps)
        return [number for number in numbers if number is not None]

    def spellings(self, level: str) -> tuple[str, ...]:
        """The texts that stand for a level. 007 is among them as 7, which a sheet makes of it."""
        found = [level, unicodedata.normalize("NFD", level)] if self.trimmed else [level]
        if (number := self.stored_number(level)) is not None:
            found += [cells.text(number) or "", repr(number)]
        elif self.kind == "code" and level.lower() in ("true", "false"):
            found += [level.lower(), level.title(), level.upper()]
        return tuple(dict.fromkeys(found))

    def spelt(self, places: Mapping[str, int]) -> dict[str, int]:
        """Each level's place, under every spelling of that level."""
        return {text: at for level, at in places.items() for text in self.spellings(level)}

    def stored_number(self, level: str) -> float | None:
        return _as_number(level) if self.kind == "code" else None

    def to_fields(self) -> dict[str, Any]:
        """Those that differ from the defaults."""
        return {f.name: v for f in fields(self) if (v := getattr(self, f.name)) != f.default}

    @classmethod
    def from_fields(cls, given: Mapping[str, Any]) -> "Notation":
        return _adapter().validate_python(given)


@lru_cache(1)
def _adapter() -> TypeAdapter[Notation]:
    return TypeAdapter(Notation)


def _as_number(text: str) -> float | None:
    """None also where a float cannot hold all the digits."""
    digits = text.removeprefix("-").replace(".", "", 1)
    return float(text) if digits.isascii() and digits.isdigit() and len(digits) < 16 else None


def text_kind(levels: list[str]) -> Literal["text", "code"]:
    """Levels are codes if some may be stored as numbers or booleans, and none would then merge."""
    stored = [
        level.lower() if (number := _as_number(level)) is None else number
        for level in levels
        if level.lower() in ("true", "false") or _as_number(level) is not None
    ]
    return "code" if 0 < len(stored) == len(set(stored)) else "text"


def record(frame: pd.DataFrame, notations: Mapping[str, Notation]) -> pd.DataFrame:
    """Keep the notations with the frame. They follow it through selections and into Parquet."""
    # One string, because pandas copies a frame's attrs deeply into every column taken from it.
    frame.attrs[_KEY] = json.dumps({name: n.to_fields() for name, n in notations.items()})
    return frame


def recorded(column: pd.Series) -> Notation | None:
    """How the column was written in the file that it came from."""
    return _notations(column.attrs.get(_KEY, "{}")).get(str(column.name))


@lru_cache(8)
def _notations(text: str) -> dict[str, Notation]:
    return {name: Notation.from_fields(given) for name, given in json.loads(text).items()}
