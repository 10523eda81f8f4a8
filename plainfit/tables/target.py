"""Choosing the column to predict, and the columns to predict it from."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula.dates import date_variables
from plainfit.formula.inputs import as_frame, as_numbers, find_column
from plainfit.formula.notation import Notation, record, recorded
from plainfit.tables.names import fold, match_name, match_names
from plainfit.tables.review import CATEGORY, DATE, refuse_held_up, review_column
from plainfit.tables.units import UNITS

_OTHERS = "plainfit.other_columns"  # in the inputs' attrs, as JSON, which is quick to copy
SURVIVAL = (
    "Plainfit fits no survival model for times that may be censored. Predict the count of events "
    "with the time at risk as the exposure, or predict as a class whether the event came within a "
    "fixed time."
)


def other_columns(X: pd.DataFrame, *beside: object) -> set[str]:
    """The names of the table's columns that are not in `X`, and of any series `beside` it."""
    named = (each.name for each in beside if isinstance(each, pd.Series))
    return {*json.loads(X.attrs.get(_OTHERS, "[]")), *(str(n) for n in named if n is not None)}


def refuse_survival(y: Any) -> None:
    """Times with an event flag, as two columns or a structured array, or written as "12+"."""
    if fields := getattr(getattr(y, "dtype", None), "names", None):
        y = pd.DataFrame({name: np.ravel(y[name]) for name in fields})
    if isinstance(y, pd.DataFrame) or (isinstance(y, np.ndarray) and y.ndim == 2):
        counts = sorted(pd.DataFrame(y).nunique()) if y.shape[1] in (2, 3) else []
        censored = counts and counts[0] <= 2 < counts[-1]
    else:
        listed = isinstance(y, list) or (isinstance(y, pd.Series | np.ndarray) and y.ndim == 1)
        cells = pd.Series(y if listed else [], dtype=None).dropna()
        texts = pd.Series(
            [] if cells.dtype.kind in "biufmM" else cells.astype(str).unique(), dtype=str
        )
        # A single open class, as in 0, 1 and 2+, is no censoring.
        times = texts[texts.str.fullmatch(r"\s*\d+([.,]\d+)?\s*\+?\s*")]
        censored = times.str.contains("+", regex=False).sum() > 1 and 2 * len(times) > len(texts)
        censored = censored and not times.str.contains("+", regex=False).all()
    if censored:
        raise PlainfitError(f"The target looks like survival times. {SURVIVAL}")


def weights_of(table: pd.DataFrame, name: str, *others: str) -> pd.Series:
    """The column of the rows' weights. `others` are the columns that have another role."""
    name = match_name(name, list(map(str, table.columns)))
    if name in others:
        raise PlainfitError(f"Column {name!r} cannot give the weights as well; choose another.")
    refuse_held_up(table, [name])
    weights = as_numbers(column := find_column(table, name))
    if (wrong := ~(weights >= 0)).any():
        raise PlainfitError(
            f"The weight in {name!r} is blank or negative in row {wrong.argmax() + 1:,}; give "
            "every row a weight of zero or more."
        )
    return pd.Series(weights, column.index, name=name)


def target_and_weights(
    table: pd.DataFrame, target: str, weight: str | None
) -> tuple[pd.Series, pd.Series | None]:
    """Of test rows, which count once each if they lack the column of weights."""
    weighted = weight and fold(weight) in map(fold, table.columns)
    y = table[match_name(target, table.columns)]
    return y, weights_of(table, weight) if weight and weighted else None


def split_target(
    table: pd.DataFrame,
    target: str,
    inputs: Iterable[str] | None = None,
    *,
    text_target: bool = False,
) -> tuple[pd.DataFrame, pd.Series]:
    """The inputs and the target, which must hold numbers unless `text_target` is set.

    By default the inputs are the other columns, less those that their review leaves out. A column
    of dates that is named as an input becomes its trend and its other parts.
    """
    table = as_frame(table)
    names = list(map(str, table.columns))
    y = find_column(table, target := match_name(target, names))
    refuse_survival(y)
    refuse_held_up(table, [target])
    if y.isna().all():
        raise PlainfitError(f"The target {target!r} is empty; choose a column that has values.")
    if y.dtype.kind not in "biuf" and not text_target:
        raise PlainfitError(
            f"The target {target!r} holds text such as {str(y.dropna().iloc[0])[:40]!r}; "
            "choose a column of numbers."
        )
    columns = dict(zip(names, (column for _, column in table.items()), strict=True))
    if inputs is None:
        wanted = [name for name in names if name != target]
    else:
        refuse_held_up(table, wanted := match_names(inputs, names))
    if target in wanted:
        raise PlainfitError(f"{target!r} is the target, so take it out of the inputs.")
    X, notations = {}, {}
    for review in (review_column(columns[name]) for name in wanted):
        if inputs is None and review.left_out:
            continue
        column = columns[review.name]
        if review.kind == DATE:
            for name, (part, notation) in date_variables(column).items():
                if name not in columns:
                    X[name], notations[name] = part, notation
                elif notation.origin:
                    raise PlainfitError(
                        f"The trend of {review.name!r} would be called {name!r}, which is "
                        "taken; rename one of the two columns."
                    )
            continue
        X[review.name], notations[review.name] = column, recorded(column) or Notation()
        if review.kind == CATEGORY:
            notations[review.name] = replace(notations[review.name], kind="text")
    if not X:
        raise PlainfitError(
            f"Choose at least one input column besides the target {target!r}"
            + ("; the others are identifiers, free text, dates or constant." if wanted else ".")
        )
    frame = pd.DataFrame(X, copy=False)
    frame.attrs.update({UNITS: table.attrs[UNITS]} if UNITS in table.attrs else {})
    frame.attrs[_OTHERS] = json.dumps([name for name in names if name not in X])
    return record(frame, notations), y
