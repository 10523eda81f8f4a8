"""Makes explanations, from a work queue that all replicas share."""

import asyncio
import io
import logging
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cache

from plainfit.errors import PlainfitError
from plainfit.explain import Explanation, ModelExplanation
from plainfit.formula import Formula
from plainfit.runtime.compute import Compute
from plainfit.runtime.kernels import load_kernels
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.runtime.store.connection import OUTAGE
from plainfit.runtime.store.consumers import Later
from plainfit.tables.spreadsheet import to_csv
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.explainer_pb2 import (
    ExplanationProgress,
    RequestExplanationRequest,
    RowsExplanation,
)
from plainfit.v1.explainer_store_pb2 import ExplanationJob, ExplanationRecord, StoredExplanation
from plainfit_explainer.black_boxes import AT_ONCE, BlackBoxes, Ready, changes_of, label_of
from plainfit_explainer.explanations import Explanations

_PROGRESS_SECONDS, _HEAVY_WAIT_SECONDS = 0.4, 1.0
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


class _CancelledError(PlainfitError):
    """The job's record no longer asks for it."""


@dataclass
class _Watch:
    """What a job's thread and the event loop tell each other."""

    stage: ExplanationProgress.Stage.ValueType = ExplanationProgress.STAGE_TRAINING
    share: float = 0.0
    cancelled: bool = False

    def advance(self, share: float) -> None:
        self.share = share
        self.check()

    def check(self) -> AbstractContextManager[None]:
        if self.cancelled:
            raise _CancelledError("It was cancelled.")
        return nullcontext()


class Worker:
    def __init__(
        self, black_boxes: BlackBoxes, explanations: Explanations, estimator: EstimatorServiceStub
    ) -> None:
        self._black_boxes = black_boxes
        self._explanations = explanations
        self._estimator = estimator
        self._compute = Compute(low_priority=True, threads=AT_ONCE)
        self._heavy = asyncio.Lock()
        self._load_kernels, self._loading = cache(load_kernels), threading.Lock()

    async def do(self, job: ExplanationJob) -> None:
        found = await self._explanations.find(job.explanation_id)
        if found and found.message.HasField("progress"):
            heavy = await self._black_boxes.is_heavy(found.message.request)
            if heavy and self._heavy.locked():
                raise Later(_HEAVY_WAIT_SECONDS)
            async with self._heavy if heavy else nullcontext():
                with suppress(_CancelledError):
                    made = await self._make(job.explanation_id, found.message.request)
                    await self._explanations.update(
                        job.explanation_id, ExplanationRecord(made=made)
                    )
        await self._explanations.announce(job.explanation_id)

    async def give_up(self, job: ExplanationJob, reason: str) -> None:
        await self._explanations.update(job.explanation_id, ExplanationRecord(failure=reason))
        await self._explanations.announce(job.explanation_id)

    async def _make(self, key: str, request: RequestExplanationRequest) -> StoredExplanation:
        watch = _Watch()
        reporting = asyncio.create_task(self._report(key, watch))
        try:
            names = await self._black_boxes.names(request.black_box_id)
            ready = await self._black_boxes.ready(request.black_box_id)
            ready = replace(ready, predict=ready.predict.guarded(watch.check))
            watch.stage = ExplanationProgress.STAGE_SEARCHING
            return await self._compute(self._explain, ready, request, names, watch)
        finally:
            reporting.cancel()
            watch.cancelled = True  # Frees the thread, if the service is stopping.

    async def _report(self, key: str, watch: _Watch) -> None:
        while not watch.cancelled:
            await asyncio.sleep(_PROGRESS_SECONDS)
            with suppress(*OUTAGE):
                found = await self._explanations.find(key)
                watch.cancelled = not (found and found.message.HasField("progress"))
                progress = ExplanationProgress(stage=watch.stage, share=watch.share)
                if found and progress != found.message.progress:
                    await self._explanations.update(key, ExplanationRecord(progress=progress))

    def _explain(
        self,
        ready: Ready,
        request: RequestExplanationRequest,
        names: tuple[str, str],
        watch: _Watch,
    ) -> StoredExplanation:
        options, label = request.options, label_of(request.options)
        table, model = names[0], names[1] or ready.report.kind
        if request.row_count:
            rows = ready.inputs.iloc[request.row : request.row + request.row_count]
            reasons = ready.explainer(options).explain_rows(rows, label, progress=watch.advance)
            last, csv = request.row + len(rows), io.BytesIO()
            reasons.insert(0, "row", range(request.row + 1, last + 1))
            to_csv(reasons, csv)
            about = f"{table}, rows {request.row + 1} to {last}, {model}"
            made = RowsExplanation(csv=csv.getvalue().decode(), black_box=ready.report, about=about)
            return StoredExplanation(rows=made)
        with self._loading:
            self._load_kernels()

        def explain(taste: _RemoteTaste | None) -> Explanation | ModelExplanation:
            explainer = ready.explainer(options, taste)
            if request.whole_model:
                whole = explainer.explain_model(label, progress=watch.advance)
                return replace(whole, about=f"{table}, {model}")
            row = ready.inputs.iloc[[request.row]]
            one = explainer.explain(row, label, **changes_of(options), progress=watch.advance)
            return replace(one, about=f"{table}, row {request.row + 1}, {model}")

        scorer = RemoteScorer(self._estimator, request.run_id, request.min_taste_version)
        try:
            found, lacks = explain(_RemoteTaste(scorer) if follows_taste(request) else None), False
        except _NoTasteError as error:
            log.warning("Explaining without the taste: %s", error)
            found, lacks = explain(None), True
            found = replace(found, notes=(*found.notes, _WITHOUT_TASTE))
        return StoredExplanation(json=found.to_json(), black_box=ready.report, lacks_taste=lacks)
