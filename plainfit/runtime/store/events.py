"""Publishing to a topic, and reading it by subject. Nothing here leaves a consumer behind."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Generic

from google.protobuf.message import DecodeError, Message

from plainfit.errors import PlainfitError
from plainfit.runtime.store.streams import Raw, Stream, checked_key, is_key
from plainfit.runtime.store.topics import M, Topic

# Half of NATS's limit. That limit counts headers, and passing it closes the connection for good.
MAX_MESSAGE_BYTES = 512 * 1024


@dataclass(frozen=True)
class Stored(Generic[M]):
    message: M
    sequence: int
    time: datetime | None = None  # of a record


def encode(message: Message) -> bytes:
    data = message.SerializeToString()
    if len(data) > MAX_MESSAGE_BYTES:
        raise PlainfitError(
            "This is too large to store; choose fewer columns, or shorten their names and texts."
        )
    return data


class Events:
    def __init__(self, named: Callable[[str], Stream]) -> None:
        self._named = named

    async def publish(self, topic: Topic[M], key: str, message: M, *, once: str = "") -> None:
        """Within two minutes, the server drops a second message with the same `once`."""
        await self._add(topic, key, message, once=once)

    async def append(self, topic: Topic[M], key: str, message: M, *, after: int) -> int | None:
        """The new sequence, or None if the subject's newest is no longer `after` (0 for none)."""
        return await self._add(topic, key, message, after=after)

    async def advance(
        self, topic: Topic[M], key: str, message: M, *, by: Callable[[M], int]
    ) -> None:
        """Publishes unless the subject is as far along already, so that it never goes back."""
        while True:
            last = await self.last(topic, key)
            if last and by(last.message) >= by(message):
                return
            if await self.append(topic, key, message, after=last.sequence if last else 0):
                return

    async def last(self, topic: Topic[M], key: str) -> Stored[M] | None:
        """The newest sound message, with the sequence that the next one must follow."""
        stream, subject = self._stream(topic), topic.subject(key)
        if not is_key(key) or (newest := await stream.last(subject)) is None:
            return None
        found = _decode(topic, newest)
        if _is_malformed(found):
            # Deleting it would be simpler, but nats-server 2.9 then loses track of the subject.
            async for raw in stream.messages(subject):
                if raw.sequence < newest.sequence and not _is_malformed(
                    stored := _decode(topic, raw)
                ):
                    found = Stored(stored.message, newest.sequence)
        return found

    async def since(self, topic: Topic[M], key: str, after: int) -> list[Stored[M]]:
        """The subject's messages after that sequence, oldest first. A malformed one is empty."""
        stream, subject = self._stream(topic), topic.subject(key)
        newest = await stream.last(subject) if is_key(key) else None
        if newest is None or newest.sequence <= after:
            return []
        found = []
        async for raw in stream.messages(subject, after):
            if raw.sequence >= newest.sequence:
                break
            found.append(_decode(topic, raw))
        return [*found, _decode(topic, newest)]

    async def all(self, topic: Topic[M], after: int) -> AsyncIterator[M]:
        """Every subject's messages after that sequence."""
        async for raw in self._stream(topic).messages(after=after):
            yield _decode(topic, raw).message

    async def erase(self, topic: Topic[M], key: str) -> None:
        """Deletes a subject's messages, and overwrites their bytes on disk."""
        await self._stream(topic).erase(_subject(topic, key))

    async def keys(self, topic: Topic[M]) -> list[str]:
        subjects = await self._stream(topic).subjects(topic.subject("*"))
        return [subject.rpartition(".")[2] for subject in subjects]

    async def _add(
        self, topic: Topic[M], key: str, message: M, *, after: int | None = None, once: str = ""
    ) -> int | None:
        stream, subject = self._stream(topic), _subject(topic, key)
        added = await stream.add(subject, encode(message), after=after, once=once)
        if added and topic.keeps == "newest":
            await stream.remove_replaced(subject, added)
        return added

    def _stream(self, topic: Topic[M]) -> Stream:
        return self._named(topic.stream)


def _subject(topic: Topic[M], key: str) -> str:
    return topic.subject(checked_key(key))


def _decode(topic: Topic[M], raw: Raw) -> Stored[M]:
    try:
        return Stored(topic.message.FromString(raw.data), raw.sequence)
    except DecodeError:
        return Stored(topic.message(), raw.sequence)


def _is_malformed(stored: Stored[M]) -> bool:
    return not stored.message.ListFields()
