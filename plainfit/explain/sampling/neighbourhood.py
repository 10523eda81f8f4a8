"""Rows drawn around the one to explain, in the table's own columns and types."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.explain.sampling.background import Background
from plainfit.explain.sampling.features import Category, Feature, Numeric
from plainfit.explain.sampling.spreading import Spread
from plainfit.formula import Column, Formula
from plainfit.formula.evaluate import Leaf, evaluate
from plainfit.formula.inputs import find_column, leaf_values, no_such_column
from plainfit.formula.notation import recorded
from plainfit.formula.operators import Floats
from plainfit.formula.render import render
from plainfit.formula.sums import read_sum, write_sum
from plainfit.formula.tree import Missing, Node, Variable, map_leaves, variables
from plainfit.tables.columns import prepare_column

NEIGHBOURHOODS = ("possible", "continuous", "binary")
KERNELS = {"root": 0.5, "standard": 1.0}  # the power to which the Gaussian kernel is raised
_GROUPS = 16
# A possible neighbour draws about so many of its values anew; but among very many features, each
# must be drawn often enough for its effect to show.
_DRAWN, _LEAST_SHARE = 2, 0.02
_MOST_LEVELS = 12  # of one category in a formula's reach


def without_noise(values: Floats) -> Floats:
    """Terms that cancel leave 1e-16 in place of 0."""
    return np.where(np.abs(values) < 1e-13 * np.abs(np.nan_to_num(values)).max(), 0.0, values)


def differs(values: Floats, own: Floats | float) -> NDArray[np.bool_]:
    """A gap is the same as a gap."""
    return np.not_equal(values, own) & ~(np.isnan(values) & np.isnan(own))


@dataclass(frozen=True)
class Samples:
    values: Floats  # one row for each feature; the first sample is the row itself
    frame: pd.DataFrame
    weights: Floats
    columns: Mapping[str, Column]
    _leaves: dict[Leaf, Floats] = field(default_factory=dict)
    _parts: dict[Node, Node] = field(default_factory=dict)

    def evaluate(self, tree: Node) -> Floats:
        """As `Formula.evaluate`, but reading each column once."""

        def read(leaf: Leaf) -> Floats:
            if leaf not in self._leaves:
                self._leaves[leaf] = leaf_values(leaf, self.frame, self.columns)
            return self._leaves[leaf]

        return evaluate(tree, read, len(self.weights))

    def name(self, tree: Node) -> Variable:
        """A column that holds the tree's values and is named by its text, such as `(age > 40)`."""
        part = Variable(render(tree))
        self._parts[part] = tree
        return part

    def part(self, name: Node) -> Floats:
        return self.evaluate(self._parts[name])

    def through(
        self, tree: Node, output: float, agrees: Callable[[float], bool] = lambda value: False
    ) -> Node:
        """With the shortest intercept by which its value at the row `agrees` with that output."""
        terms = [term for term in read_sum(tree) if term[1]]
        rest = float(self.evaluate(self.fill_in(write_sum(terms, 0.0)))[0])

        def exact(number: float) -> bool:
            return abs(rest + number - output) < 1e-14 * abs(rest)

        shortened = (float(f"{output - rest:.{digits}g}") for digits in range(1, 17))
        fitting = (number for number in (0.0, *shortened) if agrees(rest + number) or exact(number))
        return write_sum(terms, next(fitting, output - rest)) if np.isfinite(rest) else tree

    def fill_in(self, skeleton: Node) -> Node:
        return map_leaves(skeleton, lambda leaf: self._parts.get(leaf, leaf))


