"""One thread's share of a search: its workspace, its pool of rows and its archive."""

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from plainfit.formula.operators import Floats, Odds
from plainfit.formula.tree import Equals, Lookup, Variable, size
from plainfit.problem.dataset import Flags
from plainfit.search.evolution.constraints import box_probes, constrain
from plainfit.search.evolution.encoding import Program, to_slots
from plainfit.search.evolution.kernel import entry
from plainfit.search.evolution.kernel import layout as k
from plainfit.search.evolution.kernel.tuning import TUNING
from plainfit.search.evolution.probes import N_PROBES, probe_rows, widened
from plainfit.search.evolution.surrogate import LEAN
from plainfit.selection.pareto import pareto

if TYPE_CHECKING:
    from plainfit.search.evolution.space import Space

# Among the functions, / stands for 1/a and + for a + c.
_ODDS = {code: op.odds for code, op in k.SEARCHED.items() if op.odds}
_ODDS[k.POWER] = Odds(TUNING.whole_power_odds)


class Worker:
    def __init__(self, space: "Space") -> None:
        problem, data = space.problem, space.data
        self._workspaces = np.zeros(1, k.WORKSPACE)
        self.workspace = self._workspaces[0]
        self._n_columns, self.n_codes = len(data), k.COLUMN + len(data)
        weights = space.sample.weights / space.sample.weights.mean()
        self._pool = _pool(data, space.sample.target, weights)
        self.archive = np.zeros(
            k.N_LIKED + (problem.settings.evolved_size + 1) * k.PER_SIZE, k.SLOT
        )
        self.archive["cost"] = np.inf
        place = np.arange(len(self.archive)) - k.N_LIKED
        self.kept = (place < 0) | (place % k.PER_SIZE < k.PER_SIZE - k.RESTART_PER_SIZE)
        self._set_limits(space)
        ranges = self._set_columns(space)
        probes = probe_rows(data, ranges, np.random.default_rng([problem.seed, 2]))
        probes = np.hstack([probes, box_probes(space, np.random.default_rng([problem.seed, 3]))])
        self._probes = _pool(probes, np.zeros(probes.shape[1]), np.ones(probes.shape[1]))
        self.workspace["n_near"] = N_PROBES
        constrain(self.workspace, space)
        self._set_penalties(space)
        self._set_lotteries(np.ones(k.N_CODES))

    def _set_limits(self, space: "Space") -> None:
        problem = space.problem
        workspace, settings, sample = self.workspace, problem.settings, space.sample
        workspace["n_rows"], workspace["mean"] = len(sample), sample.mean
        workspace["spread"] = sample.spread / sample.weights.mean() or sample.mean**2 or 1.0
        # Where weights even out a wide target, the rows bear out poles and exponentials as wide.
        usual = math.sqrt(sample.spread / sample.weights.sum())
        evened = max(float(sample.target.std()) / usual / 2, 1.0) if usual else 1.0
        margin = evened * np.ptp(sample.target) / 4
        workspace["lowest"], workspace["highest"] = (
            sample.target.min() - margin,
            sample.target.max() + margin,
        )
        workspace["largest_exponential"] = TUNING.largest_exponential + min(
            4 * math.log(evened), 200
        )
        scattered = problem.loss.scattered  # Such rows cannot place a pole.
        workspace["berth"] = TUNING.berth / (1.0 if scattered else evened**2)
        workspace["max_size"] = settings.evolved_size
        workspace["n_required"] = len(settings.required_variables)
        for name in ("max_variables", "max_constants"):
            limit = getattr(settings, name)
            workspace[name] = k.MAX_NODES if limit is None else min(limit, k.MAX_NODES)
        workspace["restart_best"] = np.inf
        workspace["size"] = 1
        workspace["size"][k.WEIGHT] = 3
        for code in k.SEARCHED:
            if ("power" if code == k.RAISE else k.NAMES[code]) not in settings.operators:
                workspace["size"][code] = k.FORBIDDEN
        square, cube = ("square" in settings.operators), ("cube" in settings.operators)
        exponents = {2: 8 * square, 3: 4 * cube, 4: square, 5: square * cube, 6: square * cube / 2}
        workspace["size"][k.POWER] = 2 if square or cube else k.FORBIDDEN
        workspace["exponents"] = _lottery(exponents, k.LOTTERY, 2)

    def _set_columns(self, space: "Space") -> list[tuple[float, float]]:
        problem, data = space.problem, space.data
        workspace, ranges = self.workspace, []
        variables = {name: place for place, name in enumerate(problem.variables)}
        for code, leaf in enumerate(space.leaves, start=k.COLUMN):
            workspace["size"][code], workspace["variable"][code] = size(leaf), variables[leaf.name]
            workspace["required"][code] = leaf.name in problem.settings.required_variables
            low, high = 0.0, 1.0
            if isinstance(leaf, Variable):
                low, high = widened(data[code - k.COLUMN], *problem.inputs.ranges[leaf.name])
            values = data[code - k.COLUMN]
            workspace["categorical"][code] = isinstance(leaf, Equals | Lookup)
            if isinstance(leaf, Lookup):
                low, high = min(leaf.values), max(leaf.values)
                usable = leaf.table and len(leaf.values) <= workspace["max_constants"]
                workspace["size"][code] = size(leaf) if usable else k.FORBIDDEN
                workspace["penalty"][code] = len(leaf.table) - 1  # Its values were fitted too.
            workspace["two_valued"][code] = np.all(
                (values == values.min()) | (values == values.max())
            )
            workspace["low"][code], workspace["high"][code] = low, high
            ranges.append((low, high))
        return ranges

    def _set_penalties(self, space: "Space") -> None:
        """A node's penalty is the selection bias of choosing it, spread over the rows."""
        penalty = self.workspace["penalty"]
        penalty[: k.COLUMN] = TUNING.node_penalty
        penalty[k.WEIGHT] = 0.0  # Leaving rows out has already made it pay.
        penalty[k.RAISE] = TUNING.raise_penalty
        penalty[k.ONE] = TUNING.one_penalty
        penalty[k.COLUMN :] += math.log(1 + self._n_columns) / 2
        penalty /= space.observations

    def _set_lotteries(self, lean: Floats) -> None:
        workspace = self.workspace
        allowed = {op: odds for op, odds in _ODDS.items() if workspace["size"][op] < k.FORBIDDEN}
        for name, role in (("functions", 0), ("joins", 1)):
            chances = {op: odds[role] * lean[op] for op, odds in allowed.items()}
            workspace[name] = _lottery(chances, k.LOTTERY, k.ADD)
        codes = np.arange(k.COLUMN, k.COLUMN + self._n_columns)
        # The levels of one text column share about the chances of two numeric columns.
        siblings = np.bincount(workspace["variable"][codes])[workspace["variable"][codes]]
        shares = (
            lean[codes] * np.minimum(1, 2 / siblings) * (workspace["size"][codes] < k.FORBIDDEN)
        )
        columns = dict(zip(codes.tolist(), shares.tolist(), strict=True))
        workspace["columns"] = _lottery(columns, len(workspace["columns"]), k.ONE)

    def forbid(self, codes: Collection[int], max_variables: int, max_constants: int) -> None:
        """Beyond the problem's own limits."""
        workspace = self.workspace
        workspace["size"][list(codes)] = k.FORBIDDEN
        workspace["max_variables"] = min(workspace["max_variables"], max_variables)
        workspace["max_constants"] = min(workspace["max_constants"], max_constants)
        self._set_lotteries(np.ones(k.N_CODES))

    def traits(self, programs: Sequence[Program]) -> Floats:
        """For each program, the counts that a surrogate's likings multiply."""
        counts = np.zeros((len(programs), self.n_codes, 2))
        entry.count(self._workspaces, to_slots(programs), counts)
        return counts

    def steer(self, surrogate: Floats) -> None:
        """Take a new surrogate, and choose the liked partition again by it."""
        self.workspace["steered"], self.workspace["liking"][: self.n_codes] = 1, surrogate[:, :LEAN]
        self._set_lotteries(np.exp(surrogate[:, LEAN]))
        members = self.members()
        self.archive["cost"][self.kept] = np.inf
        self.merge(members)

    def members(self) -> k.Archive:
        """A copy of the filled slots outside the restart population, the liked first."""
        return self.archive[self.kept & np.isfinite(self.archive["cost"])]

    def run(self, seed: int, work: int, candidates: int) -> int:
        """Search until either budget is spent, and return the number of candidates."""
        self.workspace["random"] = seed
        entry.run(self._workspaces, self._pool, self._probes, self.archive, work, candidates)
        return int(self.workspace["candidates"])

    def admit(self, programs: Sequence[Program], steps: int, vouched: bool = False) -> None:
        """Those that are vouched for may have a pole among the rows."""
        self.workspace["vouched"] = vouched
        entry.admit(
            self._workspaces, self._pool, self._probes, self.archive, to_slots(programs), steps
        )
        self.workspace["vouched"] = False

    def merge(self, slots: k.Archive) -> None:
        entry.merge(self._workspaces, self.archive, slots)

    def judge(self, programs: Sequence[Program]) -> k.Archive:
        """A slot for each that suits the problem, even if another beats it. Empties the worker."""
        slots, costs = to_slots(programs), self.archive["cost"]
        for at in range(len(slots)):
            costs[:] = np.inf
            entry.admit(self._workspaces, self._pool, self._probes, self.archive, slots[at:][:1], 0)
            slots[at] = self.archive[costs.argmin()]
        costs[:] = np.inf
        return slots[np.isfinite(slots["cost"])]


