"""The engine for a template. It makes no formula of any other form."""

import json
from dataclasses import replace

import numpy as np

from plainfit.fitting.refitting import polish
from plainfit.formula import Formula
from plainfit.formula.constants import constant_places, magnitudes
from plainfit.formula.parse import parse
from plainfit.formula.render import render
from plainfit.formula.simplify import simplify
from plainfit.formula.template import Template
from plainfit.formula.tree import Call, Node, Number, size, unfold
from plainfit.problem.dataset import REFIT_ROWS
from plainfit.problem.problem import Problem
from plainfit.search.analysis import Analysis
from plainfit.search.evolution.kernel.tuning import TUNING
from plainfit.search.front import Front, build_front
from plainfit.search.pipeline import Pipeline
from plainfit.search.protocol import Solitary
from plainfit.search.template.backfitting import EXACT, Backfitter, Solution, places
from plainfit.selection.scorer import Scorer, checked_scores
from plainfit.selection.select import Candidate

MARK = b"template 1\n"  # opens a checkpoint, and gives its format's version
_STEP = 25_000  # candidates: about what a slice of the default engine tries
_SETTING_UP = 10_000  # a turn, in the candidates that could be tried meanwhile
# Short turns come first, since each part is then searched for beside poor guesses at the others.
_SHORTEST, _LONGEST = 1000, 100_000
_PATIENCE = 8  # turns of the main search without progress


