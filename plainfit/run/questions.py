"""What to ask, and asking it of a chooser."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain, combinations
from typing import TYPE_CHECKING

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.examples import EXAMPLES
from plainfit.formula.operators import Floats

if TYPE_CHECKING:
    from plainfit.search.protocol import Engine
    from plainfit.selection.scorer import Scorer
    from plainfit.taste import Taste

Chooser = Callable[[Formula, Formula], str]
Pair = tuple[Formula, Formula]
Pool = Callable[[], Iterable[Formula]]

FINAL_QUESTIONS = 4
_OPENING_QUESTIONS = 5  # take about as long to answer as the search takes to compile
_CONTENDERS = 12  # of the finalists: those that the taste so far likes best
_MATCHED = 3  # of each form
_CLEAR_LEAD = 20.0  # of one form over another, in units of the noise in a choice
_CHOICES = ("first", "second", "tie", "skip", "undo", "stop")


def next_pair(
    taste: "Taste", population: Pool, finalists: Pool = tuple, answers: int = 0, goal: int = 0
) -> Pair | None:
    """The first few questions set forms against each other, and the last few compare finalists.

    A population lists first those of its models that are alike in accuracy.
    """
    # A short run has to spend most of its answers on learning the taste at all.
    if 0 < goal - answers <= min(FINAL_QUESTIONS, goal // 3) and (formulas := list(finalists())):
        liked = np.argsort(-taste.score(formulas), kind="stable")[:_CONTENDERS]
        with suppress(PlainfitError):  # Every pair of them has been asked.
            return taste.ask([formulas[at] for at in liked.tolist()])
    formulas = list(population())
    for pool, avoid in (*_among_forms(taste, formulas), (formulas, [])):
        with suppress(PlainfitError):
            return taste.ask(pool, avoid)
    return None


def _among_forms(
    taste: "Taste", formulas: Sequence[Formula]
) -> list[tuple[list[Formula], list[Pair]]]:
    """The models to ask about and the pairs to avoid, if they are of several forms."""
    groups: dict[str, list[Formula]] = {}
    for formula in formulas:  # A sum that is a card only by chance is shown as a formula.
        groups.setdefault("formula" if formula.kind.typeset else formula.form, []).append(formula)
    if len(groups) < 2:
        return []
    if sum(a.form != b.form for a, b, _ in taste.answers) < len(groups) + 1:
        heads = [own[:_MATCHED] for own in groups.values()]
        return [([*chain(*heads)], [pair for own in heads for pair in combinations(own, 2)])]
    # The others keep a few models, or a wrong first impression could never be corrected.
    scores = taste.score([EXAMPLES[name] for name in groups])
    liked = scores >= scores.max() - _CLEAR_LEAD
    kept = (
        own if keep else own[:_MATCHED] for own, keep in zip(groups.values(), liked, strict=True)
    )
    return [([*chain(*kept)], [])]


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
        self._put(self._next(engine.population, engine.finalists))

    def open(self, formulas: Sequence[Formula]) -> bool:
        """Asks about these before there is an engine. False once no opening question is left."""
        due = self.share < 0.25 and self.answers < _OPENING_QUESTIONS
        if pair := due and self._next(lambda: formulas):
            self._put(pair)
        return bool(pair)

    def _next(self, population: Pool, finalists: Pool = tuple) -> Pair | None:
        if self._undone:
            return self._undone[-1]
        return next_pair(self._taste, population, finalists, self.answers, self._goal)

    def _put(self, pair: Pair | None) -> None:
        taste, undone = self._taste, self._undone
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
