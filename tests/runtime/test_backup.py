"""Backups of a store that is in use, and what a restore refuses."""

import asyncio
import gzip
import itertools
import os
import signal

import pytest
from google.protobuf.wrappers_pb2 import BytesValue, UInt64Value

from plainfit import PlainfitError
from plainfit.runtime.store.backup import restore as restoring
from plainfit.runtime.store.backup.file import Writer
from plainfit.runtime.store.backup.restore import check, restore
from plainfit.runtime.store.backup.save import save
from plainfit.runtime.store.connection import FORMAT_VERSION, Store
from plainfit.runtime.store.streams import CALL_SECONDS
from plainfit.runtime.store.topics import Topic
from plainfit.v1.backup_pb2 import BackupEntry
from tests.support.nats_servers import contents, nats_servers, opened

LOG = Topic("log", UInt64Value)
JOBS = Topic("job", UInt64Value, keeps="until done")


@pytest.fixture
def empty(tmp_path):
    with nats_servers(tmp_path / "empty") as servers:
        yield servers


async def back_up(servers, path):
    async with opened(servers, Store.connect) as store:
        with path.open("wb") as file:
            await save(store, file)
    return path


async def restore_into(servers, path):
    async with opened(servers, Store.connect) as store:
        await restore(store, path)


@pytest.fixture
def saved(nats, tmp_path):
    """A backup, with gaps at the start and in the middle of a log, and what it should hold."""

    async def fill():
        async with opened(nats) as store:
            await store.stream(LOG)
            await store.stream(JOBS)
            for number, key in enumerate(["gone", "a", "gone", "gone", "b", "a", "gone"]):
                await store.events.publish(LOG, key, UInt64Value(value=number))
            await store.events.erase(LOG, "gone")
            await store.events.publish(JOBS, "a", UInt64Value(value=7))
            records = await store.records("counts", UInt64Value)
            first = await records.get_or_create("a", UInt64Value(value=1))
            await records.replace("a", UInt64Value(), after=first.sequence)
            objects = await store.objects("blobs", BytesValue)
            await objects.put("large", BytesValue(value=os.urandom(1_500_000)))
            await store.jetstream.add_stream(name="SOMEONE_ELSES", subjects=["theirs"])
            await store.jetstream.publish("theirs", b"not ours to copy")
            return await back_up(nats, tmp_path / "backup"), await contents(store)

    return asyncio.run(fill())


async def test_a_round_trip_keeps_everything_and_the_logs_sequences(saved, empty):
    path, expected = saved
    # As if Plainfit had been started once, and not used.
    async with opened(empty):
        pass
    await restore_into(empty, path)

    async with opened(empty) as store:
        assert await contents(store) == expected
        assert [s.sequence for s in await store.events.since(LOG, "a", 0)] == [2, 6]
        assert await store.events.append(LOG, "a", UInt64Value(), after=6)
        records = await store.records("counts", UInt64Value)
        assert await records.replace("a", UInt64Value(), after=(await records.get("a")).sequence)
    assert b"not ours" not in gzip.decompress(path.read_bytes().partition(b"\n")[2])


async def test_a_backup_outlasts_a_server_that_stalls_for_longer_than_a_call(saved, nats, empty):
    path, expected = saved
    async with opened(nats, Store.connect) as store:
        server = nats.processes[0]
        server.send_signal(signal.SIGSTOP)
        asyncio.get_running_loop().call_later(CALL_SECONDS + 1, server.send_signal, signal.SIGCONT)
        with path.open("wb") as file:
            await save(store, file)
    await restore_into(empty, path)
    async with opened(empty) as store:
        assert await contents(store) == expected


async def test_a_backup_of_a_busy_store_shows_one_moment(nats, empty, tmp_path):
    async def keep_writing(store, key):
        """Each step writes a log entry, an object and a record, and then prunes the last object."""
        records = await store.records("counts", UInt64Value)
        objects = await store.objects("blobs", UInt64Value)
        for step in itertools.count(1):
            value, before = UInt64Value(value=step), await records.get(key)
            await store.events.publish(LOG, key, value)
            if key == "pruning":
                await objects.put(f"step{step}", value)
            await records.replace(key, value, after=before.sequence if before else 0)
            if key == "pruning":
                await objects.delete(f"step{step - 1}")
            await asyncio.sleep(0.02)

    keys = ["pruning", "a", "b", "c"]
    async with opened(nats) as store:
        await store.stream(LOG)
        writers = [asyncio.create_task(keep_writing(store, key)) for key in keys]
        while len(await store.events.since(LOG, "pruning", 0)) < 5:
            await asyncio.sleep(0.05)
        path = await back_up(nats, tmp_path / "backup")
        assert all(writer.cancel() for writer in writers)
    await restore_into(empty, path)

    async with opened(empty) as store:
        records = await store.records("counts", UInt64Value)
        steps = {key: (await records.get(key)).message.value for key in keys}
        for key, step in steps.items():
            assert (await store.events.last(LOG, key)).message.value - step in (0, 1)
        assert await (await store.objects("blobs", UInt64Value)).get(f"step{steps['pruning']}")


async def test_a_store_with_data_or_with_services_is_not_restored_into(saved, nats, empty):
    path, expected = saved
    with pytest.raises(PlainfitError, match="already holds"):
        await restore_into(nats, path)
    async with opened(nats) as store:
        assert await contents(store) == expected
    async with opened(empty):
        with pytest.raises(PlainfitError, match="stop them"):
            await restore_into(empty, path)


async def test_a_broken_off_restore_keeps_services_out_and_can_be_repeated(
    saved, empty, monkeypatch
):
    path, expected = saved
    fill = restoring._fill

    async def break_off(store, entries):
        await fill(store, itertools.islice(entries, 12))
        raise TimeoutError

    with monkeypatch.context() as patch, pytest.raises(TimeoutError):
        patch.setattr(restoring, "_fill", break_off)
        await restore_into(empty, path)
    with pytest.raises(PlainfitError, match="restore into this store has not ended"):
        await Store.open(empty.settings)

    await restore_into(empty, path)
    async with opened(empty) as store:
        assert (await contents(store)).keys() == expected.keys()
        assert [s.sequence for s in await store.events.since(LOG, "a", 0)] == [2, 6]


def test_a_bad_file_is_refused_with_its_fault(saved):
    path, _ = saved
    whole = path.read_bytes()
    flipped = whole[:900_000] + bytes([whole[900_000] ^ 1]) + whole[900_001:]
    for content, fault in [
        (b"", "is not a backup"),
        (b"dose,height\n1,2\n", "is not a backup"),
        (whole[:18], "damaged or cut short"),
        (whole[:-1], "damaged or cut short"),
        (whole[: len(whole) // 2], "damaged or cut short"),
        (flipped, "damaged or cut short"),
        (whole.replace(b"backup 1", b"backup 2", 1), "newer Plainfit"),
    ]:
        path.write_bytes(content)
        with pytest.raises(PlainfitError, match=fault):
            check(path)

    with path.open("wb") as file:
        writer = Writer(file)
        writer.write([BackupEntry(header={"store_format": FORMAT_VERSION + 1})])
        writer.close()
    with pytest.raises(PlainfitError, match="newer Plainfit"):
        check(path)
