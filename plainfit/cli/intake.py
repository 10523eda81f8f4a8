"""Reading a command's table, and saying what was read."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from rich.cells import cell_len

from plainfit.cli.files import Reading
from plainfit.cli.terminal import printable, say
from plainfit.errors import PlainfitError, PlainfitWarning
from plainfit.formula import Column, Formula
from plainfit.formula.dates import PARTS
from plainfit.formula.notation import DECIMAL_COMMA, THOUSANDS_POINT, Notation, record, recorded
from plainfit.formula.tree import Equals, walk
from plainfit.tables import split_target
from plainfit.tables.dates import YEAR_SUFFIX, as_years
from plainfit.tables.names import fold, match_name, match_names
from plainfit.tables.numbers import GAP_MARKS, decimal_marks, read_number, tidy
from plainfit.tables.options import Options
from plainfit.tables.read import read_file
from plainfit.tables.review import (
    DATE,
    NUMBER,
    ColumnReview,
    leak_warnings,
    refuse_held_up,
    review_column,
)

_MOST_LINES = 30
_ASKED = "as you asked"
_YEAR = ("date", "year")


def read_task(
    file: Path,
    reading: Reading,
    target: str,
    inputs: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    *,
    formulas: Iterable[str] = (),
    text_target: bool = False,
) -> tuple[pd.DataFrame, pd.Series]:
    """The inputs and the target. A column that one of the `formulas` reads counts as kept."""

    def unused(names: Sequence[str]) -> set[str]:
        """Kept as written, so that a fault in them does not stop the search."""
        listed = names if inputs is None else match_names([*inputs, *(keep or ())], names)
        return {*match_names(exclude, names), *set(names) - set(listed)} - {
            match_name(target, names)
        }

    table = _read(file, reading, unused)
    target = match_name(target, table.columns)
    dropped = unused(list(table.columns))
    reviews = [review_column(column) for _, column in table.items()]
    by_variable = {f"{r.name}_{part}": r.name for r in reviews if r.kind == DATE for part in PARTS}
    by_variable |= {review.name: review.name for review in reviews}
    kept = set(match_names((by_variable.get(name, name) for name in keep or ()), table.columns))
    listed = match_names(inputs, table.columns)
    if target in listed:
        raise PlainfitError(f"{target!r} is the target, so take it out of the inputs.")
    typed = {name for text in formulas for name in Formula.parse(text).variables}
    overruled = {*kept, *listed, *(by_variable[name] for name in typed & by_variable.keys())}
    for name in sorted(overruled & dropped):
        raise PlainfitError(f"Column {name!r} is both used and left out by your flags; choose one.")

    reasons = {
        r.name: _ASKED if r.name in dropped else "" if r.name in overruled else r.left_out
        for r in reviews
        if r.name != target
    }
    used = [name for name, why in reasons.items() if not why]
    if not used and set(reasons.values()) - {_ASKED}:
        left_out = ", ".join(f"{name!r} ({why})" for name, why in list(reasons.items())[:5])
        raise PlainfitError(f"Every input is left out, as {left_out}; name one in --keep.")
    X, y = split_target(table, target, used, text_target=text_target)
    parts = {
        name: [v for v in X.columns if by_variable[v] == name] for name in used if name not in X
    }
    _show(file, len(table), reviews, reasons, parts)
    for name, warning in leak_warnings(X, y).items():
        if by_variable[name] not in kept:
            advice = "Use --exclude for that, or --keep to end this warning."
            warnings.warn(f"{warning} {advice}", PlainfitWarning, stacklevel=2)
    return X, y


def read_for_formula(
    file: Path, reading: Reading, formula: Formula
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table, with the columns that the formula ignores as written; and the formula's inputs."""
    notations = {name: n for name in formula.variables if (n := formula.notation(name))}
    numeric = {name for name in formula.variables if _is_numeric(formula, name)}

    def sources(names: Sequence[str]) -> dict[str, str]:
        """The file's column for each that the formula reads."""
        folded = {fold(name): name for name in names}
        found = {}
        for name, source in formula.sources.items():
            dates = fold(name).removesuffix(YEAR_SUFFIX)
            if name not in notations and fold(name) not in folded and dates in folded:
                found[name] = folded[dates]  # Format 1 knows a year only by its name.
            elif fold(source) not in folded and fold(name) in folded:
                found[name] = match_name(name, names)
            else:
                found[source] = match_name(source, names)
        return found

    def not_numbers(names: Sequence[str]) -> set[str]:
        found = sources(names).items()
        return set(names) - {c for name, c in found if name in numeric and fold(c) == fold(name)}

    if odd := {n: notations[n] for n in numeric & notations.keys() if _is_odd(notations[n])}:
        table = _read(file, reading, lambda names: set(names))
        cells = [table[c] for name, c in sources(list(table.columns)).items() if name in odd]
        with warnings.catch_warnings(action="ignore"):
            numbers = _read(file, _as_fitted(reading, list(odd.values()), cells), not_numbers)
        for column in set(table.columns) - not_numbers(list(table.columns)):
            table[column] = numbers[column]
    else:
        table = numbers = _read(file, reading, not_numbers)
    refuse_held_up(numbers, list(numbers.columns))
    found = sources(list(table.columns))
    inputs = {n: table[c] if fold(c) == fold(n) else as_years(table[c]) for n, c in found.items()}
    written = {name: recorded(numbers[column]) or Notation() for name, column in found.items()}
    return table, record(pd.DataFrame(inputs, table.index), written)


