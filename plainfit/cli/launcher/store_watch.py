"""Tells the person at the terminal what befalls the store."""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from plainfit.cli.launcher.data_folder import DataFolder
from plainfit.cli.launcher.visit import running_store, visit
from plainfit.errors import PlainfitError
from plainfit.runtime.errors import DISK_FULL
from plainfit.runtime.store.connection import OUTAGE, Store

_TICK_SECONDS = 0.5


class StoreWatch:
    """On a thread of its own, because a call to a store that is away takes seconds to fail."""

    def __init__(self, folder: DataFolder, say: Callable[[str], None]) -> None:
        self._folder = folder
        self._say = say
        self._begun = threading.Event()
        # Set when the server has given a stream up for lack of room, and there is room now.
        self.wants_restart = threading.Event()

    def start(self) -> None:
        """Before the services, which find the losses."""
        # The services log the same things, and the terminal is for sentences.
        logging.getLogger("plainfit.runtime").addHandler(logging.NullHandler())
        threading.Thread(target=self._run, daemon=True).start()
        self._begun.wait()

    def _run(self) -> None:
        # The services say why they cannot use the store.
        with suppress(PlainfitError), running_store(self._folder) as settings:
            visit(settings, self._watch)
        self._begun.set()

    async def _watch(self, store: Store) -> None:
        room, was_full, told = store.room, False, 0
        await room.listen()
        with suppress(*OUTAGE):
            told = len((await store.ledger.read()).losses)
        self._begun.set()
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if room.is_full != was_full:
                was_full = room.is_full
                self._say(DISK_FULL if was_full else "The disk has room again.")
            await room.look_again()
            if room.needs_restart and self._folder.has_room():
                room.needs_restart = False
                self.wants_restart.set()
            with suppress(*OUTAGE):
                if losses := (await store.ledger.read()).losses[told:]:
                    told += len(losses)
                    self._say(
                        "The store's files were damaged. Plainfit goes on without:\n"
                        + "".join(f"  {sentence}\n" for sentence in losses)
                        + "To get them back, restore a backup into a new folder."
                    )
