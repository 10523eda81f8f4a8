"""Each finalist's error on new rows, as far as the folds bear it out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.formula import Formula
from plainfit.problem.held_out import EXACT, beside, kept_back_scores
from plainfit.problem.problem import Problem
from plainfit.problem.rows import SAMPLE_ROWS
from plainfit.problem.scores import Scores
from plainfit.search.evidence import Evidence, Family
from plainfit.search.finishing import Finalist
from plainfit.search.plain_sums import taught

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

    def scores(self, problem: Problem, evidence: Evidence | None) -> Scores:
        result, formula = self.finalist.result, self.formula
        if len(problem.validation):
            return kept_back_scores(problem, result, problem.predict(formula, problem.validation))
        if evidence is None:
            return result
        losses = evidence.losses(self.finalist.family, formula.size)
        area = evidence.auc(self.finalist.family, formula.size, result.train_auc)
        scores = evidence.held.scores(result, losses, self.error * math.exp(self.correction), area)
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
        simpler = [e for e in estimates if e.finalist.family < family and e.formula.size <= size]
        rival = min(simpler, key=lambda e: e.log_error, default=None)
        if rival and (gain := rival.log_error - own) > 0:
            theirs = evidence.losses(rival.finalist.family, rival.formula.size)
            doubt = _CLEAR * evidence.held.doubt(evidence.losses(family, size), theirs)
            # With many rows the surcharge is small, and there is little room for luck.
            own += min(gain, doubt**2 / gain, gain if classes else max(surcharge, 0.0) / 2)
        estimates.append(Estimate(finalist, own))
    if evidence and evidence.held.parts[0].splitter.dependent:
        return _as_delivered(estimates, evidence)
    return estimates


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
    return list(map(Estimate, sums, expected.tolist(), (measured - expected).tolist()))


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
        done[each] = Estimate(each.finalist, own)
    return [done[each] for each in estimates]
