"""BackupService's call."""

import asyncio
import tempfile
from collections.abc import AsyncIterator

from plainfit.runtime.access import admits
from plainfit.runtime.access.grants import OWNER
from plainfit.runtime.store.backup.save import save
from plainfit.runtime.store.connection import Store
from plainfit.v1.backup_pb2 import BackUpRequest, BackUpResponse
from plainfit.v1.backup_pb2_grpc import BackupServiceServicer

_PART_BYTES = 1024 * 1024


class BackupServicer(BackupServiceServicer):
    def __init__(self, store: Store) -> None:
        self._store = store

    @admits(OWNER)
    async def BackUp(
        self, request: BackUpRequest, context: object
    ) -> AsyncIterator[BackUpResponse]:
        # By way of a file, so that a slow download does not prolong the hold on the store.
        with tempfile.TemporaryFile() as file:
            await save(self._store, file)
            file.seek(0)
            while part := await asyncio.to_thread(file.read, _PART_BYTES):
                yield BackUpResponse(content=part)
