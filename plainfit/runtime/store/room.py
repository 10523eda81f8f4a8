"""Whether the store's disk is full. Every process hears of a write that it refused."""

import logging
from collections.abc import Callable
from contextlib import suppress

from nats.aio.client import Client
from nats.aio.msg import Msg

from plainfit.runtime.store.streams import FULL_SUBJECT, OUTAGE, Stream, is_key

# As large as a checkpoint or a part of a table, so that those fit once it does.
_TRIAL_BYTES = 256 * 1024

log = logging.getLogger(__name__)


class Room:
    """Trial writes go to that subject of that stream."""

    def __init__(
        self, connection: Client, named: Callable[[str], Stream], stream: str, subject: str
    ) -> None:
        self._connection = connection
        self._named = named
        self._trials = named(stream)
        self._subject = subject
        self._refusing: set[str] = set()
        # Whether the server has given a stream up, and must be restarted once there is room.
        self.needs_restart = False

    @property
    def is_full(self) -> bool:
        return bool(self._refusing)

    async def listen(self) -> None:
        await self._connection.subscribe(FULL_SUBJECT, cb=self._note)

    async def look_again(self) -> None:
        """While it is full, tries whether a write would succeed now."""
        if not self.is_full:
            return
        with suppress(*OUTAGE):
            for name in list(self._refusing):
                if await self._named(name).is_given_up():
                    if not self.needs_restart:
                        log.warning("This nats-server must be restarted once the disk has room")
                    self.needs_restart = True
                    return
            self.needs_restart = False
            await self._trials.add(self._subject, bytes(_TRIAL_BYTES))
            await self._trials.erase(self._subject)
            self._refusing.clear()
            log.info("The store's disk has room again")

    async def _note(self, message: Msg) -> None:
        if is_key(name := message.data.decode(errors="replace")):
            if not self.is_full:
                log.error("The store's disk is full")
            self._refusing.add(name)
