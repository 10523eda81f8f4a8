"""Searches in the store: a record that changes by compare-and-set, and its checkpoint."""

import asyncio
import secrets

from plainfit.runtime.buckets import Objects, Records
from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.events import Stored
from plainfit.runtime.recent import Recent
from plainfit.runtime.store import Store
from plainfit.search import Problem, Search
from plainfit.v1.search_pb2 import Front
from plainfit.v1.store_pb2 import Checkpoint, SearchRecord


class Searches:
    def __init__(self, records: Records[SearchRecord], checkpoints: Objects[Checkpoint]) -> None:
        self._records = records
        self._checkpoints = checkpoints
        # By checkpoint name, so that a search moved on by another worker is never mistaken.
        self._live: Recent[Search] = Recent(8)

    @classmethod
    async def open(cls, store: Store) -> "Searches":
        return cls(
            await store.records("searches", SearchRecord),
            await store.objects("checkpoints", Checkpoint),
        )

    async def record(self, search_id: str) -> Stored[SearchRecord]:
        return await self._records.get(search_id) or Stored(SearchRecord(), 0)

    async def resume(self, record: SearchRecord, problem: Problem) -> Search:
        """The search at the record's checkpoint. It is the caller's until committed."""
        return self._live.take(record.checkpoint) or await self.fork(record, problem, seed=None)

    async def fork(self, record: SearchRecord, problem: Problem, seed: int | None) -> Search:
        data = (await self._checkpoint(record)).search
        return await asyncio.to_thread(Search.restore, problem, data, seed=seed)

    async def front(self, record: SearchRecord) -> Front:
        return (await self._checkpoint(record)).front

    async def commit(
        self,
        search_id: str,
        before: Stored[SearchRecord],
        record: SearchRecord,
        saved: tuple[Search, Checkpoint] | None = None,
    ) -> None:
        """Does nothing if another worker has committed since `before`."""
        old = before.message.checkpoint
        record.step = before.message.step + 1
        record.checkpoint = f"{search_id}.{record.step}.{secrets.token_hex(4)}" if saved else old
        if saved:
            await self._checkpoints.put(record.checkpoint, saved[1])
        won = await self._records.replace(search_id, record, after=before.sequence)
        if saved and won:
            self._live.put(record.checkpoint, saved[0])
        if saved and (unused := old if won else record.checkpoint):
            await self._checkpoints.delete(unused)

    async def _checkpoint(self, record: SearchRecord) -> Checkpoint:
        checkpoint = await self._checkpoints.get(record.checkpoint)
        if checkpoint is None:
            # A newer commit has just replaced it, which the next attempt will see.
            raise UnavailableError.of("search service")
        return checkpoint
