"""Whether a column of cells holds numbers or text, and what each cell is worth."""

import re
import unicodedata
from itertools import islice
from typing import NoReturn

import numpy as np
import pandas as pd

from plainfit.errors import Option, PlainfitError, Sentence
from plainfit.formula.notation import DECIMAL_COMMA, FRACTION, THOUSANDS_POINT, Notation
from plainfit.tables.body import MARK
from plainfit.tables.names import fold
from plainfit.tables.numbers import (
    GAP_MARKS,
    SHEET_ERRORS,
    Cell,
    Reading,
    cell_text,
    decimal_marks,
    read_number,
    tidy,
)
from plainfit.tables.options import Options
from plainfit.tables.plain import plain_numbers, plain_texts, read_times

_FEW = 10
_NEVER_CATEGORIES = frozenset({"#N/A", "<NA>", "NaN", "nan", "\\N"})
_DOUBTFUL_CATEGORIES = frozenset({"na", "n/a", "null", "?"})
_POINT_CURRENCIES = frozenset("$£¥₹₩")
_TRUTHS = {"true": 1.0, "false": 0.0}


class StrayCellError(PlainfitError):
    """A cell that keeps its column, and no other, from being read as numbers."""

    cell = ""


class Cells:
    """One column as written. Each distinct cell is judged once."""

    def __init__(self, name: str, column: pd.Series, options: Options, notes: list[str]) -> None:
        self._name, self._options, self._notes = name, options, notes
        self._written, self._lines = column, column.index
        # A code such as -999 is left to the formula that was fitted with it.
        fitted = options.fitted.get(fold(name), Notation()).gaps
        self._missing = options.missing | {gap for gap in fitted if gap and not read_number(gap)}
        self._plain = plain_numbers(column, self._missing)
        # The decimal marks that this column proves.
        self.marks = self._plain.marks if self._plain else self._judge()

    def _judge(self) -> set[str]:
        self._plain = None
        codes, distinct = pd.factorize(self._written)
        self._texts = plain_texts(distinct)
        if self._texts:
            self._codes = codes
            self._readings: dict[int, Reading] = {}
            return set()
        tidied = [(tidy(c) or None) if isinstance(c, str) else c for c in distinct.tolist()]
        merged, cells = pd.factorize(np.array(tidied, object))
        self._codes = np.append(merged, -1)[codes]
        self._cells: list[Cell] = cells.tolist()
        gaps = GAP_MARKS | SHEET_ERRORS
        self._present = [
            at for at, cell in enumerate(self._cells) if cell not in gaps and not self._named(cell)
        ]
        self._readings = {
            at: reading for at in self._present if (reading := read_number(self._cells[at]))
        }
        self._words = [at for at in self._present if at not in self._readings]
        self._gaps = [at for at, cell in enumerate(self._cells) if cell in SHEET_ERRORS]
        marks = {at for at in self._words if MARK.fullmatch(str(self._cells[at]))}
        if self._readings:
            self._gaps += sorted(marks)
            self._words = [at for at in self._words if at not in marks]
        return set() if self._words else decimal_marks(self._readings.values())

    def settle(self, file_marks: set[str], usual_mark: str | None) -> None:
        """Take the decimal mark that is given, or that the column or else the file proves."""
        proved = next((min(marks) for marks in (self.marks, file_marks) if len(marks) == 1), None)
        self._mark, self._usual_mark = self._options.decimal or proved, usual_mark
        if self._plain and self._plain.mark not in (None, self._mark or usual_mark):
            self._judge()

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        """The cells that are numbers; and a code for each label, or for number, gap and word."""
        if self._plain:
            return self._plain.values, np.isnan(self._plain.values)
        if not self._readings:
            return np.full(len(self._codes), np.nan), self._codes + 1
        comma = self._mark == ","
        values = self._spread(
            {at: (comma and r.comma) or r.point or r.comma or 0 for at, r in self._readings.items()}
        )
        if 2 * values.count() > len(values) - (self._codes < 0).sum():
            words = np.isin(self._codes, self._words)
            return values.to_numpy(), words * 1 + values.isna().to_numpy()
        return np.full(len(values), np.nan), self._codes + 1

    def as_written(self) -> pd.Series:
        if self._plain:
            self._judge()
        if self._texts:
            return self._written.mask(self._written.isin({"", *_NEVER_CATEGORIES, *self._missing}))
        texts = [
            None if cell in _NEVER_CATEGORIES or self._named(cell) else cell_text(cell)
            for cell in self._cells
        ]
        return pd.Series(pd.array([*texts, None], "str").take(self._codes), self._lines)

    def convert(self) -> pd.Series:
        if self._plain:
            return pd.Series(self._plain.values, self._lines)
        if not self._readings and (times := read_times(self.as_written())) is not None:
            return times
        if self._texts:
            return self.as_written()
        truths = (cell_text(self._cells[at]).lower() for at in self._present)
        if self._words and all(truth in _TRUTHS for truth in truths):
            flags = self._spread({at: _TRUTHS[str(self._cells[at]).lower()] for at in self._words})
            return flags if flags.hasnans else flags.astype(bool)
        if not self._is_numeric():
            self._note_doubtful_categories()
            return self.as_written()
        self._notes += [f"{self._place(at)}, which is read as a gap." for at in self._gaps]
        numbers = self._numbers()
        for at in islice((at for at, reading in self._readings.items() if reading.unit), 1):
            self._notes.append(
                f"Column {self._name!r} is read as plain numbers, so {self._cells[at]!r} is "
                f"{cell_text(numbers.iloc[self._first_row(at)])}."
            )
        return numbers

    def notation(self, read: pd.Series) -> Notation:
        """What a formula must know to get the values that were `read` from the same cells."""
        marks = self._written[read.isna()].dropna().unique() if read.hasnans else ()
        gaps = tuple(sorted({"", *self._missing, *(tidy(cell_text(cell)) for cell in marks)}))
        if self._plain:
            return Notation("number", gaps, (DECIMAL_COMMA,) * (self._plain.mark == ","))
        if read.dtype.kind == "m":
            return Notation("number", gaps)
        if read.dtype.kind not in "biuf" or self._words:
            return Notation("truth" if read.dtype.kind in "biuf" else "text", gaps)
        texts = [cell for at in self._readings if isinstance(cell := self._cells[at], str)]
        units = {u for r in self._readings.values() for u in re.split("(?<=^[$€£¥₹₩])", r.unit)}
        swaps = dict.fromkeys(sorted(units - {""}, key=lambda unit: (-len(unit), unit)), "")
        for sign in sorted(set(joined := "".join(texts)) - set("0123456789+-.,eE").union(*units)):
            same = unicodedata.normalize("NFKC", sign)
            swaps[sign] = "-" if same in "(\u2212\u2013" else same * (same in "0123456789.-")
        others = [THOUSANDS_POINT, DECIMAL_COMMA] if self._mark == "," else [(",", "")]
        swaps.update(swap for swap in others if swap[0] in joined)
        trailing = any(re.search("[0-9.][-\u2212\u2013](?![0-9])", text) for text in texts)
        stored = len(texts) < len(self._readings)  # as numbers, in a workbook
        return Notation("number", gaps, tuple(swaps.items()) or (FRACTION,) * stored, trailing)

    def _is_numeric(self) -> bool:
        if not self._readings:
            return not self._words
        if not self._words:
            return self._has_one_unit() and not self._has_codes()
        counts = np.bincount(self._codes[self._codes >= 0])
        in_words, in_numbers = counts[self._words].sum(), counts[list(self._readings)].sum()
        if in_words > in_numbers and len(self._words) >= len(self._readings):
            return False
        # Grades such as 1, 2 and 3+, or codes of which some happen to be all digits.
        regular = in_words >= 3 and in_words > 0.1 * in_numbers
        if not (regular and (len(self._readings) <= _FEW or len(self._words) > _FEW)):
            self._refuse(
                self._words[0],
                "among numbers; correct or empty that cell, or name the value in the option ",
                Option("missing"),
                " or the column in the option ",
                Option("text"),
            )
        self._notes.append(f"{self._place(self._words[0])}, so the column is read as text.")
        return False

    def _has_codes(self) -> bool:
        """Digits with zeros before them, unless they are months, row numbers or padded amounts."""
        texts = {at: str(self._cells[at]) for at in self._readings}
        padded = [at for at, text in texts.items() if re.fullmatch(r"0\d{2,}", text)]
        if not padded or not all(text.isdigit() for text in texts.values()):
            return False
        width, sizes = len(texts[padded[0]]), {len(text.lstrip("0")) for text in texts.values()}
        if len(texts) > _FEW and (min(sizes) < 2 or (width not in sizes and len(sizes) > 2)):
            return False
        self._notes.append(f"{self._place(padded[0])}, so the column is read as text.")
        return True

    def _has_one_unit(self) -> bool:
        units = {reading.unit: at for at, reading in reversed(self._readings.items())}
        named = sorted(set(units) - {""}, key=units.__getitem__)
        if not named:
            return True
        # Beside 5% or 5 kg, a bare 0.07 may be on another scale. Beside $5 it is not.
        bare = any(not r.unit and (r.point or r.comma) for r in self._readings.values())
        if len(named) == 1 and (not bare or unicodedata.category(named[0][0]) == "Sc"):
            return True
        if "" in units or (len(self._readings) > _FEW and len(named) <= 3):
            self._refuse(
                units[named[-1]],
                "and its other numbers have another unit or none; write them all in one unit, "
                "or name the column in the option ",
                Option("text"),
            )
        self._notes.append(f"{self._place(units[named[-1]])}, so the column is read as text.")
        return False

    def _sure_mark(self) -> str:
        for reading in self._readings.values() if not self._options.decimal else ():
            if reading.point is None or reading.comma is None:
                return "," if reading.point is None else "."
        if self._mark:
            return self._mark
        usual_mark = self._usual_mark
        for at, (point, comma, unit) in self._readings.items():
            usual = usual_mark and (usual_mark in str(self._cells[at]) or unit in _POINT_CURRENCIES)
            if point != comma and not usual:
                raise PlainfitError(
                    f"{self._place(at)}, which may be {point:g} or {comma:g}; save the numbers "
                    "without thousands separators, or set ",
                    Option("decimal"),
                    " to '.' or ','.",
                )
        return "."

    def _numbers(self) -> pd.Series:
        self._mark = mark = self._sure_mark()
        values = {}
        for at, reading in self._readings.items():
            value = reading.point if mark == "." else reading.comma
            if value is None:
                self._refuse(at, f"but the decimal mark is {mark!r}; write every number that way")
            if abs(value) == np.inf:
                self._refuse(at, "which is too large; correct or empty that cell")
            values[at] = value
        return self._spread(values)

    def _spread(self, values: dict[int, float]) -> pd.Series:
        table = np.full(len(self._cells) + 1, np.nan)  # A gap's code, -1, picks the last.
        table[list(values)] = list(values.values())
        return pd.Series(table[self._codes], self._lines)

    def _note_doubtful_categories(self) -> None:
        spellings: dict[str, str] = {}
        alike = None
        for at, cell in enumerate(self._cells):
            text = cell_text(cell)
            key = unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
            if key in _DOUBTFUL_CATEGORIES and not self._named(cell):
                self._notes.append(
                    Sentence(
                        f"{self._place(at)}, which is kept as a category; "
                        "if it marks a gap, name it in the option ",
                        Option("missing"),
                        ".",
                    )
                )
            elif spellings.setdefault(key, text) != text and alike is None:
                alike = f"{self._place(at)}, which is kept apart from {spellings[key][:40]!r}."
        if alike:
            self._notes.append(alike)

    def _named(self, cell: Cell) -> bool:
        return bool(self._missing) and cell_text(cell) in self._missing

    def _first_row(self, at: int) -> int:
        return int((self._codes == at).argmax())

    def _place(self, at: int) -> str:
        line = self._lines[self._first_row(at)]
        text = cell_text(self._cells[at])[:40]
        return f"Line {line} of {self._options.name} has {text!r} in column {self._name!r}"

    def _refuse(self, at: int, *why: str) -> NoReturn:
        error = StrayCellError(f"{self._place(at)}, ", *why, ".")
        error.cell = cell_text(self._cells[at])
        raise error
