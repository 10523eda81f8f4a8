"""The search on one set of rows, advanced one slice at a time."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from plainfit.formula.operators import Floats
from plainfit.formula.render import render
from plainfit.formula.tree import Node
from plainfit.problem.problem import Problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.checkpoint import Checkpoint, Counters, Rung
from plainfit.search.detours import Ban, detour, disliked, likely_bans, rungs
from plainfit.search.encoding import Program, encode, from_slot
from plainfit.search.forms import Forms
from plainfit.search.kernel.layout import COLUMN, N_LIKED
from plainfit.search.lane import Lane, ladder_of
from plainfit.search.law_seeds import borne_out
from plainfit.search.members import Member, distinct, read_members
from plainfit.search.scorer import Scorer, checked_scores
from plainfit.search.seeds import seeds
from plainfit.search.spares import Spares, spares_of
from plainfit.search.surrogate import LEAN, fit_surrogate

SLICE_WORK = 700_000_000  # operations on one value: about 100 ms
_PATIENCE = 20  # slices without progress before a search counts as stalled
_LEAST_PROGRESS = 0.002  # in the mean cost over all sizes
_EXACT = 1e-18
_VARYING_SLICES = 2.5  # for each thing that somebody may mind
_DETOUR_SHARE = 0.4  # of a slice, if the taste has a dislike


class Search:
    """The same problem, seed, `n_jobs` and calls always give the same members."""

    def __init__(
        self, problem: Problem, *, seed: int, n_jobs: int = 1, start: Sequence[Node] = ()
    ) -> None:
        """`start` holds trees to build on, besides those that the settings name."""
        self.problem = problem
        self._progress = Counters(int(seed))
        leaves, data = problem.inputs.leaves, problem.data
        self._lanes = [Lane(problem, data) for _ in range(n_jobs)]
        self._scores: dict[Program, float] = {}  # by shape, under the current taste version
        self._surrogate = np.zeros((0, LEAN + 1))
        self._spares = Spares(problem)  # from its own detours
        self._adopted: list[Spares] = []  # from other searches, which store them
        self._read: list[Member] | None = None
        usual = problem.once(seeds, lambda: [encode(x, leaves) for x in seeds(problem, data)])
        trees = [*(formula.tree for formula in problem.starts), *start]
        certain = [encode(tree, leaves) for tree in borne_out(problem)]
        self._lanes[0].admit(certain, steps=20, vouched=True)
        self.admit([*usual, *(encode(tree, leaves) for tree in trees)], steps=20)

    @property
    def candidates(self) -> int:
        return self._progress.candidates

    @property
    def seed(self) -> int:
        return self._progress.seed

    @property
    def taste_version(self) -> int | None:
        return self._progress.taste_version

    @property
    def stalled(self) -> bool:
        """It has stopped improving. A new version of the taste gives it a fresh start."""
        return self._progress.idle_slices >= _PATIENCE or not self.problem.variables

    @property
    def exact(self) -> bool:
        archive = self._lanes[0].archive
        return bool(np.any((archive["cost"] < 0) & (archive["error"] < _EXACT)))

    @property
    def solved(self) -> bool:
        """A formula fits exactly, and the search for a shorter one has gone quiet."""
        quiet = self._progress.idle_slices >= _PATIENCE // 4
        return (quiet and self.exact) or not self.problem.variables

    def advance(self, share: float = 1.0, max_candidates: int | None = None) -> None:
        """Do one slice of work on each thread, or a share of one, within `max_candidates`."""
        progress, lanes, whole = self._progress, self._lanes, share
        if len(self._surrogate) and (bans := disliked(self.problem, self._surrogate)):
            most = max_candidates and max(1, int(max_candidates * _DETOUR_SHARE))
            spent = self._detour(bans[progress.detours % len(bans)], share * _DETOUR_SHARE, most)
            share *= 1 - _DETOUR_SHARE
            max_candidates = max_candidates and max(1, max_candidates - spent)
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
        progress.idle_slices += whole
        level = self._level()
        if level < progress.best_level - _LEAST_PROGRESS:
            progress.best_level, progress.idle_slices = level, 0

    def vary(self) -> bool:
        """Takes the next of the detours that suit no taste in particular, if one is left."""
        bans = likely_bans(self.problem, self._lanes[0].members())[self._progress.detours :]
        if bans := bans if self.problem.variables else []:
            self._detour(bans[0], _VARYING_SLICES, None)
        return bool(bans)

    def _detour(self, ban: Ban, share: float, max_candidates: int | None) -> int:
        progress, main = self._progress, self._lanes[0]
        known = [main.members(), *(each.slots for each in (self._spares, *self._adopted))]
        lane = detour(self.problem, ban, np.concatenate(known))
        stream = np.random.SeedSequence([progress.seed, progress.detours, 2])
        seed = int(stream.generate_state(1, np.uint64)[0])
        spent = lane.run(seed, max(1, int(share * SLICE_WORK)), max_candidates or 1 << 62)
        self._spares, self._read = self._spares.also(found := rungs(lane.members())), None
        if len(self._surrogate):  # Without a taste, the list of bans must stay as it is.
            main.merge(found)
            self._share()
        progress.candidates += spent
        progress.detours += 1
        return spent

    def adopt(self, others: Sequence[Checkpoint]) -> None:
        """All that other searches have found becomes a candidate here."""
        lists = (self._translated(o, each) for o in others for each in (o.programs, o.spares))
        adopted = [spares_of(self.problem, programs) for programs in lists if programs]
        if adopted != self._adopted:
            self._adopted = adopted
            for spares in adopted:
                self._lanes[0].merge(spares.slots)
            self._share()

    def finds(self, earlier: Checkpoint | None) -> Checkpoint:
        """The best liked, and the best of each size, overall and on each detour."""
        lane = self._lanes[0]
        liked = lane.archive[:N_LIKED][np.isfinite(lane.archive["cost"][:N_LIKED])]
        known = self._translated(earlier, earlier.spares) if earlier else []
        own = np.concatenate([self._spares.slots, liked, rungs(lane.members())])
        found = spares_of(self.problem, known).also(own)
        return Checkpoint(Counters(self.seed), self._leaves, spares=found.programs)

    def steer(self, scorer: Scorer, most: int = 150) -> None:
        """Have up to `most` members scored, and follow a surrogate fitted to all current scores."""
        shapes = {m.forms.shape: m.forms for m in self.members() if m.error < 1 or m.size == 1}
        version = checked_scores(scorer, [])[1]
        known = self._scores if version == self.taste_version else {}
        fresh = [forms for shape, forms in shapes.items() if shape not in known]
        asked = self._spread(fresh, most // 3 if known else most)
        values, newest = checked_scores(scorer, [forms.draft for forms in asked])
        # Scores of two versions cannot be compared.
        self._scores = {s: known[s] for s in shapes if s in known and newest == version}
        self._scores.update(zip((forms.shape for forms in asked), values, strict=True))
        if newest != self.taste_version:
            self._progress.taste_version, self._progress.idle_slices = newest, 0
        if asked:
            lane, scores = self._lanes[0], np.array(list(self._scores.values()))
            self._follow(fit_surrogate(lane.traits(list(self._scores)), scores, lane.bench["size"]))

    def ladder(self) -> list[Rung]:
        """The best program within each size, and the best plain one."""
        slots = self._lanes[0].members()
        plain, best = ladder_of(slots)
        return [
            Rung(int(slots[at]["size"]), at in plain, at in best, from_slot(slots[at]))
            for at in dict.fromkeys(plain + best)
        ]

    def checkpoint(self) -> Checkpoint:
        programs = [m.forms.program for m in read_members(self.problem, self._lanes[0].members())]
        progress, spares = replace(self._progress), self._spares.programs
        return Checkpoint(progress, self._leaves, programs, self._surrogate, spares=spares)

    @property
    def _leaves(self) -> list[str]:
        return [render(leaf) for leaf in self.problem.inputs.leaves]

    def _codes(self, saved: Checkpoint) -> dict[int, int]:
        """From those in the checkpoint to ours, for the columns that this problem has too."""
        now = {text: code for code, text in enumerate(self._leaves, start=COLUMN)}
        codes = dict(enumerate(range(COLUMN)))
        return codes | {old: now[x] for old, x in enumerate(saved.leaves, COLUMN) if x in now}

    def _translated(self, saved: Checkpoint, programs: list[Program]) -> list[Program]:
        if saved.leaves == self._leaves:
            return programs
        codes = self._codes(saved)
        usable = (program for program in programs if all(op in codes for op, _ in program))
        return [tuple((codes[op], value) for op, value in program) for program in usable]

    @classmethod
    def restore(
        cls, problem: Problem, saved: Checkpoint, *, seed: int | None = None, n_jobs: int = 1
    ) -> "Search":
        """Carry on from a checkpoint; with a seed, branch off from it.

        The problem may have changed: programs that no longer suit it are left behind.
        """
        search = cls(problem, seed=saved.progress.seed, n_jobs=n_jobs)
        search._progress = replace(saved.progress)
        if seed is not None:
            search._progress = replace(
                saved.progress, seed=int(seed), idle_slices=0, best_level=1e9, detours=0
            )
            search._progress.taste_version = None  # The branch will follow a taste of its own.
        elif saved.spares:
            search._spares = spares_of(problem, search._translated(saved, saved.spares))
        if len(saved.surrogate):
            codes = search._codes(saved)
            surrogate = np.zeros((search._lanes[0].n_codes, LEAN + 1))
            surrogate[list(codes.values())] = saved.surrogate[list(codes)]
            search._follow(surrogate)
        search.admit(search._translated(saved, saved.programs), steps=0)
        return search

    def admit(self, programs: Sequence[Program], steps: int) -> None:
        self._lanes[0].admit(programs, steps)
        self._share()

    def _follow(self, surrogate: Floats) -> None:
        self._surrogate = surrogate
        for lane in self._lanes:
            lane.steer(surrogate)
        for spares in (self._spares, *self._adopted):
            self._lanes[0].merge(spares.slots)
        self._share()

    def _share(self) -> None:
        first, self._read = self._lanes[0], None
        for lane in self._lanes[1:]:
            lane.archive[first.kept] = first.archive[first.kept]

    def _level(self) -> float:
        """The mean, over sizes, of the least cost within each."""
        archive = self._lanes[0].archive
        best = np.full(self.problem.settings.max_size + 1, 1.0)
        np.minimum.at(best, archive["size"], archive["cost"])
        return float(np.minimum.accumulate(best).mean())

    def members(self) -> list[Member]:
        """The liked come first, then the small, and then the spares."""
        if self._read is None:
            lane = self._lanes[0]
            spares = (
                each.members(lane, self._surrogate) for each in (self._spares, *self._adopted)
            )
            self._read = distinct(chain(read_members(self.problem, lane.members()), *spares))
        return self._read

    def _spread(self, members: list[Forms], most: int) -> list[Forms]:
        """At most so many: a third from the head of the list, and the others at random."""
        if len(members) <= most:
            return members
        rng = np.random.default_rng([self._progress.seed, self._progress.slices, 1])
        head = most // 3
        rest = rng.choice(np.arange(head, len(members)), most - head, replace=False)
        return members[:head] + [members[place] for place in rest]


def warm_up() -> None:
    """Compile the kernels, or load them from numba's cache."""
    table = pd.DataFrame({"a": np.arange(4.0)})
    search = Search(
        Problem(table, table["a"], SearchSettings(max_size=5, cross_validated=False), seed=0),
        seed=0,
        n_jobs=2,
    )
    search.advance(max_candidates=1)
