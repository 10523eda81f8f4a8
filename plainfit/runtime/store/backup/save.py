"""Copies a live store as it was at one moment, which is what a crash would have left.

Removals are held back, so every stream only grows. The copy then takes what was stored up to one
time. Whatever a message depends on was stored before it, and so is in the copy too.
"""

import asyncio
from contextlib import closing
from datetime import datetime
from typing import IO

from plainfit.errors import PlainfitError
from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.store.backup.file import Writer
from plainfit.runtime.store.connection import FORMAT_STREAM, Store
from plainfit.runtime.store.hold import holding
from plainfit.runtime.store.streams import OUTAGE, Extent, extents
from plainfit.v1.backup_pb2 import BackupEntry, BackupHeader, BackupMessage, BackupStream

_ATTEMPTS = 3
_BATCH_BYTES = 1024 * 1024
# Workers wait for the queues and buckets, so those are let go first.
_ORDER = ("until done", "newest", "records", "objects", "all")


class _Changed(Exception):
    """Something was removed in spite of the hold."""


async def save(store: Store, file: IO[bytes]) -> None:
    for left in reversed(range(_ATTEMPTS)):
        file.seek(0)
        file.truncate()
        try:
            with closing(Writer(file)) as writer:
                return await _copy_store(store, writer)
        except _Changed:
            continue
        except OUTAGE:
            # A backup is thousands of calls, and a busy disk may hold up any one of them.
            if not left:
                raise
    raise UnavailableError("The store kept changing under the backup; try again in a moment.")


async def _copy_store(store: Store, writer: Writer) -> None:
    if not (held := {extent.layout.name for extent in await extents(store.connection)}):
        raise PlainfitError("This NATS holds no Plainfit data; check its address.")
    header = BackupHeader(store_format=await store.check_format())
    async with holding(store.connection, held):
        moment = max(extent.last_time for extent in await extents(store.connection))
        header.time.GetCurrentTime()
        writer.write([BackupEntry(header=header)])
        # Listed again, because one listing does not see all streams at the same instant.
        listed = await extents(store.connection)
        for extent in sorted(listed, key=lambda extent: _ORDER.index(extent.layout.keeps)):
            if extent.layout.name != FORMAT_STREAM:
                await _copy_stream(store, extent, moment, writer)
            held.discard(extent.layout.name)


async def _copy_stream(store: Store, extent: Extent, moment: datetime, writer: Writer) -> None:
    layout = extent.layout
    stream = BackupStream(name=layout.name, subjects=layout.subjects, keeps=layout.keeps)
    batch, size, seen = [BackupEntry(stream=stream)], 0, 0
    async for raw in (await store.ensure(layout)).messages():
        if raw.sequence > extent.last_sequence:
            break
        seen += 1
        if raw.time <= moment:
            message = BackupMessage(subject=raw.subject, sequence=raw.sequence, data=raw.data)
            batch.append(BackupEntry(message=message))
            size += message.ByteSize()
        if size > _BATCH_BYTES:
            await asyncio.to_thread(writer.write, batch)
            batch, size = [], 0
    await asyncio.to_thread(writer.write, batch)
    # The server itself drops superseded messages, which the services then make again.
    if seen != extent.messages and layout.keeps != "newest":
        raise _Changed
