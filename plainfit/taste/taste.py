"""One person's learned notion of what is easy to read."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.exports.versioned import read_document, write_document
from plainfit.formula.operators import Floats, check_operators
from plainfit.taste import questions
from plainfit.taste.answers import CHOICES, Answer, Model
from plainfit.taste.belief import Belief, EncodedBelief
from plainfit.taste.encodings import ENCODINGS, shared_encoder
from plainfit.taste.history import History
from plainfit.taste.neural import NeuralModel
from plainfit.taste.primitives import PAPER_OPERATORS, PrimitiveSet
from plainfit.taste.questions import QUESTION_RULES
from plainfit.taste.summary import Summary, summarise
from plainfit.taste.warm_up import WARM_UPS, warm_up_answers

VERSION = 1
PRESETS = ("default", "paper")

_SETTINGS = ("preset", "encoding", "warm_up", "question_rule", "operators", "random_state")
_ASKING, _WARMING = 1, 4  # The purposes for which a generator is drawn.


class Taste:
    """Learns from choices between pairs of formulas, and scores any formula's readability.

    `preset` picks the learner: a Bayesian model, or the paper's network. `encoding`, `warm_up` and
    `question_rule` default to that preset's own, and any of them goes with either learner.
    `variables` and `operators` are those that an encoding has slots for, and that a warm-up uses.
    Formulas with others can be asked about and scored too.

    A taste is its settings and its answers, and nothing else: telling the same answers again
    rebuilds it exactly.
    """

    def __init__(
        self,
        variables: Iterable[str] = (),
        *,
        preset: str = "default",
        encoding: str | None = None,
        warm_up: str | None = None,
        question_rule: str | None = None,
        operators: Iterable[str] | str | None = None,
        random_state: int | None = 0,
    ) -> None:
        _check("preset", preset, PRESETS)
        for option, value, allowed in (
            ("encoding", encoding, ENCODINGS),
            ("warm_up", warm_up, WARM_UPS),
            ("question_rule", question_rule, QUESTION_RULES),
        ):
            if value is not None:
                _check(option, value, allowed)
        paper = preset == "paper"
        if paper:
            self._require_torch()
        if random_state is None:
            random_state = secrets.randbits(32)
        if not isinstance(random_state, int | np.integer) or random_state < 0:
            raise PlainfitError(f"Set random_state to a whole number from 0, not {random_state!r}.")
        self.variables = tuple(map(str, [variables] if isinstance(variables, str) else variables))
        self.preset = preset
        self.encoding = encoding or ("counts" if paper else None)
        self.warm_up = warm_up or ("phi" if paper else "none")
        self.question_rule = question_rule or ("random" if paper else "information")
        self.operators = PAPER_OPERATORS if operators is None else check_operators(operators)
        self.random_state = int(random_state)
        self._history = History()

    @property
    def answers(self) -> tuple[Answer, ...]:
        """Every (first, second, choice) told so far, oldest first."""
        return self._history.answers

    @property
    def n_answers(self) -> int:
        """How many answers it has learned from, which leaves out skips."""
        return sum(answer.choice != "skip" for answer in self.answers)

    def ask(
        self,
        formulas: Iterable[Formula | str],
        avoid: Iterable[tuple[Formula | str, Formula | str]] = (),
    ) -> tuple[Formula, Formula]:
        """Two different formulas: a pair that is neither answered yet nor in `avoid`."""
        pool = _formulas(formulas)
        seen = [(answer.first, answer.second) for answer in self.answers]
        seen += [(_formula(first), _formula(second)) for first, second in avoid]
        rng = np.random.default_rng([self.random_state, self.n_answers, _ASKING])
        return questions.choose(pool, seen, self.question_rule, self._model(), rng)

    def tell(self, first: Formula | str, second: Formula | str, choice: str) -> None:
        """Record which is easier to read: "first", "second" or "tie". A "skip" teaches nothing."""
        if choice not in CHOICES:
            raise PlainfitError(f"Answer 'first', 'second', 'tie' or 'skip', not {choice!r}.")
        self._history = self._history.then(Answer(_formula(first), _formula(second), choice))

    def undo(self) -> Answer:
        """Withdraw the newest answer, and return it."""
        if not self.answers:
            raise PlainfitError("There is no answer to undo.")
        answer, self._history = self.answers[-1], self._history.undone()
        return answer

    def score(self, formulas: Iterable[Formula | str], *, cautious: bool = False) -> Floats:
        """Each formula's readability. A cautious score marks down what the taste is unsure of."""
        return self._model().score(_formulas(formulas), cautious)

    def summary(self) -> Summary:
        """What it has learned in plain words, and how well it foresaw the answers."""
        return summarise(self._model(), self.answers, self._history.forecasts(self._untold))

    def to_json(self) -> str:
        fields = {
            "variables": self.variables,
            **{setting: getattr(self, setting) for setting in _SETTINGS},
            "answers": [
                {"first": str(first), "second": str(second), "choice": choice}
                for first, second, choice in self.answers
            ],
        }
        return write_document("taste", VERSION, fields)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Taste":
        def build(document: dict[str, Any]) -> "Taste":
            settings = {key: document[key] for key in _SETTINGS if key in document}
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
        vars(twin).update(vars(self))  # No attribute is ever changed in place.
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "Taste":
        return self.copy()

    def __reduce__(self) -> tuple[Callable[[str], "Taste"], tuple[str]]:
        # A pickle holds the versioned format, so it outlives changes to this class.
        return Taste.from_json, (self.to_json(),)

    def __repr__(self) -> str:
        return f"<Taste with {self.n_answers} answers>"

    def _require_torch(self) -> None:
        if not find_spec("torch"):
            raise PlainfitError(
                "The paper preset's network needs torch; run: pip install 'plainfit[neural]'"
            )

    def _model(self) -> Model:
        return self._history.model(self._untold)

    def _untold(self) -> Model:
        """The model before the person's first answer."""
        primitives = PrimitiveSet.of_formulas(self.variables, self.operators)
        encoder = shared_encoder(self.encoding, primitives) if self.encoding else None
        model: Model = Belief()
        if encoder and self.preset == "paper":
            model = NeuralModel.untrained(encoder, self.random_state)
        elif encoder:
            model = EncodedBelief(encoder)
        rng = np.random.default_rng([self.random_state, 0, _WARMING])
        return model.after(warm_up_answers(self.warm_up, primitives, rng))


def _check(option: str, value: object, allowed: Sequence[str]) -> None:
    if value not in allowed:
        listed = f"{', '.join(map(repr, allowed[:-1]))} or {allowed[-1]!r}"
        raise PlainfitError(f"Set {option} to {listed}, not {value!r}.")


def _formula(formula: Formula | str) -> Formula:
    return formula if isinstance(formula, Formula) else Formula.parse(formula)


def _formulas(formulas: Iterable[Formula | str]) -> list[Formula]:
    if isinstance(formulas, Formula | str):
        raise PlainfitError("Give a list of formulas, even if it holds only one.")
    return [each if type(each) is Formula else _formula(each) for each in formulas]