class TemplateSearch(Solitary):
    """As in the default engine, each fold has a search of its own, which never sees the main one.

    A taste chooses among what is found, and does not steer.
    """

    def __init__(
        self, analysis: Analysis, *, seed: int | None, n_jobs: int = 1, checkpoint: bytes = b""
    ) -> None:
        self.analysis, self._n_jobs, problem = analysis, n_jobs, analysis.pipeline.problem
        self._template = Template(problem.settings.template or "")
        self._pipelines = [analysis.pipeline, *analysis.folds]
        problems = [pipeline.problem for pipeline in self._pipelines]
        saved = json.loads(checkpoint[len(MARK) :]) if checkpoint.startswith(MARK) else {}
        self._identity = [self._template.text, analysis.digest]
        self.candidates: int = saved.get("candidates", 0)
        if saved and saved["identity"] != self._identity:
            # With other rows, an earlier fold may have been fitted to what is now held out.
            kept = saved["holes"][0] if saved["identity"][0] == self._template.text else []
            own = [h for h in kept if all(_readable(parse(v), problem) for v in h.values())]
            saved = {"seed": saved["seed"], "holes": [own, *([] for _ in analysis.folds)]}
        self._seed: int = saved.get("seed", 0) if seed is None else seed
        self._turns: list[int] = saved.get("turns", [0] * len(problems))
        self._spent: list[int] = saved.get("spent", [0] * len(problems))
        self._idle: int = saved.get("idle", 0)
        self.taste_version: int | None = saved.get("taste_version") if seed is None else None
        self._backfitters = [
            Backfitter(
                each,
                self._template,
                ({k: parse(v) for k, v in h.items()} for h in holes),
                each is problem,
            )
            for each, holes in zip(problems, saved.get("holes", [[]] * len(problems)), strict=True)
        ]
        self._finished: dict[Solution, Candidate | None] = {}

    @property
    def stalled(self) -> bool:
        return self.solved or self._idle >= _PATIENCE

    @property
    def solved(self) -> bool:
        exact = any(each.error < EXACT for each in self._backfitters[0].hall_of_fame(plain=False))
        return not self._template.parts or (exact and self._idle >= _PATIENCE // 2)

    def steer(self, scorer: Scorer, most: int = 150) -> None:
        self.taste_version = checked_scores(scorer, [])[1]

    def advance(self, share: float = 1.0, max_candidates: int | None = None) -> None:
        if not self._template.parts:
            self.candidates += max_candidates or 1
            return
        work, limit = share * _STEP, self.candidates + (max_candidates or _LONGEST)
        while work > 0 and (before := self.candidates) < limit and not self.solved:
            self._turn(int(np.argmin(self._spent)), limit - before)
            work -= self.candidates - before + _SETTING_UP

    def population(self, count: int = 80) -> list[Formula]:
        formulas = dict.fromkeys(each.formula for each in self._candidates(0))
        return [formula for formula in formulas if formula.variables][:count]

    def finalists(self) -> list[Formula]:
        return []

    def front(self, scorer: Scorer | None = None, cautious: Scorer | None = None) -> Front:
        for at in range(len(self._backfitters)):  # Even the least budget gives each part a turn.
            while self._turns[at] < len(self._template.parts):
                self._turn(at, 1)
        folds = tuple(self._candidates(at) for at in range(1, len(self._backfitters)))
        selection = self.analysis.selection(folds)
        return build_front(self.analysis, self._candidates(0), selection, scorer, cautious)

    def checkpoint(self) -> bytes:
        holes = [
            [
                {name: render(hole) for name, hole in each.holes.items()}
                for each in backfitter.solutions
            ]
            for backfitter in self._backfitters
        ]
        state = {"identity": self._identity, "seed": self._seed, "holes": holes}
        state |= {"turns": self._turns, "spent": self._spent, "idle": self._idle}
        state |= {"candidates": self.candidates, "taste_version": self.taste_version}
        return MARK + json.dumps(state).encode()

    def _turn(self, at: int, most: int) -> None:
        backfitter, number, main = self._backfitters[at], self._turns[at], self._backfitters[0]
        length = min(_SHORTEST << min(number // len(self._template.parts), 10), _LONGEST, most)
        seed = int(np.random.SeedSequence([self._seed, at, number]).generate_state(1)[0])
        before = main.best
        spent = backfitter.turn(number, seed, length, self._n_jobs)
        self._turns[at], self._spent[at] = number + 1, self._spent[at] + spent
        self.candidates += spent
        if at and backfitter.best:
            main.offer([backfitter.best.holes])
        after, gain = main.best, TUNING.restart_progress
        progress = (
            before
            and after
            and (
                after.size < before.size
                or after.error + EXACT < (before.error + EXACT) * (1 - gain)
            )
        )
        self._idle = 0 if progress else self._idle + (at == 0)

    def _candidates(self, at: int) -> tuple[Candidate, ...]:
        kept = {each for backfitter in self._backfitters for each in backfitter.solutions}
        self._finished = {each: found for each, found in self._finished.items() if each in kept}
        sound = [each for each in self._backfitters[at].solutions if each.sound]
        for each in sound:
            if each not in self._finished:
                self._finished[each] = self._finish(self._pipelines[at], each)
        return tuple(filter(None, map(self._finished.__getitem__, sound)))

    def _finish(self, pipeline: Pipeline, solution: Solution) -> Candidate | None:
        """Simplifying may merge constants. Only the merged ones are rounded again."""
        problem, rows = pipeline.problem, pipeline.problem.train.sample(REFIT_ROWS)
        tree = self._template.filled(solution.holes)
        rounded = polish(problem, tree, rows, 4, places(self._template, solution.holes))
        for _ in range(3):
            tree, old = simplify(rounded, problem.settings.operators), magnitudes(rounded)
            numbers = [abs(node.value) for node in unfold(tree) if isinstance(node, Number)]
            if not (merged := [[p] for p in constant_places(tree) if numbers[p] not in old]):
                break
            tree = rounded = polish(problem, tree, rows, 0, merged)
        parts = sum(size(solution.holes[name]) for name in self._template.parts)
        found = pipeline.finisher.of_tree(tree, TUNING.node_penalty / 4 * parts, clipped=False)
        # The outer form was asked for, so only the parts are judged.
        outer = size(self._template.filled(solution.holes)) - parts
        return found and replace(found, plain=solution.plain, size=max(found.size - outer, 1))


def _readable(tree: Node, problem: Problem) -> bool:
    return all(isinstance(n, Call | Number) or n in problem.inputs.leaves for n in unfold(tree))
