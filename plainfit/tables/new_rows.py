"""Reading a file of new rows in the way that some formulas' training rows were read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from plainfit.formula import Column, Formula
from plainfit.formula.notation import DECIMAL_COMMA, THOUSANDS_POINT, Notation, record, recorded
from plainfit.formula.tree import Equals, walk
from plainfit.tables.dates import YEAR_SUFFIX, as_years
from plainfit.tables.names import fold, match_name
from plainfit.tables.numbers import GAP_MARKS, decimal_marks, read_number, tidy
from plainfit.tables.options import Options
from plainfit.tables.read import ReadFile, Source, read_file
from plainfit.tables.review import refuse_held_up

_YEAR = ("date", "year")


class NewRows(NamedTuple):
    file: ReadFile  # its table has the columns that the formulas ignore as they were written
    inputs: pd.DataFrame


def read_new_rows(
    source: Source, options: Options, formulas: Sequence[Formula], target: str = ""
) -> NewRows:
    """A `target` is read as usual, and not kept as written."""
    users = {name: formula for formula in formulas for name in formula.variables}
    notations = {name: n for name, formula in users.items() if (n := formula.notation(name))}
    numeric = {name for name, formula in users.items() if _is_numeric(formula, name)}

    def read(options: Options, as_written: Callable[[Sequence[str]], set[str]]) -> ReadFile:
        text = options.text
        return read_file(source, replace(options, text=lambda n: {*text(n), *as_written(n)}))

    def sources(names: Sequence[str]) -> dict[str, str]:
        """The file's column for each that the formulas read."""
        folded = {fold(name): name for name in names}
        found = {}
        for name, origin in (pair for formula in formulas for pair in formula.sources.items()):
            dates = fold(name).removesuffix(YEAR_SUFFIX)
            if name not in notations and fold(name) not in folded and dates in folded:
                found[name] = folded[dates]  # Format 1 knows a year only by its name.
            elif fold(origin) not in folded and fold(name) in folded:
                found[name] = match_name(name, names)
            else:
                found[origin] = match_name(origin, names)
        return found

    def not_numbers(names: Sequence[str]) -> set[str]:
        found = sources(names).items()
        wanted = {c for name, c in found if name in numeric and fold(c) == fold(name)}
        return set(names) - wanted - {target and match_name(target, names)}

    if odd := {n: notations[n] for n in numeric & notations.keys() if _is_odd(notations[n])}:
        table = (file := read(options, set)).table
        cells = [table[c] for name, c in sources(list(table.columns)).items() if name in odd]
        numbers = read(_as_fitted(options, list(odd.values()), cells), not_numbers).table
        for column in set(table.columns) - not_numbers(list(table.columns)):
            table[column] = numbers[column]
    else:
        table = numbers = (file := read(options, not_numbers)).table
    refuse_held_up(numbers, list(numbers.columns))
    found = sources(list(table.columns))
    inputs = {n: table[c] if fold(c) == fold(n) else as_years(table[c]) for n, c in found.items()}
    written = {name: recorded(numbers[column]) or Notation() for name, column in found.items()}
    return NewRows(file, record(pd.DataFrame(inputs, table.index), written))


def _is_numeric(formula: Formula, name: str) -> bool:
    if notation := formula.notation(name):
        return notation.kind in ("number", "truth") or (notation.kind, notation.part) == _YEAR
    compared = any(isinstance(node, Equals) and node.name == name for node in walk(formula.tree))
    return not compared and not formula.columns.get(name, Column()).levels


def _is_odd(notation: Notation) -> bool:
    """Whether a few new rows may be too little to tell how to read its numbers."""
    marks = {".", ","} & dict(notation.swaps).keys()
    return not notation.source and bool(marks or set(notation.gaps) - GAP_MARKS)


def _as_fitted(options: Options, notations: list[Notation], cells: list[pd.Series]) -> Options:
    """With training's marks for gaps, and its decimal mark unless the new cells prove theirs."""
    marks = {
        "," if {DECIMAL_COMMA, THOUSANDS_POINT} & set(notation.swaps) else "."
        for notation in notations
        if {".", ","} & dict(notation.swaps).keys()
    }
    distinct = (cell for column in cells for cell in column.dropna().unique())
    sure = len(marks) == 1 and not decimal_marks(map(read_number, distinct))
    # A code such as -999 is left to the formula, which applies it to its own column alone.
    words = {tidy(gap) for n in notations for gap in n.gaps if gap and not read_number(gap)}
    decimal = options.decimal or (marks.pop() if sure else None)
    return replace(options, decimal=decimal, missing=options.missing | words)
