"""The public face of a tree: it prints, predicts, simplifies and exports."""

import math
import warnings
from collections.abc import Callable, Collection, Container, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from plainfit.errors import PlainfitError, PlainfitWarning, printable
from plainfit.formula import tree as trees
from plainfit.formula.evaluate import evaluate
from plainfit.formula.exports.json_format import from_json, to_json
from plainfit.formula.exports.to_excel import to_excel
from plainfit.formula.exports.to_python import to_python
from plainfit.formula.exports.to_sql import to_sql
from plainfit.formula.expression import Expression
from plainfit.formula.forms import Form, Grid, form_of
from plainfit.formula.inputs import (
    Column,
    Table,
    as_frame,
    leaf_values,
    lookup_places,
    outside_training,
)
from plainfit.formula.labels import Labels
from plainfit.formula.latex import with_definitions
from plainfit.formula.markup import alone
from plainfit.formula.operators import Floats, operator_names
from plainfit.formula.outcome import Outcome
from plainfit.formula.parse import parse
from plainfit.formula.plain import is_plain
from plainfit.formula.render import name_text, number_text
from plainfit.formula.simplify import simplify
from plainfit.formula.sums import without_effect


class Formula(Expression):
    """An immutable expression over named columns. Two are equal when they print the same."""

    @classmethod
    def parse(cls, text: str) -> "Formula":
        """Read text such as ``2.5*rooms + log(`floor area`) + 3*(city == 'Oslo')``."""
        return cls(parse(text))

    @cached_property
    def size(self) -> int:
        """Its numbers, names, operators and functions as printed."""
        return trees.size(self._tree)

    @cached_property
    def kind(self) -> Form:
        """Its form, as the object that counts it, shows it and puts it into words."""
        return form_of(self)

    @property
    def form(self) -> str:
        """How it is written and read: "formula", "card", "tree" or "rules"."""
        return self.kind.name

    @cached_property
    def terms(self) -> int:
        """A formula's effects, a card's conditions, a tree's leaves or a list's rules."""
        return self.kind.terms(self._tree)

    @cached_property
    def operators(self) -> frozenset[str]:
        return operator_names(self._tree)

    @cached_property
    def plain(self) -> bool:
        """Whether it is a sum or a product of effects, each of one column or one pair."""
        return is_plain(self._tree)

    def fill_note(self, only: Container[str] | None = None) -> str:
        """The fills, or those of `only` some variables, as a sentence to show under the formula."""
        parts = [
            f"{name_text(name)} = {_fill_text(fill, self._columns[name])}"
            for name, fill in self.fills.items()
            if only is None or name in only
        ]
        return f"Gaps are filled with training medians: {', '.join(parts)}." if parts else ""

    def simplify(self) -> "Formula":
        if not self.kind.typeset:  # Its risks or its rows go with its conditions as they stand.
            return self
        tree = simplify(self._tree)
        return Formula(tree, self._columns, self._spread, self._outcome, (), self._labels)

    def without(self, columns: Collection[str]) -> "Formula":
        """Less the effect of just those columns. Its other numbers are not refitted."""
        return Formula(without_effect(self._tree, set(columns), self.form != "card"))

    def labelled(self, labels: Labels) -> "Formula":
        """It keeps only the labels of the columns that it reads, and of the target."""
        if not labels:
            return self
        own = labels.only([*self._variables, *self.sources.values()])
        return Formula(self._tree, self._columns, self._spread, self._outcome, self._leaf_rows, own)

    @property
    def legend(self) -> Grid:
        """What the names in a formula mean. The other forms are shown in those very words."""
        labels, rows = self._labels, []
        for name in labels.columns if self.kind.typeset else ():
            codes = "; ".join(f"{code} = {said}" for code, said in labels.codes(name).items())
            meaning = labels.meaning(name) * (labels.meaning(name) != name)
            rows.append((name, "; ".join(filter(None, [meaning, codes]))))
        return Grid(("Column", "Meaning"), tuple(rows))

    def evaluate(self, table: Table) -> Floats:
        """`predict`, without its warnings."""
        frame = as_frame(table)
        return evaluate(
            self._tree,
            lambda leaf: leaf_values(leaf, frame, self._columns),
            len(frame),
            lambda lookup: lookup_places(lookup, frame, self._columns),
        )

    def predict(self, table: Table) -> Floats:
        """One value for each row, NaN where it is undefined. Columns are matched by name."""
        frame = as_frame(table)
        values = self.evaluate(frame)
        beyond = {n: outside_training(frame, n, c) for n, c in self._columns.items()}
        names = [repr(name) for name, rows in beyond.items() if rows.any()]
        if names:
            rows = np.any(list(beyond.values()), axis=0)
            _warn(rows, f"outside the training range of {', '.join(names)}")
        if np.isnan(values).any():
            _warn(np.isnan(values), "left empty, because the formula is undefined there")
        return values

    def predict_interval(self, table: Table, level: float = 0.9) -> Floats:
        """A low and a high for each row, between which that share of new targets falls."""
        if self._spread is None:
            raise PlainfitError(
                "This formula carries no interval. One does if Plainfit fitted or assessed it for "
                "a numeric target, on more rows than it has constants; fit it again."
            )
        frame = as_frame(table)
        if (width := self.width) and not _has_columns(width, frame):
            warnings.warn(
                f"The interval's width follows {width.variables[0]!r}, which the table lacks, so "
                "it holds its share only of all rows together.",
                PlainfitWarning,
                stacklevel=2,
            )
        return self._spread.interval(self.predict(frame), level, self.widths(frame))

    @cached_property
    def width(self) -> "Formula | None":
        """The factor by which one column widens or narrows its intervals, if any does."""
        if not (self._spread and (tree := self._spread.width)):
            return None
        return Formula(tree, dict.fromkeys(trees.variables(tree), self._spread.column))

    def widths(self, frame: Table) -> Floats | float:
        """That factor on each row, or 1 if the frame lacks its column."""
        return self.width.evaluate(frame) if self.width and _has_columns(self.width, frame) else 1.0

    def predict_proba(self, table: Table) -> Floats:
        """For each row, the probability of the class `outcome.positive`."""
        return self._own_outcome().probability(self.predict(table))

    def predict_class(self, table: Table) -> np.ndarray[Any, Any]:
        """For each row, the name of its class."""
        return self._own_outcome().classes(self.predict_proba(table))

    def with_threshold(self, threshold: float) -> "Formula":
        """The same formula, which calls a row positive if its probability is above this."""
        outcome = replace(self._own_outcome(), threshold=threshold)
        return Formula(self._tree, self._columns, None, outcome, self._leaf_rows, self._labels)

    def to_card(self) -> str:
        """The conditions with their points, and the table of risks, as plain text."""
        if not self.is_card:
            raise PlainfitError("This formula is no card; fit a classifier with points=True.")
        return self.to_text()

    def to_text(self) -> str:
        """As people read it: a tree is indented, and rules and cards are tables."""
        lines = self.kind.lines(self) or [self.shown.text, *self.shown.lines]
        return "\n".join([*[self._labels.title, ""] * bool(self._labels.title), *lines])

    def _own_outcome(self) -> Outcome:
        if self._outcome is None:
            raise PlainfitError("This formula predicts a number, and not a class; use predict.")
        return self._outcome

    def to_latex(self) -> str:
        return with_definitions(self.shown)

    def to_sympy(self) -> Any:
        from plainfit.formula.exports.to_sympy import to_sympy  # SymPy is slow to import.

        return to_sympy(self)

    def to_python(self, name: str = "predict") -> str:
        return to_python(self, name)

    def to_excel(self, cells: Mapping[str, str] | None = None, output: str = "value") -> str:
        """A classifier also has the outputs "probability" and "class"."""
        return to_excel(self, cells, output)

    def to_sql(self, dialect: str | None = None, output: str = "value") -> str:
        """For "postgres", "mysql", "sqlite", "duckdb", "sqlserver" or "bigquery"."""
        return to_sql(self, dialect, output)

    def to_json(self) -> str:
        return self._json

    @cached_property
    def _json(self) -> str:
        """A service sends the same formula again for each person."""
        return to_json(self)

    @classmethod
    def from_json(cls, text: str) -> "Formula":
        return cls(*from_json(text))

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Formula":
        try:
            return cls.from_json(Path(path).read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise PlainfitError(f"{path} is not a saved formula, which is UTF-8 JSON.") from None

    def __repr__(self) -> str:
        return f"Formula({self._text!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __deepcopy__(self, memo: object) -> "Formula":
        return self

    def __reduce__(self) -> tuple[Callable[[str], "Formula"], tuple[str]]:
        # A pickle holds the versioned format, so it outlives changes to this class.
        return Formula.from_json, (self.to_json(),)

    def _repr_html_(self) -> str:
        return alone(self, self.legend)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text("\n".join(map(printable, self.to_text().split("\n"))))


def _fill_text(fill: float, seen: Column) -> str:
    """To a thousandth of the column's range, and in four digits at least."""
    spread = (seen.high or 0.0) - (seen.low or 0.0)
    if fill % 1 == 0 or not spread:
        return number_text(fill)
    decimals = 3 - math.floor(math.log10(min(abs(fill), spread)))
    return number_text(round(fill, max(decimals, 0)))


def _has_columns(formula: Formula, frame: Table) -> bool:
    names = set(map(str, frame.columns))
    return all(names & {name, source} for name, source in formula.sources.items())


def _warn(rows: np.ndarray[Any, Any], what: str) -> None:
    count = int(rows.sum())
    message = (
        f"{count:,} of {len(rows):,} rows {'is' if count == 1 else 'are'} {what} "
        f"(first at row {int(rows.argmax()) + 1:,})."
    )
    warnings.warn(message, PlainfitWarning, stacklevel=3)
