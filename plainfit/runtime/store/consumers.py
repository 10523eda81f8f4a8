"""Loops that receive events and jobs. Replicas share a consumer, and anything may come twice."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from google.protobuf.message import DecodeError
from nats.aio.msg import Msg
from nats.js.api import ConsumerConfig
from nats.js.errors import NotFoundError

from plainfit.errors import PlainfitError
from plainfit.runtime import logs, metrics
from plainfit.runtime.errors import InternalError, UnavailableError
from plainfit.runtime.store.connection import OUTAGE, Store
from plainfit.runtime.store.streams import is_key
from plainfit.runtime.store.topics import M, Topic

_ACK_SECONDS = 4
_RETRY_SECONDS = 0.5
# A job that has failed, or taken its worker down, this many times is given up.
_MAX_ATTEMPTS = 5
_LONGEST_PAUSE_SECONDS = 60
# A header on a job that was put off: when it is due, in seconds since 1970.
_DUE = "Plainfit-Due"
_AWAY = (UnavailableError, *OUTAGE)

log = logging.getLogger(__name__)


class Later(Exception):
    """Raised by a job to be given again after a pause. That holds no worker, and is no failure."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


async def follow(
    store: Store, topic: Topic[M], service: str, handle: Callable[[M], Awaitable[None]]
) -> None:
    """Hands each event to `handle` until that succeeds or refuses it. Never returns."""

    async def attempt(delivery: Msg, event: M) -> str:
        attempts = delivery.metadata.num_delivered
        try:
            await handle(event)
        except _AWAY as error:
            log.warning("An event on %s has to wait: %r", topic.stream, error)
            await delivery.nak(delay=min(attempts * _RETRY_SECONDS, 5))
            return "postponed"
        except PlainfitError as error:
            log.warning("An event on %s was dropped: %s", topic.stream, error)
            return "dropped"
        except Exception:
            log.exception("An event on %s failed, at attempt %d", topic.stream, attempts)
            await delivery.nak(delay=min(attempts, _LONGEST_PAUSE_SECONDS))
            return "failed"
        return "done"

    await _consume(store, topic, service, attempt)


async def overhear(store: Store, topic: Topic[M], handle: Callable[[M], Awaitable[None]]) -> None:
    """For warming caches: every replica gets each event, and may miss some. Never returns."""
    subscription = await store.connection.subscribe(topic.subject(">"), pending_bytes_limit=2**22)
    async for delivery in subscription.messages:
        try:
            if (event := _read(topic, delivery)) is not None:
                await handle(event)
        except Exception:
            log.exception("An event on %s was passed over", topic.stream)


async def work(
    store: Store,
    queue: Topic[M],
    service: str,
    handle: Callable[[M], Awaitable[None]],
    give_up: Callable[[M, str], Awaitable[None]],
) -> None:
    """Does jobs one at a time, and has `give_up` record why one cannot be done. Never returns."""

    async def do(job: M, attempts: int) -> str:
        try:
            if attempts > _MAX_ATTEMPTS:
                raise InternalError.of(f"{service} service")
            await handle(job)
        except UnavailableError:
            raise
        except PlainfitError as error:
            log.warning("Gave up a job on %s: %s", queue.stream, error)
            await give_up(job, str(error))
            return "given up"
        return "done"

    async def put_off(delivery: Msg, seconds: float) -> None:
        """Queued afresh, so that it uses up no attempts and holds up no other job."""
        headers = {_DUE: str(time.time() + seconds)}
        while True:
            with suppress(*OUTAGE):
                await store.jetstream.publish(delivery.subject, delivery.data, headers=headers)
                return
            await asyncio.sleep(_RETRY_SECONDS)

    async def attempt(delivery: Msg, job: M) -> str:
        attempts = delivery.metadata.num_delivered
        if due := (delivery.headers or {}).get(_DUE):
            # Its first delivery only sets the server's timer.
            if attempts == 1 and (early := float(due) - time.time()) > 0:
                await delivery.nak(delay=early)
                return "postponed"
            attempts -= 1
        try:
            outcome = await do(job, attempts)
        except (Later, *_AWAY) as error:
            await put_off(delivery, error.seconds if isinstance(error, Later) else _RETRY_SECONDS)
            outcome = "postponed"
        except asyncio.CancelledError:
            # The service is stopping in good order, which is no fault of the job's.
            with suppress(*OUTAGE):
                async with asyncio.timeout(_RETRY_SECONDS):
                    await put_off(delivery, 0)
                    await store.hold.released(queue.stream)
                    await delivery.ack_sync()
            raise
        except Exception:
            log.exception("A job on %s failed, at attempt %d", queue.stream, attempts)
            # Past the limit, it is `give_up` that fails.
            if attempts <= 2 * _MAX_ATTEMPTS:
                await delivery.nak(delay=_RETRY_SECONDS)
                return "failed"
            outcome = "dropped"
        await store.hold.released(queue.stream)
        return outcome

    await _consume(store, queue, service, attempt)


