"""The connection to NATS JetStream, which is the only store."""

import asyncio
import logging
import ssl
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, cast

import nats
from nats.aio.client import Client
from nats.js.errors import APIError, NotFoundError

from plainfit.errors import PlainfitError
from plainfit.runtime.settings import StoreSettings
from plainfit.runtime.store import topics
from plainfit.runtime.store.buckets import Objects, Records
from plainfit.runtime.store.events import Events
from plainfit.runtime.store.hold import Hold
from plainfit.runtime.store.ledger import Ledger
from plainfit.runtime.store.room import Room
from plainfit.runtime.store.streams import (
    CALL_SECONDS,
    REVISIONS,
    SMALL_BLOCKS,
    FullError,
    Layout,
    Stream,
    ask,
)
from plainfit.runtime.store.streams import OUTAGE as OUTAGE
from plainfit.runtime.store.topics import M, Topic
from plainfit.runtime.tls import trusting
from plainfit.v1.store_pb2 import LedgerRecord, StoreFormat

FORMAT_VERSION = 3
FORMAT_BUCKET = "format"
FORMAT_STREAM = Records.layout(FORMAT_BUCKET).name
FORMAT_KEY = "store"
# Another key of that bucket, which stands for as long as a restore is incomplete.
RESTORING = "restoring"

_CONNECT_SECONDS = 20
_SET_UP_SECONDS = 60
_NOT_A_CLUSTER = 10074
_SILENT = "NATS is not answering; check that it runs, and that PLAINFIT_NATS_URL is right."

log = logging.getLogger(__name__)
T = TypeVar("T")


class Store:
    def __init__(self, connection: Client, copies: int) -> None:
        self.connection = connection
        self.jetstream = connection.jetstream(timeout=CALL_SECONDS)
        self.hold = Hold()
        self.events = Events(self.named)
        self.ledger = Ledger(Records(FORMAT_BUCKET, self.named(FORMAT_STREAM), LedgerRecord))
        self.room = Room(connection, self.named, FORMAT_STREAM, f"$KV.{FORMAT_BUCKET}.trial")
        self._copies = copies

    @classmethod
    async def connect(cls, settings: StoreSettings) -> "Store":
        """Changes nothing, and checks nothing."""
        return cls(await _connect(settings), settings.nats_replicas)

    @classmethod
    async def open(cls, settings: StoreSettings) -> "Store":
        """Connects, refuses a store that this Plainfit cannot use, and makes any missing stream."""
        store = await cls.connect(settings)
        try:
            await store.hold.listen(store.connection)
            await store.room.listen()
            await patiently(store._claim_format)
            await asyncio.gather(*(store.stream(cast(Topic[Any], t)) for t in topics.ALL))
        except BaseException:
            await store.close()
            raise
        return store

    async def stream(self, topic: Topic[Any]) -> Stream:
        return await self.ensure(Layout(topic.stream, (topic.subject(">"),), topic.keeps))

    async def records(self, bucket: str, message: type[M]) -> Records[M]:
        return Records(bucket, await self.ensure(Records.layout(bucket)), message)

    async def objects(self, bucket: str, message: type[M]) -> Objects[M]:
        return Objects(bucket, await self.ensure(Objects.layout(bucket)), message)

    async def ensure(self, layout: Layout) -> Stream:
        """Makes the stream if it is missing. One that exists keeps its number of copies."""
        await patiently(lambda: self._find_or_create(layout))
        return self.named(layout.name)

    def named(self, stream: str) -> Stream:
        will_erase = None if stream == FORMAT_STREAM else self.ledger.will_erase
        return Stream(self.connection, stream, self.hold, will_erase)

    async def check_format(self) -> int:
        """The store's format, if this Plainfit can use it."""
        formats = await self.records(FORMAT_BUCKET, StoreFormat)
        if await formats.get(RESTORING):
            raise PlainfitError(
                "A restore into this store has not ended; wait, or run plainfit restore again."
            )
        found = await formats.get_or_create(FORMAT_KEY, StoreFormat(version=FORMAT_VERSION))
        if found.message.version > FORMAT_VERSION:
            raise PlainfitError(
                f"This data was written by a newer Plainfit (store format {found.message.version}, "
                f"and this one reads {FORMAT_VERSION}); upgrade Plainfit to open it."
            )
        return found.message.version

    async def close(self) -> None:
        await self.connection.close()

    async def _claim_format(self) -> None:
        """Older formats are read as they are, but an older Plainfit would misread what is added."""
        formats, ours = await self.records(FORMAT_BUCKET, StoreFormat), FORMAT_VERSION
        while await self.check_format() < ours:
            if (found := await formats.get(FORMAT_KEY)) and found.message.version < ours:
                await formats.replace(FORMAT_KEY, StoreFormat(version=ours), after=found.sequence)

    async def _find_or_create(self, layout: Layout) -> None:
        try:
            found = (await ask(self.connection, f"STREAM.INFO.{layout.name}"))["config"]
        except NotFoundError:
            configuration = layout.configuration(self._copies)
            await ask(self.connection, f"STREAM.CREATE.{layout.name}", **configuration)
        else:
            # A change in the size of blocks takes effect at the server's next start.
            wanted = found | (SMALL_BLOCKS if layout.has_small_blocks else {})
            if layout.keeps == "newest":
                wanted["max_msgs_per_subject"] = REVISIONS
            if wanted != found:
                await ask(self.connection, f"STREAM.UPDATE.{layout.name}", **wanted)


