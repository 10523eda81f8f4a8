"""An answer, and what a taste asks of the model that it builds from answers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from plainfit.formula import Formula
from plainfit.formula.operators import Floats

CHOICES = ("first", "second", "tie", "skip")


class Answer(NamedTuple):
    first: Formula
    second: Formula
    choice: str


class Model(Protocol):
    """Immutable, and the same however its answers were split between calls of `after`."""

    def after(self, answers: Sequence[Answer]) -> "Model":
        """The model that has also seen these answers, none of which is a skip."""

    def score(self, formulas: Sequence[Formula], cautious: bool = False) -> Floats: ...

    def uncertainty(self, formulas: Sequence[Formula]) -> Floats:
        """How unsure it is of each formula's standing among these."""

    def joint(self, formulas: Sequence[Formula]) -> tuple[Floats, Floats]:
        """The scores' mean and covariance, in units of the noise in one choice."""
