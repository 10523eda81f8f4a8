"""What the estimators share: their arguments, and one run for each fit."""

import math
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Literal, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import (
    check_array,
    check_is_fitted,
    check_random_state,
    column_or_1d,
    validate_data,
)

from plainfit.errors import DoubtWarning, Option, PlainfitError
from plainfit.estimators.asking import ask
from plainfit.formula import Formula
from plainfit.formula.inputs import to_pandas
from plainfit.formula.labels import Labels
from plainfit.formula.operators import Floats
from plainfit.formula.phi import phi
from plainfit.problem.dataset import Positions
from plainfit.problem.options import OPTIONS, SearchOptions, check_choice, check_count, wrong_value
from plainfit.problem.problem import Problem
from plainfit.problem.settings import SearchSettings
from plainfit.run.budget import Budget
from plainfit.run.loop import Progress, Run, open_interview
from plainfit.run.questions import Chooser, Interview, taste_scorer
from plainfit.search.analysis import Analysis, provisional_analysis
from plainfit.search.engines import Method, make_engine, method_of
from plainfit.search.evolution.compiling import NOTICE, wait_for_compiling
from plainfit.search.front import Entry, Front
from plainfit.search.own_formula import assess, compare
from plainfit.selection.scorer import Scorer
from plainfit.tables.structure import Given
from plainfit.tables.target import refuse_survival
from plainfit.taste import Taste
from plainfit.taste.taste import PRESETS
from plainfit.validation.baselines import Baseline
from plainfit.validation.cross_validation import Difference
from plainfit.validation.tested import Tested, tested

MAX_JOBS = 64
TASTE_PARTS = ("learner", "encoding", "warm_up", "question_rule")


@dataclass(eq=False, repr=False)
class _RunOptions:
    """How to run. The two options of the search are here only for their places in the order."""

    time_limit: float | None = None
    max_candidates: int | None = None
    max_size: int | None = SearchOptions.max_size
    operators: Any = None
    taste: Taste | str | Callable[[Formula], float] | None = None
    n_questions: int = 20
    preset: str = "default"
    n_jobs: int | None = 1
    random_state: Any = 0
    _: KW_ONLY
    warm_start: bool = False
    engine: str | None = None
    learner: str | None = None
    encoding: str | None = None
    warm_up: str | None = None
    question_rule: str | None = None


