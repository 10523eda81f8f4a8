"""Turns events into jobs, and gives each job's run what it needs.

A job that commits queues another for the new step, even if it put the run to sleep. That one looks
at the taste again, so an answer that came during the turn is never missed.
"""

import asyncio
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass

from plainfit.errors import PlainfitError
from plainfit.runtime.erasure import deleted, is_erased
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.locks import Locks
from plainfit.runtime.store import topics
from plainfit.runtime.store.answer_log import AnswerLogs
from plainfit.runtime.store.consumers import Later
from plainfit.runtime.store.events import Events, Stored
from plainfit.runtime.store.runs import RequestedRuns
from plainfit.runtime.store.tables import Tables
from plainfit.runtime.store.topics import Topic
from plainfit.v1.events_pb2 import Deleted, FinishRequested, Preference, RunFinished, RunRequested
from plainfit.v1.store_pb2 import SearchJob, SearchRecord
from plainfit_search.problems import generations
from plainfit_search.queues import Queues
from plainfit_search.runner import Runner
from plainfit_search.schedule import Clock, Effort, Need, need, steered_meanwhile
from plainfit_search.searches import Searches, Turn
from plainfit_search.shared import rival_id, with_parts
from plainfit_search.survey import RIVALS

# Between two turns of shared work, while others need the workers and nobody waits for it.
_GIVING_WAY_SECONDS = 1


@dataclass(frozen=True)
class _Standing:
    state: Stored[SearchRecord]
    taste_version: int
    need: Need
    clock: Clock

    @property
    def waits_for_return(self) -> bool:
        """Whether no generation will be due until the participant answers again."""
        return self.clock.stopped and self.clock.until(self.state.message.generation + 1) > 0


