"""What to ask, and asking it of a chooser."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.operators import Floats

if TYPE_CHECKING:
    from plainfit.search.protocol import Engine
    from plainfit.selection.scorer import Scorer
    from plainfit.taste import Taste

Chooser = Callable[[Formula, Formula], str]
Pair = tuple[Formula, Formula]
Pool = Callable[[], Iterable[Formula]]

FINAL_QUESTIONS = 4
_CONTENDERS = 12  # of the finalists: those that the taste so far likes best
_CHOICES = ("first", "second", "tie", "skip", "undo", "stop")


def next_pair(
    taste: "Taste", population: Pool, finalists: Pool = tuple, answers: int = 0, goal: int = 0
) -> Pair | None:
    """The last few questions compare finalists, for as long as those have a pair to offer."""
    # A short run has to spend most of its answers on learning the taste at all.
    closing = 0 < goal - answers <= min(FINAL_QUESTIONS, goal // 3)
    for pool in (finalists, population) if closing else (population,):
        formulas = list(pool())
        if pool is finalists and formulas:
            liked = np.argsort(-taste.score(formulas), kind="stable")[:_CONTENDERS]
            formulas = [formulas[at] for at in liked.tolist()]
        with suppress(PlainfitError):  # Every pair in it has been asked.
            return taste.ask(formulas)
    return None


def taste_scorer(taste: "Taste", *, cautious: bool = False) -> "Scorer":
    """Follows the taste as it learns."""
    versions: dict[object, int] = {}

    def scorer(formulas: Sequence[Formula]) -> tuple[Floats, int]:
        version = versions.setdefault(taste.answers, len(versions))
        return taste.score(formulas, cautious=cautious), version

    return scorer


class Interview:
    """Puts questions to a chooser until it has given enough answers or says stop."""

    def __init__(self, taste: "Taste", chooser: Chooser, goal: int) -> None:
        self._taste, self._chooser, self._goal = taste, chooser, goal
        self._earlier = len(taste.answers)
        self._undone: list[Pair] = []  # to be asked again, from the end
        self._stopped = False

    @property
    def answers(self) -> int:
        return sum(answer.choice != "skip" for answer in self._taste.answers[self._earlier :])

    @property
    def share(self) -> float:
        """Of the answers wanted, the share given; inf if no question is to come."""
        # Skips are not answers, but a chooser that only ever skips must not be asked for ever.
        asked = len(self._taste.answers) - self._earlier
        if self._stopped or self.answers >= self._goal or asked >= 5 * self._goal:
            return math.inf
        return self.answers / self._goal

    def ask(self, engine: "Engine") -> None:
        taste, undone = self._taste, self._undone
        pools = engine.population, engine.finalists
        pair = undone[-1] if undone else next_pair(taste, *pools, self.answers, self._goal)
        choice = self._chooser(*pair) if pair else "stop"
        if choice not in _CHOICES:
            raise PlainfitError(f"The chooser must return one of {_CHOICES}, not {choice!r}.")
        if pair is None or choice == "stop":
            self._stopped = True
        elif choice != "undo":
            taste.tell(*pair, choice)
            del undone[-1:]
        elif len(taste.answers) > self._earlier:
            undone.append(taste.undo()[:2])
