"""Unasked, a target that is never negative gets no formula that is negative on a plausible row."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from plainfit.formula import Formula
from plainfit.formula.constants import Constants, settle
from plainfit.formula.evaluate import Leaf, evaluate
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Call, Node, Number, Variable, call, unfold
from plainfit.problem.held_out import EXACT
from plainfit.problem.problem import Problem
from plainfit.problem.rows import REFIT_ROWS, SAMPLE_ROWS
from plainfit.problem.scores import Assessment
from plainfit.search.choosing import CLEARLY, MOST_FOR_TASTE, TOLERANCE, within
from plainfit.search.estimates import Estimate
from plainfit.search.recommending import recommend
from plainfit.search.scorer import Scorer, readabilities

T = TypeVar("T")

_EXACT = 1e-6  # of the variance: a law is left as it is
_VARIED_ROWS = 500
_REACH = 2.0  # in standard deviations of a column among rows that are otherwise alike
_ROUNDS = 8
_CLEARANCE = 0.01  # of the typical miss, so that rounding does not undo the lift


def goes_negative(problem: Problem, result: Assessment) -> bool:
    """Never if the target does, or if a person has given a lower bound, even minus infinity."""
    bounds, tree = problem.settings.bounds, result.formula.tree
    least = min(side.target.min(initial=0.0) for side in (problem.train, problem.validation))
    if least < 0 or not problem.objective.measured or (bounds and bounds[0] is not None):
        return False
    return result.unexplained > _EXACT and _kept(problem, _dips)(tree)


def _dips(problem: Problem, tree: Node) -> bool:
    return bool(np.any(_values(tree, _plausible(problem, tree)) < 0))


def _kept(problem: Problem, work: Callable[[Problem, Node], T]) -> Callable[[Node], T]:
    """A crowd's fronts overlap."""
    return problem.once(work, lambda: lru_cache(512)(partial(work, problem)))


def above_zero(
    problem: Problem, listed: Sequence[Estimate], best: Estimate, scorer: Scorer | None
) -> tuple[list[Estimate], Estimate, tuple[str, ...]]:
    """A list, a recommendation and notes, in place of those in which the best goes negative.

    Other constants or another formula come first, if they are as good. Else it is cut off at zero.
    """
    near = [e for e in listed if e.error <= best.error + MOST_FOR_TASTE and e.plain >= best.plain]
    negative = [each for each in near if goes_negative(problem, each.finalist.result)]
    lifts, cuts = (
        {e: _instead(e, found) for e in negative if (found := mend(e.formula.tree))}
        for mend in (_kept(problem, _lifted), _kept(problem, _floored))
    )
    # The best may be too long to be cut off.
    cut = best if best in cuts else min(cuts, key=lambda each: cuts[each].error, default=None)
    offers: list[tuple[Estimate, tuple[str, ...]]] = [(lifts[best], ())] if best in lifts else []
    if sound := [lifts.get(e, e) for e in near if e in lifts or e not in negative]:
        offers.append(recommend(sound, sound, scorer, problem))
    if scorer and cut:  # A person may mind what the others hold more than a cut.
        least, *scores = readabilities(scorer, [cuts[cut].formula, *(e.formula for e, _ in offers)])
        offers = [offer for offer, score in zip(offers, scores, strict=True) if score >= least]
    for other, notes in offers:
        worth = MOST_FOR_TASTE if cut is None else CLEARLY if other.formula.plain else TOLERANCE
        if within(other.error, cuts[cut].error if cut else best.error, len(problem.train), worth):
            return [lifts.get(each, each) for each in listed], other, notes
    if cut is None:
        warning = (
            "The recommended formula is negative on some plausible rows, though the target never "
            "is; allow the operator max and a larger size, so that it can be cut off at 0."
        )
        return list(listed), best, (warning,)
    note = "The recommended formula is cut off at 0, since the target is never negative."
    return [each for each in listed if each is not cut], cuts[cut], (note,)


