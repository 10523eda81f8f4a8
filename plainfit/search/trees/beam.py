"""Beam search over structures, one condition at a time.

After each addition, every condition is chosen afresh with the others held fixed. For trees this
is tree alternating optimisation (Carreira-Perpinan and Tavallali, 2018).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.problem.settings import SearchSettings
from plainfit.search.trees.pool import ALWAYS, NEVER, Pool
from plainfit.search.trees.structures import Structure

# From each leaf's sums of the statistics, by statistic, leaf and trial, to each trial's loss.
Criterion = Callable[[Floats], Floats]
_LACKING = 1e9  # the cost of going without a required column


def squared_error(sums: Floats) -> Floats:
    """Half of it, less a constant."""
    return np.asarray(-(sums[1] ** 2 / sums[0]).sum(axis=0) / 2)


def entropy(sums: Floats) -> Floats:
    share = np.clip(sums[1] / sums[0], 1e-12, 1 - 1e-12)
    return np.asarray(-(sums[0] * (share * np.log(share) + (1 - share) * np.log1p(-share))).sum(0))


def ranking(sums: Floats) -> Floats:
    """The pairs that the leaves rank rightly, as a loss: the AUC, on a likelihood's scale."""
    weights, yes = sums[:2]
    first, second = np.triu_indices(len(yes), 1)
    pairs = np.abs(yes[first] * weights[second] - yes[second] * weights[first]).sum(axis=0)
    return np.asarray(-pairs / weights.sum(axis=0))


@dataclass
class Beam:
    pool: Pool
    settings: SearchSettings
    statistics: Floats  # for each row: its weight, that times its target, any more, and its count
    criterion: Criterion
    prices: Floats  # of each condition; infinite for one that may not be used
    fewest: float  # rows in a leaf
    way: int = 0  # 1 if meeting any condition must raise the prediction, and -1 if it must lower it
    _costs: dict[Structure, float] = field(default_factory=dict, init=False)

    def path(self, start: Structure, most: int, steps: int, width: int) -> Iterator[Structure]:
        """The best with each number of conditions, for as long as one more can be added."""
        beam = [start]
        for _ in range(steps if len(self.prices) else 0):
            longer = [
                each
                for structure in beam
                for grown in structure.grown(most)
                for each in self._replaced(grown, len(structure.conditions), width)
            ]
            if not (beam := self._best(longer, width)):
                return
            beam = self._best([self.improved(beam[0]), *beam], width)
            yield beam[0]

    def pruned(self, structure: Structure) -> Iterator[Structure]:
        """Backward elimination: it loses the condition or the rule that costs least, in turn."""
        while structure.conditions:
            if self._roomy(structure):
                yield (structure := self.improved(structure))
            shorter = [each for each in structure.shrunk() if each.conditions]
            if not (best := self._best(list(filter(self._roomy, shorter)), 1)):
                return
            structure = best[0]

    def _roomy(self, structure: Structure) -> bool:
        return self.cost(structure) < np.inf and bool(
            self._sums(structure)[-1].min() >= self.fewest
        )

    def improved(self, structure: Structure) -> Structure:
        for slot in range(len(structure.conditions)):
            structure = min([structure, *self._replaced(structure, slot, 1)], key=self.cost)
        return structure

    @np.errstate(all="ignore")
    def cost(self, structure: Structure) -> float:
        """Infinite if it goes against a direction."""
        if structure not in self._costs:
            sums, own = self._sums(structure), list(structure.conditions)
            lacking = set(self.settings.required_variables) - set(self.pool.names[own])
            cost = float(self.criterion(sums)[0] + self.prices[own].sum()) + _LACKING * len(lacking)
            for slot in np.flatnonzero(ways := self.pool.directions[own]).tolist():
                if not _keeps(ways[slot], structure, slot, sums)[0]:
                    cost = np.inf
            self._costs[structure] = np.inf if np.isnan(cost) else cost
        return self._costs[structure]

    def _best(self, found: Sequence[Structure], width: int) -> list[Structure]:
        """Two with one cost are the same in another order."""
        found = sorted(found, key=lambda each: -len(each.conditions))
        distinct = {round(self.cost(each), 6): each for each in found}
        return [distinct[cost] for cost in sorted(distinct)[:width] if cost < np.inf]

    def _sums(self, structure: Structure) -> Floats:
        leaves = structure.leaves(self.pool.truth)
        sums = [np.bincount(leaves, each, structure.count) for each in self.statistics]
        return np.array(sums, float)[..., None]

    @np.errstate(all="ignore")
    def _replaced(self, structure: Structure, slot: int, count: int) -> list[Structure]:
        """With the best conditions in that slot, each on another column."""
        pool = self.pool
        yes, no = (structure.put(slot, each).leaves(pool.truth) for each in (ALWAYS, NEVER))
        rows = np.flatnonzero(yes != no)
        # What each row adds to each leaf's sums if it meets the condition. One product tries all.
        moves = np.zeros((len(self.statistics), structure.count, len(rows)), np.float32)
        own, each = self.statistics[:, rows], np.arange(len(rows))
        moves[:, yes[rows], each], moves[:, no[rows], each] = own, -own
        shape = (*moves.shape[:2], -1)
        met = (moves.reshape(np.prod(shape[:2]), len(rows)) @ pool.by_row[rows]).reshape(shape)
        sums = np.stack([met, moves.sum(axis=2, keepdims=True) - met], axis=3).reshape(shape)
        sums = sums + np.array([np.bincount(no, s, shape[1]) for s in self.statistics])[..., None]
        costs = self.criterion(sums) + self.prices + self._limits(structure, slot)
        allowed = sums[-1].min(axis=0) >= self.fewest - 0.5
        for ways in (self.way, pool.directions):
            if np.any(ways):
                allowed &= _keeps(ways, structure, slot, sums)
        costs[~allowed], found = np.inf, list[Structure]()
        while len(found) < count and costs[best := int(costs.argmin())] < np.inf:
            found.append(structure.put(slot, best))
            if len(found) < count:
                costs[pool.names == pool.names[best]] = np.inf
        return found

    def _limits(self, structure: Structure, slot: int) -> Floats | float:
        """What the limits on the columns add to each condition's cost."""
        settings, names = self.settings, self.pool.names
        if not (settings.required_variables or settings.max_variables):
            return 0.0
        used = {names[each] for at, each in enumerate(structure.conditions) if at != slot}
        full = len(used) == settings.max_variables
        wanted = set(settings.required_variables) - used
        return np.array(
            [np.inf if full and n not in used else -_LACKING * (n in wanted) for n in names]
        )


def _keeps(ways: Floats | int, structure: Structure, slot: int, sums: Floats) -> np.ndarray:
    """Whether all the leaves on one side of a condition lie that way from all on the other."""
    means = ways * sums[1] / sums[0]
    yes, no = (means[list(side)] for side in structure.sides(slot))
    return np.asarray(yes.min(axis=0) >= no.max(axis=0) - 1e-5)
