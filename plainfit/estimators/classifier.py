"""Formulas and cards that predict a class."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from plainfit.errors import Option, PlainfitError
from plainfit.estimators.displays import DisplayedEstimator
from plainfit.formula import Formula
from plainfit.formula.inputs import as_levels, to_pandas
from plainfit.formula.markup import LEGEND
from plainfit.formula.multiclass import ClassFormulas, against_rest, predicted_places
from plainfit.formula.operators import Floats
from plainfit.problem.classes import (
    class_codes,
    class_name,
    class_names,
    class_problem,
    multiclass_problem,
)
from plainfit.problem.options import wrong_value
from plainfit.problem.settings import SearchSettings
from plainfit.problem.target import read_weights
from plainfit.problem.thresholds import operating_points
from plainfit.report.document import classes_summary
from plainfit.report.multiclass import confusion_section, confusion_sections, describe_class
from plainfit.report.result import Result, Section
from plainfit.report.text import classes_text
from plainfit.run.loop import Progress
from plainfit.run.questions import Chooser
from plainfit.search.analysis import Analysis
from plainfit.search.front import Entry, Front
from plainfit.search.multiclass import MulticlassAnalysis, pack
from plainfit.validation.baselines import Baseline


@dataclass(eq=False, repr=False)
class SymbolicClassifier(ClassifierMixin, DisplayedEstimator):  # type: ignore[misc]
    """Finds short formulas for the log-odds of a class, or cards of points to use on paper.

    It has `SymbolicRegressor`'s parameters and attributes, and these.

    Parameters
    ----------
    points : the same as ``forms=["card"]``, for a card of conditions that are worth -5 to 5 each.
    sensitivity : of two classes, the share of the positives to find. It sets the threshold.
    positive : of two classes, the one that the formula speaks of. By default ``classes_[1]``.
    threshold : of two classes, `predict` gives the positive one above this probability.
    class_weight : "balanced", or a weight for each class. It changes which class is predicted,
        and no probability.

    Attributes
    ----------
    classes_ : the labels, in the order of `predict_proba`'s columns.
    formula_ : the recommended formula or card. With three classes or more, a dict of one for each
        class against the rest.
    front_ : DataFrame of formula, size, readability, and the AUC and log loss for new rows. With
        three classes or more, its first column is the class.
    estimators_ : with three classes or more, a dict of each class's own fitted classifier.
    confusion_ : with three classes or more, the formulas' `counts` on the holdout or else on the
        training rows, and the `accuracy` to expect on new rows.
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
        chooser: Chooser | Literal["ask"] | None = None,
        progress: Callable[[Progress], None] | None = None,
        preview: Callable[[Formula], None] | None = None,
    ) -> Self:
        """As the regressor's. Three classes or more share one split and one budget."""
        X, y = to_pandas(X), to_pandas(y)
        self._training_frame(X, y)  # Its errors come first, as scikit-learn expects.
        labels = _labels(y)
        names = class_names(labels)
        distinct = labels.dropna().drop_duplicates()
        codes, levels = as_levels(distinct)
        places = [codes.tolist().index(levels.index(name)) for name in names]
        self.classes_: NDArray[Any] = distinct.to_numpy()[places]
        weights, self._by_class = self._weights(labels, names, sample_weight)
        rows: dict[str, Any] = {"groups": groups, "times": times, "exposure": exposure}
        for name in ("positive", "threshold") if len(names) > 2 else ():
            if getattr(self, name) != getattr(SymbolicClassifier, name):
                raise PlainfitError(
                    f"The target has {len(names)} classes, so leave out ",
                    Option(name),
                    ", or make the target say whether a row is of one class.",
                )
        if not hasattr(self, "_checkpoint") and (parts := getattr(self, "estimators_", {})):
            # An earlier version pickled it, with a search for each class.
            saved = {part.formula_.outcome.positive: part._checkpoint for part in parts.values()}
            first, self._checkpoint = next(iter(parts.values())), pack({}, saved)
            self._seed, self.validation_rows_ = first._seed, first.validation_rows_
        return super().fit(
            X, labels, weights, **rows, chooser=chooser, progress=progress, preview=preview
        )

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`. With more than two, they are scaled to add up to 1."""
        frame = self._matched(X)
        chances = self.formula_.predict_proba(frame)
        if len(self.classes_) > 2:
            return chances
        return np.column_stack([1 - chances, chances])[:, :: 1 if self._positive_place else -1]

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class, by its weight. Where a formula is undefined, the commonest."""
        frame = self._matched(X)
        if len(self.classes_) > 2:
            formulas = [part.formula_ for part in self.estimators_.values()]
            places = predicted_places(formulas, against_rest(formulas, frame))
        else:
            assert self.formula_.outcome
            chances, positive = self.formula_.predict_proba(frame), self._positive_place
            places = np.where(chances > self.formula_.outcome.threshold, positive, 1 - positive)
            places[np.isnan(chances)] = -1
        return self.classes_[np.where(places < 0, self._commonest, places)]

    def operating_points(self, formula: Formula | Entry | str | None = None) -> pd.DataFrame:
        """What flagging the rows above each threshold gives: a row for each total or leaf.

        The counts are of the holdout if there is one, and else of the training rows.
        """
        check_is_fitted(self, "formula_")
        if len(self.classes_) > 2:
            raise PlainfitError("A threshold parts two classes, and this target has more.")
        shown = self._entry(formula)
        assert shown.formula.outcome
        return operating_points(shown.tally, shown.formula.outcome.threshold)

    def use(self, formula: Formula | Entry | str | Mapping[Any, Formula | Entry | str]) -> Self:
        """As the regressor's. With three classes or more, it replaces the models of some classes.

        Give one class's formula or entry, or a dict from each such class to its model or text.
        """
        check_is_fitted(self, "formula_")
        if not hasattr(self, "estimators_"):
            if self.formula_.outcome and self.formula_.outcome.weight is not None:
                raise PlainfitError("This is one class of several; call `use` on the whole model.")
            return super().use(cast(Formula, formula))
        if not isinstance(formula, Mapping):
            given = formula.formula if isinstance(formula, Entry) else formula
            if not (isinstance(given, Formula) and given.outcome):
                wanted = "one class's formula, or a dict from class to text"
                raise wrong_value("formula", wanted, formula)
            formula = {given.outcome.positive: formula}
        analysis = self._multiclass()
        names, parts = analysis.multiclass.names, [*self.estimators_.values()]
        named = [parts[names.index(class_name(label, names, "formula"))] for label in formula]
        # All are checked first, so that a slip in one text leaves the model as it was.
        entries = [part._usable(each) for part, each in zip(named, formula.values(), strict=True)]
        for part, entry in zip(named, entries, strict=True):
            part._use(entry)
        formulas = [part.formula_ for part in parts]
        # The folds have predictions only from the models that were recommended together.
        self.confusion_ = analysis.confusion(formulas, None)
        if all(part._is_recommended(part._entry(None)) for part in parts):
            self.confusion_ = self._recommended_confusion
        self._hold(self.estimators_)
        return self

    def _hold(self, parts: dict[Any, Self]) -> None:
        self.estimators_ = parts
        self.formula_ = ClassFormulas((label, part.formula_) for label, part in parts.items())  # type: ignore[assignment]

    def _summary(self) -> tuple[str, str]:
        if not hasattr(self, "estimators_"):
            return super()._summary()
        formulas = [part.formula_ for part in self.estimators_.values()]
        names = tuple(dict.fromkeys(row for each in formulas for row in each.legend.rows))
        legend = Section(LEGEND, "", formulas[0].legend.head, names, role="legend")
        listed = [*[legend] * bool(names), confusion_section(self.confusion_)]
        text = classes_text([(each, ()) for each in formulas], self._target, listed)
        return text, classes_summary(formulas, listed)

    @property
    def _positive_place(self) -> int:
        assert self.formula_.outcome
        return as_levels(pd.Series(self.classes_))[1].index(self.formula_.outcome.positive)

    def _analyse(self, X: pd.DataFrame, y: Any, settings: SearchSettings, **rows: Any) -> Analysis:
        if len(self.classes_) > 2:
            return MulticlassAnalysis(multiclass_problem(X, y, settings, self._by_class, **rows))
        problem = class_problem(
            X, y, settings, self.positive, self.threshold, self._by_class, **rows
        )
        return Analysis(problem)

    def _keep(self, analysis: Analysis, front: Front, doubts: list[str]) -> None:
        for name in ("estimators_", "confusion_", "_entries"):
            self.__dict__.pop(name, None)
        if not (isinstance(analysis, MulticlassAnalysis) and front.confusion):
            return super()._keep(analysis, front, doubts)
        parts: dict[Any, Self] = {}
        self._analysis = None
        for label, own, each in zip(
            self.classes_.tolist(), analysis.parts, front.classes, strict=True
        ):
            parts[label] = part = copy(self).set_params(positive=label, class_weight=None)
            part.classes_, part._commonest = np.array([f"not {label}", label], object), 0
            part._checkpoint = b""
            part._keep(own, each, doubts)
        for name in ("choices_", "column_frequency_"):
            setattr(self, name, {label: getattr(part, name) for label, part in parts.items()})
        fronts = pd.concat({label: part.front_ for label, part in parts.items()}, names=["class"])
        self.confusion_ = self._recommended_confusion = front.confusion
        self._analysis = analysis
        self._hold(parts)
        self.front_ = fronts.reset_index("class").reset_index(drop=True)
        self.notes_ = list(dict.fromkeys(note for part in parts.values() for note in part.notes_))
        return None

    @cached_property
    def baseline_(self) -> Any:
        parts = getattr(self, "estimators_", {})
        return {label: part.baseline_ for label, part in parts.items()} or self._with_rows().linear

    @property
    def boosting_(self) -> Any:
        """With three classes or more, each of `estimators_` has its own."""
        return Baseline() if hasattr(self, "estimators_") else super().boosting_

    def _multiclass(self) -> MulticlassAnalysis:
        return cast(MulticlassAnalysis, super()._with_rows())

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
        analysis, results = self._multiclass(), []
        for part in self.estimators_.values():
            shown = part._entry(None)
            told = (
                (part.column_frequency_, part._front_notes)
                if part._is_recommended(shown)
                else ({}, ())
            )
            results.append(describe_class(analysis, shown, self._target, *told))
        return results, confusion_sections(analysis, self.confusion_)

    def _weights(
        self, labels: pd.Series, names: list[str], given: ArrayLike | None
    ) -> tuple[Floats, dict[str, float]]:
        codes = class_codes(labels, names)
        weights, known = read_weights(given, codes), ~np.isnan(codes)
        totals = np.bincount(codes[known].astype(int), weights[known], len(names))
        by_class = np.ones(len(names))
        if isinstance(self.class_weight, dict):
            for label, weight in self.class_weight.items():
                by_class[names.index(class_name(label, names, "class_weight"))] = weight
        elif self.class_weight == "balanced":
            by_class = totals.mean() / np.where(totals > 0, totals, 1)
        elif self.class_weight is not None:
            wanted = "'balanced' or a dict from class to weight"
            raise wrong_value("class_weight", wanted, self.class_weight)
        if not (np.isfinite(by_class).all() and by_class.min() >= 0 and by_class.any()):
            wanted = "weights of zero or more, not all of them zero"
            raise wrong_value("class_weight", wanted, self.class_weight)
        self._commonest = int((totals * by_class).argmax())
        return weights, dict(zip(names, by_class.tolist(), strict=True))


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
