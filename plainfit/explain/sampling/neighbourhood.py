"""Rows drawn around the one to explain, in the table's own columns and types."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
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
from plainfit.formula.inputs import leaf_values, no_such_column
from plainfit.formula.operators import Floats
from plainfit.formula.render import render
from plainfit.formula.tree import Missing, Node, Variable, map_leaves

NEIGHBOURHOODS = ("continuous", "binary")
KERNELS = {"root": 0.5, "standard": 1.0}  # the power to which the Gaussian kernel is raised
_GROUPS = 16
_MOST_LEVELS = 12  # of one category in a formula's reach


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

    def fill_in(self, skeleton: Node) -> Node:
        return map_leaves(skeleton, lambda leaf: self._parts.get(leaf, leaf))


class Neighbourhood:
    def __init__(self, background: Background, row: Any, kind: str, kernel: str) -> None:
        self.features = background.features(row)
        self.binary = kind == "binary"
        self._labels, self._power = background.frame.columns, KERNELS[kernel]
        self._feature_of = {name: f for f in self.features for name in f.columns}

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {name: seen for f in self.features for name, seen in f.columns.items()}

    def formula(self, tree: Node) -> Formula:
        """With the background's fills, if it or the row has gaps."""
        return Formula(tree, self._columns)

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
            elif feature.varies:
                squared_distance += ~feature.like_own(row)
        weights = np.exp(-self._power * squared_distance / (0.75**2 * width))
        return Samples(values, self.frame(values), weights, self._columns)

    def frame(self, values: Floats) -> pd.DataFrame:
        cells: dict[Any, Any] = {}
        for feature, row in zip(self.features, values, strict=True):
            cells |= feature.cells(row)
        return pd.DataFrame({label: cells[label] for label in self._labels})

    def _is_gaussian(self, feature: Feature) -> bool:
        smooth = isinstance(feature, Numeric) and not np.isnan(feature.own)
        return smooth and feature.varies and not self.binary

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
        # Half keep the row's own level or gap.
        drawn = feature.pool[(chances % 0.5 * 2 * len(feature.pool)).astype(np.intp)]
        return np.where(chances < 0.5, feature.own, drawn)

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
            gaps: list[Node] = [Missing(feature.name)] if np.isnan(feature.own) else []
            return [Variable(feature.name), *gaps]
        levels, weights = values.astype(np.intp), samples.weights
        pulls = np.bincount(levels, weights * (target - np.average(target, weights=weights)))
        shares = np.bincount(levels, weights)
        seen = np.flatnonzero(shares)
        strongest = seen[np.argsort(-(pulls[seen] ** 2) / shares[seen], kind="stable")]
        # The row's own level goes first, so that it wins a tie with its opposite.
        chosen = dict.fromkeys([int(feature.own), *strongest.tolist()])
        return [feature.conditions[level] for level in list(chosen)[:_MOST_LEVELS]]
