"""A target of classes, and the yes-or-no problem of one of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import Option, PlainfitError
from plainfit.formula.card import rounded_risk
from plainfit.formula.inputs import as_levels
from plainfit.formula.outcome import Outcome
from plainfit.problem.building import build_problem
from plainfit.problem.losses import LogLoss
from plainfit.problem.problem import Problem
from plainfit.problem.settings import SearchSettings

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


def class_flags(y: pd.Series, outcome: Outcome) -> pd.Series:
    """1 for the positive class, 0 for any other, and NaN in a gap."""
    codes, levels = as_levels(y)
    if outcome.negative != f"not {outcome.positive}":
        for stray in sorted({*levels} - {outcome.positive, outcome.negative}):
            raise PlainfitError(
                f"The target holds {stray!r}, but its classes are {outcome.positive!r} and "
                f"{outcome.negative!r}; correct that value or leave its cell empty."
            )
    flags = np.array([*(level == outcome.positive for level in levels), np.nan])
    return pd.Series(flags[codes], name=y.name)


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
    if not settings.cross_validated:
        raise PlainfitError(
            "The paper's search predicts only numbers; for classes, set ",
            Option("engine"),
            " to 'default'.",
        )
    column = pd.Series(y)
    names = class_names(column)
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
    yes = names[-1] if positive is None else class_name(positive, names)
    no = names[1 - names.index(yes)] if len(names) == 2 else f"not {yes}"
    outcome = Outcome("the class" if column.name is None else str(column.name), yes, no, threshold)
    if class_weight and len(names) == 2 and class_weight[yes] != class_weight[no]:
        # The same decisions as a weighted fit would make, and real probabilities (Elkan, 2001).
        ours, theirs = threshold * class_weight[no], (1 - threshold) * class_weight[yes]
        outcome = replace(outcome, threshold=rounded_risk(ours / (ours + theirs)))
    flags = class_flags(column, outcome)
    problem = build_problem(X, flags, settings, loss=LogLoss(outcome), **rows)
    train, source, few = problem.train, problem.source, []
    for name, flag in ((yes, 1), (no, 0)):
        count = round(train.counts[train.target == flag].sum())
        if not count:
            raise PlainfitError(
                f"No row of the class {name!r} is left to fit, so there is only one class; give "
                "some a weight above zero, or keep fewer rows back."
            )
        if count < _FEW_ROWS:
            few.append(
                f"Only {count} {'row is' if count == 1 else 'rows are'} of the class {name!r}, "
                "which is too few to trust a formula or its scores."
            )
    source = replace(source, notes=(*source.notes, *few), warnings=(*source.warnings, *few))
    return replace(problem, source=source)
