"""The saved form of a formula: its text, and what training saw of each variable."""

import math
from typing import Any

from plainfit.formula.exports.versioned import read_document, write_document
from plainfit.formula.expression import Expression
from plainfit.formula.inputs import Column
from plainfit.formula.parse import parse
from plainfit.formula.tree import Node

VERSION = 1


def to_json(formula: Expression) -> str:
    columns = {
        name: {
            "fill": None if column.fill is None else float(column.fill),
            "low": None if column.low is None else float(column.low),
            "high": None if column.high is None else float(column.high),
            "levels": list(column.levels),
        }
        for name, column in formula.columns.items()
    }
    return write_document("formula", VERSION, {"formula": str(formula), "columns": columns})


def from_json(text: str) -> tuple[Node, dict[str, Column]]:
    return read_document(text, "formula", VERSION, _formula)


def _formula(document: dict[str, Any]) -> tuple[Node, dict[str, Column]]:
    columns = {name: _column(fields) for name, fields in document["columns"].items()}
    return parse(document["formula"]), columns


def _column(fields: dict[str, Any]) -> Column:
    levels = fields["levels"]
    if not isinstance(levels, list) or not all(isinstance(level, str) for level in levels):
        raise TypeError(levels)
    fill, low, high = (_number(fields[key]) for key in ("fill", "low", "high"))
    return Column(fill, low, high, tuple(levels))


def _number(value: Any) -> float | None:
    if value is None:
        return None
    if type(value) not in (int, float) or not math.isfinite(value):
        raise ValueError(value)
    return float(value)
