"""Recipes for black boxes, uploaded models, and the models that this replica has made of them."""

import asyncio
import math
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.explain import Explainer
from plainfit.explain.models.matching import for_table
from plainfit.explain.models.predictor import Predictor
from plainfit.explain.models.training import TrainedModel, class_codes
from plainfit.explain.sampling.background import check_width
from plainfit.runtime.compute import Compute
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.ids import derive_id, is_id
from plainfit.runtime.recent import Recent
from plainfit.runtime.store.buckets import Objects, Records
from plainfit.runtime.store.connection import Store
from plainfit.runtime.store.tables import Tables
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.common_pb2 import Task
from plainfit.v1.events_pb2 import Deleted
from plainfit.v1.explainer_store_pb2 import UploadedModel
from plainfit_explainer.sandbox import Sandbox

AT_ONCE = 2  # jobs on one replica, of which only one may be heavy
_KEPT_MODELS = 3
_LIGHT_COLUMNS, _LIGHT_CELLS = 100, 200_000


@dataclass(frozen=True)
class Ready:
    predict: Predictor
    inputs: pd.DataFrame
    report: pb.BlackBoxReport
    _kept: dict[bytes, Explainer] = field(default_factory=dict)

    def kept_explainer(self, options: pb.ExplanationOptions) -> Explainer:
        """The last one again, if it suits, since it has already read the background."""
        key = options.SerializeToString(deterministic=True)
        if (found := self._kept.get(key)) is None:
            self._kept.clear()
            found = self._kept[key] = self.explainer(options)
        return found

    def explainer(self, options: pb.ExplanationOptions, taste: Any = None) -> Explainer:
        return Explainer(
            self.predict,
            self.inputs,
            taste=taste,
            random_state=options.seed,
            threshold=options.threshold if options.HasField("threshold") else None,
            **arguments(options),
        )


def arguments(options: pb.ExplanationOptions) -> dict[str, Any]:
    return {
        "preset": options.preset or "default",
        "neighbourhood": options.neighbourhood or None,
        "kernel": options.kernel or "root",
        "max_features": options.max_features if options.HasField("max_features") else 5,
        "max_size": options.max_size if options.HasField("max_size") else None,
    }


def label_of(options: pb.ExplanationOptions) -> str | None:
    return options.class_name if options.HasField("class_name") else None


def changes_of(options: pb.ExplanationOptions) -> dict[str, Any]:
    """The library's `vary` and `to`."""

    def ends(span: pb.NumberRange) -> tuple[float | None, float | None]:
        return span.low if span.HasField("low") else None, span.high if span.HasField(
            "high"
        ) else None

    vary = {
        v.feature: v.direction
        or list(v.levels)
        or (ends(v.within) if v.HasField("within") else None)
        for v in options.vary
    }
    to = {"to_class": options.to_class, "to_range": ends(options.to_range), None: None}
    return {"vary": vary or None, "to": to[options.WhichOneof("to")]}


def task_of(recipe: pb.BlackBox) -> Task:
    if recipe.HasField("own"):
        return Task(table_id=recipe.own.table_id, target=recipe.own.target)
    if recipe.WhichOneof("model") is None:
        raise PlainfitError("Choose a forest, boosting or an uploaded model as the black box.")
    return recipe.forest if recipe.HasField("forest") else recipe.boosting


