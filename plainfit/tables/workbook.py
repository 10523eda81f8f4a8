"""Excel workbooks: the sheet that holds the table, and its cells."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.tables import limits
from plainfit.tables.layout import HEAD_ROWS, Grid, Row, find_header, numeric_places, tidy
from plainfit.tables.numbers import Cell
from plainfit.tables.options import Options


def read_workbook(stream: IO[bytes], options: Options, notes: list[str]) -> Grid:
    import openpyxl

    try:
        with zipfile.ZipFile(stream) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check_limit(options.name, size, limits.MAX_WORKBOOK_BYTES, "bytes unpacked")
        with warnings.catch_warnings():
            # It warns of styles and extensions that it would lose on saving.
            warnings.filterwarnings("ignore", module="openpyxl")
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            rows = list(_rows(_choose_sheet(book, options, notes), options.name))
    except (PlainfitError, MemoryError):
        raise
    except Exception:  # A damaged workbook fails in openpyxl, zipfile, zlib or the XML parser.
        raise PlainfitError(
            f"{options.name} is not a readable .xlsx workbook; save it again as .xlsx or CSV."
        ) from None
    header = find_header(rows[: HEAD_ROWS + (options.header_line or 0)], options, notes)
    below = [row for row in rows if row.line > header.line]
    body = pd.DataFrame([row.cells for row in below], [row.line for row in below], dtype=object)
    width = max(len(header.cells), len(body.columns))
    return Grid(header.cells, body.reindex(columns=range(width)), set(), ".")


def _choose_sheet(book: Any, options: Options, notes: list[str]) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise PlainfitError(
                f"{options.name} has no sheet {options.sheet!r}; "
                f"choose one of {', '.join(map(repr, sheets))}."
            )
        return sheets[options.sheet]
    visible = [sheet for sheet in sheets.values() if sheet.sheet_state == "visible"]
    heads = {sheet: list(islice(_rows(sheet, options.name), HEAD_ROWS)) for sheet in visible}
    tables = [
        sheet
        for sheet, head in heads.items()
        if numeric_places(head[1:]) and sum(row.filled > 1 for row in head) > 2
    ]
    if len(tables) > 1:
        notes.append(
            f"Sheet {tables[0].title!r} is read; set sheet to read {tables[1].title!r} instead."
        )
    return tables[0] if tables else max(visible, key=lambda sheet: len(heads[sheet]))


def _rows(sheet: Any, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record a wrong extent.
    width = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_cell(value) for value in values]
        while cells and cells[-1] == "":
            cells.pop()
        width = max(width, len(cells))
        limits.check_shape(name, line - 1, width)
        if cells:
            yield Row(line, cells)


def _cell(value: object) -> Cell:
    if value is None:
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return tidy(str(value))
