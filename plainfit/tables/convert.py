"""From cells as written to named columns of numbers or text."""

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.tables.cells import Cells
from plainfit.tables.header import column_names
from plainfit.tables.layout import Grid
from plainfit.tables.numbers import read_number
from plainfit.tables.options import Options
from plainfit.tables.plain import Plain, plain_numbers


def convert(grid: Grid, options: Options, notes: list[str]) -> pd.DataFrame:
    if grid.body.empty:
        raise PlainfitError(f"{options.name} has a header but no rows; add rows below it.")
    places = [at for at, name in enumerate(grid.header) if name != "" or _has_cells(grid.body[at])]
    names = column_names([grid.header[at] for at in places], options, notes)
    written = {name: grid.body[at] for name, at in zip(names, places, strict=True)}

    texts = set(options.text(names))
    columns: dict[str, Plain | Cells] = {}
    for name, column in written.items():
        plain = None if name in texts else plain_numbers(column, options.missing)
        columns[name] = plain or Cells(name, column, options, notes)
    marks = set[str]().union(*(column.marks for column in columns.values()))
    file_mark = next(iter(marks)) if len(marks) == 1 else grid.usual_mark

    table = {}
    for name, cells in columns.items():
        if isinstance(cells, Plain):
            mark = options.decimal or next(iter(cells.marks), file_mark)
            if cells.mark in (None, mark):
                table[name] = _finished(pd.Series(cells.values, grid.body.index), options)
                continue
            cells = Cells(name, written[name], options, notes)
        column = cells.as_written() if name in texts else cells.convert(marks, grid.usual_mark)
        table[name] = _finished(column, options)

    unnamed = [grid.header[at] == "" for at in places]
    if unnamed[0] and not all(unnamed) and not options.names and _counts_rows(table[names[0]]):
        del table[names[0]]
        notes.append("The first column has no name and only numbers the rows, so it is left out.")
    return pd.DataFrame(table, copy=False).reset_index(drop=True)


def _has_cells(column: pd.Series) -> bool:
    return bool((column.astype("str").str.strip() != "").any())


def _finished(column: pd.Series, options: Options) -> pd.Series:
    if column.dtype.kind != "f":
        return column
    if options.missing:  # -999 marks a gap however it is written.
        readings = filter(None, map(read_number, options.missing))
        column = column.mask(
            column.isin([r.comma if r.point is None else r.point for r in readings])
        )
    # 12 and 12.0 are one number to a spreadsheet, so they give one type here.
    values = column.to_numpy()
    whole = (values == np.rint(values)).all() and np.abs(values).max() < 2**53
    return column.astype(np.int64) if whole else column


def _counts_rows(column: pd.Series) -> bool:
    if column.dtype.kind != "i":
        return False
    return column.iloc[0] in (0, 1) and bool((np.diff(column) == 1).all())
