"""From a file to a DataFrame with numbers as numbers."""

import gzip
import io
import os
import warnings
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError, PlainfitWarning
from plainfit.formula.inputs import no_such_column
from plainfit.tables import limits
from plainfit.tables.cells import Cells
from plainfit.tables.delimited import read_delimited
from plainfit.tables.layout import Grid, cell_text, column_names, tidy, without_footer
from plainfit.tables.options import Options
from plainfit.tables.workbook import read_workbook

Source = str | os.PathLike[str] | IO[bytes]


def read_table(
    source: Source,
    *,
    name: str | None = None,
    encoding: str = "utf-8",
    separator: str | None = None,
    decimal: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
    missing: Collection[str] = (),
    text: Collection[str] | Callable[[str], bool] = (),
) -> pd.DataFrame:
    """Read CSV or TSV (also gzipped) or .xlsx, from a path or a binary file.

    `name` is what messages call the file. `separator`, `decimal`, `header_line` (from 1) and
    `sheet` are found from the content unless given. `missing` lists further values that mark a
    gap. `text` names the columns to keep as written, or is a test of a column's name.

    What cannot be read in one way only raises PlainfitError. What was left out or may be a
    mistake is told in a PlainfitWarning.
    """
    text_names = frozenset() if callable(text) else _texts(text)
    options = Options(
        name or _name(source),
        encoding,
        separator,
        decimal,
        header_line,
        sheet,
        _texts(missing),
        text if callable(text) else text_names.__contains__,
    )
    notes: list[str] = []
    with _open(source, options.name) as stream:
        zipped = stream.read(4) == b"PK\x03\x04"
        stream.seek(0)
        grid = (read_workbook if zipped else read_delimited)(stream, options, notes)
    table = _convert(grid, options, notes)
    for unknown in sorted(text_names - set(table.columns)):
        raise no_such_column(unknown, table.columns)
    for note in notes:
        warnings.warn(note, PlainfitWarning, stacklevel=2)
    return table


def _texts(values: Collection[str]) -> frozenset[str]:
    return frozenset(tidy(str(v)) for v in ([values] if isinstance(values, str) else values))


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
        limits.check_limit(name, stream.seek(0, os.SEEK_END), limits.MAX_BYTES, "bytes")
        stream.seek(0)
        start = stream.read(4)
        stream.seek(0)
        if start == b"\xd0\xcf\x11\xe0":
            raise PlainfitError(
                f"{name} is an old .xls workbook or has a password; save it as plain .xlsx or CSV."
            )
        if start.startswith(b"\x1f\x8b"):
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
        try:
            yield stream
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise PlainfitError(f"{name} is a damaged gzip file; get a whole copy.") from None


def _convert(grid: Grid, options: Options, notes: list[str]) -> pd.DataFrame:
    body = pd.DataFrame({at: _tidied(grid.body[at]) for at in grid.body.columns}, copy=False)
    blank = body.isna().all(axis="columns")
    if blank.all():
        raise PlainfitError(f"{options.name} has a header but no rows; add rows below it.")
    body = without_footer(body[~blank] if blank.any() else body, notes)

    columns: dict[str, pd.Series | Cells] = {}
    for at, name in enumerate(column_names(grid.header, len(body.columns))):
        column = body[at]
        written = cell_text(grid.header[at]) if at < len(grid.header) else ""
        if not written and column.isna().all():
            continue
        if written and name.startswith(written + "_"):
            notes.append(f"The name {written!r} is repeated, so column {at + 1} is {name!r}.")
        plain = column.dtype.kind in "if"
        columns[name] = column if plain else Cells(name, column, options, notes)

    written_out = {n: c for n, c in columns.items() if isinstance(c, Cells)}
    marks = grid.marks.union(*(cells.marks for cells in written_out.values()))
    table = {}
    for name, cells in columns.items():
        if isinstance(cells, Cells):
            keep = options.is_text(name)
            cells = cells.as_written() if keep else cells.convert(marks, grid.usual_mark)
        table[name] = _whole_if_possible(cells)
    if grid.header[0] == "" and len(table) > 1 and _counts_rows(table.get("column_1")):
        del table["column_1"]
        notes.append("The first column has no name and only numbers the rows, so it is left out.")
    return pd.DataFrame(table, copy=False).reset_index(drop=True)


def _tidied(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "if":
        return column
    codes, distinct = pd.factorize(column)
    cells = [(tidy(cell) or None) if isinstance(cell, str) else cell for cell in distinct.tolist()]
    return pd.Series(np.array([*cells, None], object)[codes], column.index, dtype=object)


def _whole_if_possible(column: pd.Series) -> pd.Series:
    """12 and 12.0 are one number to a spreadsheet, so they give one type here."""
    if column.dtype.kind != "f":
        return column
    values = column.to_numpy()
    whole = (values == np.rint(values)).all() and np.abs(values).max() < 2**53
    return column.astype(np.int64) if whole else column


def _counts_rows(column: pd.Series | None) -> bool:
    if column is None or column.dtype.kind != "i":
        return False
    return column.iloc[0] in (0, 1) and bool((np.diff(column) == 1).all())
