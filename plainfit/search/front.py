"""From the candidates to the front, each entry with its cross-validated scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from plainfit.errors import PlainfitError
from plainfit.fitting.refitting import refit
from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.problem.confusion import ConfusionMatrix
from plainfit.problem.problem import Problem
from plainfit.problem.scores import Assessment, Scores, Shortfall, error_name
from plainfit.search.analysis import Analysis
from plainfit.search.forms import FORMS
from plainfit.selection.choices import front_of, real_choices
from plainfit.selection.scorer import Scorer, readabilities
from plainfit.selection.select import Candidate, most_accurate_like, near_ties, select
from plainfit.selection.tastes import avoided, difficulties, likings
from plainfit.validation.cross_validation import Selection

_WORTH_SAYING = 0.0005
_BY_COMPLEXITY = (
    "Readability steered this search, and could not steer the folds. So the score for new rows is "
    "that of models of this complexity, less what this one loses to them on the fitted rows."
)
_DEMAND = (
    "The threshold is set for a sensitivity of {:.4g}. On the fitted rows, the recommended model "
    "has {}. With the search and the threshold repeated in each fold, held-out rows got {}."
)
_RATES = "a sensitivity of {0.sensitivity:.0%} and a specificity of {0.specificity:.0%}"


@dataclass(frozen=True)
class Entry(Assessment):
    size: int
    readability: float
    bare: Formula | None = None  # the paper preset's tree, over scaled columns

    # IPython takes the first class that has this or a repr, and each dataclass has a repr.
    _repr_pretty_ = Assessment._repr_pretty_


@dataclass(frozen=True)
class Front:
    entries: tuple[Entry, ...]  # the most readable first
    recommended: int
    notes: tuple[str, ...] = ()
    # The real choices, such as "Simplest" and "Recommended", each with its entry's place.
    choices: Mapping[str, int] = field(default_factory=dict)
    # For each column, the share of the folds whose own recommendation used it.
    chosen: Mapping[str, float] = field(default_factory=dict)
    # Of classes: the log-odds that the folds' models like the recommended one give their test rows.
    held_out: Floats | None = field(default=None, compare=False)
    # Three classes or more have no entries, but a front for each and their recommendations' counts.
    classes: tuple["Front", ...] = ()
    confusion: ConfusionMatrix | None = None


def build_front(
    analysis: Analysis,
    candidates: Sequence[Candidate],
    selection: Selection | None,
    scorer: Scorer | None = None,
    cautious: Scorer | None = None,
) -> Front:
    """`cautious` picks the recommendation. Without a `scorer` it is nobody's own taste, so it
    orders the front and only breaks ties.
    """
    problem, scoring = analysis.problem, analysis.scoring
    candidates = list(
        {each.formula: each for each in sorted(candidates, key=_generic_last)}.values()
    )
    if not candidates:
        raise PlainfitError(
            "No formula within the limits was found; allow a larger size or more constants, "
            "require fewer variables, or search for longer."
        )
    formulas, penalty = [each.formula for each in candidates], selection.penalty if selection else 1
    ease = dict(zip(candidates, readabilities(scorer or cautious, formulas), strict=True))
    best = usual = select(candidates, penalty)
    if cautious and not scorer:
        best = usual = max(near_ties(candidates, usual, penalty), key=ease.__getitem__)
    of_forms: list[Candidate] = []  # the best of the liked form, and of the generic choice's
    judge = cautious or scorer
    if scorer and judge:
        hard = difficulties(judge, formulas, problem.inputs.leaves)
        liking = likings(scorer, formulas, problem.inputs.leaves)
        best = select(candidates, penalty, hard, liking)
        for form in [max(liking, key=liking.__getitem__), usual.formula.form] if liking else []:
            if form != best.formula.form:
                own = [each for each in candidates if each.formula.form == form]
                of_forms.append(select(own, penalty, hard))
    kept = list(dict.fromkeys([best, *of_forms]))
    # The training rows propose a front, and the folds have the last word on it.
    listed = front_of(candidates, ease, {each: each.estimate(penalty) for each in candidates}, kept)
    generic = [each for each in candidates if not each.personal] or candidates
    scores = {
        c: _scores(analysis, selection, c, usual, generic) for c in dict.fromkeys([*listed, usual])
    }
    errors = {
        c: s.expected_error(scoring.constant_error) if selection else c.estimate()
        for c, s in scores.items()
    }
    listed = front_of(listed, ease, errors, kept)
    shown = [scoring.shown(each.formula, scores[each]) for each in listed]
    entries = tuple(
        Entry(each.formula, each.formula.size, ease[candidate], **each.scores)
        for candidate, each in zip(listed, shown, strict=True)
    )
    merits = {
        c: e.merit if selection else -c.estimate() for c, e in zip(listed, entries, strict=True)
    }
    choices, notes = real_choices(listed, merits, errors, best, of_forms)
    if best is not usual and judge and selection and not scoring.holdout:
        notes.append(_BY_COMPLEXITY)
    # The cost can be read off the front, where an easier model may stand for the generic choice.
    others = [each for each in listed if each is not best]
    rival = min(others, key=lambda each: abs(errors[each] - errors[usual]), default=usual)
    if (
        judge
        and errors[best] - errors[usual] > _WORTH_SAYING * errors[usual]
        and (lost := _lost(scores[best], scores[rival]))
    ):
        notes.append(
            f"{avoided(usual.formula, best.formula, judge, problem.inputs.leaves)} costs {lost}."
        )
    notes += [
        f"The best {each.formula.kind.noun} would cost {lost} beside the recommended model."
        for each in kept[1:]
        if errors[each] > errors[best] and (lost := _lost(scores[each], scores[best]))
    ]
    notes += problem.knowledge.unit_notes(best.formula.tree)
    if problem.settings.sensitivity and selection and analysis.validation:
        found = analysis.validation.confusion(selection.chosen)
        fitted = problem.confusion(entries[listed.index(best)].formula, problem.train)
        notes.append(
            _DEMAND.format(problem.settings.sensitivity, *map(_RATES.format, (fitted, found)))
        )
    frequency, held_out = selection.frequency if selection and selection.chosen[1:] else {}, None
    if selection and analysis.validation and problem.loss.outcome:
        models = selection.chosen if best is usual else _like(selection, best)
        held_out = analysis.validation.predictions(models)
    return Front(entries, listed.index(best), tuple(notes), choices, frequency, held_out)


def _generic_last(candidate: Candidate) -> tuple[bool, float]:
    """Of two that print alike, the one that stays."""
    return not candidate.personal, -candidate.optimism


def _scores(
    analysis: Analysis,
    selection: Selection | None,
    model: Candidate,
    usual: Candidate,
    generic: Sequence[Candidate],
) -> Scores:
    """The recommendation has those of the folds' own. Another has those of their best like it."""
    scoring = analysis.scoring
    if not (selection and analysis.validation):
        return scoring.trained(model.formula)
    if model.is_law:  # No search finds one by chance, so only its constants are in question.

        def fit(fold: Problem) -> Formula:
            return fold.formula(refit(fold, model.formula.tree, steps=4))

        if FORMS[model.formula.form].continuous:
            return scoring.validated(model.formula, analysis.validation.refitted(fit), Shortfall())
    if model is usual:
        return scoring.by_folds(model.formula, selection.chosen, selection.bias)
    peer = _peer(model, generic)
    like = _like(selection, peer)
    ours, best = (
        scoring.trained(c.formula)
        for c in (model, most_accurate_like(generic, peer, selection.penalty))
    )
    return scoring.by_folds(model.formula, like, selection.bias + Shortfall.in_training(ours, best))


def _peer(model: Candidate, generic: Sequence[Candidate]) -> Candidate:
    """A taste may find a model that is shorter than any as accurate. It is scored as those are."""
    kin = (each for each in generic if each.formula.form == model.formula.form)
    accurate = [each for each in kin if each.error <= model.error and each.plain >= model.plain]
    shortest = min(accurate, key=lambda each: each.size, default=model)
    return shortest if shortest.size > model.size else model


def _like(selection: Selection, model: Candidate) -> tuple[Formula, ...]:
    return tuple(
        most_accurate_like(own, model, selection.penalty).formula for own in selection.candidates
    )


def _lost(best: Scores, usual: Scores) -> str:
    """In the measure that the formulas were chosen by."""
    if best.of_classes or best.loss != "squared":
        measure = "log loss" if best.of_classes else error_name(best.loss)
        more = best.typical_error / usual.typical_error - 1 if usual.typical_error else math.nan
        return f"{more:.1%} more {measure}" if more >= _WORTH_SAYING else ""
    lost = usual.validation_r2 - best.validation_r2
    return f"{lost:.3f} of R2" if lost >= _WORTH_SAYING else ""
