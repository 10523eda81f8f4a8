"""How much a run may search, and where in that its questions come."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plainfit.search.engines import Method

DEFAULT_CANDIDATES = 1_000_000
_TRIAL = 0.25
ROUNDING = 1e-9  # shares of a budget add up to 1 only within this

# What a service spends on each stage, in steps of about 100 ms.
OPENING_STEPS = 18  # of the archive, before a run may branch off from it
ARCHIVE_STEPS = 60  # on accuracy alone, before its restricted searches
STEERED_STEPS = 60  # after each answer of someone who works alone
LAST_PASS_STEPS = 32  # on that person's final taste
SHORT_PASS_STEPS = 0.25  # on a participant's, and on each rival's


@dataclass(frozen=True)
class Budget:
    """It is spent when any of its limits is reached."""

    steps: float | None = None
    candidates: int | None = None
    seconds: float | None = None
    # Whether each new version of the taste gets all the steps afresh.
    renewed: bool = False
    # The share that follows no taste, so that a person's candidates include the generic ones.
    generic: float = 0.6
    # The shares of it between which the questions are evenly spread.
    first_question: float = 0.15
    last_question: float = 0.85
    # The share after which a run without a taste ends, if its search is bringing nothing.
    trial: float = math.inf
    # Why a run stopped, if not for the clock.
    limit: str = "max_candidates"

    @classmethod
    def of(cls, method: "Method", seconds: float | None, candidates: int | None) -> "Budget":
        """From a person's limits, which can only shorten an engine that ends by itself."""
        if not (steps := method.generations):
            if seconds or candidates:
                return cls(None, candidates, seconds)
            return cls(None, DEFAULT_CANDIDATES, trial=_TRIAL)
        if candidates:  # The first population counts too.
            steps = min(steps, max(1, candidates // method.population - 1))
        # Asking one generation ahead lets the last generation act on the final taste.
        ahead = 2 * ROUNDING - 1 / steps
        limit = "generations" if steps == method.generations else "max_candidates"
        return cls(steps, None, seconds, False, 0.0, ahead, 1 + ahead, limit=limit)

    def spent(self, steps: float, candidates: int, seconds: float) -> float:
        uses = (steps, self.steps), (candidates, self.candidates), (seconds, self.seconds)
        return max(used / limit for used, limit in uses if limit)

    def question_due(self, answered: float) -> float:
        """The share to spend before the next question, given the share of answers so far."""
        return self.first_question + (self.last_question - self.first_question) * answered
