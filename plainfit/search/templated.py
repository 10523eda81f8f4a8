"""The engine for a template. It makes no formula of any other form."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.constants import constant_places, magnitudes
from plainfit.formula.evaluate import Leaf
from plainfit.formula.parse import parse
from plainfit.formula.render import render
from plainfit.formula.simplify import simplify
from plainfit.formula.template import Template
from plainfit.formula.tree import Node, Number, unfold
from plainfit.problem.problem import Problem
from plainfit.problem.rows import REFIT_ROWS
from plainfit.problem.scores import Assessment
from plainfit.search.evidence import Evidence, Family
from plainfit.search.filling import EXACT, Filler, Filling, places
from plainfit.search.finishing import Finalist
from plainfit.search.front import Front, build_front
from plainfit.search.kernel.tuning import TUNING
from plainfit.search.protocol import Solitary
from plainfit.search.scorer import Scorer, checked_scores
from plainfit.search.validated import digest

MARK = b"template 1\n"  # opens a checkpoint, and gives its format's version
_STEP = 25_000  # candidates: about what a slice of the default engine tries
_SETTING_UP = 10_000  # a turn, in the candidates that could be tried meanwhile
# Short turns come first, since each part is then searched for beside poor guesses at the others.
_SHORTEST, _LONGEST = 1000, 100_000
_FOLDS_SHARE = 0.6
_PATIENCE = 8  # turns of the main search without progress


class _Rung(NamedTuple):
    size: int
    plain: bool
    best: bool
    filled: Node

    def tree(self, leaves: Sequence[Leaf]) -> Node:
        return self.filled


class TemplateSearch(Solitary):
    """As in the default engine, each fold has a search of its own, which never sees the main one.

    A taste chooses among what is found, and does not steer.
    """

    def __init__(
        self, problem: Problem, *, seed: int | None, n_jobs: int = 1, checkpoint: bytes = b""
    ) -> None:
        self.problem, self._n_jobs = problem, n_jobs
        self._template = Template(problem.settings.template or "")
        problems = [problem, *problem.folds]
        saved = json.loads(checkpoint[len(MARK) :]) if checkpoint.startswith(MARK) else {}
        self._identity = [self._template.text, digest(problem)]
        self.candidates: int = saved.get("candidates", 0)
        saved = saved if saved.get("identity") == self._identity else {}
        self._seed: int = saved.get("seed", 0) if seed is None else seed
        self._turns: list[int] = saved.get("turns", [0] * len(problems))
        self._spent: list[int] = saved.get("spent", [0] * len(problems))
        self._idle: int = saved.get("idle", 0)
        self.taste_version: int | None = saved.get("taste_version") if seed is None else None
        self._fillers = [
            Filler(
                each,
                self._template,
                ({k: parse(v) for k, v in h.items()} for h in holes),
                each is problem,
            )
            for each, holes in zip(problems, saved.get("holes", [[]] * len(problems)), strict=True)
        ]
        self._finished: dict[Filling, Assessment | None] = {}

    @property
    def stalled(self) -> bool:
        return self.solved or self._idle >= _PATIENCE

    @property
    def solved(self) -> bool:
        exact = any(each.error < EXACT for each in self._fillers[0].ladder(plain=False))
        return not self._template.parts or (exact and self._idle >= _PATIENCE // 2)

    def steer(self, scorer: Scorer, most: int = 150) -> None:
        self.taste_version = checked_scores(scorer, [])[1]

    def advance(self, share: float = 1.0, max_candidates: int | None = None) -> None:
        if not self._template.parts:
            self.candidates += max_candidates or 1
            return
        work, limit = share * _STEP, self.candidates + (max_candidates or _LONGEST)
        folds = len(self._fillers) - 1
        shares = [1 - _FOLDS_SHARE, *[_FOLDS_SHARE / max(folds, 1)] * folds]
        while work > 0 and (before := self.candidates) < limit and not self.solved:
            self._turn(int(np.argmin(np.divide(self._spent, shares))), limit - before)
            work -= self.candidates - before + _SETTING_UP

    def population(self, count: int = 80) -> list[Formula]:
        formulas = dict.fromkeys(each.result.formula for each in self._finalists())
        return [formula for formula in formulas if formula.variables][:count]

    def finalists(self) -> list[Formula]:
        return []

    def front(self, scorer: Scorer | None = None, cautious: Scorer | None = None) -> Front:
        for at in range(len(self._fillers)):  # Even the least budget gives each part a turn.
            while self._turns[at] < len(self._template.parts):
                self._turn(at, 1)
        ladders = [
            [_Rung(f.size, plain, not plain, f.tree) for plain in (True, False) for f in of(plain)]
            for of in (filler.ladder for filler in self._fillers[1:])
        ]
        evidence = Evidence(self.problem, ladders) if ladders else None
        return build_front(self.problem, self._finalists(), evidence, scorer, cautious)

    def checkpoint(self) -> bytes:
        holes = [
            [{name: render(hole) for name, hole in each.holes.items()} for each in filler.fillings]
            for filler in self._fillers
        ]
        state = {"identity": self._identity, "seed": self._seed, "holes": holes}
        state |= {"turns": self._turns, "spent": self._spent, "idle": self._idle}
        state |= {"candidates": self.candidates, "taste_version": self.taste_version}
        return MARK + json.dumps(state).encode()

    def _turn(self, at: int, most: int) -> None:
        filler, number, main = self._fillers[at], self._turns[at], self._fillers[0]
        length = min(_SHORTEST << min(number // len(self._template.parts), 10), _LONGEST, most)
        seed = int(np.random.SeedSequence([self._seed, at, number]).generate_state(1)[0])
        before = main.best
        spent = filler.turn(number, seed, length, self._n_jobs)
        self._turns[at], self._spent[at] = number + 1, self._spent[at] + spent
        self.candidates += spent
        if at and filler.best:
            main.offer([filler.best.holes])
        after, gain = main.best, TUNING.nursery_progress
        progress = (
            before
            and after
            and (
                after.size < before.size
                or after.error + EXACT < (before.error + EXACT) * (1 - gain)
            )
        )
        self._idle = 0 if progress else self._idle + (at == 0)

    def _finalists(self) -> list[Finalist]:
        sound = [each for each in self._fillers[0].fillings if each.sound]
        known = self._finished
        self._finished = {f: known[f] if f in known else self._finish(f) for f in sound}
        return [
            Finalist(result, Family.PLAIN if filling.plain else Family.TANGLED)
            for filling, result in self._finished.items()
            if result
        ]

    def _finish(self, filling: Filling) -> Assessment | None:
        """Simplifying may merge constants. Only the merged ones are rounded again."""
        problem, rows = self.problem, self.problem.train[:REFIT_ROWS]
        tree = self._template.filled(filling.holes)
        rounded = problem.polish(tree, rows, 4, places(self._template, filling.holes))
        for _ in range(3):
            tree, old = simplify(rounded, problem.settings.operators), magnitudes(rounded)
            numbers = [abs(node.value) for node in unfold(tree) if isinstance(node, Number)]
            if not (merged := [[p] for p in constant_places(tree) if numbers[p] not in old]):
                break
            tree = rounded = problem.polish(tree, rows, 0, merged)
        return problem.admissible(Formula(tree, problem.inputs.seen))
