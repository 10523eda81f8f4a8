"""What calamine does not tell of a workbook: its size before it is in memory, and failed cells."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree

from plainfit.tables import limits
from plainfit.tables.numbers import SHEET_ERRORS

UNSAVED = "#UNSAVED"
Failed = dict[tuple[int, int], str]  # Each error by its line and column, from 1.

_COLUMNS = re.compile(rb' r="([A-Z]{1,9})\d+"[^>/]*>\s*<[^/]')
_ROWS = re.compile(rb' r="(\d+)"[^>/]*>(?:\s*<[^>]*/>)*+\s*<(?:\w+:)?c\b')
_SHARED = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d+)')
_FAILED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?:[^>]* t="e"[^>]*>(?:<f[^<]*(?:</f>)?)?<v>(#[^<]{1,9})<'
    rb'|(?![^>]* t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>)'
)
_RESULT = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*><f[^<]*(?:</f>)?<v>([^<]+)<')


def survey(archive: zipfile.ZipFile, title: str, name: str) -> Failed:
    """Also refuses an .xlsx sheet that is too large."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    book, links = (
        [node.attrib for node in ElementTree.fromstring(archive.read(path)).iter()]
        for path in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    [sheet] = [node for node in book if node.get("name") == title and "sheetId" in node]
    [path] = [link["Target"] for link in links if link.get("Id") in sheet.values()]
    xml = archive.read("xl/" + path.removeprefix("/").removeprefix("xl/"))
    width = max(map(_column, set(_COLUMNS.findall(xml))), default=1)
    limits.check_shape(name, max(map(int, _ROWS.findall(xml)), default=1) - 1, width)
    # A workbook stores a repeated text once, and the table stores it each time.
    texts = b"".join(archive.read(path) for path in archive.namelist() if "sharedStrings" in path)
    lengths = [len(text) for text in re.split(rb"<(?:\w+:)?si\b", texts)[1:]]
    limits.check_bytes(name, sum(lengths[int(match[1])] for match in _SHARED.finditer(xml)))
    failed = _FAILED.findall(xml) if b"<f" in xml or b't="e"' in xml else []
    # XlsxWriter gives every formula the result 0, and asks for all to be worked out on opening.
    if any(node.get("fullCalcOnLoad") in ("1", "true") for node in book):
        results = _RESULT.findall(xml)
        worked_out = {at for at, _, value in results if value != b"0"}
        failed += [(at, line, b"") for at, line, _ in results if at not in worked_out]
    return {(int(line), _column(at)): error.decode() or UNSAVED for at, line, error in failed}


def survey_xls(stream: IO[bytes], title: str) -> Failed:
    import xlrd

    stream.seek(0)
    book = xlrd.open_workbook(file_contents=stream.read(), logfile=io.StringIO(), on_demand=True)
    return {
        (line, column): xlrd.error_text_from_code[cell.value]
        for line, row in enumerate(book.sheet_by_name(title).get_rows(), 1)
        for column, cell in enumerate(row, 1)
        if cell.ctype == xlrd.XL_CELL_ERROR
    }


def survey_ods(xml: bytes, name: str) -> list[Failed]:
    """For each sheet. Also refuses one that is too large."""
    sheets: list[Failed] = []
    for sheet in re.split(rb"<table:table[ >]", xml):
        width = size = 0
        sheets.append(failed := {})
        for line, rows, row in _filled(sheet, rb"<table:table-row"):
            for column, columns, cell in _filled(row, rb"<table:(?:covered-)?table-cell"):
                width, size = max(width, column), size + rows * columns * len(cell)
                if found := re.search(rb'value-type="error"[^>]*>\s*<text:p>([^<]*)', cell):
                    known = (error := found[1].decode()) in {*SHEET_ERRORS, "#N/A"}
                    failed[line, column] = error if known else "#VALUE!"
            limits.check_shape(name, line - 1, width)
            limits.check_bytes(name, size)
    return sheets[1:]


def _filled(xml: bytes, tag: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Where each row or cell with a value ends, how often it is repeated, and its text."""
    end = 0
    for part in re.split(tag, xml)[1:]:
        repeats = int(found[1]) if (found := re.match(rb'[^>]*-repeated="(\d+)', part)) else 1
        end += repeats
        if b"value-type" in part:
            yield end, repeats, part


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
