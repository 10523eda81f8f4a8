"""Stored tables, of which any with equal cells share one copy.

In the bucket `cells`, a content's hash names that copy, and an empty object named
`<table>.<hash>` is a table's claim on it. A table of store format 1 holds its own cells.
"""

from plainfit.runtime.ids import derive_id
from plainfit.runtime.store.buckets import Objects
from plainfit.runtime.store.connection import Store
from plainfit.runtime.store.streams import Stream
from plainfit.v1.table_pb2 import StoredTable

_BUCKET = "tables"


class TableObjects(Objects[StoredTable]):
    def __init__(self, stream: Stream, cells: Objects[StoredTable]) -> None:
        super().__init__(_BUCKET, stream, StoredTable)
        self._cells = cells

    @classmethod
    async def open(cls, store: Store) -> "TableObjects":
        stream = await store.ensure(cls.layout(_BUCKET))
        return cls(stream, await store.objects("cells", StoredTable))

    async def get(self, name: str) -> StoredTable | None:
        stored = await super().get(name)
        if stored is None or stored.parquet:
            return stored
        content = await self._claimed(name)
        cells = await self._cells.get(content) if content else None
        return StoredTable(table=stored.table, parquet=cells.parquet) if cells else None

    async def put(self, name: str, message: StoredTable) -> None:
        content = derive_id(message.parquet)
        # The claim comes first, or a deletion would take the new cells for unwanted.
        await self._cells.put(f"{name}.{content}", StoredTable())
        if await self._cells.get(content) is None:
            await self._cells.put(content, StoredTable(parquet=message.parquet))
        await super().put(name, StoredTable(table=message.table))

    async def delete(self, name: str) -> None:
        """With all cells that no table claims, so that repeating a cut-off deletion ends it."""
        await super().delete(name)
        for claim in await self._cells.names(name):
            await self._cells.delete(claim)
        names = await self._cells.names()
        claimed = {claim.partition(".")[2] for claim in names}
        for content in names:
            if "." not in content and content not in claimed:
                await self._cells.delete(content)

    async def _claimed(self, name: str) -> str | None:
        return next((claim.partition(".")[2] for claim in await self._cells.names(name)), None)
