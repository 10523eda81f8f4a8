"""The default engine: one search on all the rows, and one on each fold to keep it honest."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plainfit.formula import Formula
from plainfit.search.analysis import Analysis
from plainfit.search.evolution.checkpoint import Folds
from plainfit.search.evolution.encoding import Program
from plainfit.search.evolution.kernel.layout import LACKING
from plainfit.search.evolution.members import Member
from plainfit.search.evolution.population import Pools, promising
from plainfit.search.evolution.search import Search
from plainfit.search.front import Front, build_front
from plainfit.selection.pareto import pareto
from plainfit.selection.scorer import Scorer

_LITTLE, _BEATS = 0.02, 0.98
_FIRST_SHARE = 0.5  # of a slice
_ENOUGH = 17.0  # slices, after which a search that follows a taste shares no more with the folds


class ValidatedSearch:
    """Formulas pass from the folds to the main search and never back, so no fold sees its rows."""

    def __init__(
        self, analysis: Analysis, *, seed: int | None, n_jobs: int = 1, checkpoint: bytes = b""
    ) -> None:
        """A checkpoint is carried on as if unbroken, or with a seed is branched off from."""
        self.analysis, self._space, self._n_jobs = analysis, analysis.pipeline.space, n_jobs
        self._folds = Folds(analysis.digest, [[] for _ in analysis.problem.folds.splits])
        self._searches: list[Search] = []
        self._admitted: set[Program] = set()
        self._pools: Pools | None = None
        if checkpoint:
            saved = self._space.read(checkpoint)
            self._main = Search.restore(self._space, saved, seed=seed, n_jobs=n_jobs)
            # With other rows, an earlier fold may have been fitted to what is now held out.
            if saved.folds and saved.folds.digest == self._folds.digest:
                self._take_folds(saved.folds, saved.folds.branched or seed is not None)
            elif saved.folds:
                self._folds.candidates = saved.folds.candidates
        else:
            self._main = Search(self._space, seed=seed or 0, n_jobs=n_jobs)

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

    @property
    def futile(self) -> bool:
        pipeline, members = self.analysis.pipeline, _complete(self._main.members())
        found = [
            member.drafted.estimate() for member in pareto(members, lambda m: (m.size, m.cost))
        ]
        known = min((each.estimate() for each in pipeline.candidates), default=math.inf)
        # Where little is left to explain, a law may yet turn up.
        return known > _LITTLE and pipeline.laws is None and min(found, default=1) > known * _BEATS

    def steer(self, scorer: Scorer, most: int = 150) -> None:
        self._main.steer(scorer, most)
        self._pools = None

    def begin(self) -> bool:
        """Questions need no folds, and preparing those takes longer than all the rest."""
        self._main.advance(_FIRST_SHARE)
        return True

    def advance(self, share: float = 1.0, max_candidates: int | None = None) -> None:
        folds, before, self._pools = self._folds, self.candidates, None
        personal = folds.branched or self.taste_version is not None
        # Once a law is found, the folds have nothing more to say of it.
        done = (personal and folds.slices >= _ENOUGH) or (folds.slices and self._main.exact)
        if not folds.halls or done:
            self._searches.clear()
            self._main.advance(share, max_candidates)
            return
        part = len(folds.halls) / (len(folds.halls) + 1)  # Every search gets as much.
        self._advance_folds(share * part, max_candidates and max_candidates * part)
        folds.slices += share
        left = max_candidates and max_candidates - (self.candidates - before)
        if left is None or left > 0:  # Each search ends its step, so the folds may have spent all.
            self._main.advance(share * (1 - part), left)

    def vary(self) -> bool:
        self._pools = None
        return self._main.vary()

    def adopt(self, saved: Sequence[bytes]) -> None:
        others, self._pools = [self._space.read(each) for each in saved], None
        self._main.adopt(others)
        # A deeper search is more optimistic, which only its own folds can tell.
        for folds in filter(None, (other.folds for other in others)):
            if folds.digest == self._folds.digest and folds.slices > self._folds.slices:
                self._take_folds(folds, branched=True)

    def finds(self, earlier: bytes) -> bytes:
        return self._main.finds(self._space.read(earlier) if earlier else None).to_bytes()

    def _take_folds(self, folds: Folds, branched: bool) -> None:
        self._folds = replace(folds, halls=list(folds.halls), branched=branched)
        self._searches = []

    def population(self, count: int = 80) -> list[Formula]:
        """Each form that is sought has an equal share."""
        share = count - count // len(self.analysis.problem.forms)
        others = self.analysis.pipeline.offered(share) if share else []
        return list(dict.fromkeys([*others, *self._offered().population(count - len(others))]))

    def finalists(self) -> list[Formula]:
        return self._offered().finalists()

    def front(self, scorer: Scorer | None = None, cautious: Scorer | None = None) -> Front:
        """Without a scorer, readability is minus the size. `cautious` picks the recommendation."""
        analysis, pipeline = self.analysis, self.analysis.pipeline
        if self._folds.halls and not any(self._folds.halls):
            self._advance_folds(1e-6, 1)
        folds = zip(analysis.folds, self._folds.halls, strict=True)
        selection = analysis.selection(
            tuple(fold.space.finished(fold.candidates, tuple(own)) for fold, own in folds)
        )
        members = _complete(self._main.members())
        found = [*pipeline.candidates, *promising(members, pipeline.candidates)]
        if scorer:
            found += [*pipeline.varied, *promising(members, pipeline.varied, scorer)]
        return build_front(analysis, found, selection, scorer, cautious)

    def checkpoint(self) -> bytes:
        return replace(self._main.checkpoint(), folds=self._folds).to_bytes()

    def _offered(self) -> Pools:
        self._pools = self._pools or Pools(
            _complete(self._main.members()), self.analysis.pipeline.candidates
        )
        return self._pools

    def _advance_folds(self, share: float, candidates: float | None) -> None:
        folds, count = self._folds, len(self._folds.halls)
        if not self._searches:
            seeds = np.random.SeedSequence([self._main.seed, folds.candidates]).generate_state(
                count
            )
            for fold, seed, hall in zip(self.analysis.folds, seeds, folds.halls, strict=True):
                search = Search(fold.space, seed=seed, n_jobs=self._n_jobs)
                search.admit([record.program for record in hall], steps=0)
                self._searches.append(search)
        for place, search in enumerate(self._searches):
            before = search.candidates
            search.advance(share / count, max(1, int(candidates / count)) if candidates else None)
            folds.candidates += search.candidates - before
            folds.halls[place] = search.hall_of_fame()
        found = dict.fromkeys(record.program for hall in folds.halls for record in hall)
        self._main.admit([program for program in found if program not in self._admitted], steps=4)
        self._admitted = set(found)


def _complete(members: Sequence[Member]) -> list[Member]:
    """Those that hold every required variable."""
    return [member for member in members if member.cost < LACKING / 2]
