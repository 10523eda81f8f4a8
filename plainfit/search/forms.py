"""How each form of model is proposed and refitted. `formula.forms` shows them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from plainfit.errors import Option, PlainfitError
from plainfit.fitting.own.fit import fit_own
from plainfit.fitting.own.typed import Typed
from plainfit.fitting.refitting import refit as refit_tree
from plainfit.formula import Formula
from plainfit.formula.card import read_card
from plainfit.formula.conditionals import shape
from plainfit.formula.operators import operator_names
from plainfit.formula.tree import Node, without_limits
from plainfit.problem.dataset import REFIT_ROWS
from plainfit.problem.problem import Problem
from plainfit.problem.thresholds import SHORTFALL_PRICE
from plainfit.search.cards.finding import calibrated, card_candidates, repointed
from plainfit.search.trees.finding import Model
from plainfit.selection.select import Candidate, select

if TYPE_CHECKING:
    from plainfit.search.pipeline import Pipeline

Fitter = Callable[[Problem], Formula]
_AS_SPECIFIC = 0.02  # Under a demand for sensitivity, a model may flag so many more negatives.


class Formulas:
    """The other forms derive from it."""

    # Whether a model is all in its constants, so that refitting those on a fold is a fair test.
    continuous = True
    wrong_start = ""

    def generic(
        self, pipeline: "Pipeline", starts: Sequence[Formula]
    ) -> Iterable[Candidate | None]:
        return pipeline.formulas(starts)

    def varied(self, pipeline: "Pipeline", own: Sequence[Candidate]) -> Iterable[Candidate | None]:
        """Others that somebody may find easier than the best of its `own`."""
        return pipeline.varied_formulas(select(own).formula)

    def fitted(
        self, problem: Problem, own: Formula | str, refit: bool
    ) -> tuple[Formula, Typed, Fitter]:
        """A person's own: as it is shown, as it was typed, and how to fit it to other rows."""
        shown, typed = fit_own(problem, own, refit)

        def fit(part: Problem) -> Formula:
            places = typed.places
            return part.formula(refit_tree(part, typed.tree, places, 20) if places else typed.tree)

        return shown, typed, fit

    def check_start(self, problem: Problem, tree: Node, text: str) -> None:
        used = operator_names(without_limits(tree))
        if unchosen := used - {"+", "-", "*", *problem.settings.operators}:
            raise PlainfitError(
                f"To start from {text}, add {' '.join(sorted(unchosen))} to the operators."
            )


class _Stepwise(Formulas):
    """A form that gives only a few distinct values."""

    continuous = False

    def check_start(self, problem: Problem, tree: Node, text: str) -> None:
        """The operators are those of formulas, and do not bind it."""

    def _specific(self, problem: Problem, found: Iterable[Candidate | None]) -> list[Candidate]:
        """With few values, a model of low log loss may reach a sensitivity only by flagging all."""
        rows, candidates = problem.train.sample(REFIT_ROWS), list(filter(None, found))
        if not (demand := problem.settings.sensitivity):
            return candidates
        counts = {c: problem.confusion(problem.decided(c.formula), rows) for c in candidates}
        worth = {
            each: own.specificity - SHORTFALL_PRICE * max(demand - own.sensitivity, 0)
            for each, own in counts.items()
        }
        least = max(worth.values(), default=0.0) - _AS_SPECIFIC
        near = [each for each in worth if not worth[each] < least]
        return [each for each in near if counts[each].sensitivity >= demand] or near


