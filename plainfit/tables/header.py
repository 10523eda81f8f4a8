"""Which of a file's first rows are titles, names, units and data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from plainfit.errors import PlainfitError
from plainfit.tables.numbers import GAP_MARKS, Cell, cell_text, read_number
from plainfit.tables.options import Options


class Row(NamedTuple):
    line: int
    cells: Sequence[Cell]

    @property
    def filled(self) -> int:
        return sum(cell != "" for cell in self.cells)


def find_header(head: Sequence[Row], options: Options, notes: list[str]) -> tuple[Row | None, int]:
    """The row of names, if there is one, and the last line before the data. No row is blank."""
    if not head:
        raise PlainfitError(f"{options.name} is empty; choose a file with a header and rows.")
    header = _guess(head, options, notes) if options.header_line is None else _given(head, options)
    if header is None:
        return None, _without_titles(head)[0].line - 1
    below = [row for row in head if row.line > header.line]
    if len(below) < 2 or not _is_units(below[0], below[1:]):
        return header, header.line
    units = ", ".join(repr(cell_text(cell)[:20]) for cell in below[0].cells[:6] if cell != "")
    notes.append(f"Line {below[0].line} is left out as a row of units ({units}).")
    return header, below[0].line


def numeric_places(rows: Sequence[Row]) -> list[int]:
    """The columns in which numbers outnumber words."""
    votes: Counter[int] = Counter()
    for row in rows:
        for place, cell in enumerate(row.cells):
            if cell not in GAP_MARKS:
                votes[place] += 1 if read_number(cell) else -1
    return [place for place, vote in votes.items() if vote > 0]


def _given(head: Sequence[Row], options: Options) -> Row | None:
    header = next((row for row in head if row.line == options.header_line), None)
    if options.header_line and header is None:
        raise PlainfitError(
            f"Line {options.header_line} of {options.name} holds no column names; "
            "correct header_line."
        )
    return header


def _guess(head: Sequence[Row], options: Options, notes: list[str]) -> Row | None:
    rows = _without_titles(head)
    numeric = numeric_places(rows[1:] or rows)
    start = next((at for at, row in enumerate(rows) if _is_data(row, numeric)), 0)
    if start == 0:
        if _is_names(rows[0], rows[1:], numeric):
            return rows[0]
        if not options.names:
            notes.append(
                f"Line {rows[0].line} of {options.name} holds numbers, so it is read as data and "
                "the columns are called column_1, column_2 and so on; name them in the option "
                f"names, or set header_line to {rows[0].line} if that line is the header."
            )
        return None
    # Group names above the column names are sparser than they are; units below are not fuller.
    above = rows[:start]
    header = above[0]
    for lower in above[1:]:
        if _variety(lower) > _variety(header) and lower.filled >= header.filled:
            header = lower
    if header is not rows[0]:
        notes.append(f"The column names are taken from line {header.line}.")
    return header


def _variety(row: Row) -> int:
    return len(set(row.cells) - {""})


def _without_titles(head: Sequence[Row]) -> Sequence[Row]:
    counts = sorted(row.filled for row in head)
    usual = counts[len(counts) * 3 // 4]
    later = head[len(head) // 2 :]
    lengths, numeric = {len(row.cells) for row in later}, numeric_places(later)

    def is_title(row: Row, below: Row) -> bool:
        apart, fits = below.line > row.line + 1, len(row.cells) in lengths
        if _is_all_numbers(row) and fits and row.filled > 1:
            return False
        if _is_all_numbers(below) and not apart and 2 * row.filled >= usual:
            return False
        first = str(next(cell for cell in row.cells if cell != ""))
        if 2 * row.filled <= usual or (first.endswith(":") and row.filled == 2 < usual):
            return True
        # A title in a file of spaces falls into as many cells as it has words.
        above_names = not _is_data(below, numeric)
        if not fits and row.filled != usual:
            return row.filled <= 2 or apart or above_names
        return apart and above_names and below.filled >= row.filled

    return next((head[at:] for at, pair in enumerate(pairwise(head)) if not is_title(*pair)), head)


def _is_all_numbers(row: Row) -> bool:
    return all(cell in GAP_MARKS or read_number(cell) for cell in row.cells)


def _values(row: Row, places: Sequence[int]) -> list[Cell]:
    return [
        row.cells[at] for at in places if at < len(row.cells) and row.cells[at] not in GAP_MARKS
    ]


def _is_data(row: Row, numeric: Sequence[int]) -> bool:
    cells = _values(row, numeric)
    return not cells or any(map(read_number, cells))


def _is_names(row: Row, below: Sequence[Row], numeric: Sequence[int]) -> bool:
    readings = [read_number(cell) for cell in _values(row, numeric)]
    if not readings:
        return not numeric or not _recurs(row, below, numeric)
    if not all(readings):
        return True
    values = [reading.point for reading in readings if reading]
    # Columns may be named 0, 1, 2 or by year.
    first = values[0] or 0
    counted = len(values) > 1 and values == [first + step for step in range(len(values))]
    return counted and ((first == 0 and len(values) > 2) or 1900 <= first <= 2100)


def _is_units(row: Row, below: Sequence[Row]) -> bool:
    """Words over the numbers, and nothing that looks like data over the text."""
    numeric = numeric_places(below)
    words = _values(row, numeric)
    if not words or any(map(read_number, words)) or _recurs(row, below, numeric):
        return False
    return len(set(words)) > 1 or not _texts(row, numeric)


def _recurs(row: Row, below: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Whether the row has a category that the rows below have too."""
    own = _texts(row, numeric)
    return any(own & _texts(other, numeric) for other in below if other.cells != row.cells)


def _texts(row: Row, numeric: Sequence[int]) -> set[Cell]:
    places = set(range(len(row.cells))) - set(numeric)
    return {cell for cell in _values(row, list(places)) if str(cell)[0] not in "[("}


def column_names(header: Sequence[Cell], options: Options, notes: list[str]) -> list[str]:
    """A name of its own for each column."""
    if options.names and len(options.names) != len(header):
        raise PlainfitError(
            f"{options.name} has {len(header)} columns; give as many in the option names, "
            f"not {len(options.names)}."
        )
    written = [re.sub(r"\s*\n\s*", " ", cell_text(cell)) for cell in options.names or header]
    taken = set(written)
    copies: Counter[str] = Counter()
    places: dict[str, int] = {}
    for place, text in enumerate(written, 1):
        name = stem = text or f"column_{place}"
        while name in places or (name != text and name in taken):
            copies[stem] += 1
            name = f"{stem}_{copies[stem] + 1}"
        if text and name != text:
            notes.append(
                f"The header of {options.name} has {text!r} in columns {places[text]} and {place}, "
                f"so the later is called {name!r}; to choose others, use the option names."
            )
        places[name] = place
    return list(places)