def _instead(estimate: Estimate, result: Assessment) -> Estimate:
    """A near relative of the formula flatters itself as much."""
    ratio = (result.unexplained + EXACT) / (estimate.finalist.result.unexplained + EXACT)
    return Estimate(estimate.finalist._replace(result=result), estimate.log_error + math.log(ratio))


def _lifted(problem: Problem, tree: Node) -> Assessment | None:
    """The nearest formula of the same form that stays above zero, if one is found."""
    rows = problem.sample
    plausible, own = _plausible(problem, tree), problem.predict(tree, rows)
    clearance = _CLEARANCE * math.sqrt(np.average((rows.target - own) ** 2, weights=rows.weights))
    held = np.zeros(0, np.intp)

    def constants(tree: Node, target: Floats) -> Constants:
        """Against the rows, and some plausible rows that are held just above zero."""
        return Constants(
            tree,
            lambda leaf: np.append(problem.inputs.values(leaf, rows), plausible[leaf][held]),
            np.append(target, np.full(len(held), clearance)),
            np.append(rows.weights, np.full(len(held), 100 * rows.weights.sum())),
        )

    def rounded(tree: Node) -> Node:
        each = constants(tree, problem.predict(tree, rows) + rows.target - own)
        each.round(problem.settings.digits)
        return each.tree

    for _ in range(_ROUNDS if problem.settings.template is None else 0):
        values = np.nan_to_num(_values(tree, plausible), nan=np.inf)
        if values.min() >= 0:
            tree = settle(rounded(tree), rounded, problem.settings.operators)
            found = problem.admissible(Formula(tree, problem.inputs.seen))
            return None if found is None or goes_negative(problem, found) else found
        held = np.append(held, values.argmin())
        (moved := constants(tree, own)).fit(10)
        tree = moved.tree
    return None


def _floored(problem: Problem, tree: Node) -> Assessment | None:
    """Cut off at zero, if the operators and the limits allow."""
    if "max" not in problem.settings.operators:
        return None
    return problem.admissible(Formula(call("max", tree, Number(0.0)), problem.inputs.seen))


def _values(tree: Node, rows: dict[Leaf, Floats]) -> Floats:
    return evaluate(tree, rows.__getitem__, len(next(iter(rows.values()), [0])))


def _plausible(problem: Problem, tree: Node) -> dict[Leaf, Floats]:
    """The table's rows, and some again with one column moved as far as the others leave it free.

    So a concrete mix is tried at every age, but a short fish is not made wide.
    """
    leaves = list(dict.fromkeys(n for n in unfold(tree) if not isinstance(n, Call | Number)))
    if not leaves:
        return {}
    sides = problem.train[:REFIT_ROWS], problem.validation[:REFIT_ROWS]
    data = np.hstack([[problem.inputs.values(leaf, side) for leaf in leaves] for side in sides])
    scores = ndtri(rankdata(data[:, :SAMPLE_ROWS], axis=1) / (min(data.shape[1], SAMPLE_ROWS) + 1))
    scores -= (centre := scores.mean(axis=1, keepdims=True))
    precision = np.linalg.inv(scores @ scores.T / scores.shape[1] + 1e-6 * np.eye(len(leaves)))
    usual = (scores - precision @ scores / precision.diagonal()[:, None] + centre)[:, :_VARIED_ROWS]
    blocks = [data]
    for at, leaf in enumerate(leaves):
        for way in (-1, 1) if isinstance(leaf, Variable) else ():
            blocks.append(data[:, :_VARIED_ROWS].copy())
            shares = ndtr(usual[at] + way * _REACH / math.sqrt(precision[at, at]))
            blocks[-1][at] = np.sort(data[at])[(shares * (data.shape[1] - 1)).round().astype(int)]
    return dict(zip(leaves, np.hstack(blocks), strict=True))
