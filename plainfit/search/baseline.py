"""Linear regression on every input: the score that a formula has to justify itself against."""

from dataclasses import dataclass

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.tree import size
from plainfit.problem.inputs import Inputs
from plainfit.problem.rows import Rows

_VALUES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Baseline:
    size: int
    train_r2: float
    validation_r2: float


def linear_baseline(inputs: Inputs, train: Rows, validation: Rows) -> Baseline:
    """Solved from the normal equations, a block of rows at a time, so no table is copied whole."""
    block = _VALUES_AT_ONCE // (len(inputs.leaves) + 1)

    def raw(rows: Rows) -> Floats:
        return np.array(
            [np.ones(len(rows)), *(inputs.values(leaf, rows) for leaf in inputs.leaves)]
        )

    def blocks(rows: Rows) -> list[Rows]:
        return [rows[start : start + block] for start in range(0, max(len(rows), 1), block)]

    centre = raw(train[:block]).mean(axis=1, keepdims=True)
    centre[0] = 0.0
    gram, pull, mean = np.zeros((len(centre), len(centre))), np.zeros(len(centre)), train.mean
    for rows in blocks(train):
        design = raw(rows) - centre
        gram += (design * rows.weights) @ design.T
        pull += design @ (rows.weights * (rows.target - mean))
    scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1.0))
    weights = np.linalg.lstsq(gram / np.outer(scale, scale), pull / scale, rcond=1e-12)[0] / scale

    def r2(rows: Rows) -> float:
        return rows.r2(np.concatenate([mean + weights @ (raw(b) - centre) for b in blocks(rows)]))

    return Baseline(1 + sum(size(leaf) + 3 for leaf in inputs.leaves), r2(train), r2(validation))
