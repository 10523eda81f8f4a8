"""Drops the checkpoints and populations of runs that have been left alone."""

import asyncio
import time
from contextlib import suppress

from plainfit.runtime.store import topics
from plainfit.runtime.store.connection import OUTAGE
from plainfit.runtime.store.events import Events
from plainfit.v1.store_pb2 import SearchRecord
from plainfit_search.searches import Searches, Turn

_IDLE_SECONDS = 24 * 3600
_SWEEP_SECONDS = 3600


async def keep_pruning(searches: Searches, events: Events) -> None:
    """Never returns."""
    while True:
        with suppress(*OUTAGE):
            await prune(searches, events, idle_since=time.time() - _IDLE_SECONDS)
        await asyncio.sleep(_SWEEP_SECONDS)


async def prune(searches: Searches, events: Events, idle_since: float) -> None:
    """A pruned run keeps its front. If it is taken up again, it starts from the shared search."""
    for search_id in await searches.ids():
        before = await searches.record(search_id)
        idle = before.message.asleep and before.message.time.ToMilliseconds() < idle_since * 1000
        if idle and before.message.checkpoint and not before.message.shared:
            await events.erase(topics.POPULATION, search_id)
            record = SearchRecord()
            record.CopyFrom(before.message)
            record.checkpoint = b""
            await searches.commit(search_id, before, Turn(record))
