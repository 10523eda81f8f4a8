"""A service's part in erasing a participant."""

import asyncio
from collections.abc import Awaitable, Callable

from plainfit.runtime.ids import derive_id
from plainfit.runtime.service import Loop
from plainfit.runtime.store.connection import Store
from plainfit.runtime.store.consumers import follow, overhear
from plainfit.runtime.store.events import Events
from plainfit.runtime.store.topics import ERASURE_CONFIRMED, PARTICIPANT_ERASED
from plainfit.v1.events_pb2 import ErasureConfirmed, ParticipantErased

SERVICES = ("feedback", "search", "estimator", "explainer")
# Work that was under way when the event came may still write. A second sweep takes that too.
_SETTLE_SECONDS = 1.5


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

    return [
        follow(store, PARTICIPANT_ERASED, service, sweep),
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
