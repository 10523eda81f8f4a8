"""Trees and rules, distilled from a smooth teacher, or fitted to the target where it has steps."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from plainfit.fitting.cuts import COARSE, roundest
from plainfit.fitting.reference import Reference
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Call, Node, Number, Variable, call
from plainfit.problem.dataset import Dataset
from plainfit.problem.problem import Problem
from plainfit.problem.thresholds import SHORTFALL_PRICE
from plainfit.search.conditions import Condition
from plainfit.search.trees.beam import Beam, entropy, ranking, squared_error
from plainfit.search.trees.pool import ALWAYS, NEVER, Pool, make_pool
from plainfit.search.trees.structures import RuleList, RuleSet, Structure, Tree
from plainfit.search.trees.teacher import calibrated, teach

USUAL_LEAVES, USUAL_RULES, USUAL_FINDINGS = 8, 5, 10
_FEWEST_IN_A_LEAF = 5
DIGIT = 0.2  # in log likelihood: what one more digit in a cut point must gain
# Degrees of freedom: of a condition that follows the teacher, and else of a condition and a leaf.
_SOFT, _HARD, _LEAF = 0.3, 1.0, 2.0
_STEPPED = 0.7  # With more error than this, no rule of the target's own could be told from noise.
_PROBE = 4.0  # degrees of freedom for each condition, when steps are set against the reference
_ROUNDING = 0.02  # of the typical residual, or in log-odds
_TREE_WIDTH, _LIST_WIDTH = 3, 1
_LEEWAY = 0.03  # by which the teacher's estimate of a sensitivity may be below the target's
_MISS_PRICES = (1.5, 3.0, 6.0)  # of a share of the positives, in shares of the negatives


class Model(NamedTuple):
    tree: Node
    freedom: float


def most_leaves(problem: Problem) -> int:
    settings = problem.settings
    return settings.max_terms or max(USUAL_LEAVES, len(settings.required_variables) + 1)


def fewest_rows(rows: Dataset) -> float:
    """In a leaf. One row is enough only where targets repeat, as in a truth table."""
    count = float(rows.counts.sum())
    return min(_FEWEST_IN_A_LEAF, max(count // 10 + 1, 1 + (2 * len(set(rows.target)) > count)))


class _Plan(NamedTuple):
    """One beam search."""

    start: Structure
    most: int  # leaves or rules
    steps: int
    width: int
    way: int = 0


class TreeFinder:
    """Trees and rules share their rows, their teacher and their conditions."""

    def __init__(self, problem: Problem, reference: Reference) -> None:
        self._problem, self._reference, self._most = problem, reference, problem.settings.max_terms
        self._real, self._soft, data = teach(problem, reference)
        self._smoothed = problem.loss.smoothed(self._real)
        self._pool = make_pool(problem, self._soft, data, COARSE)
        leaves = most_leaves(problem)
        rules, findings = self._most or USUAL_RULES, self._most or USUAL_FINDINGS
        width = 1 if problem.loss.outcome else _TREE_WIDTH  # For classes a wider one gains nothing.
        self._tree_plan = _Plan(Tree(), leaves, leaves - 1, width)
        self._list_plan = _Plan(RuleList(), rules, 2 * rules, _LIST_WIDTH)
        self._checklists = [_Plan(RuleSet(), findings, findings, 1, 1)] * bool(problem.loss.outcome)

    def trees(self) -> list[Model]:
        """The best with each number of leaves."""
        plan = self._tree_plan
        return self._models([plan], partial(self._exact, plan._replace(width=6)))

    def rules(self) -> list[Model]:
        """The best list with each number of conditions, and for classes the best checklists."""
        found = self._models([self._list_plan, *self._checklists], self._exact_rules)
        return [*found, *(self._screening() if self._problem.settings.sensitivity else ())]

    def varied_trees(self, columns: Sequence[str]) -> list[Model]:
        return self._varied(self._tree_plan._replace(width=1), columns)

    def varied_rules(self, columns: Sequence[str]) -> list[Model]:
        """Also with one or two conditions to a rule."""
        short = (self._list_plan._replace(start=RuleList(longest=each)) for each in (1, 2))
        found = [model for plan in short for model in self._distilled(plan)]
        return found + self._varied(self._list_plan, columns)

    def _varied(self, plan: _Plan, columns: Sequence[str]) -> list[Model]:
        """With rounder cuts, without negations or sets of levels, and without each column."""
        pool = self._pool
        wordy = np.array([getattr(tree, "op", "") in ("not", "or") for tree in pool.trees], bool)
        banned = [wordy] * bool(wordy.any()) + [pool.names == name for name in columns]
        prices = [15 * DIGIT * pool.digits, *(np.where(each, np.inf, 0) for each in banned)]
        return [model for each in prices for model in self._distilled(plan, each)]

    def _distilled(self, plan: _Plan, prices: Floats | float = 0.0) -> list[Model]:
        path = self._beam(self._pool, self._soft, prices, plan.way).path(*plan[:4])
        return [self._model(each, self._pool, self._soft) for each in path]

    def _models(
        self, soft: Sequence[_Plan], hard: Callable[[Pool], list[Structure]]
    ) -> list[Model]:
        pool = self._pool
        paths = [s for p in soft for s in self._beam(pool, self._soft, way=p.way).path(*p[:4])]
        if not (stepped := self._stepped(soft[0], paths)):
            return [self._model(each, pool, self._soft) for each in (Tree(), *paths)]
        found = hard(stepped)
        if finer := self._finer(found, stepped):
            stepped, found = self._sharpened(hard(finer), finer)
        return [self._model(each, stepped, self._smoothed) for each in (Tree(), *found, *paths)]

    def _stepped(self, plan: _Plan, taught: Sequence[Structure]) -> Pool | None:
        """Conditions for a search of the target itself, if steps fit it better than the reference.

        That search is slower, and on a smooth target it would only follow the noise.
        """
        real, loss = self._real, self._problem.loss
        if min((self._error(each, self._pool) for each in taught), default=1.0) > _STEPPED:
            return None
        own = [each._replace(values=each.values[: len(real)]) for each in self._pool.conditions]
        pool = Pool(self._problem, own, len(real))
        best = min(taught, key=lambda each: self._error(each, pool))
        pool, found = self._sharpened([best, *self._exact(plan._replace(width=1), pool)[-1:]], pool)
        errors = ((self._error(each, pool), len(each.conditions)) for each in found)
        least = min(e + loss.optimism(max(e, 0), _PROBE * count, real) for e, count in errors)
        stepped = least < self._reference.error or any(self._proved(each, pool) for each in found)
        return pool if stepped else None

    def _sharpened(self, found: list[Structure], pool: Pool) -> tuple[Pool, list[Structure]]:
        pool = self._finer(found, pool) or pool
        return pool, list(map(self._beam(pool, self._real).improved, found))

    def _proved(self, structure: Structure, pool: Pool) -> bool:
        """Whether it separates two classes, and is shorter to write than their labels (MDL)."""
        loss = self._problem.loss
        length = len(set(structure.conditions)) * math.log(len(pool.conditions) + 1)
        short = loss.outcome and length < loss.neutral_losses(self._real).sum()
        return bool(short) and self._has_exact([structure], pool)

    def _has_exact(self, found: Sequence[Structure], pool: Pool) -> bool:
        return any(self._error(each, pool) < 1e-9 for each in found)

    def _exact(self, plan: _Plan, pool: Pool) -> list[Structure]:
        """By the target itself. The path ends with an exact fit."""
        found = []
        for each in self._beam(pool, self._real, way=plan.way).path(*plan[:4]):
            found.append(each)
            if self._has_exact([each], pool):
                break
        return found

    def _exact_rules(self, pool: Pool) -> list[Structure]:
        """Lists for the high values and for the low, each also as one `or`, and then pruned."""
        most, found = self._list_plan.most, list[Structure]()
        for way in (1, -1, 0):
            beam = self._beam(pool, self._real, way=way)
            found += (path := self._exact(_Plan(RuleList(longest=4), most, 3 * most, 2, way), pool))
            for last in path[-1:]:
                found += beam.pruned(last)
                found += beam.pruned(RuleSet(last.conditions, last.owners)) if way else []
        return found + [
            s for plan in self._checklists for s in self._exact(plan._replace(width=3), pool)
        ]

    def _beam(self, pool: Pool, rows: Dataset, prices: Floats | float = 0.0, way: int = 0) -> Beam:
        problem, weights, goal = self._problem, rows.weights, rows.target
        if not (classes := problem.loss.outcome):  # In units of the noise, as a likelihood needs.
            goal = problem.loss.stabilised(goal)
            goal = goal - np.average(goal, weights=weights)
            noise = np.average(goal**2, weights=weights) * max(self._reference.error, 0.1)
            goal = goal / (math.sqrt(noise) or 1.0)
        real = np.pad(np.maximum(self._real.counts, 1), (0, len(rows) - len(self._real)))
        return Beam(
            pool,
            problem.settings,
            np.array([weights, weights * goal, real]),
            (ranking if rows is self._soft else entropy) if classes else squared_error,
            prices + DIGIT * pool.digits,
            fewest_rows(self._real),
            way,
        )

    def _screening(self) -> Iterator[Model]:
        """Checklists that flag the fewest negatives, among those that reach the sensitivity.

        A shortfall has a price. The teacher measures it too, so that no cut just fits the noise.
        """
        problem, real, beam = self._problem, self._real, self._beam(self._pool, self._soft, way=1)
        demand = problem.settings.sensitivity or 1.0
        own = np.pad(real.weights * real.target, (0, len(self._soft) - len(real)))
        statistics = np.insert(beam.statistics, 2, own, axis=0)
        weight, expected, positives, _ = statistics.sum(axis=1)

        def cost(price: float, sums: Floats) -> Floats:
            flagged, soft, hard, _ = sums[:, 0]
            found = np.minimum(soft / expected + _LEEWAY, hard / positives)
            alarms = (flagged - soft) / (weight - expected)
            return np.asarray(expected * (alarms + price * np.maximum(demand - found, 0)))

        strict = replace(beam, statistics=statistics, criterion=partial(cost, SHORTFALL_PRICE))
        for price, plan in product(_MISS_PRICES, self._checklists):
            for each in replace(strict, criterion=partial(cost, price)).path(*plan[:3], 2):
                yield self._model(strict.improved(each), self._pool, self._soft)

    def _error(self, structure: Structure, pool: Pool) -> float:
        """On the real rows, with each leaf's mean of the target itself."""
        rows, loss = self._real, self._problem.loss
        leaves = structure.leaves(pool.truth)[: len(rows)]
        means = np.bincount(leaves, rows.weights * rows.target) / np.bincount(leaves, rows.weights)
        return 1 - loss.score(rows, loss.family.link(means)[leaves]) - 1e-6 * bool(loss.outcome)

    def _finer(self, found: Iterable[Structure], pool: Pool) -> Pool | None:
        """The grid may miss a real step, so each cut moves to its best gap between two rows."""
        weights, weighted, _ = self._beam(pool, self._real).statistics
        finer: dict[Node, Condition] = {}
        for structure in found:
            leaves = structure.leaves(pool.truth)
            means = np.bincount(leaves, weighted) / np.bincount(leaves, weights)
            for slot, place in enumerate(structure.conditions):
                match pool.trees[place & ~1]:
                    case Call(">", (Variable() as leaf, Number(old))):
                        ways = (NEVER, ALWAYS) if place % 2 else (ALWAYS, NEVER)
                        above, below = (
                            means[structure.put(slot, w).leaves(pool.truth)] for w in ways
                        )
                        # What each row gains in squared error by lying below the cut.
                        gains = (above - below) * (weights * (above + below) - 2 * weighted)
                        values = self._problem.inputs.values(leaf, self._real)
                        cut, digits = _best_cut(values[above != below], gains[above != below], old)
                        test, other = (call(op, leaf, Number(cut)) for op in (">", "<="))
                        finer[test] = Condition(
                            leaf.name, test, other, (values > cut).astype(float), digits
                        )
        new = [each for tree, each in finer.items() if tree not in pool.trees]
        return Pool(self._problem, [*pool.conditions, *new], len(self._real)) if new else None

    def _model(self, structure: Structure, pool: Pool, rows: Dataset) -> Model:
        """A leaf's value is the best constant for those rows."""
        loss, leaves, real = self._problem.loss, structure.leaves(pool.truth), self._real
        if loss.name in ("squared", "log"):
            weights = rows.weights
            means = np.bincount(leaves, weights * rows.target) / np.bincount(leaves, weights)
            values = loss.family.link(means)
            values = (
                calibrated(loss, self._smoothed, values, leaves) if rows is self._soft else values
            )
        else:
            values = np.array([loss.neutral(rows[leaves == at]) for at in range(structure.count)])
        # Rounded to a small share of the typical residual, so that an exact fit keeps its digits.
        scales, own = loss.scale(values), leaves[: len(real)]
        typical = np.average(np.abs(real.target - values[own]) / scales[own], weights=real.weights)
        slack = _ROUNDING * scales * (1.0 if loss.outcome else typical)
        rounded = list(map(self._rounded, values.tolist(), slack.tolist()))
        count = len(set(structure.conditions))
        # Of two exact rules, the one that names the high values wins.
        chosen = _HARD * count + _LEAF * len(set(rounded)) + (rounded[0] < rounded[-1]) / 2
        chosen /= 20 if rows is not self._soft and self._proved(structure, pool) else 1
        freedom = 1 + (_SOFT * count if rows is self._soft else chosen * bool(count))
        return Model(structure.written(pool, rounded), freedom)

    def _rounded(self, value: float, slack: float) -> float:
        knowledge, slack = self._problem.knowledge, max(slack, 1e-12 * abs(value))
        for digits in range(1, (self._problem.settings.digits or 15) + 1):
            if abs((short := float(f"{value:.{digits}g}")) - value) <= slack:
                break
        return min(max(short, knowledge.low), knowledge.high) + 0.0


def _best_cut(values: Floats, gains: Floats, old: float) -> tuple[float, float]:
    """The roundest number in the gap with the greatest gain below it, and its further digits."""
    distinct, places = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return old, 0.0
    best = int(np.bincount(places, gains).cumsum()[:-1].argmax())
    return roundest(*distinct[best : best + 2].tolist())
