"""Sums of terms that each read as a sentence, chosen one by one and shrunk towards the pilot."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plainfit.formula.constants import least_squares
from plainfit.formula.operators import Floats, operator_names
from plainfit.formula.outcome import logit
from plainfit.formula.sums import write_sum
from plainfit.formula.tree import Node, Number, Variable, call, size, variables
from plainfit.problem.log_loss import Working
from plainfit.problem.logistic import counts, linearised, logistic, softened
from plainfit.problem.losses import Ratio
from plainfit.problem.problem import Problem
from plainfit.problem.rows import SAMPLE_ROWS, Flags
from plainfit.search.choosing import pareto
from plainfit.search.plain_products import plain_products

# What a shape must gain beyond a bare column, in units of the noise, for the luck of its choice.
_CURVE, _KNOT, _PRODUCT = 4.0, 10.0, 12.0
_TRUST = 0.75  # in the pilot: the rest keeps an effect that the pilot is too smooth to show
_CLASS_TRUST = 0.95  # a row's class says less than a number does
_LEAST_GAIN = 5e-4  # of the variance
_SPARE = 0.5  # of the newest term's gain: an earlier one that is now worth less goes
_KNOTS = (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9)
_FEWEST_ON_A_SIDE = 12  # of a knot, or a fifth of the rows: fewer would stand in for an outlier
_MOST_REFUSED = 100  # terms in a row that cancel, or go against what a person knows
_MOST_INFLATION = 25  # of a term's variance by the others: its slope is then five times too large
_FAR_FROM_ZERO = 4  # standard deviations: a product with such a column mimics its other factor
_MOST_SHAPED = 40  # columns: the strongest, so a wide table stays quick


@dataclass(frozen=True)
class _Offer:
    tree: Node
    values: Floats
    price: float

    @cached_property
    def factors(self) -> list["_Offer"]:
        """The forms that it may take in a product."""
        far = abs(self.values.mean()) > _FAR_FROM_ZERO * self.values.std()
        return [self, _from_middle(self)] if far and isinstance(self.tree, Variable) else [self]


@dataclass(frozen=True)
class Sum:
    tree: Node
    # The target, moved so that this tree is its least-squares fit. Rounding must aim at this.
    target: Floats | None = None  # None if the tree is the objective's own best fit


def plain_sums(problem: Problem, without: Collection[str] = (), column: str = "") -> list[Sum]:
    """Ever longer, and written without those operators and that column."""
    operators = frozenset(problem.settings.operators) - {*without}
    grower = _ClassGrower if problem.objective.outcome else _Grower

    def grown() -> list[Sum]:
        sums = list(grower(problem, column).grow(operators))
        if not isinstance(ratio := problem.objective, Ratio):
            return sums
        # Where errors multiply, a product is as natural a first guess as a sum.
        rows = problem.train[:SAMPLE_ROWS]
        products = plain_products(problem, ratio.lifted(rows.target), operators, column)
        return pareto(
            [*sums, *map(Sum, products)],
            lambda s: (size(s.tree), -ratio.score(rows, problem.predict(s.tree, rows))),
        )

    return problem.once((Sum, operators, column), grown)


def taught(problem: Problem) -> Floats:
    """For classes: each sample row's class, moved towards the pilot's probability."""
    assert isinstance(problem.sample, Working)
    own = softened(problem.train[:SAMPLE_ROWS])
    return _CLASS_TRUST * problem.sample.chances + (1 - _CLASS_TRUST) * own


class _Grower:
    def __init__(self, problem: Problem, without: str) -> None:
        self._problem = problem
        self._aim()
        leaves = zip(problem.inputs.leaves, problem.data, strict=True)
        self._bare = [_Offer(leaf, values, 0.0) for leaf, values in leaves if leaf.name != without]
        strength = np.abs(self._unit(problem.data) @ self._unit(self._goal[None])[0])
        strength = strength[[leaf.name != without for leaf in problem.inputs.leaves]]
        self._strong = [self._bare[at] for at in np.argsort(-strength)[:_MOST_SHAPED]]
        self._shaped = [term for bare in self._strong for term in _shapes(bare)]

    def _aim(self) -> None:
        rows, pilot = self._problem.sample, self._problem.pilot
        self._weights, self._noise = rows.weights / rows.weights.mean(), pilot.noise
        self._goal = _TRUST * pilot.fitted + (1 - _TRUST) * rows.target

    def grow(self, operators: Collection[str]) -> Iterator[Sum]:
        settings, noise = self._problem.settings, self._noise
        if settings.template or not self._bare or not {"+", "*"} <= {*operators}:
            return
        terms = self._bare + [t for t in self._shaped if operator_names(t.tree) <= {*operators}]
        rest = self._unit(np.array([term.values for term in terms]))
        goal = self._centred(self._goal)
        least = _LEAST_GAIN * goal @ goal
        chosen: list[_Offer] = []
        refused: list[int] = []
        room, knowledge = settings.max_size - 1, self._problem.knowledge
        room -= 2 * int(np.isfinite(knowledge.cuts).sum())
        for _ in range(settings.max_size):  # Terms may replace one another, but not for ever.
            if len(chosen) == settings.max_terms:
                return
            lengths = np.einsum("ij,ij->i", rest, rest)
            lengths[lengths < 1e-6] = np.inf
            # A gain that rests on one row would not be there without it.
            shared = 1 - np.max(rest**2, axis=1) / lengths
            gains = (rest @ goal) ** 2 / lengths * shared
            worth = gains - noise * np.array([term.price for term in terms])
            worth /= np.sqrt([size(term.tree) + 3 for term in terms])  # Symbols are scarce too.
            worth[(gains <= least) | ~self._allowed(terms, chosen, room)] = -np.inf
            worth[refused] = -np.inf
            for best in np.argsort(-worth, kind="stable")[:_MOST_REFUSED].tolist():
                if worth[best] <= 0:
                    return
                tried = self._without_spare([*chosen, terms[best]], gains[best])
                if not self._cancels(tried):
                    longer = self._sum(tried)
                    if not knowledge.breach(knowledge.mended(longer.tree)):
                        break
                refused.append(best)
            else:
                return
            room += _length(chosen) - _length(tried)
            chosen = tried
            yield longer
            terms = terms + self._products(terms[best])
            rest, own = (self._unit(np.array([t.values for t in each])) for each in (terms, chosen))
            basis, goal = np.linalg.qr(own.T)[0], self._centred(self._goal)
            rest -= rest @ basis @ basis.T

    def _without_spare(self, chosen: list[_Offer], gain: float) -> list[_Offer]:
        """Less an earlier term that the newest has all but replaced."""
        own = self._unit(np.array([term.values for term in chosen]))
        inverse = np.linalg.pinv(own @ own.T)
        losses = (inverse @ own @ self._centred(self._goal)) ** 2 / inverse.diagonal()
        spare = losses[:-1].argmin() if np.any(losses[:-1] < _SPARE * gain) else None
        return [term for at, term in enumerate(chosen) if at != spare]

    def _cancels(self, chosen: list[_Offer]) -> bool:
        """Whether terms in one column undo each other, like 8*year - 597*log(year)."""
        own = self._unit(np.array([term.values for term in chosen]))
        inflation = np.linalg.pinv(own @ own.T).diagonal()
        names = [{*variables(term.tree)} for term in chosen]
        uses = Counter(name for each in names for name in each)
        twice = [any(uses[name] > 1 for name in each) for each in names]
        return bool(np.any(inflation[twice] > _MOST_INFLATION))

    def _allowed(self, terms: list[_Offer], chosen: list[_Offer], room: int) -> Flags:
        allowed = np.array([size(term.tree) + 3 <= room for term in terms])
        if most := self._problem.settings.max_variables:
            used = {name for term in chosen for name in variables(term.tree)}
            allowed &= [len(used.union(variables(term.tree))) <= most for term in terms]
        return allowed

    def _products(self, term: _Offer) -> list[_Offer]:
        """A product is offered only once one of its factors is in."""
        if len(own := variables(term.tree)) > 1:
            return []
        return [
            _Offer(call("*", first.tree, other.tree), first.values * other.values, _PRODUCT)
            for first in term.factors
            for strong in self._strong
            if variables(strong.tree) != own
            for other in strong.factors
        ]

    def _sum(self, terms: list[_Offer]) -> Sum:
        """With the pilot's slopes, which are shrunk as far as the rows call for."""
        values = np.array([term.values for term in terms])
        goals = np.array([self._problem.pilot.fitted, self._problem.sample.target])
        reach = np.ptp(values, axis=1)
        design = self._centred(values / reach[:, None]).T
        slopes = np.linalg.lstsq(design, self._centred(goals).T)[0].T / reach
        rests = np.average(goals - slopes @ values, 1, self._weights)
        shrunk, unshrunk = slopes @ values + rests[:, None]
        return Sum(_tree(terms, slopes[0], rests[0]), shrunk + goals[1] - unshrunk)

    def _centred(self, values: Floats) -> Floats:
        means = values @ self._weights / len(self._weights)
        return np.asarray((values - means[..., None]) * np.sqrt(self._weights))

    def _unit(self, values: Floats) -> Floats:
        reach = np.ptp(values, axis=1, keepdims=True)
        centred = self._centred(values / np.where(reach > 0, reach, np.inf))
        return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-300))


