"""Rows drawn around the one to explain, in the table's own columns and types."""

from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula.inputs import as_numbers
from plainfit.formula.operators import Floats

KERNELS = {"standard": 1.0, "root": 0.5}  # The power to which the Gaussian kernel is raised.


def draw(
    background: pd.DataFrame, row: pd.DataFrame, count: int, kernel: str, rng: np.random.Generator
) -> tuple[pd.DataFrame, Floats]:
    """`count` samples, of which the first is the row itself, and their weights."""
    columns = {}
    squared_distance = np.zeros(count)
    for name, column in background.items():
        varies_smoothly = column.dtype.kind in "iuf" and row[name].notna().all()
        move = _shift if varies_smoothly else _swap
        columns[name], distance = move(column, row[name], count, rng)
        squared_distance += distance**2
    width = 0.75 * np.sqrt(len(columns))
    return pd.DataFrame(columns), np.exp(-KERNELS[kernel] * squared_distance / width**2)


def _shift(
    column: pd.Series, own: pd.Series, count: int, rng: np.random.Generator
) -> tuple[pd.Series, Floats]:
    """Gaussian around the row's value. Distance is in standard deviations."""
    centre, known = as_numbers(own)[0], as_numbers(column)
    if not np.isfinite(centre):
        raise PlainfitError(f"The row's {column.name!r} is infinite; give it a number.")
    known = known[np.isfinite(known)]
    spread = float(known.std()) if len(known) and np.ptp(known) else 0.0
    values = centre + spread * np.append(0.0, rng.normal(size=count - 1))
    dtype: Any = column.dtype
    if dtype.kind != "f" and centre % 1 == 0:
        values = np.clip(np.rint(values), known.min(initial=centre), known.max(initial=centre))
    elif dtype.kind != "f":
        dtype = float
    return pd.Series(values).astype(dtype), (values - centre) / (spread or 1.0)


def _swap(
    column: pd.Series, own: pd.Series, count: int, rng: np.random.Generator
) -> tuple[pd.Series, Floats]:
    """For text and gaps: half keep the row's value, and half take a background row's."""
    value = own.iloc[0]
    keep = np.append(True, rng.random(count - 1) < 0.5)
    drawn = column.iloc[rng.integers(len(column), size=count)].reset_index(drop=True)
    same = drawn.isna() if pd.isna(value) else (drawn == value).fillna(False)
    if isinstance(drawn.dtype, pd.CategoricalDtype) and pd.notna(value):
        drawn = drawn.cat.set_categories(list(dict.fromkeys([*drawn.cat.categories, value])))
    elif drawn.dtype.kind == "b" and pd.notna(value):
        value = bool(value)  # A row of numbers holds it as 0 or 1.
    return drawn.mask(keep, np.nan if pd.isna(value) else value), 1.0 - (keep | same.to_numpy(bool))
