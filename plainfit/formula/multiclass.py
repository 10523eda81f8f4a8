"""Three classes or more: a formula for each against the rest, used and saved together."""

import json
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit.formula.conditionals import numbered, outcomes, shape
from plainfit.formula.exports import multiclass
from plainfit.formula.exports.classes import LEAST_LOG_ODDS
from plainfit.formula.exports.versioned import read_document
from plainfit.formula.forms import Leaf, Split, drawn, leaves_of, percent_text, text_lines
from plainfit.formula.formula import Formula
from plainfit.formula.inputs import Table
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import chance
from plainfit.formula.tree import numbers

SHARED_TREE = "Each leaf has its predicted class, with the probability of that class."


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


def shared_tree(formulas: Sequence[Formula]) -> Split | None:
    """With each leaf's class and its probability, if all the formulas have the same splits."""
    first = formulas[0]
    if shape(first.tree) == "formula" or len({numbered(each.tree) for each in formulas}) > 1:
        return None
    chances = chance(np.array([[numbers(x)[0] for x in outcomes(f.tree)] for f in formulas]).T)
    names = [each.worded.outcome.positive for each in formulas if each.worded.outcome]
    called = zip(
        leaves_of(first), predicted_places(formulas, chances), shares(chances), strict=True
    )
    leaves = (Leaf(f"{names[at]}, {percent_text(p[at])}", x.rows, p[at]) for x, at, p in called)
    return drawn(first.worded.tree, leaves)


class ClassFormulas(dict[Any, Formula]):
    """Each class's formula, by its label."""

    def predict_proba(self, table: Table) -> Floats:
        return shares(against_rest(self.values(), table))

    def to_text(self) -> str:
        """Their shared tree, or each class's own model."""
        if tree := shared_tree([*self.values()]):
            return "\n".join(text_lines(tree))
        return "\n\n".join(f"{label}:\n{each.to_text()}" for label, each in self.items())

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
