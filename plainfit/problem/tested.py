"""A formula's accuracy on a table of test rows, which had no part in finding or choosing it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.formula import Formula
from plainfit.problem.problem import Problem, read_target
from plainfit.problem.rows import Rows


@dataclass(frozen=True)
class Tested:
    rows: int  # those with a target
    r2: float
    typical_error: float
    undefined: int  # rows on which the formula has no value, and the best constant stood in

    def sentence(self, name: str) -> str:
        stood_in = f" It is undefined on {self.undefined:,} of them, where a constant stood in."
        error = np.format_float_positional(self.typical_error, 3, fractional=False, trim="-")
        return (
            f"On the {self.rows:,} test rows of {name}, its R2 is {self.r2:z.3f} and its typical "
            f"error is {error}.{stood_in if self.undefined else ''}"
        )


def tested(problem: Problem, formula: Formula, X: pd.DataFrame, y: ArrayLike) -> Tested:
    objective, target = problem.objective, read_target(y, len(X))
    known = np.flatnonzero(~np.isnan(target))
    rows, values = Rows(known, target[known], np.ones(len(known))), formula.evaluate(X)[known]
    undefined = np.isnan(values)
    values = np.where(undefined, objective.neutral(problem.train), values)
    error = objective.typical(float(objective.losses(rows.target, values).mean()))
    return Tested(len(rows), objective.score(rows, values), error, int(undefined.sum()))
