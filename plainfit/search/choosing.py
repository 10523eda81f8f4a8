"""Every choice among formulas: one Pareto rule, one tolerance, and the paper's picks."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from plainfit.errors import PlainfitError

T = TypeVar("T")

TOLERANCE = 0.003  # of R2: what nobody would miss, and so what any gain in readability is worth
CLEARLY = 0.01  # of R2: what a tangled formula must gain over the best plain one
MOST_FOR_TASTE = 0.03  # of R2: what the strongest dislike is worth
LAW = 0.001  # of the variance, left unexplained
_EXACT = 1e-8


def pareto(
    items: Iterable[T], costs: Callable[[T], tuple[float, float]], gain: float = 0.0, depth: int = 1
) -> list[T]:
    """In the order of the first cost, those that lower the second by more than `gain`.

    With a greater `depth`, those that fewer than so many others beat.
    """
    kept, least = [], [math.inf] * depth
    for (_, cost), item in sorted(((costs(item), item) for item in items), key=lambda p: p[0]):
        if cost < least[-1] - gain:
            kept.append(item)
            least = sorted([*least, cost])[:depth]
    return kept


def within(error: float, best: float, rows: int, allowance: float = TOLERANCE) -> bool:
    """Near a perfect fit, close must mean closer, or an approximation would displace the law.

    But from few rows, even a ratio of several between two errors may be chance.
    """
    chance = max(math.expm1(4 / math.sqrt(rows)), 0.1 if best < LAW else 0.25)
    share = min(chance * allowance / TOLERANCE, max(chance, 2.0))
    return error <= best + min(allowance, share * best) + _EXACT


class _Accurate(Protocol):
    @property
    def train_r2(self) -> float: ...


E_co = TypeVar("E_co", bound=_Accurate, covariant=True)


class _Front(Protocol[E_co]):
    """The library's `Front`, or the one on the wire."""

    @property
    def entries(self) -> Sequence[E_co]:
        """The most readable first."""


def at_percentile(front: _Front[E_co], tau: float) -> E_co:
    """By percentile of readability: 0 is the most accurate entry, and 100 the most readable."""
    if not 0 <= tau <= 100:
        raise PlainfitError(f"Give a percentile from 0 to 100, not {tau!r}.")
    rising = pareto(enumerate(front.entries), lambda pair: (pair[0], -pair[1].train_r2))
    last = len(rising) - 1
    return rising[last - int(tau * last / 100 + 0.5)][1]


def closest_accuracy(front: _Front[E_co], train_r2: float) -> E_co:
    """The entry whose training R2 is nearest; of two as near, the more readable."""
    return min(front.entries, key=lambda entry: abs(entry.train_r2 - train_r2))
