"""One JetStream stream, whether it carries events, records or objects.

Every read goes to the stream's leader and needs no consumer, so on a cluster it sees what was
acknowledged, and it leaves nothing behind.
"""

import asyncio
import base64
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, Literal

import nats.errors
import nats.js.errors
from nats.aio.client import Client
from nats.js.api import Header
from nats.js.errors import APIError

from plainfit.runtime.errors import DISK_FULL, NotFoundError, UnavailableError
from plainfit.runtime.store.hold import Hold

Keeps = Literal["all", "newest", "until done", "records", "objects"]

# What a call to the store raises while the server is away. It may have taken effect even so.
OUTAGE = (nats.errors.Error, TimeoutError)
CALL_SECONDS = 3
_UNHEARD_SECONDS = (0.05, 0.25, 1)
# We remove old revisions ourselves, because one that the server drops is not overwritten.
REVISIONS = 64
# A stream's description. It tells ours from others' on the same server, and what each keeps.
_MARK = "Plainfit keeps: "
_WRONG_LAST_SEQUENCE = (10071, 10164)
# Another replica has just deleted the message.
_GONE_ALREADY = (10043, 10057)
# The message is the name of a stream that has refused a write for lack of room.
FULL_SUBJECT = "plainfit.v1.full"
_NO_ROOM = re.compile(
    "no space left|quota exceeded|file too large|insufficient (storage )?resources"
)
_NO_SUCH_SEQUENCE = 2**62
# From 2.11.7 the server rewrites a whole block to erase a message. It has no setting for a block's
# size, but derives one from the product of these limits, which neither binds. With its overhead of
# 290 bytes, that product is 0 in 64 bits, which gives the smallest: a large message has its own.
SMALL_BLOCKS = {"max_msgs": 2**62, "max_msg_size": 2**26 + 2}


class FullError(UnavailableError, nats.errors.Error):
    """An outage that lasts until the disk has room."""

    def __str__(self) -> str:
        return DISK_FULL


@dataclass(frozen=True)
class Layout:
    name: str
    subjects: tuple[str, ...]
    keeps: Keeps

    @property
    def has_small_blocks(self) -> bool:
        return self.keeps in ("newest", "records", "objects")

    def configuration(self, copies: int) -> dict[str, Any]:
        revisions = REVISIONS if self.keeps in ("newest", "records") else -1
        bucket = self.keeps in ("records", "objects")
        return (SMALL_BLOCKS if self.has_small_blocks else {}) | {
            "name": self.name,
            "description": _MARK + self.keeps,
            "subjects": self.subjects,
            "storage": "file",
            "num_replicas": copies,
            "retention": "workqueue" if self.keeps == "until done" else "limits",
            "max_msgs_per_subject": revisions,
            "discard": "new" if bucket else "old",
            "allow_rollup_hdrs": bucket,
        }


@dataclass(frozen=True)
class Raw:
    subject: str
    sequence: int
    time: datetime
    data: bytes


@dataclass(frozen=True)
class Extent:
    """What a stream held at one moment."""

    layout: Layout
    messages: int
    last_sequence: int
    last_time: datetime


def is_key(text: str) -> bool:
    """Whether it is safe as the end of a subject."""
    return len(text) <= 512 and re.fullmatch(r"[\w-]+(\.[\w-]+)*", text, re.ASCII) is not None


def checked_key(key: str) -> str:
    if not is_key(key):
        raise NotFoundError("That id names nothing here.")
    return key


async def ask(connection: Client, call: str, **arguments: object) -> dict[str, Any]:
    """A call to JetStream's API, parts of which nats-py does not offer."""
    body = json.dumps(arguments).encode() if arguments else b""
    reply = await connection.request(f"$JS.API.{call}", body, timeout=CALL_SECONDS)
    answer: dict[str, Any] = json.loads(reply.data)
    if "error" in answer:
        APIError.from_error(answer["error"])
    return answer


async def extents(connection: Client) -> list[Extent]:
    """Of all Plainfit's streams on the server."""
    listing = await ask(connection, "STREAM.LIST")
    if listing.get("missing"):
        raise TimeoutError("some streams have no leader")
    return [
        Extent(
            Layout(config["name"], tuple(config["subjects"]), config["description"][len(_MARK) :]),
            state["messages"],
            state["last_seq"],
            datetime.fromisoformat(state["last_ts"]),
        )
        for config, state in ((info["config"], info["state"]) for info in listing["streams"] or ())
        if config.get("description", "").startswith(_MARK)
    ]


