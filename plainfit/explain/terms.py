"""A sum of terms, each a product of a few shaped leaves, and the samples that it is fitted to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from plainfit.explain import shapes
from plainfit.explain.shapes import Grid
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node, Number, call, size


@dataclass(frozen=True)
class Leaf:
    tree: Node
    feature: int
    grid: Grid


@dataclass(frozen=True, eq=False)
class Factor:
    leaf: Leaf
    shape: int
    low: float
    high: float
    offset: float = 0.0

    @classmethod
    def found(cls, leaf: Leaf, shape: int, report: Floats) -> "Factor":
        _, low, high, _, offset = report[:5].tolist()
        return cls(leaf, shape, low, high, offset)

    @cached_property
    def bare_values(self) -> Floats:
        return shapes.shape_values(self.shape, self.leaf.grid.values, self.low, self.high)

    @cached_property
    def values(self) -> Floats:
        return self.bare_values + self.offset if self.offset else self.bare_values

    @cached_property
    def size(self) -> int:
        """With the sign that joins it on."""
        return 1 + size(self.leaf.tree) + shapes.EXTRA_SIZE[self.shape] + 2 * bool(self.offset)

    @property
    def bare(self) -> Node:
        return shapes.shape_tree(self.shape, self.leaf.tree, self.low, self.high)


@dataclass(frozen=True, eq=False)
class Term:
    weight: float
    factors: tuple[Factor, ...]

    @cached_property
    def product(self) -> Floats:
        return reduce(np.multiply, (factor.values for factor in self.factors))

    def without(self, place: int) -> "Term":
        return Term(self.weight, self.factors[:place] + self.factors[place + 1 :])


@dataclass(frozen=True)
class Sum:
    """Its intercept is whatever makes the mean right."""

    terms: tuple[Term, ...]
    error: float  # weighted mean squared

    @cached_property
    def size(self) -> int:
        return 1 + sum(2 + sum(factor.size for factor in term.factors) for term in self.terms)

    @property
    def factors(self) -> list[Factor]:
        return [factor for term in self.terms for factor in term.factors]

    @property
    def features(self) -> set[int]:
        return {factor.leaf.feature for factor in self.factors}


class Fit:
    """One weighted target, and the steps that bring a sum closer to it."""

    def __init__(self, target: Floats, weights: Floats) -> None:
        self.weights = weights / weights.sum()
        self.mean = float(self.weights @ target)
        self.target = target - self.mean
        self.variance = float(self.weights @ self.target**2)
        self.ones = np.ones(len(target))

    def residual(self, terms: Sequence[Term]) -> Floats:
        residual = self.target.copy()
        for term in terms:
            residual -= term.weight * term.product
        residual -= self.weights @ residual
        return residual

    def spread(self, values: Floats) -> float:
        return float(self.weights @ (values - self.weights @ values) ** 2)

    def solve(self, columns: Sequence[Floats], target: Floats) -> tuple[Floats, float]:
        """Least squares with an intercept: the columns' weights, and the variance explained."""
        design = np.array(columns)
        design -= (design @ self.weights)[:, None]
        weighted = design * self.weights
        gram, pull = weighted @ design.T, weighted @ target
        solution = np.linalg.solve(gram + np.diag(1e-12 * gram.diagonal() + 1e-300), pull)
        return solution, float(solution @ pull)

    def reweigh(self, terms: Sequence[Term]) -> Sum:
        if not terms:
            return Sum((), self.variance)
        solution, gain = self.solve([term.product for term in terms], self.target)
        terms = [Term(w, term.factors) for w, term in zip(solution.tolist(), terms, strict=True)]
        return Sum(tuple(terms), max(self.variance - gain, 0.0))

    def tune(self, start: Sum) -> Sum:
        """Moves each threshold and offset in turn to its best, which keeps the size."""
        terms = list(start.terms)
        residual = self.residual(terms)
        for at, term in enumerate(terms):
            rest = residual + term.weight * term.product
            for place, factor in enumerate(term.factors):
                if factor.shape == shapes.LINE and not factor.offset:
                    continue
                others = term.without(place)
                host = others.product if others.factors else self.ones
                scanned = factor.leaf.grid.scan(host, rest, self.weights, [factor.shape])
                report = scanned[factor.shape, int(bool(factor.offset))]
                if report[shapes.GAIN] > 0:
                    factors = list(term.factors)
                    factors[place] = Factor.found(factor.leaf, factor.shape, report)
                    term = Term(float(report[shapes.WEIGHT]), tuple(factors))
            terms[at], residual = term, rest - term.weight * term.product
        return self.reweigh(terms)

    def merges(self, model: Sum, residual: Floats, most_factors: int) -> Iterator[Sum]:
        """Makes one product of two terms, for the pairs that interact most."""
        terms = model.terms
        pairs = [
            (a, b)
            for b, second in enumerate(terms)
            for a, first in enumerate(terms[:b])
            if min(len(first.factors), len(second.factors)) == 1
            and len(both := first.factors + second.factors) <= most_factors
            and len({factor.leaf.feature for factor in both}) == len(both)
        ]
        if not pairs:
            return
        centred = np.array([term.product for term in terms])
        centred -= (centred @ self.weights)[:, None]
        centred /= np.sqrt(centred**2 @ self.weights)[:, None] + 1e-300
        strength = np.abs((centred * (self.weights * residual)) @ centred.T)
        for a, b in sorted(pairs, key=lambda pair: -strength[pair])[:2]:
            two = terms[a], terms[b]
            rest = residual + two[0].weight * two[0].product + two[1].weight * two[1].product
            # A lone factor's offset multiplies the other term.
            lone = [k for k in (0, 1) if len(two[k].factors) == 1]
            columns = [two[0].product * two[1].product, *(two[1 - k].product for k in lone)]
            solution, gain = self.solve(columns, rest)
            if solution[0]:
                parts = [term.factors for term in two]
                for k, offset in zip(lone, (solution[1:] / solution[0]).tolist(), strict=True):
                    parts[k] = (replace(parts[k][0], offset=offset),)
                merged = Term(float(solution[0]), parts[0] + parts[1])
                others = (term for term in terms if term not in two)
                yield Sum((*others, merged), self.spread(rest) - gain)


def write_sum(terms: Sequence[tuple[float, Sequence[Node]]], intercept: float) -> Node:
    """Weighted products in the order given, and then the intercept. Weights of 0 and 1 vanish."""
    tree: Node | None = None
    for weight, factors in [*terms, (intercept, [])]:
        if weight:
            shown = weight if tree is None else abs(weight)
            parts: Sequence[Node] = [Number(shown), *factors]
            if abs(shown) == 1 and factors:
                parts = factors if shown > 0 else [call("neg", factors[0]), *factors[1:]]
            product = reduce(lambda left, right: call("*", left, right), parts)
            tree = product if tree is None else call("+" if weight > 0 else "-", tree, product)
    return tree or Number(0.0)