class _ClassGrower(_Grower):
    """Each term is chosen by a Newton step from the logistic fit of those before it."""

    def _aim(self, log_odds: Floats | None = None) -> None:
        rows, goal = self._problem.train[:SAMPLE_ROWS], taught(self._problem)
        if log_odds is None:
            log_odds = np.full(len(rows), logit(np.average(goal, weights=rows.weights)))
        target, curved = linearised(goal, counts(rows), log_odds)
        self._weights, self._noise = curved / curved.mean(), 1.0
        self._goal = target * np.sqrt(curved.mean())

    def _sum(self, terms: list[_Offer]) -> Sum:
        problem, values = self._problem, np.array([term.values for term in terms])
        centre, reach = values.mean(axis=1), np.ptp(values, axis=1)
        scaled = (values - centre[:, None]) / reach[:, None]
        found = logistic(scaled, taught(problem), counts(problem.train[:SAMPLE_ROWS]))[0]
        self._aim(log_odds := found[:-1] @ scaled + found[-1])
        slopes, rows = found[:-1] / reach, problem.sample
        misses = rows.target - least_squares(scaled, rows.target, rows.weights)[0] @ scaled
        misses -= np.average(misses, weights=rows.weights)
        return Sum(_tree(terms, slopes, found[-1] - slopes @ centre), log_odds + misses)


