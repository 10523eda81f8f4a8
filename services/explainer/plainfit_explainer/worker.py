"""Makes explanations, from a work queue that all replicas share."""

from plainfit.runtime import topics
from plainfit.runtime.buckets import Records
from plainfit.runtime.compute import Compute
from plainfit.runtime.events import Events
from plainfit.runtime.recent import Recent
from plainfit.runtime.scorer import RemoteScorer
from plainfit.runtime.tables import Tables
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import ExplanationReady
from plainfit.v1.store_pb2 import ExplanationJob, ExplanationRecord
from plainfit_explainer.forest import TrainedForest
from plainfit_explainer.servicer import find


class Worker:
    def __init__(
        self,
        events: Events,
        tables: Tables,
        black_boxes: Records[pb.BlackBox],
        explanations: Records[ExplanationRecord],
        estimator: EstimatorServiceStub,
    ) -> None:
        self._events = events
        self._tables = tables
        self._black_boxes = black_boxes
        self._explanations = explanations
        self._estimator = estimator
        self._forests: Recent[TrainedForest] = Recent(2)
        self._compute = Compute(low_priority=True)

    async def do(self, job: ExplanationJob) -> None:
        record = await find(self._explanations, job.explanation_id, "explanation")
        if record.WhichOneof("outcome") is None:
            asked = record.request
            forest = await self._forest(asked.black_box_id)
            scorer = RemoteScorer(self._estimator, asked.run_id, asked.min_taste_version)
            made = await self._compute(forest.explain, asked.row, scorer if asked.run_id else None)
            record.explanation.CopyFrom(made)
        await self._settle(job, record)

    async def give_up(self, job: ExplanationJob, reason: str) -> None:
        record = await find(self._explanations, job.explanation_id, "explanation")
        await self._settle(job, ExplanationRecord(request=record.request, failure=reason))

    async def _forest(self, black_box_id: str) -> TrainedForest:
        if forest := self._forests.get(black_box_id):
            return forest
        task = (await find(self._black_boxes, black_box_id, "black box")).forest
        X, y = (await self._tables.get(task.table_id)).split(task)
        return self._forests.put(black_box_id, await self._compute(TrainedForest, X, y, task.seed))

    async def _settle(self, job: ExplanationJob, outcome: ExplanationRecord) -> None:
        """The first outcome stands."""
        key = job.explanation_id
        before = await self._explanations.get(key)
        if before and before.message.WhichOneof("outcome") is None:
            await self._explanations.replace(key, outcome, after=before.sequence)
        ready = ExplanationReady(explanation_id=key)
        await self._events.publish(topics.EXPLANATION_READY, key, ready, once=key)