class Worker:
    def __init__(
        self,
        events: Events,
        runs: RequestedRuns,
        queues: Queues,
        searches: Searches,
        tables: Tables,
        runner: Runner,
    ) -> None:
        self._events = events
        self._runs = runs
        self._queues = queues
        self._searches = searches
        self._tables = tables
        self._runner = runner
        self._logs = AnswerLogs(events)
        self._locks = Locks()
        self._last_passes: list[str] = []  # the runs whose last passes are under way here

    async def on_run(self, run: RunRequested) -> None:
        step = (await self._searches.record(run.run_id)).message.step
        await self._queues.turn(run.run_id, step)
        # Ahead of the queue, since someone is waiting. If it fails, the run's job will say why,
        # and the step which that records keeps this from being tried for ever.
        if not step:
            with suppress(PlainfitError):
                await self._runner.open(run)
            await self._living(run.run_id)
        await self._queues.shared(run, early=True)

    async def on_answer(self, entry: Preference) -> None:
        # A saved taste is logged just before its run exists, and the run's start covers it.
        if entry.HasField("imported"):
            return
        if steered_meanwhile(run := await self._runs.get(entry.run_id)):
            record = (await self._searches.record(entry.run_id)).message
            # A run that is awake has its job already, and the queue drops this one. One whose clock
            # can stop may have none.
            cause = str(entry.version) if record.asleep or Clock.can_stop(run) else ""
            await self._queues.turn(entry.run_id, record.step, cause)

    async def on_finish(self, event: FinishRequested) -> None:
        await self._queues.last_pass(event.run_id)
        # Now, or they would wait behind every last pass that is queued during this one.
        if (run := await self._runs.get(event.run_id)).survey:
            await self._queues.shared(run, early=False)

    async def take_turn(self, job: SearchJob) -> None:
        if (run := await self._living(job.run_id)) is None:
            return
        async with self._locks[run.run_id]:
            now = await self._standing(run)
            if now.need is not Need.SEARCH or now.waits_for_return:
                return
            if not steered_meanwhile(run):
                await self._runner.open(run)
                return
            # An older job does no work, but its worker may have died before queueing the next.
            if job.step >= now.state.message.step:
                await self._search(run, now)
        if await self._living(run.run_id):
            await self._queues.turn(run.run_id, max(now.state.message.step, job.step + 1))

    async def finish(self, job: SearchJob) -> None:
        """Someone is waiting for a last pass, so it keeps its worker to its end."""
        if job.rivals:
            return await self._complete_shared(job)
        self._last_passes.append(job.run_id)
        try:
            return await self._last_pass(job)
        finally:
            self._last_passes.remove(job.run_id)

    async def _last_pass(self, job: SearchJob) -> None:
        while run := await self._living(job.run_id):
            async with self._locks[run.run_id]:
                now = await self._standing(run)
                if now.need is not Need.LAST_PASS:
                    if now.need is Need.SEARCH:
                        step = now.state.message.step
                        await self._queues.turn(run.run_id, step, secrets.token_hex(4))
                    return
                if generations(run.plan):
                    await self._runner.breed(run, now.state, now.taste_version, hurried=True)
                else:
                    await self._runner.close_in(run, now.state, now.taste_version)

    async def give_up(self, queue: Topic[SearchJob], job: SearchJob, reason: str) -> None:
        """Only if the job has got nowhere. A rival's failure is the rival's, and not the run's."""
        while (run := await self._run_of(job)) and (run.survey or not job.rivals):
            ids = [rival_id(run, taste) for taste in RIVALS] if job.rivals else [run.run_id]
            states = {key: await self._searches.record(key) for key in ids}
            key = next((key for key in ids if not states[key].message.final), ids[0])
            record = states[key].message
            if record.failure or record.final:
                return None if job.rivals else await self._announce(key, record)
            if (step := sum(state.message.step for state in states.values())) > job.step:
                return await self._queues.again(queue, job, step)
            await self._searches.commit(key, states[key], Turn(SearchRecord(failure=reason)))
        return None

    async def retry(self, run_id: str) -> None:
        """The checkpoint went with the failure, so the search starts over with the same answers."""
        async with self._locks[run_id]:
            while (before := await self._searches.record(run_id)).message.failure:
                await self._searches.commit(run_id, before, Turn(SearchRecord()))
            ended = await self._events.last(topics.RUN_FINISHED, run_id)
            if ended and ended.message.failure:
                await self._events.erase(topics.RUN_FINISHED, run_id)
        # That job queues a turn instead, if no result is wanted yet.
        await self._queues.last_pass(run_id)

    async def erase(self, doomed: Deleted) -> None:
        if doomed.table_id:
            await self._tables.delete(doomed.table_id)
        for search_id in (*doomed.run_ids, *with_parts(doomed.search_ids)):
            await self._searches.erase(search_id)

    def forget(self, doomed: Deleted) -> None:
        for search_id in (*doomed.run_ids, *with_parts(doomed.search_ids)):
            for cache in (self._runs, self._logs, self._searches):
                cache.forget(search_id)

    async def seconds_left(self, run: RunRequested) -> tuple[float, bool]:
        """On a timed run's clock, and whether that has stopped."""
        clock = Clock.of(run, await self._logs.read(run.taste_id), time.time())
        return max(clock.until(generations(run.plan)), 0), clock.stopped

    async def _search(self, run: RunRequested, now: _Standing) -> None:
        if not generations(run.plan):
            effort = Effort.among(await self._queues.waiting(topics.SEARCH_JOB))
            return await self._runner.steer(
                run, now.state, now.taste_version, effort, lambda: run.run_id in self._last_passes
            )
        if not now.state.message.step:
            return await self._runner.open(run)
        if (early := now.clock.until(now.state.message.generation + 1)) > 0:
            raise Later(early)
        return await self._runner.breed(run, now.state, now.taste_version, hurried=False)

    async def _complete_shared(self, job: SearchJob) -> None:
        run, queues = await self._run_of(job), (topics.SEARCH_JOB, topics.LAST_PASS_JOB)
        while run:
            if job.early and self._last_passes:
                raise Later(_GIVING_WAY_SECONDS)
            if not await self._runner.advance_shared(run):
                return
            run = await self._run_of(job, written=True)
            if run and job.early and any([await self._queues.waiting(queue) for queue in queues]):
                raise Later(_GIVING_WAY_SECONDS)

    async def _run_of(self, job: SearchJob, written: bool = False) -> RunRequested | None:
        """None if it was deleted, or the study that it stands in for."""
        if not job.HasField("run"):
            return await self._living(job.run_id)
        parts = await deleted(self._events, job.run.study_id)
        for part in parts if written else ():
            await self.erase(Deleted(search_ids=part.search_ids))
        return None if parts else job.run

    async def _standing(self, run: RunRequested) -> _Standing:
        """Also announces a result, which whoever committed it may not have lived to do."""
        state, log, finish = await asyncio.gather(
            self._searches.record(run.run_id),
            self._logs.read(run.taste_id),
            self._events.last(topics.FINISH_REQUESTED, run.run_id),
        )
        await self._announce(run.run_id, state.message)
        finish_version = finish.message.taste_version if finish else None
        version = max(state.message.taste_version, log.version, finish_version or 0)
        needed = need(state.message, log.version, finish_version)
        return _Standing(state, version, needed, Clock.of(run, log, time.time()))

    async def _living(self, run_id: str) -> RunRequested | None:
        """None if the run was erased. Whatever a late turn has written since then goes too."""
        with suppress(NotFoundError):
            run = await self._runs.get(run_id)
            if not (run.study_id and await is_erased(self._events, run.participant_id)):
                return run
        await self._searches.erase(run_id)
        for key in await self._events.keys(topics.DELETED):
            found = await self._events.last(topics.DELETED, key)
            if found and run_id in found.message.run_ids:
                await self.erase(Deleted(search_ids=found.message.search_ids))
        return None

    async def _announce(self, run_id: str, record: SearchRecord) -> None:
        if record.failure or record.front:
            event = RunFinished(
                run_id=run_id,
                taste_version=record.taste_version,
                failure=record.failure,
                final=record.final,
            )
            await self._events.advance(topics.RUN_FINISHED, run_id, event, by=_finality)
        if record.failure or record.final:
            await self._events.erase(topics.POPULATION, run_id)


def _finality(event: RunFinished) -> int:
    """A failure comes after every taste version."""
    return 2**32 if event.failure else event.taste_version
