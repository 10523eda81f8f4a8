"""SearchService's calls."""

import asyncio
import math
import time
from contextlib import suppress

from plainfit.errors import PlainfitError
from plainfit.fitting.own.fit import fit_own
from plainfit.runtime.access import Access, admits
from plainfit.runtime.access.grants import OWNER, PARTICIPANT, SERVICE
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.ids import derive_id
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.runtime.store.tables import LoadedTable
from plainfit.v1 import search_pb2 as pb
from plainfit.v1.estimator_pb2 import ScoreRequest
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import RunRequested
from plainfit.v1.search_pb2_grpc import SearchServiceServicer
from plainfit.v1.store_pb2 import SearchRecord
from plainfit_search import reports, results
from plainfit_search.problems import Prepared, Problems, generations, shared_search_id
from plainfit_search.queues import Queues
from plainfit_search.searches import Searches, unpack_front
from plainfit_search.shared import rival_id
from plainfit_search.survey import RIVALS, survey_pairs
from plainfit_search.worker import Worker

# However many wait for their fronts, the estimator is asked no more often whether it is there.
_ESTIMATOR_SECONDS = 0.5


class SearchServicer(SearchServiceServicer):
    def __init__(
        self,
        access: Access,
        problems: Problems,
        searches: Searches,
        queues: Queues,
        worker: Worker,
        estimator: EstimatorServiceStub,
    ) -> None:
        self._access = access
        self._problems = problems
        self._searches = searches
        self._queues = queues
        self._worker = worker
        self._estimator = estimator
        self._estimator_seen = -math.inf

    async def CheckPlan(
        self, request: pb.CheckPlanRequest, context: object
    ) -> pb.CheckPlanResponse:
        plan = request.plan
        prepared = await self._problems.provisional(plan)
        if plan.task.test_table_id:
            test = await self._problems.table(plan.task.test_table_id)
            await asyncio.to_thread(reports.check_test, prepared, test)
        if plan.HasField("own_formula"):
            own = plan.own_formula
            reports.check_single(prepared.analysis)
            await asyncio.to_thread(fit_own, prepared.problem, own.text, refit=own.refit)
        return pb.CheckPlanResponse(
            shared_search_id=shared_search_id(plan),
            variables=prepared.problem.variables,
            table_name=prepared.table_name,
            gap_variables=prepared.gap_variables,
        )

    @admits(SERVICE)
    async def GrowArchive(
        self, request: pb.GrowArchiveRequest, context: object
    ) -> pb.GrowArchiveResponse:
        shared = shared_search_id(request.plan)
        stand_in = RunRequested(
            run_id=derive_id(request.study_id.encode(), shared.encode()),
            study_id=request.study_id,
            shared_search_id=shared,
            plan=request.plan,
            survey=request.survey,
        )
        await self._queues.shared(stand_in, early=True)
        return pb.GrowArchiveResponse()

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def GetFront(self, request: pb.GetFrontRequest, context: object) -> pb.GetFrontResponse:
        run = await self._access.results(request.run_id)
        record = await self._record(run.run_id)
        if _has_front(record, request.min_taste_version):
            return pb.GetFrontResponse(front=unpack_front(record.front), progress=1)
        await self._check_estimator(run.run_id)
        closing = record.last_pass and record.taste_version >= request.min_taste_version
        counts = closing or generations(run.plan)
        first = unpack_front(record.first_front) if closing and record.first_front else None
        return pb.GetFrontResponse(
            progress=min(record.progress, 1) * bool(counts), first_front=first
        )

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def GetProgress(
        self, request: pb.GetProgressRequest, context: object
    ) -> pb.GetProgressResponse:
        run = await self._access.run(request.run_id)
        record = await self._record(run.run_id)
        reply = pb.GetProgressResponse(turns=record.step, asleep=record.asleep)
        if last := generations(run.plan):
            reply.generation, reply.generations = record.generation, last
            if not record.final:
                reply.seconds_left, reply.clock_stopped = await self._worker.seconds_left(run)
        return reply

    @admits(SERVICE)
    async def GetSurveyPairs(
        self, request: pb.GetSurveyPairsRequest, context: object
    ) -> pb.GetSurveyPairsResponse:
        run = await self._access.run(request.run_id)
        own = await self._record(run.run_id)
        rivals = {taste: await self._record(rival_id(run, taste)) for taste in RIVALS}
        if not all(record.front for record in rivals.values()):
            await self._queues.shared(run, early=False)
        elif _has_front(own, request.min_taste_version):
            fronts = {taste: unpack_front(record.front) for taste, record in rivals.items()}
            return pb.GetSurveyPairsResponse(pairs=survey_pairs(unpack_front(own.front), fronts))
        return pb.GetSurveyPairsResponse()

    @admits(SERVICE)
    async def RestartSearch(
        self, request: pb.RestartSearchRequest, context: object
    ) -> pb.RestartSearchResponse:
        await self._worker.retry((await self._access.run(request.run_id)).run_id)
        return pb.RestartSearchResponse()

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def AssessFormula(
        self, request: pb.AssessFormulaRequest, context: object
    ) -> pb.AssessFormulaResponse:
        run = await self._access.results(request.run_id)
        analysis = (await self._problems.get(run.plan)).analysis
        own, scorer = request.formula, RemoteScorer(self._estimator, run.run_id, 0)
        front = await self._front(run.run_id)
        return await asyncio.to_thread(
            reports.assess, analysis, own.text, own.refit, request.compare, scorer, front
        )

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def InspectFormula(
        self, request: pb.InspectFormulaRequest, context: object
    ) -> pb.InspectFormulaResponse:
        prepared, test = await self._tables(request.run_id)
        return await asyncio.to_thread(reports.inspect, prepared, from_wire(request.formula), test)

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def DescribeFormula(
        self, request: pb.DescribeFormulaRequest, context: object
    ) -> pb.DescribeFormulaResponse:
        prepared, test = await self._tables(request.run_id)
        front = await self._front(request.run_id)
        if not request.HasField("entry"):
            sections = await asyncio.to_thread(results.whole, prepared, front, test)
            return pb.DescribeFormulaResponse(sections=map(results.section_message, sections))
        return results.message(
            await asyncio.to_thread(results.result, prepared, front, request.entry, test)
        )

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def ExportFormula(
        self, request: pb.ExportFormulaRequest, context: object
    ) -> pb.ExportFormulaResponse:
        prepared, test = await self._tables(request.run_id)
        asked = await self._front(request.run_id), request.entry, test, request.format
        content = await asyncio.to_thread(results.export, prepared, *asked)
        return pb.ExportFormulaResponse(content=content)

    async def _tables(self, run_id: str) -> tuple[Prepared, LoadedTable | None]:
        """Its own and its test rows, for a caller who may see the run's results."""
        plan = (await self._access.results(run_id)).plan
        prepared, test = await self._problems.get(plan), None
        if plan.task.test_table_id:
            with suppress(NotFoundError):  # To delete it takes nothing else from the run.
                test = await self._problems.table(plan.task.test_table_id)
        return prepared, test

    async def _front(self, run_id: str) -> pb.Front:
        record = (await self._searches.record(run_id)).message
        packed = record.front or record.first_front
        return unpack_front(packed) if packed else pb.Front()

    async def _record(self, search_id: str) -> SearchRecord:
        record = (await self._searches.record(search_id)).message
        if record.failure:
            raise PlainfitError(record.failure)
        return record

    async def _check_estimator(self, run_id: str) -> None:
        """A last pass waits for the estimator, so the caller should hear if that is away."""
        if time.monotonic() - self._estimator_seen > _ESTIMATOR_SECONDS:
            await asyncio.to_thread(self._estimator.Score, ScoreRequest(run_id=run_id))
            self._estimator_seen = time.monotonic()


def _has_front(record: SearchRecord, min_version: int) -> bool:
    return bool(record.front) and (record.final or record.taste_version >= min_version)
