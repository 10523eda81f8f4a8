"""The Pareto front, and the paper's picks from one."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from plainfit.errors import PlainfitError

T = TypeVar("T")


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
