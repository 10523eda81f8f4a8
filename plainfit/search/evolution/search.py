"""The search on one set of rows, advanced one slice at a time."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from plainfit.formula.operators import Floats
from plainfit.formula.render import render
from plainfit.formula.tree import Node, Variable
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.evolution.checkpoint import Checkpoint, Counters, Record
from plainfit.search.evolution.encoding import Program, encode, from_slot
from plainfit.search.evolution.individuals import Individual
from plainfit.search.evolution.kernel.layout import COLUMN, N_LIKED
from plainfit.search.evolution.members import Member, distinct, read_members
from plainfit.search.evolution.reserve import Reserve
from plainfit.search.evolution.restrictions import (
    Ban,
    disliked,
    likely_bans,
    records,
    restricted_worker,
)
from plainfit.search.evolution.rewriting import neighbours
from plainfit.search.evolution.space import Space
from plainfit.search.evolution.surrogate import LEAN, fit_surrogate
from plainfit.search.evolution.worker import Worker, hall_of_fame_of
from plainfit.search.laws.seeds import simplest_law
from plainfit.selection.scorer import Scorer, checked_scores

SLICE_WORK = 700_000_000  # operations on one value: about 100 ms
_PATIENCE = 20  # slices without progress before a search counts as stalled
_LEAST_PROGRESS = 0.002  # in the mean cost over all sizes
_EXACT = 1e-18
_STEPPED, _CLOSE_FIT = 4, 0.02  # So many of the best get stepwise moves, if their error is so low.
_VARYING_SLICES = 2.5  # for each thing that somebody may mind
_RESTRICTED_SHARE = 0.4  # of a slice, if the taste has a dislike


class Search:
    """The same problem, seed, `n_jobs` and calls always give the same members."""

    def __init__(
        self, space: Space, *, seed: int, n_jobs: int = 1, start: Sequence[Node] = ()
    ) -> None:
        """`start` holds trees to build on, besides the space's own."""
        self.space, self.problem = space, space.problem
        self._progress = Counters(int(seed))
        self._workers = [Worker(space) for _ in range(n_jobs)]
        self._scores: dict[Program, float] = {}  # by shape, under the current taste version
        self._surrogate = np.zeros((0, LEAN + 1))
        self._reserve = Reserve(space)  # from its own restricted searches
        self._adopted: list[Reserve] = []  # from other searches, which store them
        self._read: list[Member] | None = None
        certain = [encode(tree, space.leaves) for tree in simplest_law(self.problem, space.laws)]
        self._workers[0].admit(certain, steps=20, vouched=True)
        self.admit([*space.seeds, *(encode(tree, space.leaves) for tree in start)], steps=20)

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
        archive = self._workers[0].archive
        return bool(np.any((archive["cost"] < 0) & (archive["error"] < _EXACT)))

    @property
    def solved(self) -> bool:
        """A formula fits exactly, and the search for a shorter one has gone quiet."""
        quiet = self._progress.idle_slices >= _PATIENCE // 4
        return (quiet and self.exact) or not self.problem.variables

    def advance(self, share: float = 1.0, max_candidates: int | None = None) -> None:
        """Do one slice of work on each thread, or a share of one, within `max_candidates`."""
        progress, workers, whole = self._progress, self._workers, share
        if len(self._surrogate) and (bans := disliked(self.space, self._surrogate)):
            most = max_candidates and max(1, int(max_candidates * _RESTRICTED_SHARE))
            spent = self._restricted(
                bans[progress.restrictions % len(bans)], share * _RESTRICTED_SHARE, most
            )
            share *= 1 - _RESTRICTED_SHARE
            max_candidates = max_candidates and max(1, max_candidates - spent)
        streams = np.random.SeedSequence([progress.seed, progress.slices])
        work = max(1, int(share * SLICE_WORK)) if self.problem.variables else 0
        quota = 1 << 62 if max_candidates is None else -(-max_candidates // len(workers))
        jobs = list(
            zip(workers, streams.generate_state(len(workers), np.uint64).tolist(), strict=True)
        )
        with ThreadPoolExecutor(len(workers)) as threads:
            others = [threads.submit(worker.run, seed, work, quota) for worker, seed in jobs[1:]]
            progress.candidates += workers[0].run(jobs[0][1], work, quota)
            progress.candidates += sum(other.result() for other in others)
        for worker in workers[1:]:
            workers[0].merge(worker.archive)
        self.admit(self._stepwise(), steps=4)
        progress.slices += 1
        progress.idle_slices += whole
        level = self._level()
        if level < progress.best_level - _LEAST_PROGRESS:
            progress.best_level, progress.idle_slices = level, 0

    def _stepwise(self) -> list[Program]:
        """Random changes seldom drop the one idle term, or swap a column wherever it occurs."""
        best = records(self._workers[0].members())
        best = best[np.argsort(best["cost"], kind="stable")[:_STEPPED]]
        close = map(from_slot, best[best["error"] < _CLOSE_FIT])
        return list(dict.fromkeys(new for old in close for new in neighbours(old, self.space.data)))

    def vary(self) -> bool:
        """Runs the next restricted search that suits no taste in particular, if one is left."""
        bans = likely_bans(self.space, self._workers[0].members())[self._progress.restrictions :]
        if bans := bans if self.problem.variables else []:
            self._restricted(bans[0], _VARYING_SLICES, None)
        return bool(bans)

    def _restricted(self, ban: Ban, share: float, max_candidates: int | None) -> int:
        progress, main = self._progress, self._workers[0]
        known = [main.members(), *(each.slots for each in (self._reserve, *self._adopted))]
        worker = restricted_worker(self.space, ban, np.concatenate(known))
        stream = np.random.SeedSequence([progress.seed, progress.restrictions, 2])
        seed = int(stream.generate_state(1, np.uint64)[0])
        spent = worker.run(seed, max(1, int(share * SLICE_WORK)), max_candidates or 1 << 62)
        self._reserve, self._read = self._reserve.also(found := records(worker.members())), None
        if len(self._surrogate):  # Without a taste, the list of bans must stay as it is.
            main.merge(found)
            self._share()
        progress.candidates += spent
        progress.restrictions += 1
        return spent

    def adopt(self, others: Sequence[Checkpoint]) -> None:
        """All that other searches have found becomes a candidate here."""
        lists = (self._translated(o, each) for o in others for each in (o.programs, o.reserve))
        adopted = [self.space.reserve(tuple(programs)) for programs in lists if programs]
        if adopted != self._adopted:
            self._adopted = adopted
            for reserve in adopted:
                self._workers[0].merge(reserve.slots)
            self._share()

    def finds(self, earlier: Checkpoint | None) -> Checkpoint:
        """The best liked, and the best of each size, overall and on each restricted search."""
        worker = self._workers[0]
        liked = worker.archive[:N_LIKED][np.isfinite(worker.archive["cost"][:N_LIKED])]
        known = self._translated(earlier, earlier.reserve) if earlier else []
        own = np.concatenate([self._reserve.slots, liked, records(worker.members())])
        found = self.space.reserve(tuple(known)).also(own)
        return Checkpoint(Counters(self.seed), self._leaves, reserve=found.programs)

    def steer(self, scorer: Scorer, most: int = 150) -> None:
        """Have up to `most` members scored, and follow a surrogate fitted to all current scores."""
        shapes = {
            m.individual.shape: m.individual for m in self.members() if m.error < 1 or m.size == 1
        }
        version = checked_scores(scorer, [])[1]
        known = self._scores if version == self.taste_version else {}
        fresh = [individual for shape, individual in shapes.items() if shape not in known]
        asked = self._spread(fresh, most // 3 if known else most)
        values, newest = checked_scores(scorer, [individual.draft for individual in asked])
        # Scores of two versions cannot be compared.
        self._scores = {s: known[s] for s in shapes if s in known and newest == version}
        self._scores.update(zip((individual.shape for individual in asked), values, strict=True))
        if newest != self.taste_version:
            self._progress.taste_version, self._progress.idle_slices = newest, 0
        if asked:
            worker, scores = self._workers[0], np.array(list(self._scores.values()))
            self._follow(
                fit_surrogate(worker.traits(list(self._scores)), scores, worker.workspace["size"])
            )

    def hall_of_fame(self) -> list[Record]:
        """The best program within each size, and the best plain one."""
        slots = self._workers[0].members()
        plain, best = hall_of_fame_of(slots)
        return [
            Record(
                int(slots[at]["size"]),
                at in plain,
                at in best,
                self.space.rounded(from_slot(slots[at])),
            )
            for at in dict.fromkeys(plain + best)
        ]

    def checkpoint(self) -> Checkpoint:
        programs = [
            m.individual.program for m in read_members(self.space, self._workers[0].members())
        ]
        progress, reserve = replace(self._progress), self._reserve.programs
        return Checkpoint(progress, self._leaves, programs, self._surrogate, reserve=reserve)

    @property
    def _leaves(self) -> list[str]:
        return self.space.texts

    def _codes(self, saved: Checkpoint) -> dict[int, int]:
        """From those in the checkpoint to ours, for the columns that this problem has too."""
        now = {text: code for code, text in enumerate(self._leaves, start=COLUMN)}
        for code, leaf in enumerate(self.space.leaves, start=COLUMN):
            notation = self.problem.inputs.seen[leaf.name].notation
            if isinstance(leaf, Variable) and notation and notation.origin:
                # The calendar year is the same trend but for its constants, which are refitted.
                now.setdefault(render(Variable(f"{notation.source}_year")), code)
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
        cls, space: Space, saved: Checkpoint, *, seed: int | None = None, n_jobs: int = 1
    ) -> "Search":
        """Carry on from a checkpoint; with a seed, branch off from it.

        The problem may have changed: programs that no longer suit it are left behind.
        """
        search = cls(space, seed=saved.progress.seed, n_jobs=n_jobs)
        search._progress = replace(saved.progress)
        if seed is not None:
            search._progress = replace(
                saved.progress, seed=int(seed), idle_slices=0, best_level=1e9, restrictions=0
            )
            search._progress.taste_version = None  # The branch will follow a taste of its own.
        elif saved.reserve:
            search._reserve = space.reserve(tuple(search._translated(saved, saved.reserve)))
        if len(saved.surrogate):
            codes = search._codes(saved)
            surrogate = np.zeros((search._workers[0].n_codes, LEAN + 1))
            surrogate[list(codes.values())] = saved.surrogate[list(codes)]
            search._follow(surrogate)
        search.admit(search._translated(saved, saved.programs), steps=0)
        return search

    def admit(self, programs: Sequence[Program], steps: int) -> None:
        self._workers[0].admit(programs, steps)
        self._share()

    def _follow(self, surrogate: Floats) -> None:
        self._surrogate = surrogate
        for worker in self._workers:
            worker.steer(surrogate)
        for reserve in (self._reserve, *self._adopted):
            self._workers[0].merge(reserve.slots)
        self._share()

    def _share(self) -> None:
        first, self._read = self._workers[0], None
        for worker in self._workers[1:]:
            worker.archive[first.kept] = first.archive[first.kept]

    def _level(self) -> float:
        """The mean, over sizes, of the least cost within each."""
        archive = self._workers[0].archive
        best = np.full(self.problem.settings.evolved_size + 1, 1.0)
        np.minimum.at(best, archive["size"], archive["cost"])
        return float(np.minimum.accumulate(best).mean())

    def members(self) -> list[Member]:
        """The liked come first, then the small, and then the reserve."""
        if self._read is None:
            worker = self._workers[0]
            reserve = (
                each.members(worker, self._surrogate) for each in (self._reserve, *self._adopted)
            )
            self._read = distinct(chain(read_members(self.space, worker.members()), *reserve))
        return self._read

    def _spread(self, members: list[Individual], most: int) -> list[Individual]:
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
    settings = SearchSettings(max_size=5, cross_validated=False)
    search = Search(Space(build_problem(table, table["a"], settings, seed=0)), seed=0, n_jobs=2)
    search.advance(max_candidates=1)
    search._workers[0].traits([])  # Only steering needs this one.
