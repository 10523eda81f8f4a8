"""ExplainerService's calls."""

import asyncio

from plainfit.errors import PlainfitError
from plainfit.runtime import topics
from plainfit.runtime.access import Access, admits, caller, check_table
from plainfit.runtime.buckets import Records
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.events import Events
from plainfit.runtime.grants import OWNER, PARTICIPANT, SERVICE
from plainfit.runtime.ids import derive_id, is_id
from plainfit.runtime.runs import RequestedRuns
from plainfit.runtime.scorer import RemoteScorer
from plainfit.runtime.tables import Tables
from plainfit.runtime.topics import M
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.explainer_pb2_grpc import ExplainerServiceServicer
from plainfit.v1.store_pb2 import ExplanationJob, ExplanationRecord


class ExplainerServicer(ExplainerServiceServicer):
    def __init__(
        self,
        events: Events,
        tables: Tables,
        black_boxes: Records[pb.BlackBox],
        explanations: Records[ExplanationRecord],
        estimator: EstimatorServiceStub,
    ) -> None:
        self._events = events
        self.runs = RequestedRuns(events)
        self._access = Access(events, self.runs)
        self._tables = tables
        self._black_boxes = black_boxes
        self._explanations = explanations
        self._estimator = estimator

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def AddBlackBox(
        self, request: pb.AddBlackBoxRequest, context: object
    ) -> pb.AddBlackBoxResponse:
        task = request.black_box.forest
        check_table(task.table_id)
        # Raises now, rather than in the queue, for a wrong table, target or input.
        (await self._tables.get(task.table_id)).split(task)
        black_box_id = derive_id(request.black_box)
        await self._black_boxes.get_or_create(black_box_id, request.black_box)
        return pb.AddBlackBoxResponse(black_box_id=black_box_id)

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def RequestExplanation(
        self, request: pb.RequestExplanationRequest, context: object
    ) -> pb.RequestExplanationResponse:
        black_box = await find(self._black_boxes, request.black_box_id, "black box")
        check_table(black_box.forest.table_id)
        rows = (await self._tables.get(black_box.forest.table_id)).description.rows
        if request.row >= rows:
            raise PlainfitError(f"The table has {rows:,} rows; choose one of them.")
        if request.run_id or not caller().trusted:
            await self._access.results(request.run_id)

        key, waiting = derive_id(request), ExplanationRecord(request=request)
        record = await self._explanations.get_or_create(key, waiting)
        if record.message.HasField("failure"):
            await self._explanations.replace(key, waiting, after=record.sequence)
        if not record.message.HasField("explanation"):
            await self._events.publish(
                topics.EXPLANATION_JOB, key, ExplanationJob(explanation_id=key)
            )
        return pb.RequestExplanationResponse(explanation_id=key)

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def GetExplanation(
        self, request: pb.GetExplanationRequest, context: object
    ) -> pb.GetExplanationResponse:
        record = await find(self._explanations, request.explanation_id, "explanation")
        if not caller().trusted:
            await self._access.results(record.request.run_id)
        if record.HasField("failure"):
            raise PlainfitError(record.failure)
        if record.HasField("explanation"):
            return pb.GetExplanationResponse(explanation=record.explanation)
        if run_id := record.request.run_id:
            # The job waits for the estimator, so if that is away the caller should hear of it.
            await asyncio.to_thread(RemoteScorer(self._estimator, run_id, 0), [])
        return pb.GetExplanationResponse()


async def find(records: Records[M], key: str, what: str) -> M:
    found = await records.get(key) if is_id(key) else None
    if found is None:
        raise NotFoundError(f"There is no such {what} here; ask for it again.")
    return found.message
