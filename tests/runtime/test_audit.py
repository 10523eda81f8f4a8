"""What a file that was cut short has cost is told apart from what was erased."""

import asyncio
import os

import pytest
from google.protobuf.wrappers_pb2 import BytesValue

from plainfit.runtime.store import audit, topics
from plainfit.runtime.store.answer_log import AnswerLog, AnswerLogs
from plainfit.runtime.store.audit import Auditor
from plainfit.runtime.store.consumers import follow
from plainfit.runtime.store.ledger import bits
from plainfit.runtime.store.streams import ask, extents
from plainfit.v1.events_pb2 import Preference, RunRequested, TasteUpdated
from tests.support.nats_servers import opened, until

NOTE = BytesValue(value=b"x" * 100)


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(audit, "_SECOND_LOOK_SECONDS", 0)


def cut(nats, stream, share, how, files="msgs/*.blk"):
    """Stops the server that way, and starts it again on a share of the stream's newest file."""
    getattr(nats.processes[0], how)()
    nats.processes[0].wait()
    file = max(nats.folders[0].glob(f"**/{stream}/{files}"), key=lambda f: f.name.zfill(12))
    os.truncate(file, int(file.stat().st_size * share))
    nats.start()


async def losses(store):
    """Found by several services that start together."""
    await asyncio.gather(*(Auditor(store).audit() for _ in range(3)))
    return list((await store.ledger.read()).losses)


async def publish(store, key, count):
    for _ in range(count):
        await store.events.publish(topics.PREFERENCE, key, Preference(run_id=key, taste_id=key))


@pytest.mark.parametrize("how", ["terminate", "kill"])
@pytest.mark.parametrize(("share", "lost"), [(0.65, 4), (0, 10)])
async def test_a_logs_loss_is_counted_once_and_its_consumer_goes_on(nats, how, share, lost):
    seen = []

    async def note(entry):
        seen.append(entry.run_id)

    async with opened(nats) as store:
        following = asyncio.create_task(follow(store, topics.PREFERENCE, "reader", note))
        assert await losses(store) == []
        await publish(store, "old", 10)
        await until(lambda: len(seen) == 10)
        await Auditor(store).mark()
        following.cancel()
    cut(nats, "PREFERENCE", share, how)

    async with opened(nats) as store:
        said = [f"at least {lost} of the messages in PREFERENCE"]
        assert await losses(store) == said
        await publish(store, "new", 1)
        following = asyncio.create_task(follow(store, topics.PREFERENCE, "reader", note))
        await until(lambda: "new" in seen)
        following.cancel()
        assert await losses(store) == said


async def test_a_loss_that_another_service_saw_in_part_is_told_once(nats):
    async with opened(nats) as store:
        assert await losses(store) == []
        await publish(store, "old", 10)
        await Auditor(store).mark()
    cut(nats, "PREFERENCE", 0, "terminate")

    class Partial(Auditor):
        async def _missing(self, layout):
            return await super()._missing(layout) & ~0b1100

    class Overtaken(Auditor):
        async def _mend_logs(self, since):
            await Partial(store).audit()
            return []

    async with opened(nats) as store:
        await Overtaken(store).audit()
        told = (await store.ledger.read()).losses
        assert list(told) == ["at least 10 of the messages in PREFERENCE"]


async def lose_unmarked_answers(nats, store):
    """The ledger has not noted them, so the taste that was learned is their only trace."""
    assert await losses(store) == []
    await store.events.publish(topics.RUN_REQUESTED, "a", RunRequested(run_id="a", taste_id="a"))
    await publish(store, "a", 2)
    await store.events.publish(topics.TASTE_UPDATED, "a", TasteUpdated(run_id="a", version=2))
    cut(nats, "PREFERENCE", 0, "kill")
    await until(lambda: store.connection.stats["reconnects"])
    return ["2 of the 2 answers, skips and undos of run a"]


