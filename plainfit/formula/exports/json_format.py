"""The saved form of a formula: its text, and what training saw of each variable."""

import math
from dataclasses import replace
from typing import Any

from plainfit.formula.card import read_card, totals
from plainfit.formula.conditionals import outcomes
from plainfit.formula.exports.versioned import read_document, write_document
from plainfit.formula.expression import Expression
from plainfit.formula.inputs import Column
from plainfit.formula.labels import Labels
from plainfit.formula.notation import Notation
from plainfit.formula.outcome import Outcome
from plainfit.formula.parse import parse
from plainfit.formula.render import render
from plainfit.formula.spread import Spread
from plainfit.formula.tree import Node

VERSION = 3

Parts = tuple[Node, dict[str, Column], Spread | None, Outcome | None, tuple[int, ...], Labels]


def to_json(formula: Expression) -> str:
    columns = {name: _fields(column) for name, column in formula.columns.items()}
    fields: dict[str, object] = {"formula": str(formula), "columns": columns}
    if spread := formula.spread:
        own = {key: value for key, value in vars(spread).items() if key not in ("width", "column")}
        width = spread.width and {"width": render(spread.width), "column": _fields(spread.column)}
        fields["spread"] = own | (width or {})
    if formula.outcome:
        fields["outcome"] = formula.outcome.to_fields()
    if formula.leaf_rows:
        fields["leaf_rows"] = list(formula.leaf_rows)
    if formula.labels:
        fields["labels"] = formula.labels.to_fields()
    return write_document("formula", VERSION, fields)


def _fields(column: Column) -> dict[str, Any]:
    fields: dict[str, Any] = {
        key: None if (value := getattr(column, key)) is None else float(value)
        for key in ("fill", "low", "high")
    }
    fields["levels"] = list(column.levels)
    # Later fields are optional, so that version 1 is read in the same way.
    if column.rare:
        fields["rare"] = column.rare
    if column.notation:
        fields["notation"] = column.notation.to_fields()
    return fields


def from_json(text: str) -> Parts:
    return read_document(text, "formula", VERSION, _formula)


def _formula(document: dict[str, Any]) -> Parts:
    columns = {name: _column(fields) for name, fields in document["columns"].items()}
    spread = _spread(document["spread"]) if "spread" in document else None
    tree = parse(document["formula"])
    outcome = Outcome.from_fields(document["outcome"]) if "outcome" in document else None
    if outcome and outcome.risks:
        lines = read_card(tree)
        if lines is None or totals(lines) != [total for total, _ in outcome.risks]:
            raise ValueError(outcome)
    rows = tuple(document.get("leaf_rows", ()))
    if rows and [type(count) for count in rows] != [int for _ in outcomes(tree)]:
        raise ValueError(rows)
    labels = Labels.from_fields(document["labels"]) if "labels" in document else Labels()
    return tree, columns, spread, outcome, rows, labels


def _spread(fields: dict[str, Any]) -> Spread:
    misses, values, scales = (tuple(fields[key]) for key in ("misses", "values", "scales"))
    floor, ceiling = _number(fields["floor"]), _number(fields.get("ceiling"))
    spread = Spread(misses, values, scales, floor, ceiling, bool(fields.get("whole")))
    if "width" not in fields:
        return spread
    return replace(spread, width=parse(fields["width"]), column=_column(fields["column"]))


def _column(fields: dict[str, Any]) -> Column:
    levels = fields["levels"]
    if not isinstance(levels, list) or not all(isinstance(level, str) for level in levels):
        raise TypeError(levels)
    fill, low, high = (_number(fields[key]) for key in ("fill", "low", "high"))
    notation = Notation.from_fields(fields["notation"]) if "notation" in fields else None
    return Column(fill, low, high, tuple(levels), int(fields.get("rare", 0)), notation)


def _number(value: Any) -> float | None:
    if value is None:
        return None
    if type(value) not in (int, float) or not math.isfinite(value):
        raise ValueError(value)
    return float(value)
