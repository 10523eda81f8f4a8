"""Formulas and cards that predict a class."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from plainfit.errors import Option, PlainfitError
from plainfit.estimators.base import TASTE_PARTS, SymbolicEstimator
from plainfit.formula import Formula
from plainfit.formula.inputs import as_levels, to_pandas
from plainfit.formula.operators import Floats
from plainfit.formula.several import ClassFormulas, shares
from plainfit.problem.classes import class_name, class_names, class_problem
from plainfit.problem.options import wrong_value
from plainfit.problem.settings import SearchSettings
from plainfit.problem.target import read_weights
from plainfit.problem.verdicts import Verdicts
from plainfit.report.result import Result, Section
from plainfit.report.several import verdict_section
from plainfit.run.budget import DEFAULT_CANDIDATES
from plainfit.run.loop import Progress
from plainfit.run.questions import Chooser
from plainfit.search.analysis import Analysis
from plainfit.search.front import Entry


@dataclass(eq=False, repr=False)
class SymbolicClassifier(ClassifierMixin, SymbolicEstimator):  # type: ignore[misc]
    """Finds short formulas for the log-odds of a class, or cards of points to use on paper.

    It has `SymbolicRegressor`'s parameters and attributes, and these.

    Parameters
    ----------
    points : find a card of at most `max_terms` conditions, six by default, each worth -5 to 5.
    positive : of two classes, the one that the formula speaks of. By default ``classes_[1]``.
    threshold : of two classes, `predict` gives the positive one above this probability.
    class_weight : "balanced", or a weight for each class. It moves the threshold.

    Attributes
    ----------
    classes_ : the labels, in the order of `predict_proba`'s columns.
    formula_ : the recommended formula or card. With three classes or more, a dict of one for each
        class against the rest.
    front_ : DataFrame of formula, size, readability, and the AUC and log loss for new rows. With
        three classes or more, its first column is the class.
    estimators_ : with three classes or more, a dict of each class's own fitted classifier.
    confusion_ : with three classes or more, the `counts` and `accuracy` of held-out rows' verdicts.
    """

    _: KW_ONLY
    positive: Any = None
    threshold: float = 0.5
    class_weight: Any = None
    _by_class = cast("dict[str, float] | None", None)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
        exposure: str | ArrayLike | None = None,
        chooser: Chooser | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> Self:
        """As the regressor's. Several classes share the budget, and the first has the questions."""
        X, y = to_pandas(X), to_pandas(y)
        frame = self._training_frame(X, y)
        labels = _labels(y)
        names = class_names(labels)
        distinct = labels.dropna().drop_duplicates()
        codes, levels = as_levels(distinct)
        places = [codes.tolist().index(levels.index(name)) for name in names]
        self.classes_: NDArray[Any] = distinct.to_numpy()[places]
        weights, self._by_class = self._weights(labels, names, sample_weight)
        rows: dict[str, Any] = {"groups": groups, "times": times, "exposure": exposure}
        if len(names) == 2:
            for name in ("estimators_", "confusion_"):
                self.__dict__.pop(name, None)
            return super().fit(X, labels, weights, **rows, chooser=chooser, progress=progress)
        for name in ("positive", "threshold"):
            if getattr(self, name) != getattr(SymbolicClassifier, name):
                raise PlainfitError(
                    f"The target has {len(names)} classes, so leave out ",
                    Option(name),
                    ", or make the target say whether a row is of one class.",
                )
        codes, levels = as_levels(labels)
        weights = weights * np.array([*map(self._by_class.get, levels), 0.0])[codes]
        earlier, parts, taste = getattr(self, "estimators_", {}), {}, None
        for place, label in enumerate(self.classes_.tolist()):
            part = self._part(label, earlier.get(label), taste)
            told = progress and partial(_tell, progress, place, len(names))
            asking = None if place else chooser
            SymbolicEstimator.fit(part, X, labels, weights, **rows, chooser=asking, progress=told)
            parts[label], taste = part, part.taste_
        self._gather(parts)
        held_out = np.array([part._new_chances(frame) for part in parts.values()]).T
        self.confusion_ = Verdicts.of(names, labels, held_out)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`. With more than two, they are scaled to add up to 1."""
        frame = self._matched(X)
        if len(self.classes_) > 2:
            return shares([part.formula_ for part in self.estimators_.values()], frame)
        chances = self.formula_.predict_proba(frame)
        return np.column_stack([1 - chances, chances])[:, :: 1 if self._positive_place else -1]

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class. Where a formula is undefined, that is the commonest one."""
        chances = self.predict_proba(X)
        places = chances.argmax(axis=1)
        if len(self.classes_) == 2:
            assert self.formula_.outcome
            called = chances[:, self._positive_place] > self.formula_.outcome.threshold
            places = np.where(called, self._positive_place, 1 - self._positive_place)
        return self.classes_[np.where(np.isnan(chances).any(axis=1), self._commonest, places)]

    @property
    def _positive_place(self) -> int:
        assert self.formula_.outcome
        return as_levels(pd.Series(self.classes_))[1].index(self.formula_.outcome.positive)

    def _analyse(self, X: pd.DataFrame, y: Any, settings: SearchSettings, **rows: Any) -> Analysis:
        problem = class_problem(
            X, y, settings, self.positive, self.threshold, self._by_class, **rows
        )
        return Analysis(problem)

    def _with_rows(self) -> Analysis:
        check_is_fitted(self, "formula_")
        if hasattr(self, "estimators_"):
            raise PlainfitError(
                "Each class has a formula of its own, so ask one of them, as in "
                f"estimators_[{self.classes_.tolist()[0]!r}]."
            )
        return super()._with_rows()

    def _reported(
        self, formula: Formula | Entry | str | None
    ) -> tuple[list[Result], list[Section]]:
        if formula is not None or not hasattr(self, "estimators_"):
            return super()._reported(formula)
        results = [part.describe() for part in self.estimators_.values()]
        return results, [verdict_section(self.confusion_)]

    def _new_chances(self, frame: pd.DataFrame) -> Floats:
        """For each row that was held out. A large class holds out only a fifth, and not the same
        as the others do; with so many independent rows, its own formula can speak for the rest.
        """
        problem, held_out = self._with_rows().problem, self._held_out
        if held_out is None:
            return np.full(len(frame), np.nan)
        if not problem.folds.method.endswith("rows held out"):
            return held_out
        assert self.formula_.outcome
        own = self.formula_.outcome.probability(self.formula_.evaluate(frame))
        return np.where(np.isnan(held_out) & (problem.source.standing >= 0), own, held_out)

    def _weights(
        self, labels: pd.Series, names: list[str], given: ArrayLike | None
    ) -> tuple[Floats, dict[str, float]]:
        codes, levels = as_levels(labels)
        places = np.array([*map(names.index, levels), -1])[codes]
        weights, known = read_weights(given, np.where(places < 0, np.nan, places)), places >= 0
        totals = np.bincount(places[known], weights[known], len(names))
        by_class = np.ones(len(names))
        if isinstance(self.class_weight, dict):
            for label, weight in self.class_weight.items():
                by_class[names.index(class_name(label, names, "class_weight"))] = weight
        elif self.class_weight == "balanced":
            by_class = totals.mean() / np.where(totals > 0, totals, 1)
        elif self.class_weight is not None:
            wanted = "'balanced' or a dict from class to weight"
            raise wrong_value("class_weight", wanted, self.class_weight)
        self._commonest = int((totals * by_class).argmax())
        return weights, dict(zip(names, by_class.tolist(), strict=True))

    def _part(self, label: Any, earlier: Self | None, taste: Any) -> Self:
        """The classifier of one class against the rest, with its share of the budget."""
        count, limit = len(self.classes_), self.time_limit
        candidates = self.max_candidates or (None if limit else DEFAULT_CANDIDATES)
        own = self.get_params(deep=False) | {
            "positive": label,
            "class_weight": None,
            "time_limit": limit and limit / count,
            "max_candidates": candidates and -(-candidates // count),
        }
        if taste:
            own |= dict.fromkeys(TASTE_PARTS) | {"taste": taste}
        part = earlier if earlier and self.warm_start else type(self)()
        return part.set_params(**own)  # type: ignore[no-any-return]

    def _gather(self, parts: dict[Any, Self]) -> None:
        first = next(iter(parts.values()))
        for name in ("baseline_", "choices_", "column_frequency_"):
            setattr(self, name, {label: getattr(part, name) for label, part in parts.items()})
        for name in ("taste_", "dropped_rows_", "stop_reason_", "validation_method_", "_names"):
            setattr(self, name, getattr(first, name))
        for label, part in parts.items():
            part.classes_, part._commonest = np.array([f"not {label}", label], object), 0
        fronts = pd.concat({label: part.front_ for label, part in parts.items()}, names=["class"])
        self.estimators_, self._analysis, self._held_out = parts, None, None
        self.formula_ = ClassFormulas((label, part.formula_) for label, part in parts.items())  # type: ignore[assignment]
        self.front_ = fronts.reset_index("class").reset_index(drop=True)
        self.notes_ = list(dict.fromkeys(note for part in parts.values() for note in part.notes_))
        self.n_candidates_ = sum(part.n_candidates_ for part in parts.values())


def _labels(y: Any) -> pd.Series:
    if not isinstance(y, pd.Series):
        y = pd.Series(column_or_1d(np.asarray(y), warn=True))
    if y.dtype.kind == "f" and not np.isfinite(y.dropna()).all():
        raise PlainfitError("The target holds infinity; give each row a class, or leave it empty.")
    if y.dtype.kind == "f" and (y.dropna() % 1).any() and y.nunique() > 2:
        raise PlainfitError(
            "The target is continuous, and not classes; predict it with SymbolicRegressor."
        )
    # Among texts, NumPy turns a gap into its spelling.
    labels: pd.Series = y if y.dtype.kind in "biuf" else y.mask(y.isin(["", "nan", "NaN", "<NA>"]))
    return labels


def _tell(progress: Callable[[Progress], None], place: int, count: int, own: Progress) -> None:
    progress(replace(own, fraction=(place + own.fraction) / count))
