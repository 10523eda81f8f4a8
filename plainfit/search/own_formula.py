"""A person's own formula, scored on the same folds as the front."""

import math
from collections.abc import Iterable
from dataclasses import replace

from plainfit.errors import PlainfitError
from plainfit.fitting.influence import influence
from plainfit.fitting.own.typed import Typed
from plainfit.formula import Formula
from plainfit.formula.sums import effects
from plainfit.formula.tree import numbers, variables, without_limits
from plainfit.problem.problem import Problem
from plainfit.problem.scores import Assessment, Named, Shortfall
from plainfit.search.analysis import Analysis
from plainfit.search.forms import FORMS, Fitter, read_as
from plainfit.validation.cross_validation import Difference


def assess(
    analysis: Analysis,
    formula: Formula | str,
    refit: bool = False,
    front: Iterable[Assessment] = (),
) -> Assessment:
    """Free constants are fitted, and with `refit` all are: on each fold anew, for its score.

    An edit of a formula on the `front` shares the selection bias of that one, so it gets that
    one's score plus the paired difference between the two.
    """
    problem, validation, scoring = analysis.problem, analysis.validation, analysis.scoring
    shown, typed, fit = _fitted(problem, formula, refit)
    scores = scoring.trained(shown)
    if validation and not scoring.holdout:
        scores = scoring.validated(shown, validation.refitted(fit), Shortfall())
        if parent := _edited(shown, front):
            same = _fitted(problem, parent.formula, bool(typed.places) or refit)[2]
            naive = scoring.validated(parent.formula, validation.refitted(same), Shortfall())
            scores = scores.less(Shortfall.in_validation(parent, naive))
    return replace(
        scoring.shown(shown, scores), constants=_named(problem, typed), doubts=typed.doubts
    )


def compare(analysis: Analysis, first: Formula | str, second: Formula | str) -> Difference:
    """Both are refitted on the same folds."""
    if not (validation := analysis.validation):
        raise PlainfitError("Comparing two formulas needs folds, and this fit has none.")
    fits = (_fitted(analysis.problem, each, refit=True)[2] for each in (first, second))
    return validation.difference(*map(validation.refitted, fits))


def _fitted(problem: Problem, formula: Formula | str, refit: bool) -> tuple[Formula, Typed, Fitter]:
    """As it is shown, as it was typed, and how to fit it to other rows."""
    written = Formula.parse(formula) if isinstance(formula, str) else formula
    return FORMS[read_as(problem, written.tree) or "formula"].fitted(problem, formula, refit)


def _edited(formula: Formula, front: Iterable[Assessment]) -> Assessment | None:
    """The entry that shares most of its effects, if one shares half or more."""

    def parts(each: Formula) -> set[frozenset[str]]:
        return {frozenset(variables(part)) for _, part in effects(without_limits(each.tree))[1]}

    def likeness(entry: Assessment) -> tuple[float, bool, int]:
        ours, theirs = parts(formula), parts(entry.formula)
        copied = len({*numbers(formula.tree)} & {*numbers(entry.formula.tree)})
        same = entry.formula.operators >= formula.operators
        return (
            len(ours & theirs) / max(len(ours | theirs), 1) * same,
            entry.formula == formula,
            copied,
        )

    nearest = max((e for e in front if math.isfinite(e.validation_r2)), key=likeness, default=None)
    return nearest if nearest and likeness(nearest)[0] >= 0.5 else None


def _named(problem: Problem, typed: Typed) -> dict[str, Named]:
    errors = influence(problem, typed.tree, typed.places).errors if typed.named else {}
    values = numbers(typed.tree)
    return {
        name: Named(values[place], errors.get(place, math.nan))
        for name, (place, *_) in typed.named.items()
    }