class BlackBoxes:
    def __init__(
        self, tables: Tables, recipes: Records[pb.BlackBox], uploads: Objects[UploadedModel]
    ) -> None:
        self._tables = tables
        self._recipes = recipes
        self._uploads = uploads
        self._ready: Recent[Ready] = Recent(_KEPT_MODELS)
        self._listed: Recent[pb.ListedModel] = Recent(4096)
        self._making: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._compute = Compute(low_priority=True, threads=AT_ONCE + 1)

    @classmethod
    async def open(cls, store: Store) -> "BlackBoxes":
        return cls(
            await Tables.open(store),
            await store.records("black_boxes", pb.BlackBox),
            await store.objects("models", UploadedModel),
        )

    async def upload(self, content: bytes, name: str) -> str:
        model_id = derive_id(content)
        if not await self._uploads.has(model_id):
            await self._compute(lambda: Sandbox(content).close())
            await self._uploads.put(model_id, UploadedModel(content=content, name=name))
        return model_id

    async def models(self) -> list[tuple[int, pb.ListedModel]]:
        """Each with a number that is higher if it was uploaded later."""
        found = []
        for key, written in (await self._uploads.descriptions()).items():
            if not self._listed.get(key) and (upload := await self._uploads.get(key)):
                size = len(upload.content)
                self._listed.put(key, pb.ListedModel(model_id=key, name=upload.name, bytes=size))
            if model := self._listed.get(key):
                model.stored_time.FromDatetime(written.time)
                found.append((written.sequence, model))
        return found

    async def check_model(self, model_id: str) -> None:
        if not await self._uploads.has(model_id):
            raise _no_such_model()

    async def made_of(self, doomed: Deleted) -> set[str]:
        """The black boxes that go with a table or a model."""
        found = set()
        for key in await self._recipes.keys() if doomed.table_id or doomed.model_id else ():
            if stored := await self._recipes.get(key):
                parts = {task_of(stored.message).table_id, stored.message.own.model_id} - {""}
                if parts & {doomed.table_id, doomed.model_id}:
                    found.add(key)
        return found

    async def erase(self, doomed: Deleted, black_box_ids: set[str]) -> None:
        if doomed.model_id:
            await self._uploads.delete(doomed.model_id)
        for key in black_box_ids:
            await self._recipes.delete(key)

    def forget(self, doomed: Deleted) -> None:
        if doomed.table_id or doomed.model_id:
            self._tables.forget(doomed.table_id)
            self._listed.take(doomed.model_id)
            self._ready.clear()

    async def add(self, recipe: pb.BlackBox) -> str:
        """Raises now, rather than in the queue, for a wrong table, target, input or model."""
        black_box_id, task = derive_id(recipe), task_of(recipe)
        if await self._recipes.get(black_box_id) is None:
            table = await self._tables.get(task.table_id)
            if recipe.HasField("own"):
                await self._made(black_box_id, recipe)
            else:
                X, y = await asyncio.to_thread(table.split, task, text_target=True)
                check_width(X.shape[1])
                await asyncio.to_thread(class_codes, y, recipe.classify)
            await self._recipes.get_or_create(black_box_id, recipe)
        return black_box_id

    async def recipe(self, black_box_id: str) -> pb.BlackBox:
        found = await self._recipes.get(black_box_id) if is_id(black_box_id) else None
        if found is None:
            raise NotFoundError("There is no such black box here; add it again.")
        return found.message

    async def rows(self, recipe: pb.BlackBox) -> int:
        return (await self._tables.get(task_of(recipe).table_id)).description.rows

    async def is_heavy(self, request: pb.RequestExplanationRequest) -> bool:
        """Whether it is likely to take more than a few seconds."""
        task = task_of(await self.recipe(request.black_box_id))
        table = (await self._tables.get(task.table_id)).description
        columns = len(task.inputs or table.columns)
        large = columns > _LIGHT_COLUMNS or columns * table.rows > _LIGHT_CELLS
        return large or request.options.preset == "paper" or bool(request.WhichOneof("scope"))

    async def names(self, black_box_id: str) -> tuple[str, str]:
        """What to call its table, and the model if it has a name."""
        recipe = await self.recipe(black_box_id)
        table = await self._tables.get(task_of(recipe).table_id)
        return table.description.name, recipe.own.name[:200]

    async def ready(self, black_box_id: str) -> Ready:
        known = self._ready.get(black_box_id)
        return known or await self._made(black_box_id, await self.recipe(black_box_id))

    async def _made(self, black_box_id: str, recipe: pb.BlackBox) -> Ready:
        # Shielded, so that a caller who stops waiting does not throw the training away.
        return await asyncio.shield(self._make(black_box_id, recipe))

    async def _make(self, black_box_id: str, recipe: pb.BlackBox) -> Ready:
        async with self._making.setdefault(black_box_id, asyncio.Lock()):
            if known := self._ready.get(black_box_id):
                return known
            task = task_of(recipe)
            table = await self._tables.get(task.table_id)
            if not recipe.HasField("own"):
                X, y = await asyncio.to_thread(table.split, task, text_target=True)
                return self._ready.put(black_box_id, await self._compute(_train, X, y, recipe))
            model_id = recipe.own.model_id
            upload = await self._uploads.get(model_id) if is_id(model_id) else None
            if upload is None:
                raise _no_such_model()
            loaded = await self._compute(_load, upload.content, table.frame, recipe.own)
            return self._ready.put(black_box_id, loaded)


def _no_such_model() -> NotFoundError:
    return NotFoundError("There is no such model here; upload it again.")


def _train(X: pd.DataFrame, y: pd.Series, recipe: pb.BlackBox) -> Ready:
    kind = str(recipe.WhichOneof("model"))
    model = TrainedModel(X, y, kind, classify=recipe.classify, seed=task_of(recipe).seed)
    report = pb.BlackBoxReport(
        kind=model.facts.kind,
        classes=model.classes,
        held_out_score=None if math.isnan(model.score) else model.score,
        held_out_rows=model.held_out_rows,
    )
    return Ready(model, X, report)


def _load(content: bytes, table: pd.DataFrame, own: pb.OwnModel) -> Ready:
    gap_code = own.gap_code if own.HasField("gap_code") else None
    model, inputs = for_table(Sandbox(content).predictor(), table, own.target, gap_code)
    check_width(inputs.shape[1])
    return Ready(model, inputs, pb.BlackBoxReport(kind=model.facts.kind, classes=model.classes))
