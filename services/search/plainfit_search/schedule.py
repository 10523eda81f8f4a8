"""How much searching a run gets, and when it sleeps. A slice is about 100 ms of work."""

from enum import Enum, auto

from plainfit.v1.store_pb2 import SearchRecord

# A turn ends with a population and a checkpoint, and then the next run in the queue has its turn.
TURN_SLICES = 4
# Someone is waiting for the first question.
FIRST_SLICES = 2
SHARED_SLICES = 18
# A run sleeps sooner if it stops improving.
SLICES_PER_TASTE = 60
LAST_PASS_SLICES = 32


class Need(Enum):
    NOTHING = auto()
    SEARCH = auto()
    LAST_PASS = auto()


def need(record: SearchRecord, taste_version: int, finish_version: int | None) -> Need:
    """What a run needs, given the newest taste and the newest request for its result."""
    if record.failure:
        return Need.NOTHING
    newest = max(taste_version, record.taste_version)
    if finish_version is not None and finish_version >= newest:
        done = has_front(record) and record.taste_version == finish_version
        return Need.NOTHING if done else Need.LAST_PASS
    return Need.NOTHING if record.asleep and record.taste_version == newest else Need.SEARCH


def has_front(record: SearchRecord) -> bool:
    return record.last_pass and record.asleep