def _length(terms: list[_Offer]) -> int:
    return sum(size(term.tree) + 3 for term in terms)


def _from_middle(bare: _Offer) -> _Offer:
    middle = float(np.quantile(bare.values, 0.5, method="inverted_cdf"))
    return _Offer(call("-", bare.tree, Number(middle)), bare.values - middle, 0.0)


def _tree(terms: list[_Offer], slopes: Floats, intercept: float) -> Node:
    pairs = zip(slopes.tolist(), terms, strict=True)
    return write_sum([(slope, [term.tree]) for slope, term in pairs], float(intercept))


def _shapes(bare: _Offer) -> Iterator[_Offer]:
    leaf, values = bare.tree, bare.values
    if not isinstance(leaf, Variable) or len(np.unique(values)) < 3:
        return
    if np.abs(values).max() < 1e50:
        yield _Offer(call("**", leaf, Number(2.0)), values**2, _CURVE)
        moved = _from_middle(bare)
        yield _Offer(call("**", moved.tree, Number(2.0)), moved.values**2, _CURVE)
    if values.min() >= 0:
        yield _Offer(call("sqrt", leaf), np.sqrt(values), _CURVE)
    if values.min() > 1e-50:
        yield _Offer(call("log", leaf), np.log(values), _CURVE)
        yield _Offer(call("/", Number(1.0), leaf), 1 / values, _CURVE)
    fewest = np.clip(len(values) // 5, 4, _FEWEST_ON_A_SIDE)
    for knot in np.unique(np.quantile(values, _KNOTS, method="inverted_cdf")).tolist():
        above, below = (values > knot).sum(), (values < knot).sum()
        if min(above, below) >= fewest:
            yield _Offer(call("max", leaf, Number(knot)), np.maximum(values, knot), _KNOT)
            yield _Offer(call("min", leaf, Number(knot)), np.minimum(values, knot), _KNOT)
        if min(above, len(values) - above) >= fewest:
            yield _Offer(call(">", leaf, Number(knot)), (values > knot).astype(float), _KNOT)
