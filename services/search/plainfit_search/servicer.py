"""SearchService's calls."""

import asyncio

from plainfit.errors import PlainfitError
from plainfit.runtime.events import Events
from plainfit.runtime.formulas import from_wire
from plainfit.runtime.runs import RequestedRuns
from plainfit.runtime.scorer import RemoteScorer
from plainfit.v1 import search_pb2 as pb
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.search_pb2_grpc import SearchServiceServicer
from plainfit_search import reports
from plainfit_search.problems import Problems, shared_search_id
from plainfit_search.schedule import LAST_PASS_SLICES, has_front
from plainfit_search.searches import Searches


class SearchServicer(SearchServiceServicer):
    def __init__(
        self,
        events: Events,
        problems: Problems,
        searches: Searches,
        estimator: EstimatorServiceStub,
    ) -> None:
        self._runs = RequestedRuns(events)
        self._problems = problems
        self._searches = searches
        self._estimator = estimator

    async def CheckPlan(
        self, request: pb.CheckPlanRequest, context: object
    ) -> pb.CheckPlanResponse:
        plan = request.plan
        prepared = await self._problems.get(plan)
        if plan.HasField("own_formula"):
            own = plan.own_formula
            await asyncio.to_thread(prepared.problem.assess, own.text, refit=own.refit)
        return pb.CheckPlanResponse(
            shared_search_id=shared_search_id(plan),
            variables=prepared.problem.variables,
            table_name=prepared.table_name,
            has_gaps=prepared.has_gaps,
        )

    async def GetFront(self, request: pb.GetFrontRequest, context: object) -> pb.GetFrontResponse:
        run = await self._runs.get(request.run_id)
        record = (await self._searches.record(run.run_id)).message
        if record.failure:
            raise PlainfitError(record.failure)
        current = record.last_pass and record.taste_version >= request.min_taste_version
        if current and has_front(record):
            return pb.GetFrontResponse(front=await self._searches.front(record), progress=1)
        # The last pass waits for the estimator, so if that is away the caller should hear of it.
        scorer = RemoteScorer(self._estimator, run.run_id, request.min_taste_version)
        await asyncio.to_thread(scorer, [])
        return pb.GetFrontResponse(progress=min(record.slices / LAST_PASS_SLICES, 1) * current)

    async def AssessFormula(
        self, request: pb.AssessFormulaRequest, context: object
    ) -> pb.AssessFormulaResponse:
        run = await self._runs.get(request.run_id)
        problem = (await self._problems.get(run.plan)).problem
        own, scorer = request.formula, RemoteScorer(self._estimator, run.run_id, 0)
        entry = await asyncio.to_thread(reports.assess, problem, own.text, own.refit, scorer)
        return pb.AssessFormulaResponse(entry=entry)

    async def InspectFormula(
        self, request: pb.InspectFormulaRequest, context: object
    ) -> pb.InspectFormulaResponse:
        prepared = await self._problems.get((await self._runs.get(request.run_id)).plan)
        return await asyncio.to_thread(reports.inspect, prepared, from_wire(request.formula))
