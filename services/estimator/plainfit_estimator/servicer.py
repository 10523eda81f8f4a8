"""EstimatorService's calls, and its event handlers."""

import asyncio
from time import monotonic

from plainfit.errors import PlainfitError
from plainfit.runtime import topics
from plainfit.runtime.answer_log import AnswerLogs
from plainfit.runtime.compute import Compute
from plainfit.runtime.events import Events
from plainfit.runtime.recent import Recent
from plainfit.runtime.runs import RequestedRuns
from plainfit.taste import Taste
from plainfit.v1 import estimator_pb2 as pb
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceServicer
from plainfit.v1.events_pb2 import Population, Preference, TasteUpdated
from plainfit_estimator import replay

# Formulas are scored a few at a time, so that a person's question can go between them.
_BATCH = 16
# After a question, scoring waits this long. The search waits with it, which leaves the cores to the
# page and the browser just when the person is looking.
_COURTESY_SECONDS = 0.15


class EstimatorServicer(EstimatorServiceServicer):
    def __init__(self, events: Events) -> None:
        self._events = events
        self._runs = RequestedRuns(events)
        self._logs = AnswerLogs(events)
        self._tastes: Recent[Taste] = Recent(64)
        self._compute = Compute(low_priority=False)
        self._proposed_at = 0.0

    async def Score(self, request: pb.ScoreRequest, context: object) -> pb.ScoreResponse:
        taste, version = await self._taste(request.run_id, request.min_taste_version)
        reply = pb.ScoreResponse(taste_version=version)
        # Once at most, so that many people's questions cannot starve a search.
        waited = False
        for start in range(0, len(request.formulas), _BATCH):
            if not waited and (pause := self._proposed_at + _COURTESY_SECONDS - monotonic()) > 0:
                waited = True
                await asyncio.sleep(pause)
            batch = request.formulas[start : start + _BATCH]
            reply.readabilities.extend(await self._compute(replay.score, taste, batch))
        return reply

    async def Propose(self, request: pb.ProposeRequest, context: object) -> pb.ProposeResponse:
        self._proposed_at = monotonic()
        taste, _ = await self._taste(request.run_id, request.min_taste_version)
        run = await self._runs.get(request.run_id)
        for search_id in (run.run_id, run.shared_search_id):
            if population := await self._events.last(topics.POPULATION, search_id):
                pair = await self._compute(replay.ask, taste, population.message)
                return pb.ProposeResponse(pair=pair, exhausted=pair is None)
        return pb.ProposeResponse()

    async def preview(self, population: Population) -> None:
        """Parsing and describing formulas is most of a question's cost, and both are cached."""
        for start in range(0, len(population.formulas), _BATCH):
            await self._compute(replay.score, Taste(), population.formulas[start : start + _BATCH])

    async def learn(self, entry: Preference) -> None:
        _, version = await self._taste(entry.run_id, entry.version)
        update = TasteUpdated(taste_id=entry.taste_id, run_id=entry.run_id, version=version)
        await self._events.advance(
            topics.TASTE_UPDATED, entry.taste_id, update, by=lambda e: e.version
        )

    async def _taste(self, run_id: str, min_version: int) -> tuple[Taste, int]:
        """The run's newest taste, which is never changed afterwards, and its version."""
        run = await self._runs.get(run_id)
        log = await self._logs.read(run.taste_id)
        if log.version < min_version:
            raise PlainfitError(
                f"This taste has only reached version {log.version}; ask for no later one."
            )
        key = f"{run.taste_id}.{log.version}"
        if (taste := self._tastes.get(key)) is None:
            replayed = await self._compute(replay.replay, run, log)
            # If another call replayed it meanwhile, sharing that one saves fitting it twice.
            taste = self._tastes.get(key) or self._tastes.put(key, replayed)
        return taste, log.version
