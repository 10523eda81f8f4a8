"""Searches in the store: a record that changes by compare-and-set, and a population."""

import lzma
from dataclasses import dataclass

from plainfit.problem.dataset import SAMPLE_ROWS
from plainfit.runtime.recent import Recent
from plainfit.runtime.store import topics
from plainfit.runtime.store.buckets import Records
from plainfit.runtime.store.connection import Store
from plainfit.runtime.store.events import Events, Stored
from plainfit.search.protocol import Engine
from plainfit.v1.events_pb2 import Population
from plainfit.v1.search_pb2 import Front
from plainfit.v1.store_pb2 import SearchRecord
from plainfit_search.problems import Prepared

# For the engines that are kept between turns, which spares restoring them.
_MEMORY = 800 * 2**20
_ENGINE_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Turn:
    """What a turn leaves to be stored."""

    record: SearchRecord
    population: Population | None = None


def pack_front(front: Front) -> bytes:
    # Each entry repeats its columns' levels, at distances that zlib's window cannot span.
    return lzma.compress(front.SerializeToString(), preset=1)


def unpack_front(packed: bytes) -> Front:
    return Front.FromString(lzma.decompress(packed))


class Searches:
    def __init__(self, records: Records[SearchRecord], events: Events) -> None:
        self._records = records
        self._events = events
        self._live: Recent[tuple[int, Engine]] = Recent(_MEMORY, seconds=120)

    @classmethod
    async def open(cls, store: Store) -> "Searches":
        return cls(await store.records("searches", SearchRecord), store.events)

    async def record(self, search_id: str) -> Stored[SearchRecord]:
        return await self._records.get(search_id) or Stored(SearchRecord(), 0)

    async def ids(self) -> list[str]:
        return await self._records.keys()

    async def commit(self, search_id: str, before: Stored[SearchRecord], turn: Turn) -> bool:
        """False if another worker has committed since `before`, whose record then stands."""
        record = turn.record
        record.step = before.message.step + 1
        record.time.GetCurrentTime()
        if turn.population:
            # Published first, so that a crash cannot leave a search without a population.
            turn.population.search_id = search_id
            await self._events.publish(topics.POPULATION, search_id, turn.population)
        return await self._records.replace(search_id, record, after=before.sequence)

    def keep(self, search_id: str, step: int, engine: Engine, prepared: Prepared) -> None:
        """Keeps an engine that was committed at that step, for its next turn."""
        problem = prepared.problem
        pool = 8 * min(len(problem.train), SAMPLE_ROWS) * (len(problem.inputs.leaves) + 200)
        size = (_ENGINE_BYTES + pool) * len(prepared.analysis.parts)
        # It counts its table too, which it holds in memory for as long as it is kept.
        self._live.put(search_id, (step, engine), size + prepared.table_bytes)

    def take(self, search_id: str, step: int) -> Engine | None:
        """The kept engine, unless another replica has moved the search on."""
        kept = self._live.take(search_id)
        return kept[1] if kept and kept[0] == step else None

    def forget(self, search_id: str) -> None:
        self._live.take(search_id)

    async def erase(self, run_id: str) -> None:
        self.forget(run_id)
        await self._records.delete(run_id)
        await self._events.erase(topics.POPULATION, run_id)
        await self._events.erase(topics.RUN_FINISHED, run_id)
