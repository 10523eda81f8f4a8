"""One person's learned notion of what is easy to read."""

import secrets
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.exports.versioned import read_document, write_document
from plainfit.formula.operators import Floats
from plainfit.taste import questions
from plainfit.taste.belief import OUTCOMES, Answer, Belief

VERSION = 1
_ASKING = 1  # The purpose for which a generator is drawn.


class Taste:
    """Learns from choices between pairs of formulas, and scores any formula's readability.

    A taste is its settings and its answers, and nothing else: telling the same answers again
    rebuilds it exactly. `variables` records the table that it was made for; formulas over other
    variables can be asked about and scored too.
    """

    def __init__(
        self,
        variables: Iterable[str] = (),
        *,
        preset: str = "default",
        random_state: int | None = 0,
        encoding: str | None = None,
        warm_up: str | None = None,
        question_rule: str | None = "information",
    ) -> None:
        if preset != "default":
            raise PlainfitError(f"The preset {preset!r} is not available; use 'default'.")
        for option, value in ("encoding", encoding), ("warm_up", warm_up):
            if value is not None:
                raise PlainfitError(f"The default preset takes no {option}; leave it as None.")
        if question_rule not in (None, "information", "random"):
            raise PlainfitError(
                f"Set question_rule to 'information' or 'random', not {question_rule!r}."
            )
        if random_state is None:
            random_state = secrets.randbits(32)
        if not isinstance(random_state, int | np.integer) or random_state < 0:
            raise PlainfitError(f"Set random_state to a whole number from 0, not {random_state!r}.")
        self.variables = tuple(map(str, [variables] if isinstance(variables, str) else variables))
        self.preset = preset
        self.random_state = int(random_state)
        self.question_rule = question_rule or "information"
        self._answers: tuple[Answer, ...] = ()
        self._fitted: tuple[tuple[Answer, ...], Belief] | None = None

    @property
    def answers(self) -> tuple[Answer, ...]:
        """Every (first, second, choice) told so far, oldest first."""
        return self._answers

    @property
    def n_answers(self) -> int:
        """How many answers it has learned from, which leaves out skips."""
        return sum(answer.choice != "skip" for answer in self._answers)

    def ask(
        self,
        formulas: Iterable[Formula | str],
        avoid: Iterable[tuple[Formula | str, Formula | str]] = (),
    ) -> tuple[Formula, Formula]:
        """Two different formulas: a pair that is neither answered yet nor in `avoid`."""
        seen = [(answer.first, answer.second) for answer in self._answers]
        seen += [(_formula(first), _formula(second)) for first, second in avoid]
        rng = np.random.default_rng([self.random_state, self.n_answers, _ASKING])
        belief = self._belief() if self.question_rule == "information" else None
        return questions.choose(_formulas(formulas), seen, belief, rng)

    def tell(self, first: Formula | str, second: Formula | str, choice: str) -> None:
        """Record which is easier to read: "first", "second" or "tie". A "skip" teaches nothing."""
        if choice not in (*OUTCOMES, "skip"):
            raise PlainfitError(f"Answer 'first', 'second', 'tie' or 'skip', not {choice!r}.")
        self._answers += (Answer(_formula(first), _formula(second), choice),)

    def undo(self) -> Answer:
        """Withdraw the newest answer, and return it."""
        if not self._answers:
            raise PlainfitError("There is no answer to undo.")
        answer, self._answers = self._answers[-1], self._answers[:-1]
        return answer

    def score(self, formulas: Iterable[Formula | str]) -> Floats:
        """Each formula's readability. A lead of 1 is odds of about 2.7 to 1 of being chosen."""
        return np.array(list(map(self._belief().readability, _formulas(formulas))), float)

    def to_json(self) -> str:
        fields = {
            "preset": self.preset,
            "variables": self.variables,
            "random_state": self.random_state,
            "question_rule": self.question_rule,
            "answers": [
                {"first": str(first), "second": str(second), "choice": choice}
                for first, second, choice in self._answers
            ],
        }
        return write_document("taste", VERSION, fields)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Taste":
        def build(document: dict[str, Any]) -> "Taste":
            settings = {key: document[key] for key in ("preset", "random_state", "question_rule")}
            taste = cls(document["variables"], **settings)
            for answer in document["answers"]:
                taste.tell(answer["first"], answer["second"], answer["choice"])
            return taste

        return read_document(text, "taste", VERSION, build)

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Taste":
        return cls.from_json(Path(path).read_bytes())

    def copy(self) -> "Taste":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))  # Every attribute is immutable.
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "Taste":
        return self.copy()

    def __reduce__(self) -> tuple[Callable[[str], "Taste"], tuple[str]]:
        # A pickle holds the versioned format, so it outlives changes to this class.
        return Taste.from_json, (self.to_json(),)

    def __repr__(self) -> str:
        return f"<Taste with {self.n_answers} answers>"

    def _belief(self) -> Belief:
        # Fitted when first needed, so that replaying a log costs one fit.
        answers, fitted = self._answers, self._fitted
        if fitted is None or fitted[0] is not answers:
            told = [answer for answer in answers if answer.choice != "skip"]
            fitted = self._fitted = answers, Belief(told)
        return fitted[1]


def _formula(formula: Formula | str) -> Formula:
    return formula if isinstance(formula, Formula) else Formula.parse(formula)


def _formulas(formulas: Iterable[Formula | str]) -> list[Formula]:
    if isinstance(formulas, Formula | str):
        raise PlainfitError("Give a list of formulas, even if it holds only one.")
    return list(map(_formula, formulas))
