"""Rows that models were judged on without having seen them, and what their losses say."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.problem.objective import Objective
from plainfit.problem.problem import Problem
from plainfit.problem.ranking import Tally, auc, auc_interval
from plainfit.problem.rows import Rows
from plainfit.problem.scores import Scores

EXACT = 1e-8  # rounding leaves about this share of the variance unexplained in an exact fit


class HeldOut:
    """The validation rows of some parts, one part after another.

    An error is a loss as a share of the best constant's, so 1 less the score.
    """

    def __init__(
        self, problem: Problem, parts: Sequence[Problem], objective: Objective | None = None
    ) -> None:
        self.parts, self.objective = parts, objective or problem.objective
        # The same rows by squared error, if the objective is another.
        shown = self.objective.shown
        self.squared = None if shown is self.objective else HeldOut(problem, parts, shown)
        sides = [vars(part.validation).values() for part in parts]
        self.rows = Rows(*map(np.concatenate, zip(*sides, strict=True)))
        self._neutral = self.objective.neutral_losses(self.rows)
        self._units = np.unique(problem.splitter.units(self.rows), return_inverse=True)[1]
        # Folds that are dealt by the target all share its mean, which hides that mean's own error.
        dealt = problem.splitter.dealt and problem not in parts
        self._hidden = 1 + dealt * 2 / len(problem.train)
        self._places = np.repeat(np.arange(len(parts)), [len(p.validation) for p in parts])
        self._bounds = self.objective.bounds(problem.train)

    def losses(self, part: Problem, values: Floats) -> Floats:
        """On that part's rows. Where a model has no value, the best constant stands in for it."""
        rows = part.validation
        values = np.where(np.isnan(values), self.objective.neutral(part.train), values)
        with np.errstate(over="ignore"):
            losses = self.objective.losses(rows.target, np.clip(values, *self._bounds))
        return rows.weights * np.minimum(losses, self.objective.worst)

    def error(self, losses: Floats) -> float:
        whole = self._neutral.sum()
        return float(losses.sum() / whole * self._hidden) if whole else 0.0

    def doubt(self, losses: Floats, rival: Floats | None = None) -> float:
        """The standard error of the log of one total loss over another, or over the constant's."""
        rival = self._neutral if rival is None else rival
        shares = np.bincount(self._units, _shares(losses) - _shares(rival))
        return math.sqrt(shares @ shares * len(shares) / max(len(shares) - 1, 1))

    def auc(self, losses: Floats) -> float:
        """NaN if the target is a number."""
        if not self.objective.outcome:
            return math.nan
        return auc(self.rows, self._probabilities(losses), self._places)

    def by_row(self, losses: Floats) -> Floats:
        """The probability that each row of the table was given, or NaN if none held it out."""
        standing = self.parts[0].standing
        given = np.full(len(standing) + 1, np.nan)
        given[self.rows.positions] = self._probabilities(losses)
        return given[standing]

    def _probabilities(self, losses: Floats) -> Floats:
        """A log loss tells the probability that was given to the row's own class."""
        own = np.exp(-losses / self.rows.weights)
        return np.where(self.rows.target, own, 1 - own).round(11)

    def scores(
        self, train: Scores, losses: Floats, error: float | None = None, area: float | None = None
    ) -> Scores:
        """`error` and `area` are better estimates than those losses' own error and AUC."""
        from scipy.special import stdtrit

        error = self.error(losses) if error is None else error
        reach = math.exp(min(stdtrit(max(self._units.max(), 1), 0.975) * self.doubt(losses), 10))
        scores = Scores(
            train_r2=train.train_r2,
            train_auc=train.train_auc,
            loss=train.loss,
            train_score=train.train_score,
            validation_r2=1 - error,
            validation_low=1 - error * reach,
            validation_high=1 - error / reach,
            typical_error=self.objective.typical(
                error * self._neutral.sum() / self.rows.weights.sum()
            ),
        )
        if not self.objective.outcome:
            return scores
        area, chances = self.auc(losses) if area is None else area, self._probabilities(losses)
        low, high = auc_interval(area, self.rows, chances, self._places, self._units)
        tally = Tally.of(self.rows, chances)
        return replace(scores, validation_auc=area, auc_low=low, auc_high=high, tally=tally)

    def judge(self, train: Scores, values: Sequence[Floats]) -> Scores:
        """From a model's values on each part's rows."""
        losses = [self.losses(part, own) for part, own in zip(self.parts, values, strict=True)]
        scores = self.scores(train, np.concatenate(losses))
        return beside(scores, self.squared.judge(train, values)) if self.squared else scores


def beside(own: Scores, squared: Scores) -> Scores:
    """R2 from squared error, and the typical error from the objective's own."""
    return replace(squared, typical_error=own.typical_error)


def judges(problem: Problem) -> HeldOut | None:
    """Whose verdict is shown: the rows kept back if there are any, and else the folds."""
    parts = [problem] if len(problem.validation) else problem.folds
    return problem.once(HeldOut, lambda: HeldOut(problem, parts)) if parts else None


def kept_back_scores(problem: Problem, scores: Scores, values: Floats) -> Scores:
    """With the interval and typical error that go with a score on the rows kept back."""
    held = judges(problem)
    if held is None or math.isnan(scores.validation_r2):
        return scores
    shown = held.squared or held
    result = shown.scores(scores, shown.losses(problem, values), 1 - scores.validation_r2)
    return beside(held.judge(scores, [values]), result) if held.squared else result


def _shares(losses: Floats) -> Floats:
    return losses / (losses.sum() or 1.0)