async def patiently(step: Callable[[], Awaitable[T]]) -> T:
    """Repeats a step of setting up, for as long as a cluster may take to elect its leaders."""
    give_up = time.monotonic() + _SET_UP_SECONDS
    while True:
        try:
            return await step()
        except OUTAGE as error:
            if isinstance(error, APIError) and error.err_code == _NOT_A_CLUSTER:
                raise PlainfitError(
                    "NATS is a single server; set PLAINFIT_NATS_REPLICAS to 1 or use a cluster."
                ) from None
            if isinstance(error, FullError):
                raise PlainfitError(
                    "The store's disk is full; make room, and start Plainfit again."
                ) from None
            if time.monotonic() > give_up:
                raise PlainfitError(
                    f"NATS did not set up the store ({error}); check that it runs with "
                    "JetStream, on as many nodes as PLAINFIT_NATS_REPLICAS says."
                ) from None
            await asyncio.sleep(0.2)


async def _connect(settings: StoreSettings) -> Client:
    connection = Client()
    faults: list[str] = []

    async def note(error: Exception) -> None:
        if (fault := _explain(error)) not in faults:
            log.warning("NATS: %r", error)
            faults.append(fault)

    async def reconnected() -> None:
        faults.clear()
        log.info("NATS is back")

    try:
        # With unlimited attempts, even a wrong token is retried for ever.
        async with asyncio.timeout(_CONNECT_SECONDS):
            await connection.connect(
                settings.nats_url.split(","),
                token=settings.nats_token.get_secret_value(),
                tls=trusting(settings.tls_ca) if settings.tls_ca else None,
                max_reconnect_attempts=-1,
                reconnect_time_wait=0.2,  # type: ignore[arg-type]
                # A node that vanishes without closing the connection is left within 15 s.
                ping_interval=5,
                error_cb=note,
                reconnected_cb=reconnected,
            )
    except (*OUTAGE, OSError) as error:
        # A refusal outranks silence: the server hangs up as it refuses, so an attempt may see
        # only the reset, and another node of a cluster may simply be down.
        refusals = (fault for fault in faults if fault != _SILENT)
        raise PlainfitError(next(refusals, _explain(error))) from None
    faults.clear()
    return connection


def _explain(error: Exception) -> str:
    if isinstance(error, ssl.SSLError | nats.errors.SecureConnWantedError):
        return (
            "No TLS connection to NATS could be made; check that NATS has a certificate for "
            "its name, and that PLAINFIT_TLS_CA is the authority that signed it."
        )
    if "authorization" in str(error).lower():
        return "NATS refused the token; set PLAINFIT_NATS_TOKEN to the one that it was given."
    return _SILENT
