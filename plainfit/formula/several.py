"""Three classes or more: a formula for each against the rest, used and saved together."""

import json
from collections.abc import Sequence

import numpy as np

from plainfit.formula.exports.versioned import read_document, write_document
from plainfit.formula.formula import Formula
from plainfit.formula.inputs import Table
from plainfit.formula.operators import Floats

_VERSION = 1


def shares(formulas: Sequence[Formula], table: Table) -> Floats:
    """A column for each formula: its probabilities, scaled so that each row adds up to 1."""
    each = np.maximum(np.array([formula.predict_proba(table) for formula in formulas]).T, 1e-300)
    return np.asarray(each / each.sum(axis=1, keepdims=True))


def write_several(formulas: Sequence[Formula]) -> str:
    return write_document(
        "classes", _VERSION, {"formulas": [json.loads(each.to_json()) for each in formulas]}
    )


def read_several(text: bytes) -> list[Formula] | None:
    """None if the text holds something else."""
    if b'"plainfit-classes"' not in text[:100]:
        return None
    return read_document(text, "classes", _VERSION, lambda saved: _formulas(saved["formulas"]))


def _formulas(documents: list[object]) -> list[Formula]:
    formulas = [Formula.from_json(json.dumps(each)) for each in documents]
    if len(formulas) < 2 or not all(formula.outcome for formula in formulas):
        raise ValueError(documents)
    return formulas
