"""What the folds' searches show: by how much a formula of each kind and size flatters itself."""

import math
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node, Number, size, variables
from plainfit.problem.held_out import EXACT, HeldOut
from plainfit.problem.problem import Problem
from plainfit.search.checkpoint import Rung
from plainfit.search.encoding import decode
from plainfit.search.plain_sums import plain_sums

_BLUR = 0.2  # in the log of the size: neighbouring sizes share their evidence


class Family(IntEnum):
    """Each is chosen from more candidates than the one before, and so has more room for luck."""

    SUM = 0
    PLAIN = 1
    TANGLED = 2


class _Tried(NamedTuple):
    """One fold's formula."""

    error: float  # on the rows that it was fitted to
    losses: Floats  # on those that it was not
    variables: tuple[str, ...]


class Evidence:
    """Each fold's best formula of each family within each size, judged on the rows it left out."""

    def __init__(self, problem: Problem, ladders: Sequence[Sequence[Rung]]) -> None:
        self.held = HeldOut(problem, problem.folds)
        self._top = problem.settings.max_size
        self._folds = [self._try(*pair) for pair in zip(problem.folds, ladders, strict=True)]
        self._optimism = [self._flattery(family) for family in Family]

    def losses(self, family: Family, size: int) -> Floats:
        return np.concatenate([tried.losses for tried in self._cell(family, size)])

    def log_error(self, family: Family, size: int, train_error: float, surcharge: float) -> float:
        """What to expect on new rows of a formula that the same search found on all the rows.

        The folds speak for its kind and size. Its own surcharge may show it to be riskier.
        """
        at = min(size, self._top) - 1
        easy = min(self._optimism[Family.SUM][at], 0.0)  # The held-out rows may just be easier.
        flattery = max(self._optimism[family][at], easy + surcharge)
        return math.log(train_error + EXACT) + float(flattery)

    def chosen(self, family: Family, size: int) -> dict[str, float]:
        """The share of the folds whose formula used each column."""
        counts = Counter(name for tried in self._cell(family, size) for name in tried.variables)
        return {name: count / len(self._folds) for name, count in counts.most_common()}

    def shortfall(self, family: Family, size: int) -> float:
        """The error on new rows less that on the fitted rows."""
        fitted = np.mean([tried.error for tried in self._cell(family, size)])
        return self.held.error(self.losses(family, size)) - float(fitted)

    def _cell(self, family: Family, size: int) -> list[_Tried]:
        return [fold[family][min(size, self._top) - 1] for fold in self._folds]

    def _flattery(self, family: Family) -> Floats:
        """For each size, the log of the error on new rows over that on the fitted rows."""
        sizes = np.arange(1, self._top + 1)
        held = [self.held.error(self.losses(family, size)) for size in sizes.tolist()]
        fitted = [np.mean([t.error for t in self._cell(family, size)]) for size in sizes.tolist()]
        raw = np.log(np.add(held, EXACT) / np.add(fitted, EXACT))
        nearness = np.exp(-((np.log(sizes[:, None] / sizes) / _BLUR) ** 2) / 2) / sizes
        # A longer formula never flatters itself less.
        return np.asarray(isotonic_regression(nearness @ raw / nearness.sum(axis=1)).x)

    def _try(self, fold: Problem, ladder: Sequence[Rung]) -> list[list[_Tried]]:
        def judge(tree: Node) -> _Tried:
            rows = fold.train[: len(fold.sample)]
            score = fold.objective.score(rows, fold.predict(tree, rows))
            losses = self.held.losses(fold, fold.predict(tree, fold.validation))
            return _Tried(1 - score if math.isfinite(score) else 1.0, losses, variables(tree))

        found = [(r, judge(fold.refined(decode(r.program, fold.inputs.leaves)))) for r in ladder]
        steps = (
            [(size(each.tree), judge(each.tree)) for each in plain_sums(fold)],
            [(rung.size, tried) for rung, tried in found if rung.plain],
            [(rung.size, tried) for rung, tried in found if rung.best],
        )
        constant = judge(Number(fold.objective.neutral(fold.train)))
        table = [[constant] * self._top for _ in Family]
        for row, family in zip(table, steps, strict=True):
            for least, tried in sorted(family, key=lambda step: step[0]):
                row[least - 1 :] = [tried] * (self._top - least + 1)
        return table
