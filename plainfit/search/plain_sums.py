"""Sums of terms that each read as a sentence, chosen one by one and shrunk towards the pilot."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from plainfit.formula.operators import Floats, operator_names
from plainfit.formula.tree import Node, Number, Variable, call, size, variables
from plainfit.problem.problem import Problem
from plainfit.problem.rows import Flags

# What a shape must gain beyond a bare column, in units of the noise, for the luck of its choice.
_CURVE, _KNOT, _PRODUCT = 4.0, 10.0, 12.0
_TRUST = 0.75  # in the pilot: the rest keeps an effect that the pilot is too smooth to show
_LEAST_GAIN = 5e-4  # of the variance
_KNOTS = (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9)
_FEWEST_ON_A_SIDE = 12  # of a knot, or a fifth of the rows: fewer would stand in for an outlier
_MOST_SHAPED = 40  # columns: the strongest, so a wide table stays quick


@dataclass(frozen=True)
class _Term:
    tree: Node
    values: Floats
    price: float


@dataclass(frozen=True)
class Sum:
    tree: Node
    # The target, moved so that this tree is its least-squares fit. Rounding must aim at this.
    target: Floats


def plain_sums(problem: Problem, without: Collection[str] = ()) -> list[Sum]:
    """Ever longer, and written without those operators."""
    operators = frozenset(problem.settings.operators) - {*without}
    return problem.once((Sum, operators), lambda: list(_Grower(problem).grow(operators)))


class _Grower:
    def __init__(self, problem: Problem) -> None:
        self._problem, rows, pilot = problem, problem.sample, problem.pilot
        self._weights = rows.weights / rows.weights.mean()
        self._goal = _TRUST * pilot.fitted + (1 - _TRUST) * rows.target
        leaves = zip(problem.inputs.leaves, problem.data, strict=True)
        self._bare = [_Term(leaf, values, 0.0) for leaf, values in leaves]
        strength = np.abs(self._unit(problem.data) @ self._unit(self._goal[None])[0])
        self._strong = [self._bare[at] for at in np.argsort(-strength)[:_MOST_SHAPED]]
        self._shaped = [term for bare in self._strong for term in _shapes(bare)]

    def grow(self, operators: Collection[str]) -> Iterator[Sum]:
        settings, noise = self._problem.settings, self._problem.pilot.noise
        if not self._bare or not {"+", "*"} <= {*operators}:
            return
        terms = self._bare + [t for t in self._shaped if operator_names(t.tree) <= {*operators}]
        rest = self._unit(np.array([term.values for term in terms]))
        goal = self._centred(self._goal)
        least, basis = _LEAST_GAIN * goal @ goal, np.zeros((0, len(goal)))
        chosen: list[_Term] = []
        room = settings.max_size - 1
        while True:
            lengths = np.einsum("ij,ij->i", rest, rest)
            lengths[lengths < 1e-6] = np.inf
            # A gain that rests on one row would not be there without it.
            shared = 1 - np.max(rest**2, axis=1) / lengths
            gains = (rest @ goal) ** 2 / lengths * shared
            worth = gains - noise * np.array([term.price for term in terms])
            worth /= np.sqrt([size(term.tree) + 3 for term in terms])  # Symbols are scarce too.
            worth[(gains <= least) | ~self._allowed(terms, chosen, room)] = -np.inf
            if worth[best := int(worth.argmax())] <= 0:
                return
            chosen.append(terms[best])
            room -= size(terms[best].tree) + 3
            yield self._sum(chosen)
            basis = np.vstack([basis, rest[best] / np.sqrt(lengths[best])])
            rest -= np.outer(rest @ basis[-1], basis[-1])
            if products := self._products(terms[best]):
                fresh = self._unit(np.array([term.values for term in products]))
                terms, rest = terms + products, np.vstack([rest, fresh - fresh @ basis.T @ basis])

    def _allowed(self, terms: list[_Term], chosen: list[_Term], room: int) -> Flags:
        allowed = np.array([size(term.tree) + 3 <= room for term in terms])
        if most := self._problem.settings.max_variables:
            used = {name for term in chosen for name in variables(term.tree)}
            allowed &= [len(used.union(variables(term.tree))) <= most for term in terms]
        return allowed

    def _products(self, term: _Term) -> list[_Term]:
        """A product is offered only once one of its factors is in."""
        if len(own := variables(term.tree)) > 1:
            return []
        return [
            _Term(call("*", term.tree, other.tree), term.values * other.values, _PRODUCT)
            for other in self._strong
            if variables(other.tree) != own
        ]

    def _sum(self, terms: list[_Term]) -> Sum:
        """With the pilot's slopes, which are shrunk as far as the rows call for."""
        values = np.array([term.values for term in terms])
        goals = np.array([self._problem.pilot.fitted, self._problem.sample.target])
        reach = np.ptp(values, axis=1)
        design = self._centred(values / reach[:, None]).T
        slopes = np.linalg.lstsq(design, self._centred(goals).T)[0].T / reach
        rests = np.average(goals - slopes @ values, 1, self._weights)
        shrunk, unshrunk = slopes @ values + rests[:, None]
        parts = [
            call("*", Number(s), t.tree) for s, t in zip(slopes[0].tolist(), terms, strict=True)
        ]
        tree = reduce(lambda total, part: call("+", total, part), [*parts, Number(float(rests[0]))])
        return Sum(tree, shrunk + goals[1] - unshrunk)

    def _centred(self, values: Floats) -> Floats:
        means = values @ self._weights / len(self._weights)
        return np.asarray((values - means[..., None]) * np.sqrt(self._weights))

    def _unit(self, values: Floats) -> Floats:
        reach = np.ptp(values, axis=1, keepdims=True)
        centred = self._centred(values / np.where(reach > 0, reach, np.inf))
        return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-300))


def _shapes(bare: _Term) -> Iterator[_Term]:
    leaf, values = bare.tree, bare.values
    if not isinstance(leaf, Variable) or len(np.unique(values)) < 3:
        return
    if np.abs(values).max() < 1e50:
        yield _Term(call("**", leaf, Number(2.0)), values**2, _CURVE)
    if values.min() >= 0:
        yield _Term(call("sqrt", leaf), np.sqrt(values), _CURVE)
    if values.min() > 1e-50:
        yield _Term(call("log", leaf), np.log(values), _CURVE)
        yield _Term(call("/", Number(1.0), leaf), 1 / values, _CURVE)
    fewest = np.clip(len(values) // 5, 4, _FEWEST_ON_A_SIDE)
    for knot in np.unique(np.quantile(values, _KNOTS, method="inverted_cdf")).tolist():
        above, below = (values > knot).sum(), (values < knot).sum()
        if min(above, below) >= fewest:
            yield _Term(call("max", leaf, Number(knot)), np.maximum(values, knot), _KNOT)
            yield _Term(call("min", leaf, Number(knot)), np.minimum(values, knot), _KNOT)
        if min(above, len(values) - above) >= fewest:
            yield _Term(call(">", leaf, Number(knot)), (values > knot).astype(float), _KNOT)
