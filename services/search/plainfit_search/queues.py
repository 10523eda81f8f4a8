"""The two work queues that all replicas share: one of turns, and one of last passes."""

from plainfit.runtime.store.connection import Store
from plainfit.runtime.store.consumers import backlog
from plainfit.runtime.store.topics import LAST_PASS_JOB, SEARCH_JOB, Topic
from plainfit.v1.events_pb2 import RunRequested
from plainfit.v1.store_pb2 import SearchJob

CONSUMER = "search"


class Queues:
    def __init__(self, store: Store) -> None:
        self._events = store.events
        self._store = store

    async def turn(self, run_id: str, step: int, cause: str = "") -> None:
        """Queues a turn, unless one was queued lately for the same step and cause."""
        job = SearchJob(run_id=run_id, step=step)
        await self._events.publish(SEARCH_JOB, run_id, job, once=f"{run_id}.{step}.{cause}")

    async def last_pass(self, run_id: str) -> None:
        await self._events.publish(LAST_PASS_JOB, run_id, SearchJob(run_id=run_id))

    async def shared(self, run: RunRequested, *, early: bool) -> None:
        """One job grows the archive and rivals for a whole study, unless one was queued lately."""
        job = SearchJob(run_id=run.run_id, rivals=True, early=early)
        if not run.participant_id:
            job.run.CopyFrom(run)
        once = f"{run.study_id or run.run_id}.{run.shared_search_id}.{early}.{job.HasField('run')}"
        await self._events.publish(LAST_PASS_JOB, run.run_id, job, once=once)

    async def again(self, queue: Topic[SearchJob], job: SearchJob, step: int) -> None:
        fresh = SearchJob()
        fresh.CopyFrom(job)
        fresh.step = step
        await self._events.publish(queue, job.run_id, fresh)

    async def waiting(self, queue: Topic[SearchJob]) -> int:
        """How many jobs no worker has taken yet."""
        return await backlog(self._store, queue, CONSUMER)
