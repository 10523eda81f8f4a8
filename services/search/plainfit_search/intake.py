"""Taking in tables: uploaded files, and the built-in ones."""

import asyncio
import io
from collections.abc import AsyncIterator

from plainfit.errors import PlainfitError
from plainfit.runtime.compute import Compute
from plainfit.runtime.rpc.client import MAX_FILE_MIB
from plainfit.runtime.rpc.reading import options_from_wire
from plainfit.runtime.store.tables import Tables
from plainfit.tables import builtin_tables
from plainfit.tables.read import read_file
from plainfit.v1 import table_pb2 as pb

_MAX_NAME_LENGTH = 200


class Intake:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        # One file at a time, to bound the memory that reading takes.
        self._reader = Compute(low_priority=True)
        self._builtin: list[pb.Table] = []

    async def upload(self, parts: AsyncIterator[pb.AddTableRequest]) -> pb.AddTableResponse:
        first = await anext(parts, pb.AddTableRequest())
        name = first.name[:_MAX_NAME_LENGTH] or "the file"
        content = io.BytesIO()
        content.write(first.content)
        async for part in parts:
            content.write(part.content)
            if content.tell() > MAX_FILE_MIB * 2**20:
                raise PlainfitError(
                    f"{name} is past the limit of {MAX_FILE_MIB} MiB; keep fewer rows or columns."
                )
        content.seek(0)
        options = options_from_wire(name, first.options)
        file = await self._reader(read_file, content, options)
        table = await self._tables.add(name, file.table)
        return pb.AddTableResponse(table=table, notes=file.notes, sheets=file.sheets)

    async def builtin(self) -> list[pb.Table]:
        if not self._builtin:
            self._builtin = [
                await self._tables.add(t.title, await asyncio.to_thread(t.load), t.target)
                for t in builtin_tables().values()
            ]
        return self._builtin
