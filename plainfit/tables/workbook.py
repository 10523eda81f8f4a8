"""Excel workbooks: the sheet that holds the table, and its cells."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import IO, Any

from plainfit.errors import PlainfitError
from plainfit.tables import limits
from plainfit.tables.header import Row, numeric_places
from plainfit.tables.layout import HEAD_ROWS, Grid, arrange
from plainfit.tables.numbers import Cell, tidy
from plainfit.tables.options import Options

_SHEET_ROWS = 2**20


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
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            chosen = _choose_sheet(sheets, options, notes)
            rows = list(_rows(sheets[chosen], options.name))
    except (PlainfitError, MemoryError):
        raise
    except Exception:  # A damaged workbook fails in openpyxl, zipfile, zlib or the XML parser.
        raise PlainfitError(
            f"{options.name} is not a readable .xlsx workbook; save it again as .xlsx or CSV."
        ) from None
    width = max((len(row.cells) for row in rows), default=0)
    padded = (Row(line, [*cells, *[""] * (width - len(cells))]) for line, cells in rows)
    grid = arrange(padded, len(rows), "object", ".", options, notes)
    return replace(grid, sheets=list(sheets))


def _choose_sheet(sheets: dict[str, Any], options: Options, notes: list[str]) -> str:
    if options.sheet is not None:
        for title in sheets:  # No two titles differ in letter case alone.
            if title.casefold() == options.sheet.casefold():
                return title
        raise PlainfitError(
            f"{options.name} has no sheet {options.sheet!r}; "
            f"choose one of {', '.join(map(repr, sheets))}."
        )
    heads = {
        title: list(islice(_rows(sheet, options.name), HEAD_ROWS))
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
    }
    tables = [
        title
        for title, head in heads.items()
        if numeric_places(head[1:]) and sum(row.filled > 1 for row in head) > 2
    ]
    if len(tables) > 1:
        notes.append(f"Sheet {tables[0]!r} is read; set sheet to read {tables[1]!r} instead.")
    return tables[0] if tables else max(heads, key=lambda title: len(heads[title]))


def _rows(sheet: Any, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record a wrong extent.
    width = visited = characters = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        visited += len(values)
        if line > _SHEET_ROWS or visited > limits.MAX_CELLS:
            limits.check_limit(name, line, _SHEET_ROWS, "rows in a sheet")
            limits.check_limit(name, visited, limits.MAX_CELLS, "cells")
        if values.count(None) == len(values):
            continue
        cells = [_cell(value) for value in values]
        while cells and cells[-1] == "":
            cells.pop()
        width = max(width, len(cells))
        limits.check_shape(name, line - 1, width)
        # A workbook stores a repeated text once, and the table stores it each time.
        characters += sum(len(cell) for cell in cells if isinstance(cell, str))
        limits.check_bytes(name, characters)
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
