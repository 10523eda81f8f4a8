"""Reading a command's table, and saying what was read."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd
from rich.cells import cell_len

from plainfit.cli.files import Reading
from plainfit.cli.terminal import printable, say
from plainfit.errors import PlainfitError, PlainfitWarning
from plainfit.formula import Formula
from plainfit.formula.tree import Equals, walk
from plainfit.tables import split_target
from plainfit.tables.dates import YEAR_SUFFIX, as_years
from plainfit.tables.names import fold, match_name, match_names
from plainfit.tables.numbers import tidy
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
    by_variable = {review.variable: review.name for review in reviews}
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
    _show(file, len(table), reviews, reasons)
    for name, warning in leak_warnings(X, y).items():
        if by_variable[name] not in kept:
            advice = "Use --exclude for that, or --keep to end this warning."
            warnings.warn(f"{warning} {advice}", PlainfitWarning, stacklevel=2)
    return X, y


def read_for_formula(
    file: Path, reading: Reading, formula: Formula
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table, with the columns that the formula ignores as written; and the formula's inputs."""
    texts = {node.name for node in walk(formula.tree) if isinstance(node, Equals)}
    texts |= {name for name, column in formula.columns.items() if column.levels}

    def sources(names: Sequence[str]) -> dict[str, str]:
        """Each variable's column. A variable of years may come from a column of dates."""
        dates = {fold(name + YEAR_SUFFIX): name for name in names}
        derived = dates.keys() - set(map(fold, names))
        return {
            name: dates[fold(name)] if fold(name) in derived else match_name(name, names)
            for name in formula.variables
        }

    def not_numbers(names: Sequence[str]) -> set[str]:
        found = sources(names).items()
        return set(names) - {c for name, c in found if name not in texts and fold(c) == fold(name)}

    table = _read(file, reading, not_numbers)
    refuse_held_up(table, list(table.columns))
    inputs = {
        name: table[column] if fold(column) == fold(name) else as_years(table[column])
        for name, column in sources(list(table.columns)).items()
    }
    return table, pd.DataFrame(inputs, table.index)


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


def _show(file: Path, rows: int, reviews: list[ColumnReview], reasons: dict[str, str]) -> None:
    lines = [("column", "kind", "missing", "use")]
    for review in reviews:
        why = reasons.get(review.name)
        use = "target" if why is None else f"left out: {why}" if why else "input"
        if use == "input" and review.kind == DATE:
            use = f"input, as {review.variable}"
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
