"""From an answer log to a taste."""

from dataclasses import dataclass

from plainfit.formula.operators import DEFAULT_OPERATORS
from plainfit.runtime.rpc.formulas import from_wire, taste_options
from plainfit.runtime.store.answer_log import CHOICES, AnswerLog
from plainfit.taste import Taste
from plainfit.v1 import common_pb2 as pb
from plainfit.v1.events_pb2 import RunRequested


@dataclass(frozen=True)
class Learned:
    """A taste, which is never told anything more, and the log that it reflects."""

    taste: Taste
    log: AnswerLog

    def leads_to(self, log: AnswerLog) -> bool:
        """Whether `log` is this one with only answers added."""
        added = log.entries[self.log.version :]
        return self.log.version <= log.version and all(e.HasField("given") for e in added)

    def caught_up(self, log: AnswerLog) -> "Learned":
        """The same as a replay of a log that this one leads to, at the cost of the new answers."""
        taste = self.taste.copy()
        for entry in log.entries[self.log.version :]:
            _tell(taste, entry.given.pair, entry.given.choice)
        return Learned(taste, log)


def replay(run: RunRequested, log: AnswerLog) -> Learned:
    """This blocks, for seconds if it is the first to need torch."""
    operators, options = _operators(run.plan.settings), taste_options(run.plan.taste)
    taste = Taste(run.variables, operators=operators, random_state=run.seed, **options)
    # A saved taste brings its answers. The run's own settings say how they are learned from.
    for first, second, choice in Taste.from_json(log.imported).answers if log.imported else ():
        taste.tell(first, second, choice)
    for answer in log.standing():
        _tell(taste, answer.pair, answer.choice)
    # A taste learns when it is first used, which had better be here than in a queue of questions.
    taste.score([])
    return Learned(taste, log)


def _operators(settings: pb.SearchSettings) -> tuple[str, ...] | None:
    """Those that the engine may use. None means the paper's."""
    return tuple(settings.operators) or (None if settings.preset == "paper" else DEFAULT_OPERATORS)


def _tell(taste: Taste, pair: pb.Pair, choice: pb.Choice.ValueType) -> None:
    taste.tell(from_wire(pair.first), from_wire(pair.second), CHOICES[choice])
