"""Workbooks (.xlsx, .xls and .ods): the sheet that holds the table, and its cells."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import IO

import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from plainfit.errors import Option, PlainfitError, Sentence
from plainfit.tables import limits
from plainfit.tables.body import Written
from plainfit.tables.layout import Grid, Layout, read_head
from plainfit.tables.numbers import Cell, tidy
from plainfit.tables.options import Options
from plainfit.tables.sheet_xml import UNSAVED, Failed, survey, survey_ods, survey_xls

_DOCUMENTS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "Index/Document.iwa": "a Numbers or Pages document",
}


def read_workbook(stream: IO[bytes], options: Options, notes: list[str]) -> Grid:
    name, size = options.name, stream.seek(0, io.SEEK_END)
    try:
        stream.seek(0)
        archive = zipfile.ZipFile(stream) if stream.read(2) == b"PK" else None
        size = sum(member.file_size for member in archive.infolist()) if archive else size
        limits.check_limit(name, size, limits.MAX_WORKBOOK_BYTES, "bytes unpacked")
        members = archive.namelist() if archive else []
        if members and not any(re.match(r"xl/|content\.xml", path) for path in members):
            what = _DOCUMENTS.get(next((p for p in members if p in _DOCUMENTS), ""))
            raise PlainfitError(
                f"{name} is {what or f'a zip archive of {members[0]!r}'}, and no workbook; "
                "take the table out of it, and save that as CSV or .xlsx."
            )
        ods = (
            survey_ods(archive.read("content.xml"), name)
            if archive and "content.xml" in members
            else None
        )
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        sheets = {s.name: s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet}
        shown = [title for title, s in sheets.items() if s.visible == SheetVisibleEnum.Visible]

        def load(title: str, notes: list[str]) -> Iterator[Written]:
            if ods is not None:
                failed = ods[book.sheet_names.index(title)]
            else:
                failed = survey(archive, title, name) if archive else survey_xls(stream, title)
            return _rows(book, failed, name, title, notes)

        title = _choose_sheet(load, list(sheets) if options.sheet else shown, options, notes)
        rows = list(load(title, notes))
    except (PlainfitError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException:  # A damaged workbook fails in zipfile or zlib, or makes calamine panic.
        raise PlainfitError(
            f"{name} is not a readable workbook, or has a password; "
            "save it again as plain .xlsx or CSV."
        ) from None
    grid = Layout(iter(rows), len(rows), options).grid("object", ".", notes)
    return replace(grid, sheets=list(sheets))


def _choose_sheet(
    load: Callable[..., Iterator[Written]], titles: list[str], options: Options, notes: list[str]
) -> str:
    if options.sheet is not None:
        for title in titles:  # No two titles differ in letter case alone.
            if title.casefold() == options.sheet.casefold():
                return title
        raise PlainfitError(
            f"{options.name} has no sheet {options.sheet!r}; "
            f"choose one of {', '.join(map(repr, titles))}."
        )
    if len(titles) == 1:
        return titles[0]
    heads = {t: read_head(load(t, []), 0, options) for t in titles}
    tables = [t for t in titles if sum(len(r.filled) > 1 and bool(r.numbers) for r in heads[t]) > 1]
    if len(tables) > 1:
        notes.append(
            Sentence(
                f"Sheet {tables[0]!r} is read; set ",
                Option("sheet"),
                f" to read {tables[1]!r} instead.",
            )
        )
    return tables[0] if tables else max(heads, key=lambda title: len(heads[title]))


def _rows(
    book: CalamineWorkbook, failed: Failed, name: str, title: str, notes: list[str]
) -> Iterator[Written]:
    sheet = book.get_sheet_by_name(title)
    limits.check_shape(name, sheet.height - 1, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    if unsaved := [line for (line, _), error in failed.items() if error == UNSAVED]:
        notes.append(
            f"{name} has formulas with no saved value ({len(unsaved):,}, from line {unsaved[0]}), "
            "which are read as gaps; open it in a spreadsheet and save it first."
        )
    for (line, column), error in failed.items():
        if line <= len(rows) and column <= len(rows[0]):
            rows[line - 1][column - 1] = "" if error == UNSAVED else error
    for line, values in enumerate(rows, 1):
        yield line, [_cell(value) for value in values], 0


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return int(value) if abs(value) < 2**53 and value % 1 == 0 else value
    # OpenDocument writes a duration of a day or more as PT26H00M00S.
    if isinstance(value, timedelta) or re.fullmatch(r"-?PT\d{1,6}H\d+M[\d.]+S", str(value)):
        return str(pd.Timedelta(value))  # type: ignore[call-overload]
    return tidy(str(value).replace("\r\n", "\n"))
