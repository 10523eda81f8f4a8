"""Ever longer sums and products of effects, each as close to the reference model as it can be."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from plainfit.fitting.reference import Reference
from plainfit.formula.tree import Node
from plainfit.problem.families import BINOMIAL, Tweedie
from plainfit.problem.problem import Problem
from plainfit.search.additive.shapes import Shape, Shapes
from plainfit.search.additive.stepwise import Stepwise
from plainfit.search.additive.writing import Projection, write_model
from plainfit.selection.select import SYMBOL_PRICE, price_scale

# Of a model that may be recommended. While steps gain much, the path goes on to twice as many.
_MOST_EFFECTS, _MOST_PAIRS, _MUCH_WORTH = 12, 5, 6.0
_SHRUNK = 2 / 3  # of a coefficient's degree of freedom, if it is fitted to the reference alone
_LEAST_WORTH = 0.5  # in symbols. The path goes on beyond what pays, for the front.
_PASSES = 3  # at most, over the chosen shapes, until none changes
_PAIRED, _PAIRED_UNCHOSEN = 6, 3  # the first main effects, and the most important columns


class Model(NamedTuple):
    tree: Node
    freedom: float
    overlong: bool


class Ban(NamedTuple):
    operators: Collection[str] = ()
    column: str = ""


def can_multiply(problem: Problem, reference: Reference) -> bool:
    known = {"*", "exp", "power"} <= {*problem.settings.operators}
    return known and reference.positive is not None and not problem.knowledge.units


def additive_models(
    problem: Problem,
    reference: Reference,
    product: bool,
    bans: Sequence[Ban] = (Ban(),),
    known: dict[str, list[Shape]] | None = None,
) -> Iterator[Model]:
    """One path under each ban."""
    if not reference.importance.any():
        return
    fit = _projection(problem, reference, product)
    shapes = Shapes(problem, reference.augmented or reference, product, len(reference.rows))
    shapes.known = {} if known is None else known
    stepwise = Stepwise(fit.response, fit.weights, fit.unit, fit.noise, fit.trust)
    path, seen = _Path(problem, shapes, stepwise), set[frozenset[Shape]]()
    for ban in bans:
        for chosen, overlong in path.grow(ban):
            if (key := frozenset(chosen)) not in seen:
                seen.add(key)
                tree, coefficients = write_model(problem, fit, chosen)
                yield Model(tree, 1 + coefficients * (1 - _SHRUNK * reference.trust), overlong)


def _projection(problem: Problem, reference: Reference, product: bool) -> Projection:
    loss, real, extended = problem.loss, reference.rows, reference.augmented or reference
    rows, soft, family, means = extended.rows, extended.soft_targets, loss.family, extended.means
    if extended.positive is not None and (product or loss.scattered):
        means = extended.positive
    if product:
        family, soft = Tweedie(loss.tweedie_power, real.mean), np.maximum(soft, 0)
    factors = np.ones(len(rows))
    if loss.robust:
        factors[: len(real)] = loss.working(real, reference.means, True).weights / real.weights
    elif loss.measured and not product:
        factors = loss.working(rows, means).weights / rows.weights
    eta = family.link(np.clip(means, 0.01, 0.99) if family is BINOMIAL else means)
    (response, curvature), (observed, _) = (family.working(y, eta) for y in (soft, rows.target))
    if product:  # A far row would be all that least squares sees.
        response = np.minimum(response, eta + 5)
    # The reference's own squared error, in these terms, is its error times the whole.
    squares = float(real.weights @ (factors * curvature * (observed - eta) ** 2)[: len(real)])
    if family is BINOMIAL:
        squares = float(
            2 * real.weights @ family.deviance(real.target, family.link(reference.means))
        )
    weights = rows.weights * factors * curvature
    spread = float(weights @ (response - np.average(response, weights=weights)) ** 2)
    unit = SYMBOL_PRICE * price_scale(reference.error) * squares / max(reference.error, 1e-8)
    return Projection(
        family,
        rows.with_target(soft, rows.weights * factors),
        response,
        weights,
        unit=unit + 1e-12 * spread + 1e-300,
        noise=squares / real.weights.sum(),
        trust=reference.trust,
        squares=squares,
    )


class _Path:
    def __init__(self, problem: Problem, shapes: Shapes, stepwise: Stepwise) -> None:
        self._settings, self._shapes, self._stepwise = problem.settings, shapes, stepwise
        self._rows = len(problem.train)
        self._bent: set[str] = set()
        own = [found for name in shapes.columns if (found := shapes.of_column(name))]
        self._leading = [found[0] for found in own[:_PAIRED_UNCHOSEN]]
        self._paired: set[frozenset[Shape]] = set()
        stepwise.offer([shape for found in own for shape in found])

    def grow(self, ban: Ban) -> Iterator[tuple[list[Shape], bool]]:
        """Each model's shapes, and whether they are too many to be recommended."""
        chosen, stated = list[int](), self._settings.max_terms
        for shapes in self._extend(chosen, ban, stated or _MOST_EFFECTS, _MOST_PAIRS, _LEAST_WORTH):
            yield shapes, False
        if ban == Ban() and not stated:
            for shapes in self._extend(
                chosen, ban, 2 * _MOST_EFFECTS, 2 * _MOST_PAIRS, _MUCH_WORTH
            ):
                yield shapes, True

    def _extend(
        self, chosen: list[int], ban: Ban, effects: int, pairs: int, least_worth: float
    ) -> Iterator[list[Shape]]:
        """After each addition, every earlier shape is chosen afresh beside the others."""
        stepwise, required = self._stepwise, self._settings.required_variables
        effects = max(min(effects, max(self._rows // 3, 2)), len(required))
        while stepwise.shapes:
            self._offer_more([stepwise.shapes[at] for at in chosen])
            free = np.array([self._is_free(shape, ban) for shape in stepwise.shapes])
            best, worth = stepwise.best(chosen, self._allowed(chosen, free, effects, pairs))
            if best < 0 or worth < (-1e300 if self._lacking(chosen) else least_worth):
                return
            chosen.append(best)
            at, settled = 0, 1
            for _ in range(_PASSES * len(chosen)):
                if settled >= len(chosen):
                    break
                rest = chosen[:at] + chosen[at + 1 :]
                other, worth = stepwise.best(rest, self._allowed(rest, free, effects, pairs))
                changed = np.isfinite(worth) and other != chosen[at]
                chosen[at], settled = (other, 1) if changed else (chosen[at], settled + 1)
                at = (at + 1) % len(chosen)
            if not self._lacking(chosen):
                yield [stepwise.shapes[at] for at in chosen]

    def _is_free(self, shape: Shape, ban: Ban) -> bool:
        return ban.column not in shape.names and shape.operators.isdisjoint(ban.operators)

    def _lacking(self, chosen: list[int]) -> set[str]:
        used = (name for at in chosen for name in self._stepwise.shapes[at].names)
        return set(self._settings.required_variables).difference(used)

    def _allowed(
        self, chosen: list[int], free: np.ndarray, most_effects: int, most_pairs: int
    ) -> np.ndarray:
        shapes, most = self._stepwise.shapes, self._settings.max_variables
        effects = {frozenset(shapes[at].names) for at in chosen}
        if lacking := self._lacking(chosen):
            return np.asarray(free & [lacking.issuperset(shape.names) for shape in shapes])
        if len(effects) >= most_effects:
            free = free & [frozenset(shape.names) in effects for shape in shapes]
        if sum(len(each) > 1 for each in effects) >= most_pairs:
            free = free & [len(shape.names) == 1 for shape in shapes]
        # A column with a further bend is straight between its bends.
        if splines := {shapes[at].names for at in chosen if shapes[at].further}:
            free = free & [s.names not in splines or s.operators <= {"min", "max"} for s in shapes]
        if most:
            used = frozenset[str]().union(*effects)
            free = free & [len(used.union(shape.names)) <= most for shape in shapes]
        return free

    def _offer_more(self, chosen: list[Shape]) -> None:
        """Further bends in the first main effects, and their pairs."""
        mains = [shape for shape in chosen if len(shape.names) == 1 and not shape.further][:_PAIRED]
        curved = [m.names[0] for m in mains if m.operators and m.names[0] not in self._bent]
        self._bent.update(curved)
        bends = [
            bend for name in dict.fromkeys(curved) for bend in self._shapes.further_bends(name)
        ]
        mains += [shape for shape in self._leading if all(shape.names != m.names for m in mains)]
        new = [pair for pair in combinations(mains, 2) if frozenset(pair) not in self._paired]
        self._paired.update(map(frozenset, new))
        self._stepwise.offer(bends + [s for pair in new for s in self._shapes.of_pair(*pair)])
