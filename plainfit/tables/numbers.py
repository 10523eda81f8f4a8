"""The ways in which people write a number, or the lack of one, in a cell."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

Cell = str | float

SHEET_ERRORS = frozenset(
    {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
)
# These are gaps among numbers. Among words they may be categories, so there they stay.
_GAP_WORDS = ("na", "n/a", "n.a.", "nan", "null", "none", "nil", "missing", "#n/a", "<na>", "\\n")
GAP_MARKS = frozenset(
    {"", "NaN", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "?", ".", ".."}
    | {spell(word) for word in _GAP_WORDS for spell in (str.lower, str.upper, str.title)}
)

_PLAIN_SIGNS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u2212\u2013\u2019\u00a0\u202f\u2009", "--'   "
)
_CURRENCY = "[$€£¥₹₩]"
_UNIT = rf"{_CURRENCY}|%|°[CF]?|[kcm]?m|[km]?g|ml|ms|lbs?|(?<= )[^\W\d][\w/²³%]{{0,11}}"
_DRESSED = re.compile(
    rf"(?P<sign>[+-]?) ?(?P<currency>{_CURRENCY}?) ?(?P<inner>-?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?(?:[eE][+-]?[0-9]+)?)(?P<after>-?)"
    rf" ?(?P<unit>{_UNIT})?"
)


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}(?P<group>[{group}' ])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*"
    lakhs = rf"[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}" if mark == "." else "(?!)"
    return re.compile(rf"(?:[0-9]*|{thousands}|{lakhs})(?:[{mark}][0-9]*)?(?:[eE][+-]?[0-9]+)?")


_WITH_POINT, _WITH_COMMA = _grammar(".", ","), _grammar(",", ".")
_DROP_GROUPS = str.maketrans("", "", ",' ")
_COMMA_TO_POINT = str.maketrans(",", ".", ".' ")


class Reading(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma."""

    point: float | None
    comma: float | None
    unit: str = ""


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().strip("\ufeff\u200b"))


def cell_text(cell: Cell) -> str:
    return repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else str(cell)


def read_number(cell: Cell) -> Reading | None:
    if not isinstance(cell, str):
        return Reading(cell, cell)
    text = cell if cell.isascii() else cell.translate(_PLAIN_SIGNS)
    bracketed = text.startswith("(") and text.endswith(")")  # An accountant's minus.
    match = _DRESSED.fullmatch(text[1:-1] if bracketed else text) if len(text) < 400 else None
    if match is None:
        return None
    sign, currency, inner, digits, after, unit = match.groups()
    minuses = (sign + inner + after).count("-") + bracketed
    scale = -1.0 if minuses else 1.0
    point = comma = None
    if _WITH_POINT.fullmatch(digits):
        point = scale * float(digits.translate(_DROP_GROUPS))
    if _WITH_COMMA.fullmatch(digits):
        comma = scale * float(digits.translate(_COMMA_TO_POINT))
    if minuses > 1 or (point is None and comma is None):
        return None
    return Reading(point, comma, currency + (unit or ""))


def decimal_marks(readings: Iterable[Reading | None]) -> set[str]:
    """The marks that some cell proves to be in use: 1,5 proves a comma and 1,500 nothing."""
    return {
        "." if reading.comma is None else ","
        for reading in readings
        if reading and (reading.point is None or reading.comma is None)
    }
