"""The one rule that chooses a model: the least penalised training error.

Errors are shares of the best constant's loss, so for squared error they are 1 - R2.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.operators import Floats

SYMBOL_PRICE = 0.0003  # what a symbol must gain. A weighted column has four.
TANGLE_PRICE = 0.02  # and what being tangled must
# By these shares a model must lower the error. A sum is easier to read than a product, and on noisy
# rows the best of a million evolved formulas is mostly the luckiest.
_PRODUCT_MARGIN, _EVOLVED_MARGIN = 0.01, 0.05
LONGEST_TANGLE = 25  # symbols
LAW = 0.001  # A formula with less error is a precise law, and may be as tangled as it is.
DISLIKE_PRICE = 0.0007  # for each symbol's worth that a person minds, beyond the size
MOST_FOR_TASTE = 0.03
_NEAR_TIE = 0.001
# A liked form may cost more: this for each symbol's worth of liking beyond a slight one, up to a
# share of what the generic choice explains.
_FORM_PRICE, _SLIGHT_LIKING, _MOST_FOR_FORM = 0.003, 10.0, 0.25
# Below this error every price shrinks with it, or an approximation would displace a law.
_CLOSE_FIT = 0.02
EXACT = 1e-8  # rounding leaves about this much of an exact fit


@dataclass(frozen=True, eq=False)
class Candidate:
    formula: Formula  # exactly as it would be shown
    error: float  # on the rows that it was fitted to
    optimism: float  # how much of that error fitting and searching removed by chance
    size: int  # without its limits, which a reader can skip
    plain: bool
    personal: bool = False  # whether it was proposed only to suit a taste
    product: bool = False  # whether its effects are factors
    evolved: bool = False
    overlong: bool = False  # whether it has too many effects to be recommended

    def estimate(self, penalty: float = 1.0) -> float:
        """Of its error on new rows."""
        return max(self.error + penalty * self.optimism, EXACT)

    @property
    def is_law(self) -> bool:
        return self.estimate() < LAW


def price_scale(least_error: float) -> float:
    return min(1.0, max(least_error, EXACT) / _CLOSE_FIT)


def costs(candidates: Sequence[Candidate], penalty: float) -> Floats:
    """`penalty` multiplies both the optimism and the price of a symbol."""
    estimates = np.array([each.estimate() for each in candidates])
    # Optimism grows with a model's own error, so further multiples of it would favour overfitting.
    # They are taken at one error for all, as in Mallows's Cp.
    optimisms = np.array([each.optimism for each in candidates]) * estimates.min() / estimates
    estimates = estimates + (penalty - 1) * optimisms
    sizes = np.array([each.size for each in candidates])
    tangled = np.array([not (each.plain or each.is_law) for each in candidates])
    prices = penalty * SYMBOL_PRICE * sizes + TANGLE_PRICE * tangled
    too_long = tangled & (sizes > LONGEST_TANGLE) | [each.overlong for each in candidates]
    lucky = np.array([c.evolved and not (c.is_law or c.personal) for c in candidates])
    products = np.array([each.product for each in candidates])
    estimates += estimates.min() * (_PRODUCT_MARGIN * products + _EVOLVED_MARGIN * lucky)
    return np.asarray(estimates + price_scale(estimates.min()) * prices + 10.0 * too_long)


def select(
    candidates: Sequence[Candidate],
    penalty: float = 1.0,
    difficulty: Mapping[Formula, float] | None = None,
    liking: Mapping[str, float] | None = None,
) -> Candidate:
    """`difficulty` is how hard a person finds each formula, and `liking` how easy each form. Both
    are in symbols of plain arithmetic.
    """
    generic = [each for each in candidates if not each.personal] or candidates
    usual = generic[int(costs(generic, penalty).argmin())]
    if difficulty is None:
        return usual
    estimates, known = np.array([c.estimate(penalty) for c in candidates]), usual.estimate(penalty)
    scale = price_scale(known)
    hard = np.array([difficulty[each.formula] for each in candidates])
    dislikes = hard - [each.formula.size for each in candidates]
    total = costs(candidates, penalty) + scale * DISLIKE_PRICE * dislikes
    # No fold proposes the personal ones, so nothing would check a claim to be more accurate.
    total += np.maximum(known - estimates, 0) * [each.personal for each in candidates]
    allowance = np.zeros(len(candidates))
    if liking:
        leads = np.array([liking[c.formula.form] for c in candidates]) - liking[usual.formula.form]
        most = _MOST_FOR_FORM * max(1 - known, 0)
        allowance = scale * np.clip(_FORM_PRICE * (leads - _SLIGHT_LIKING), 0, most)
    most = MOST_FOR_TASTE * (scale if usual.is_law else 1)
    total[estimates > known + np.maximum(most, allowance)] = np.inf
    total[hard > difficulty[usual.formula]] = np.inf
    return candidates[int((total - allowance).argmin())]


def near_ties(candidates: Sequence[Candidate], usual: Candidate, penalty: float) -> list[Candidate]:
    """The choice, and those of its form that cost next to nothing more. A law stands alone,
    and so does a model that is not typeset: its rivals are mostly itself, negated or cut short.
    """
    if usual.is_law or not usual.formula.kind.typeset:
        return [usual]
    own = dict(zip(candidates, costs(candidates, penalty), strict=True))
    most = own[usual] + price_scale(usual.estimate()) * _NEAR_TIE
    return [usual, *(c for c in own if own[c] <= most and c.formula.form == usual.formula.form)]


def most_accurate_like(
    candidates: Sequence[Candidate], model: Candidate, penalty: float
) -> Candidate:
    """The one that stands for a model among other candidates: of its kind, and no larger."""
    kin = [each for each in candidates if each.formula.form == model.formula.form] or candidates
    short = [each for each in kin if each.size <= model.size] or [min(kin, key=lambda c: c.size)]
    alike = [each for each in short if each.plain >= model.plain] or short
    return min(alike, key=lambda each: (each.estimate(penalty), each.size))
