"""Choosing the column to predict, and the columns to predict it from."""

import json
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula.dates import date_variables
from plainfit.formula.inputs import as_frame, find_column
from plainfit.formula.notation import Notation, record, recorded
from plainfit.tables.names import match_name, match_names
from plainfit.tables.review import CATEGORY, DATE, refuse_held_up, review_column
from plainfit.tables.units import UNITS

_OTHERS = "plainfit.other_columns"  # in the inputs' attrs, as JSON, which is quick to copy


def other_columns(X: pd.DataFrame, *beside: object) -> set[str]:
    """The names of the table's columns that are not in `X`, and of any series `beside` it."""
    named = (each.name for each in beside if isinstance(each, pd.Series))
    return {*json.loads(X.attrs.get(_OTHERS, "[]")), *(str(n) for n in named if n is not None)}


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
