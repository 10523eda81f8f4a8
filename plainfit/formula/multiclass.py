"""Three classes or more: a formula for each against the rest, used and saved together."""

import json
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit.formula.exports import multiclass
from plainfit.formula.exports.classes import LEAST_LOG_ODDS
from plainfit.formula.exports.versioned import read_document
from plainfit.formula.formula import Formula
from plainfit.formula.inputs import Table
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import chance


def against_rest(formulas: Iterable[Formula], table: Table) -> Floats:
    """A column for each formula: its own probabilities."""
    return np.array([formula.predict_proba(table) for formula in formulas]).T


def shares(chances: Floats) -> Floats:
    """Those scaled so that each row adds up to 1."""
    chances = np.maximum(chances, chance(LEAST_LOG_ODDS))
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def predicted_places(formulas: Sequence[Formula], chances: Floats) -> NDArray[np.intp]:
    """From those too, so that it rounds as the exports do. -1 where a formula is undefined."""
    scores = np.maximum(chances, chance(LEAST_LOG_ODDS)) * (multiclass.class_weights(formulas) or 1)
    return np.where(np.isnan(chances).any(axis=1), -1, scores.argmax(axis=1))


class ClassFormulas(dict[Any, Formula]):
    """Each class's formula, by its label."""

    def predict_proba(self, table: Table) -> Floats:
        return shares(against_rest(self.values(), table))

    def to_python(self) -> str:
        return multiclass.as_python([*self.values()])

    def to_sql(self, dialect: str | None = None) -> str:
        return multiclass.as_sql([*self.values()], dialect)

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(multiclass.as_json([*self.values()]), encoding="utf-8")


def read_multiclass(text: bytes) -> list[Formula] | None:
    """None if the text holds something else."""
    if b'"plainfit-classes"' not in text[:100]:
        return None
    return read_document(text, "classes", multiclass.VERSION, lambda d: _formulas(d["formulas"]))


def _formulas(documents: list[object]) -> list[Formula]:
    formulas = [Formula.from_json(json.dumps(each)) for each in documents]
    if len(formulas) < 2 or not all(formula.outcome for formula in formulas):
        raise ValueError(documents)
    return formulas
