"""One thread's share of a search: its bench, its pool of rows and its archive."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from plainfit.formula.operators import Floats, Odds
from plainfit.formula.tree import Variable, size
from plainfit.problem.problem import Problem
from plainfit.problem.rows import Flags
from plainfit.search.choosing import pareto
from plainfit.search.encoding import Program, to_slots
from plainfit.search.kernel import entry
from plainfit.search.kernel import layout as k
from plainfit.search.kernel.tuning import TUNING
from plainfit.search.leading import box_probes, lead
from plainfit.search.probes import N_PROBES, probe_rows, widened
from plainfit.search.surrogate import LEAN

# Among the functions, / stands for 1/a and + for a + c.
_ODDS = {code: op.odds for code, op in k.SEARCHED.items() if op.odds}
_ODDS[k.POWER] = Odds(TUNING.whole_power_odds)


class Lane:
    def __init__(self, problem: Problem, data: Floats) -> None:
        """`data` has one row for each of the problem's leaves, on its sample."""
        self._benches = np.zeros(1, k.BENCH)
        self.bench = self._benches[0]
        self._n_columns, self.n_codes = len(data), k.COLUMN + len(data)
        weights = problem.sample.weights / problem.sample.weights.mean()
        self._pool = _pool(data, problem.sample.target, weights)
        self.archive = np.zeros(k.N_LIKED + (problem.settings.max_size + 1) * k.PER_SIZE, k.SLOT)
        self.archive["cost"] = np.inf
        place = np.arange(len(self.archive)) - k.N_LIKED
        self.kept = (place < 0) | (place % k.PER_SIZE < k.PER_SIZE - k.NURSERY_PER_SIZE)
        self._set_limits(problem)
        ranges = self._set_columns(problem, data)
        probes = probe_rows(data, ranges, np.random.default_rng([problem.seed, 2]))
        probes = np.hstack([probes, box_probes(problem, np.random.default_rng([problem.seed, 3]))])
        self._probes = _pool(probes, np.zeros(probes.shape[1]), np.ones(probes.shape[1]))
        self.bench["n_near"] = N_PROBES
        lead(self.bench, problem)
        self._set_charges(problem)
        self._set_lotteries(np.ones(k.N_CODES))

    def _set_limits(self, problem: Problem) -> None:
        bench, settings, sample = self.bench, problem.settings, problem.sample
        bench["n_rows"], bench["mean"] = len(sample), sample.mean
        bench["spread"] = sample.spread / sample.weights.mean() or sample.mean**2 or 1.0
        # Where weights even out a wide target, the rows bear out poles and exponentials as wide.
        usual = math.sqrt(sample.spread / sample.weights.sum())
        evened = max(float(sample.target.std()) / usual / 2, 1.0) if usual else 1.0
        margin = evened * np.ptp(sample.target) / 4
        bench["lowest"], bench["highest"] = (
            sample.target.min() - margin,
            sample.target.max() + margin,
        )
        bench["largest_exponential"] = TUNING.largest_exponential + min(4 * math.log(evened), 200)
        scattered = problem.objective.scattered  # Such rows cannot place a pole.
        bench["berth"] = TUNING.berth / (1.0 if scattered else evened**2)
        bench["max_size"] = settings.max_size
        bench["n_required"] = len(settings.required_variables)
        for name in ("max_variables", "max_constants"):
            limit = getattr(settings, name)
            bench[name] = k.MAX_NODES if limit is None else min(limit, k.MAX_NODES)
        bench["nursery_best"] = np.inf
        bench["size"] = 1
        bench["size"][k.WEIGHT] = 3
        for code in k.SEARCHED:
            if ("power" if code == k.RAISE else k.NAMES[code]) not in settings.operators:
                bench["size"][code] = k.FORBIDDEN
        square, cube = ("square" in settings.operators), ("cube" in settings.operators)
        exponents = {2: 8 * square, 3: 4 * cube, 4: square, 5: square * cube, 6: square * cube / 2}
        bench["size"][k.POWER] = 2 if square or cube else k.FORBIDDEN
        bench["exponents"] = _lottery(exponents, k.LOTTERY, 2)

    def _set_columns(self, problem: Problem, data: Floats) -> list[tuple[float, float]]:
        bench, ranges = self.bench, []
        variables = {name: place for place, name in enumerate(problem.variables)}
        for code, leaf in enumerate(problem.inputs.leaves, start=k.COLUMN):
            bench["size"][code], bench["variable"][code] = size(leaf), variables[leaf.name]
            bench["required"][code] = leaf.name in problem.settings.required_variables
            low, high = 0.0, 1.0
            if isinstance(leaf, Variable):
                low, high = widened(data[code - k.COLUMN], *problem.inputs.ranges[leaf.name])
            values = data[code - k.COLUMN]
            bench["two_valued"][code] = np.all((values == values.min()) | (values == values.max()))
            bench["low"][code], bench["high"][code] = low, high
            ranges.append((low, high))
        return ranges

    def _set_charges(self, problem: Problem) -> None:
        """A node's charge pays for the luck of having been chosen, spread over the rows."""
        charge = self.bench["charge"]
        charge[:] = TUNING.node_charge
        charge[k.WEIGHT] = 0.0  # Leaving rows out has already made it pay.
        charge[k.RAISE] = TUNING.raise_charge
        charge[k.ONE] = TUNING.one_charge
        charge[k.COLUMN :] = math.log(1 + self._n_columns) / 2
        charge /= problem.sample.effective

    def _set_lotteries(self, lean: Floats) -> None:
        bench = self.bench
        allowed = {op: odds for op, odds in _ODDS.items() if bench["size"][op] < k.FORBIDDEN}
        for name, role in (("functions", 0), ("joins", 1)):
            chances = {op: odds[role] * lean[op] for op, odds in allowed.items()}
            bench[name] = _lottery(chances, k.LOTTERY, k.ADD)
        codes = np.arange(k.COLUMN, k.COLUMN + self._n_columns)
        # The levels of one text column share about the chances of two numeric columns.
        siblings = np.bincount(bench["variable"][codes])[bench["variable"][codes]]
        shares = lean[codes] * np.minimum(1, 2 / siblings) * (bench["size"][codes] < k.FORBIDDEN)
        columns = dict(zip(codes.tolist(), shares.tolist(), strict=True))
        bench["columns"] = _lottery(columns, len(bench["columns"]), k.ONE)

    def forbid(self, codes: Collection[int], max_variables: int, max_constants: int) -> None:
        """Beyond the problem's own limits."""
        bench = self.bench
        bench["size"][list(codes)] = k.FORBIDDEN
        bench["max_variables"] = min(bench["max_variables"], max_variables)
        bench["max_constants"] = min(bench["max_constants"], max_constants)
        self._set_lotteries(np.ones(k.N_CODES))

    def traits(self, programs: Sequence[Program]) -> Floats:
        """For each program, the counts that a surrogate's likings multiply."""
        counts = np.zeros((len(programs), self.n_codes, 2))
        entry.count(self._benches, to_slots(programs), counts)
        return counts

    def steer(self, surrogate: Floats) -> None:
        """Take a new surrogate, and choose the liked shelf again by it."""
        self.bench["steered"], self.bench["liking"][: self.n_codes] = 1, surrogate[:, :LEAN]
        self._set_lotteries(np.exp(surrogate[:, LEAN]))
        members = self.members()
        self.archive["cost"][self.kept] = np.inf
        self.merge(members)

    def members(self) -> k.Archive:
        """A copy of the filled slots outside the nursery, the liked first."""
        return self.archive[self.kept & np.isfinite(self.archive["cost"])]

    def run(self, seed: int, work: int, candidates: int) -> int:
        """Search until either budget is spent, and return the number of candidates."""
        self.bench["random"] = seed
        entry.run(self._benches, self._pool, self._probes, self.archive, work, candidates)
        return int(self.bench["candidates"])

    def admit(self, programs: Sequence[Program], steps: int, vouched: bool = False) -> None:
        """Those that are vouched for may have a pole among the rows."""
        self.bench["vouched"] = vouched
        entry.admit(
            self._benches, self._pool, self._probes, self.archive, to_slots(programs), steps
        )
        self.bench["vouched"] = False

    def merge(self, slots: k.Archive) -> None:
        entry.merge(self._benches, self.archive, slots)

    def judge(self, programs: Sequence[Program]) -> k.Archive:
        """A slot for each that suits the problem, even if another beats it. Empties the lane."""
        slots, costs = to_slots(programs), self.archive["cost"]
        for at in range(len(slots)):
            costs[:] = np.inf
            entry.admit(self._benches, self._pool, self._probes, self.archive, slots[at:][:1], 0)
            slots[at] = self.archive[costs.argmin()]
        costs[:] = np.inf
        return slots[np.isfinite(slots["cost"])]


def ladder_of(slots: k.Archive) -> tuple[list[int], list[int]]:
    """The places of the plain programs that beat every smaller plain one; and the same of all."""
    whole = slots["cost"] < k.LACKING / 2
    plain = whole & (slots["kind"] & k.PLAIN_BIT > 0)
    order = np.argsort(slots["cost"], kind="stable")

    def rungs(among: Flags) -> list[int]:
        places = order[among[order]]
        best = places[np.unique(slots["size"][places], return_index=True)[1]]
        return pareto(best.tolist(), lambda at: (slots["size"][at], slots["cost"][at]))

    return rungs(plain), rungs(whole)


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
