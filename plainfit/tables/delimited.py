"""CSV and its relatives: the separator, a check of every line, and the cells."""

import csv
import io
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.tables import limits
from plainfit.tables.layout import (
    HEAD_ROWS,
    Grid,
    Row,
    column_names,
    find_header,
    numeric_places,
    tidy,
)
from plainfit.tables.numbers import GAP_MARKS, decimal_marks, read_number
from plainfit.tables.options import Options

# A comma is last because it is also a decimal mark, and so loses ties.
_SEPARATORS = "\t;|,"
_NO_MARK = "\x01"
_CELLS_AT_ONCE = 2_000_000


def read_delimited(stream: IO[bytes], options: Options, notes: list[str]) -> Grid:
    n_lines = _count_lines(stream, options.name)
    with _text(stream, options) as text:
        first = list(islice(_lines(text, options.name), HEAD_ROWS + (options.header_line or 0)))
    declared = first[0].strip('"\r\n') if first else ""
    if declared.lower().startswith("sep=") and len(declared) == 5:  # Excel's own convention.
        first[0] = "\n"
        separator = options.separator or declared[4]
    else:
        separator = options.separator or _find_separator(first)
    head = _head_rows(stream, separator, options, skip_first=first[:1] == ["\n"])
    limits.check_shape(options.name, n_lines - 1, max((len(r.cells) for r in head), default=0))
    header = find_header(head, options, notes)
    sample = [row for row in head if row.line > header.line]
    width = _width(header, sample)
    with _text(stream, options) as text:
        lines = _check_rows(_lines(text, options.name), separator, header, width, options.name)

    numeric = numeric_places(sample)
    marks = decimal_marks(
        read_number(row.cells[at]) for row in sample for at in numeric if at < len(row.cells)
    )
    usual_mark = None if separator == ";" else "."
    proven = _NO_MARK if len(marks) > 1 else next(iter(marks), usual_mark or _NO_MARK)
    names = column_names(header.cells, width)
    plain = [at for at in numeric if at < width and not options.is_text(names[at])]
    if options.missing:  # A mark such as -999 is matched as written.
        plain = []
    body = _Body(stream, options, separator, width, lines)
    return Grid(header.cells, body.read(plain, options.decimal or proven), marks, usual_mark)


class _Body:
    """pandas parses the columns of plain numbers, and hands over the others as written."""

    def __init__(
        self, stream: IO[bytes], options: Options, separator: str, width: int, lines: Sequence[int]
    ) -> None:
        self._stream, self._options, self._separator = stream, options, separator
        self._width, self._lines = width, lines

    def read(self, plain: Sequence[int], decimal: str) -> pd.DataFrame:
        if not self._lines:
            return pd.DataFrame()
        body = self._parse(range(self._width), set(plain), decimal)
        odd = [at for at in plain if body[at].dtype.kind not in "if" or np.isinf(body[at]).any()]
        if odd:
            body[odd] = self._parse(sorted(odd), set(), decimal)[odd]
        return body

    def _parse(self, places: Sequence[int], plain: set[int], decimal: str) -> pd.DataFrame:
        settings: dict[str, Any] = {
            "dtype": {at: object for at in places if at not in plain},
            "na_values": {at: list(GAP_MARKS) if at in plain else [""] for at in places},
            "usecols": list(places),
            "decimal": _NO_MARK if decimal == self._separator else decimal,
        }
        with _text(self._stream, self._options) as text:
            for _ in range(self._lines[0] - 1):
                text.readline()
            # A header of full width makes pandas pad every short row, even a whole block of them.
            names = self._separator.join(map(str, range(self._width))) + "\n"
            try:
                with pd.read_csv(
                    _Prefixed(names, text),
                    sep=self._separator,
                    header=0,
                    names=range(self._width),
                    index_col=False,
                    keep_default_na=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    low_memory=False,
                    chunksize=_CELLS_AT_ONCE // self._width,
                    **settings,
                ) as chunks:
                    body: pd.DataFrame = pd.concat(chunks)
            except pd.errors.ParserError:
                raise _open_quote(self._lines[-1], self._options.name) from None
        if len(body) != len(self._lines):
            raise _open_quote(self._lines[-1], self._options.name)
        return body.set_axis(np.array(self._lines))


class _Prefixed(io.StringIO):
    def __init__(self, prefix: str, rest: IO[str]) -> None:
        super().__init__(prefix)
        self._rest = rest

    def read(self, size: int | None = -1, /) -> str:
        return super().read(size) or self._rest.read(-1 if size is None else size)


@contextmanager
def _text(stream: IO[bytes], options: Options) -> Iterator[IO[str]]:
    stream.seek(0)
    try:
        "".encode(options.encoding)
    except LookupError:
        raise PlainfitError(
            f"There is no encoding {options.encoding!r}; use one such as utf-8, cp1252 or utf-16."
        ) from None
    text = io.TextIOWrapper(stream, encoding=options.encoding)
    try:
        yield text
    except UnicodeError:
        raise PlainfitError(
            f"{options.name} is not {options.encoding} text; save it as CSV UTF-8, or set "
            "encoding to the one that it has, such as cp1252 or utf-16."
        ) from None
    finally:
        text.detach()


