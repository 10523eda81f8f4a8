"""How much a run may search, and where in that its questions come."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plainfit.search.engines import Method

DEFAULT_CANDIDATES = 1_000_000
ROUNDING = 1e-9  # shares of a budget add up to 1 only within this

# The stages of a run with questions, in steps of about 100 ms. A service spends these very counts,
# and the library divides its own budget in the same proportion.
OPENING_STEPS = 18  # with no taste: the first question needs formulas to ask about
STEERED_STEPS = 60  # while the answers come
LAST_PASS_STEPS = 32  # to act on the final taste
_ALL_STEPS = OPENING_STEPS + STEERED_STEPS + LAST_PASS_STEPS


@dataclass(frozen=True)
class Budget:
    """It is spent when any of its limits is reached."""

    steps: float | None = None
    candidates: int | None = None
    seconds: float | None = None
    # Whether each new version of the taste gets all the steps afresh.
    renewed: bool = False
    # The shares of it between which the questions are evenly spread.
    first_question: float = OPENING_STEPS / _ALL_STEPS
    last_question: float = 1 - LAST_PASS_STEPS / _ALL_STEPS
    # Why a run stopped, if not for the clock.
    limit: str = "max_candidates"

    @classmethod
    def of(cls, method: "Method", seconds: float | None, candidates: int | None) -> "Budget":
        """From a person's limits, which can only shorten an engine that ends by itself."""
        if not (steps := method.generations):
            return cls(None, candidates or (None if seconds else DEFAULT_CANDIDATES), seconds)
        if candidates:  # The first population counts too.
            steps = min(steps, max(1, candidates // method.population - 1))
        # Asking one generation ahead lets the last generation act on the final taste.
        ahead = 2 * ROUNDING - 1 / steps
        limit = "generations" if steps == method.generations else "max_candidates"
        return cls(steps, None, seconds, first_question=ahead, last_question=1 + ahead, limit=limit)

    def spent(self, steps: float, candidates: int, seconds: float) -> float:
        uses = (steps, self.steps), (candidates, self.candidates), (seconds, self.seconds)
        return max(used / limit for used, limit in uses if limit)

    def question_due(self, answered: float) -> float:
        """The share to spend before the next question, given the share of answers so far."""
        return self.first_question + (self.last_question - self.first_question) * answered
