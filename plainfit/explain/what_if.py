"""The black box and a formula side by side, as one feature at a time moves."""

from collections.abc import Callable, Mapping
from numbers import Real

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.explain.parts import Curve, WhatIf
from plainfit.explain.sampling.features import Category, Feature
from plainfit.explain.sampling.neighbourhood import Neighbourhood, without_noise
from plainfit.formula import Formula
from plainfit.formula.inputs import no_such_column
from plainfit.formula.operators import Floats
from plainfit.formula.tree import walk
from plainfit.tables.columns import LARGEST_VALUE

_POINTS, _MOST_LEVELS, _MOST_CURVES = 41, 15, 12
_REACH = 2.5  # standard deviations to either side of the row


def trace(
    near: Neighbourhood,
    formula: Formula,
    changes: Mapping[str, float | str],
    predict: Callable[[pd.DataFrame], Floats],
) -> WhatIf:
    places, point = near.places, near.own.copy()
    for name, value in changes.items():
        if name not in places:
            raise no_such_column(name, places)
        point[places[name]] = _read(near.features[places[name]], value)
    features = near.used(formula)[:_MOST_CURVES]
    grids = [curve_grid(feature, formula, near.possible) for feature in features]
    ends = np.cumsum([1, *map(len, grids)]).tolist()
    values = np.repeat(point[:, None], ends[-1], axis=1)
    spans = list(map(slice, ends, ends[1:]))
    for feature, grid, span in zip(features, grids, spans, strict=True):
        values[places[feature.name], span] = grid
    frame = near.frame(values)
    real, mimicked = predict(frame).tolist(), without_noise(formula.evaluate(frame)).tolist()
    curves = []
    for feature, grid, span in zip(features, grids, spans, strict=True):
        shown = curve_values(feature, grid)
        own = None if np.isnan(feature.own) else grid.tolist().index(feature.own)
        curves.append(Curve(feature.name, shown, tuple(real[span]), tuple(mimicked[span]), own))
    return WhatIf(real[0], mimicked[0], tuple(curves))


def curve_values(feature: Feature, grid: Floats) -> tuple[float, ...] | tuple[str, ...]:
    return tuple(map(feature.text, grid)) if isinstance(feature, Category) else tuple(grid.tolist())


def _read(feature: Feature, value: object) -> float:
    if isinstance(feature, Category):
        if str(value) not in feature.texts:
            raise PlainfitError(f"{feature.name!r} is never {value!r}; choose one of its values.")
        return feature.texts.index(str(value))
    if not (isinstance(value, Real) and abs(float(value)) <= LARGEST_VALUE):
        raise PlainfitError(f"Give {feature.name!r} a number, not {value!r}.")
    return float(feature.storable(np.array([value], float))[0])


def curve_grid(feature: Feature, formula: Formula, held: bool, reach: float = _REACH) -> Floats:
    """Values to plot. With `held`, only those that the column has held, and the row's."""
    if isinstance(feature, Category):
        nodes = set(walk(formula.tree))
        named = [at for at, condition in enumerate(feature.conditions) if condition in nodes]
        common = np.argsort(-np.bincount(feature.pool.astype(np.intp)), kind="stable").tolist()
        chosen = list(dict.fromkeys([int(feature.own), *named, *common]))[:_MOST_LEVELS]
        return np.array(sorted(chosen, key=feature.texts.__getitem__), float)
    own, reach = feature.own, reach * feature.spread
    # Within what the background holds, so that no slider offers a negative age.
    low, high = feature.known[[0, -1]] if len(feature.known) else (own, own)
    low, high = np.fmax(np.fmin(low, own), own - reach), np.fmin(np.fmax(high, own), own + reach)
    if np.isnan(low):
        raise PlainfitError(f"{feature.name!r} is always empty; leave it out of the formula.")
    decimals = 2 - int(np.floor(np.log10((high - low) / 3 or 1.0)))
    grid = feature.storable(np.linspace(low, high, _POINTS).round(decimals))
    if held and len(feature.held):
        grid = feature.held[np.abs(feature.held - grid[:, None]).argmin(axis=1)]
    return np.unique(grid if np.isnan(own) else np.append(grid, own))