class Neighbourhood:
    def __init__(self, background: Background, row: Any, kind: str, kernel: str) -> None:
        self.possible, self.binary = kind == "possible", kind == "binary"
        self.features = background.features(row, flags=self.possible)
        self.places = {feature.name: place for place, feature in enumerate(self.features)}
        self.own = np.array([feature.own for feature in self.features])
        pairs = ([self.places[name] for name in pair] for pair in background.exclusive)
        # The one that the row has comes first, and gives way.
        self._exclusive = [
            sorted(p, key=lambda at: -self.own[at]) for p in pairs if self.own[p].sum() < 2
        ]
        varying = sum(feature.varies for feature in self.features)
        self._share = float(np.clip(_DRAWN / (varying or 1), _LEAST_SHARE, 0.5))
        self._labels, self._power = background.frame.columns, KERNELS[kernel]
        self._frame, self._in_formulas = background.frame, dict[str, Column]()
        self._feature_of = {name: f for f in self.features for name in f.columns}

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {name: seen for f in self.features for name, seen in f.columns.items()}

    @cached_property
    def background(self) -> Floats:
        """One row for each feature, like a sample's values."""
        return np.array([feature.column for feature in self.features])

    def text(self, name: str) -> str:
        """The row's value of a feature."""
        feature = self.features[self.places[name]]
        return feature.text(feature.own)

    def formula(self, tree: Node) -> Formula:
        """With the background's notations, and its fills if it or the row has gaps."""
        columns = self._in_formulas
        for name in (set(variables(tree)) & self._columns.keys()) - columns.keys():
            column, columns[name] = find_column(self._frame, name), self._columns[name]
            if recorded(column) and (read := prepare_column(column)):
                columns[name] = replace(columns[name], notation=read.notation)
        return Formula(tree, columns)

    def used(self, formula: Formula) -> list[Feature]:
        for name in formula.variables:
            if name not in self._feature_of:
                raise no_such_column(name, self._feature_of)
        found = (self._feature_of[name] for name in formula.variables)
        return list({feature.name: feature for feature in found}.values())

    def draw(self, count: int, rng: np.random.Generator, spread: Spread) -> Samples:
        """The first sample is the row itself."""
        width = len(self.features)
        values = spread(width, count, rng)
        squared_distance = np.zeros(count)
        for feature, row in zip(self.features, values, strict=True):
            row[:] = self._values(feature, row)
            row[0] = feature.own
            if self._is_gaussian(feature) and isinstance(feature, Numeric):
                squared_distance += ((row - feature.own) / feature.spread) ** 2
            elif self.possible:
                squared_distance += differs(row, feature.own)
            elif feature.varies:
                squared_distance += ~feature.like_own(row)
        weights = np.exp(-self._power * squared_distance / (0.75**2 * width))
        if self.possible and squared_distance.any():
            # A copy of the row is no neighbour, and would overstate the fidelity.
            weights[1:] *= squared_distance[1:] > 0
        return self.samples(values, weights)

    def mix(self, rows: Floats, count: int, rng: np.random.Generator) -> Floats:
        """A possible neighbour each of so many of these rows, drawn at random."""
        starts = rows[:, rng.integers(rows.shape[1], size=count)]
        drawn = np.take_along_axis(rows, rng.integers(rows.shape[1], size=starts.shape), axis=1)
        return np.where(rng.random(starts.shape) < self._share, drawn, starts)

    def samples(self, values: Floats, weights: Floats) -> Samples:
        return Samples(values, self.frame(values), weights, self._columns)

    @property
    def exclusive_flags(self) -> list[int]:
        return [place for pair in self._exclusive for place in pair]

    def keep_apart(self, values: Floats) -> None:
        """If two features that exclude each other are both 1, one becomes 0, in place."""
        for first, second in self._exclusive:
            values[first, (values[first] == 1) & (values[second] == 1)] = 0

    def frame(self, values: Floats) -> pd.DataFrame:
        self.keep_apart(values)
        cells: dict[Any, Any] = {}
        for feature, row in zip(self.features, values, strict=True):
            cells |= feature.cells(row)
        return pd.DataFrame({label: cells[label] for label in self._labels}, copy=False)

    def _is_gaussian(self, feature: Feature) -> bool:
        smooth = isinstance(feature, Numeric) and not np.isnan(feature.own)
        return smooth and feature.varies and not (self.binary or self.possible)

    def _values(self, feature: Feature, chances: Floats) -> Floats:
        from scipy.special import ndtri

        if not feature.varies:
            return np.full(len(chances), feature.own)
        if self._is_gaussian(feature) and isinstance(feature, Numeric):
            return feature.storable(feature.own + feature.spread * ndtri(chances + 2**-60))
        if self.binary and isinstance(feature, Numeric):
            return feature.in_quartiles(chances)
        if self.binary:
            return feature.pool[(chances * len(feature.pool)).astype(np.intp)]
        # The others keep the row's own value.
        share = self._share if self.possible else 0.5
        drawn = feature.pool[
            ((chances - 1) % share / share * (1 - 1e-12) * len(feature.pool)).astype(np.intp)
        ]
        return np.where(chances < 1 - share, feature.own, drawn)

    def groups(self, feature: Feature, values: Floats) -> NDArray[np.intp]:
        """Samples that a formula could tell apart by this feature get different numbers."""
        if not feature.varies:
            return np.zeros(len(values), np.intp)
        if self.binary:
            return feature.like_own(values).astype(np.intp)
        return self.fine_groups(feature, values)

    def fine_groups(self, feature: Feature, values: Floats) -> NDArray[np.intp]:
        """As the black box could tell them apart, which sees more than a condition does."""
        if isinstance(feature, Category):
            return values.astype(np.intp)
        if self._is_gaussian(feature):
            shifted = (values - feature.own) / feature.spread * _GROUPS / 4 + _GROUPS / 2
            return np.clip(shifted, 0, _GROUPS - 1).astype(np.intp)
        ranks = np.searchsorted(feature.known, values) * _GROUPS // len(feature.known)
        return np.where(np.isnan(values), _GROUPS, ranks)

    def leaves(self, places: Iterable[int], samples: Samples, target: Floats) -> dict[Node, int]:
        """What formulas are built from, each with the place of its feature."""
        return {
            leaf: place
            for place in places
            for leaf in self._leaves(self.features[place], samples.values[place], samples, target)
        }

    def _leaves(
        self, feature: Feature, values: Floats, samples: Samples, target: Floats
    ) -> list[Node]:
        if not feature.varies:
            return []
        if self.binary:
            return [feature.condition]
        if isinstance(feature, Numeric):
            gaps: list[Node] = [Missing(feature.name)] if np.isnan(values).any() else []
            return [Variable(feature.name), *gaps]
        levels, weights = values.astype(np.intp), samples.weights
        sums = np.bincount(levels, weights * (target - np.average(target, weights=weights)))
        shares = np.bincount(levels, weights)
        seen = np.flatnonzero(shares)
        strongest = seen[np.argsort(-(sums[seen] ** 2) / shares[seen], kind="stable")]
        # The row's own level goes first, so that it wins a tie with its opposite.
        chosen = dict.fromkeys([int(feature.own), *strongest.tolist()])
        return [feature.conditions[level] for level in list(chosen)[:_MOST_LEVELS]]
