"""Taking in tables: uploaded files, and the built-in ones."""

import asyncio
import io
import warnings
from collections.abc import AsyncIterator

import pandas as pd

from plainfit.errors import PlainfitError, PlainfitWarning
from plainfit.runtime.client import MAX_FILE_MIB
from plainfit.runtime.compute import Compute
from plainfit.runtime.tables import Tables
from plainfit.tables import builtin_tables, read_table
from plainfit.v1 import table_pb2 as pb

_MAX_NAME_LENGTH = 200


class Intake:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        # One file at a time, because catching warnings is not thread-safe.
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
        frame, notes = await self._reader(_read, content, name, first.options)
        return pb.AddTableResponse(table=await self._tables.add(name, frame), notes=notes)

    async def builtin(self) -> list[pb.Table]:
        if not self._builtin:
            self._builtin = [
                await self._tables.add(t.title, await asyncio.to_thread(t.load), t.target)
                for t in builtin_tables().values()
            ]
        return self._builtin


def _read(content: io.BytesIO, name: str, given: pb.ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PlainfitWarning)
        frame = read_table(
            content,
            name=name,
            encoding=given.encoding or "utf-8",
            separator=given.separator or None,
            decimal=given.decimal or None,
            header_line=given.header_line or None,
            sheet=given.sheet or None,
            missing=list(given.missing),
            text=list(given.text),
        )
    return frame, [str(w.message) for w in caught if w.category is PlainfitWarning]
