"""From a file to a DataFrame with numbers as numbers."""

import gzip
import io
import os
import warnings
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, cast

import pandas as pd

from plainfit.errors import PlainfitError, PlainfitWarning
from plainfit.tables import limits
from plainfit.tables.convert import convert
from plainfit.tables.formats import find_reader
from plainfit.tables.layout import Aside
from plainfit.tables.names import match_names
from plainfit.tables.numbers import tidy
from plainfit.tables.options import Options

Source = str | os.PathLike[str] | IO[bytes]

_MOST_NOTES = 30


class ReadFile(NamedTuple):
    table: pd.DataFrame
    notes: list[str]
    sheets: list[str]
    lines: pd.Index  # where each row of the table is in the file
    cells: pd.DataFrame  # the table as the file wrote it

    def table_with_warnings(self, asides: bool = True) -> pd.DataFrame:
        for note in self.notes:
            if asides or not isinstance(note, Aside):
                warnings.warn(note, PlainfitWarning, stacklevel=3)
        return self.table


def read_table(
    source: Source,
    *,
    name: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_line: int | None = None,
    names: Sequence[str] = (),
    sheet: str | None = None,
    missing: Collection[str] = (),
    text: Collection[str] = (),
) -> pd.DataFrame:
    """Read CSV or its relatives, a workbook, Parquet, Stata or JSON, from a path or binary file.

    `name` is what messages call the file. `encoding`, `separator`, `decimal`, `header_line` (from
    1, or 0 for none) and `sheet` are found from the content unless given. `names` replaces the
    header's. `missing` lists further values that mark a gap. `text` names the columns to keep as
    written.

    What cannot be read in one way only raises PlainfitError. What was left out or may be a
    mistake is told in a PlainfitWarning.
    """
    options = Options(
        name or _name(source),
        encoding,
        separator,
        decimal,
        header_line,
        _texts(names),
        sheet,
        frozenset(_texts(missing)),
        partial(match_names, _texts(text)),
    )
    return read_file(source, options).table_with_warnings(asides=False)


def read_file(source: Source, options: Options) -> ReadFile:
    notes: list[str] = []
    with _open(source, options.name) as stream:
        reader = find_reader(stream.read(2048), options.name)
        stream.seek(0)
        grid = reader(stream, options, notes)
    table, cells = convert(grid, options, notes)
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more remarks like these."]
    lines = table.index.rename(table.index.name or "line")
    table.index = cells.index = pd.RangeIndex(len(table))
    return ReadFile(table, notes, grid.sheets, lines, cells)


def _texts(values: Collection[str]) -> tuple[str, ...]:
    return tuple(tidy(str(v)) for v in ([values] if isinstance(values, str) else values))


def _name(source: Source) -> str:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return (Path(path).name if isinstance(path, str | os.PathLike) else "") or "the file"


@contextmanager
def _open(source: Source, name: str) -> Iterator[IO[bytes]]:
    """The content, unzipped if gzipped, as a stream that can be read more than once."""
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            try:
                stream: IO[bytes] = stack.enter_context(open(os.path.expanduser(source), "rb"))
            except OSError as error:
                raise PlainfitError(
                    f"Cannot open {os.fspath(source)} ({error.strerror}); check the path."
                ) from None
        elif hasattr(source, "read") and isinstance(source.read(0), bytes):
            stream = source
        else:
            raise PlainfitError("Give read_table a path, or a file opened in binary mode ('rb').")
        if not stream.seekable():
            stream = io.BytesIO(stream.read(limits.MAX_BYTES + 1))
        limits.check_bytes(name, stream.seek(0, os.SEEK_END))
        stream.seek(0)
        start = stream.read(4)
        stream.seek(0)
        if start.startswith(b"\x1f\x8b"):
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
        try:
            yield stream
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise PlainfitError(f"{name} is a damaged gzip file; get a whole copy.") from None
