"""The table among a file's titles, blank rows, repeated headers and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.tables import limits
from plainfit.tables.header import Row, find_header
from plainfit.tables.numbers import GAP_MARKS, Cell, cell_text, read_number, tidy
from plainfit.tables.options import Options

HEAD_ROWS = 200
_HEAD_CELLS = 5000
_BLOCK_CELLS, _BLOCK_ROWS = 250_000, 300
_FOOT_ROWS = 20
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


@dataclass
class Grid:
    """The rows of data, indexed by line, and a name or "" for each of their columns."""

    header: Sequence[Cell]
    body: pd.DataFrame
    usual_mark: str | None  # What 1.234 has, if nothing says otherwise.
    sheets: list[str] = field(default_factory=list)


def arrange(
    rows: Iterator[Row],
    n_lines: int,
    dtype: str,
    usual_mark: str | None,
    options: Options,
    notes: list[str],
) -> Grid:
    head = _head(rows, n_lines, options)
    header, start = find_header(head, options, notes)
    above = [row for row in head if row.line <= start]
    sample = head[len(above) :]
    width = _width(header, sample)
    data = _data(chain(sample, rows), above, width, options.name, notes)
    blocks = list(_blocks(data, width, dtype))
    body = _without_footer(pd.concat(blocks), notes) if blocks else pd.DataFrame()
    return Grid([*(header.cells if header else ()), *[""] * width][:width], body, usual_mark)


def _tidied(cells: Iterable[Cell]) -> list[Cell]:
    return [tidy(cell) if isinstance(cell, str) else cell for cell in cells]


def _head(rows: Iterator[Row], n_lines: int, options: Options) -> list[Row]:
    """The first rows that are not blank."""
    head: list[Row] = []
    count = cells = 0
    for line, written in rows:
        limits.check_shape(options.name, n_lines - 1, len(written))
        if (row := Row(line, _tidied(written))).filled:
            head.append(row)
            count += line > (options.header_line or 0)
            cells += len(written)
        if count >= HEAD_ROWS or (count >= 10 and cells >= _HEAD_CELLS):
            break
    return head


def _width(header: Row | None, sample: Sequence[Row]) -> int:
    """The header's cells, less any empty ones at its end that the rows do not have."""
    usual = Counter(len(row.cells) for row in sample).most_common(1)[0][0] if sample else 0
    if header is None:
        return usual
    return max(len(_trimmed(header.cells)), min(len(header.cells), usual))


def _trimmed(cells: Sequence[Cell]) -> tuple[Cell, ...]:
    return tuple(cells[: max((at for at, cell in enumerate(cells, 1) if cell != ""), default=0)])


def _data(
    rows: Iterable[Row], above: Sequence[Row], width: int, name: str, notes: list[str]
) -> Iterator[Row]:
    """The rows that hold data. One of the wrong length is refused, never padded or cut."""
    repeats = {_trimmed(row.cells) for row in above}
    openings = {"", *(row.cells[0] for row in above)}
    footnotes: list[Row] = []
    repeated = False
    for row in rows:
        line, cells = row
        first = cells[0] if cells else ""
        if len(cells) != width or (tidy(first) if isinstance(first, str) else first) in openings:
            if not (filled := _trimmed(_tidied(cells))):
                continue
            if filled in repeats:
                if not repeated:
                    notes.append(f"Line {line} repeats the header, so it is left out.")
                repeated = True
                continue
            if len(cells) == 1 < width and _is_remark(filled[0]) and len(footnotes) < _FOOT_ROWS:
                footnotes.append(row)
                continue
            if len(cells) < width or len(filled) > width:
                raise _ragged(row, width, name)
            row = Row(line, cells[:width])
        if footnotes:
            raise _ragged(footnotes[0], width, name)
        yield row
    notes += [_left_out(row.line, row.cells[0], "a footnote") for row in footnotes]


def _blocks(rows: Iterator[Row], width: int, dtype: str) -> Iterator[pd.DataFrame]:
    """So that only one block's cells are Python objects at a time."""
    while True:
        lines: list[int] = []
        cells: list[Cell] = []
        for row in islice(rows, max(_BLOCK_CELLS // width, _BLOCK_ROWS)):
            lines.append(row.line)
            cells += row.cells
        if not lines:
            return
        flat = pd.Series(cells, dtype=dtype).array
        columns = {at: flat[at::width] for at in range(width)}
        yield pd.DataFrame(columns, np.array(lines), dtype=dtype, copy=False)


def _ragged(row: Row, width: int, name: str) -> PlainfitError:
    count = len(row.cells)
    fix = (
        "put quotes around any value that holds the separator"
        if count > width
        else "complete that line or delete it"
    )
    start = " | ".join(map(cell_text, row.cells[:8]))[:40]
    return PlainfitError(
        f"Line {row.line} of {name} ({start!r}) has {count} {'cell' if count == 1 else 'cells'} "
        f"where the table has {width}; {fix}, or set header_line if the names are elsewhere."
    )


def _is_remark(cell: Cell) -> bool:
    return isinstance(cell, str) and (" " in cell or cell == "```") and not read_number(cell)


def _without_footer(body: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop the totals and footnotes that end a report."""
    for _ in range(min(_FOOT_ROWS, len(body) - 1)):
        last = {at: cell for at, cell in enumerate(_tidied(body.iloc[-1])) if cell not in GAP_MARKS}
        place, label = next(iter(last.items()), (0, ""))
        footnote = len(last) == 1 and _is_remark(label) and (body.iloc[0] != "").sum() > 1
        if not (footnote or _TOTAL.fullmatch(str(label))) or (body[place] == label).sum() > 1:
            break
        what = "a footnote" if footnote else "a summary of the rows above"
        notes.append(_left_out(body.index[-1], label, what))
        body = body.iloc[:-1]
    return body


def _left_out(line: int, label: Cell, what: str) -> str:
    return f"Line {line} ({cell_text(label)[:40]!r}) is left out as {what}."
