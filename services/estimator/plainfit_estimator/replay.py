"""From an answer log to a taste, and the taste's work in terms of messages. All of this blocks."""

from collections.abc import Sequence

from plainfit.errors import PlainfitError
from plainfit.runtime.answer_log import AnswerLog
from plainfit.runtime.formulas import from_wire, to_wire
from plainfit.taste import Taste
from plainfit.v1 import common_pb2 as pb
from plainfit.v1.events_pb2 import Population, RunRequested

_CHOICES = {
    pb.CHOICE_FIRST: "first",
    pb.CHOICE_SECOND: "second",
    pb.CHOICE_TIE: "tie",
    pb.CHOICE_SKIP: "skip",
}


def replay(run: RunRequested, log: AnswerLog) -> Taste:
    taste = Taste(run.variables, random_state=run.plan.task.seed)
    for answer in log.standing():
        pair = answer.pair
        taste.tell(from_wire(pair.first), from_wire(pair.second), _CHOICES[answer.choice])
    return taste


def score(taste: Taste, formulas: Sequence[pb.Formula]) -> list[float]:
    return [float(value) for value in taste.score(map(from_wire, formulas))]


def ask(taste: Taste, population: Population) -> pb.Pair | None:
    """None if every pair has been asked."""
    formulas = [from_wire(formula) for formula in population.formulas]
    try:
        first, second = taste.ask(formulas)
    except PlainfitError:
        return None
    return pb.Pair(first=to_wire(first), second=to_wire(second))