async def backlog(store: Store, topic: Topic[M], service: str) -> int:
    """How many events or jobs no replica has taken yet. Those that were put off do not count."""
    return (await store.jetstream.consumer_info(topic.stream, service)).num_pending or 0


async def _consume(
    store: Store, topic: Topic[M], service: str, attempt: Callable[[Msg, M], Awaitable[str]]
) -> None:
    """`attempt` names the outcome. Unless it has handed the delivery back, that is then ended."""
    async for delivery in _deliveries(store, topic, service):
        metrics.BACKLOG.labels(topic.stream).set(delivery.metadata.num_pending)
        keeping = asyncio.create_task(_keep(delivery))
        try:
            # After an outage, the server simply delivers it again.
            with suppress(*OUTAGE), metrics.DELIVERY_SECONDS.labels(topic.stream).time():
                if (message := _read(topic, delivery)) is None:
                    log.warning("A malformed message on %s was dropped", topic.stream)
                    outcome = "malformed"
                else:
                    with logs.concerning(message):
                        outcome = await attempt(delivery, message)
                        log.debug("%s: %s", topic.stream, outcome)
                metrics.DELIVERIES.labels(topic.stream, outcome).inc()
                if not delivery.is_acked:
                    await delivery.ack()
        except asyncio.CancelledError:
            with suppress(*OUTAGE):
                await delivery.nak()
            raise
        finally:
            keeping.cancel()


def _read(topic: Topic[M], delivery: Msg) -> M | None:
    """None if it is malformed. Its ids will become parts of subjects, so they must suit that."""
    try:
        message = topic.message.FromString(delivery.data)
        float((delivery.headers or {}).get(_DUE, 0))
    except (DecodeError, ValueError):
        return None
    ids = [v for field, v in message.ListFields() if field.name.endswith("_id")]
    fit = ids and all(is_key(str(value)) for value in ids)
    return message if fit else None


async def _keep(delivery: Msg) -> None:
    while True:
        await asyncio.sleep(_ACK_SECONDS / 4)
        with suppress(*OUTAGE):
            await delivery.in_progress()


async def _deliveries(store: Store, topic: Topic[M], service: str) -> AsyncIterator[Msg]:
    await store.stream(topic)
    # Whatever was put off counts as unacknowledged, and the default limit on those is 1,000.
    config = ConsumerConfig(ack_wait=_ACK_SECONDS, max_ack_pending=-1)
    subscription, tidied_at = None, -1
    while True:
        try:
            # An existing durable silently keeps its old configuration: to change one, rename it.
            subscription = subscription or await store.jetstream.pull_subscribe(
                topic.subject(">"), service, topic.stream, config
            )
            [delivery] = await subscription.fetch(timeout=2)
        except TimeoutError:
            # There is nothing to do, as a rule.
            metrics.BACKLOG.labels(topic.stream).set(0)
            connections = store.connection.stats["reconnects"]
            if topic.keeps == "until done" and tidied_at != connections:
                with suppress(*OUTAGE):
                    tidied_at = connections if await _tidy(store, topic, service) else tidied_at
        except OUTAGE:
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            yield delivery


async def _tidy(store: Store, queue: Topic[M], service: str) -> bool:
    """A server that is killed may bring finished jobs back, and keep them undelivered for ever."""
    stream = await store.stream(queue)
    jobs = [job async for job in stream.messages()]
    info = await store.jetstream.consumer_info(queue.stream, service)
    delivered = [
        job for job in jobs if info.delivered and job.sequence <= info.delivered.stream_seq
    ]
    finished = [job for job in delivered if not await _is_put_off(store, queue, job.sequence)]
    # The server does not say which jobs are in hand, so only those put off may be.
    if info.num_ack_pending != len(delivered) - len(finished):
        return False
    for job in finished:
        await stream.remove(job.sequence)
    return True


async def _is_put_off(store: Store, queue: Topic[M], sequence: int) -> bool:
    with suppress(NotFoundError, ValueError):
        headers = (await store.jetstream.get_msg(queue.stream, sequence)).headers or {}
        return float(headers.get(_DUE, 0)) > time.time()
    return False
