"""Choosing the column to predict, and the columns to predict it from."""

from collections.abc import Iterable

import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula.inputs import find_column


def split_target(
    table: pd.DataFrame, target: str, inputs: Iterable[str] | None = None
) -> tuple[pd.DataFrame, pd.Series]:
    """The inputs (by default every other column) and the target, which must hold numbers."""
    y = find_column(table, target)
    if y.isna().all():
        raise PlainfitError(f"The target {target!r} is empty; choose a column that has values.")
    if y.dtype.kind not in "biuf":
        raise PlainfitError(
            f"The target {target!r} holds text such as {str(y.dropna().iloc[0])[:40]!r}; "
            "choose a column of numbers."
        )
    if inputs is None:
        X = table.drop(columns=y.name)
    else:
        names = list(dict.fromkeys(inputs))
        if target in names:
            raise PlainfitError(f"{target!r} is the target, so take it out of the inputs.")
        X = table[[find_column(table, name).name for name in names]]
    if not len(X.columns):
        raise PlainfitError(f"Choose at least one input column besides the target {target!r}.")
    return X, y
