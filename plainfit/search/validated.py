"""The default engine: one search on all the rows, and one on each fold to keep it honest."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.tree import Node
from plainfit.problem.problem import Problem
from plainfit.search.checkpoint import Checkpoint, Folds
from plainfit.search.encoding import Program
from plainfit.search.engine import Search
from plainfit.search.evidence import Evidence
from plainfit.search.finishing import finish
from plainfit.search.front import Front, build_front
from plainfit.search.kernel.layout import LACKING
from plainfit.search.members import Member
from plainfit.search.plain_sums import plain_sums
from plainfit.search.population import Pools
from plainfit.search.scorer import Scorer

# The folds' share of the work. The more rows, the less a deeper search flatters itself.
_ROWS, _FOLDS_SHARE = (150, 600, 2000), (0.6, 0.35, 0.25)
_ENOUGH = 17.0  # slices, after which a search that follows a taste shares no more with the folds


class ValidatedSearch:
    """Formulas pass from the folds to the main search and never back, so no fold sees its rows."""

    def __init__(
        self, problem: Problem, *, seed: int | None, n_jobs: int = 1, checkpoint: bytes = b""
    ) -> None:
        """A checkpoint is carried on as if unbroken, or with a seed is branched off from."""
        self.problem, self._n_jobs = problem, n_jobs
        self._folds = Folds(digest(problem), [[] for _ in problem.folds])
        self._searches: list[Search] = []
        self._admitted: set[Program] = set()
        self._evidence: Evidence | None = None
        self._pools: Pools | None = None
        if checkpoint:
            saved = _read(problem, checkpoint)
            self._main = Search.restore(problem, saved, seed=seed, n_jobs=n_jobs)
            # With other rows, an earlier fold may have been fitted to what is now held out.
            if saved.folds and saved.folds.digest == self._folds.digest:
                self._take_folds(saved.folds, saved.folds.branched or seed is not None)
        else:
            self._main = Search(problem, seed=seed or 0, n_jobs=n_jobs, start=_sums(problem))

    @property
    def candidates(self) -> int:
        return self._main.candidates + self._folds.candidates

    @property
    def taste_version(self) -> int | None:
        return self._main.taste_version

    @property
    def stalled(self) -> bool:
        return self._main.stalled

    @property
    def solved(self) -> bool:
        return self._main.solved

    def steer(self, scorer: Scorer, most: int = 150) -> None:
        self._main.steer(scorer, most)
        self._pools = None

    def advance(self, share: float = 1.0, max_candidates: int | None = None) -> None:
        folds, before, self._pools = self._folds, self.candidates, None
        personal = folds.branched or self.taste_version is not None
        # Once a law is found, the folds have nothing more to say of it.
        done = (personal and folds.slices >= _ENOUGH) or (folds.slices and self._main.exact)
        if not folds.ladders or done:
            self._searches.clear()
            self._main.advance(share, max_candidates)
            return
        part = float(np.interp(len(self.problem.train), _ROWS, _FOLDS_SHARE))
        self._advance_folds(share * part, max_candidates and max_candidates * part)
        folds.slices += share
        left = max_candidates and max(1, max_candidates - (self.candidates - before))
        self._main.advance(share * (1 - part), left)

    def vary(self) -> bool:
        self._pools = None
        return self._main.vary()

    def adopt(self, saved: Sequence[bytes]) -> None:
        others, self._pools = [_read(self.problem, each) for each in saved], None
        self._main.adopt(others)
        # A deeper search flatters itself more, which only its own folds can tell.
        for folds in filter(None, (other.folds for other in others)):
            if folds.digest == self._folds.digest and folds.slices > self._folds.slices:
                self._take_folds(folds, branched=True)

    def finds(self, earlier: bytes) -> bytes:
        return self._main.finds(_read(self.problem, earlier) if earlier else None).to_bytes()

    def _take_folds(self, folds: Folds, branched: bool) -> None:
        self._folds = replace(folds, ladders=list(folds.ladders), branched=branched)
        self._searches, self._evidence = [], None

    def population(self, count: int = 80) -> list[Formula]:
        return self._offered().population(count)

    def finalists(self) -> list[Formula]:
        return self._offered().finalists()

    def front(self, scorer: Scorer | None = None, cautious: Scorer | None = None) -> Front:
        """Without a scorer, readability is minus the size. `cautious` picks the recommendation."""
        finalists = finish(self.problem, _complete(self._main), scorer)
        return build_front(self.problem, finalists, self.evidence(), scorer, cautious)

    def evidence(self) -> Evidence | None:
        """None if the table is too small to have folds."""
        if self._evidence is None and self._folds.ladders:
            if not any(self._folds.ladders):
                self._advance_folds(1e-6, 1)
            weigh = self.problem.once(
                Evidence, lambda: lru_cache(2)(partial(Evidence, self.problem))
            )
            self._evidence = weigh(tuple(map(tuple, self._folds.ladders)))
        return self._evidence

    def checkpoint(self) -> bytes:
        return replace(self._main.checkpoint(), folds=self._folds).to_bytes()

    def _offered(self) -> Pools:
        self._pools = self._pools or Pools(self.problem, self._main.members(), self.evidence())
        return self._pools

    def _advance_folds(self, share: float, candidates: float | None) -> None:
        folds, count = self._folds, len(self._folds.ladders)
        if not self._searches:
            seeds = np.random.SeedSequence([self._main.seed, folds.candidates]).generate_state(
                count
            )
            for fold, seed, ladder in zip(self.problem.folds, seeds, folds.ladders, strict=True):
                search = Search(fold, seed=seed, n_jobs=self._n_jobs, start=_sums(fold))
                search.admit([rung.program for rung in ladder], steps=0)
                self._searches.append(search)
        for place, search in enumerate(self._searches):
            before = search.candidates
            search.advance(share / count, max(1, int(candidates / count)) if candidates else None)
            folds.candidates += search.candidates - before
            folds.ladders[place] = search.ladder()
        self._evidence = None
        found = dict.fromkeys(rung.program for ladder in folds.ladders for rung in ladder)
        self._main.admit([program for program in found if program not in self._admitted], steps=4)
        self._admitted = set(found)


def _read(problem: Problem, checkpoint: bytes) -> Checkpoint:
    """Everyone in a crowd reads the same one, so nobody may change it."""
    return problem.once(Checkpoint, lambda: lru_cache(4)(Checkpoint.from_bytes))(checkpoint)


def _complete(search: Search) -> list[Member]:
    return [member for member in search.members() if member.cost < LACKING / 2]


def _sums(problem: Problem) -> list[Node]:
    return [each.tree for each in plain_sums(problem)]


def digest(problem: Problem) -> str:
    """Of the rows and folds."""
    hashed = hashlib.sha256(repr(problem.inputs.leaves).encode() + problem.data.tobytes())
    for fold in problem.folds:
        hashed.update(fold.train.positions.tobytes() + fold.validation.positions.tobytes())
        hashed.update(fold.validation.target.tobytes())
    return hashed.hexdigest()
