"""A raw DataFrame's columns as numbers or as levels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.errors import PlainfitError
from plainfit.formula.inputs import as_levels, as_numbers
from plainfit.formula.operators import Floats

LARGEST_VALUE = 1e100


@dataclass(frozen=True)
class Numbers:
    values: Floats  # NaN in gaps


@dataclass(frozen=True)
class Texts:
    codes: NDArray[np.intp]  # places in `levels`, -1 in gaps
    levels: list[str]


def prepare_column(column: pd.Series) -> Numbers | Texts | None:
    """None for dates and durations, which have no unit that a formula could show."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Texts(*as_levels(column))
    if column.dtype.kind in "biufc":
        return Numbers(finite_numbers(column))
    if pd.api.types.infer_dtype(column).startswith(("date", "time", "period")):
        return None
    distinct = pd.Series(column.dropna().unique(), dtype=object)
    numeric = pd.to_numeric(distinct, errors="coerce").notna()
    # Numbers with a stray word are a mistake to report, not hundreds of categories.
    if numeric.all() or (numeric.sum() >= 10 and numeric.mean() >= 0.8):
        return Numbers(finite_numbers(column))
    return Texts(*as_levels(column))


def finite_numbers(column: pd.Series) -> Floats:
    values = as_numbers(column)
    huge = np.abs(values) > LARGEST_VALUE
    if huge.any():
        raise PlainfitError(
            f"Column {column.name!r} holds {values[huge][0]:g} in row {huge.argmax() + 1:,}; "
            f"replace it with a number below {LARGEST_VALUE:g} or leave its cell empty."
        )
    return values
