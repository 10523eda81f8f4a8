"""EstimatorService's calls, and its event handlers."""

import asyncio
from time import monotonic

from plainfit.runtime.compute import Compute
from plainfit.runtime.store import topics
from plainfit.runtime.store.events import Events
from plainfit.v1 import estimator_pb2 as pb
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceServicer
from plainfit.v1.events_pb2 import Population, Preference, RunRequested, TasteUpdated
from plainfit_estimator import replies
from plainfit_estimator.tastes import Tastes

# Formulas are scored a few at a time, so that a person's question can go between them.
_BATCH = 32
# After a question, scoring waits this long. The search waits with it, which leaves the cores to the
# page and the browser just when the person is looking.
_COURTESY_SECONDS = 0.15
# A study's participants are all asked about the archive's population, so one reading serves many.
_SHARED_SECONDS = 1.0


class EstimatorServicer(EstimatorServiceServicer):
    def __init__(self, events: Events, tastes: Tastes) -> None:
        self._events = events
        self._tastes = tastes
        self._compute = Compute(low_priority=False)
        self._shared: dict[str, Population] = {}
        self._proposed_at = self._courteous_until = 0.0

    async def Score(self, request: pb.ScoreRequest, context: object) -> pb.ScoreResponse:
        _, learned = await self._tastes.get(request.run_id, request.min_taste_version)
        reply = pb.ScoreResponse(taste_version=learned.log.version)
        for start in range(0, len(request.formulas), _BATCH):
            await asyncio.sleep(self._courteous_until - monotonic())
            batch = request.formulas[start : start + _BATCH]
            scores = await self._compute(replies.score, learned.taste, batch, request.cautious)
            reply.readabilities.extend(scores)
        return reply

    async def Propose(self, request: pb.ProposeRequest, context: object) -> pb.ProposeResponse:
        # Only after a lull, so that many people's questions cannot starve the searches.
        if (now := monotonic()) - self._proposed_at > 2 * _COURTESY_SECONDS:
            self._courteous_until = now + _COURTESY_SECONDS
        self._proposed_at = now
        run, learned = await self._tastes.get(request.run_id, request.min_taste_version)
        if population := await self._population(run):
            return await self._compute(replies.propose, learned, population, run.answer_goal)
        return pb.ProposeResponse()

    async def _population(self, run: RunRequested) -> Population | None:
        crowd = bool(run.study_id) and run.plan.settings.preset != "paper"
        if crowd and (known := self._shared.get(run.shared_search_id)):
            return known
        for search_id in (run.run_id, run.shared_search_id)[crowd:]:
            if found := await self._events.last(topics.POPULATION, search_id):
                if crowd:
                    self._shared[search_id] = found.message
                    loop = asyncio.get_running_loop()
                    loop.call_later(_SHARED_SECONDS, self._shared.pop, search_id, None)
                return found.message
        return None

    async def DescribeTaste(
        self, request: pb.DescribeTasteRequest, context: object
    ) -> pb.DescribeTasteResponse:
        _, learned = await self._tastes.get(request.run_id, request.min_taste_version)
        # It may fit the taste once for each answer, so it stays out of the questions' way.
        description = await asyncio.to_thread(replies.describe, learned)
        return pb.DescribeTasteResponse(description=description)

    async def ExportTaste(
        self, request: pb.ExportTasteRequest, context: object
    ) -> pb.ExportTasteResponse:
        _, learned = await self._tastes.get(request.run_id, request.min_taste_version)
        json = await self._compute(learned.taste.to_json)
        return pb.ExportTasteResponse(json=json, taste_version=learned.log.version)

    async def preview(self, population: Population) -> None:
        """Parsing and describing formulas is most of a question's cost, and both are cached."""
        if learned := self._tastes.kept(population.search_id):
            formulas = [*population.formulas, *population.finalists]
            for start in range(0, len(formulas), _BATCH):
                await self._compute(replies.score, learned.taste, formulas[start : start + _BATCH])

    async def learn(self, entry: Preference) -> None:
        if entry.HasField("imported"):
            return  # Its run does not exist yet.
        _, learned = await self._tastes.get(entry.run_id, entry.version)
        version = learned.log.version
        update = TasteUpdated(taste_id=entry.taste_id, run_id=entry.run_id, version=version)
        await self._events.advance(
            topics.TASTE_UPDATED, entry.taste_id, update, by=lambda e: e.version
        )
