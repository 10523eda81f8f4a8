"""Formulas that predict a number."""

import warnings
from typing import Any

import pandas as pd
from sklearn.base import RegressorMixin

from plainfit.errors import ClassesWarning, PlainfitError
from plainfit.estimators.displays import DisplayedEstimator
from plainfit.formula.operators import Floats
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import Analysis


class SymbolicRegressor(RegressorMixin, DisplayedEstimator):  # type: ignore[misc]
    """Finds short formulas that predict the target, from the most readable to the most accurate.

    Parameters
    ----------
    time_limit, max_candidates : seconds of searching, and a count of candidates. The search stops
        at whichever comes first. With neither, it stops when it has converged, or at a million
        candidates. A search that is limited by time is not repeatable.
    forms : "formula" (the default), "tree", "rules", a list of them, or "any".
    max_terms : the most effects (12 by default), leaves (8) or rules (5).
    max_size, max_variables, max_constants : limits on each formula as it is printed. By default
        there are none.
    digits : the most significant digits of any constant. By default, as many as its accuracy needs.
    operators : names among ``plainfit.formula.operators.OPERATOR_NAMES``.
    required_variables, excluded_variables : columns that every formula uses, and that none does.
    increasing, decreasing : columns with which the prediction never falls, and never rises.
    bounds : a low and a high that predictions stay between. Either may be None.
    units : a dict of the units of columns and of the target, which formulas must respect.
    template : the outer form of every formula, such as ``"f(a, b)*speed**n"``.
    start_from : formulas of your own for the search to build on.
    loss : "auto", "squared", "relative", "ratio", "absolute" or "poisson".
    labels : a dict of what columns mean, such as ``{"sex": "Sex; 1=male; 2=female"}``. A column
        with named codes is a category.
    title : a title for the model and its report.
    cv : a number of folds, or a scikit-learn splitter. By default it suits the number of rows.
    validation_fraction : a share of rows that the search never sees. By default there is none,
        and 0.3 for the paper's search.
    taste : a `Taste` (copied, not changed), "size", "phi", or a function from a formula to its
        readability. By default it is a taste that has had no answers yet.
    n_questions : how many answers `fit` asks of a `chooser`.
    preset : "default", or "paper" for ML-PIE as published: 50 generations of NSGA-II, which a
        budget can only shorten, and a network that learns the taste.
    engine, learner : "default" or "paper", to choose the search or the learner apart from `preset`.
    encoding, warm_up, question_rule : parts of the learner, as in `Taste`.
    warm_start : carry on from the last fit, with a fresh budget.
    n_jobs : threads; -1 for one on each core.
    random_state : the seed, 0 by default.
    points, sensitivity, action : for `SymbolicClassifier` only.

    Attributes
    ----------
    formula_ : the formula that predicts. It is the recommended one, until `use` replaces it.
    front_ : DataFrame of formula, size, readability, train_r2, validation_r2 with its interval, and
        typical_error. The paper's search adds bare, the tree over scaled columns.
    choices_ : the places in `front_` of the real choices, such as "Simplest".
    column_frequency_ : for each column, the share of the folds that chose it.
    baseline_, boosting_ : the scores of ridge regression and gradient boosting on the same folds.
    loss_, validation_method_ : the loss that was used, and in words how accuracy was measured.
    taste_ : the `Taste` after any answers, or None if no `Taste` was involved.
    validation_rows_ : the positions in X of any rows kept back.
    dropped_rows_, notes_ : how many rows had no target, and sentences on what was left out.
    n_candidates_, stop_reason_ : the work done, and "converged", "complete", "max_candidates",
        "time_limit", "exact_fit", "generations" or "interrupted".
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