def _count_lines(stream: IO[bytes], name: str) -> int:
    """A quick pass, so that an oversized file is refused before any parsing."""
    size = lines = 0
    while block := stream.read(1 << 22):
        size += len(block)
        lines += block.count(b"\n") or block.count(b"\r")
        limits.check_limit(name, size, limits.MAX_BYTES, "bytes")
        limits.check_limit(name, lines - 1, limits.MAX_ROWS, "rows")
    return lines


def _lines(text: IO[str], name: str) -> Iterator[str]:
    number = 0
    while line := text.readline(limits.MAX_LINE_LENGTH + 1):
        number += 1
        if len(line) > limits.MAX_LINE_LENGTH:
            limits.check_limit(name, len(line), limits.MAX_LINE_LENGTH, "characters in a line")
        if "\0" in line:
            raise PlainfitError(
                f"Line {number} of {name} holds a NUL character; save the file as CSV UTF-8, "
                "or set encoding if it is UTF-16."
            )
        yield line.removeprefix("\ufeff") if number == 1 else line


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_separator(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells."""
    lines = [line for line in lines if line.strip()]

    def agreement(separator: str) -> int:
        try:
            widths = Counter(len(cells) for cells in _split(lines, separator) if len(cells) > 1)
        except csv.Error:
            return 0
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    aligned = len(lines) > 1 and len(lines[0].split()) == len(lines[-1].split()) > 1
    if aligned and not agreement(best) and all(map(read_number, lines[-1].split())):
        return " "
    return best if agreement(best) else ","


def _head_rows(stream: IO[bytes], separator: str, options: Options, skip_first: bool) -> list[Row]:
    rows: list[Row] = []
    line = 1
    with _text(stream, options) as text:
        reader = _split(_lines(text, options.name), separator)
        try:
            for cells in reader:
                limits.check_limit(options.name, len(cells), limits.MAX_COLUMNS, "columns")
                row = Row(line, [tidy(cell) for cell in cells])
                if row.filled and not (skip_first and line == 1):
                    rows.append(row)
                if len(rows) >= HEAD_ROWS + (options.header_line or 0):
                    break
                line = reader.line_num + 1
        except csv.Error:
            raise _open_quote(line, options.name) from None
    return rows


def _width(header: Row, sample: Sequence[Row]) -> int:
    """The header's cells, less any empty ones at its end that the rows do not have."""
    named = max(at for at, cell in enumerate(header.cells, 1) if cell != "")
    lengths = Counter(len(row.cells) for row in sample)
    return max(named, min(len(header.cells), lengths.most_common(1)[0][0] if lengths else 0))


def _check_rows(
    lines: Iterator[str], separator: str, header: Row, width: int, name: str
) -> Sequence[int]:
    """Each row's line number. pandas would pad or cut a row of the wrong length in silence."""
    starts = array("q")
    number = header.line - 1
    lines = islice(lines, number, None)
    note: tuple[int, list[str]] | None = None
    for line in lines:
        number += 1
        start = number
        starts.append(start)
        if '"' in line or separator == " " or line.count(separator) != width - 1:
            reader = _split(chain([line], lines), separator)
            try:
                cells = next(reader)
            except csv.Error:
                raise _open_quote(start, name) from None
            number += reader.line_num - 1
            if len(cells) != width:
                filled = [at for at, cell in enumerate(cells) if cell.strip()]
                if not filled:
                    continue
                if len(cells) == 1 and " " in cells[0].strip() and number == start:
                    note = note or (start, cells)  # A footnote, unless rows follow it.
                    continue
                if len(cells) < width or filled[-1] >= width:
                    if number > start:
                        raise _open_quote(start, name)
                    raise _ragged(start, cells, width, separator, name)
        if note and line.strip(separator + " \n"):
            raise _ragged(*note, width, separator, name)
    return starts[1:]


def _ragged(line: int, cells: list[str], width: int, separator: str, name: str) -> PlainfitError:
    fix = (
        f"put quotes around any value that holds {separator!r}, or name every column"
        if len(cells) > width
        else "complete that line or delete it"
    )
    return PlainfitError(
        f"Line {line} of {name} ({separator.join(cells)[:40]!r}) has {len(cells)} "
        f"{'cell' if len(cells) == 1 else 'cells'} where the header has {width}; {fix}."
    )


def _open_quote(line: int, name: str) -> PlainfitError:
    return PlainfitError(
        f"Line {line} of {name} opens a quote that is not closed, or has a cell of more than "
        f"{csv.field_size_limit():,} characters; close the quote or shorten the cell."
    )