class Cards(_Stepwise):
    wrong_start = (
        "A card cannot start from {}; write whole points for conditions, as in "
        "2*(age > 55) + (smoker == 1)."
    )

    def generic(
        self, pipeline: "Pipeline", starts: Sequence[Formula]
    ) -> Iterable[Candidate | None]:
        return self._cards(pipeline, starts, varied=False)

    def varied(self, pipeline: "Pipeline", own: Sequence[Candidate]) -> Iterable[Candidate | None]:
        return self._cards(pipeline, (), varied=True)

    def _cards(self, of: "Pipeline", starts: Sequence[Formula], varied: bool) -> list[Candidate]:
        found = card_candidates(of.problem, of.reference, of.finisher, starts, varied)
        return self._specific(of.problem, found)

    def fitted(
        self, problem: Problem, own: Formula | str, refit: bool
    ) -> tuple[Formula, Typed, Fitter]:
        """A refit changes its points, and never its conditions."""
        typed = fit_own(problem, own)[1]
        if (lines := read_card(typed.tree)) is None:
            return super().fitted(problem, own, refit)

        def fit(part: Problem) -> Formula:
            return calibrated(part, repointed(part, lines) if refit and lines else lines)

        return fit(problem), typed, fit


class _Conditionals(_Stepwise):
    wrong_start = (
        "A tree or a rule list cannot start from {}; write a conditional, as in "
        "3 if age > 55 and smoker == 1 else 1."
    )

    def generic(
        self, pipeline: "Pipeline", starts: Sequence[Formula]
    ) -> Iterable[Candidate | None]:
        """A start competes as it was written, and with its leaves refitted."""
        refitted = (fit_own(pipeline.problem, each, refit=True)[0] for each in starts)
        given = [Model(each.tree, each.terms) for each in (*starts, *refitted)]
        return self._finished(pipeline, [*self._models(pipeline), *given])

    def varied(self, pipeline: "Pipeline", own: Sequence[Candidate]) -> Iterable[Candidate | None]:
        return self._finished(pipeline, self._varied(pipeline, select(own).formula.variables))

    def _models(self, pipeline: "Pipeline") -> list[Model]:
        raise NotImplementedError

    def _varied(self, pipeline: "Pipeline", columns: Sequence[str]) -> list[Model]:
        raise NotImplementedError

    def _finished(self, pipeline: "Pipeline", models: Sequence[Model]) -> list[Candidate]:
        problem, distinct = pipeline.problem, dict(sorted(models, key=lambda m: -m.freedom))
        found = (pipeline.finisher.of_formula(problem.formula(t), distinct[t]) for t in distinct)
        return self._specific(problem, found)


class Trees(_Conditionals):
    def generic(
        self, pipeline: "Pipeline", starts: Sequence[Formula]
    ) -> Iterable[Candidate | None]:
        """Three classes or more chose their tree together, so its other sizes are only listed."""
        if not (pipeline.shared_tree and (outcome := pipeline.problem.loss.outcome)):
            return super().generic(pipeline, starts)
        models = pipeline.shared_tree.models(outcome.positive)
        others = (replace(each, personal=True) for each in self._finished(pipeline, models[1:]))
        return [*self._finished(pipeline, models[:1]), *others]

    def _models(self, pipeline: "Pipeline") -> list[Model]:
        return pipeline.trees.trees()

    def _varied(self, pipeline: "Pipeline", columns: Sequence[str]) -> list[Model]:
        return [] if pipeline.shared_tree else pipeline.trees.varied_trees(columns)


class Rules(_Conditionals):
    def _models(self, pipeline: "Pipeline") -> list[Model]:
        return pipeline.trees.rules()

    def _varied(self, pipeline: "Pipeline", columns: Sequence[str]) -> list[Model]:
        return pipeline.trees.varied_rules(columns)


FORMS = {"formula": Formulas(), "card": Cards(), "tree": Trees(), "rules": Rules()}


def read_as(problem: Problem, tree: Node) -> str:
    """The most particular form that is sought in which a typed model can be read, if any."""
    own = ["card"] * (read_card(tree) is not None) + [shape(tree), "formula"]
    return next((name for name in own if name in problem.forms), "")


def check_start(problem: Problem, tree: Node, text: str) -> None:
    """Refuses a start that is of no form that is sought."""
    name = read_as(problem, tree)
    if (written := shape(tree)) != "formula" and name != written:
        raise PlainfitError(f"To start from {text}, add {written!r} to ", Option("forms"), ".")
    if not name:
        raise PlainfitError(FORMS[problem.forms[0]].wrong_start.format(text))
    FORMS[name].check_start(problem, tree, text)
