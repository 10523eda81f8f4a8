"""The connection to NATS JetStream, which is the only store."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import nats
import nats.errors
from nats.aio.client import Client
from nats.js.api import RetentionPolicy, StorageType, StreamConfig
from nats.js.errors import APIError, NotFoundError

from plainfit.errors import PlainfitError
from plainfit.runtime import topics
from plainfit.runtime.buckets import Objects, Records
from plainfit.runtime.events import Events
from plainfit.runtime.topics import M, Topic
from plainfit.v1.store_pb2 import StoreFormat

FORMAT_VERSION = 1
# What a call to the store raises while the server is away. It may have taken effect even so.
OUTAGE = (nats.errors.Error, TimeoutError)

_CONNECT_SECONDS = 20
_CALL_SECONDS = 3

log = logging.getLogger(__name__)
T = TypeVar("T")


class Store:
    def __init__(self, connection: Client) -> None:
        self.connection = connection
        self.jetstream = connection.jetstream(timeout=_CALL_SECONDS)
        self.events = Events(self.jetstream)

    @classmethod
    async def open(cls, url: str, token: str) -> "Store":
        """Connects, refuses a store from a newer Plainfit, and makes any missing stream."""
        store = cls(await _connect(url, token))
        formats = await store.records("format", StoreFormat)
        found = await formats.get_or_create("store", StoreFormat(version=FORMAT_VERSION))
        if found.message.version > FORMAT_VERSION:
            await store.close()
            raise PlainfitError(
                f"This data was written by a newer Plainfit (store format {found.message.version}, "
                f"and this one reads {FORMAT_VERSION}); upgrade Plainfit to open it."
            )
        for topic in topics.ALL:
            await store._ensure_stream(topic)
        return store

    async def records(self, bucket: str, message: type[M]) -> Records[M]:
        js = self.jetstream
        found = await _ensure(
            lambda: js.key_value(bucket), lambda: js.create_key_value(bucket=bucket)
        )
        return Records(found, message)

    async def objects(self, bucket: str, message: type[M]) -> Objects[M]:
        js = self.jetstream
        found = await _ensure(
            lambda: js.object_store(bucket), lambda: js.create_object_store(bucket)
        )
        return Objects(found, message)

    async def close(self) -> None:
        await self.connection.close()

    async def _ensure_stream(self, topic: Topic[Any]) -> None:
        queue = topic.keeps == "until done"
        config = StreamConfig(
            name=topic.stream,
            subjects=[topic.subject("*")],
            storage=StorageType.FILE,
            retention=RetentionPolicy.WORK_QUEUE if queue else RetentionPolicy.LIMITS,
            max_msgs_per_subject=1 if topic.keeps == "newest" else -1,
        )
        js = self.jetstream
        await _ensure(lambda: js.stream_info(topic.stream), lambda: js.add_stream(config))


async def _ensure(find: Callable[[], Awaitable[T]], create: Callable[[], Awaitable[T]]) -> T:
    try:
        return await find()
    except NotFoundError:
        try:
            return await create()
        except APIError:
            # Services start together, so another may be making it at this moment.
            await asyncio.sleep(0.2)
            return await find()


async def _connect(url: str, token: str) -> Client:
    async def note(error: Exception) -> None:
        log.warning("NATS: %r", error)

    try:
        # With unlimited attempts, even a wrong token is retried for ever.
        async with asyncio.timeout(_CONNECT_SECONDS):
            return await nats.connect(
                url, token=token, max_reconnect_attempts=-1, reconnect_time_wait=0.2, error_cb=note
            )
    except (*OUTAGE, OSError):
        raise PlainfitError(
            "NATS did not let this service in; check that it runs with JetStream, "
            "and that PLAINFIT_NATS_URL and PLAINFIT_NATS_TOKEN are right."
        ) from None
