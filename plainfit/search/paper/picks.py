"""How the paper picks formulas from a front: the library's `Front`, or the one on the wire."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from plainfit.errors import PlainfitError


class _Accurate(Protocol):
    @property
    def train_r2(self) -> float: ...


E_co = TypeVar("E_co", bound=_Accurate, covariant=True)


class _Front(Protocol[E_co]):
    @property
    def entries(self) -> Sequence[E_co]:
        """The most readable first."""


def at_percentile(front: _Front[E_co], tau: float) -> E_co:
    """By percentile of readability: 0 is the most accurate entry, and 100 the most readable."""
    if not 0 <= tau <= 100:
        raise PlainfitError(f"Give a percentile from 0 to 100, not {tau!r}.")
    last = len(front.entries) - 1
    return front.entries[last - int(tau * last / 100 + 0.5)]


def closest_accuracy(front: _Front[E_co], train_r2: float) -> E_co:
    """The entry whose training R2 is nearest; of two as near, the more readable."""
    return min(front.entries, key=lambda entry: abs(entry.train_r2 - train_r2))
