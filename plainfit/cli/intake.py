"""Reading a command's table, and saying what was read."""

import json
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from rich.cells import cell_len

from plainfit.cli.files import Reading
from plainfit.cli.terminal import say
from plainfit.errors import PlainfitError, PlainfitWarning, printable
from plainfit.formula import Formula
from plainfit.formula.dates import source_name, spare_trends
from plainfit.formula.notation import Notation, recorded
from plainfit.problem.options import OPTIONS
from plainfit.tables import split_target
from plainfit.tables.names import match_name, match_names
from plainfit.tables.new_rows import read_new_rows
from plainfit.tables.numbers import tidy
from plainfit.tables.options import Options
from plainfit.tables.read import read_file
from plainfit.tables.review import (
    DATE,
    NUMBER,
    ColumnReview,
    leak_warnings,
    review_column,
)
from plainfit.tables.structure import chosen, find_structure
from plainfit.tables.target import SURVIVAL, weights_of

_MOST_LINES = 30
_ASKED, _GROUPS, _WEIGHTS = "as you asked", "it names the groups", "it gives the weights"


class Task(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None
    times: pd.Series | None
    weights: pd.Series | None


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
    group: str | None = None,
    time: str | None = None,
    guess: bool = False,
    weight: str | None = None,
    exposure: str | None = None,
) -> Task:
    """With `guess`, groups and times that are not named are looked for.

    A column that one of the `formulas` reads counts as kept.
    """

    keep = [*(keep or ()), *filter(None, [weight, exposure])]

    def unused(names: Sequence[str]) -> set[str]:
        """Kept as written, so that a fault in them does not stop the search."""
        if (
            target not in names
            and len(pair := {x.strip() for x in target.split(",")}) == 2
            and pair <= {*names}
        ):
            raise PlainfitError(f"The target must be one column, and not two. {SURVIVAL}")
        listed = names if inputs is None else match_names([*inputs, *keep], names)
        return {*match_names(exclude, names), *set(names) - set(listed)} - {
            match_name(target, names)
        }

    read = read_file(file, _options(file, reading, unused))
    table = read.table_with_warnings().set_axis(read.lines)  # Doubtful rows are named by it.
    target = match_name(target, table.columns)
    dropped = unused(list(table.columns))
    reviews = [review_column(column) for _, column in table.items()]
    dated = {review.name for review in reviews if review.kind == DATE}

    def source(name: str) -> str:
        return source_name(name) if name not in table and source_name(name) in dated else name

    kept = set(match_names(map(source, keep), table.columns))
    listed = match_names(inputs, table.columns)
    if target in listed:
        raise PlainfitError(f"{target!r} is the target, so take it out of the inputs.")
    typed = {name for text in formulas for name in Formula.parse(text).variables}
    overruled = {*kept, *listed, *(name for name in map(source, typed) if name in table)}
    for name in sorted(overruled & dropped):
        raise PlainfitError(f"Column {name!r} is both used and left out by your flags; choose one.")

    named = (chosen(word, list(table.columns)) for word in (group, time))
    groups, times = find_structure(table, *named, target=target, inputs=overruled, guess=guess)
    reasons = {
        r.name: _ASKED if r.name in dropped else "" if r.name in overruled else r.left_out
        for r in reviews
        if r.name != target
    }
    reasons |= {} if groups is None else {str(groups.name): _GROUPS}
    roles = match_names([target, *filter(None, [exposure])], table.columns)
    weights = weights_of(table, weight, *roles) if weight else None
    reasons |= {} if weights is None else {str(weights.name): _WEIGHTS}
    used = [name for name, why in reasons.items() if not why]
    if not used and set(reasons.values()) - {_ASKED}:
        left_out = ", ".join(f"{name!r} ({why})" for name, why in list(reasons.items())[:5])
        raise PlainfitError(f"Every input is left out, as {left_out}; name one in --keep.")
    X, y = split_target(table, target, used, text_target=text_target)
    notations = {name: recorded(X[name]) or Notation() for name in X.columns}
    offered = X.drop(columns=[*spare_trends(notations, {*keep, *typed}.__contains__)])
    parts = {name: [v for v in offered.columns if source(v) == name] for name in {*used} - {*X}}
    _show(file, len(table), reviews, reasons, parts, roles[1:])
    for name, warning in leak_warnings(offered, y).items():
        if source(name) not in kept:
            advice = "Use --exclude for that, or --keep to end this warning."
            warnings.warn(f"{warning} {advice}", PlainfitWarning, stacklevel=2)
    return Task(X, y, groups, times, weights)


def read_for_formulas(
    file: Path, reading: Reading, formulas: Sequence[Formula], target: str = ""
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table and the inputs. Without a target, all but bare numbers is as it was written."""
    read, inputs = read_new_rows(file, _options(file, reading), formulas, target)
    table = read.table_with_warnings().copy(deep=False)
    for name, column in table.items():
        # A program reads the output, so bare numbers keep the decimal point that they were given.
        bare = all(old in ".," for old, _ in (recorded(column) or Notation()).swaps)
        if not (target or (bare and column.dtype.kind in "biuf")):
            table[name] = read.cells[name]
    return table, inputs


def read_labels(file: Path) -> object:
    """From JSON, or from a table with a row for each column."""
    if not file.is_file():
        raise PlainfitError(f"There is no file {file}; give --labels a table or a JSON file.")
    if file.suffix.lower() == ".json":
        try:
            given = json.loads(file.read_bytes())
        except ValueError as error:
            raise PlainfitError(f"{file} is not JSON: {error}.") from None
    else:
        options = replace(_options(file, Reading(), set), one_table=True)
        table = read_file(file, options).table_with_warnings().rename(columns=str.casefold)
        parts = [name for name in ("meaning", "unit", "codes") if name in table]
        if "column" not in table or not parts:
            raise PlainfitError(
                f"{file} needs the heading 'column', and any of 'meaning', 'unit' and 'codes'."
            )
        table = table.dropna(subset="column").set_index("column")[parts]
        for name in table.index[table.index.duplicated()]:
            raise PlainfitError(f"{file} has several rows for {name!r}; keep one of them.")
        given = {name: row.dropna().astype(str).to_dict() for name, row in table.iterrows()}
    return OPTIONS["labels"].check("labels", given)


def read_whole(file: Path, reading: Reading) -> pd.DataFrame:
    return read_file(file, _options(file, reading)).table_with_warnings()


def _options(
    file: Path,
    reading: Reading,
    as_written: Callable[[Sequence[str]], set[str]] = lambda names: set(),
) -> Options:
    return Options(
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


def _show(
    file: Path,
    rows: int,
    reviews: list[ColumnReview],
    reasons: dict[str, str],
    parts: dict[str, list[str]],
    exposure: Sequence[str],
) -> None:
    lines = [("column", "kind", "missing", "use")]
    for review in reviews:
        why = reasons.get(review.name)
        use = "target" if why is None else f"left out: {why}" if why else "input"
        use = "exposure" if review.name in exposure else use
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
    if set(reasons.values()) - {"", _ASKED, _GROUPS, _WEIGHTS}:
        say("To use a column that is left out, name it in --keep.")
