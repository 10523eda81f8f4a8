"""A taste's answer log: the truth from which every view of a person's answers is rebuilt."""

from dataclasses import dataclass
from functools import cached_property

from plainfit.runtime.recent import Recent
from plainfit.runtime.store.events import Events
from plainfit.runtime.store.runs import no_such_run
from plainfit.runtime.store.topics import PREFERENCE
from plainfit.v1.common_pb2 import CHOICE_FIRST, CHOICE_SECOND, CHOICE_SKIP, CHOICE_TIE
from plainfit.v1.events_pb2 import Answer, Lost, Preference

CHOICES = {CHOICE_FIRST: "first", CHOICE_SECOND: "second", CHOICE_TIE: "tie", CHOICE_SKIP: "skip"}
# Skips and undos count, so that nobody can fill the store.
MAX_LOG_ENTRIES = 2000


@dataclass(frozen=True)
class AnswerLog:
    entries: tuple[Preference, ...] = ()
    # The newest entry's place in the stream.
    sequence: int = 0
    # The same, unless a copy or a malformed message has come after that entry.
    end: int = 0

    @property
    def version(self) -> int:
        return len(self.entries)

    @property
    def imported(self) -> str:
        """The JSON of the saved taste that the log starts from, or nothing."""
        return self.entries[0].imported.json if self.entries else ""

    def standing_entries(self, version: int | None = None) -> list[Preference]:
        """The answers and skips that had not been undone at a version, or now. Oldest first."""
        given = {}
        for entry in self.entries[:version]:
            if entry.HasField("given"):
                given[entry.version] = entry
            elif entry.HasField("withdrawn"):
                given.pop(entry.withdrawn.version, None)
        return list(given.values())

    def standing(self, version: int | None = None) -> list[Answer]:
        return [entry.given for entry in self.standing_entries(version)]

    @cached_property
    def answers(self) -> list[Answer]:
        """Those that stand, without skips."""
        return [answer for answer in self.standing() if answer.choice != CHOICE_SKIP]


def mispredicted(answer: Answer) -> bool | None:
    """None unless both the person and the estimator chose a side."""
    sides = {answer.choice, answer.predicted}
    return len(sides) == 2 if sides <= {CHOICE_FIRST, CHOICE_SECOND} else None


class AnswerLogs:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._known: Recent[AnswerLog] = Recent(512)

    def known(self, taste_id: str) -> AnswerLog:
        """As this process last saw it."""
        return self._known.get(taste_id) or AnswerLog()

    async def read(self, taste_id: str) -> AnswerLog:
        """The log up to its newest entry, fetching only what this process has not seen."""
        known = self.known(taste_id)
        newest = await self._events.last(PREFERENCE, taste_id)
        if newest is None or newest.sequence <= known.end:
            return known
        unseen = [newest]
        if newest.message.previous_sequence != known.end or not _follows(
            newest.message, known.version
        ):
            unseen = await self._events.since(PREFERENCE, taste_id, known.end) or unseen
        entries, sequence = list(known.entries), known.sequence
        for stored in unseen:
            entry = stored.message
            skipped = entry.version - 1 - len(entries)
            if 0 < skipped <= entry.previous_sequence - sequence < stored.sequence - sequence:
                # It links to entries that a damaged file has lost, and counts all the same.
                entries += [
                    Preference(version=v + 1, lost=Lost())
                    for v in range(len(entries), entry.version - 1)
                ]
            if _follows(entry, len(entries)):
                entries.append(entry)
                sequence = stored.sequence
        return self._known.put(taste_id, AnswerLog(tuple(entries), sequence, unseen[-1].sequence))

    async def append(self, log: AnswerLog, entry: Preference) -> AnswerLog:
        """Adds the entry unless `log` has grown meanwhile, and returns the log as it then is."""
        entry.version = log.version + 1
        entry.previous_sequence = log.sequence
        entry.time.GetCurrentTime()
        while log.version < entry.version:
            if added := await self._events.append(PREFERENCE, entry.taste_id, entry, after=log.end):
                grown = AnswerLog((*log.entries, entry), added, added)
                return self._known.put(entry.taste_id, grown)
            if await self._events.last(PREFERENCE, entry.taste_id) is None and log.end:
                # It has been erased.
                raise no_such_run()
            log = await self.read(entry.taste_id)
        return log

    def forget(self, taste_id: str) -> None:
        self._known.take(taste_id)


def _follows(entry: Preference, version: int) -> bool:
    if entry.version != version + 1:
        return False
    if entry.HasField("given"):
        pair = entry.given.pair
        return bool(entry.given.choice in CHOICES and pair.first.json and pair.second.json)
    return entry.WhichOneof("change") is not None
