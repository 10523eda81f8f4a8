"""A target of classes, and the yes-or-no problem of one of them or of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import Option, PlainfitError
from plainfit.formula.card import rounded_risk
from plainfit.formula.inputs import as_levels
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import Outcome, percent
from plainfit.problem.building import build_problem
from plainfit.problem.dataset import Dataset
from plainfit.problem.losses import LogLoss
from plainfit.problem.problem import Problem
from plainfit.problem.settings import SearchSettings
from plainfit.tables.review import leak_warnings

MOST_CLASSES = 50
_FEW_ROWS = 10


def holds_classes(y: pd.Series) -> bool:
    """Whether a target is text, true or false, or has two values."""
    return y.dtype.kind not in "iufmM" or y.nunique() == 2


def class_names(y: pd.Series) -> list[str]:
    """In scikit-learn's order."""
    values = y.dropna().unique().tolist()
    if len(values) < 2:
        found = f"only one class, {values[0]!r}" if values else "no class"
        raise PlainfitError(f"The target has {found}; give rows of at least two classes.")
    if len(values) > MOST_CLASSES:
        raise PlainfitError(
            f"The target has {len(values):,} different values, and the limit is {MOST_CLASSES} "
            "classes; merge some, or predict it as a number."
        )
    mixed = len({isinstance(value, str) for value in values}) > 1
    return as_levels(pd.Series(sorted(values, key=str if mixed else None), dtype=object))[1]


def possible_classes(y: pd.Series) -> list[str]:
    """Empty if the target cannot be read as classes."""
    fractional = y.dtype.kind == "f" and y.nunique() > 2 and (y.dropna() % 1).any()
    return class_names(y) if 2 <= y.nunique() <= MOST_CLASSES and not fractional else []


def class_name(wanted: object, names: list[str], option: str = "positive") -> str:
    [name] = as_levels(pd.Series([wanted], dtype=object))[1]
    alike = [name] if name in names else [n for n in names if n.casefold() == name.casefold()]
    if len(alike) != 1:
        listed = ", ".join(map(repr, names))
        raise PlainfitError(
            f"The target has no class {name!r}; in ", Option(option), f", name one of {listed}."
        )
    return alike[0]


def class_codes(y: pd.Series, names: Sequence[str]) -> Floats:
    """Each row's place among the names, or NaN in a gap."""
    codes, levels = as_levels(y)
    for stray in sorted({*levels} - {*names}):
        raise PlainfitError(
            f"The target holds {stray!r}, but its classes are {', '.join(map(repr, names[:-1]))} "
            f"and {names[-1]!r}; correct that value or leave its cell empty."
        )
    return np.asarray(np.array([*map(names.index, levels), np.nan])[codes])


def class_flags(y: pd.Series, outcome: Outcome) -> pd.Series:
    """1 for the positive class, 0 for any other, and NaN in a gap."""
    names = [outcome.positive, outcome.negative]
    if outcome.negative == f"not {outcome.positive}":
        names = [outcome.positive, *as_levels(y)[1]]
    return pd.Series(1 - np.sign(class_codes(y, names)), name=y.name)


def class_problem(
    X: pd.DataFrame,
    y: Any,
    settings: SearchSettings,
    positive: object = None,
    threshold: float = 0.5,
    class_weight: Mapping[str, float] | None = None,
    **rows: Any,
) -> Problem:
    """Whether a row is of the class `positive`, which is by default the last."""
    names = _checked_names(column := pd.Series(y), settings)
    yes = names[-1] if positive is None else class_name(positive, names)
    no = names[1 - names.index(yes)] if len(names) == 2 else f"not {yes}"
    outcome = Outcome(_title(column), yes, no, threshold)
    if class_weight and len(names) == 2 and class_weight[yes] != class_weight[no]:
        # The same decisions as a weighted fit would make, and real probabilities (Elkan, 2001).
        ours, theirs = threshold * class_weight[no], (1 - threshold) * class_weight[yes]
        outcome = replace(outcome, threshold=rounded_risk(ours / (ours + theirs)))
    if settings.sensitivity and outcome.threshold != Outcome.threshold:
        raise PlainfitError(
            Option("sensitivity"),
            " sets the threshold, so leave out ",
            Option("class_weight" if threshold == Outcome.threshold else "threshold"),
            ".",
        )
    flags = class_flags(column, outcome)
    problem = build_problem(X, flags, settings, loss=LogLoss(outcome), **rows)
    if outcome.threshold != threshold:
        problem = _weighted(problem, f"move the threshold to {percent(outcome.threshold)}")
    return _with_warnings(problem, [no, yes])