def _is_numeric(formula: Formula, name: str) -> bool:
    if notation := formula.notation(name):
        return notation.kind in ("number", "truth") or (notation.kind, notation.part) == _YEAR
    compared = any(isinstance(node, Equals) and node.name == name for node in walk(formula.tree))
    return not compared and not formula.columns.get(name, Column()).levels


def _is_odd(notation: Notation) -> bool:
    """Whether a few new rows may be too little to tell how to read its numbers."""
    marks = {".", ","} & dict(notation.swaps).keys()
    return not notation.source and bool(marks or set(notation.gaps) - GAP_MARKS)


def _as_fitted(reading: Reading, notations: list[Notation], cells: list[pd.Series]) -> Reading:
    """With training's marks for gaps, and its decimal mark unless the new cells prove theirs."""
    marks = {
        "," if {DECIMAL_COMMA, THOUSANDS_POINT} & set(notation.swaps) else "."
        for notation in notations
        if {".", ","} & dict(notation.swaps).keys()
    }
    distinct = (cell for column in cells for cell in column.dropna().unique())
    sure = len(marks) == 1 and not decimal_marks(map(read_number, distinct))
    # A code such as -999 is left to the formula, which applies it to its own column alone.
    words = [gap for n in notations for gap in n.gaps if gap and not read_number(gap)]
    return replace(
        reading,
        decimal=reading.decimal or (marks.pop() if sure else None),
        missing=[*(reading.missing or ()), *words],
    )


def read_whole(file: Path, reading: Reading) -> pd.DataFrame:
    return _read(file, reading, lambda names: set())


def _read(
    file: Path, reading: Reading, as_written: Callable[[Sequence[str]], set[str]]
) -> pd.DataFrame:
    options = Options(
        file.name,
        reading.encoding,
        reading.separator and reading.separator.replace(r"\t", "\t"),
        reading.decimal,
        reading.header_line,
        [tidy(name) for name in reading.names.split(",")] if reading.names else (),
        reading.sheet,
        frozenset(map(tidy, reading.missing or ())),
        lambda names: {*match_names(reading.text, names), *as_written(names)},
    )
    return read_file(file, options).table_with_warnings()


def _show(
    file: Path,
    rows: int,
    reviews: list[ColumnReview],
    reasons: dict[str, str],
    parts: dict[str, list[str]],
) -> None:
    lines = [("column", "kind", "missing", "use")]
    for review in reviews:
        why = reasons.get(review.name)
        use = "target" if why is None else f"left out: {why}" if why else "input"
        if use == "input" and review.kind == DATE:
            use = f"input, as {printable(', '.join(parts[review.name]))}"
        facts = ("", "") if why == _ASKED else (review.kind, f"{review.missing:,}")
        if len(reviews) <= _MOST_LINES or (*facts, use) != (NUMBER, "0", "input"):
            lines.append((printable(review.name)[:40], *facts, use))
    widths = [max(cell_len(line[at]) for line in lines) for at in range(3)]
    say(f"Read {rows:,} rows and {len(reviews):,} columns from {file.name}.")
    for name, kind, missing, use in lines:
        padding = " " * (widths[0] - cell_len(name))
        say(f"  {name}{padding}  {kind:{widths[1]}}  {missing:>{widths[2]}}  {use}")
    if unlisted := len(reviews) + 1 - len(lines):
        say(f"  The other {unlisted:,} are inputs that hold numbers, with none missing.")
    if set(reasons.values()) - {"", _ASKED}:
        say("To use a column that is left out, name it in --keep.")
