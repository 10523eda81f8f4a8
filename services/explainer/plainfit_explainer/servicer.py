"""ExplainerService's calls."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from plainfit.errors import PlainfitError
from plainfit.explain import Explanation, ModelExplanation
from plainfit.explain import WhatIf as WhatIfResult
from plainfit.explain.explainer import check_options
from plainfit.formula import Formula
from plainfit.problem.options import check_count
from plainfit.runtime.access import Access, admits, caller, check_table
from plainfit.runtime.access.grants import OWNER, PARTICIPANT, SERVICE
from plainfit.runtime.compute import Compute
from plainfit.runtime.erasure import check_not_being_deleted, delete
from plainfit.runtime.errors import ForbiddenError, LimitError, NotFoundError
from plainfit.runtime.ids import derive_id
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.pages import page
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.runtime.store.events import Events
from plainfit.runtime.store.runs import RequestedRuns
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import Deleted, RunRequested
from plainfit.v1.explainer_pb2_grpc import ExplainerServiceServicer
from plainfit.v1.explainer_store_pb2 import ExplanationRecord
from plainfit_explainer.black_boxes import AT_ONCE, BlackBoxes, arguments, label_of, task_of
from plainfit_explainer.explanations import Explanations, no_such_explanation
from plainfit_explainer.messages import result_message, what_if_message

MAX_MODEL_MIB, MAX_ROWS = 100, 1000
_LONGEST_NAME, _LONGEST_CLASS_NAME, _MOST_OPTION_BYTES = 200, 10_000, 100_000


class ExplainerServicer(ExplainerServiceServicer):
    def __init__(
        self,
        events: Events,
        runs: RequestedRuns,
        black_boxes: BlackBoxes,
        explanations: Explanations,
        estimator: EstimatorServiceStub,
    ) -> None:
        self._events = events
        self._runs = runs
        self._access = Access(events, runs)
        self._black_boxes = black_boxes
        self._explanations = explanations
        self._estimator = estimator
        # Its own threads, so that a slider does not wait for someone's explanation.
        self._compute = Compute(low_priority=False, threads=AT_ONCE)

    async def UploadModel(
        self, request_iterator: AsyncIterator[pb.UploadModelRequest], context: object
    ) -> pb.UploadModelResponse:
        content, name = bytearray(), ""
        async for part in request_iterator:
            name = name if content else name or part.name[:_LONGEST_NAME]
            content += part.content
            if len(content) > MAX_MODEL_MIB * 2**20:
                raise LimitError(f"The model is above {MAX_MODEL_MIB} MiB; upload a smaller one.")
        await check_not_being_deleted(self._events, derive_id(whole := bytes(content)))
        return pb.UploadModelResponse(model_id=await self._black_boxes.upload(whole, name))

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def AddBlackBox(
        self, request: pb.AddBlackBoxRequest, context: object
    ) -> pb.AddBlackBoxResponse:
        request.DiscardUnknownFields()
        run = await self._access.run(request.run_id) if request.run_id else None
        _check_reach(request.black_box, run)
        return pb.AddBlackBoxResponse(black_box_id=await self._black_boxes.add(request.black_box))

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def RequestExplanation(
        self, request: pb.RequestExplanationRequest, context: object
    ) -> pb.RequestExplanationResponse:
        request.DiscardUnknownFields()
        run = await self._access.results(request.run_id) if request.run_id else None
        recipe = await self._black_boxes.recipe(request.black_box_id)
        _check_reach(recipe, run)
        if request.row >= (rows := await self._black_boxes.rows(recipe)):
            raise PlainfitError(f"The table has {rows:,} rows; choose one of them.")
        check_options(**arguments(request.options))
        if len(request.options.class_name) > _LONGEST_CLASS_NAME:
            raise PlainfitError("There is no class with so long a name; choose one of the model's.")
        if request.options.preset == "paper" and not caller().trusted:
            raise ForbiddenError("The paper preset is too slow to share; use the default one.")
        if request.options.ByteSize() > _MOST_OPTION_BYTES:
            raise PlainfitError("The list of what may change is too long; name fewer features.")
        if request.HasField("row_count"):
            check_count("row_count", request.row_count, 1, MAX_ROWS)
        if request.WhichOneof("scope") and not caller().trusted:
            raise ForbiddenError("That is too slow to share; explain one row at a time.")

        explanation_id = self._explanations.id_of(request)
        found = await self._explanations.find(explanation_id)
        made = found.message.made if found and found.message.HasField("made") else None
        if made is None or (made.lacks_taste and await asyncio.to_thread(self._has_taste, request)):
            await self._explanations.queue(request, rationed=not caller().trusted)
        return pb.RequestExplanationResponse(explanation_id=explanation_id)

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def GetExplanation(
        self, request: pb.GetExplanationRequest, context: object
    ) -> pb.GetExplanationResponse:
        record = await self._record(request.explanation_id)
        if record.HasField("progress"):
            return pb.GetExplanationResponse(progress=record.progress)
        return await self._compute(result_message, record)

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def CancelExplanation(
        self, request: pb.CancelExplanationRequest, context: object
    ) -> pb.CancelExplanationResponse:
        await self._callers(request.explanation_id)
        cancelled = ExplanationRecord(failure="That explanation was cancelled; ask for it again.")
        await self._explanations.update(request.explanation_id, cancelled)
        return pb.CancelExplanationResponse()

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def WhatIf(self, request: pb.WhatIfRequest, context: object) -> pb.WhatIfResponse:
        asked = (await self._finished(request.explanation_id)).request
        changes: dict[str, float | str] = {**request.numbers, **request.levels}
        formula, features = from_wire(request.formula), list(request.features) or None
        return what_if_message(await self._what_if(asked, formula, changes, features))

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def ExportExplanation(
        self, request: pb.ExportExplanationRequest, context: object
    ) -> pb.ExportExplanationResponse:
        record = await self._finished(request.explanation_id)
        if record.made.HasField("rows"):
            raise PlainfitError("The reasons for many rows are a table; GetExplanation gives it.")
        kind = ModelExplanation if record.request.whole_model else Explanation
        found: Any = await self._compute(kind.from_json, record.made.json)
        formula = from_wire(request.formula) if request.HasField("formula") else found.formula
        if formula != found.formula:
            entries = (*found.front, *found.alternatives) if kind is Explanation else ()
            if (entry := next((e for e in entries if e.formula == formula), None)) is None:
                raise PlainfitError(
                    "That formula is not one of the explanation's; choose one that is."
                )
            found = found.showing(
                entry, (await self._what_if(record.request, entry.formula)).curves
            )
        return await self._compute(
            lambda: pb.ExportExplanationResponse(json=found.to_json(), html=found.to_html())
        )

    async def ListModels(
        self, request: pb.ListModelsRequest, context: object
    ) -> pb.ListModelsResponse:
        models = [((-at, ""), model) for at, model in await self._black_boxes.models()]
        return page(pb.ListModelsResponse(), request, models=models)

    async def ListExplanations(
        self, request: pb.ListExplanationsRequest, context: object
    ) -> pb.ListExplanationsResponse:
        listed = []
        async for key, found in self._explanations.all():
            asked = found.message.request
            with suppress(NotFoundError):  # It is being deleted.
                if not (asked.run_id and (await self._runs.get(asked.run_id)).study_id):
                    recipe = await self._black_boxes.recipe(asked.black_box_id)
                    item = pb.ListedExplanation(
                        explanation_id=key,
                        request=asked,
                        black_box=recipe,
                        stored_time=found.time,  # type: ignore[arg-type]
                        under_way=found.message.HasField("progress"),
                        failure=found.message.failure,
                    )
                    listed.append(((-found.sequence, ""), item))
        return page(pb.ListExplanationsResponse(), request, explanations=listed)

    async def DeleteModel(
        self, request: pb.DeleteModelRequest, context: object
    ) -> pb.DeleteModelResponse:
        async def find() -> list[Deleted]:
            await self._black_boxes.check_model(request.model_id)
            return [Deleted(model_id=request.model_id)]

        deletion = await delete(self._events, request.model_id, find, self.erase)
        return pb.DeleteModelResponse(deletion=deletion)

    async def DeleteExplanation(
        self, request: pb.DeleteExplanationRequest, context: object
    ) -> pb.DeleteExplanationResponse:
        async def find() -> list[Deleted]:
            await self._explanations.get(request.explanation_id)
            return [Deleted(explanation_id=request.explanation_id)]

        deletion = await delete(self._events, request.explanation_id, find, self.erase)
        return pb.DeleteExplanationResponse(deletion=deletion)

    async def erase(self, doomed: Deleted) -> None:
        # The recipes go last, since only they lead to their explanations.
        black_box_ids = await self._black_boxes.made_of(doomed)
        await self._explanations.erase(doomed, black_box_ids)
        await self._black_boxes.erase(doomed, black_box_ids)

    def forget(self, doomed: Deleted) -> None:
        self._black_boxes.forget(doomed)
        for run_id in doomed.run_ids:
            self._runs.forget(run_id)

    async def _what_if(
        self,
        asked: pb.RequestExplanationRequest,
        formula: Formula,
        changes: dict[str, float | str] | None = None,
        features: list[str] | None = None,
    ) -> WhatIfResult:
        ready, options = await self._black_boxes.ready(asked.black_box_id), asked.options
        row, label = ready.inputs.iloc[[asked.row]], label_of(options)
        return await self._compute(
            lambda: ready.kept_explainer(options).what_if(
                row, formula, changes, label, features=features
            )
        )

    async def _callers(self, explanation_id: str) -> ExplanationRecord:
        """If it is the caller's. Another's looks the same as none."""
        record = await self._explanations.get(explanation_id)
        if not caller().trusted:
            try:
                await self._access.results(record.request.run_id)
            except NotFoundError:
                raise no_such_explanation() from None
        return record

    async def _record(self, explanation_id: str) -> ExplanationRecord:
        record = await self._callers(explanation_id)
        if record.HasField("failure"):
            raise PlainfitError(record.failure)
        return record

    async def _finished(self, explanation_id: str) -> ExplanationRecord:
        record = await self._record(explanation_id)
        if not record.HasField("made"):
            raise PlainfitError("That explanation is not made yet; wait for it first.")
        return record

    def _has_taste(self, request: pb.RequestExplanationRequest) -> bool:
        scorer = RemoteScorer(self._estimator, request.run_id, request.min_taste_version)
        try:
            scorer([Formula.parse("1")])
        except PlainfitError:
            return False
        return True


def _check_reach(recipe: pb.BlackBox, run: RunRequested | None) -> None:
    check_table(task_of(recipe).table_id)
    of_run = run is not None and not recipe.HasField("own") and task_of(recipe) == run.plan.task
    if not (of_run or caller().trusted):
        raise ForbiddenError("You may only explain a model of your own run's task.")
