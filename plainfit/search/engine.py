"""The default search, advanced one slice at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.formula.render import render
from plainfit.search.checkpoint import Checkpoint, Progress
from plainfit.search.encoding import Program, encode, read_slot
from plainfit.search.front import Front, build_front, contenders
from plainfit.search.kernel.layout import COLUMN, LACKING, N_CODES
from plainfit.search.lane import Lane
from plainfit.search.members import Member
from plainfit.search.population import choose_population
from plainfit.search.problem import Problem
from plainfit.search.seeds import seeds
from plainfit.search.settings import SearchSettings
from plainfit.search.surrogate import count_codes, fit_surrogate

# From formulas to their readabilities and the version of the taste that gave them.
Scorer = Callable[[Sequence[Formula]], tuple[Sequence[float] | Floats, int]]

SLICE_WORK = 700_000_000  # operations on one value: about 100 ms
_PATIENCE = 20  # slices without progress before a search counts as stalled
_LEAST_PROGRESS = 0.002  # in the mean cost over all sizes
_NEWCOMERS, _RESCORED = 50, 150  # the most formulas that one call sends to the taste
_EXACT = 1e-18


class Search:
    """The same problem, seed, `n_jobs` and calls always give the same front."""

    def __init__(self, problem: Problem, *, seed: int, n_jobs: int = 1) -> None:
        self.problem = problem
        self._progress = Progress(int(seed))
        leaves, sample = problem.inputs.leaves, problem.sample
        data = np.array([problem.inputs.values(x, sample) for x in leaves]).reshape(-1, len(sample))
        self._lanes = [Lane(problem, data) for _ in range(n_jobs)]
        self._known: dict[bytes, Member] = {}
        self._scores: dict[Program, float] = {}  # by shape, under the current taste version
        self._surrogate = np.zeros((0, N_CODES))
        trees = [*seeds(problem, data), *(formula.tree for formula in problem.starts)]
        self._admit([encode(tree, leaves) for tree in trees], steps=20)

    @property
    def candidates(self) -> int:
        return self._progress.candidates

    @property
    def taste_version(self) -> int | None:
        return self._progress.taste_version

    @property
    def stalled(self) -> bool:
        """It has stopped improving. A new version of the taste gives it a fresh start."""
        return self._progress.idle_slices >= _PATIENCE or not self.problem.variables

    @property
    def solved(self) -> bool:
        """A formula fits exactly, and the search for a shorter one has gone quiet."""
        archive = self._lanes[0].archive
        exact = np.any((archive["cost"] < 0) & (archive["error"] < _EXACT))
        return (
            bool(exact and self._progress.idle_slices >= _PATIENCE // 4)
            or not self.problem.variables
        )

    def advance(self, share: float = 1.0, max_candidates: int | None = None) -> None:
        """Do one slice of work on each thread, or a share of one, within `max_candidates`."""
        progress, lanes = self._progress, self._lanes
        streams = np.random.SeedSequence([progress.seed, progress.slices])
        work = max(1, int(share * SLICE_WORK)) if self.problem.variables else 0
        quota = 1 << 62 if max_candidates is None else -(-max_candidates // len(lanes))
        jobs = list(zip(lanes, streams.generate_state(len(lanes), np.uint64).tolist(), strict=True))
        with ThreadPoolExecutor(len(lanes)) as threads:
            others = [threads.submit(lane.run, seed, work, quota) for lane, seed in jobs[1:]]
            progress.candidates += lanes[0].run(jobs[0][1], work, quota)
            progress.candidates += sum(other.result() for other in others)
        for lane in lanes[1:]:
            lanes[0].merge(lane.archive)
        self._share()
        progress.slices += 1
        progress.idle_slices += 1
        level = self._level()
        if level < progress.best_level - _LEAST_PROGRESS:
            progress.best_level, progress.idle_slices = level, 0

    def steer(self, scorer: Scorer) -> None:
        """Have the newcomers scored, and follow a surrogate fitted to all current scores."""
        members = self._members()
        # Liked and small members come first in the archive, and matter most.
        shapes = {member.shape: member for member in members}
        asked = self._spread(
            [m for shape, m in shapes.items() if shape not in self._scores], _NEWCOMERS
        )
        values, version = _ask(scorer, [member.draft for member in asked])
        scores = {shape: self._scores[shape] for shape in shapes if shape in self._scores}
        if version != self.taste_version:
            asked, scores = self._spread(list(shapes.values()), _RESCORED), {}
            values, version = _ask(scorer, [member.draft for member in asked])
        scores.update(zip((member.shape for member in asked), values, strict=True))
        if version != self.taste_version:
            self._progress.taste_version, self._progress.idle_slices = version, 0
        self._scores = scores
        if asked:
            sizes = self._lanes[0].bench["size"]
            liking, lean, offset = fit_surrogate(
                list(scores), np.array(list(scores.values())), sizes
            )
            self._progress.offset = offset
            self._follow(np.array([liking, lean]))

    def population(self) -> list[Formula]:
        """Distinct, varied formulas to ask about."""
        return choose_population(self._members(), steered=len(self._surrogate) > 0)

    def front(self, scorer: Scorer | None = None) -> Front:
        """Without a scorer, readability is the surrogate's, or minus the size if there is none."""
        problem = self.problem
        members = [member for member in self._members() if member.cost < LACKING / 2]
        if scorer is None and not len(self._surrogate):
            members = _near_the_best(members)

        def readability(formulas: Sequence[Formula]) -> Sequence[float]:
            return _ask(scorer, formulas)[0] if scorer else [self._guess(f) for f in formulas]

        chosen = contenders(members, readability([member.draft for member in members]))
        finalists = [(member.finished, member.surcharge) for member in chosen if member.finished]
        finalists += [(problem.score(formula), 0.0) for formula in problem.starts]
        return build_front(problem, finalists, readability)

    def checkpoint(self) -> bytes:
        leaves = [render(leaf) for leaf in self.problem.inputs.leaves]
        programs = [member.program for member in self._members()]
        surrogate = self._surrogate[:, : COLUMN + len(leaves)]
        return Checkpoint(self._progress, leaves, programs, surrogate).to_bytes()

    @classmethod
    def restore(
        cls, problem: Problem, data: bytes, *, seed: int | None = None, n_jobs: int = 1
    ) -> "Search":
        """Carry on from a checkpoint; with a seed, branch off from it.

        The problem may have changed: programs that no longer suit it are left behind.
        """
        saved = Checkpoint.from_bytes(data)
        search = cls(problem, seed=saved.progress.seed, n_jobs=n_jobs)
        search._progress = saved.progress
        if seed is not None:
            search._progress = replace(
                saved.progress, seed=int(seed), idle_slices=0, best_level=1e9
            )
            search._progress.taste_version = None  # The branch will follow a taste of its own.
        now = {render(leaf): code for code, leaf in enumerate(problem.inputs.leaves, start=COLUMN)}
        codes = dict(enumerate(range(COLUMN)))
        codes |= {old: now[x] for old, x in enumerate(saved.leaves, start=COLUMN) if x in now}
        if len(saved.surrogate):
            surrogate = np.array([np.zeros(N_CODES), np.ones(N_CODES)])
            surrogate[:, list(codes.values())] = saved.surrogate[:, list(codes)]
            search._follow(surrogate)
        usable = (program for program in saved.programs if all(op in codes for op, _ in program))
        search._admit(
            [[(codes[op], value) for op, value in program] for program in usable], steps=0
        )
        return search

    def _admit(self, programs: Sequence[Program], steps: int) -> None:
        self._lanes[0].admit(programs, steps)
        self._share()

    def _follow(self, surrogate: Floats) -> None:
        self._surrogate = surrogate
        for lane in self._lanes:
            lane.steer(*surrogate)

    def _share(self) -> None:
        first = self._lanes[0]
        for lane in self._lanes[1:]:
            lane.archive[first.kept] = first.archive[first.kept]

    def _level(self) -> float:
        """The mean, over sizes, of the least cost within each."""
        archive = self._lanes[0].archive
        best = np.full(self.problem.settings.max_size + 1, 1.0)
        np.minimum.at(best, archive["size"], archive["cost"])
        return float(np.minimum.accumulate(best).mean())

    def _members(self) -> list[Member]:
        known, self._known = self._known, {}
        for slot in self._lanes[0].members():
            length = slot["length"]
            key = slot["op"][:length].tobytes() + slot["value"][:length].tobytes()
            facts = float(slot["cost"]), float(slot["error"]), int(slot["size"]), int(slot["kind"])
            member = known.get(key) or Member(self.problem, read_slot(slot), *facts)
            self._known.setdefault(key, member).liking = float(slot["liking"])
        if len(self._surrogate):
            for member in self._known.values():
                member.liking = float(sum(self._surrogate[0, op] for op, _ in member.program))
        return list(self._known.values())

    def _spread(self, members: list[Member], most: int) -> list[Member]:
        """At most so many: half from the head of the list, and half at random from the rest."""
        if len(members) <= most:
            return members
        rng = np.random.default_rng([self._progress.seed, self._progress.slices, 1])
        rest = rng.choice(np.arange(most // 2, len(members)), most - most // 2, replace=False)
        return members[: most // 2] + [members[place] for place in rest]

    def _guess(self, formula: Formula) -> float:
        if not len(self._surrogate):
            return -formula.size
        program = encode(formula.tree, self.problem.inputs.leaves)
        return self._progress.offset + float(count_codes(program) @ self._surrogate[0])


def _near_the_best(members: Sequence[Member]) -> list[Member]:
    """Spares simplifying the members that two others, no larger, beat."""
    near, costs = [], [np.inf, np.inf]
    for member in sorted(members, key=lambda member: (member.size, member.cost)):
        if member.cost < costs[1]:
            near.append(member)
            costs = sorted([*costs, member.cost])[:2]
    return near


def _ask(scorer: Scorer, formulas: Sequence[Formula]) -> tuple[list[float], int]:
    scores, version = scorer(formulas)
    values = np.asarray(scores, float)
    if values.shape != (len(formulas),) or not np.isfinite(values).all():
        raise PlainfitError("The taste must give each formula one finite number.")
    return values.tolist(), version


def warm_up() -> None:
    """Compile the kernels, or load them from numba's cache."""
    table = pd.DataFrame({"a": np.arange(4.0)})
    search = Search(
        Problem(table, table["a"], SearchSettings(max_size=5), seed=0), seed=0, n_jobs=2
    )
    search.advance(max_candidates=1)
