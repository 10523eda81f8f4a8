"""Gives runs their turns, from a work queue that all replicas share.

A job that commits queues another for the new step, even if it put the run to sleep. That one looks
at the taste again, so an answer that came during the turn is never missed.
"""

import asyncio

from plainfit.runtime import topics
from plainfit.runtime.compute import Compute
from plainfit.runtime.events import Events, Stored
from plainfit.runtime.runs import RequestedRuns
from plainfit.runtime.scorer import RemoteScorer
from plainfit.search import Problem, Search
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import FinishRequested, RunFinished, RunRequested, TasteUpdated
from plainfit.v1.store_pb2 import SearchJob, SearchRecord
from plainfit_search.problems import Problems
from plainfit_search.schedule import Need, has_front, need
from plainfit_search.searches import Searches
from plainfit_search.turns import Turn, last_pass_turn, shared_turn, steered_turn


class Worker:
    def __init__(
        self,
        events: Events,
        problems: Problems,
        searches: Searches,
        estimator: EstimatorServiceStub,
    ) -> None:
        self._events = events
        self._problems = problems
        self._searches = searches
        self._estimator = estimator
        self._runs = RequestedRuns(events)
        self._compute = Compute(low_priority=True)

    async def wake(self, event: RunRequested | TasteUpdated | FinishRequested) -> None:
        step = (await self._searches.record(event.run_id)).message.step
        job = SearchJob(run_id=event.run_id, step=step)
        await self._events.publish(topics.SEARCH_JOB, job.run_id, job)

    async def do(self, job: SearchJob) -> None:
        run_id = job.run_id
        state = await self._searches.record(run_id)
        await self._announce(run_id, state.message)
        # An older job does no work, but its worker may have died before queueing the next.
        if job.step >= state.message.step:
            if (done := await self._take_turn(run_id, state)) is Need.NOTHING:
                return
            state = await self._searches.record(run_id)
            # Someone is waiting for a last pass, so it keeps the worker to its end.
            while done is Need.LAST_PASS:
                done = await self._take_turn(run_id, state)
                state = await self._searches.record(run_id)
            await self._announce(run_id, state.message)
        job = SearchJob(run_id=run_id, step=state.message.step)
        await self._events.publish(topics.SEARCH_JOB, run_id, job, once=f"{run_id}.{job.step}")

    async def give_up(self, job: SearchJob, reason: str) -> None:
        while not (before := await self._searches.record(job.run_id)).message.failure:
            await self._searches.commit(job.run_id, before, SearchRecord(failure=reason))
        await self._announce(job.run_id, before.message)

    async def _take_turn(self, run_id: str, before: Stored[SearchRecord]) -> Need:
        """Gives the run one turn of what it needs, and says what that was."""
        run, record = await self._runs.get(run_id), before.message
        taste, finish = await asyncio.gather(
            self._events.last(topics.TASTE_UPDATED, run.taste_id),
            self._events.last(topics.FINISH_REQUESTED, run_id),
        )
        taste_version = taste.message.version if taste else 0
        finish_version = finish.message.taste_version if finish else None
        needed = need(record, taste_version, finish_version)
        if needed is Need.NOTHING:
            return needed

        problem = (await self._problems.get(run.plan)).problem
        if record.checkpoint:
            search = await self._searches.resume(record, problem)
        elif (shared := await self._searches.record(run.shared_search_id)).message.asleep:
            search = await self._searches.fork(shared.message, problem, run.plan.task.seed + 1)
        else:
            # Until the shared search is complete, the runs that wait for it lend it their turns.
            await self._advance_shared(run, shared, problem)
            await self._searches.commit(run_id, before, SearchRecord())
            return needed

        version = max(record.taste_version, taste_version, finish_version or 0)
        scorer = RemoteScorer(self._estimator, run_id, version)
        if needed is Need.LAST_PASS:
            turn = await self._compute(last_pass_turn, search, record, scorer, problem)
        else:
            turn = await self._compute(steered_turn, search, record, scorer)
        await self._save(run_id, before, search, turn)
        return needed

    async def _advance_shared(
        self, run: RunRequested, before: Stored[SearchRecord], problem: Problem
    ) -> None:
        if before.message.checkpoint:
            search = await self._searches.resume(before.message, problem)
        else:
            search = await self._compute(Search, problem, seed=run.plan.task.seed)
        turn = await self._compute(shared_turn, search, before.message)
        await self._save(run.shared_search_id, before, search, turn)

    async def _save(
        self, search_id: str, before: Stored[SearchRecord], search: Search, turn: Turn
    ) -> None:
        # Published first, so that a crash cannot leave a search without a population.
        turn.population.search_id = search_id
        await self._events.publish(topics.POPULATION, search_id, turn.population)
        await self._searches.commit(search_id, before, turn.record, (search, turn.checkpoint))

    async def _announce(self, run_id: str, record: SearchRecord) -> None:
        if record.failure or has_front(record):
            event = RunFinished(
                run_id=run_id, taste_version=record.taste_version, failure=record.failure
            )
            await self._events.advance(topics.RUN_FINISHED, run_id, event, by=_finality)


def _finality(event: RunFinished) -> int:
    """A failure comes after every taste version."""
    return 2**32 if event.failure else event.taste_version
