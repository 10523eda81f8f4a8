"""A service's part in erasing a participant."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from plainfit.runtime.ids import derive_id
from plainfit.runtime.service import Loop
from plainfit.runtime.store.connection import OUTAGE, Store
from plainfit.runtime.store.consumers import follow, overhear
from plainfit.runtime.store.events import Events
from plainfit.runtime.store.topics import ERASURE_CONFIRMED, PARTICIPANT_ERASED
from plainfit.v1.events_pb2 import ErasureConfirmed, ParticipantErased

SERVICES = ("feedback", "search", "estimator", "explainer")
# Work that was under way when the event came may still write. A second sweep takes that too.
_SETTLE_SECONDS = 1.5
_CATCH_UP_SECONDS = 60

log = logging.getLogger(__name__)


def erasure_loops(
    store: Store,
    service: str,
    *,
    forget: Callable[[str], None],
    erase: Callable[[str], Awaitable[None]] | None = None,
) -> list[Loop]:
    """For each run id, every replica calls `forget` on its caches, and one calls `erase`."""

    def forget_runs(event: ParticipantErased) -> None:
        for run_id in event.run_ids:
            forget(run_id)

    async def erase_runs(event: ParticipantErased) -> None:
        if erase:
            for run_id in event.run_ids:
                await erase(run_id)

    return participant_loops(store, service, forget=forget_runs, erase=erase_runs)


def participant_loops(
    store: Store,
    service: str,
    *,
    forget: Callable[[ParticipantErased], None],
    erase: Callable[[ParticipantErased], Awaitable[None]],
) -> list[Loop]:
    """The same, for a service that keeps more of a participant than their runs."""

    async def drop(event: ParticipantErased) -> None:
        forget(event)
        asyncio.get_running_loop().call_later(_SETTLE_SECONDS, forget, event)

    async def sweep(event: ParticipantErased) -> None:
        await erase(event)
        await asyncio.sleep(_SETTLE_SECONDS)
        await erase(event)
        forget(event)
        await confirm(store.events, event.participant_id, service)

    async def catch_up() -> None:
        """Only a confirmation ends an erasure, whatever became of its delivery."""
        events = store.events
        while True:
            with suppress(*OUTAGE):
                confirmed = set(await events.keys(ERASURE_CONFIRMED))
                for key in await events.keys(PARTICIPANT_ERASED):
                    if _key(key, service) in confirmed:
                        continue
                    try:
                        if found := await events.last(PARTICIPANT_ERASED, key):
                            await sweep(found.message)
                    except Exception:
                        log.exception("An erasure failed, and will be tried again")
            await asyncio.sleep(_CATCH_UP_SECONDS)

    return [
        follow(store, PARTICIPANT_ERASED, service, sweep),
        catch_up(),
        overhear(store, PARTICIPANT_ERASED, drop),
    ]


async def is_erased(events: Events, participant_id: str) -> bool:
    return await events.last(PARTICIPANT_ERASED, participant_id) is not None


async def confirm(events: Events, participant_id: str, service: str) -> None:
    event = ErasureConfirmed(participant_id=participant_id, service=service)
    await events.append(ERASURE_CONFIRMED, _key(participant_id, service), event, after=0)


async def confirmations(events: Events, participant_id: str) -> list[str]:
    return [
        service
        for service in SERVICES
        if await events.last(ERASURE_CONFIRMED, _key(participant_id, service))
    ]


def _key(participant_id: str, service: str) -> str:
    return derive_id(participant_id.encode(), service.encode())
