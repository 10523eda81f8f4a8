"""The table among a file's titles, units, remarks, repeated headers and further tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from plainfit.errors import Option, PlainfitError, Sentence
from plainfit.tables import limits
from plainfit.tables.body import Body, Row, Written
from plainfit.tables.header import (
    find_header,
    has_row_names,
    header_cells,
    is_second_header,
    unit_rows,
)
from plainfit.tables.numbers import GAP_MARKS, Cell
from plainfit.tables.options import Options

HEAD_ROWS = 300
_HEAD_CELLS, _MOST_COMMENTS = 5000, 5000
_BLOCK_CELLS, _BLOCK_ROWS = 250_000, 300
_TITLE = "Line {line} ({start!r}) is left out as a title."
_SECOND_HEADER = Sentence(
    "Line {line} is left out as a second header; if it is data, set ",
    Option("header_line"),
    " to {header}.",
)
_OTHER_TABLE = Sentence(
    "Line {line} ({start!r}) starts another table, so the rest of {name} is left out; "
    "to read that table, set ",
    Option("header_line"),
    " to {line}.",
)
_NARROW = Sentence(
    "Line {line} ({start!r}) is left out as part of a narrower table; to read that table, set ",
    Option("header_line"),
    " to its first line.",
)
_NUMBER = re.compile(r"^\W{0,3}\d\S*$")


class Aside(Sentence):
    """A note that is shown to a person, but is no cause to warn a program."""


@dataclass
class Grid:
    """The rows of data, indexed by line, and a name or "" for each of their columns."""

    header: Sequence[Cell]
    body: pd.DataFrame
    usual_mark: str | None  # What 1.234 has, if nothing says otherwise.
    row_names: bool = False
    units: Sequence[Sequence[Cell]] = ()  # the rows between the header and the body
    sheets: list[str] = field(default_factory=list)


def read_head(rows: Iterator[Written], n_lines: int, options: Options) -> list[Row]:
    """The first rows that are not blank."""
    head: list[Row] = []
    count, numbers, apart = 0, 0, False
    for written in rows:
        limits.check_shape(options.name, n_lines - 1, len(written[1]))
        if (row := Row(written, apart)).cells:
            head.append(row)
            if row.line > (options.header_line or 0) and not (
                row.is_comment and len(head) < _MOST_COMMENTS
            ):
                count, numbers = count + 1, numbers + len(row.numbers)
        apart = not row.cells
        if count >= HEAD_ROWS or (count >= 30 and numbers >= _HEAD_CELLS):
            break
    return head


class Layout:
    def __init__(self, rows: Iterator[Written], n_lines: int, options: Options) -> None:
        if options.one_table:
            rows = (written for written in rows if Row(written, False).cells)
        self._rest, self._name = rows, options.name
        self._changes: dict[str, tuple[str, list[int]]] = {}
        self._units: list[Sequence[Cell]] = []
        head = read_head(rows, n_lines, options)
        if not head:
            raise PlainfitError(f"{options.name} is empty; choose a file with a header and rows.")
        given = options.header_line
        self._body = body = Body([row for row in head if row.line > (given or 0)] or head)
        header = next((row for row in head if row.line == given), None)
        if given and not header:
            raise PlainfitError(
                f"Line {given} of {options.name} holds no column names; correct ",
                Option("header_line"),
                ".",
            )
        if header := find_header(head, body) if given is None else header:
            at = head.index(header)
            titles = head[:at] if given is None else []
            beside = titles and not (header.apart or header.reach) and len(titles[-1].filled) > 1
            if beside or len(titles) > 5 or header.filled.get(0, "").startswith("# "):
                self._tell("The column names are taken from line {line}.", header)
            else:
                self._tell(_TITLE, *titles)
            units = unit_rows(head[at + 1 :], body)
            self._tell("Line {line} is left out as a row of units ({start!r}).", *units)
            start, self._units = at + 1 + len(units), [row.cells for row in units]
            for row in head[start : start + 2] if not given else ():
                if not is_second_header(header, row, head[start + 2 :]):
                    break
                self._tell(_SECOND_HEADER.filled(header=header.line, line="{line}"), row)
                start += 1
        else:
            full = (row for row in head if body.fits(row) or not (row.words or row.is_comment))
            start = head.index(next((row for row in full if row.length >= body.width), head[0]))
            if given is None and not options.names:
                self._tell(
                    Sentence(
                        "Line {line} of {name} holds numbers, so it is read as data and the "
                        "columns are called column_1, column_2 and so on; name them in the option ",
                        Option("names"),
                        ", or set ",
                        Option("header_line"),
                        " to {line} if that line is the header.",
                    ),
                    head[start],
                )
        self._above, self._sample = {row.cells for row in head[:start]}, head[start:]
        self._header = header_cells(header, body) if header else []
        self._row_names = bool(header and has_row_names(header, body))
        written = max(len(self._header), header.length - header.is_comment) if header else np.inf
        longest = max(row.length for row in body.rows) if header else body.rows[-1].length
        self.width = max(len(self._header), int(min(written, longest)))
        full_rows = (row for row in body.rows if row.length >= self.width)
        self._reach = min((row.reach for row in full_rows), default=0)
        self._openings = {cells[0] for cells in self._above}
        self._probe = min(max(body.numeric, default=0), self.width - 1)
        self._held: list[Row] = []  # Rows that do not fit, until it is known what follows them.
        self._apart, self._taken = False, list[tuple[np.ndarray, pa.Table]]()

    def take(self, start: int, cells: pa.Table) -> bool:
        """Take many rows at once, from that line on, if each is plainly data."""
        if self._held or self._apart or cells.num_columns != self.width:
            return False
        first, numeric = pc.utf8_trim_whitespace(cells[0]), self._body.numeric
        openings = pa.array(map(str, self._openings), first.type)
        if pc.any(pc.or_(pc.is_in(first, openings), pc.starts_with(first, "#"))).as_py():
            return False
        pattern = _NUMBER.pattern if numeric else r"\S"
        rest = cells.filter(pc.invert(pc.match_substring_regex(cells[self._probe], pattern)))
        if len(rest):  # Beside a gap there must be a number, or three cells of any kind.
            signs = sum(
                pc.match_substring_regex(column, pattern if at in numeric else r"\S").to_numpy()
                * (3 if at in numeric else 1)
                for at, column in enumerate(rest.columns)
            )
            if np.min(signs) < 3 or not GAP_MARKS.issuperset(
                rest[self._probe].unique().to_pylist()
            ):
                return False
        self._taken.append((np.arange(start, start + len(cells)), cells))
        return True

    def grid(self, dtype: str, usual_mark: str | None, notes: list[str]) -> Grid:
        blocks = list(_blocks(self._data(), self.width, dtype))
        if self._taken:
            places, tables = zip(*self._taken, strict=True)
            columns = (pd.array(column, "str") for column in pa.concat_tables(tables).columns)
            blocks.append(
                pd.DataFrame(dict(enumerate(columns)), np.concatenate(places), copy=False)
            )
        for text, (note, lines) in self._changes.items():
            notes.append((Aside if text == _TITLE else Sentence)(note, also(lines[1:])))
        header = [*self._header, *[""] * (self.width - len(self._header))]
        body = pd.concat(blocks).sort_index() if blocks else pd.DataFrame()
        return Grid(header, body, usual_mark, self._row_names, self._units)

    def _tell(self, text: str, *rows: Row) -> None:
        for row in rows:
            note = Sentence(text).filled(line=row.line, start=row.start, name=self._name)
            self._changes.setdefault(text, (note, []))[1].append(row.line)

    def _data(self) -> Iterator[tuple[int, Sequence[Cell]]]:
        body, width, openings, held = self._body, self.width, self._openings, self._held
        every: Iterable[Row | Written] = chain(self._sample, self._rest)
        for written in every:
            if not isinstance(written, Row):
                line, cells, _ = written
                if len(cells) == width and not (held or self._apart) and cells[0] not in openings:
                    cell = str(cells[self._probe])
                    if (_NUMBER.match(cell) if body.numeric else cell) and str(cells[0])[:1] != "#":
                        yield line, cells
                        continue
            row = written if isinstance(written, Row) else Row(written, self._apart)
            self._apart = not row.cells
            if self._apart:
                continue
            years = row.apart or held, row.counts_up(), not body.rows[-1].counts_up()
            fits = body.fits(row) and row.cells not in self._above and not all(years)
            if not fits and len(held) < HEAD_ROWS:
                held.append(row)
                continue
            other = self._other_header(held, row)
            if not other and fits and self._is_narrow(row):
                row.narrow = True
                held.append(row)
                if len(held) < HEAD_ROWS:
                    continue
                other = next(each for each in held if each.narrow)
            if other:
                yield from self._settle(held[: held.index(other)], at_end=True)
                self._tell(_OTHER_TABLE, other)
                return
            yield from self._settle([*held, row], at_end=False)
            held.clear()
        yield from self._settle(held, at_end=True)

    def _is_narrow(self, row: Row) -> bool:
        """Below a title or a blank line. Without a title, one empty last cell is only a gap."""
        body, lacking = self._body, self._body.narrowest - len(row.cells)
        if lacking < 1 or body.recurs(row):
            return False
        apart = any(each.apart for each in (*self._held, row)) and not body.spaced
        titled = any(len(each.filled) == len(each.words) == 1 for each in self._held)
        return titled or (apart and (lacking > 1 or row.length < self.width))

    def _other_header(self, held: Sequence[Row], below: Row) -> Row | None:
        apart = False
        for row in held if not any(row.cells in self._above for row in held[-3:]) else ():
            names = len(set(row.filled.values() if row.counts_up() else row.words.values()))
            apart |= row.apart and not self._body.spaced
            over = len(row.cells) - len(below.cells) in (0, -1) and not below.apart
            if apart and over and names >= max(2, len(below.filled) - 1) and not row.is_comment:
                return row
            apart |= len(row.filled) == 1
        return None

    def _settle(self, rows: Sequence[Row], at_end: bool) -> Iterator[tuple[int, Sequence[Cell]]]:
        body, outside = self._body, False
        repeats = max((row.line for row in rows if row.cells in self._above), default=0)
        narrow = [row for row in rows if row.narrow]
        # They are data if a full row follows straight on, or if there is but one, with no title.
        joined = not at_end and narrow[-1:] == rows[-2:-1] and not rows[-1].apart
        foreign = not joined and narrow != rows[:1]
        for row in rows:
            wide = len(row.cells) > self.width
            outside |= (row.apart and not body.spaced) or (at_end and wide and not row.numbers)
            title = row.line < repeats and body.is_title(row)
            aside = outside and row.words and (at_end or not row.numbers)
            remark = title or body.is_prose(row, at_end) or aside
            if row.cells in self._above:
                self._tell("Line {line} repeats the header, so it is left out.", row)
            elif row.narrow and foreign:
                self._tell(_NARROW, row)
            elif row.is_comment or (
                remark and not row.narrow and self.width > 1 and not body.recurs(row)
            ):
                what = "a footnote" if at_end else "a remark"
                self._tell(f"Line {{line}} ({{start!r}}) is left out as {what}.", row)
                outside |= at_end
            else:
                yield row.line, self._fitted(row)

    def _fitted(self, row: Row) -> list[Cell]:
        width, extra = self.width, set(row.filled) - set(range(self.width))
        ends_well = width - 1 in row.numbers and self._body.numeric.isdisjoint(row.words)
        # Between spaces, a short row that reaches as far as the others lacks a cell in between.
        hole = row.length < width and row.reach >= max(self._reach, 1)
        if hole or (extra and not (ends_well and extra <= set(row.words))):
            fix = "fill its gaps with NA" if hole else "quote any value that holds the separator"
            raise PlainfitError(
                f"Line {row.line} of {self._name} ({row.start!r}) has "
                f"{row.length} cells where the table has {width}; {fix}, or set ",
                Option("header_line"),
                " if the names are elsewhere.",
            )
        if extra:
            self._tell("Line {line} has a remark after its last column, which is left out.", row)
        if row.length < width:
            self._tell("Line {line} ({start!r}) lacks its last cells, which are read as gaps.", row)
        return [*row.cells, *[""] * width][:width]


def also(lines: Sequence[int]) -> str:
    """The end of a note that holds for further lines."""
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    listed = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"
    return f" The same goes for {listed}." if lines else ""


def _blocks(
    rows: Iterable[tuple[int, Sequence[Cell]]], width: int, dtype: str
) -> Iterator[pd.DataFrame]:
    """So that only one block's cells are Python objects at a time."""
    while True:
        lines, block = list[int](), list[Cell]()
        for line, cells in islice(rows, max(_BLOCK_CELLS // width, _BLOCK_ROWS)):
            lines.append(line)
            block += cells  # Keeping each row's list would keep the garbage collector busy.
        if not lines:
            return
        flat = pd.Series(block, dtype=dtype).array
        columns = {at: flat[at::width] for at in range(width)}
        yield pd.DataFrame(columns, np.array(lines), dtype=dtype, copy=False)
