"""Erasing a participant, or deleting what the owner names: an event that each service confirms."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

from plainfit.runtime.errors import ConflictError, NotFoundError
from plainfit.runtime.ids import derive_id
from plainfit.runtime.service import Loop
from plainfit.runtime.store.connection import OUTAGE, Store
from plainfit.runtime.store.consumers import follow, overhear
from plainfit.runtime.store.events import Events
from plainfit.runtime.store.topics import DELETED, ERASURE_CONFIRMED, PARTICIPANT_ERASED, Topic
from plainfit.v1.common_pb2 import Deletion
from plainfit.v1.events_pb2 import Deleted, ErasureConfirmed, ParticipantErased

SERVICES = ("feedback", "search", "estimator", "explainer")
# An estimator keeps nothing of its own, and a replacement need not confirm.
_STORING = {"feedback", "search", "explainer"}
_TOPICS: tuple[Topic[Any], ...] = (PARTICIPANT_ERASED, DELETED)
# Work that was under way when the event came may still write. A second sweep takes that too.
_SETTLE_SECONDS = 1.5
_CATCH_UP_SECONDS = 60

Erase = Callable[[Deleted], Awaitable[None]]

log = logging.getLogger(__name__)


def erasure_loops(
    store: Store, service: str, *, forget: Callable[[Deleted], None], erase: Erase | None = None
) -> list[Loop]:
    """For each deletion, every replica calls `forget` on its caches, and one calls `erase`."""
    events = store.events

    async def drop(event: Deleted | ParticipantErased) -> None:
        forget(doomed := as_deleted(event))
        asyncio.get_running_loop().call_later(_SETTLE_SECONDS, forget, doomed)

    async def sweep(event: Deleted | ParticipantErased) -> None:
        doomed = as_deleted(event)
        key = _key(doomed.deletion_id, service)
        for pause in (_SETTLE_SECONDS, 0):
            # Once it is confirmed, the same file may have been added again.
            if await events.last(ERASURE_CONFIRMED, key):
                return
            if erase:
                await erase(doomed)
            await asyncio.sleep(pause)
        forget(doomed)
        done = ErasureConfirmed(participant_id=doomed.deletion_id, service=service)
        await events.append(ERASURE_CONFIRMED, key, done, after=0)

    async def catch_up(topic: Topic[Any]) -> None:
        """Only a confirmation ends an erasure, whatever became of its delivery."""
        while True:
            with suppress(*OUTAGE):
                confirmed = set(await events.keys(ERASURE_CONFIRMED))
                for key in await events.keys(topic):
                    try:
                        if _key(key, service) not in confirmed and (
                            found := await events.last(topic, key)
                        ):
                            await sweep(found.message)
                    except Exception:
                        log.exception("An erasure failed, and will be tried again")
            await asyncio.sleep(_CATCH_UP_SECONDS)

    return [
        loop
        for topic in _TOPICS
        for loop in (
            follow(store, topic, service, sweep),
            overhear(store, topic, drop),
            catch_up(topic),
        )
    ]


def as_deleted(event: Deleted | ParticipantErased) -> Deleted:
    if isinstance(event, Deleted):
        return event
    who = event.participant_id
    return Deleted(deletion_id=who, link_ids=[who], run_ids=event.run_ids)


async def is_erased(events: Events, participant_id: str) -> bool:
    return await events.last(PARTICIPANT_ERASED, participant_id) is not None


async def delete(
    events: Events, thing_id: str, find: Callable[[], Awaitable[Sequence[Deleted]]], erase: Erase
) -> Deletion:
    """Announces what `find` lists, unless that is under way or done, and erases our own part.

    `find` raises NotFoundError if there is no such thing.
    """
    earlier = await _deletions(events, thing_id)
    if not (so_far := await progress(events, earlier)).complete:
        return so_far
    try:
        parts = await find()
    except NotFoundError:
        if not earlier:
            raise
        return so_far
    for number, part in enumerate(parts, len(earlier)):
        part.deletion_id = _deletion_id(thing_id, number)
        await events.append(DELETED, part.deletion_id, part, after=0)
    # The rest now happens even if every replica dies. The last part names the thing itself.
    await erase(parts[-1])
    return await progress(events, [part.deletion_id for part in parts])


async def check_not_being_deleted(events: Events, thing_id: str) -> None:
    """An id comes from the content, so a sweep that is still to come would take the new copy."""
    if not (await progress(events, await _deletions(events, thing_id))).complete:
        raise ConflictError("An earlier copy of this is still being deleted; try again shortly.")


async def progress(events: Events, deletion_ids: Sequence[str]) -> Deletion:
    services = [
        service
        for service in SERVICES
        if all([await events.last(ERASURE_CONFIRMED, _key(key, service)) for key in deletion_ids])
    ]
    return Deletion(confirmed_by=services, complete=set(services) >= _STORING)


async def deleted(events: Events, thing_id: str) -> list[Deleted]:
    """Every part of every deletion of that thing."""
    found: list[Deleted] = []
    while part := await events.last(DELETED, _deletion_id(thing_id, len(found))):
        found.append(part.message)
    return found


async def _deletions(events: Events, thing_id: str) -> list[str]:
    return [part.deletion_id for part in await deleted(events, thing_id)]


def _deletion_id(thing_id: str, number: int) -> str:
    return derive_id(thing_id.encode(), str(number).encode())


def _key(deletion_id: str, service: str) -> str:
    return derive_id(deletion_id.encode(), service.encode())
