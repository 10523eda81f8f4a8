"""How firmly the rows hold each constant of a formula, and which rows hold them alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from plainfit.fitting.refitting import fitted
from plainfit.formula.constants import constant_places
from plainfit.formula.evaluate import Steps
from plainfit.formula.operators import Floats
from plainfit.formula.sums import uncut
from plainfit.formula.tree import Call, Lookup, Node, Number, numbers, variables
from plainfit.problem.dataset import REFIT_ROWS, Dataset, Positions
from plainfit.problem.problem import Problem

_MOST_VALUES = 4_000_000
_FIRM = 1e-10  # a curvature below this share of a constant's own holds nothing


@dataclass(frozen=True)
class Influence:
    """By the place of each constant among the tree's numbers, its 95% interval.

    A step's edge has none, and nor has a constant that others can make up for.
    """

    intervals: dict[int, tuple[float, float]]
    errors: dict[int, float]  # standard errors: for independent rows, as least squares gives them
    decisive: Dataset  # those with a Cook's distance above 1, the largest first


@np.errstate(all="ignore")
def influence(problem: Problem, tree: Node, named: list[list[int]] | None = None) -> Influence:
    """Round the constants that fit best, by the jackknife's form of the sandwich estimate.

    If only some are `named`, each as the places that it sets, it goes by its first place.
    """
    inner = list(_references(uncut(tree)))  # The numbers after these are a floor or a cap.
    free = {place for place, fixed in enumerate(inner) if not fixed}
    together = named or [[place] for place in constant_places(tree) if place in free]
    places = np.array([group[0] for group in together], np.intp)
    rows = problem.train.sample(min(REFIT_ROWS, _MOST_VALUES // (len(places) ** 2 + 1)))
    leaves = problem.inputs.on(rows)
    if not together:
        return Influence({}, {}, rows[:0])
    steps = Steps(
        fitted(problem, tree, rows, together, 30).tree, leaves, problem.inputs.places(rows)
    )
    values = np.broadcast_to(steps.run(steps.numbers), len(rows))
    slopes = steps.slopes(together, len(rows)).T
    gradient, curvature = _derivatives(problem, rows, values)
    lengths = np.sqrt((rows.weights * curvature) @ slopes**2)
    moving = lengths > 0
    slopes, places, lengths = slopes[:, moving] / lengths[moving], places[moving], lengths[moving]
    # Whole weights are repeats, which are left out one at a time.
    copies = np.ones(len(rows)) if np.any(rows.weights % 1) else rows.weights
    if not 0 < len(places) < copies.sum() or not np.isfinite([gradient, curvature]).all():
        return Influence({}, {}, rows[:0])
    gradients = slopes * (rows.weights * gradient)[:, None]
    curvatures = np.einsum("i,ij,ik->ijk", rows.weights * curvature, slopes, slopes)
    whole = curvatures.sum(axis=0) + _FIRM * np.eye(len(places))
    moves = _moves(whole, curvatures / copies[:, None, None], gradients / copies[:, None])
    noise = (rows.weights**2 / copies) @ gradient**2 / (rows.weights @ curvature)
    noise *= copies.sum() / (copies.sum() - len(places))
    cook = np.einsum("ij,jk,ik->i", moves, whole, moves) / (len(places) * noise)
    leverage = np.einsum("ijk,kj->i", curvatures, np.linalg.inv(whole)) / copies
    cook[leverage > 1 - 1e-6] = np.inf  # Such a row is never missed, since a constant follows it.

    freedom = copies.sum() - len(places)
    errors = np.sqrt(copies @ moves**2 * (1 - 1 / copies.sum())) / lengths
    reach, clusterings = stdtrit(freedom, 0.975) * errors, list(_clusterings(rows))
    for groups in clusterings:  # The cluster jackknife. Dependence is never taken to help.
        moves = _moves(whole, _summed(curvatures, groups), _summed(gradients, groups))
        apart = np.sqrt((moves**2).sum(axis=0) * (1 - 1 / len(moves))) / lengths
        errors = np.maximum(errors, apart)
        reach = np.maximum(reach, stdtrit(len(moves) - 1, 0.975) * apart)
    if not clusterings and curvature.all():
        variance = rows.weights @ (gradient**2 / curvature) / freedom
        errors = np.sqrt(variance * np.linalg.inv(whole).diagonal()) / lengths
    held = np.isfinite(reach) & (np.linalg.inv(whole).diagonal() < 0.01 / _FIRM)
    # Shrinking and rounding move a constant, and its interval reaches as far as it went.
    best, printed = steps.numbers[places], np.array(numbers(tree))[places]
    lows, highs = np.minimum(best - reach, printed), np.maximum(best + reach, printed)
    ends = zip(lows[held].tolist(), highs[held].tolist(), strict=True)
    order = np.argsort(-cook, kind="stable")
    return Influence(
        dict(zip(places[held].tolist(), ends, strict=True)),
        dict(zip(places[held].tolist(), errors[held].tolist(), strict=True)),
        rows[order[cook[order] > 1]],
    )


def _references(node: Node, scaled: bool = False) -> Iterator[bool]:
    """Of each number, whether it only says what the others are counted from, and is held fixed.

    Those are a lookup's reference level, and the centre or unit of a column that is `scaled`,
    as in `exp(0.1*(age - 40))` and `(area/1500)**0.8`.
    """
    match node:
        case Lookup():
            yield from (value == node.other and value in (0, 1) for value in node.values)
        case Number():
            yield False
        case Call("/" | "-" | "+", (inner, Number())) if scaled and variables(inner):
            yield from (*_references(inner), True)
        case Call("**", (Call("/") as base, power)):
            yield from (*_references(base, True), *_references(power))
        case Call("**", (Call("*", (Number(), inner)), power)):
            yield from (True, *_references(inner), *_references(power))
        case Call("exp", (exponent,)):
            yield from _references(exponent, True)
        case Call(_, args):
            for arg in args:
                yield from _references(arg, scaled)


def _clusterings(rows: Dataset) -> Iterator[Positions]:
    """Ways in which rows are not independent: by their groups, and in blocks of time."""
    if 1 < len(np.unique(rows.units)) < len(np.unique(rows.positions)):
        yield np.unique(rows.units, return_inverse=True)[1]
    if np.ptp(rows.times):
        count = int(np.clip(len(rows) ** (1 / 3), 5, 20))
        edges = np.quantile(rows.times, np.arange(1, count) / count)
        if (blocks := np.unique(np.searchsorted(edges, rows.times), return_inverse=True)[1]).any():
            yield blocks


def _derivatives(problem: Problem, rows: Dataset, values: Floats) -> tuple[Floats, Floats]:
    """Of each row's loss by its value. The step is wide, to see the curvature in a kinked loss."""

    def around(step: Floats | float) -> tuple[Floats, Floats]:
        below, here, above = (
            problem.loss.losses(rows.target, values + way * step) for way in (-1, 0, 1)
        )
        return (above - below) / (2 * step), (above - 2 * here + below) / step**2

    scale = problem.loss.scale(rows.target)
    usual = scale * (np.mean((np.abs(rows.target - values) + 1e-6 * np.abs(values)) / scale) or 1.0)
    wide, narrow = around(usual * len(rows) ** -0.2)[1], around(np.abs(values) / 100)[1]
    return around(usual / 1000)[0], np.maximum(np.where(np.isfinite(wide), wide, narrow), 0.0)


def _moves(whole: Floats, curvatures: Floats, gradients: Floats) -> Floats:
    """One Newton step of the constants, with each part of the rows left out in turn."""
    return np.asarray(np.linalg.solve(whole - curvatures, gradients[:, :, None])[:, :, 0], float)


def _summed(values: Floats, groups: Positions) -> Floats:
    totals = np.zeros((groups.max() + 1, *values.shape[1:]))
    np.add.at(totals, groups, values)
    return totals
