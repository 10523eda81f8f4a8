"""What the folds' searches show: by how much a formula of each kind and size flatters itself."""

import math
from collections import Counter
from collections.abc import Sequence
from copy import copy
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.optimize import isotonic_regression

from plainfit.formula import Formula
from plainfit.formula.evaluate import Leaf
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node, Number, size
from plainfit.problem.held_out import EXACT, HeldOut
from plainfit.problem.problem import Problem
from plainfit.search.curves import sums_and_curves

_BLUR = 0.2  # in the log of the size: neighbouring sizes share their evidence


class Family(IntEnum):
    """Each is chosen from more candidates than the one before, and so has more room for luck."""

    SUM = 0
    PLAIN = 1
    TANGLED = 2


class Step(Protocol):
    """A fold's formula that beats every smaller one: among the plain, or as `best` among all."""

    @property
    def size(self) -> int: ...
    @property
    def plain(self) -> bool: ...
    @property
    def best(self) -> bool: ...
    def tree(self, leaves: Sequence[Leaf]) -> Node: ...


class _Tried(NamedTuple):
    """One fold's formula."""

    error: float  # on the rows that it was fitted to
    losses: Floats  # on those that it was not
    variables: tuple[str, ...]
    auc: float  # on the rows that it was fitted to


class Evidence:
    """Each fold's best formula of each family within each size, judged on the rows it left out."""

    def __init__(self, problem: Problem, ladders: Sequence[Sequence[Step]]) -> None:
        self._top = problem.settings.max_size
        self._formulas = [self._found(*pair) for pair in zip(problem.folds, ladders, strict=True)]
        self._auc_optimism: dict[Family, Floats] = {}
        self._weigh(HeldOut(problem, problem.folds))

    @cached_property
    def squared(self) -> "Evidence | None":
        """What the same formulas show of R2, if they were chosen by another error."""
        if self.held.squared is None:
            return None
        other = copy(self)
        other._weigh(self.held.squared)
        return other

    def _weigh(self, held: HeldOut) -> None:
        self.held, self._shortfalls = held, dict[Family, Floats]()
        self._folds = [self._try(*pair) for pair in zip(held.parts, self._formulas, strict=True)]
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
        if train_error >= 1:  # No luck makes a constant explain anything.
            flattery = max(flattery, 0.0)
        return math.log(train_error + EXACT) + float(flattery)

    def added_error(self, family: Family, size: int) -> float:
        """The smoothed shortfall. Log loss has no scale, so luck adds to it whatever its level."""
        if family not in self._shortfalls:
            each = [self.shortfall(family, other) for other in range(1, self._top + 1)]
            self._shortfalls[family] = _smoothed(np.array(each))
        return float(self._shortfalls[family][min(size, self._top) - 1])

    def auc(self, family: Family, size: int, train_auc: float) -> float:
        """The same for the AUC, which is NaN if the target is a number."""
        if math.isnan(train_auc) or (size == 1 and train_auc == 0.5):
            return train_auc
        if family not in self._auc_optimism:
            sizes = range(1, self._top + 1)
            held = [self.held.auc(self.losses(family, each)) for each in sizes]
            fitted = [np.mean([t.auc for t in self._cell(family, each)]) for each in sizes]
            self._auc_optimism[family] = _smoothed(np.subtract(fitted, held))
        flattery = self._auc_optimism[family][min(size, self._top) - 1]
        return float(np.clip(train_auc - flattery, 0, 1))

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
        return _smoothed(np.log(np.add(held, EXACT) / np.add(fitted, EXACT)))

    def _found(self, fold: Problem, ladder: Sequence[Step]) -> list[list[tuple[int, Formula]]]:
        """For each family, the fold's best formulas and their sizes."""
        found = [(r, Formula(fold.refined(r.tree(fold.inputs.leaves)))) for r in ladder]
        return [
            [(size(each.tree), Formula(each.tree)) for each in sums_and_curves(fold)],
            [(rung.size, formula) for rung, formula in found if rung.plain],
            [(rung.size, formula) for rung, formula in found if rung.best],
        ]

    def _try(self, fold: Problem, found: list[list[tuple[int, Formula]]]) -> list[list[_Tried]]:
        cuts = fold.knowledge.cuts

        @cache
        def judge(formula: Formula) -> _Tried:
            rows = fold.train[: len(fold.sample)]
            values, new = (fold.predict(formula, r).clip(*cuts) for r in (rows, fold.validation))
            score = self.held.objective.score(rows, values)
            return _Tried(
                error=1 - score if math.isfinite(score) else 1.0,
                losses=self.held.losses(fold, new),
                variables=formula.variables,
                auc=float(np.nan_to_num(fold.auc(rows, values), nan=0.5)),
            )

        constant = judge(Formula(Number(fold.objective.neutral(fold.train))))
        table = [[constant] * self._top for _ in Family]
        for row, family in zip(table, found, strict=True):
            for least, formula in sorted(family, key=lambda step: step[0]):
                row[least - 1 :] = [judge(formula)] * (self._top - least + 1)
        return table


def _smoothed(flattery: Floats) -> Floats:
    """Over the sizes from 1 up. A longer formula never flatters itself less."""
    sizes = np.arange(1, len(flattery) + 1)
    nearness = np.exp(-((np.log(sizes[:, None] / sizes) / _BLUR) ** 2) / 2) / sizes
    return np.asarray(isotonic_regression(nearness @ flattery / nearness.sum(axis=1)).x)
