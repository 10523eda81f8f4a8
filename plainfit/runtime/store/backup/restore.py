"""Fills an empty store from a backup."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from plainfit.errors import PlainfitError
from plainfit.runtime.store import ledger
from plainfit.runtime.store.backup.file import read_entries
from plainfit.runtime.store.connection import (
    FORMAT_BUCKET,
    FORMAT_KEY,
    FORMAT_STREAM,
    RESTORING,
    Store,
)
from plainfit.runtime.store.hold import is_in_use
from plainfit.runtime.store.streams import Keeps, Layout, ask, extents
from plainfit.v1.backup_pb2 import BackupEntry, BackupHeader
from plainfit.v1.store_pb2 import StoreFormat


def check(path: Path) -> None:
    """Reads it to the end, so that a damaged file is refused before anything is changed."""
    deque(read_entries(path), maxlen=0)


async def restore(store: Store, path: Path) -> BackupHeader:
    """Until it has ended, no service starts on the store, and it may be run again."""
    if await is_in_use(store.connection):
        raise PlainfitError("Plainfit's services are using this NATS; stop them, and restore then.")
    entries = read_entries(path)
    header = next(entries).header
    restored = StoreFormat(version=header.store_format)
    formats = await store.records(FORMAT_BUCKET, StoreFormat)
    found = [e for e in await extents(store.connection) if e.layout.name != FORMAT_STREAM]
    # A deployment that was only started and looked at has the example tables. Those may stay.
    others = [extent for extent in found if extent.layout.keeps != "objects"]
    if any(extent.messages for extent in others) and not await formats.get(RESTORING):
        raise PlainfitError(
            "This deployment already holds runs or studies; restore into an empty one, "
            "such as a new folder named with --data-dir."
        )
    await formats.get_or_create(RESTORING, restored)
    for extent in others:
        # Their sequences must start from 1 again, and their consumers with them.
        await ask(store.connection, f"STREAM.DELETE.{extent.layout.name}")
    await _fill(store, entries)
    await formats.delete(ledger.KEY)
    await formats.delete(FORMAT_KEY)
    await formats.get_or_create(FORMAT_KEY, restored)
    await formats.delete(RESTORING)
    return header


async def _fill(store: Store, entries: Iterator[BackupEntry]) -> None:
    for entry in entries:
        if entry.HasField("stream"):
            saved = entry.stream
            layout = Layout(saved.name, tuple(saved.subjects), cast(Keeps, saved.keeps))
            stream, last = await store.ensure(layout), 0
        elif layout.keeps == "all":
            if entry.message.sequence > last + 1:
                # Log entries name one another by sequence, so the gaps of erasures must stay.
                await stream.skip_to(layout, entry.message.sequence - 1)
            last = entry.message.sequence
            if await stream.add(entry.message.subject, entry.message.data) != last:
                raise PlainfitError(
                    "Something else is writing to this NATS; stop it, and restore again."
                )
        else:
            await stream.add(entry.message.subject, entry.message.data)
