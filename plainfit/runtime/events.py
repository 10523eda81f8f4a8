"""Publishing to a topic, and reading it by subject. Nothing here leaves a consumer behind."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from google.protobuf.message import Message
from nats.js import JetStreamContext
from nats.js.api import Header, RawStreamMsg
from nats.js.errors import APIError, NotFoundError

from plainfit.errors import PlainfitError
from plainfit.runtime.topics import M, Topic

# Half of NATS's limit. That limit counts headers, and passing it closes the connection for good.
MAX_MESSAGE_BYTES = 512 * 1024
_WRONG_LAST_SEQUENCE = (10071, 10164)
_ALREADY_DELETED = (10043, 10057)


@dataclass(frozen=True)
class Stored(Generic[M]):
    message: M
    sequence: int


def encode(message: Message) -> bytes:
    data = message.SerializeToString()
    if len(data) > MAX_MESSAGE_BYTES:
        raise PlainfitError(
            "This is too large to store; choose fewer columns, or shorten their names and texts."
        )
    return data


class Events:
    def __init__(self, jetstream: JetStreamContext) -> None:
        self._js = jetstream

    async def publish(self, topic: Topic[M], key: str, message: M, *, once: str = "") -> None:
        """Within two minutes, the server drops a second message with the same `once`."""
        headers = {Header.MSG_ID.value: once} if once else None
        await self._js.publish(topic.subject(key), encode(message), headers=headers)

    async def append(self, topic: Topic[M], key: str, message: M, *, after: int) -> int | None:
        """The new sequence, or None if the subject's newest is no longer `after` (0 for none)."""
        headers = {Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(after)}
        try:
            ack = await self._js.publish(topic.subject(key), encode(message), headers=headers)
        except APIError as error:
            if error.err_code in _WRONG_LAST_SEQUENCE:
                return None
            raise
        return ack.seq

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
        try:
            return _decode(topic, await self._js.get_last_msg(topic.stream, topic.subject(key)))
        except NotFoundError:
            return None

    async def at(self, topic: Topic[M], sequence: int) -> Stored[M]:
        return _decode(topic, await self._js.get_msg(topic.stream, seq=sequence))

    async def erase(self, topic: Topic[M], key: str) -> None:
        """Deletes a subject's messages. Unlike a purge, this overwrites their bytes on disk."""
        while True:
            try:
                newest = await self._js.get_last_msg(topic.stream, topic.subject(key))
            except NotFoundError:
                return
            try:
                await self._js.delete_msg(topic.stream, newest.seq or 0)
            except APIError as error:
                if error.err_code not in _ALREADY_DELETED:
                    raise

    async def keys(self, topic: Topic[M]) -> list[str]:
        info = await self._js.stream_info(topic.stream, subjects_filter=topic.subject("*"))
        return [subject.rpartition(".")[2] for subject in info.state.subjects or {}]


def _decode(topic: Topic[M], raw: RawStreamMsg) -> Stored[M]:
    return Stored(topic.message.FromString(raw.data or b""), raw.seq or 0)
