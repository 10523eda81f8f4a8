"""How much searching a run gets, and when. A slice is about 100 ms of work."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from plainfit.runtime.store.answer_log import MAX_LOG_ENTRIES, AnswerLog
from plainfit.v1.events_pb2 import RunRequested
from plainfit.v1.store_pb2 import SearchRecord
from plainfit_search.problems import generations

# A turn ends with a commit, and then the next run in the queue has its turn.
TURN_SLICES = 4
# Someone is waiting for the first question.
FIRST_SLICES = 2
# A participant who has not answered for this long is away. A slow reader only gains time.
AWAY_SECONDS = 30

# All the runs in the queue share this much searching in each round, so that rounds stay short.
_ROUND_SLICES = 20
_LEAST_TURN_SLICES = 0.2


class Need(Enum):
    NOTHING = auto()
    SEARCH = auto()
    LAST_PASS = auto()


@dataclass(frozen=True)
class Effort:
    """What one turn may spend."""

    slices: float = TURN_SLICES
    # How many formulas it may have scored for a new taste, and offer for questions.
    scored: int = 150
    offered: int = 80

    @classmethod
    def among(cls, waiting: int) -> "Effort":
        """For a turn that has so many others waiting behind it."""
        slices = min(max(_ROUND_SLICES / (waiting + 1), _LEAST_TURN_SLICES), TURN_SLICES)
        # In a short turn, scoring and offering formulas cost more than the searching does.
        return cls(int(slices)) if slices >= 1 else cls(slices / 2, scored=48, offered=30)


def steered_meanwhile(run: RunRequested) -> bool:
    """Whether it searches while the answers come. In a study, a crowd would make that unequal."""
    return bool(generations(run.plan)) or not run.study_id


def need(record: SearchRecord, taste_version: int, finish_version: int | None) -> Need:
    """What a run needs, given the newest taste and the newest request for its result."""
    if record.failure or record.final:
        return Need.NOTHING
    newest = max(taste_version, record.taste_version)
    if finish_version is not None and finish_version >= newest:
        done = record.front and record.taste_version == finish_version
        return Need.NOTHING if done else Need.LAST_PASS
    return Need.NOTHING if record.asleep and record.taste_version == newest else Need.SEARCH


@dataclass(frozen=True)
class Clock:
    """A timed run's. It is worked out from the answer log, so every replica reads the same time."""

    run: RunRequested
    seconds: float
    stopped: bool

    @staticmethod
    def can_stop(run: RunRequested) -> bool:
        return bool(run.study_id and run.plan.settings.duration_seconds)

    @classmethod
    def of(cls, run: RunRequested, log: AnswerLog, now: float) -> "Clock":
        start = run.time.ToMilliseconds() / 1000
        if not cls.can_stop(run):
            return cls(run, now - start, stopped=False)
        times = [start, *(max(entry.time.ToMilliseconds() / 1000, start) for entry in log.entries)]
        seconds = sum(min(later - earlier, AWAY_SECONDS) for earlier, later in pairwise(times))
        # A full log takes no answer that could start the clock again.
        stopped = now - times[-1] > AWAY_SECONDS and log.version < MAX_LOG_ENTRIES
        return cls(run, seconds + (AWAY_SECONDS if stopped else now - times[-1]), stopped)

    def until(self, generation: int) -> float:
        """The seconds that it must run before that generation is due."""
        plan = self.run.plan
        return plan.settings.duration_seconds * generation / generations(plan) - self.seconds
