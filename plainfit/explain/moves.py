"""What may change in a row, to which values, and how far that is."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from plainfit.errors import Option, PlainfitError
from plainfit.explain.models.view import read_range
from plainfit.explain.sampling.features import Category, Feature, Numeric
from plainfit.explain.sampling.neighbourhood import Neighbourhood, differs
from plainfit.formula.inputs import no_such_column
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Missing

# Names; or for each name None, a direction, a range of numbers, or the levels that it may take.
Vary = Mapping[str, Any] | Iterable[str] | str | None

_DIRECTIONS = {"up": 1, "increase": 1, "down": -1, "decrease": -1}
_STEPS, _MOST_LEVELS = 6, 100  # to try at first: to each side of a number, and of a category


class Moves:
    """A feature may take only values that its column has held, and never becomes a gap."""

    def __init__(self, near: Neighbourhood, vary: Vary) -> None:
        self.own = near.own
        self.numeric = np.array([isinstance(f, Numeric) and not f.missing for f in near.features])
        self._scales = np.array([_scale(feature) for feature in near.features])
        self.allowed = [np.zeros(0) for _ in near.features]
        for place, rule in _rules(near, vary).items():
            values = _allowed(near.features[place], rule)
            self.allowed[place] = values[values != self.own[place]]

    def first(self) -> tuple[np.ndarray, Floats]:
        """The single changes to begin with: each one's feature, and its new value."""
        tried = [self._spread(place) for place in range(len(self.own))]
        return np.repeat(np.arange(len(tried)), list(map(len, tried))), np.concatenate(tried)

    def _spread(self, place: int) -> Floats:
        """Numbers lie closer together near the row's own."""
        values, own = self.allowed[place], self.own[place]
        if not self.numeric[place]:
            return thinned(values, _MOST_LEVELS)
        sides = [side for side in (values[values < own][::-1], values[values > own]) if len(side)]
        reach = np.linspace(0.15, 1, _STEPS) ** 2
        picked = [s if len(s) <= _STEPS else s[(reach * (len(s) - 1)).astype(int)] for s in sides]
        return np.unique(np.concatenate([np.zeros(0), *picked]))

    def towards(self, rows: Floats) -> Floats:
        """The row, with as much of each of those rows as is allowed."""
        fits = [
            np.isin(values, allowed) for values, allowed in zip(rows, self.allowed, strict=True)
        ]
        return np.where(fits, rows, self.own[:, None])

    def changed(self, rows: Floats) -> np.ndarray:
        return differs(rows, self.own[:, None])

    def cost(self, rows: Floats) -> Floats:
        """One for each change, plus its distance: typical deviations, or one for another level."""
        far = np.abs(rows - self.own[:, None]) / self._scales[:, None]
        each = self.changed(rows) * (1 + np.where(self.numeric[:, None], far, 1))
        costs: Floats = each.sum(axis=0)
        return costs


def thinned(values: Floats, most: int) -> Floats:
    places = np.linspace(0, len(values) - 1, min(most, len(values))).astype(int)
    return np.asarray(values[np.unique(places)])


def _scale(feature: Feature) -> float:
    """The median distance from the median, or the mean one where most values are the same."""
    if isinstance(feature, Category) or not len(feature.known):
        return 1.0
    distances = np.abs(feature.known - np.median(feature.known))
    return float(np.median(distances) or distances.mean() or 1.0)


def _rules(near: Neighbourhood, vary: Vary) -> dict[int, Any]:
    if vary is None:
        return {place: None for place, feature in enumerate(near.features) if feature.varies}
    if not isinstance(vary, Mapping):
        vary = dict.fromkeys(
            vary if isinstance(vary, Iterable) and not isinstance(vary, str) else [vary]
        )
    # A dummy column stands for its whole set.
    places = {name: at for at, f in enumerate(near.features) for name in f.columns} | near.places
    for name in vary:
        if str(name) not in places:
            raise no_such_column(str(name), places)
    return {places[str(name)]: rule for name, rule in vary.items()}


def _allowed(feature: Feature, rule: Any) -> Floats:
    if isinstance(feature, Category):
        seen = np.unique(feature.column).astype(int).tolist()
        levels = {feature.texts[k]: k for k in seen if type(feature.conditions[k]) is not Missing}
        if rule is None:
            return np.array(list(levels.values()), float)
        if feature.texts not in (["0", "1"], ["False", "True"]) or not _is_numeric(rule):
            named = rule if isinstance(rule, Iterable) and not isinstance(rule, str) else [rule]
            for level in set(map(str, named)) - levels.keys():
                raise PlainfitError(
                    f"{feature.name!r} is never {level!r}; choose among its values."
                )
            return np.array(sorted({levels[str(level)] for level in named}), float)
    values = np.unique(feature.column[~np.isnan(feature.column)])
    if isinstance(rule, str) and rule in _DIRECTIONS:
        return values[(values - feature.own) * _DIRECTIONS[rule] > 0]
    if (ends := (-np.inf, np.inf) if rule is None else read_range(rule)) is None:
        raise PlainfitError(
            "In ",
            Option("vary"),
            f", give {feature.name!r} 'up', 'down', or a low and a high, not {rule!r}.",
        )
    return values[(ends[0] <= values) & (values <= ends[1])]


def _is_numeric(rule: Any) -> bool:
    return rule in _DIRECTIONS if isinstance(rule, str) else read_range(rule) is not None
