"""A formula's accuracy on a table of test rows, which had no part in finding or choosing it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.problem.classes import class_flags
from plainfit.problem.dataset import Dataset
from plainfit.problem.problem import Problem
from plainfit.problem.ranking import auc
from plainfit.problem.scores import error_name, error_text
from plainfit.problem.target import read_target, read_weights


@dataclass(frozen=True)
class Tested:
    rows: int  # those with a target
    r2: float
    typical_error: float
    undefined: int  # rows on which the formula has no value, and the best constant stood in
    auc: float | None = None  # of classes, whose typical error is the log loss

    @property
    def score(self) -> float:
        return self.r2 if self.auc is None else self.auc

    def sentence(self, name: str, loss: str, score: str) -> str:
        stood_in = f" It is undefined on {self.undefined:,} of them, where a constant stood in."
        error = error_text(self.typical_error, loss)
        first, second = f"{score} is {self.r2:z.3f}", error_name(loss)
        if self.auc is not None:
            first = "AUC is " + ("unknown" if np.isnan(self.auc) else f"{self.auc:.3f}")
            second = "log loss"
        return (
            f"On the {self.rows:,} test rows of {name}, its {first} and its {second} "
            f"is {error}.{stood_in if self.undefined else ''}"
        )


def scored_rows(target: Floats, sample_weight: ArrayLike | None) -> Dataset:
    """Those with a target and a weight. As in a fit, whole weights are counts."""
    weights = read_weights(sample_weight, target)
    weights = weights[known := np.flatnonzero(~np.isnan(target) & (weights > 0))]
    counts = np.ones(len(known)) if np.any(weights % 1) else weights
    return Dataset({}, known, target[known], weights, counts, known, known)


def tested(
    problem: Problem,
    formula: Formula,
    X: pd.DataFrame,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
) -> Tested:
    objective, outcome = problem.loss, formula.outcome or problem.loss.outcome
    target = read_target(class_flags(pd.Series(y), outcome) if outcome else y, len(X))
    rows = scored_rows(target, sample_weight)
    values = formula.evaluate(X)[rows.positions]
    values, undefined = outcome.log_odds(values) if outcome else values, np.isnan(values)
    values = np.where(undefined, objective.neutral(problem.train), values)
    error = objective.typical(
        float(np.average(objective.losses(rows.target, values), None, rows.weights))
    )
    area = auc(rows, values) if outcome else None
    count, lacking = int(rows.counts.sum()), int(rows.counts @ undefined)
    return Tested(count, objective.shown.score(rows, values), error, lacking, area)
