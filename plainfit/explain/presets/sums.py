"""A sum of terms, each a product of a few shaped sources, and the samples that it is fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from plainfit.explain.presets import thresholds
from plainfit.explain.presets.thresholds import Grid
from plainfit.formula.constants import least_squares
from plainfit.formula.evaluate import Steps
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node, Variable, size

_ANCHOR = 1000


@dataclass(frozen=True)
class Source:
    """A number or a condition that factors are made of."""

    tree: Node
    feature: int
    grid: Grid


@dataclass(frozen=True, eq=False)
class Factor:
    source: Source
    shape: int
    low: float
    high: float
    offset: float = 0.0

    @classmethod
    def found(cls, source: Source, shape: int, report: Floats) -> "Factor":
        _, low, high, _, offset = report[:5].tolist()
        return cls(source, shape, low, high, offset)

    @cached_property
    def values(self) -> Floats:
        steps = Steps(self.over(Variable("x")), lambda _: self.source.grid.values)
        return steps.run(steps.numbers) + self.offset

    @cached_property
    def size(self) -> int:
        """With the sign that joins it on."""
        return (
            1 + size(self.source.tree) + thresholds.EXTRA_SIZE[self.shape] + 2 * bool(self.offset)
        )

    def over(self, node: Node) -> Node:
        """Its shape, without the offset."""
        return thresholds.shape_tree(self.shape, node, self.low, self.high)


@dataclass(frozen=True, eq=False)
class Product:
    weight: float
    factors: tuple[Factor, ...]

    @cached_property
    def values(self) -> Floats:
        return reduce(np.multiply, (factor.values for factor in self.factors))

    def without(self, place: int) -> "Product":
        return Product(self.weight, self.factors[:place] + self.factors[place + 1 :])


@dataclass(frozen=True)
class Sum:
    """Its intercept is whatever makes the mean right."""

    terms: tuple[Product, ...]
    error: float  # weighted mean squared

    @cached_property
    def size(self) -> int:
        return 1 + sum(2 + sum(factor.size for factor in term.factors) for term in self.terms)

    @property
    def factors(self) -> list[Factor]:
        return [factor for term in self.terms for factor in term.factors]

    @property
    def features(self) -> set[int]:
        return {factor.source.feature for factor in self.factors}


class Fit:
    """One weighted target, and the steps that bring a sum closer to it."""

    def __init__(self, target: Floats, weights: Floats, anchored: bool) -> None:
        """If `anchored`, the first sample so outweighs the rest that every fit goes through it."""
        self.anchored = anchored
        if anchored:
            weights = np.append(_ANCHOR * weights.sum(), weights[1:])
        self.weights = weights / weights.sum()
        self.mean = float(self.weights @ target)
        self.target = target - self.mean
        self.variance = float(self.weights @ self.target**2)
        self.ones = np.ones(len(target))

    def residual(self, terms: Sequence[Product]) -> Floats:
        residual = self.target.copy()
        for term in terms:
            residual -= term.weight * term.values
        residual -= self.weights @ residual
        return residual

    def spread(self, values: Floats) -> float:
        return float(self.weights @ (values - self.weights @ values) ** 2)

    def reweigh(self, terms: Sequence[Product]) -> Sum:
        if not terms:
            return Sum((), self.variance)
        design = np.array([term.values for term in terms])
        weights, gain = least_squares(design, self.target, self.weights)
        terms = [Product(w, term.factors) for w, term in zip(weights.tolist(), terms, strict=True)]
        return Sum(tuple(terms), max(self.variance - gain, 0.0))

    def tune(self, start: Sum) -> Sum:
        """Moves each threshold and offset in turn to its best, which keeps the size."""
        terms = list(start.terms)
        residual = self.residual(terms)
        for at, term in enumerate(terms):
            rest = residual + term.weight * term.values
            for place, factor in enumerate(term.factors):
                if factor.shape == thresholds.LINE and not factor.offset:
                    continue
                others = term.without(place)
                host = others.values if others.factors else self.ones
                scanned = factor.source.grid.scan(host, rest, self.weights, [factor.shape])
                report = scanned[factor.shape, int(bool(factor.offset))]
                if report[thresholds.GAIN] > 0:
                    factors = list(term.factors)
                    factors[place] = Factor.found(factor.source, factor.shape, report)
                    term = Product(float(report[thresholds.WEIGHT]), tuple(factors))
            terms[at], residual = term, rest - term.weight * term.values
        return self.reweigh(terms)
