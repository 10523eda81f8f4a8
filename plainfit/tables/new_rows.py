"""Reading a file of new rows in the way that some formulas' training rows were read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from plainfit.formula import Column, Formula
from plainfit.formula.notation import Notation, record, recorded
from plainfit.formula.tree import Equals, unfold
from plainfit.tables.dates import YEAR_SUFFIX, as_years
from plainfit.tables.names import fold, match_name
from plainfit.tables.options import Options
from plainfit.tables.read import ReadFile, Source, read_file
from plainfit.tables.review import refuse_held_up


class NewRows(NamedTuple):
    file: ReadFile  # its table has the columns that the formulas ignore as they were written
    inputs: pd.DataFrame


def read_new_rows(
    source: Source, options: Options, formulas: Sequence[Formula], target: str = ""
) -> NewRows:
    """A `target` is read as usual, and not kept as written.

    The column that an interval's width follows is read too, if the file has it.
    """
    widths = [formula.width for formula in formulas if formula.width]
    users = {name: formula for formula in (*widths, *formulas) for name in formula.variables}
    notations = {name: n for name, formula in users.items() if (n := formula.notation(name))}
    numeric = {name for name, formula in users.items() if _is_numeric(formula, name)}

    def sources(names: Sequence[str]) -> dict[str, str]:
        """The file's column for each that the formulas read."""
        folded = {fold(name): name for name in names}
        found = {}
        given = (w for w in widths if all(fold(x) in folded for x in w.sources.values()))
        for name, origin in (
            pair for formula in (*formulas, *given) for pair in formula.sources.items()
        ):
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
        return {*options.text(names), *set(names) - wanted - {target and match_name(target, names)}}

    fitted = {fold(name): notations[name] for name in numeric & notations.keys()}
    table = (file := read_file(source, replace(options, text=not_numbers, fitted=fitted))).table
    refuse_held_up(table, list(table.columns))
    found = sources(list(table.columns))
    inputs = {n: table[c] if fold(c) == fold(n) else as_years(table[c]) for n, c in found.items()}
    written = {name: recorded(table[column]) or Notation() for name, column in found.items()}
    return NewRows(file, record(pd.DataFrame(inputs, table.index), written))


def _is_numeric(formula: Formula, name: str) -> bool:
    if notation := formula.notation(name):
        return notation.numeric
    compared = any(isinstance(node, Equals) and node.name == name for node in unfold(formula.tree))
    return not compared and not formula.columns.get(name, Column()).levels
