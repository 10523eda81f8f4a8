"""Makes explanations, from a work queue that all replicas share."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from plainfit.errors import PlainfitError
from plainfit.explain import Explanation
from plainfit.formula import Formula
from plainfit.runtime.compute import Compute
from plainfit.runtime.kernels import load_kernels
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.runtime.store.connection import OUTAGE
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.explainer_pb2 import ExplanationProgress, RequestExplanationRequest
from plainfit.v1.explainer_store_pb2 import ExplanationJob, ExplanationRecord, StoredExplanation
from plainfit_explainer.black_boxes import BlackBoxes, Ready
from plainfit_explainer.explanations import Explanations

_PROGRESS_SECONDS = 0.4
_WITHOUT_TASTE = "Your taste could not be reached just now, so this formula does not follow it."

log = logging.getLogger(__name__)


class _NoTasteError(Exception):
    """The estimator is away, or cannot score."""


class _RemoteTaste:
    def __init__(self, scorer: RemoteScorer) -> None:
        self._scorer = scorer

    def score(self, formulas: Sequence[Formula]) -> list[float]:
        try:
            return self._scorer(formulas)[0]
        except PlainfitError as error:
            raise _NoTasteError(str(error)) from error


def follows_taste(request: RequestExplanationRequest) -> bool:
    return bool(request.run_id) and request.options.preset != "paper"


class Worker:
    def __init__(
        self, black_boxes: BlackBoxes, explanations: Explanations, estimator: EstimatorServiceStub
    ) -> None:
        self._black_boxes = black_boxes
        self._explanations = explanations
        self._estimator = estimator
        self._compute = Compute(low_priority=True)
        self._has_kernels = False

    async def do(self, job: ExplanationJob) -> None:
        found = await self._explanations.find(job.explanation_id)
        if found and found.message.HasField("progress"):
            made = await self._make(job.explanation_id, found.message.request)
            await self._explanations.update(job.explanation_id, ExplanationRecord(made=made))
        await self._explanations.announce(job.explanation_id)

    async def give_up(self, job: ExplanationJob, reason: str) -> None:
        await self._explanations.update(job.explanation_id, ExplanationRecord(failure=reason))
        await self._explanations.announce(job.explanation_id)

    async def _make(self, key: str, request: RequestExplanationRequest) -> StoredExplanation:
        stage, share = ExplanationProgress.STAGE_TRAINING, 0.0

        def advance(done: float) -> None:
            nonlocal share
            share = done

        async def report() -> None:
            stored = None
            while True:
                await asyncio.sleep(_PROGRESS_SECONDS)
                if (progress := ExplanationProgress(stage=stage, share=share)) != stored:
                    with suppress(*OUTAGE):
                        await self._explanations.update(key, ExplanationRecord(progress=progress))
                        stored = progress

        reporting = asyncio.create_task(report())
        try:
            ready = await self._black_boxes.ready(request.black_box_id)
            stage = ExplanationProgress.STAGE_SEARCHING
            return await self._compute(self._explain, ready, request, advance)
        finally:
            reporting.cancel()

    def _explain(
        self, ready: Ready, request: RequestExplanationRequest, advance: Callable[[float], None]
    ) -> StoredExplanation:
        if not self._has_kernels:
            load_kernels()
            self._has_kernels = True
        options = request.options

        def explain(taste: _RemoteTaste | None) -> Explanation:
            label = options.class_name if options.HasField("class_name") else None
            row = ready.inputs.iloc[[request.row]]
            return ready.explainer(options, taste).explain(row, label, progress=advance)

        scorer = RemoteScorer(self._estimator, request.run_id, request.min_taste_version)
        try:
            found, lacks = explain(_RemoteTaste(scorer) if follows_taste(request) else None), False
        except _NoTasteError as error:
            log.warning("Explaining without the taste: %s", error)
            found, lacks = explain(None), True
            found = replace(found, notes=(*found.notes, _WITHOUT_TASTE))
        return StoredExplanation(json=found.to_json(), black_box=ready.report, lacks_taste=lacks)
