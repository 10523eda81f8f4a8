"""Each run's newest taste, kept between calls."""

import asyncio

from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.locks import Locks
from plainfit.runtime.recent import Recent
from plainfit.runtime.store.answer_log import AnswerLogs
from plainfit.runtime.store.events import Events
from plainfit.runtime.store.runs import RequestedRuns
from plainfit.v1.events_pb2 import Deleted, RunRequested
from plainfit_estimator.replay import Learned, replay


class Tastes:
    def __init__(self, events: Events) -> None:
        self._runs = RequestedRuns(events)
        self._logs = AnswerLogs(events)
        self._learned: Recent[Learned] = Recent(512, seconds=900)
        self._locks = Locks()

    async def get(self, run_id: str, min_version: int) -> tuple[RunRequested, Learned]:
        """At least as new as `min_version`. With 0, it is the newest."""
        run = await self._runs.get(run_id)
        async with self._locks[run_id]:
            known = self._learned.get(run_id)
            if known and 0 < min_version <= known.log.version:
                return run, known
            log = await self._logs.read(run.taste_id)
            if log.version < min_version:
                raise UnavailableError(
                    f"This taste has only reached version {log.version}; try again later."
                )
            if known and known.log.version == log.version:
                return run, known
            if known and known.leads_to(log):
                return run, self._learned.put(run_id, known.caught_up(log))
            return run, self._learned.put(run_id, await asyncio.to_thread(replay, run, log))

    def kept(self, run_id: str) -> Learned | None:
        """The taste as this replica last saw it, if it has been serving the run."""
        return self._learned.get(run_id)

    def forget(self, doomed: Deleted) -> None:
        for run_id in doomed.run_ids:
            self._runs.forget(run_id)
            self._logs.forget(run_id)
            self._learned.take(run_id)
