"""The notation of a column, told from its cells as written and as read."""

import re
import unicodedata
from collections.abc import Collection

import pandas as pd

from plainfit.formula.notation import DECIMAL_COMMA, FRACTION, THOUSANDS_POINT, Notation
from plainfit.tables.numbers import cell_text, read_number, tidy


def notation_of(
    written: pd.Series, read: pd.Series, missing: Collection[str], bare: bool
) -> Notation:
    """`bare` says that each cell is a gap or a number as a program would write it."""
    marks = written[read.isna()].dropna().unique() if read.hasnans else ()
    gaps = tuple(sorted({"", *missing, *(tidy(cell_text(cell)) for cell in marks)}))
    if read.dtype.kind not in "biuf":
        return Notation("text", gaps)
    if bare and written.dtype != object:
        return Notation("number", gaps)
    texts = written
    if written.dtype == object:
        texts = written.where(written.map(lambda cell: isinstance(cell, str)))
    stored = (texts.isna() & read.notna()).any()  # as numbers, in a workbook
    texts = texts[read.notna()].dropna().astype("str")
    odd = [tidy(c) for c in texts[~texts.str.fullmatch(r"[+-]?[0-9.]+([eE][+-]?[0-9]+)?")].unique()]
    if odd and odd[0].lower() in ("true", "false"):
        return Notation("truth", gaps)
    units = {
        part for r in map(read_number, odd) if r for part in re.split("(?<=^[$€£¥₹₩])", r.unit)
    }
    swaps = dict.fromkeys(sorted(units - {""}, key=lambda unit: (-len(unit), unit)), "")
    for sign in sorted(set("".join(odd)) - set("0123456789+-.,eE") - set("".join(units))):
        plain = unicodedata.normalize("NFKC", sign)
        swaps[sign] = "-" if plain in "(\u2212\u2013" else plain if plain in "0123456789.-" else ""
    for mark in ".,":
        for row in texts.index[texts.str.contains(mark, regex=False)][:1]:
            both = read_number(tidy(texts[row]))
            if both and both.point != read[row]:
                swaps.update([THOUSANDS_POINT if mark == "." else DECIMAL_COMMA])
            elif mark == ",":
                swaps[mark] = ""
    trailing = any(re.search("[0-9.][-\u2212\u2013](?![0-9])", cell) for cell in odd)
    return Notation("number", gaps, tuple(swaps.items()) or (FRACTION,) * bool(stored), trailing)
