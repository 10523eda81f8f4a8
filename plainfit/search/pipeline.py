"""All that is proposed for one set of rows without a seed or a taste. Each fold has its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

import numpy as np

from plainfit.fitting.outliers import outliers
from plainfit.fitting.own.fit import fit_own
from plainfit.fitting.reference import Reference, fit_reference
from plainfit.fitting.refitting import polish, tidied
from plainfit.formula import Formula
from plainfit.formula.constants import constant_places
from plainfit.formula.operators import FUNCTIONS, POWERS
from plainfit.formula.sums import effects, uncut
from plainfit.formula.tree import Lookup, Node, Number, walk, without_limits
from plainfit.problem.dataset import SAMPLE_ROWS
from plainfit.problem.dependence import discounted
from plainfit.problem.problem import Problem
from plainfit.search.additive.models import Ban, Model, additive_models, can_multiply
from plainfit.search.additive.shapes import Shape
from plainfit.search.caching import cached_property
from plainfit.search.candidates import Finisher
from plainfit.search.forms import FORMS, read_as
from plainfit.search.laws.curves import curves
from plainfit.search.laws.precise import Laws, find_laws
from plainfit.search.trees.finding import TreeFinder
from plainfit.search.trees.multiclass import SharedTree
from plainfit.selection.select import Candidate, select

if TYPE_CHECKING:
    from plainfit.search.evolution.space import Space

_CURVES, _KNOTS = {"log", "sqrt", "/", *POWERS.values()}, {"max", "min", ">"}
_DISLIKED = ({*FUNCTIONS, *_CURVES, *_KNOTS}, _CURVES, _KNOTS, {"log"}, {"/"}, {"sqrt"})
_MATCHED_SHARES = (1.0, 0.8, 0.6)


class Pipeline:
    def __init__(self, problem: Problem, seek_laws: bool = True) -> None:
        self._exposure, self._seek_laws = problem.exposure, seek_laws
        self._forms = problem.forms
        self.evolves = any(FORMS[name].continuous for name in self._forms)
        problem, loss = problem.per_exposure(), problem.loss
        rows = problem.train.with_target(
            loss.stabilised(problem.train.target), problem.train.weights
        )
        screened = problem.settings.cross_validated and not self._exposure
        far = outliers(problem.inputs, rows).positions if screened else rows.positions[:0]
        self.outliers = problem.train[np.isin(rows.positions, far)]
        # Outliers do not decide a fit. They count in every score, which fills gaps as a fit does.
        usual = problem.train[~np.isin(rows.positions, far)]
        self.problem = discounted(problem.on(usual, refill=False) if len(far) else problem)
        self.finisher = Finisher(self.problem, self._exposure)
        self.shared_tree: SharedTree | None = None  # Three classes or more have one between them.
        self._variations: dict[str, list[Candidate]] = {}
        self._shapes: dict[str, list[Shape]] | None = None

    def propose(self, shapes: dict[bytes, dict[str, list[Shape]]]) -> tuple[Candidate, ...]:
        """Its candidates, sharing each column's shapes with other classes on the same rows."""
        if (rows := (self.reference.augmented or self.reference).data.tobytes()) not in shapes:
            shapes.clear()  # A class may have a sample, or made-up rows, of its own.
        self._shapes = shapes.setdefault(rows, {})
        try:
            return self.candidates
        finally:
            self._shapes = None  # They are large.

    @cached_property
    def reference(self) -> Reference:
        return fit_reference(self.problem)

    @cached_property
    def laws(self) -> Laws | None:
        return find_laws(self.problem, self.reference) if self._seek_laws else None

    @cached_property
    def trees(self) -> TreeFinder:
        return TreeFinder(self.problem, self.reference)

    @cached_property
    def starts(self) -> list[Formula]:
        """The formulas that the person gave to start from."""
        return [fit_own(self.problem, text)[0] for text in self.problem.settings.start_from]

    @cached_property
    def candidates(self) -> tuple[Candidate, ...]:
        return tuple(chain(*self._generic.values()))

    @cached_property
    def varied(self) -> tuple[Candidate, ...]:
        """And those without each thing that somebody may mind in the recommendation."""
        known = {each.formula for each in self.candidates}
        personal = chain(*map(self._personal, self._forms))
        found = {each.formula: each for each in personal if each.formula not in known}
        return (*self.candidates, *(replace(each, personal=True) for each in found.values()))

    @cached_property
    def matched(self) -> list[Formula]:
        """For the first questions: from each form in turn, models of like accuracy."""
        groups = [[c for c in own if c.formula.variables] for own in self._generic.values()]
        if len(groups := [own for own in groups if own]) < 2:
            return []
        explained = 1 - max(select(own).estimate() for own in groups)  # by the weakest form
        found = (
            min(own, key=lambda c: abs(1 - c.estimate() - share * explained)).formula
            for share in _MATCHED_SHARES
            for own in groups
        )
        return list(dict.fromkeys(found))

    def offered(self, count: int) -> list[Formula]:
        """For questions: those of the forms that are not evolved, from each form in turn."""
        groups = (
            sorted((*own, *self._personal(name)), key=lambda each: len(each.formula.variables) < 2)
            for name, own in self._generic.items()
            if not FORMS[name].continuous
        )
        turns = (each.formula for turn in zip_longest(*groups) for each in turn if each)
        return [each for each in dict.fromkeys([*self.matched, *turns]) if each.variables][:count]

    @cached_property
    def space(self) -> "Space":
        """For the evolutionary search, which starts from these candidates and their lookups."""
        from plainfit.search.evolution.space import Space  # Importing numba is slow.

        found = sorted(self._additive, key=lambda each: each[1].estimate() if each[1] else 1.0)
        trees = [tree for tree, _ in found]
        lookups = [
            n
            for tree in trees
            for names, part in effects(tree)[1]
            if len(names) == 1
            for n in walk(part)
            if isinstance(n, Lookup)
        ]
        starts = [*trees, *(without_limits(uncut(each.tree)) for each in self._starts("formula"))]
        return Space(self.problem, self.reference, self.laws, starts, lookups, self.finisher)

    @cached_property
    def _additive(self) -> list[tuple[Node, Candidate | None]]:
        problem, reference = self.problem, self.reference
        return [
            (model.tree, self._finished(model))
            for product in (False, True)[: 1 + can_multiply(problem, reference)]
            for model in additive_models(problem, reference, product, known=self._shapes)
        ]

    def _finished(self, model: Model) -> Candidate | None:
        found = self.finisher.of_tree(model.tree, model.freedom)
        if not (found and found.is_law):
            return found and replace(found, overlong=model.overlong)
        # A law's constants owe nothing to shrinkage, so they are fitted to the rows themselves.
        rows = self.problem.train.sample(SAMPLE_ROWS)
        tree = tidied(self.problem, polish(self.problem, model.tree, rows, 4), rows)
        return self.finisher.of_tree(tree, model.freedom) or found

    def _starts(self, form: str) -> list[Formula]:
        return [each for each in self.starts if read_as(self.problem, each.tree) == form]

    @cached_property
    def _generic(self) -> dict[str, list[Candidate]]:
        found = {name: FORMS[name].generic(self, self._starts(name)) for name in self._forms}
        return {name: list(filter(None, own)) for name, own in found.items()}

    def _personal(self, form: str) -> list[Candidate]:
        """A form at a time, since the first question does not need those of formulas."""
        if form not in self._variations:
            own = self._generic[form]
            self._variations[form] = list(filter(None, own and FORMS[form].varied(self, own)))
        return self._variations[form]

    def formulas(self, starts: Sequence[Formula]) -> Iterator[Candidate | None]:
        problem, finisher = self.problem, self.finisher
        if not problem.settings.template:
            rows = problem.train.sample(SAMPLE_ROWS)
            constant = polish(problem, Number(problem.loss.neutral(problem.train)), rows, 0)
            yield finisher.of_tree(constant, 1.0)
            yield from (candidate for _, candidate in self._additive)
            yield from (finisher.of_tree(*each) for each in curves(problem, self.reference))
            for start in starts:
                repaired = problem.formula(problem.knowledge.repaired(start.tree))
                yield finisher.of_formula(repaired, len(constant_places(start.tree)))

    def varied_formulas(self, usual: Formula) -> Iterator[Candidate | None]:
        problem, finisher = self.problem, self.finisher
        if not problem.settings.template:
            without = [Ban(column=name) for name in usual.variables]
            product = can_multiply(problem, self.reference) and effects(usual.tree)[0] == "product"
            paths = [(False, [*map(Ban, _DISLIKED), *without * (not product)])]
            for kind, bans in paths + [(True, [Ban(_KNOTS), *without])] * product:
                models = additive_models(problem, self.reference, kind, bans)
                yield from (finisher.of_tree(model.tree, model.freedom) for model in models)
