"""Three classes or more: a formula for each against the rest, used and saved together."""

import json
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from plainfit.formula.exports import several
from plainfit.formula.exports.classes import LEAST_LOG_ODDS
from plainfit.formula.exports.versioned import read_document
from plainfit.formula.formula import Formula
from plainfit.formula.inputs import Table
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import chance


def shares(formulas: Iterable[Formula], table: Table) -> Floats:
    """A column for each formula: its probabilities, scaled so that each row adds up to 1."""
    each = np.array([formula.predict_proba(table) for formula in formulas]).T
    each = np.maximum(each, chance(LEAST_LOG_ODDS))
    return np.asarray(each / each.sum(axis=1, keepdims=True))


class ClassFormulas(dict[Any, Formula]):
    """Each class's formula, by its label."""

    def predict_proba(self, table: Table) -> Floats:
        return shares(self.values(), table)

    def to_python(self) -> str:
        return several.as_python([*self.values()])

    def to_sql(self, dialect: str | None = None) -> str:
        return several.as_sql([*self.values()], dialect)

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(several.as_json([*self.values()]), encoding="utf-8")


def read_several(text: bytes) -> list[Formula] | None:
    """None if the text holds something else."""
    if b'"plainfit-classes"' not in text[:100]:
        return None
    return read_document(text, "classes", several.VERSION, lambda d: _formulas(d["formulas"]))


def _formulas(documents: list[object]) -> list[Formula]:
    formulas = [Formula.from_json(json.dumps(each)) for each in documents]
    if len(formulas) < 2 or not all(formula.outcome for formula in formulas):
        raise ValueError(documents)
    return formulas
