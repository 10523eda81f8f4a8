"""Which pair of formulas to ask about."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.formula.order import unordered
from plainfit.taste.answers import Model
from plainfit.taste.features import profile
from plainfit.taste.learner import SLIP
from plainfit.taste.threads import one_thread

Pair = tuple[Formula, Formula]

QUESTION_RULES = ("information", "random", "uncertainty")

_CANDIDATES = 100
_NEIGHBOURS = 20  # Only formulas this near in the learned order can make a close contest.
_CLOSE = 25  # A close contest spans this fraction of the order: one part in so many.
_TIRING_SIZE = 120  # A pair of this total size is worth half as much as it would teach.
_REPEAT = 0.85  # What each earlier showing of a formula leaves of a pair's worth.


def choose(
    formulas: Sequence[Formula],
    seen: Sequence[Pair],
    rule: str,
    model: Model,
    rng: np.random.Generator,
) -> Pair:
    """An unseen pair, in random order. Formulas alike but for constants or order count as one."""
    asked = [(_shape(first), _shape(second)) for first, second in seen]
    showings = Counter(shape for pair in asked for shape in pair)
    ordered = [formulas[at] for at in rng.permutation(len(formulas)).tolist()]
    if rule == "random":
        ordered.sort(key=lambda formula: showings.get(_shape(formula), 0))
    elif rule == "uncertainty" and ordered:
        ordered = [ordered[at] for at in np.argsort(-model.uncertainty(ordered), kind="stable")]

    enough = math.isqrt(2 * len(seen)) + 3  # They make more pairs than have been seen.
    most = max(enough, _CANDIDATES) if rule == "information" else enough
    pool = _distinct(ordered, most, 1.0)
    if len(pool) < 2:  # With very long names nothing fits, and the narrowest must do.
        pool = _distinct(sorted(ordered, key=lambda f: profile(f).overflow), enough, math.inf)
    if len(pool) < 2:
        raise PlainfitError(
            "A question needs at least two different formulas, unlike in more than their constants."
        )

    place = {shape: at for at, shape in enumerate(pool)}
    unseen = ~np.eye(len(pool), dtype=bool)
    for first, second in asked:
        if first in place and second in place:
            unseen[place[first], place[second]] = unseen[place[second], place[first]] = False
    if not unseen.any():
        raise PlainfitError("Every pair of these formulas has been asked; give other formulas.")

    offered = list(pool.values())
    if rule == "information":
        fresh = _REPEAT ** np.array([showings.get(shape, 0) for shape in pool])
        a, b = _most_telling(offered, unseen, fresh, model)
    else:
        a, b = np.argwhere(np.tril(unseen))[0]
    return (offered[a], offered[b]) if rng.random() < 0.5 else (offered[b], offered[a])


@lru_cache(maxsize=4096)
def _shape(formula: Formula) -> int:
    return hash(unordered(formula.tree, numbers=False))


def _distinct(formulas: Iterable[Formula], most: int, overflow: float) -> dict[int, Formula]:
    """The first formula of each shape that is narrow enough."""
    firsts: dict[int, Formula] = {}
    for formula in formulas:
        if profile(formula).overflow <= overflow:
            firsts.setdefault(_shape(formula), formula)
        if len(firsts) == most:
            break
    return firsts


@one_thread()
def _most_telling(
    pool: Sequence[Formula], unseen: NDArray[np.bool_], fresh: Floats, model: Model
) -> tuple[int, int]:
    """The pair whose answer should most reduce the doubt in the close contests of the pool.

    Doubt about a lead too wide to overturn, or about the scale of all scores, changes no order.
    """
    mean, covariance = model.joint(pool)
    order = np.argsort(mean, kind="stable")
    a, b = (order[ranks] for ranks in _neighbours(len(pool)))
    open_ = unseen[a, b]
    a, b = (a[open_], b[open_]) if open_.any() else np.nonzero(unseen)
    step = 1 + len(pool) // _CLOSE
    above, below = order[step:], order[:-step]
    contests = covariance[above] - covariance[below]
    each = np.arange(len(above))
    # Rank errors grow with a lead's deviation, not with its variance.
    contests /= (1 + contests[each, above] - contests[each, below])[:, None] ** 0.25
    reach = contests.T @ contests

    def of_leads(matrix: Floats) -> Floats:
        own = matrix.diagonal()
        return np.maximum(own[a] + own[b] - 2 * matrix[a, b], 0)

    sizes = np.array([formula.size for formula in pool])
    ease = fresh[a] * fresh[b] / (1 + ((sizes[a] + sizes[b]) / _TIRING_SIZE) ** 2)
    worth = of_leads(reach) * sharpening(mean[a] - mean[b], of_leads(covariance)) * ease
    best = int(np.argmax(worth))
    return int(a[best]), int(b[best])


@lru_cache(maxsize=16)
def _neighbours(count: int) -> tuple[NDArray[np.intp], ...]:
    return np.nonzero(np.tri(count, k=-1) - np.tri(count, k=-1 - _NEIGHBOURS))


def sharpening(lead: Floats, variance: Floats) -> Floats:
    """How much a choice is expected to take from the variance of anything, for each unit of that
    thing's squared covariance with a lead of this mean and variance.
    """
    total = 1 + variance
    edge = lead / np.sqrt(total)
    bell, kept = np.exp(-edge * edge), (1 - 2 * SLIP) ** 2
    # The normal distribution's (2 cdf - 1) squared is close to 1 - exp(-2 edge^2 / pi).
    balance = 1 - kept * (1 - np.exp(-2 / np.pi * edge * edge))
    result: Floats = 2 / np.pi * kept * bell / (balance * total)
    return result
