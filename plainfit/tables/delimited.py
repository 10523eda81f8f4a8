"""CSV and its relatives, as rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice, tee
from typing import IO

import chardet
import numpy as np

from plainfit.errors import Option, PlainfitError, Sentence
from plainfit.tables import limits
from plainfit.tables.body import Written
from plainfit.tables.layout import Grid, Layout
from plainfit.tables.numbers import read_number
from plainfit.tables.options import Options

# A table has too few words to tell one single-byte encoding from another.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_SAMPLE_BYTES, _SAMPLE_LINES, _SAMPLE_CHARACTERS = 16_000_000, 5000, 50_000


def read_delimited(stream: IO[bytes], options: Options, notes: list[str]) -> Grid:
    n_lines = _count_lines(stream, options.name)
    stream.seek(0)
    encoding = (
        options.encoding
        or chardet.detect(
            stream.read(_SAMPLE_BYTES),
            max_bytes=_SAMPLE_BYTES,
            include_encodings=_ENCODINGS,
            compat_names=False,
        )["encoding"]
    )
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding)
    try:
        lines = _lines(text, options.name, notes, not options.encoding and encoding == "cp1252")
        lines, ahead = tee(lines)
        separator = options.separator or _find_separator(ahead)
        del ahead
        rows = _rows(lines, separator, options.name)
        usual_mark = None if separator == ";" else "."
        return Layout(rows, n_lines, options).grid("str", usual_mark, notes)
    except UnicodeError:
        raise PlainfitError(
            f"{options.name} is not {encoding} text; save the table as CSV UTF-8 or .xlsx, or set ",
            Option("encoding"),
            " to the one that it has, such as cp1251 or shift_jis.",
        ) from None
    finally:
        text.detach()


def _count_lines(stream: IO[bytes], name: str) -> int:
    """Nothing is kept, so that an oversized file is refused quickly and in little memory."""
    lines = 0
    while block := stream.read(1 << 20):
        codes = np.frombuffer(block, np.uint8)
        lines += int(np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r")))
        limits.check_bytes(name, stream.tell())
        limits.check_limit(name, lines - 1, limits.MAX_ROWS, "rows")
    return lines


def _find_separator(lines: Iterator[str]) -> str:
    """The one that gives the most rows of one length, and the most cells that are numbers."""
    sample, size = [], 0
    for line in islice(lines, _SAMPLE_LINES):
        if line.strip() and not line.startswith("# "):
            sample.append(line.strip(" \n")[:_SAMPLE_CHARACTERS])
            if (size := size + max(len(line), 150)) > _SAMPLE_CHARACTERS and len(sample) > 4:
                break

    def merit(separator: str) -> float:
        rows = [next(csv.reader([s], delimiter=separator, skipinitialspace=True)) for s in sample]
        parted = [cells for cells in rows if len(cells) > 1]
        alike = max([(len(rows) - len(parted)) / 2, *Counter(map(len, parted)).values()])
        numbers = sum(sum(bool(read_number(c.strip())) for c in row) / len(row) for row in parted)
        return (alike + numbers) * (0.9 if separator == " " else 1)

    return max([s for s in "\t;|" if s in "".join(sample)] + [",", " "], key=merit)


def _lines(text: IO[str], name: str, notes: list[str], guessed: bool) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, limits.MAX_LINE_LENGTH + 1), ""), 1):
        limits.check_limit(name, len(line), limits.MAX_LINE_LENGTH, "characters in a line")
        if "\0" in line:
            raise PlainfitError(
                f"Line {number} of {name} holds a NUL character; save the table as CSV UTF-8, "
                "or set ",
                Option("encoding"),
                " to the one that it has, such as utf-16-le.",
            )
        if guessed and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", line)):
            guessed = False
            notes.append(
                Sentence(
                    f"{name} is read as Western Windows text, so line {number} has {word[0]!r}; "
                    "if that looks wrong, set ",
                    Option("encoding"),
                    " to another, such as cp1250 or cp1251.",
                )
            )
        yield line.removeprefix("\ufeff")


def _rows(lines: Iterator[str], separator: str, name: str) -> Iterator[Written]:
    read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    taken: list[str] = []

    def take(line: str) -> str:
        taken.append(line := line.rstrip() + "\n" if separator == " " else line)
        return line

    start = 1
    try:
        for cells in read(map(take, lines)):
            if len(taken) > 1:  # A stray quote must not swallow the rows after it.
                next(read(taken, strict=True))
            yield start, cells, len(taken[0]) if separator == " " else 0
            start += len(taken)
            taken.clear()
    except csv.Error:
        raise PlainfitError(
            f"Line {start} of {name} opens a quote that is not closed, or has a cell of more than "
            f"{csv.field_size_limit():,} characters; close the quote or shorten the cell."
        ) from None
