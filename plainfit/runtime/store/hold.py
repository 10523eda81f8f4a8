"""While a backup reads a stream, nothing is removed from it, so the backup shows one moment."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import NoRespondersError

# The message is stream names with spaces between. Repeating it keeps the hold alive.
_SUBJECT = "plainfit.v1.hold"
_REPEAT_SECONDS = 0.25
_LASTS_SECONDS = 1.5


class Hold:
    """A service's side."""

    def __init__(self) -> None:
        self._until: dict[str, float] = {}

    async def listen(self, connection: Client) -> None:
        await connection.subscribe(_SUBJECT, cb=self._note)

    def covers(self, stream: str) -> bool:
        return time.monotonic() < self._until.get(stream, 0)

    async def released(self, stream: str) -> None:
        while self.covers(stream):
            await asyncio.sleep(_REPEAT_SECONDS)

    async def _note(self, message: Msg) -> None:
        for stream in message.data.decode(errors="replace").split():
            self._until[stream] = time.monotonic() + _LASTS_SECONDS
        if message.reply:
            await message.respond(b"")


@asynccontextmanager
async def holding(connection: Client, streams: Collection[str]) -> AsyncIterator[None]:
    """A backup's side. A stream that is taken out of the collection is let go."""

    async def repeat() -> None:
        while True:
            await connection.publish(_SUBJECT, " ".join(streams).encode())
            await asyncio.sleep(_REPEAT_SECONDS)

    repeating = asyncio.create_task(repeat())
    try:
        # For removals that are already on their way.
        await asyncio.sleep(2 * _REPEAT_SECONDS)
        yield
    finally:
        repeating.cancel()


async def is_in_use(connection: Client) -> bool:
    """Whether any service is connected to the store."""
    try:
        await connection.request(_SUBJECT, timeout=_LASTS_SECONDS)
    except NoRespondersError:
        return False
    except TimeoutError:
        pass
    return True