class Stream:
    def __init__(
        self,
        connection: Client,
        name: str,
        hold: Hold,
        will_erase: Callable[[str, list[int]], Awaitable[None]] | None = None,
    ) -> None:
        self._connection = connection
        self._jetstream = connection.jetstream(timeout=CALL_SECONDS)
        self._name = name
        self._hold = hold
        self._will_erase = will_erase

    @property
    def is_held(self) -> bool:
        """Whether a removal would wait for a backup."""
        return self._hold.covers(self._name)

    async def add(
        self, subject: str, data: bytes, *, after: int | None = None, once: str = ""
    ) -> int | None:
        """The new sequence, or None if the subject's newest is no longer `after` (0 for none)."""
        headers = {Header.MSG_ID.value: once} if once else {}
        if after is not None:
            headers[Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value] = str(after)
        try:
            return await self._publish(subject, data, headers)
        except (APIError, TimeoutError) as error:
            if isinstance(error, APIError) and error.err_code in _WRONG_LAST_SEQUENCE:
                return None
            silent = isinstance(error, TimeoutError) and self._connection.is_connected
            if _NO_ROOM.search(str(error)) or (silent and await self.is_given_up()):
                await self._connection.publish(FULL_SUBJECT, self._name.encode())
                raise FullError from None
            raise

    async def is_given_up(self) -> bool:
        """After one failed write, newer servers ignore all others. A deletion still says why."""
        try:
            await self._ask("MSG.DELETE", seq=_NO_SUCH_SEQUENCE, no_erase=True)
        except APIError as error:
            return _NO_ROOM.search(str(error)) is not None
        return False

    async def skip_to(self, layout: Layout, sequence: int) -> None:
        """Leaves a gap, so that the next message comes after that sequence."""
        subject = layout.subjects[0].replace(">", "gap")
        while (last := (await self._ask("INFO"))["state"]["last_seq"]) < sequence:
            try:
                for before in range(last, sequence):
                    headers = {Header.EXPECTED_LAST_SEQUENCE.value: str(before)}
                    await self._publish(subject, b"", headers)
            except APIError as error:
                if error.err_code not in _WRONG_LAST_SEQUENCE:
                    raise
        await self._ask("PURGE", filter=subject)

    async def last(self, subject: str) -> Raw | None:
        return await self._get(last_by_subj=subject)

    async def messages(self, pattern: str = ">", after: int = 0) -> AsyncIterator[Raw]:
        """Oldest first."""
        start = after + 1
        while found := await self._get(seq=start, next_by_subj=pattern):
            yield found
            start = found.sequence + 1

    async def subjects(self, pattern: str) -> list[str]:
        found: dict[str, int] = {}
        while True:
            info = await self._ask("INFO", subjects_filter=pattern, offset=len(found))
            before = len(found)
            found |= info["state"].get("subjects") or {}
            if len(found) == before or len(found) >= info.get("total", 0):
                return list(found)

    async def erase(self, pattern: str) -> None:
        """Oldest first: nats-server 2.9 loses track of a subject whose newest goes first."""
        while sequences := [found.sequence async for found in self.messages(pattern)]:
            if self._will_erase:
                await self._will_erase(self._name, sequences)
            for sequence in sequences:
                await self.remove(sequence)

    async def remove_replaced(self, subject: str, newest: int) -> None:
        """Nobody waits for a backup or an outage here: what is left goes with the next change."""
        with suppress(*OUTAGE):
            async for found in self.messages(subject):
                if found.sequence >= newest or self.is_held:
                    return
                await self.remove(found.sequence)

    async def remove(self, sequence: int) -> None:
        """Overwrites the message on disk, which a purge would not."""
        await self._hold.released(self._name)
        try:
            await self._ask("MSG.DELETE", seq=sequence)
        except APIError as error:
            if error.err_code not in _GONE_ALREADY or await self._get(seq=sequence):
                raise

    async def _publish(self, subject: str, data: bytes, headers: dict[str, str]) -> int:
        """A cluster's new stream takes a moment to hear every node. Until then nothing arrives."""
        publish = partial(self._jetstream.publish, subject, data, headers=headers or None)
        for pause in _UNHEARD_SECONDS:
            with suppress(nats.js.errors.NoStreamResponseError):
                return (await publish()).seq
            await asyncio.sleep(pause)
        return (await publish()).seq

    async def _get(self, **which: object) -> Raw | None:
        with suppress(nats.js.errors.NotFoundError):
            found = (await self._ask("MSG.GET", **which))["message"]
            time = datetime.fromisoformat(found["time"])
            return Raw(
                found["subject"], found["seq"], time, base64.b64decode(found.get("data", ""))
            )
        return None

    async def _ask(self, call: str, **arguments: object) -> dict[str, Any]:
        return await ask(self._connection, f"STREAM.{call}.{self._name}", **arguments)
