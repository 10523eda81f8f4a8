"""The scores that are shown beside a formula, and the interval that it carries."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.conditionals import numbered, outcomes, shape
from plainfit.formula.operators import Floats
from plainfit.formula.spread import Spread
from plainfit.problem.problem import Problem
from plainfit.problem.ranking import ProbabilityHistogram
from plainfit.problem.scores import Assessment, Scores, Shortfall
from plainfit.validation.cross_validation import CrossValidation
from plainfit.validation.held_out import HeldOut
from plainfit.validation.intervals import Calibration

_ENOUGH_HELD_OUT = 200  # rows, for their residuals to tell the shape of an interval
_ALIKE = 1.05  # in error: held-out predictions that are clearly better are of some other model


@dataclass(frozen=True, kw_only=True)
class _Validated(Scores):
    held_out: Floats = field(compare=False, repr=False)  # the predictions that were scored


class Scoring:
    """It remembers recent formulas, since a crowd's fronts overlap."""

    def __init__(self, problem: Problem, validation: CrossValidation | None) -> None:
        self._problem, self._validation = problem, validation
        sides = [(problem.train, problem.holdout)]
        self.holdout = HeldOut(problem.loss, sides) if len(problem.holdout) else None
        rows, loss = problem.train, problem.loss
        self.constant_error = loss.typical(
            float(loss.neutral_losses(rows).sum() / rows.weights.sum())
        )
        self._fitted_rows = Calibration(problem, rows)
        self._new_rows = validation and Calibration(problem, validation.held_out.rows)
        self.trained = lru_cache(512)(self._trained)
        self.by_folds = lru_cache(512)(self._by_folds)
        self.shown = lru_cache(512)(self._shown)

    def validated(self, formula: Formula, values: Floats, shortfall: Shortfall) -> Scores:
        """From predictions for the folds' test rows."""
        assert self._validation
        held = self._validation.held_out
        scores = held.scores(self.trained(formula), values).less(shortfall)
        return _Validated(**scores.scores, held_out=held.defined(values))

    def _trained(self, formula: Formula) -> Scores:
        return Scores(**self._problem.score(formula).scores)

    def _by_folds(
        self, formula: Formula, models: tuple[Formula, ...], shortfall: Shortfall
    ) -> Scores:
        """From the model that stands for it in each fold."""
        assert self._validation
        return self.validated(formula, self._validation.predictions(models), shortfall)

    def _shown(self, formula: Formula, scores: Scores) -> Assessment:
        """A holdout's scores take the place of those. Counts are of the formula itself."""
        problem = self._problem
        formula = problem.decided(formula)
        rows = problem.holdout if self.holdout else problem.train
        if self.holdout:
            scores = self.holdout.scores(self.trained(formula), problem.predict(formula, rows))
        if outcome := formula.outcome:
            given = outcome.probability(problem.predict(formula.tree, rows))
            scores = replace(scores, tally=ProbabilityHistogram.of(rows, given, outcome.threshold))
        if problem.loss.measured:
            formula = Formula(formula.tree, formula.columns, self._spread(formula, scores))
        formula = self._with_leaf_rows(formula).labelled(problem.source.labels)
        return Assessment(formula, **scores.scores)

    def _with_leaf_rows(self, formula: Formula) -> Formula:
        rows, tree = self._problem.train, formula.tree
        if shape(tree) == "formula":
            return formula
        leaves = self._problem.predict(numbered(tree), rows).astype(int)
        counts = np.bincount(leaves, rows.counts, len([*outcomes(tree)])).round().astype(int)
        return Formula(tree, formula.columns, formula.spread, formula.outcome, (*counts.tolist(),))

    def _spread(self, formula: Formula, scores: Scores) -> Spread | None:
        """From the folds' held-out residuals if they will do, and else from its own."""
        new, honest = self._new_rows, scores.typical_error
        held = scores.held_out if isinstance(scores, _Validated) else np.zeros(0)
        if new and len(held) >= _ENOUGH_HELD_OUT and 0 < honest <= _ALIKE * new.error(held):
            return new.spread(formula, held, honest)
        values = self._problem.predict(formula, self._problem.train)
        return self._fitted_rows.spread(formula, values, honest)
