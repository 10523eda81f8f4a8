"""What calamine does not tell of a workbook: its size before it is in memory, and failed cells."""

import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from plainfit.tables import limits

UNSAVED = "#UNSAVED"

_COLUMNS = re.compile(rb' r="([A-Z]{1,9})\d+"[^>/]*>\s*<[^/]')
_ROWS = re.compile(rb' r="(\d+)"[^>/]*>(?:\s*<[^>]*/>)*+\s*<(?:\w+:)?c\b')
_SHARED = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d+)')
_FAILED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?:[^>]* t="e"[^>]*>(?:<f[^<]*(?:</f>)?)?<v>(#[^<]{1,9})<'
    rb'|(?![^>]* t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>)'
)


def survey(archive: zipfile.ZipFile, title: str, name: str) -> dict[tuple[int, int], str]:
    """Refuse an .xlsx sheet that is too large. Give each error by its line and column, from 1."""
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
    return {(int(line), _column(at)): error.decode() or UNSAVED for at, line, error in failed}


def check_ods(xml: bytes, name: str) -> None:
    for sheet in xml.split(b"<table:table "):
        width = size = 0
        for line, rows, row in _filled(sheet, b"<table:table-row"):
            for column, columns, cell in _filled(row, b"<table:table-cell"):
                width, size = max(width, column), size + rows * columns * len(cell)
            limits.check_shape(name, line - 1, width)
            limits.check_bytes(name, size)


def _filled(xml: bytes, tag: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Where each row or cell with a value ends, how often it is repeated, and its text."""
    end = 0
    for part in xml.split(tag)[1:]:
        repeats = int(found[1]) if (found := re.match(rb'[^>]*-repeated="(\d+)', part)) else 1
        end += repeats
        if b"value-type" in part:
            yield end, repeats, part


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
