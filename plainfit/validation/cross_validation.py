"""Cross-validation of a whole pipeline. It chooses the penalty, and alters no prediction."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.problem.dataset import REFIT_ROWS
from plainfit.problem.problem import Problem
from plainfit.problem.ranking import Confusion, placements
from plainfit.problem.scores import Shortfall
from plainfit.selection.select import Candidate, select
from plainfit.validation.held_out import HeldOut

PENALTIES = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 32.0, 64.0, 256.0)
_CLEAR = 1.5  # standard errors by which another penalty must beat the first
_RESAMPLES = 200


class Selection(NamedTuple):
    """What came of selecting in every fold."""

    candidates: Sequence[Sequence[Candidate]]  # of each fold
    penalty: float
    chosen: tuple[Formula, ...]  # by each fold, under that penalty
    bias: Shortfall  # of their score, from choosing the penalty by it

    @property
    def frequency(self) -> dict[str, float]:
        """The share of the folds whose model uses each column."""
        counts = Counter(name for formula in self.chosen for name in formula.variables)
        return {name: count / len(self.chosen) for name, count in counts.most_common()}


class Difference(NamedTuple):
    """By how much the first model's score is above the second's, with a 95% interval."""

    difference: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"{self.difference:+.3g} (95% interval {self.low:+.3g} to {self.high:+.3g})"


class CrossValidation:
    def __init__(self, problem: Problem) -> None:
        rows, splits = problem.train, problem.folds.splits
        self._tests = [rows[test][: REFIT_ROWS // min(len(splits), 4)] for _, test in splits]
        trains = (problem.folds.training(rows, train) for train, _ in splits)
        self.folds = [problem.on(each.sample(REFIT_ROWS)) for each in trains]
        sides = [(fold.train, test) for fold, test in zip(self.folds, self._tests, strict=True)]
        self.held_out = HeldOut(problem.loss, sides)
        self._predict = lru_cache(512)(
            lambda at, model: self.folds[at].predict(model, self._tests[at])
        )

    def predictions(self, models: Sequence[Formula]) -> Floats:
        """Each fold's model on that fold's test rows, exactly as `predict` would give them."""
        return np.concatenate([self._predict(at, model) for at, model in enumerate(models)])

    def refitted(self, fit: Callable[[Problem], Formula]) -> Floats:
        """The predictions of a model that is fitted to each fold anew."""
        pairs = zip(self.folds, self._tests, strict=True)
        return np.concatenate([fold.predict(fit(fold), test) for fold, test in pairs])

    def confusion(self, models: Sequence[Formula]) -> Confusion:
        """Of the test rows, with each fold's model at the threshold that its own rows give it."""
        each = zip(self.folds, models, self._tests, strict=True)
        counts = [fold.confusion(fold.decided(model), test) for fold, model, test in each]
        return Confusion(*np.sum(counts, axis=0).tolist())

    def select(self, candidates: Sequence[Sequence[Candidate]]) -> Selection:
        """Chooses the penalty, and measures the bias of that choice by the bootstrap.

        This is BBC-CV (Tsamardinos, Greasidou and Borboudakis, 2018): each resample of the
        held-out predictions chooses a penalty, which is scored on the rows that it left out.
        """
        models = {tuple(select(own, p).formula for own in candidates): p for p in PENALTIES[::-1]}
        chosen, held = sorted(models, key=models.__getitem__), self.held_out
        values = [held.defined(self.predictions(each)) for each in chosen]

        def by_unit(rows: Sequence[Floats]) -> Floats:
            return np.array([np.bincount(held.units, each) for each in rows], float).T

        errors = by_unit([held.errors(each) for each in values])
        best, count = int(_clearly_best(errors, np.ones((1, len(errors))))[0]), len(errors)
        bias = Shortfall()
        if len(chosen) > 1:
            draws = np.random.default_rng(0).poisson(1.0, (_RESAMPLES, count)).astype(float)
            picks, unseen = _clearly_best(errors, draws), (draws == 0) * math.e

            def excess(matrix: Floats) -> float:
                totals = unseen @ matrix
                return max(
                    float(np.mean(totals[np.arange(_RESAMPLES), picks] - totals[:, best])), 0
                )

            squared = by_unit([held.errors(each, held.loss.shown) for each in values])
            ranked = [-placements(held.rows, v, held.splits) for v in values if held.loss.outcome]
            ratio = 1 + excess(errors) / (errors[:, best].sum() or 1.0)
            bias = Shortfall(excess(squared), excess(by_unit(ranked)) if ranked else 0.0, ratio)
        return Selection(candidates, models[chosen[best]], chosen[best], bias)

    def difference(self, first: Floats, second: Floats) -> Difference:
        """In R2 or in AUC, from two models' predictions. The interval is paired, by units."""
        from scipy.special import stdtrit

        held = self.held_out
        if held.loss.outcome:
            ours, theirs = (
                placements(held.rows, held.defined(v), held.splits) for v in (first, second)
            )
            # Each pair of rows counts for both, so a row's influence is twice its share (DeLong).
            shares, spread = placements(held.rows, np.zeros(len(first)), held.splits), 2.0
        else:
            ours, theirs = (-held.errors(each, held.loss.shown) for each in (first, second))
            shares, spread = held.loss.shown.neutral_losses(held.rows), 1.0
        gain = float((ours - theirs).sum())
        parts = spread * np.bincount(
            held.units, ours - theirs - gain * shares / (shares.sum() or 1)
        )
        freedom = max(len(parts) - 1, 1)
        reach = stdtrit(freedom, 0.975) * math.sqrt(parts @ parts * len(parts) / freedom)
        return Difference(gain, gain - reach, gain + reach)


def _clearly_best(errors: Floats, draws: Floats) -> np.ndarray:
    """For each resample, the column whose paired gain over the first has the best lower bound."""
    gains = errors[:, :1] - errors
    totals, count = draws @ gains, np.maximum(draws.sum(axis=1, keepdims=True), 2)
    variances = np.maximum(draws @ gains**2 - totals**2 / count, 0) * count / (count - 1)
    return np.asarray((totals - _CLEAR * np.sqrt(variances)).argmax(axis=1))
