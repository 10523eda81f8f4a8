"""A whole run in one process: slices of search, with questions between them."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.search import Scorer, Search
from plainfit.search.paper.engine import PaperSearch
from plainfit.search.paper.settings import GENERATIONS, POPULATION
from plainfit.taste import Taste

Chooser = Callable[[Formula, Formula], str]
Pool = Callable[[], Sequence[Formula]]

DEFAULT_CANDIDATES = 1_000_000

# Questions come between these shares of the budget: the first needs formulas to ask about,
# and the last must leave the search time to act on the final taste.
_FIRST_QUESTION, _LAST_QUESTION = 0.15, 0.65
_FINAL_QUESTIONS = 4  # compare finalists of similar accuracy, but never more than half do
_CHOICES = ("first", "second", "tie", "skip", "undo", "stop")


@dataclass(frozen=True)
class Progress:
    fraction: float  # of the budget, from 0 to 1
    candidates: int
    answers: int


def taste_scorer(taste: Taste, *, cautious: bool = False) -> Scorer:
    """Follows the taste as it learns."""
    versions: dict[object, int] = {}

    def scorer(formulas: Sequence[Formula]) -> tuple[Floats, int]:
        version = versions.setdefault(taste.answers, len(versions))
        return taste.score(formulas, cautious=cautious), version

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
    def share(self) -> float:
        """Of the answers wanted, the share given; inf if no question is to come."""
        # Skips are not answers, but a chooser that only ever skips must not be asked for ever.
        asked = len(self._taste.answers) - self._earlier
        if self._stopped or self.answers >= self._n_questions or asked >= 5 * self._n_questions:
            return math.inf
        return self.answers / self._n_questions

    def ask(self, population: Pool, finalists: Pool | None = None) -> None:
        pair, self._again = self._again or self._choose(population, finalists), None
        if pair is None:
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

    def _choose(self, population: Pool, finalists: Pool | None) -> tuple[Formula, Formula] | None:
        ending = self._n_questions - self.answers <= min(_FINAL_QUESTIONS, self._n_questions // 2)
        for pool in [finalists, population] if finalists and ending else [population]:
            with suppress(PlainfitError):  # Every pair in it has been asked.
                return self._taste.ask(pool())
        return None


@dataclass(frozen=True)
class Run:
    """Drives either search until its budget is spent. Each method returns why it stopped."""

    time_limit: float | None
    max_candidates: int | None
    scorer: Scorer | None
    interview: Interview | None
    progress: Callable[[Progress], None] | None

    def slices(self, search: Search) -> str:
        with suppress(KeyboardInterrupt):
            return self._slices(search)
        return "interrupted"

    def generations(self, search: PaperSearch) -> str:
        """The questions are spread evenly, and a budget can only end the search sooner."""
        with suppress(KeyboardInterrupt):
            return self._generations(search)
        return "interrupted"

    def _slices(self, search: Search) -> str:
        time_limit, scorer, interview = self.time_limit, self.scorer, self.interview
        max_candidates = self.max_candidates or (None if time_limit else DEFAULT_CANDIDATES)
        before, seconds, slice_seconds = search.candidates, 0.0, 0.1
        spent = 0.0
        while True:
            asked = interview.share if interview else math.inf
            due = _FIRST_QUESTION + (_LAST_QUESTION - _FIRST_QUESTION) * asked
            if interview and due <= (1.0 if search.solved else spent):
                interview.ask(search.population, search.finalists)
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
            self._report(spent, search.candidates - before)

    def _generations(self, search: PaperSearch) -> str:
        last, time_limit = GENERATIONS, self.time_limit or math.inf
        if self.max_candidates:  # The first population counts too.
            last = min(last, max(1, self.max_candidates // POPULATION - 1))
        seconds = spent = 0.0
        while True:
            # Asking one generation ahead lets the last generation act on the final taste.
            ahead = min(1.0, max(spent, (search.generation + 1) / last))
            if self.interview and self.interview.share < ahead:
                self.interview.ask(search.population)
            elif search.done:
                return "generations"
            elif spent >= 1:
                return "max_candidates" if search.generation == last else "time_limit"
            else:
                started = time.perf_counter()
                search.advance(self.scorer)
                seconds += time.perf_counter() - started
                spent = max(search.generation / last, seconds / time_limit)
            self._report(spent, search.candidates)

    def _report(self, spent: float, candidates: int) -> None:
        if self.progress:
            answers = self.interview.answers if self.interview else 0
            self.progress(Progress(min(spent, 1.0), candidates, answers))
