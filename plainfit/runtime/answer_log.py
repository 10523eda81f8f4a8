"""A taste's answer log: the truth from which every view of a person's answers is rebuilt."""

from dataclasses import dataclass

from plainfit.runtime.events import Events
from plainfit.runtime.recent import Recent
from plainfit.runtime.topics import PREFERENCE
from plainfit.v1.events_pb2 import Answer, Preference


@dataclass(frozen=True)
class AnswerLog:
    entries: tuple[Preference, ...] = ()
    # The newest entry's place in the stream.
    sequence: int = 0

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


class AnswerLogs:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._known: Recent[AnswerLog] = Recent(256)

    async def read(self, taste_id: str) -> AnswerLog:
        """The log up to its newest entry, fetching only what this process has not seen."""
        known = self._known.get(taste_id) or AnswerLog()
        newest = await self._events.last(PREFERENCE, taste_id)
        if newest is None or newest.sequence == known.sequence:
            return known
        unseen = [newest.message]
        while unseen[-1].previous_sequence > known.sequence:
            unseen.append((await self._events.at(PREFERENCE, unseen[-1].previous_sequence)).message)
        log = AnswerLog((*known.entries, *reversed(unseen)), newest.sequence)
        return self._known.put(taste_id, log)

    async def append(self, log: AnswerLog, entry: Preference) -> AnswerLog:
        """Adds the entry unless `log` has grown meanwhile, and returns the log as it then is."""
        entry.version = log.version + 1
        entry.previous_sequence = log.sequence
        entry.time.GetCurrentTime()
        sequence = await self._events.append(PREFERENCE, entry.taste_id, entry, after=log.sequence)
        if sequence is None:
            return await self.read(entry.taste_id)
        return self._known.put(entry.taste_id, AnswerLog((*log.entries, entry), sequence))

    def forget(self, taste_id: str) -> None:
        self._known.take(taste_id)