def hall_of_fame_of(slots: k.Archive) -> tuple[list[int], list[int]]:
    """The places of the plain programs that beat every smaller plain one; and the same of all."""
    whole = slots["cost"] < k.LACKING / 2
    plain = whole & (slots["kind"] & k.PLAIN_BIT > 0)
    order = np.argsort(slots["cost"], kind="stable")

    def records(among: Flags) -> list[int]:
        places = order[among[order]]
        best = places[np.unique(slots["size"][places], return_index=True)[1]]
        return pareto(best.tolist(), lambda at: (slots["size"][at], slots["cost"][at]))

    return records(plain), records(whole)


def _pool(data: Floats, target: Floats, weights: Floats) -> Floats:
    """Rows start on cache lines and hold whole vectors, and never lie a page apart."""
    width = -(-len(target) // 16) * 16
    width += 16 * (width % 256 == 0)
    count = (k.DATA + len(data)) * width
    memory = np.zeros(count + 8)
    start = -memory.ctypes.data % 64 // 8
    pool = memory[start : start + count].reshape(-1, width)
    rows = np.arange(width) % len(target)
    pool[k.TARGET], pool[k.DATA :] = target[rows], data[:, rows]
    pool[k.ROOTS, : len(target)] = np.sqrt(weights)
    return pool


def _lottery(chances: dict[int, float], tickets: int, otherwise: int) -> Floats:
    total = np.cumsum(list(chances.values()))
    if not total.any():
        return np.full(tickets, otherwise)
    winners = np.searchsorted(total, (np.arange(tickets) + 0.5) / tickets * total[-1])
    return np.asarray(np.take(list(chances), winners), float)
