"""CSV and its relatives, as rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from plainfit.errors import Option, PlainfitError, Sentence
from plainfit.tables import limits
from plainfit.tables.body import Written
from plainfit.tables.layout import Grid, Layout
from plainfit.tables.numbers import read_number
from plainfit.tables.options import Options

# A table has too few words to tell one single-byte encoding from another.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_SAMPLE_BYTES, _SAMPLE_LINES, _SAMPLE_CHARACTERS = 16_000_000, 5000, 50_000
_FIRST_CHUNK, _CHUNK = 20_000, 2_000_000  # characters
_PER_COLUMN = 4000  # The fewest characters of a chunk, for each column of a wide table.
_CHARACTERS = "characters in a line"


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
        or "utf-8"
    )
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding)
    try:
        separator = options.separator or _find_separator(iter(partial(_line, text), ""))
        text.seek(0)
        guessed = not options.encoding and encoding == "cp1252"
        reader = _Reader(text, separator, options.name, notes if guessed else None)
        reader.layout = layout = Layout(reader.rows(), n_lines, options)
        return layout.grid("str", None if separator == ";" else ".", notes)
    except UnicodeError:
        raise PlainfitError(
            f"{options.name} is not {encoding} text, nor a table of a known format; save it as "
            "CSV UTF-8 or .xlsx, or set ",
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


def _line(text: IO[str]) -> str:
    return text.readline(limits.MAX_LINE_LENGTH + 1).removeprefix("\ufeff")


class _Reader:
    """Once the layout is known, Arrow parses each chunk of lines that holds nothing but data."""

    def __init__(self, text: IO[str], separator: str, name: str, notes: list[str] | None) -> None:
        """`notes` are given if the encoding is a guess."""
        self._text, self._separator, self._name, self._notes = text, separator, name, notes
        self._start, self._taken = 1, list[str]()  # The current row's first line, and its lines.
        self.layout: Layout | None = None

    def rows(self) -> Iterator[Written]:
        text = self._text
        while chunk := text.read(
            max(_CHUNK, _PER_COLUMN * self.layout.width) if self.layout else _FIRST_CHUNK
        ):
            chunk += text.readline(limits.MAX_LINE_LENGTH + 1)
            self._check(chunk)
            cells = self._parsed(chunk)
            if self.layout and cells and self.layout.take(self._start, cells):
                self._start += len(cells)
            else:
                yield from self._singly(chunk)

    def _parsed(self, chunk: str) -> pa.Table | None:
        """None unless each line is one full row, which the csv module would read the same."""
        padded = ' "' in chunk and re.search(f'(^|\n|{re.escape(self._separator)}) +"', chunk)
        if not self.layout or self._separator == " " or padded or "\ufeff" in chunk:
            return None
        content = (chunk.removesuffix("\n") + "\n").encode()
        ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n"))
        names = list(map(str, range(self.layout.width)))
        try:
            cells = arrow_csv.read_csv(
                pa.BufferReader(content),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(content), column_names=names
                ),
                arrow_csv.ParseOptions(delimiter=self._separator, newlines_in_values=True),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        whole = len(cells) == len(ends) and "\n" not in cells[-1][-1].as_py()
        return cells if whole and np.diff(ends, prepend=0).max() < csv.field_size_limit() else None

    def _singly(self, chunk: str) -> Iterator[Written]:
        read = partial(csv.reader, delimiter=self._separator, skipinitialspace=True)
        taken, spaces, lines = self._taken, self._separator == " ", io.StringIO(chunk)

        def take() -> Iterator[str]:
            # A quoted cell may run on past the end of the chunk.
            while line := lines.readline() or (taken and self._check(_line(self._text))):
                limits.check_limit(self._name, len(line), limits.MAX_LINE_LENGTH, _CHARACTERS)
                line = line.removeprefix("\ufeff")
                taken.append(line := line.rstrip() + "\n" if spaces else line)
                yield line

        try:
            for cells in read(take()):
                if len(taken) > 1:  # A stray quote must not swallow the rows after it.
                    next(read(taken, strict=True))
                yield self._start, cells, len(taken[0]) if spaces else 0
                self._start += len(taken)
                taken.clear()
        except csv.Error:
            raise PlainfitError(
                f"Line {self._start} of {self._name} opens a quote that is not closed, or has a "
                f"cell of more than {csv.field_size_limit():,} characters; close the quote or "
                "shorten the cell."
            ) from None

    def _check(self, lines: str) -> str:
        def number(place: int) -> int:
            return self._start + len(self._taken) + lines.count("\n", 0, place)

        if (place := lines.find("\0")) >= 0:
            raise PlainfitError(
                f"Line {number(place)} of {self._name} holds a NUL character; save the table as "
                "CSV UTF-8, or set ",
                Option("encoding"),
                " to the one that it has, such as utf-16-le.",
            )
        if self._notes is not None and not lines.isascii():
            place = len(re.split(r"[^\0-\x7f]", lines, maxsplit=1)[0])
            word = re.findall(r"\w*[^\0-\x7f]\w*", lines[max(place - 20, 0) : place + 21])[0]
            self._notes.append(
                Sentence(
                    f"{self._name} is read as Western Windows text, so line {number(place)} has "
                    f"{word!r}; if that looks wrong, set ",
                    Option("encoding"),
                    " to another, such as cp1250 or cp1251.",
                )
            )
            self._notes = None
        return lines
