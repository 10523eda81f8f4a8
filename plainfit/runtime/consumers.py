"""Loops that receive events and jobs. Replicas share a consumer, and anything may come twice."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from nats.aio.msg import Msg
from nats.js.api import ConsumerConfig

from plainfit.errors import PlainfitError
from plainfit.runtime.errors import InternalError, UnavailableError
from plainfit.runtime.store import OUTAGE, Store
from plainfit.runtime.topics import M, Topic

_ACK_SECONDS = 4
_RETRY_SECONDS = 0.5
# A job that has failed, or taken its worker down, this many times is given up.
_MAX_ATTEMPTS = 5

log = logging.getLogger(__name__)


async def follow(
    store: Store, topic: Topic[M], service: str, handle: Callable[[M], Awaitable[None]]
) -> None:
    """Hands each event to `handle` until that succeeds. Never returns."""
    async for delivery in _deliveries(store, topic, service):
        with suppress(*OUTAGE):
            try:
                await handle(topic.message.FromString(delivery.data))
            except Exception:
                log.exception("An event on %s will be tried again", delivery.subject)
                await delivery.nak(delay=min(delivery.metadata.num_delivered, 60))
            else:
                await delivery.ack()


async def overhear(store: Store, topic: Topic[M], handle: Callable[[M], Awaitable[None]]) -> None:
    """For warming caches: every replica gets each event, and may miss some. Never returns."""
    subscription = await store.connection.subscribe(topic.subject("*"), pending_msgs_limit=8)
    async for delivery in subscription.messages:
        try:
            await handle(topic.message.FromString(delivery.data))
        except Exception:
            log.exception("An event on %s was passed over", delivery.subject)


async def work(
    store: Store,
    queue: Topic[M],
    service: str,
    handle: Callable[[M], Awaitable[None]],
    give_up: Callable[[M, str], Awaitable[None]],
) -> None:
    """Does jobs one at a time, and has `give_up` record why one cannot be done. Never returns."""

    async def attempt(delivery: Msg) -> None:
        job = queue.message.FromString(delivery.data)
        try:
            if delivery.metadata.num_delivered > _MAX_ATTEMPTS:
                raise InternalError.of(f"{service} service")
            await handle(job)
        except (UnavailableError, *OUTAGE):
            # Queued afresh, so that waiting for a peer uses up no attempts and holds up no job.
            await asyncio.sleep(_RETRY_SECONDS)
            await store.events.publish(queue, delivery.subject.rpartition(".")[2], job)
        except PlainfitError as error:
            log.warning("Gave up the job on %s: %s", delivery.subject, error)
            await give_up(job, str(error))

    async for delivery in _deliveries(store, queue, service):
        holding = asyncio.create_task(_hold(delivery))
        try:
            await attempt(delivery)
            await delivery.ack()
        except asyncio.CancelledError:
            with suppress(*OUTAGE):
                await delivery.nak()
            raise
        except Exception:
            log.exception("The job on %s will be tried again", delivery.subject)
            with suppress(*OUTAGE):
                await delivery.nak(delay=_RETRY_SECONDS)
        finally:
            holding.cancel()


async def _hold(delivery: Msg) -> None:
    while True:
        await asyncio.sleep(_ACK_SECONDS / 4)
        with suppress(*OUTAGE):
            await delivery.in_progress()


async def _deliveries(store: Store, topic: Topic[M], service: str) -> AsyncIterator[Msg]:
    # An existing durable silently keeps its old configuration: to change one, rename it.
    subscription = await store.jetstream.pull_subscribe(
        topic.subject("*"), service, topic.stream, ConsumerConfig(ack_wait=_ACK_SECONDS)
    )
    while True:
        try:
            [delivery] = await subscription.fetch(timeout=2)
        except OUTAGE as error:
            # An idle queue times out as well, and needs no pause.
            await asyncio.sleep(0 if isinstance(error, TimeoutError) else _RETRY_SECONDS)
        else:
            yield delivery
