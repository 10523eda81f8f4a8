"""Filling a template on one set of rows: each part is searched for while the rest stands."""

import math
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from plainfit.fitting.reference import fit_reference, working_sample
from plainfit.fitting.refitting import refit
from plainfit.formula import Formula
from plainfit.formula.constants import constant_places
from plainfit.formula.evaluate import evaluate
from plainfit.formula.operators import Floats, operator_names
from plainfit.formula.plain import is_flat
from plainfit.formula.simplify import simplify
from plainfit.formula.sums import joined
from plainfit.formula.template import Template
from plainfit.formula.tree import Node, Number, Variable, call, size, unfold
from plainfit.problem.dataset import SAMPLE_ROWS
from plainfit.problem.losses import Loss
from plainfit.problem.problem import Problem
from plainfit.search.additive.models import additive_models
from plainfit.search.evolution.encoding import decode
from plainfit.search.evolution.kernel.tuning import TUNING
from plainfit.search.evolution.search import Search
from plainfit.search.evolution.space import Space
from plainfit.search.template.checks import blank_holes
from plainfit.selection.pareto import pareto

Holes = Mapping[str, Node]

EXACT = 1e-16
_STEPS, _NEWTON_STEPS = 12, 40
_LEAST_PENALTY = 0.01  # for a symbol, lest a part grow on what only another part can explain
_KINDS, _SHORT = 24, 15  # sets of operators, and the largest part that is tried for variety
_DEPTH = 2  # of the solutions that are kept: a few runners-up give a taste some choice


@dataclass(frozen=True, eq=False)
class Solution:
    holes: Holes
    tree: Node  # simplified
    error: float
    plain: bool  # of the parts: the outer form was asked for
    sound: bool  # It obeys the rest of what is known. One that does not may lead to one that does.

    @property
    def size(self) -> int:
        return size(self.tree)