async def test_a_mark_that_waited_out_the_outage_hides_no_lost_answers(nats):
    async with opened(nats) as store:
        said = await lose_unmarked_answers(nats, store)
        await Auditor(store).mark()
        assert await losses(store) == said


@pytest.mark.parametrize("has_mended", [False, True])
async def test_an_audit_that_was_cut_short_hides_no_lost_answers(nats, has_mended):
    class CutShort(Auditor):
        async def _mend_logs(self, since):
            if has_mended:
                await super()._mend_logs(since)
            raise TimeoutError

    async with opened(nats) as store:
        said = await lose_unmarked_answers(nats, store)
        with pytest.raises(TimeoutError):
            await CutShort(store).audit()
        assert await losses(store) == said


@pytest.mark.parametrize("stream", ["KV_notes", "OBJ_notes"])
async def test_what_is_erased_or_replaced_is_no_loss_but_a_buckets_end_is(nats, stream):
    async with opened(nats) as store:
        records = await store.records("notes", BytesValue)
        objects = await store.objects("notes", BytesValue)
        assert await losses(store) == []
        for key in ("stays", "goes", "last"):
            old = await records.get_or_create(key, NOTE)
            await records.replace(key, NOTE, after=old.sequence)
            await objects.put(key, NOTE)
            await publish(store, key, 2)
            if key == "goes":
                await records.delete(key)
                await objects.delete(key)
                await store.events.erase(topics.PREFERENCE, key)
                assert await losses(store) == []
        await Auditor(store).mark()
    cut(nats, stream, 0.9, "terminate")
    async with opened(nats) as store:
        assert await losses(store) == [f"at least 1 of the messages in {stream}"]


async def test_the_answers_after_a_lost_one_still_count(nats):
    pair = {"first": {"json": "1"}, "second": {"json": "2"}}
    async with opened(nats) as store:
        logs, log = AnswerLogs(store.events), AnswerLog()
        for _ in range(4):
            log = await logs.append(
                log, Preference(taste_id="a", given={"pair": pair, "choice": 1})
            )
        await store.named("PREFERENCE").remove(2)
        read = await AnswerLogs(store.events).read("a")
    assert [entry.version for entry in read.standing_entries()] == [1, 3, 4]


async def test_a_consumer_whose_own_file_is_cut_starts_again(nats):
    async with opened(nats) as store:
        if store.connection.connected_server_version.minor > 10:
            pytest.skip("this server refuses the consumer until its folder is deleted")
        await publish(store, "old", 1)
        reader = await store.jetstream.pull_subscribe("", "reader", "PREFERENCE")
        await (await reader.fetch())[0].ack_sync()
    cut(nats, "PREFERENCE", 0.5, "terminate", "obs/reader/o.dat")
    async with opened(nats) as store:
        assert await losses(store) == []
        reader = await store.jetstream.pull_subscribe("", "reader", "PREFERENCE")
        assert (await reader.fetch())[0].metadata.sequence.stream == 1


@pytest.mark.parametrize("how", ["deleted by the server", "on an empty folder"])
async def test_streams_that_vanish_with_the_ledger_are_told(nats, how):
    async with opened(nats) as store:
        await publish(store, "old", 3)
        await (auditor := Auditor(store)).audit()
        if how == "on an empty folder":
            nats.kill()
            (nats.folders[0] / "store").rename(nats.folders[0] / "moved")
            nats.start()
        else:
            for extent in await extents(store.connection):
                await ask(store.connection, f"STREAM.DELETE.{extent.layout.name}")
        await asyncio.wait_for(auditor.keep_watch(), 30)
    async with opened(nats) as store:
        assert await losses(store) == ["the whole of PREFERENCE"]


@pytest.mark.parametrize("sequences", [[], [0], [9, 7, 8, 9, 4000]])
def test_a_set_of_sequences_has_just_their_bits(sequences):
    assert bits(sequences) == sum(2**sequence for sequence in set(sequences))
