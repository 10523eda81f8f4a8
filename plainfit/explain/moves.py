"""What may change in a row, to which values, and how far that is."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from plainfit.errors import Option, PlainfitError
from plainfit.explain.models.view import read_range
from plainfit.explain.parts import some_of
from plainfit.explain.sampling.derived import Relation, recompute
from plainfit.explain.sampling.features import Category, Feature, Numeric
from plainfit.explain.sampling.neighbourhood import Neighbourhood, differs
from plainfit.formula.inputs import no_such_column
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Missing
from plainfit.report.sentences import figure

# Names; or for each name None, a direction, a range of numbers, or the levels that it may take.
Vary = Mapping[str, Any] | Iterable[str] | str | None

_DIRECTIONS = {"up": 1, "increase": 1, "down": -1, "decrease": -1}
_STEPS, _MOST_LEVELS = 6, 100  # to try at first: to each side of a number, and of a category


class Moves:
    """A feature may take only values that its column has held, and never becomes a gap.

    A derived column does not move by itself, but follows its sources.
    """

    def __init__(self, near: Neighbourhood, vary: Vary, relations: Sequence[Relation]) -> None:
        self.own, self._near, self._relations = near.own, near, relations
        self.numeric = np.array([isinstance(f, Numeric) and not f.missing for f in near.features])
        self._scales = np.array([_scale(feature) for feature in near.features])
        self._rules = _rules(near, vary)
        self._held = {at: _allowed(near.features[at], rule) for at, rule in self._rules.items()}
        self.derived = np.isin(np.arange(len(self.own)), [r.place for r in relations])
        self.allowed = [np.zeros(0) for _ in near.features]
        self._free = set(self._rules) - set(np.flatnonzero(self.derived).tolist())
        for place in self._free:
            self.allowed[place] = self._held[place][self._held[place] != self.own[place]]
        for relation in relations:
            if self._free & {*relation.sources}:
                self._free.add(relation.place)
            elif relation.place in self._rules and vary is not None:
                raise PlainfitError(
                    f"{near.features[relation.place].name!r} is computed from "
                    f"{self._sources(relation)}, and cannot change alone; "
                    "name what it is computed from in ",
                    Option("vary"),
                    ".",
                )

    def _sources(self, relation: Relation) -> str:
        return some_of([self._near.features[at].name for at in dict.fromkeys(relation.sources)])

    @property
    def held_fixed(self) -> tuple[str, ...]:
        return tuple(name for name, at in self._near.places.items() if at not in self._free)

    @property
    def limits(self) -> tuple[str, ...]:
        """In words, how the features that are not held fixed were restricted."""
        features = self._near.features
        rules = [
            f"{features[at].name} could only {_in_words(features[at], rule)}."
            for at, rule in self._rules.items()
            if rule is not None
        ]
        return *rules, *(
            f"{features[relation.place].name} was recomputed from {self._sources(relation)}."
            for relation in self._relations
            if relation.place in self._free
        )

    def completed(self, rows: Floats) -> Floats:
        """With the derived columns recomputed, and no two exclusive flags both 1."""
        whole = rows.copy()
        self._near.keep_apart(whole)
        recompute(self._near, self._relations, whole, np.zeros((len(whole), 1), bool))
        return whole

    def possible(self, whole: Floats) -> np.ndarray:
        """Whether completed rows obey `vary`, and stay within what derived columns have held."""
        fine = np.ones(whole.shape[1], bool)
        for at in {*np.flatnonzero(self.derived).tolist(), *self._near.exclusive_flags}:
            feature, values = self._near.features[at], whole[at]
            held = self._held.get(at, feature.column if self.derived[at] else np.zeros(0))
            inside = np.isin(values, held)
            if isinstance(feature, Numeric) and not np.isnan(held).all():
                inside = (np.nanmin(held) <= values) & (values <= np.nanmax(held))
            fine &= inside | ~differs(values, feature.own)
        return fine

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
        if not feature.is_flag or not _is_numeric(rule):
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


def _in_words(feature: Feature, rule: Any) -> str:
    if isinstance(feature, Category) and not (feature.is_flag and _is_numeric(rule)):
        return f"become {some_of(list(map(feature.phrase, _allowed(feature, rule))), 'or')}"
    if (ends := read_range(rule)) is None:
        return "go up" if _DIRECTIONS[rule] > 0 else "go down"
    words = [
        f"at {w} {figure(e, 7)}"
        for w, e in zip(("least", "most"), ends, strict=True)
        if np.isfinite(e)
    ]
    return f"take a value of {' and '.join(words) or 'its column'}"


def _is_numeric(rule: Any) -> bool:
    return rule in _DIRECTIONS if isinstance(rule, str) else read_range(rule) is not None
