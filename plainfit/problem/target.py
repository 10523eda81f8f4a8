"""The target and the rows' weights, as numbers that a search can use."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.errors import PlainfitError
from plainfit.formula.operators import Floats
from plainfit.tables.codes import without_codes
from plainfit.tables.columns import LARGEST_VALUE, finite_numbers


def read_target(y: ArrayLike, n_rows: int) -> Floats:
    if np.ndim(y) != 1 or len(column := pd.Series(y)) != n_rows:
        raise PlainfitError(f"Give one target value for each of the {n_rows:,} rows.")
    target = finite_numbers(column.rename("target" if column.name is None else str(column.name)))
    if np.isnan(target).all():
        raise PlainfitError("No row has a target value; choose a target column that holds numbers.")
    if 0 < np.nanmax(np.abs(target)) < 1 / LARGEST_VALUE:
        raise PlainfitError(
            f"Every target value is below {1 / LARGEST_VALUE:g}, which is too small to square; "
            "give the target in a smaller unit."
        )
    return without_codes(target)[0] + 0.0


def read_weights(sample_weight: ArrayLike | None, target: Floats) -> Floats:
    if sample_weight is None:
        return np.ones(len(target))
    weights = np.asarray(sample_weight, float)
    if weights.shape not in ((), target.shape):
        raise PlainfitError(f"Give one sample_weight for each of the {len(target):,} rows.")
    weights = np.broadcast_to(weights, target.shape)
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise PlainfitError("Every sample_weight must be a finite number, zero or more.")
    if not weights[~np.isnan(target)].any():
        raise PlainfitError("Every sample weight is zero; give some rows a weight above zero.")
    return weights


def read_exposure(given: ArrayLike, target: Floats) -> Floats:
    """Such as the years for which each count was taken."""
    if np.shape(given) != target.shape:
        raise PlainfitError(f"Give one exposure for each of the {len(target):,} rows.")
    column = pd.Series(given)
    exposure = finite_numbers(column.rename(str(column.name or "exposure")))
    wrong = ~np.isnan(target) & ~((exposure > 0) | ((exposure == 0) & (target == 0)))
    if wrong.any():
        raise PlainfitError(
            f"The exposure must be above zero, or zero where the count is, but in row "
            f"{wrong.argmax() + 1:,} it is {exposure[wrong][0]:g}; correct or remove that row."
        )
    return np.nan_to_num(exposure)
