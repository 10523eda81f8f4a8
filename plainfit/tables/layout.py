"""Where the table lies among a file's titles, blank rows and totals."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.tables.numbers import GAP_MARKS, Cell, read_number
from plainfit.tables.options import Options

HEAD_ROWS = 200
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: Sequence[Cell]

    @property
    def filled(self) -> int:
        return sum(cell != "" for cell in self.cells)


@dataclass
class Grid:
    """The rows below the header, indexed by line. A column holds numbers or cells as written."""

    header: Sequence[Cell]
    body: pd.DataFrame
    marks: set[str]  # The decimal marks that the first rows prove.
    usual_mark: str | None  # What 1.234 has, if nothing says otherwise.


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().strip("\ufeff\u200b"))


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(float(cell)).removesuffix(".0")


def find_header(head: Sequence[Row], options: Options, notes: list[str]) -> Row:
    """The row of column names, among the first rows that are not blank."""
    if not head:
        raise PlainfitError(f"{options.name} is empty; choose a file with a header and rows.")
    if options.header_line is not None:
        for row in head:
            if row.line == options.header_line:
                return row
        raise PlainfitError(
            f"Line {options.header_line} of {options.name} holds no column names; "
            "correct header_line."
        )
    rows = _without_titles(head)
    numeric = numeric_places(rows[1:])
    start = next((at for at, row in enumerate(rows) if _is_data(row, numeric)), 0)
    if start == 0:
        _check_names(rows[0], numeric, options.name)
        return rows[0]
    # Group names above the column names are sparser than they are; units below are not fuller.
    above = rows[:start]
    header = max(above, key=lambda row: row.filled)
    for upper, lower in pairwise(above):
        if lower.line > upper.line + 1 and lower.filled >= header.filled:
            header = lower
    if header is not rows[0]:
        notes.append(f"The column names are taken from line {header.line}.")
    return header


def numeric_places(rows: Sequence[Row]) -> list[int]:
    """The columns in which numbers outnumber words."""
    votes: Counter[int] = Counter()
    for row in rows:
        for place, cell in enumerate(row.cells):
            if cell not in GAP_MARKS:
                votes[place] += 1 if read_number(cell) else -1
    return [place for place, vote in votes.items() if vote > 0]


def _without_titles(head: Sequence[Row]) -> Sequence[Row]:
    counts = sorted(row.filled for row in head)
    usual = counts[len(counts) * 3 // 4]
    for at, row in enumerate(head[:-1]):
        first = str(next(cell for cell in row.cells if cell != ""))
        labelled = first.endswith(":") and row.filled <= 2 and not _is_all_numbers(head[at + 1])
        too_short = len(row.cells) < usual and not _is_all_numbers(head[at + 1])
        if 2 * row.filled > usual and not labelled and not (too_short and row.filled <= 2):
            return head[at:]
    return head


def _is_all_numbers(row: Row) -> bool:
    return all(cell in GAP_MARKS or read_number(cell) for cell in row.cells)


def _is_data(row: Row, numeric: Sequence[int]) -> bool:
    cells = [row.cells[place] for place in numeric if place < len(row.cells)]
    return any(map(read_number, cells)) or all(cell in GAP_MARKS for cell in cells)


def _check_names(row: Row, numeric: Sequence[int], name: str) -> None:
    cells = [row.cells[place] for place in numeric if place < len(row.cells)]
    readings = [read_number(cell) for cell in cells if cell != ""]
    if not readings or not all(readings):
        return
    values = [reading.point for reading in readings if reading]
    # Columns may be named 0, 1, 2 or by year.
    first = values[0] or 0
    counted = len(values) > 1 and values == [first + step for step in range(len(values))]
    if not (counted and (first == 0 or 1900 <= first <= 2100)):
        raise PlainfitError(
            f"Line {row.line} of {name} holds numbers such as {cell_text(cells[0])!r} where "
            f"the column names belong; add a header row, or set header_line to {row.line} "
            "if those are the names."
        )


def column_names(header: Sequence[Cell], width: int) -> list[str]:
    """A name of its own for each column."""
    written = [re.sub(r"\s*\n\s*", " ", cell_text(cell)) for cell in header]
    written += [""] * (width - len(written))
    taken = set(written)
    names: dict[str, None] = {}
    for place, text in enumerate(written[:width], 1):
        name = stem = text or f"column_{place}"
        copy = 1
        while name in names or (name != text and name in taken):
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = None
    return list(names)


def without_footer(body: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop the totals and footnotes that end a report."""
    while len(body) > 1:
        last = body.iloc[-1].dropna()
        label, column = last.iloc[0], body[last.index[0]]
        if not isinstance(label, str) or read_number(label) or label in GAP_MARKS:
            break
        footnote = len(last) == 1 and body.iloc[0].count() > 1 and " " in label
        if not (footnote or _TOTAL.fullmatch(label)) or (column == label).sum() > 1:
            break
        what = "a footnote" if footnote else "a summary of the rows above"
        notes.append(f"Line {body.index[-1]} ({label[:40]!r}) is left out as {what}.")
        body = body.iloc[:-1]
    return body
