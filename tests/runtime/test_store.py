"""Records, objects and events: what is kept, and what is really gone."""

import asyncio
import os
import sys

import psutil
import pytest
from google.protobuf.wrappers_pb2 import BytesValue

from plainfit import PlainfitError
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.store import connection
from plainfit.runtime.store.connection import Store
from plainfit.runtime.store.streams import ask, extents
from plainfit.runtime.store.topics import POPULATION, Topic
from plainfit.v1.events_pb2 import Population
from tests.support.nats_servers import opened, until

NOTES = Topic("note", BytesValue)


def note(text):
    return BytesValue(value=text)


async def test_of_concurrent_changes_to_a_record_one_wins(nats):
    async with opened(nats) as store:
        records = await store.records("notes", BytesValue)
        first = await records.get_or_create("key", note(b""))
        tries = [records.replace("key", note(b"%d" % i), after=first.sequence) for i in range(20)]
        won = await asyncio.gather(*tries)
        assert sum(won) == 1
        assert (await records.get("key")).message == note(b"%d" % won.index(True))


async def test_what_is_deleted_or_replaced_leaves_no_bytes_and_no_marker(nats):
    async with opened(nats) as store:
        records = await store.records("notes", BytesValue)
        objects = await store.objects("notes", BytesValue)
        await store.stream(NOTES)
        for key in ("stays", "goes"):
            old = await records.get_or_create(key, note(b"replaced"))
            await records.replace(key, note(f"record that {key}".encode()), after=old.sequence)
            await objects.put(key, note(f"object that {key}".encode() * 40_000))
            await store.events.publish(NOTES, key, note(f"event that {key}".encode()))

        await asyncio.gather(records.delete("goes"), records.delete("goes"), objects.delete("goes"))
        await store.events.erase(NOTES, "goes")
        nats.kill()
        on_disk = nats.stored_bytes()
        nats.start()

    assert b"goes" not in on_disk and b"replaced" not in on_disk
    assert all(b"%s that stays" % kind in on_disk for kind in (b"record", b"object", b"event"))
    async with opened(nats) as store:
        records = await store.records("notes", BytesValue)
        objects = await store.objects("notes", BytesValue)
        assert await records.keys() == await objects.names() == ["stays"]
        assert await store.events.keys(NOTES) == ["stays"]
        assert await records.replace("goes", note(b"again"), after=0)


async def test_a_record_that_changes_often_does_not_fill_the_disk(nats):
    """As checkpoints do: one run after another, each leaving its last."""
    async with opened(nats) as store:
        records = await store.records("notes", BytesValue)
        for run in range(10):
            for _ in range(30):
                before = await records.get(f"run{run}")
                after = before.sequence if before else 0
                assert await records.replace(f"run{run}", note(os.urandom(200_000)), after=after)
        held = {e.layout.name: e.messages for e in await extents(store.connection)}
    assert held["KV_notes"] == 10
    # Of the 60 MB that were stored, 2 MB stand.
    assert len(nats.stored_bytes()) < 3e6
    if sys.platform == "linux":
        # Each was written, sent back in base64 and overwritten, and no neighbour was rewritten.
        assert psutil.Process(nats.processes[0].pid).io_counters().write_chars < 3.5 * 60e6


async def test_standard_clients_read_the_buckets(nats):
    large = note(os.urandom(700_000))
    async with opened(nats) as store:
        await (await store.records("notes", BytesValue)).replace("a.b", note(b"x"), after=0)
        objects = await store.objects("notes", BytesValue)
        await objects.put("a.b", large)
        await objects.put("empty", note(b""))
        assert await objects.get("a.b") == large
        assert await objects.get("empty") == note(b"")
        assert await objects.names("a") == ["a.b"]

        entry = await (await store.jetstream.key_value("notes")).get("a.b")
        assert entry.value == note(b"x").SerializeToString()
        found = await (await store.jetstream.object_store("notes")).get("a.b")
        assert found.data == large.SerializeToString()


@pytest.mark.parametrize("key", ["", "*", ">", "a b", "a..b", "a\r\nPING", "größe"])
async def test_text_that_is_no_key_names_nothing(nats, key):
    async with opened(nats) as store:
        records = await store.records("notes", BytesValue)
        await records.replace("kept", note(b"x"), after=0)
        await store.stream(NOTES)
        await store.events.publish(NOTES, "kept", note(b"x"))
        assert await records.get(key) is await store.events.last(NOTES, key) is None
        for change in (records.delete(key), store.events.erase(NOTES, key)):
            with pytest.raises(NotFoundError):
                await change
        assert await records.keys() == await store.events.keys(NOTES) == ["kept"]


async def test_a_malformed_message_hides_no_other(nats):
    async with opened(nats) as store:
        stream = await store.stream(NOTES)
        for text in (b"first", b"second"):
            await store.events.publish(NOTES, "key", note(text))
            await stream.add(NOTES.subject("key"), b"\xff\xff")
        found = await store.events.since(NOTES, "key", 0)
        assert [stored.message.value for stored in found] == [b"first", b"", b"second", b""]
        last = await store.events.last(NOTES, "key")
        assert last.message.value == b"second"
        assert await store.events.append(NOTES, "key", note(b"third"), after=last.sequence)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"nats_token": "a_token_that_is_not_the_one"}, "NATS refused the token"),
        ({"nats_replicas": 3}, "NATS is a single server"),
    ],
)
async def test_a_wrong_setting_is_named(nats, monkeypatch, wrong, message):
    async with opened(nats, Store.connect):
        monkeypatch.setattr(connection, "_CONNECT_SECONDS", 2)
    with pytest.raises(PlainfitError, match=message):
        await Store.open(type(nats.settings)(**nats.settings.model_dump() | wrong))


async def test_a_refusal_is_named_though_later_attempts_get_no_answer(nats, monkeypatch, caplog):
    async with opened(nats, Store.connect):
        monkeypatch.setattr(connection, "_CONNECT_SECONDS", 4)
    wrong = nats.settings.model_dump() | {"nats_token": "a_token_that_is_not_the_one"}
    opening = asyncio.create_task(Store.open(type(nats.settings)(**wrong)))
    await until(lambda: "Authorization Violation" in caplog.text)
    nats.kill()
    with pytest.raises(PlainfitError, match="NATS refused the token"):
        await opening


async def test_what_a_newer_message_replaces_leaves_the_disk_also_in_an_older_store(nats, tmp_path):
    async with opened(nats) as store:
        config = (await ask(store.connection, "STREAM.INFO.POPULATION"))["config"]
        older = config | {"max_msgs_per_subject": 1}
        await ask(store.connection, "STREAM.UPDATE.POPULATION", **older)
    async with opened(nats) as store:
        for text in ("replaced formula", "newest formula"):
            population = Population(search_id="a", formulas=[{"json": text}])
            await store.events.publish(POPULATION, "a", population)
        assert [each.message for each in await store.events.since(POPULATION, "a", 0)] == [
            population
        ]
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*.blk"))
    assert (b"replaced formula" in stored, b"newest formula" in stored) == (False, True)
