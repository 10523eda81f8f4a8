"""Tables in the store. They are immutable, so any service may fetch one by its id."""

import asyncio
import io
from dataclasses import dataclass

import pandas as pd

from plainfit.runtime.erasure import check_not_being_deleted
from plainfit.runtime.errors import LimitError, NotFoundError
from plainfit.runtime.ids import derive_id
from plainfit.runtime.recent import Recent
from plainfit.runtime.store.buckets import Objects
from plainfit.runtime.store.connection import Store
from plainfit.runtime.store.events import Events
from plainfit.runtime.store.table_objects import TableObjects
from plainfit.tables import split_target
from plainfit.v1.common_pb2 import Task
from plainfit.v1.table_pb2 import Column, StoredTable, Table

# A description is sent whole, and must leave room in a reply.
_MAX_NAMES_MIB = 3


@dataclass(frozen=True)
class LoadedTable:
    description: Table
    frame: pd.DataFrame

    def split(self, task: Task, *, text_target: bool = False) -> tuple[pd.DataFrame, pd.Series]:
        """With the exposure among the inputs, and without the weights."""
        X, y = split_target(
            self.frame, task.target, list(task.inputs) or None, text_target=text_target
        )
        if task.exposure and task.exposure not in X:
            X[task.exposure] = split_target(
                self.frame, task.target, [task.exposure], text_target=True
            )[0].iloc[:, 0]
        return X.drop(columns=[task.weight] if task.weight in X else []), y


class Tables:
    def __init__(self, objects: Objects[StoredTable], events: Events) -> None:
        self._objects = objects
        self._events = events
        self._described: Recent[Table] = Recent(4096)
        self._loaded: Recent[LoadedTable] = Recent(3)

    @classmethod
    async def open(cls, store: Store) -> "Tables":
        return cls(await TableObjects.open(store), store.events)

    async def add(self, name: str, frame: pd.DataFrame, usual_target: str = "") -> Table:
        parquet = await asyncio.to_thread(lambda: frame.to_parquet(index=False))
        columns = [
            Column(name=str(column), numeric=pd.api.types.is_numeric_dtype(kind))
            for column, kind in frame.dtypes.items()
        ]
        table = Table(name=name, rows=len(frame), columns=columns, usual_target=usual_target)
        if table.ByteSize() > _MAX_NAMES_MIB * 2**20:
            raise LimitError(
                f"The names of {name}'s columns take over {_MAX_NAMES_MIB} MiB; shorten them."
            )
        table.table_id = derive_id(table, parquet)
        await check_not_being_deleted(self._events, table.table_id)
        # Read whole, so that adding a file again mends a damaged copy.
        if await self._objects.get(table.table_id) is None:
            await self._objects.put(table.table_id, StoredTable(table=table, parquet=parquet))
        return table

    async def check(self, table_id: str) -> None:
        """That it is still there, whatever a cache says."""
        if not await self._objects.has(table_id):
            raise _no_such_table()

    async def get(self, table_id: str) -> LoadedTable:
        await self.check(table_id)
        if (loaded := self._loaded.get(table_id)) is not None:
            return loaded
        if (stored := await self._objects.get(table_id)) is None:
            raise _no_such_table()
        frame = await asyncio.to_thread(lambda: pd.read_parquet(io.BytesIO(stored.parquet)))
        return self._loaded.put(table_id, LoadedTable(_description(stored), frame))

    async def all(self) -> list[tuple[int, Table]]:
        """Each with a number that is higher if it was added later."""
        found = []
        for table_id, written in (await self._objects.descriptions()).items():
            if not self._described.get(table_id) and (stored := await self._objects.get(table_id)):
                self._described.put(table_id, _description(stored))
            if table := self._described.get(table_id):
                table.stored_time.FromDatetime(written.time)
                found.append((written.sequence, table))
        return found

    async def delete(self, table_id: str) -> None:
        await self._objects.delete(table_id)

    def forget(self, table_id: str) -> None:
        self._loaded.take(table_id)
        self._described.take(table_id)


def _description(stored: StoredTable) -> Table:
    """A copy, because a part of a message keeps the whole of it in memory."""
    return Table.FromString(stored.table.SerializeToString())


def _no_such_table() -> NotFoundError:
    return NotFoundError("There is no such table here; add the file again.")
