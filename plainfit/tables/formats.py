"""Telling a file's format from its first bytes."""

import json
import re
from collections.abc import Callable
from typing import IO

from plainfit.errors import PlainfitError
from plainfit.tables.delimited import read_delimited
from plainfit.tables.layout import Grid
from plainfit.tables.options import Options
from plainfit.tables.typed import read_json, read_parquet, read_stata
from plainfit.tables.workbook import read_workbook

Reader = Callable[[IO[bytes], Options, list[str]], Grid]

# Each has its reader, or else its name.
_BINARY: dict[bytes, Reader | str] = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": read_workbook,
    rb"PAR1": read_parquet,
    rb"<stata_dta>|[f-s][\x01\x02]\x01": read_stata,
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf": "an RTF document",
    rb"\$FL[23]@": "an SPSS file",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*": "a SAS file",
    rb"RD[AX][23]\n|X\n\0\0\0": "an R data file",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"SQLite format 3": "an SQLite database",
    rb"\x89HDF": "an HDF5 file",
    rb"ARROW1\0": "a Feather or Arrow file",
    rb"\x93NUMPY": "a NumPy file",
    rb"\x80[\x03-\x05][\x95c(\]}]": "a Python pickle",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "a picture",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\(\xb5/\xfd|.{257}ustar[\0 ]": "a compressed archive",
}
_TEXT: dict[str, Reader | str] = {
    r"((//|```)[^\r\n]*+\s*)*+"  # A comment or Markdown's fence may come first.
    r'(\[\s*([{\[\]]|("[^"]*"|-?[\d.]+)\s*,)|\{\s*["}])': read_json,
    r"(<[?!][^>]*>\s*)*<(!doctype html|(html|head|meta|style|body|div|table)( |>[ \r\n]*<))"
    r"|mime-version:": "a web page (HTML), whatever its name says",
    r"<\?xml|<\w[^>]*>[ \r\n]*<\w.*</": "an XML document",
}


def find_reader(start: bytes, name: str) -> Reader:
    text = start.decode(json.detect_encoding(start), "ignore").lstrip()
    found = [each for mark, each in _BINARY.items() if re.match(mark, start, re.S)]
    found += [each for mark, each in _TEXT.items() if re.match(mark, text, re.S | re.I)]
    if isinstance(reader := next(iter(found), read_delimited), str):
        raise PlainfitError(
            f"{name} is {reader}, which is not read as a table; open it in its own program and "
            "save the table as CSV or .xlsx."
        )
    return reader
