"""Formulas that predict a number."""

import warnings
from typing import Any

import pandas as pd
from sklearn.base import RegressorMixin

from plainfit.errors import ClassesWarning, PlainfitError
from plainfit.estimators.base import SymbolicEstimator
from plainfit.formula.operators import Floats
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import Analysis


class SymbolicRegressor(RegressorMixin, SymbolicEstimator):  # type: ignore[misc]
    """Finds short formulas that predict the target, from the most readable to the most accurate.

    Parameters
    ----------
    time_limit, max_candidates : seconds of searching, and a count of candidates. The search stops
        at whichever comes first; with neither, at a million candidates. Only a count is repeatable.
    max_size, max_variables, max_constants, max_terms : limits on each formula as it is printed.
    digits : the most significant digits of any constant. By default, as many as its accuracy needs.
    operators : names among ``plainfit.formula.operators.OPERATOR_NAMES``.
    required_variables, excluded_variables : columns that every formula uses, and that none does.
    start_from : formulas of your own for the search to build on.
    taste : a `Taste` (copied, not changed), "size", "phi", or a function from a formula to its
        readability. By default an untaught `Taste` orders the front and breaks ties.
    n_questions : how many answers `fit` asks of a `chooser`.
    preset : "default", or "paper" for ML-PIE as published: 50 generations of NSGA-II, which a
        budget can only shorten, and a network that learns the taste.
    engine, learner : "default" or "paper", to choose the search or the learner apart from `preset`.
    encoding, warm_up, question_rule : parts of the learner, as in `Taste`.
    validation_fraction : the share of rows that the search never sees; by default 0.2, and 0.3 for
        the paper's search.
    warm_start : carry on from the last fit, with a fresh budget.
    n_jobs : threads; -1 for one on each core.

    Attributes
    ----------
    front_ : DataFrame of formula, size, readability, train_r2 and validation_r2. The paper's
        search adds bare, the tree over scaled columns that questions show.
    formula_ : the recommended formula, which `predict` uses.
    taste_ : the `Taste` after any answers, or None if no `Taste` was involved.
    baseline_ : linear regression's size, train_r2 and validation_r2 on the same rows.
    validation_rows_ : the positions in X of the rows kept back.
    dropped_rows_, notes_ : how many rows had no target, and sentences on what was left out.
    n_candidates_, stop_reason_ : the work done, and "max_candidates", "time_limit", "exact_fit",
        "generations" or "interrupted".
    """

    def _analyse(self, X: pd.DataFrame, y: Any, settings: SearchSettings, **rows: Any) -> Analysis:
        target = pd.Series(y).dropna()
        words = target[pd.to_numeric(target.astype(object), errors="coerce").isna().to_numpy()]
        if target.dtype.kind not in "mM" and 2 * len(words) > len(target):
            raise PlainfitError(
                f"The target holds text such as {str(words.iloc[0])[:40]!r}; predict classes with "
                "SymbolicClassifier."
            )
        if target.nunique() == 2 < len(target):
            warnings.warn(
                "The target has only two values, and a formula for a number can go beyond both. "
                "For the probability of each, use SymbolicClassifier.",
                ClassesWarning,
                stacklevel=3,
            )
        return super()._analyse(X, y, settings, **rows)

    def predict(self, X: Any) -> Floats:
        """The recommended formula's values. A DataFrame's columns are matched by name."""
        frame = self._matched(X)
        return self.formula_.predict(frame)

    def predict_interval(self, X: Any, level: float = 0.9) -> Floats:
        """A low and a high for each row, between which that share of new targets falls."""
        frame = self._matched(X)
        return self.formula_.predict_interval(frame, level)