# The defaults live on the class, so a model pickled before an option existed has that option too.
@dataclass(eq=False, repr=False)
class SymbolicEstimator(SearchOptions, _RunOptions, BaseEstimator):  # type: ignore[misc]
    """A subclass adds `predict`, and may build its problem otherwise."""

    _boosting = Baseline()
    _analysis = cast("Analysis | None", None)  # A pickle has none.
    _used = cast("Entry | None", None)  # by `use`

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        groups: Given = None,
        times: Given = None,
        exposure: str | ArrayLike | None = None,
        chooser: Chooser | Literal["ask"] | None = None,
        progress: Callable[[Progress], None] | None = None,
        preview: Callable[[Formula], None] | None = None,
    ) -> Self:
        """Search. Ctrl-C keeps the front so far.

        Rows of one group are never split, and rows with times are judged from earlier ones. Give
        each as values or as a column's name. By default an identifier that repeats and a column of
        dates are used; False turns that off.

        `exposure` is what each count was taken over, such as years. Formulas are multiplied by the
        column of that name. If it is given as values, they predict the rate for one unit of it.
        `chooser(first, second)` returns "first", "second", "tie", "skip", "undo" or "stop".
        With `chooser="ask"`, the questions are put to you in the notebook or the terminal.
        `preview` is given a first model, found before the search is compiled or begun.
        """
        method, n_jobs = self._method(), self._threads()
        settings = method.settings(**{name: getattr(self, name) for name in OPTIONS})
        checkpoint: bytes = getattr(self, "_checkpoint", b"") if self.warm_start else b""
        resuming = bool(checkpoint)
        seed = self._seed if resuming else self._draw_seed()
        X, y = to_pandas(X), to_pandas(y)
        frame = self._training_frame(X, y)
        if not isinstance(y, pd.Series):
            y = column_or_1d(np.asarray(y), warn=True)
        rows = {"sample_weight": sample_weight, "groups": groups, "times": times}
        analysis = self._analyse(frame, y, settings, seed=seed, exposure=exposure, **rows)
        asks_here = chooser == "ask"
        if isinstance(chooser, str):
            check_choice("chooser", chooser, ["ask"])
            chooser, progress = self._asking(analysis.problem.source.labels, progress)
        taste = self._own_taste(analysis.problem, seed, resuming, chooser)
        scorer = self._scorer(taste)
        interview = Interview(taste, chooser, self.n_questions) if taste and chooser else None
        stopped = False
        if interview and not (method.generations or resuming):
            stopped = not open_interview(analysis, interview, progress)
            if asks_here and not wait_for_compiling(seconds=2):
                print(NOTICE, file=sys.stderr)
        if preview and not method.generations and (first := analysis.preview()):
            preview(first)
        wait_for_compiling()
        analysis = analysis.settled
        problem, doubts = analysis.problem, list(analysis.warnings)
        holdout = problem.source.rows(problem.holdout)
        if resuming and not np.array_equal(self.validation_rows_, holdout):
            doubts.append("The rows have changed, so the last fit may have seen validation rows.")
        for doubt in doubts:
            warnings.warn(doubt, DoubtWarning, stacklevel=2)
        engine = make_engine(
            self.engine or self.preset, analysis, seed=seed, checkpoint=checkpoint, n_jobs=n_jobs
        )
        budget = Budget.of(method, self.time_limit, self.max_candidates)
        run = Run(engine, budget, scorer, earlier_candidates=engine.candidates if resuming else 0)
        self.stop_reason_ = "interrupted" if stopped else run.complete(interview, progress)
        front = engine.front(
            scorer, taste_scorer(taste, cautious=True) if taste else self._untaught()
        )
        self._checkpoint = b"" if method.generations else engine.checkpoint()
        self.taste_, self.n_candidates_ = taste, engine.candidates
        self._names = [str(name) for name in frame.columns]
        self._seed: int = seed
        self._target = "y" if getattr(y, "name", None) is None else str(y.name)
        self.dropped_rows_, self.loss_ = problem.source.dropped_rows, problem.loss.name
        self.validation_method_ = analysis.validation_method
        self.validation_rows_: Positions = holdout
        self.__dict__.pop("baseline_", None)
        self._keep(analysis, front, doubts)
        return self

    def _asking(
        self, labels: Labels, progress: Callable[[Progress], None] | None
    ) -> tuple[Chooser, Callable[[Progress], None]]:
        answers = 0

        def count(now: Progress) -> None:
            nonlocal answers
            answers = now.answers
            if progress:
                progress(now)

        return lambda a, b: ask(a, b, labels, answers + 1, self.n_questions), count

    def _keep(self, analysis: Analysis, front: Front, doubts: list[str]) -> None:
        self.front_ = pd.DataFrame(
            {"formula": e.formula, "size": e.size, "readability": e.readability}
            | e.figures
            | {"bare": e.bare}
            for e in front.entries
        )
        if self.front_["bare"].isna().all():
            del self.front_["bare"]
        self.formula_ = front.entries[front.recommended].formula
        self._analysis, self._entries, self._used = analysis, front.entries, None
        self._recommended = self.formula_
        self.notes_ = list(dict.fromkeys([*analysis.notes, *doubts, *front.notes]))
        self._front_notes = front.notes  # of the recommended formula
        self.choices_, self.column_frequency_ = dict(front.choices), dict(front.chosen)

    def _analyse(self, X: pd.DataFrame, y: Any, settings: SearchSettings, **rows: Any) -> Analysis:
        return provisional_analysis(X, y, settings, **rows)

    @property
    def entries(self) -> tuple[Entry, ...]:
        """The rows of `front_`, with all their scores."""
        return self._entries

    @cached_property
    def baseline_(self) -> Baseline:
        """Ridge regression's scores on the same folds. It is fitted when first asked for."""
        return self._with_rows().linear

    @property
    def boosting_(self) -> Baseline:
        """Gradient boosting's scores on the same folds. It is fitted when first asked for."""
        check_is_fitted(self, "formula_")
        return self._analysis.boosting if self._analysis else self._boosting

    def _matched(self, X: Any) -> pd.DataFrame:
        """New rows, under the names that the formulas know."""
        check_is_fitted(self, "formula_")
        named = hasattr(self, "feature_names_in_")
        if not isinstance(X := to_pandas(X), pd.DataFrame):
            X = pd.DataFrame(_numbers(X, self), columns=getattr(X, "columns", None))
        if not named or isinstance(X.columns, pd.RangeIndex):
            if X.shape[1] != len(self._names):
                raise PlainfitError(
                    f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{len(self._names)} features as input."
                )
            if not set(map(str, X.columns)) >= set(self._names):
                if named:  # In scikit-learn's words, which people filter by.
                    warnings.warn(
                        f"X does not have valid feature names, but {type(self).__name__} was "
                        "fitted with feature names",
                        stacklevel=3,
                    )
                X = X.set_axis(self._names, axis=1)
        frame: pd.DataFrame = X
        return frame

    def assess(self, formula: Formula | str, refit: bool = False) -> Entry:
        """Score a formula of your own on the rows that the front was scored on.

        Names that are no column (a, Vmax) are fitted as constants; with `refit`, numbers too.
        """
        result = assess(self._with_rows(), formula, refit, self._entries)
        scorer, size = self._scorer(self.taste_) or self._untaught(), result.formula.size
        readability = float(scorer([result.formula])[0][0] if scorer else -size)
        for doubt in result.doubts:
            warnings.warn(doubt, DoubtWarning, stacklevel=2)
        return Entry(size=size, readability=readability, **vars(result))

    def compare(self, first: Formula | Entry | str, second: Formula | Entry | str) -> Difference:
        """By how much the first is more accurate, in R2 or AUC, with a paired 95% interval.

        The numbers of both are refitted on the same folds.
        """
        first, second = (x.formula if isinstance(x, Entry) else x for x in (first, second))
        return compare(self._with_rows(), first, second)

    def _entry(self, formula: Formula | Entry | str | None) -> Entry:
        shown = self.formula_ if formula is None else formula
        if isinstance(shown, Entry):
            return shown
        known = filter(None, [self._used, *self._entries])
        return next((e for e in known if str(e.formula) == str(shown)), None) or self.assess(shown)

    def use(self, formula: Formula | Entry | str) -> Self:
        """Make a front's entry, or a formula of your own, the one that predicts and is reported.

        Its numbers stay as they are written. To refit them, give `assess(formula, refit=True)`.
        """
        check_is_fitted(self, "formula_")
        self._use(self._usable(formula))
        return self

    def _usable(self, formula: Formula | Entry | str) -> Entry:
        if not isinstance(formula, Formula | Entry | str):
            raise wrong_value("formula", "a formula, its text or one of `entries`", formula)
        own = self.formula_.outcome
        entry = self._entry(formula)
        given = formula.outcome if isinstance(formula, Formula) else None
        for outcome in [entry.formula.outcome, *[given] * bool(given)]:
            if (outcome and outcome.event) != (own and own.event):
                raise PlainfitError("That formula was fitted to another target; give its text.")
        if given:
            entry = replace(entry, formula=entry.formula.with_threshold(given.threshold))
        return entry

    def _use(self, entry: Entry) -> None:
        self._recommended = getattr(self, "_recommended", self.formula_)
        self._used, self.formula_ = entry, entry.formula

    def assess_on(
        self, X: Any, y: Any, formula: Formula | None = None, sample_weight: Any = None
    ) -> Tested:
        """Score the recommended formula, or another, on test rows."""
        problem, formula = self._with_rows().problem, formula or self.formula_
        return tested(problem, formula, self._matched(X), to_pandas(y), sample_weight)

    def _with_rows(self) -> Analysis:
        check_is_fitted(self, "formula_")
        if self._analysis is None:
            raise PlainfitError(
                "A saved model keeps no rows, so fit it again before assessing; write the report "
                "before saving the model."
            )
        return self._analysis

    def _method(self) -> Method:
        for name in ("preset", "engine", "learner"):
            if name == "preset" or getattr(self, name) is not None:
                check_choice(name, getattr(self, name), PRESETS)
        limit: object = self.time_limit
        if limit is not None and not (isinstance(limit, Real) and 0 < float(limit) < math.inf):
            raise wrong_value("time_limit", "a number of seconds above 0", limit)
        if self.max_candidates is not None:
            check_count("max_candidates", self.max_candidates, 1)
        check_count("n_questions", self.n_questions, 0)
        method = method_of(self.engine or self.preset)
        if self.warm_start and method.generations:
            raise PlainfitError(
                "This search ends with its last generation, so leave out ",
                Option("warm_start"),
                " or use the default search.",
            )
        return method

    def _threads(self) -> int:
        if isinstance(self.n_jobs, Integral) and self.n_jobs < 0:  # -2 is all cores but one.
            return min(max((os.cpu_count() or 1) + 1 + self.n_jobs, 1), MAX_JOBS)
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
        refuse_survival(y)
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
        parts = [name for name in TASTE_PARTS if getattr(self, name) is not None]
        if parts and self.taste is not None:
            raise PlainfitError(
                "A taste that is given keeps its own settings, so leave out the option ",
                Option(parts[0]),
                ".",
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
            raise wrong_value("taste", "a Taste, 'size', 'phi' or a function of a formula", judge)
        return lambda formulas: ([judge(formula) for formula in formulas], 0)

    def _untaught(self) -> Scorer | None:
        """What orders the front where no taste is given. It does not steer the search."""
        ours = (self.engine or self.preset) == "default"
        return taste_scorer(Taste()) if self.taste is None and ours else None

    def __getstate__(self) -> dict[str, Any]:
        # A saved model must not carry its owner's table along.
        state: dict[str, Any] = dict(super().__getstate__())
        if state.get("_analysis"):
            state |= {"_analysis": None, "_boosting": self.boosting_, "baseline_": self.baseline_}
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "formula_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.non_deterministic = self.time_limit is not None
        return tags


def _numbers(X: Any, estimator: SymbolicEstimator) -> Floats:
    values: Floats = check_array(X, dtype=float, ensure_all_finite="allow-nan", estimator=estimator)
    return values
