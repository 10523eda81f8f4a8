"""The black box and a formula on a changed row, and as one feature at a time moves from there."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.explain.models.view import View
from plainfit.explain.parts import Curve, WhatIf
from plainfit.explain.sampling.derived import Relation, recompute
from plainfit.explain.sampling.features import MISSING, Category, Feature
from plainfit.explain.sampling.neighbourhood import differs, without_noise
from plainfit.formula import Formula
from plainfit.formula.inputs import as_levels, no_such_column
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Missing, walk
from plainfit.tables.columns import LARGEST_VALUE

_POINTS, _MOST_LEVELS, _MOST_CURVES = 41, 15, 12
_REACH = 2.5  # standard deviations to either side of the row


def trace(
    view: View,
    formula: Formula,
    changes: Mapping[str, Any],
    relations: Sequence[Relation],
    names: Sequence[str] | None = None,
) -> WhatIf:
    """`names` are the features to draw curves for; by default the formula's."""
    near, places = view.near, view.near.places
    for name in (name for name in (*changes, *(names or ())) if name not in places):
        raise no_such_column(name, places)
    asked = near.used(formula) if names is None else [near.features[places[n]] for n in names]
    features = [f for f in asked if isinstance(f, Category) or len(f.known)][:_MOST_CURVES]
    grids = [curve_grid(feature, formula, near.possible) for feature in features]
    ends = np.cumsum([1, *map(len, grids)]).tolist()
    spans = list(map(slice, ends, ends[1:]))
    values = np.repeat(near.own[:, None], ends[-1], axis=1)
    pinned = np.zeros(values.shape, bool)
    for name, value in changes.items():
        values[places[name]], pinned[places[name]] = _read(near.features[places[name]], value), True
    for feature, grid, span in zip(features, grids, spans, strict=True):
        values[places[feature.name], span], pinned[places[feature.name], span] = grid, True
    recompute(near, relations, values, pinned)
    for at in (relation.place for relation in relations):
        # Where it is undefined, as on a division by zero, a curve keeps the row's own value.
        undefined = np.isnan(values[at]) & ~pinned[at] & ~np.isnan(near.features[at].pool[-1])
        values[at, undefined] = near.own[at]
        if undefined[0]:
            raise PlainfitError(
                f"{near.features[at].name!r} cannot be computed from these values; give it one too."
            )
    outputs = view.outputs(values)
    real = outputs[:, view.column].tolist()
    mimicked = without_noise(formula.evaluate(near.frame(values))).tolist()
    curves = []
    for feature, grid, span in zip(features, grids, spans, strict=True):
        shown = curve_values(feature, grid)
        own = None if np.isnan(feature.own) else grid.tolist().index(feature.own)
        curves.append(Curve(feature.name, shown, tuple(real[span]), tuple(mimicked[span]), own))
    followed = np.flatnonzero(differs(values[:, 0], near.own) & ~pinned[:, 0])
    asked += [near.features[places[name]] for name in changes]
    return WhatIf(
        real[0],
        mimicked[0],
        tuple(curves),
        view.name_of(int(view.decisions(values[:, :1], outputs[:1])[0])),
        {near.features[at].name: near.features[at].text(values[at, 0]) for at in followed},
        {feature.name: feature.exact(feature.own) for feature in asked},
        {f.name: tuple(sorted(f.texts)) for f in asked if isinstance(f, Category)},
    )


def curve_values(feature: Feature, grid: Floats) -> tuple[float, ...] | tuple[str, ...]:
    return tuple(map(feature.text, grid)) if isinstance(feature, Category) else tuple(grid.tolist())


def _read(feature: Feature, value: Any) -> float:
    """From a value, or its text as a counterfactual gives it. None is a gap."""
    gap = np.ndim(value) == 0 and pd.isna(value)
    if isinstance(feature, Category):
        texts = [str(value), *as_levels(pd.Series([value] if np.isscalar(value) else []))[1]]
        for at, (text, condition) in enumerate(zip(feature.texts, feature.conditions, strict=True)):
            flagged = feature.is_flag and not gap and value in (at,)
            if isinstance(condition, Missing) if gap else text in texts or flagged:
                return at
        raise PlainfitError(f"{feature.name!r} is never {value!r}; choose one of its values.")
    if (gap or str(value) == MISSING) and not (
        feature.whole and isinstance(feature.dtype, np.dtype)
    ):
        return np.nan
    with suppress(TypeError, ValueError, OverflowError):
        if abs(number := float(value)) <= LARGEST_VALUE:
            stored = float(feature.storable(np.array([number]))[0])
            if stored == number or not feature.whole:
                return stored
    kind = f"a whole number that fits {feature.dtype}" if feature.whole else "a number"
    raise PlainfitError(f"Give {feature.name!r} {kind}, not {value!r}.")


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
