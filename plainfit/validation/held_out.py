"""Scores from predictions for rows that a model was not fitted to."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.problem.dataset import Dataset, joined
from plainfit.problem.losses import Loss
from plainfit.problem.ranking import auc, auc_interval
from plainfit.problem.scores import Scores

_LARGEST = 1e100  # of a prediction, only so that its loss can be squared


class HeldOut:
    """The test rows of some splits, one split after another."""

    def __init__(self, loss: Loss, splits: Sequence[tuple[Dataset, Dataset]]) -> None:
        self.loss, self.rows = loss, joined(test for _, test in splits)
        self.units = np.unique(self.rows.units, return_inverse=True)[1]
        self.splits = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
        self._constants = np.array([loss.neutral(train) for train, _ in splits])[self.splits]

    def defined(self, values: Floats) -> Floats:
        """Where a model has no value, the best constant stands in for it."""
        return np.where(np.isnan(values), self._constants, values).clip(-_LARGEST, _LARGEST)

    @np.errstate(over="ignore")
    def errors(self, values: Floats, loss: Loss | None = None) -> Floats:
        """Each row's loss. They add up to a share of the best constant's."""
        loss = loss or self.loss
        losses = self.rows.weights * loss.losses(self.rows.target, self.defined(values))
        whole = loss.neutral_losses(self.rows).sum()
        return np.minimum(losses / whole, _LARGEST) if whole else 0.0 * losses

    def scores(self, train: Scores, values: Floats) -> Scores:
        """`train`, with the scores on these rows and their 95% intervals."""
        from scipy.special import stdtrit

        loss, rows = self.loss, self.rows
        errors, neutral = self.errors(values, loss.shown), loss.shown.neutral_losses(rows)
        # The delta method, for the log of a ratio of two sums.
        shares = np.bincount(
            self.units, errors / (errors.sum() or 1) - neutral / (neutral.sum() or 1)
        )
        standard_error = math.sqrt(shares @ shares * len(shares) / max(len(shares) - 1, 1))
        reach = math.exp(min(stdtrit(max(len(shares) - 1, 1), 0.975) * standard_error, 10))
        error, mean = float(errors.sum()), loss.neutral_losses(rows).sum() / rows.weights.sum()
        scores = replace(
            train,
            validation_r2=1 - error,
            validation_low=1 - error * reach,
            validation_high=1 - error / reach,
            typical_error=loss.typical(float(self.errors(values).sum() * mean)),
        )
        if not loss.outcome:
            return scores
        area = auc(rows, values := self.defined(values), self.splits)
        low, high = auc_interval(area, rows, values, self.splits, self.units)
        return replace(scores, validation_auc=area, auc_low=low, auc_high=high)
