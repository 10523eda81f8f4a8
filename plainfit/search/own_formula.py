"""A person's own formula, scored as honestly as the front's."""

import math
from collections.abc import Iterable
from dataclasses import replace

from plainfit.formula import Formula
from plainfit.formula.card import read_card
from plainfit.formula.tree import Node, Number, unfold
from plainfit.problem.held_out import judges, kept_back_scores
from plainfit.problem.influence import influence
from plainfit.problem.intervals import with_spread
from plainfit.problem.own.typed import Typed
from plainfit.problem.problem import Problem
from plainfit.problem.scores import Assessment, Named, Scores
from plainfit.search.cards.finding import calibrated, repointed
from plainfit.search.front import skeleton


def assess(
    problem: Problem, formula: Formula | str, refit: bool = False, front: Iterable[Assessment] = ()
) -> Assessment:
    """Free constants are fitted, and with `refit` all are: on each fold anew, for its score.

    A form that is on the `front` was chosen by looking at these rows, and is charged for that.
    """
    written = Formula.parse(formula) if isinstance(formula, str) else formula
    is_card = problem.settings.points and bool(read_card(written.tree))
    result, typed = problem.fit_own(formula, refit and not is_card)
    tree, places = typed.tree, typed.places
    lines = read_card(tree) if problem.settings.points else None

    def card(part: Problem) -> Formula:
        """A refit changes its points, and never its conditions."""
        return calibrated(part, repointed(part, lines) if refit and lines else lines or [])

    if lines is not None:
        result = problem.score(card(problem))
    held, scores = judges(problem), Scores(**result.scores)
    twin = next((e for e in front if skeleton(e.formula) == skeleton(result.formula)), None)
    if len(problem.validation):
        values = problem.predict(result.formula, problem.validation)
        scores = kept_back_scores(problem, scores, values)
    elif held and twin and twin.train_r2 < 1 and twin.unexplained:
        scores = _like(twin, result)
    elif held:
        trees: list[Formula | Node] = [
            card(fold) if lines else fold.refined(tree, places, 20) if places else tree
            for fold in held.parts
        ]
        values_by_fold = [
            f.predict(t, f.validation) for f, t in zip(held.parts, trees, strict=True)
        ]
        scores = held.judge(result, values_by_fold)
    result = replace(result, constants=_named(problem, typed), doubts=typed.doubts)
    return with_spread(problem, replace(result, **scores.scores))


def _named(problem: Problem, typed: Typed) -> dict[str, Named]:
    errors = influence(problem, typed.tree, typed.places).errors if typed.named else {}
    numbers = [node.value for node in unfold(typed.tree) if isinstance(node, Number)]
    return {
        name: Named(numbers[place], errors.get(place, math.nan))
        for name, (place, *_) in typed.named.items()
    }


def _like(twin: Scores, own: Scores) -> Scores:
    ratio = (1 - own.train_r2) / (1 - twin.train_r2)
    if ratio == 1:
        return twin
    # A closer fit of the same form to the same rows says nothing of new ones.
    ratio, worse = max(ratio, 1.0), max(own.unexplained / twin.unexplained, 1.0)
    squares = not twin.of_classes and twin.loss != "absolute"
    lost = max(twin.train_auc - own.train_auc, 0.0)
    return replace(
        twin,
        train_r2=own.train_r2,
        train_score=own.train_score,
        train_auc=own.train_auc,
        validation_auc=twin.validation_auc - lost,
        auc_low=max(twin.auc_low - lost, 0.0),
        auc_high=twin.auc_high - lost,
        validation_r2=1 - (1 - twin.validation_r2) * ratio,
        validation_low=1 - (1 - twin.validation_low) * ratio,
        validation_high=1 - (1 - twin.validation_high) * ratio,
        typical_error=twin.typical_error * worse ** (0.5 if squares else 1),
    )
