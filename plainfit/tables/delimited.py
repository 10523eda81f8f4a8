"""CSV and its relatives, as rows of text."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import IO

import chardet
import numpy as np

from plainfit.errors import PlainfitError
from plainfit.tables import limits
from plainfit.tables.header import Row
from plainfit.tables.layout import Grid, arrange
from plainfit.tables.options import Options

# A table has too few words to tell one single-byte encoding from another.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_SAMPLE_BYTES, _SAMPLE_LINES, _SAMPLE_CHARACTERS = 4000, 100, 50_000
_ALIGNING_SPACES = re.compile(r"^ +| +(?= |$)", re.MULTILINE)


def read_delimited(stream: IO[bytes], options: Options, notes: list[str]) -> Grid:
    n_lines, sample = _survey(stream, options.name)
    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    encoding = options.encoding or found or "utf-8"
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding)
    try:
        lines = _lines(text, options.name, notes, not options.encoding and encoding == "cp1252")
        first = list(islice(lines, _SAMPLE_LINES))
        separator = options.separator or _find_separator(first)
        rows = _rows(chain(first, lines), separator, options.name)
        usual_mark = None if separator == ";" else "."
        return arrange(rows, n_lines, "str", usual_mark, options, notes)
    except UnicodeError:
        raise PlainfitError(
            f"{options.name} is not {encoding} text; save the table as CSV UTF-8 or .xlsx, or set "
            "encoding to the one that it has, such as cp1251 or shift_jis."
        ) from None
    finally:
        text.detach()


def _survey(stream: IO[bytes], name: str) -> tuple[int, bytes]:
    """The number of lines, and a sample from the first byte that is not ASCII.

    Nothing else is kept, so that an oversized file is refused quickly and in little memory.
    """
    size, lines, sample = 0, 0, b""
    while block := stream.read(1 << 20):
        codes = np.frombuffer(block, np.uint8)
        size += len(block)
        lines += int(np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r")))
        limits.check_bytes(name, size)
        limits.check_limit(name, lines - 1, limits.MAX_ROWS, "rows")
        if len(sample) < _SAMPLE_BYTES and (sample or not block.isascii()):
            sample += block[0 if sample else int((codes > 127).argmax()) :][:_SAMPLE_BYTES]
    return lines, sample


def _find_separator(lines: list[str]) -> str:
    from clevercsv import Detector  # Slow to load, and a search has no use for it.

    sample = _ALIGNING_SPACES.sub("", "".join(lines)[:_SAMPLE_CHARACTERS])
    dialect = Detector().detect(sample, delimiters=list(",;\t| "))
    return (dialect and dialect.delimiter) or ","


def _lines(text: IO[str], name: str, notes: list[str], guessed: bool) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, limits.MAX_LINE_LENGTH + 1), ""), 1):
        limits.check_limit(name, len(line), limits.MAX_LINE_LENGTH, "characters in a line")
        if "\0" in line:
            raise PlainfitError(
                f"Line {number} of {name} holds a NUL character; save the table as CSV UTF-8, "
                "or set encoding to the one that it has, such as utf-16-le."
            )
        if guessed and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", line)):
            guessed = False
            notes.append(
                f"{name} is read as Western Windows text, so line {number} has {word[0]!r}; "
                "if that looks wrong, set encoding to another, such as cp1250 or cp1251."
            )
        yield line.removeprefix("\ufeff")


def _rows(lines: Iterator[str], separator: str, name: str) -> Iterator[Row]:
    read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    taken: list[str] = []

    def take(line: str) -> str:
        taken.append(line)
        return line

    start = 1
    try:
        for cells in read(map(take, lines)):
            if len(taken) > 1:  # A stray quote must not swallow the rows after it.
                next(read(taken, strict=True))
            yield Row(start, cells)
            start += len(taken)
            taken.clear()
    except csv.Error:
        raise PlainfitError(
            f"Line {start} of {name} opens a quote that is not closed, or has a cell of more than "
            f"{csv.field_size_limit():,} characters; close the quote or shorten the cell."
        ) from None
