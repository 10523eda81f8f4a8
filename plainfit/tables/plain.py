"""Columns of bare numbers, plain texts or times, converted without a Python loop."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from plainfit.formula.operators import Floats
from plainfit.tables.layout import HEAD_ROWS
from plainfit.tables.numbers import GAP_MARKS, decimal_marks, read_number

_MANY_TEXTS = 500
_TIME = r"(-?\d{1,4} days?,? \+?)?-?\d{1,5}:[0-5]\d(:[0-5]\d(\.\d{1,9})?)?"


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
    cells, gaps = pa.array(column), GAP_MARKS | missing
    # Arrow is slow to fail, so the first cells show what is worth trying.
    head = [cell.strip() for cell in cells[:HEAD_ROWS].drop_null().to_pylist()]
    if not all(cell in gaps or read_number(cell) for cell in head[:3]):
        return None
    comma = "," in "".join(head)
    numbers = _finite(cells) if gaps.isdisjoint(head) and not (comma or missing) else None
    if numbers is None:
        cells = pc.utf8_trim_whitespace(cells)
        cells = pc.if_else(pc.is_in(cells, pa.array(sorted(gaps))), None, cells)
        comma = bool(_holding(cells, ",")) and not _holding(cells, ".")
        numbers = _finite(pc.replace_substring(cells, ",", ".") if comma else cells)
    if numbers is None:
        return None
    if pc.any(
        pc.match_substring_regex(cells.filter(pc.starts_with(cells, "0")), r"^0\d+$")
    ).as_py():
        return None
    first = _holding(cells, mark := "," if comma else ".")
    proof = next(filter(None, (decimal_marks([read_number(cell)]) for cell in first)), set[str]())
    return Plain(numbers.to_numpy(zero_copy_only=False), mark if first else None, proof)


def _finite(cells: pa.Array) -> pa.Array | None:
    try:
        numbers = cells.cast("float64")
    except pa.ArrowInvalid:
        return None
    return numbers if pc.all(pc.is_finite(numbers)).as_py() else None


def _holding(cells: pa.Array, mark: str) -> list[str]:
    """The first cells that hold the mark."""
    for part in (cells[:HEAD_ROWS], cells):
        if found := part.filter(pc.match_substring(part, mark))[:HEAD_ROWS].to_pylist():
            break
    return list(found)


def plain_texts(distinct: pd.Index) -> bool:
    """Whether there are very many, as of identifiers, and none needs tidying or may be a number."""
    if distinct.dtype != "str" or len(distinct) < _MANY_TEXTS:
        return False
    doubtful = r"[^ -~]|^ | $|^\W*\d[\d.,' ]*([eE][-+]?\d+)?-?( .*|\D*)$"
    return not pc.any(pc.match_substring_regex(pa.array(distinct), doubtful)).as_py()


def read_times(texts: pd.Series) -> pd.Series | None:
    """Clock times as `time`s. If any is a day or more, or counts days, all are durations."""
    present = texts[~texts.isin(GAP_MARKS)].dropna()
    if present.empty or not present.str.fullmatch(_TIME).all():
        return None
    short = present.str.fullmatch(r"\d+:\d\d")
    spans = pd.to_timedelta(present.mask(short, present + ":00")).reindex(texts.index)
    if present.str.contains("day|-").any() or spans.max() >= pd.Timedelta(days=1):
        return None if short.any() else spans  # 45:10 may count hours or minutes.
    return (pd.Timestamp(0) + spans).dt.time.where(spans.notna(), None)
