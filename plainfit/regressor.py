"""The search as a scikit-learn estimator."""

import math
import os
from collections.abc import Callable
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import (
    check_array,
    check_is_fitted,
    check_random_state,
    column_or_1d,
    validate_data,
)

from plainfit.errors import PlainfitError
from plainfit.fitting import Chooser, Interview, Progress, Run, taste_scorer
from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.problem.rows import Positions
from plainfit.problem.settings import check_count
from plainfit.search import Entry, Problem, Scorer, Search, SearchSettings
from plainfit.search.paper.engine import PaperSearch
from plainfit.search.paper.settings import paper_settings
from plainfit.taste import Taste
from plainfit.taste.simulated import phi

MAX_JOBS = 64
_PRESETS = ("default", "paper")
_TASTE_PARTS = ("learner", "encoding", "warm_up", "question_rule")


class SymbolicRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds short formulas that predict the target, from the most readable to the most accurate.

    Parameters
    ----------
    time_limit, max_candidates : seconds of searching, and a count of candidates. The search stops
        at whichever comes first; with neither, at a million candidates. Only a count is repeatable.
    max_size, max_variables, max_constants : limits on each formula as it is printed.
    digits : the most significant digits of any constant. By default, as many as its accuracy needs.
    operators : names among ``+ - * / square cube sqrt log exp abs sin cos tanh max min >``.
    required_variables, excluded_variables : columns that every formula uses, and that none does.
    start_from : formulas of your own for the search to build on.
    taste : a `Taste` (copied, not changed), "size", "phi", or a function from a formula to its
        readability. By default, smaller is more readable.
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

    validation_rows_: Positions
    _seed: int
    _checkpoint: bytes

    def __init__(
        self,
        time_limit: float | None = None,
        max_candidates: int | None = None,
        max_size: int = 40,
        operators: Any = None,
        taste: Taste | str | Callable[[Formula], float] | None = None,
        n_questions: int = 20,
        preset: str = "default",
        n_jobs: int | None = 1,
        random_state: Any = 0,
        *,
        max_variables: int | None = None,
        max_constants: int | None = None,
        digits: int | None = None,
        required_variables: Any = (),
        excluded_variables: Any = (),
        start_from: Any = (),
        validation_fraction: float | None = None,
        warm_start: bool = False,
        engine: str | None = None,
        learner: str | None = None,
        encoding: str | None = None,
        warm_up: str | None = None,
        question_rule: str | None = None,
    ) -> None:
        self.time_limit = time_limit
        self.max_candidates = max_candidates
        self.max_size = max_size
        self.operators = operators
        self.taste = taste
        self.n_questions = n_questions
        self.preset = preset
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.max_variables = max_variables
        self.max_constants = max_constants
        self.digits = digits
        self.required_variables = required_variables
        self.excluded_variables = excluded_variables
        self.start_from = start_from
        self.validation_fraction = validation_fraction
        self.warm_start = warm_start
        self.engine = engine
        self.learner = learner
        self.encoding = encoding
        self.warm_up = warm_up
        self.question_rule = question_rule

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        chooser: Chooser | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> Self:
        """Search. Ctrl-C keeps the front so far.

        `chooser(first, second)` returns "first", "second", "tie", "skip", "undo" or "stop".
        """
        settings, n_jobs = self._settings(), self._threads()
        resuming = self.warm_start and hasattr(self, "formula_") and bool(self._checkpoint)
        seed = self._seed if resuming else self._draw_seed()
        frame = self._training_frame(X, y)
        if not isinstance(y, pd.Series):
            y = column_or_1d(np.asarray(y), warn=True)
        problem = Problem(frame, y, settings, seed=seed, sample_weight=sample_weight)
        taste = self._own_taste(problem, seed, resuming, chooser)
        scorer = self._scorer(taste)
        interview = Interview(taste, chooser, self.n_questions) if taste and chooser else None
        run = Run(self.time_limit, self.max_candidates, scorer, interview, progress)
        search: Search | PaperSearch
        if self._papers_engine:
            search = PaperSearch(problem, seed=seed)
            self.stop_reason_ = run.generations(search)
            self._checkpoint, front = b"", search.front(scorer)
        else:
            if resuming:
                search = Search.restore(problem, self._checkpoint, seed=seed, n_jobs=n_jobs)
            else:
                search = Search(problem, seed=seed, n_jobs=n_jobs)
            self.stop_reason_ = run.slices(search)
            cautious = taste_scorer(taste, cautious=True) if taste else None
            self._checkpoint, front = search.checkpoint(), search.front(scorer, cautious)
        self.front_ = pd.DataFrame([vars(entry) for entry in front.entries])
        if not self._papers_engine:
            del self.front_["bare"]
        self.formula_ = front.entries[front.recommended].formula
        self.taste_, self.baseline_ = taste, problem.baseline()
        self.dropped_rows_, self.notes_ = problem.dropped_rows, list(problem.notes)
        if resuming and not np.array_equal(self.validation_rows_, problem.validation_rows):
            self.notes_.append(
                "The rows have changed, so the last fit may have seen validation rows."
            )
        self.validation_rows_ = problem.validation_rows
        self.n_candidates_ = search.candidates
        self._names = [str(name) for name in frame.columns]
        self._problem: Problem | None = problem
        self._seed = seed
        return self

    def predict(self, X: Any) -> Floats:
        """The recommended formula's values. A DataFrame's columns are matched by name."""
        check_is_fitted(self, "formula_")
        named = hasattr(self, "feature_names_in_")
        if not isinstance(X, pd.DataFrame):
            X = pd.DataFrame(_numbers(X, self), columns=getattr(X, "columns", None))
        if not named or isinstance(X.columns, pd.RangeIndex):
            if X.shape[1] != len(self._names):
                raise PlainfitError(
                    f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{len(self._names)} features as input."
                )
            if not set(map(str, X.columns)) >= set(self._names):
                X = X.set_axis(self._names, axis=1)
        return self.formula_.predict(X)

    def assess(self, formula: Formula | str, refit: bool = False) -> Entry:
        """Score a formula of your own on the rows that the front was scored on.

        Short names that are no column (a, k1) are fitted as constants; with `refit`, numbers too.
        """
        check_is_fitted(self, "formula_")
        if self._problem is None:
            raise PlainfitError("A saved model keeps no rows, so fit it again before assessing.")
        result = self._problem.assess(formula, refit)
        scorer, size = self._scorer(self.taste_), result.formula.size
        readability = float(scorer([result.formula])[0][0] if scorer else -size)
        return Entry(result.formula, size, readability, result.train_r2, result.validation_r2)

    @property
    def _papers_engine(self) -> bool:
        return (self.engine or self.preset) == "paper"

    def _settings(self) -> SearchSettings:
        for name in ("preset", "engine", "learner"):
            value = getattr(self, name)
            if value not in _PRESETS and (value is not None or name == "preset"):
                raise PlainfitError(f"Set {name} to 'default' or 'paper', not to {value!r}.")
        limit: object = self.time_limit
        if limit is not None and not (isinstance(limit, Real) and 0 < float(limit) < math.inf):
            raise PlainfitError(f"Set time_limit to a number of seconds above 0, not to {limit!r}.")
        if self.max_candidates is not None:
            check_count("max_candidates", self.max_candidates, 1)
        check_count("n_questions", self.n_questions, 0)
        values = {field.name: getattr(self, field.name) for field in fields(SearchSettings)}
        if not self._papers_engine:
            return SearchSettings(**{name: v for name, v in values.items() if v is not None})
        if self.warm_start:
            raise PlainfitError(
                "The paper's search ends with its last generation, so leave out warm_start or use "
                "the default search."
            )
        return paper_settings(**values)

    def _threads(self) -> int:
        if self.n_jobs == -1:
            return min(os.cpu_count() or 1, MAX_JOBS)
        if self.n_jobs is not None:
            check_count("n_jobs", self.n_jobs, 1, MAX_JOBS)
        return self.n_jobs or 1

    def _draw_seed(self) -> int:
        if isinstance(self.random_state, Integral):
            check_count("random_state", self.random_state, 0)
            return int(self.random_state)
        if self.random_state is None or isinstance(self.random_state, np.random.Generator):
            return int(np.random.default_rng(self.random_state).integers(2**31))
        return int(check_random_state(self.random_state).randint(2**31))

    def _training_frame(self, X: Any, y: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            frame = X
        else:
            values = _numbers(X, self)
            names = getattr(X, "columns", [f"x{place}" for place in range(values.shape[1])])
            frame, X = pd.DataFrame(values, columns=names), X if hasattr(X, "columns") else values
        if frame.columns.has_duplicates:
            twice = frame.columns[frame.columns.duplicated()][0]
            raise PlainfitError(f"Several columns are named {twice!r}; give each its own name.")
        if isinstance(frame.columns, pd.RangeIndex):
            frame = frame.set_axis([f"x{place}" for place in range(frame.shape[1])], axis=1)
        elif X is frame:
            X = frame = frame.rename(columns=str)
        validate_data(self, X, y, skip_check_array=True)
        return frame

    def _own_taste(
        self, problem: Problem, seed: int, resuming: bool, chooser: Chooser | None
    ) -> Taste | None:
        parts = [name for name in _TASTE_PARTS if getattr(self, name) is not None]
        if parts and self.taste is not None:
            raise PlainfitError(
                f"A taste that is given keeps its own settings, so leave out the option {parts[0]}."
            )
        if isinstance(self.taste, Taste) or self.taste is None:
            learned: Taste | None = self.taste_ if resuming else None
            given = learned or self.taste
            if given or not (chooser or parts):
                return given.copy() if given else None
            return Taste(
                problem.variables,
                preset=self.learner or self.preset,
                random_state=seed,
                encoding=self.encoding,
                warm_up=self.warm_up,
                question_rule=self.question_rule,
                operators=problem.settings.operators,
            )
        if chooser:
            raise PlainfitError("A chooser teaches a Taste, so set taste to a Taste or to None.")
        return None

    def _scorer(self, taste: Taste | None) -> Scorer | None:
        if taste:
            return taste_scorer(taste)
        if self.taste is None or self.taste == "size":
            return None
        judge = phi if self.taste == "phi" else self.taste
        if not callable(judge):
            raise PlainfitError(
                f"Set taste to a Taste, 'size', 'phi' or a function of a formula, not {judge!r}."
            )
        return lambda formulas: ([judge(formula) for formula in formulas], 0)

    def __getstate__(self) -> dict[str, Any]:
        # A saved model must not carry its owner's table along.
        state: dict[str, Any] = dict(super().__getstate__())
        return state | {"_problem": None} if "_problem" in state else state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "formula_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.non_deterministic = self.time_limit is not None
        return tags


def _numbers(X: Any, estimator: SymbolicRegressor) -> Floats:
    values: Floats = check_array(X, dtype=float, ensure_all_finite="allow-nan", estimator=estimator)
    return values
