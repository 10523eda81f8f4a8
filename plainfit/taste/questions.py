"""Which pair of formulas to ask about."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.taste.belief import Belief
from plainfit.taste.learner import SLIP

Pair = tuple[Formula, Formula]

_CANDIDATES = 120
_TIRING_SIZE = 50  # A pair of this total size is worth half as much as its information.
_REPEAT = 0.85  # What each earlier showing of a formula leaves of a pair's worth.


def choose(
    formulas: Sequence[Formula],
    seen: Sequence[Pair],
    belief: Belief | None,
    rng: np.random.Generator,
) -> Pair:
    """An unseen pair, in random order: the one most worth asking, or any if there is no belief."""
    distinct = list(dict.fromkeys(formulas))
    if len(distinct) < 2:
        raise PlainfitError("A question needs at least two different formulas.")
    count = max(_CANDIDATES, math.isqrt(2 * len(seen)) + 3)  # More pairs than have been seen.
    pool = [distinct[at] for at in rng.permutation(len(distinct))[:count]]
    place = {formula: at for at, formula in enumerate(pool)}
    unseen = np.triu(np.ones((len(pool), len(pool)), bool), 1)
    for first, second in seen:
        if first in place and second in place:
            unseen[place[first], place[second]] = unseen[place[second], place[first]] = False
    a, b = np.nonzero(unseen)
    if not len(a):
        raise PlainfitError("Every pair of these formulas has been asked; give other formulas.")
    if belief is None:
        best = int(rng.integers(len(a)))
    else:
        mean, covariance = belief.joint(pool)
        variance = covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]
        sizes = np.array([formula.size for formula in pool])
        showings = Counter(formula for pair in seen for formula in pair)
        fresh = _REPEAT ** np.array([showings[formula] for formula in pool])
        ease = fresh[a] * fresh[b] / (1 + ((sizes[a] + sizes[b]) / _TIRING_SIZE) ** 2)
        best = int(np.argmax(information(mean[a] - mean[b], np.maximum(variance, 0)) * ease))
    pair = pool[a[best]], pool[b[best]]
    return pair if rng.random() < 0.5 else (pair[1], pair[0])


def information(lead: Floats, variance: Floats) -> Floats:
    """The bits that a choice is expected to tell about a lead of this mean and variance.

    It is the choice's entropy, less what would remain if the lead were known. The latter is a
    bell-shaped function of the lead, so a Gaussian bell stands in for it and integrates exactly.
    """
    floor = _entropy(np.array(SLIP / 2))

    def doubt(odds: Floats) -> Floats:
        return _entropy(0.5 + (1 - SLIP) * np.tanh(odds / 2) / 2) - floor

    width = 3.3  # The bell's variance, matched to the entropy of a logistic choice.
    damped = lead / np.sqrt(1 + np.pi * variance / 8)
    widened = np.sqrt(width / (width + variance))
    result: Floats = doubt(damped) - widened * doubt(lead * widened)
    return result


def _entropy(chance: Floats) -> Floats:
    return -chance * np.log2(chance) - (1 - chance) * np.log2(1 - chance)