def _weighted(problem: Problem, effect: str) -> Problem:
    note = (
        f"The class weights {effect}. The fit is not weighted by them, so the probabilities are "
        "real risks and the counts are of real rows."
    )
    return replace(problem, source=replace(problem.source, notes=(*problem.source.notes, note)))


@dataclass(frozen=True, eq=False)
class Multiclass:
    """Each class against the rest. All have the same rows, inputs, folds and holdout."""

    names: list[str]
    codes: Floats  # of each row of the table
    problems: list[Problem]

    def coded(self, rows: Dataset) -> Dataset:
        """With the class's place among the names as the target."""
        return rows.with_target(self.codes[rows.positions], rows.weights)


def multiclass_problem(
    X: pd.DataFrame,
    y: Any,
    settings: SearchSettings,
    class_weight: Mapping[str, float] | None = None,
    **rows: Any,
) -> Multiclass:
    """The split is stratified by class. Weights change the predicted class, and no probability."""
    names = _checked_names(column := pd.Series(y), settings)
    if settings.sensitivity:
        raise PlainfitError(
            f"The target has {len(names)} classes, so leave out ",
            Option("sensitivity"),
            ", or make the target say whether a row is of one class.",
        )
    codes, weights = class_codes(column, names), class_weight or dict.fromkeys(names, 1.0)
    losses = [
        LogLoss(Outcome(_title(column), name, f"not {name}", weight=float(f"{weights[name]:.6g}")))
        for name in names
    ]
    whole = build_problem(X, pd.Series(codes, name=column.name), settings, loss=losses[0], **rows)
    # A column of two values may give away one class, though it says little of the others.
    used = X.loc[:, [str(name) in whole.variables for name in X.columns]]
    used = used.loc[:, (used.nunique() <= 2).to_numpy() | (np.arange(used.shape[1]) < 2)]
    flags = (class_flags(column, loss.outcome) for loss in losses)
    leaks = [said for each in flags for said in leak_warnings(used, each).values()]
    if len({*weights.values()}) > 1:
        whole = _weighted(whole, "change which class is predicted")
    whole, problems = _with_warnings(whole, names, leaks), []
    for code, loss in enumerate(losses):
        train, holdout = (
            replace(part, target=(part.target == code).astype(float))
            for part in (whole.train, whole.holdout)
        )
        problems.append(replace(whole, train=train, holdout=holdout, loss=loss))
    return Multiclass(names, codes, problems)


def _title(y: pd.Series) -> str:
    return "the class" if y.name is None else str(y.name)


def _checked_names(y: pd.Series, settings: SearchSettings) -> list[str]:
    if not settings.cross_validated and (settings.forms != ("tree",) or len(class_names(y)) > 2):
        raise PlainfitError(
            "The paper's search predicts only numbers, or two classes if ",
            Option("forms"),
            " is 'tree'; for other models of classes, set ",
            Option("engine"),
            " to 'default'.",
        )
    names = class_names(y)
    if settings.bounds:
        raise PlainfitError(
            "A probability keeps between 0 and 1 by itself, so leave out ", Option("bounds"), "."
        )
    if len(names) > 2 and (settings.increasing or settings.decreasing):
        raise PlainfitError(
            f"Not all of {len(names)} classes can grow likelier together, so leave out ",
            Option("increasing" if settings.increasing else "decreasing"),
            ", or make the target say whether a row is of one class.",
        )
    return names


def _with_warnings(problem: Problem, names: list[str], others: Sequence[str] = ()) -> Problem:
    """Of classes with few rows. The problem's target is a place among the names."""
    train, source = problem.train, problem.source
    new = [each for each in dict.fromkeys(others) if each not in source.warnings]
    for code, name in enumerate(names):
        count = round(train.counts[train.target == code].sum())
        if not count:
            alone = ", so there is only one class" * (len(names) == 2)
            raise PlainfitError(
                f"No row of the class {name!r} is left to fit{alone}; give some a weight above "
                "zero, or keep fewer rows back."
            )
        if count < _FEW_ROWS:
            new.append(
                f"Only {count} {'row is' if count == 1 else 'rows are'} of the class {name!r}, "
                "which is too few to trust a formula or its scores."
            )
    source = replace(source, notes=(*source.notes, *new), warnings=(*source.warnings, *new))
    return replace(problem, source=source)
