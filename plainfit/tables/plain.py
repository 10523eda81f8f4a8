"""Columns of bare numbers, which are most of any large table, converted without a Python loop."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from plainfit.formula.operators import Floats
from plainfit.tables.layout import HEAD_ROWS
from plainfit.tables.numbers import GAP_MARKS, decimal_marks, read_number


class Plain(NamedTuple):
    values: Floats
    mark: str | None  # The decimal mark that `values` assumes; None if no cell has one.
    marks: set[str]  # Holds that mark if the first cells prove it.


def plain_numbers(column: pd.Series, missing: frozenset[str]) -> Plain | None:
    """None unless each cell is a gap or a finite number with no thousands, unit or padding."""
    if column.dtype.kind in "iuf":
        values = column.to_numpy(float, na_value=np.nan)
        return None if np.isinf(values).any() else Plain(values, None, set())
    if column.dtype != "str":
        return None
    cells = pc.utf8_trim_whitespace(pa.array(column))
    cells = pc.if_else(pc.is_in(cells, pa.array(sorted(GAP_MARKS | missing))), None, cells)
    if pc.any(
        pc.match_substring_regex(cells.filter(pc.starts_with(cells, "0")), r"^0\d+$")
    ).as_py():
        return None
    marked = {mark: pc.match_substring(cells, mark) for mark in ".,"}
    mark = next((mark for mark, rows in marked.items() if pc.any(rows).as_py()), None)
    try:
        numbers = (pc.replace_substring(cells, ",", ".") if mark == "," else cells).cast("float64")
    except pa.ArrowInvalid:
        return None
    if not pc.all(pc.is_finite(numbers)).as_py():
        return None
    first = cells.filter(marked[mark])[:HEAD_ROWS].to_pylist() if mark else []
    proof = next(filter(None, (decimal_marks([read_number(cell)]) for cell in first)), set[str]())
    return Plain(numbers.to_numpy(zero_copy_only=False), mark, proof)
