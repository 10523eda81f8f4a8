"""From cells as written to named columns of numbers or text."""

import json

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError, Sentence
from plainfit.formula.notation import record
from plainfit.tables.cells import Cells, StrayCellError
from plainfit.tables.header import column_names
from plainfit.tables.layout import Grid, also
from plainfit.tables.numbers import cell_text, read_number
from plainfit.tables.options import Options
from plainfit.tables.review import HELD_UP
from plainfit.tables.summaries import outsized_rows, summary_rows
from plainfit.tables.units import UNITS

_MOST_COMPARED = 12


def convert(grid: Grid, options: Options, notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table, and its cells as written. Both are indexed by the line on which a row starts."""
    if grid.body.empty:
        raise PlainfitError(f"{options.name} has a header but no rows; add rows below it.")
    places = [at for at, name in enumerate(grid.header) if name != "" or _has_cells(grid.body[at])]
    names = column_names([grid.header[at] for at in places], options, notes)
    body, texts = grid.body[places].set_axis(names, axis=1), set(options.text(names))
    columns = _judged(body, grid.usual_mark, options, notes)
    if lines := list(body.index[summary_rows(*(outline := _outline(columns)))]):
        notes.append(_about(body, lines, "is left out as a summary of the rows above."))
        body = body.drop(lines)
        outline = _outline(columns := _judged(body, grid.usual_mark, options, notes))
    if lines := list(body.index[outsized_rows(*outline)]):
        why = "is kept, but is far larger than every other row; delete it if it is a total."
        notes.append(_about(body, lines, why))

    table, held_up = {}, {}
    for name, cells in columns.items():
        try:
            column = cells.as_written() if name in texts else cells.convert()
        except StrayCellError as error:
            column, held_up[name] = cells.as_written(), [error.cell, Sentence(*error.parts)]
            notes.append(Sentence(*error.parts, " Until then that column is left out."))
        table[name] = _finished(column, options)

    unnamed, first = [grid.header[at] == "" for at in places], table[names[0]]
    numbers = first.dtype.kind == "i" and (grid.row_names or _counts_rows(first))
    if unnamed[0] and not all(unnamed) and not options.names and numbers:
        del table[names[0]]
        notes.append("The first column has no name and only numbers the rows, so it is left out.")
    elif grid.row_names:
        notes.append(f"The header is one cell short, so the rows' names are called {names[0]!r}.")
    frame = pd.DataFrame(table, copy=False)
    frame.attrs.update({HELD_UP: held_up} if held_up else {})
    if grid.units:
        units = {
            name: [cell_text(row[at]) for row in grid.units if at < len(row)]
            for at, name in zip(places, names, strict=True)
        }
        frame.attrs[UNITS] = json.dumps(units)
    notations = {n: columns[n].notation(table[n]) for n in table if n not in held_up}
    return record(frame, notations), body[list(table)]


def _judged(
    body: pd.DataFrame, usual_mark: str | None, options: Options, notes: list[str]
) -> dict[str, Cells]:
    columns = {name: Cells(name, body[name], options, notes) for name in body.columns}
    texts = set(options.text(list(columns)))
    marks = {mark for name, cells in columns.items() if name not in texts for mark in cells.marks}
    marks = marks or {mark for n in options.fitted.values() for mark in n.decimal_marks}
    for cells in columns.values():
        cells.settle(marks, usual_mark)
    return columns


def _about(body: pd.DataFrame, lines: list[int], what: str) -> str:
    start = next((cell_text(cell)[:40] for cell in body.loc[lines[:1]].values[0] if cell != ""), "")
    return f"Line {lines[0]} ({start!r}) {what}{also(lines[1:])}"


def _outline(columns: dict[str, Cells]) -> tuple[np.ndarray, np.ndarray]:
    """The numbers and labels of the first and last columns, however each is then used."""
    every, values, labels = list(columns.values()), [], []
    for cells in every[:_MOST_COMPARED] + every[_MOST_COMPARED:][-4:]:
        numbers, codes = cells.outline()
        values += [numbers] * bool(np.isfinite(numbers).any())
        # Where every row has a name of its own, no name sets a row apart.
        labels.append(codes * (codes.max() < 0.7 * len(codes) or codes.max() < 3))
    return np.transpose(values), np.array(labels, np.int32).T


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
    return column.iloc[0] in (0, 1) and bool((np.diff(column) == 1).all())
