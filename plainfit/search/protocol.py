"""All that a run knows of a search."""

from collections.abc import Sequence
from typing import Protocol

from plainfit.formula import Formula
from plainfit.search.analysis import Analysis
from plainfit.search.front import Front
from plainfit.selection.scorer import Scorer


class Engine(Protocol):
    """The same problem, seed and calls always give the same front."""

    @property
    def analysis(self) -> Analysis: ...

    @property
    def candidates(self) -> int:
        """How many it has tried, those before its checkpoint included."""

    @property
    def taste_version(self) -> int | None:
        """Of the scores that it follows."""

    @property
    def stalled(self) -> bool:
        """More steps would bring nothing, until the taste changes."""

    @property
    def solved(self) -> bool:
        """More steps would bring no accuracy."""

    @property
    def futile(self) -> bool:
        """Its steps so far have found nothing that beats the models that need no search."""

    def steer(self, scorer: Scorer, most: int = ...) -> None:
        """Follow this taste from now on, having `most` formulas scored if a sample will do."""

    def begin(self) -> bool:
        """Do the least that gives a first population. False if that takes ordinary steps."""

    def advance(self, share: float = ..., max_candidates: int | None = ...) -> None:
        """Take one step. If its steps can be cut short, only a share of one, within the count."""

    def vary(self) -> bool:
        """Take one step towards formulas for other tastes. False if there is none left to take."""

    def adopt(self, saved: Sequence[bytes]) -> None:
        """Draw on these checkpoints and finds of other searches, in place of any before."""

    def finds(self, earlier: bytes) -> bytes:
        """Its best candidates for others to adopt, added to the earlier ones."""

    def population(self, count: int = ...) -> list[Formula]:
        """Formulas to ask about: `count` of them, if it can tell which are worth asking."""

    def finalists(self) -> list[Formula]:
        """Those among which the recommendation is likely to be, if it can tell."""

    def front(self, scorer: Scorer | None = ..., cautious: Scorer | None = ...) -> Front: ...

    def checkpoint(self) -> bytes: ...


class Solitary:
    """For an engine that takes nothing from other searches, and gives them nothing."""

    futile = False

    def begin(self) -> bool:
        return False

    def vary(self) -> bool:
        return False

    def adopt(self, saved: Sequence[bytes]) -> None:
        pass

    def finds(self, earlier: bytes) -> bytes:
        return earlier
