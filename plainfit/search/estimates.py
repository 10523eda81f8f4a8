"""Each finalist's error on new rows, as far as the folds bear it out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.problem.held_out import EXACT, beside, kept_back_scores
from plainfit.problem.problem import Problem
from plainfit.problem.rows import SAMPLE_ROWS
from plainfit.problem.scores import Scores
from plainfit.search.evidence import Evidence, Family
from plainfit.search.finishing import Finalist
from plainfit.search.plain_sums import taught
from plainfit.search.sureness import caution, edge_luck, fitted_luck

# If so few rows make up this share of a gain, only the rest of it counts.
_FEW_ROWS, _THEIR_SHARE = 3, 1 / 3
_CLEAR = 1.5  # standard errors: a smaller gain counts for nothing


@dataclass(frozen=True)
class Estimate:
    finalist: Finalist
    log_error: float
    # Added to it for the scores that are shown, where the choice does not go by the folds alone.
    correction: float = 0.0

    @property
    def formula(self) -> Formula:
        return self.finalist.result.formula

    @property
    def plain(self) -> bool:
        return self.finalist.family != Family.TANGLED

    @property
    def error(self) -> float:
        return max(math.exp(self.log_error) - EXACT, 0.0)

    @property
    def shown_error(self) -> float:
        return self.error * math.exp(self.correction)

    def scores(self, problem: Problem, evidence: Evidence | None) -> Scores:
        result, formula = self.finalist.result, self.formula
        if len(problem.validation):
            return kept_back_scores(problem, result, problem.predict(formula, problem.validation))
        if evidence is None:
            return result
        losses = evidence.losses(self.finalist.family, formula.size)
        area = evidence.auc(self.finalist.family, formula.size, result.train_auc)
        scores = evidence.held.scores(result, losses, self.shown_error, area)
        if (squared := evidence.squared) is None:
            return scores
        cell = self.finalist.family, formula.size
        error = max(math.exp(squared.log_error(*cell, 1 - result.train_r2, 0.0)) - EXACT, 0.0)
        return beside(scores, squared.held.scores(result, squared.losses(*cell), error))


def estimate(
    problem: Problem, finalists: Sequence[Finalist], evidence: Evidence | None
) -> list[Estimate]:
    """A formula's gain over those of a simpler family counts only as far as it is clear.

    The best of many candidates owes some of its lead to luck, in the folds as well.
    """
    estimates: list[Estimate] = []
    classes = problem.objective.outcome is not None
    if classes and evidence and not problem.splitter.dependent:
        estimates = _by_pilot(problem, [f for f in finalists if f.family == Family.SUM], evidence)
        finalists = [finalist for finalist in finalists if finalist.family != Family.SUM]
    for finalist in sorted(finalists, key=lambda finalist: finalist.family):
        (result, family, surcharge, _), size = finalist, finalist.result.formula.size
        if evidence is None:
            own = math.log(result.unexplained + EXACT) + surcharge
            estimates.append(Estimate(finalist, own))
            continue
        own = evidence.log_error(family, size, result.unexplained, surcharge)
        correction = 0.0
        if classes and not problem.settings.points:
            luck = fitted_luck(problem, size) + edge_luck(problem, result.formula)
            luck = max(luck, evidence.added_error(family, size))
            error = max(math.exp(own), result.unexplained + luck)
            own = _if_sure(problem, result.formula, error)
            correction = math.log(error) - own
        sums = [e for e in estimates if e.finalist.family == Family.SUM and e.formula.size <= size]
        if sums and family != Family.SUM and not classes:
            own += _luck(problem, result.formula, min(sums, key=lambda e: e.log_error).formula)
        simpler = [e for e in estimates if e.finalist.family < family and e.formula.size <= size]
        rival = min(simpler, key=lambda e: e.log_error, default=None)
        if rival and (gain := rival.log_error - own) > 0:
            theirs = evidence.losses(rival.finalist.family, rival.formula.size)
            doubt = _CLEAR * evidence.held.doubt(evidence.losses(family, size), theirs)
            # With many rows the surcharge is small, and there is little room for luck.
            own += min(gain, doubt**2 / gain, gain if classes else max(surcharge, 0.0) / 2)
        estimates.append(Estimate(finalist, own, correction))
    if evidence and evidence.held.parts[0].splitter.dependent:
        return _as_delivered(estimates, evidence)
    return estimates


def _luck(problem: Problem, formula: Formula, plain_sum: Formula) -> float:
    """Its gain over the sum in the log of the error, as far as that rests on a few rows.

    Among a million candidates, one will catch any few rows.
    """
    losses = problem.once(_luck, lambda: lru_cache(1024)(partial(_losses, problem)))
    ours, theirs = losses(formula), losses(plain_sum)
    rest = np.argsort(ours - theirs)[min(_FEW_ROWS, len(ours) // 20) :]
    whole, without = (
        math.log((theirs[rows].sum() + EXACT) / (ours[rows].sum() + EXACT))
        for rows in (slice(None), rest)
    )
    return (
        whole - max(without, 0.0) if whole > 0 and whole - without > _THEIR_SHARE * whole else 0.0
    )


def _losses(problem: Problem, formula: Formula) -> Floats:
    rows = problem.train[:SAMPLE_ROWS]
    losses = problem.objective.losses(rows.target, problem.predict(formula, rows))
    return rows.weights * losses / (problem.objective.neutral_losses(rows).sum() or 1.0)


def _by_pilot(problem: Problem, sums: Sequence[Finalist], evidence: Evidence) -> list[Estimate]:
    """Classes are too noisy for the folds to rank sums that differ by a term.

    The loss that the pilot expects of each ranks them, and the folds set the level of the longer.
    """
    rows, goal = problem.train[:SAMPLE_ROWS], taught(problem)
    expected, measured, sizes = np.zeros((3, len(sums)))
    for at, (result, family, *_) in enumerate(sums):
        sizes[at], values = result.formula.size, problem.predict(result.formula, rows)
        expected[at] = math.log(rows.weights @ problem.objective.losses(goal, values))
        measured[at] = evidence.log_error(family, result.formula.size, 1 - result.train_r2, 0.0)
    expected += np.average(measured - expected, weights=sizes) if sums else 0.0
    if not problem.settings.points:
        for at, each in enumerate(sums):
            expected[at] = _if_sure(problem, each.result.formula, math.exp(expected[at]))
    return list(map(Estimate, sums, expected.tolist(), (measured - expected).tolist()))


def _if_sure(problem: Problem, formula: Formula, error: float) -> float:
    """The log of the error that it is chosen by. The one shown is that of the formula as it is."""
    spared = problem.once((caution, formula), lambda: caution(problem, formula))
    return math.log(max(error - spared, fitted_luck(problem, formula.size)))


def _as_delivered(estimates: Sequence[Estimate], evidence: Evidence) -> list[Estimate]:
    """A close fit to a few groups or periods proves little, however many rows they have.

    So each loses at least the R2 that the folds' formulas like it lost on new rows, and must show
    clearly what it gains over the shorter ones.
    """
    done: dict[Estimate, Estimate] = {}
    for each in sorted(estimates, key=lambda each: each.formula.size):
        losses = evidence.losses(each.finalist.family, each.formula.size)
        lost = max(evidence.shortfall(each.finalist.family, each.formula.size), 0.0)
        own = max(each.log_error, math.log(each.finalist.result.unexplained + lost + EXACT))
        shorter = (e for e in done.values() if e.formula.size < each.formula.size)
        rival = min(shorter, key=lambda e: e.log_error, default=None)
        if rival and (gain := rival.log_error - own) > 0:
            theirs = evidence.losses(rival.finalist.family, rival.formula.size)
            own += min(gain, (2 * evidence.held.doubt(losses, theirs)) ** 2 / gain)
        done[each] = Estimate(each.finalist, own, max(each.log_error + each.correction - own, 0.0))
    return [done[each] for each in estimates]