class Backfitter:
    def __init__(
        self, problem: Problem, template: Template, saved: Iterable[Holes], varied: bool
    ) -> None:
        """With `varied`, it also keeps solutions of many kinds, to ask questions about."""
        self.problem, self._template, self._kinds = problem, template, _KINDS * varied
        self._rows = problem.train.sample(SAMPLE_ROWS)
        self._sample = working_sample(problem)
        self.solutions = [each for holes in saved if (each := self._judged(holes))]
        if not self.solutions:
            blank = blank_holes(problem, template)
            self.offer([blank, blank | {name: self._line(name, blank) for name in template.parts}])

    @property
    def best(self) -> Solution | None:
        return min(self.solutions, key=self._cost, default=None)

    def hall_of_fame(self, plain: bool, depth: int = 1) -> list[Solution]:
        """The sound ones that beat every smaller one."""
        sound = (each for each in self.solutions if each.sound and each.plain >= plain)
        return pareto(sound, _costs, depth=depth)

    def offer(self, offered: Iterable[Holes]) -> None:
        """Tunes the constants of each, all together, and keeps those that earn a place."""
        for holes in offered:
            tree = self._template.filled(holes)
            tuned = refit(self.problem, tree, places(self._template, holes), _STEPS)
            self.solutions += filter(None, [self._judged(self._template.read(tuned))])
        kept = [self.best, *self.hall_of_fame(True, _DEPTH), *self.hall_of_fame(False, _DEPTH)]
        kinds: dict[object, Solution] = {}
        for each in sorted((f for f in self.solutions if f.sound), key=self._cost):
            kinds.setdefault(operator_names(each.tree), each)
        kept += list(kinds.values())[: self._kinds]
        self.solutions = list(dict.fromkeys(filter(None, kept)))

    def turn(self, number: int, seed: int, candidates: int, n_jobs: int) -> int:
        """Searches for one part, and returns the count of candidates."""
        parts, best = self._template.parts, self.best
        sweep, at = divmod(number, len(parts))
        name = list(parts)[at]
        if best is None or not (part := self._part(name, best.holes, solved=sweep % 2 == 0)):
            return candidates
        own = dict.fromkeys(each.holes[name] for each in self.solutions)
        start = [*own, *(each.tree for each in additive_models(part, fit_reference(part), False))]
        search = Search(Space(part), seed=seed, n_jobs=n_jobs, start=start)
        search.advance(100.0, candidates)
        programs = [record.program for record in search.hall_of_fame()]
        if self._kinds:
            short = sorted((m for m in search.members() if m.size <= _SHORT), key=lambda m: m.cost)
            kinds = {m.kind: m for m in reversed(short)}.values()
            programs += [
                m.individual.program for m in sorted(kinds, key=lambda m: m.size)[: _KINDS // 2]
            ]
        found = (decode(program, search.space.leaves) for program in programs)
        operators = part.settings.operators
        self.offer({**best.holes, name: simplify(tree, operators)} for tree in found)
        return search.candidates or candidates

    def _cost(self, solution: Solution) -> float:
        penalty = max(TUNING.node_penalty / 2 / len(self._rows), _LEAST_PENALTY)
        return math.log(solution.error + EXACT) + penalty * solution.size

    def _judged(self, holes: Holes) -> Solution | None:
        problem, parts = self.problem, self._template.parts
        tree = simplify(self._template.filled(holes), problem.settings.operators)
        error = 1 - problem.loss.score(self._rows, problem.predict(tree, self._rows))
        if not math.isfinite(error):
            return None
        plain = all(is_flat(holes[name]) for name in parts)
        sound = not problem.violation(Formula(problem.knowledge.repaired(tree)))
        return Solution(holes, tree, max(error, 0.0), plain, sound)

    def _line(self, name: str, blank: Holes) -> Node:
        """A start for where constant parts explain nothing, as in a product of centred columns."""
        leaves = [x for x in self.problem.inputs.leaves if x.name in self._template.parts[name]]
        reach = [np.abs(self.problem.inputs.values(x, self._rows)).max() or 1.0 for x in leaves]
        terms = [call("*", Number(float(0.1 / r)), x) for x, r in zip(leaves, reach, strict=True)]
        return joined("+", [blank[name], *terms])

    @np.errstate(all="ignore")
    def _part(self, name: str, holes: Holes, solved: bool) -> Problem | None:
        """The problem of finding that part: the whole, made linear in it on each row.

        That is done at the part's present values, or at those `solved` to meet each row exactly.
        """
        problem, rows, marker = self.problem, self._sample, Variable(name)
        outer, inputs = self._template.filled({**holes, name: marker}), problem.inputs.on(rows)

        def whole(values: Floats) -> Floats:
            return evaluate(outer, lambda x: values if x == marker else inputs(x), len(rows))

        def slopes(values: Floats) -> Floats:
            step = 1e-6 * np.where(values, np.abs(values), 1.0)
            return (whole(values + step) - whole(values - step)) / (2 * step)

        values, stride = problem.predict(holes[name], rows), np.ones(len(rows))
        for _ in range(_NEWTON_STEPS * solved):
            residuals = rows.target - whole(values)
            trial = values + stride * residuals / slopes(values)
            better = np.abs(rows.target - whole(trial)) < np.abs(residuals)
            values = np.where(better, trial, values)
            stride = np.where(better, np.minimum(4 * stride, 1), stride / 8)
            if np.all(np.abs(residuals) <= 1e-9 * np.abs(rows.target)):
                break
        slope = slopes(values)
        target = values + (rows.target - whole(values)) / slope
        weights = rows.weights * (slope / np.abs(np.nan_to_num(slope)).max()) ** 2
        if (usable := (np.abs(target) < 1e100) & (weights > 0)).sum() < 2:
            return None
        own, elsewhere = self._template.parts[name], self._template.outside(name)
        way = int(slope[usable].min() > 0) - int(slope[usable].max() < 0)
        known, settings = problem.knowledge, problem.settings
        spare = settings.evolved_size - size(self._template.tree)
        room = max(spare // len(self._template.parts), settings.evolved_size - size(outer)) + 1
        required = [c for c in settings.required_variables if c in own and c not in elsewhere]
        narrowed, part = copy(problem.inputs), rows.with_target(target, weights)[usable]
        narrowed.leaves = [leaf for leaf in narrowed.leaves if leaf.name in own]
        return replace(
            problem,
            train=replace(part, weights=part.weights / part.weights.mean()),
            inputs=narrowed,
            settings=replace(
                settings, max_size=max(room, 1), required_variables=required, template=None
            ),
            loss=Loss(),
            knowledge=known.of_part(
                {c: d * way for c, d in known.directions.items() if c not in elsewhere}
            ),
        )


def places(template: Template, holes: Holes) -> list[list[int]]:
    """Of the constants in the filled tree. Typed numbers stay, and a repeated name is tied."""
    groups: dict[tuple[str, int], list[int]] = {}
    before = 0
    for node in unfold(template.tree):
        if isinstance(node, Variable) and node.name in holes:
            hole = holes[node.name]
            for place in constant_places(hole) if node.name != "pi" else ():
                groups.setdefault((node.name, place), []).append(before + place)
            before += sum(isinstance(each, Number) for each in unfold(hole))
        before += isinstance(node, Number)
    return list(groups.values())


def _costs(solution: Solution) -> tuple[float, float]:
    return solution.size, math.log(solution.error + EXACT)
