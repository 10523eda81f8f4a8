"""A whole run in one process: slices of search, with questions between them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.search import Scorer, Search
from plainfit.taste import Taste

Chooser = Callable[[Formula, Formula], str]

# Questions come between these shares of the budget: the first needs formulas to ask about,
# and the last must leave the search time to act on the final taste.
_FIRST_QUESTION, _LAST_QUESTION = 0.15, 0.65
_CHOICES = ("first", "second", "tie", "skip", "undo", "stop")


@dataclass(frozen=True)
class Progress:
    fraction: float  # of the budget, from 0 to 1
    candidates: int
    answers: int


def taste_scorer(taste: Taste) -> Scorer:
    """Follows the taste as it learns."""
    versions: dict[object, int] = {}

    def scorer(formulas: Sequence[Formula]) -> tuple[Floats, int]:
        return taste.score(formulas), versions.setdefault(taste.answers, len(versions))

    return scorer


class Interview:
    """Puts questions to a chooser until it has given enough answers or says stop."""

    def __init__(self, taste: Taste, chooser: Chooser, n_questions: int) -> None:
        self._taste, self._chooser, self._n_questions = taste, chooser, n_questions
        self._earlier = len(taste.answers)
        self._again: tuple[Formula, Formula] | None = None
        self._stopped = False

    @property
    def answers(self) -> int:
        return sum(answer.choice != "skip" for answer in self._taste.answers[self._earlier :])

    @property
    def due(self) -> float:
        """The share of the budget at which the next question comes; inf if none does."""
        # Skips are not answers, but a chooser that only ever skips must not be asked for ever.
        asked = len(self._taste.answers) - self._earlier
        if self._stopped or self.answers >= self._n_questions or asked >= 5 * self._n_questions:
            return float("inf")
        return (
            _FIRST_QUESTION + (_LAST_QUESTION - _FIRST_QUESTION) * self.answers / self._n_questions
        )

    def ask(self, formulas: Sequence[Formula]) -> None:
        try:
            pair, self._again = self._again or self._taste.ask(formulas), None
        except PlainfitError:  # Every pair has been asked.
            self._stopped = True
            return
        choice = self._chooser(*pair)
        if choice not in _CHOICES:
            raise PlainfitError(f"The chooser must return one of {_CHOICES}, not {choice!r}.")
        if choice == "stop":
            self._stopped = True
        elif choice != "undo":
            self._taste.tell(*pair, choice)
        elif len(self._taste.answers) > self._earlier:
            self._again = self._taste.undo()[:2]


def run_search(
    search: Search,
    *,
    time_limit: float | None,
    max_candidates: int | None,
    scorer: Scorer | None,
    interview: Interview | None,
    progress: Callable[[Progress], None] | None,
) -> str:
    """Search until either budget is spent, and return why it stopped."""
    before, seconds, slice_seconds = search.candidates, 0.0, 0.1
    spent = 0.0
    try:
        while True:
            due = interview.due if interview else float("inf")
            if interview and due <= (1.0 if search.solved else spent):
                interview.ask(search.population())
            elif spent >= 1:
                return "time_limit" if time_limit and seconds >= time_limit else "max_candidates"
            elif search.solved and (scorer is None or search.stalled):
                return "exact_fit"
            else:
                started, goal = time.perf_counter(), min(due, 1.0)
                if scorer:
                    search.steer(scorer)
                # Only a time limit may size a slice by the clock; a count must stay repeatable.
                share = (
                    min(1, (goal - spent) * time_limit / slice_seconds + 0.02) if time_limit else 1
                )
                left = max(1, round((goal - spent) * max_candidates)) if max_candidates else None
                searching = time.perf_counter()
                search.advance(share, left)
                slice_seconds = (time.perf_counter() - searching) / share
                seconds += time.perf_counter() - started
                spent = max(
                    seconds / time_limit if time_limit else 0.0,
                    (search.candidates - before) / max_candidates if max_candidates else 0.0,
                )
            if progress:
                answers = interview.answers if interview else 0
                progress(Progress(min(spent, 1.0), search.candidates - before, answers))
    except KeyboardInterrupt:
        return "interrupted"
