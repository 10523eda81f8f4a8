"""Events and jobs that are malformed, fail, wait or come twice."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from plainfit import PlainfitError
from plainfit.runtime import erasure
from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.store import consumers
from plainfit.runtime.store.consumers import Later, follow, work
from plainfit.runtime.store.topics import PARTICIPANT_ERASED, Topic
from plainfit.v1.events_pb2 import FinishRequested as Note
from plainfit.v1.events_pb2 import ParticipantErased
from tests.support.nats_servers import opened, until

EVENTS = Topic("note", Note)
JOBS = Topic("job", Note, keeps="until done")
MALFORMED = [b"\xff\xff", b"", Note(run_id="two words").SerializeToString()]


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(consumers, "_RETRY_SECONDS", 0.05)


@asynccontextmanager
async def running(store, topic, run_ids, *loops):
    """Publishes the malformed messages and then one for each id, and runs the loops."""
    stream = await store.stream(topic)
    for data in MALFORMED:
        await stream.add(topic.subject("junk"), data)
    for run_id in run_ids:
        await store.events.publish(topic, run_id, Note(run_id=run_id))
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        yield
        async with asyncio.timeout(60):
            while True:
                info = await store.jetstream.consumer_info(topic.stream, "test")
                if not (info.num_pending or info.num_ack_pending):
                    break
                await asyncio.sleep(0.05)
        assert not any(task.done() for task in tasks)
    finally:
        for task in tasks:
            task.cancel()


async def test_no_event_holds_up_the_ones_behind_it(nats):
    seen = []

    async def handle(event):
        seen.append(event.run_id)
        first = seen.count(event.run_id) == 1
        if event.run_id == "refused":
            raise PlainfitError("No.")
        if first and event.run_id == "away":
            raise UnavailableError.of("peer")
        if first and event.run_id == "faulty":
            raise RuntimeError

    names = ["faulty", "away", "refused", "good"]
    async with (
        opened(nats) as store,
        running(store, EVENTS, names, follow(store, EVENTS, "test", handle)),
    ):
        await until(lambda: len(seen) == 6)
    assert sorted(seen) == ["away", "away", "faulty", "faulty", "good", "refused"]


async def test_a_job_that_keeps_failing_is_given_up_with_its_reason(nats):
    tried, reasons = [], {}

    async def handle(job):
        tried.append(job.run_id)
        if job.run_id != "good":
            raise PlainfitError("The table has gone.") if job.run_id == "refused" else KeyError

    async def give_up(job, reason):
        reasons[job.run_id] = reason
        if job.run_id == "hopeless":
            raise KeyError

    names = ["faulty", "hopeless", "refused", "good"]
    async with opened(nats) as store:
        async with running(store, JOBS, names, work(store, JOBS, "test", handle, give_up)):
            await until(lambda: len(reasons) == 3)
        assert await store.events.keys(JOBS) == []
    assert [tried.count(name) for name in names] == [5, 5, 1, 1]
    assert reasons["refused"] == "The table has gone."
    assert "Something went wrong in Plainfit's test service" in reasons["faulty"]


async def test_waiting_uses_up_no_attempts_and_holds_no_worker(nats):
    times = {"later": [], "away": [], "good": []}

    async def handle(job):
        times[job.run_id].append(time.time())
        if job.run_id != "good" and len(times[job.run_id]) < 8:
            raise Later(0.1) if job.run_id == "later" else UnavailableError.of("peer")

    async with (
        opened(nats) as store,
        running(store, JOBS, times, work(store, JOBS, "test", handle, None)),
    ):
        await until(lambda: len(times["later"]) == len(times["away"]) == 8)
    assert times["good"][0] < times["later"][1]
    assert times["later"][-1] - times["later"][0] >= 0.7


async def test_a_consumer_goes_on_after_the_server_is_killed(nats):
    seen = set()

    async def handle(event):
        if not seen:
            nats.kill()
            nats.start()
        seen.add(event.run_id)

    async with (
        opened(nats) as store,
        running(store, EVENTS, "abc", follow(store, EVENTS, "test", handle)),
    ):
        await until(lambda: seen == set("abc"))


async def test_a_finished_job_that_came_back_is_removed_while_others_are_put_off(nats):
    async def handle(job):
        if job.run_id == "later":
            raise Later(600)

    async with opened(nats) as store:
        # A stream that keeps what was acknowledged, as a queue may after its server was killed.
        await store.stream(Topic("job", Note))
        for run_id in ("finished", "later"):
            await store.events.publish(JOBS, run_id, Note(run_id=run_id))
        worker = asyncio.create_task(work(store, JOBS, "test", handle, None))
        async with asyncio.timeout(60):
            while await store.events.keys(JOBS) != ["later"]:
                await asyncio.sleep(0.05)
        worker.cancel()


async def test_orderly_stops_use_up_none_of_a_jobs_attempts(nats):
    starts = []

    async def handle(job):
        starts.append(job.run_id)
        await asyncio.sleep(600)

    async with opened(nats) as store:
        await store.stream(JOBS)
        await store.events.publish(JOBS, "long", Note(run_id="long"))
        for count in range(1, 13):
            worker = asyncio.create_task(work(store, JOBS, "test", handle, None))
            await until(lambda count=count: len(starts) == count)
            worker.cancel()
            await asyncio.wait([worker])
        assert len(await store.events.since(JOBS, "long", 0)) == 1


async def test_an_event_that_keeps_failing_is_never_dropped(nats, monkeypatch):
    monkeypatch.setattr(consumers, "_LONGEST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(consumers.log, "disabled", True)
    tries = []

    async def handle(event):
        tries.append(event)
        if len(tries) < 100:
            raise RuntimeError

    async with (
        opened(nats) as store,
        running(store, EVENTS, "a", follow(store, EVENTS, "test", handle)),
    ):
        await until(lambda: len(tries) == 100)


async def test_an_erasure_is_carried_out_though_its_delivery_was_refused(nats, monkeypatch):
    monkeypatch.setattr(erasure, "_SETTLE_SECONDS", 0)
    monkeypatch.setattr(erasure, "_CATCH_UP_SECONDS", 0.05)
    tries = []

    async def erase(doomed):
        tries.extend(doomed.run_ids)
        if len(tries) < 5:
            raise PlainfitError("Not now.")

    async with opened(nats) as store:
        event = ParticipantErased(participant_id="p", run_ids=["r"])
        await store.events.publish(PARTICIPANT_ERASED, "p", event)
        loops = erasure.erasure_loops(store, "search", forget=print, erase=erase)
        tasks = [asyncio.create_task(loop) for loop in loops]
        async with asyncio.timeout(60):
            while (await erasure.progress(store.events, ["p"])).confirmed_by != ["search"]:
                await asyncio.sleep(0.05)
        for task in tasks:
            task.cancel()
    assert len(tries) >= 6
