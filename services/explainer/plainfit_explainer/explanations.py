"""The record of each explanation, from its request to its result or its erasure."""

from collections.abc import AsyncIterator, Collection

from plainfit.runtime.erasure import check_not_being_deleted
from plainfit.runtime.errors import LimitError, NotFoundError
from plainfit.runtime.ids import derive_id, is_id
from plainfit.runtime.store import topics
from plainfit.runtime.store.buckets import Records
from plainfit.runtime.store.connection import Store
from plainfit.runtime.store.consumers import backlog
from plainfit.runtime.store.events import Stored
from plainfit.v1.events_pb2 import Deleted, ExplanationReady
from plainfit.v1.explainer_pb2 import ExplanationProgress, RequestExplanationRequest
from plainfit.v1.explainer_store_pb2 import ExplanationJob, ExplanationRecord

MAX_QUEUED = 200
MAX_FOR_A_PARTICIPANT = 50  # in each run
_HALF = 12
# Raised when results are corrected. Stored ones still open, but no longer answer a new request.
_METHOD = b"2"


class Explanations:
    """The first half of an id stands for the run, so that a run's records can be listed."""

    def __init__(self, store: Store, records: Records[ExplanationRecord]) -> None:
        self._store = store
        self._records = records

    @classmethod
    async def open(cls, store: Store) -> "Explanations":
        return cls(store, await store.records("explanations", ExplanationRecord))

    @staticmethod
    def id_of(request: RequestExplanationRequest) -> str:
        return _run_part(request.run_id) + derive_id(request, _METHOD)[_HALF:]

    async def find(self, explanation_id: str) -> Stored[ExplanationRecord] | None:
        return await self._records.get(_key(explanation_id)) if is_id(explanation_id) else None

    async def get(self, explanation_id: str) -> ExplanationRecord:
        if found := await self.find(explanation_id):
            return found.message
        raise no_such_explanation()

    async def queue(self, request: RequestExplanationRequest, *, rationed: bool) -> None:
        """Makes it afresh, unless it is under way."""
        explanation_id = self.id_of(request)
        before = await self.find(explanation_id)
        under_way = before is not None and before.message.HasField("progress")
        if not under_way:
            await check_not_being_deleted(self._store.events, explanation_id)
            await self._check_room(request.run_id if rationed and not before else None)
            queued = ExplanationProgress(stage=ExplanationProgress.STAGE_QUEUED)
            record = ExplanationRecord(request=request, progress=queued)
            await self._records.replace(
                _key(explanation_id), record, after=before.sequence if before else 0
            )
        # An earlier call may have died between its record and its job, so look for the job.
        events, queue = self._store.events, topics.EXPLANATION_JOB
        if not under_way or await events.last(queue, explanation_id) is None:
            await events.publish(
                queue, explanation_id, ExplanationJob(explanation_id=explanation_id)
            )

    async def _check_room(self, rationed_run: str | None) -> None:
        if rationed_run and len(await self._ids_of(rationed_run)) >= MAX_FOR_A_PARTICIPANT:
            raise LimitError(
                f"You have had the {MAX_FOR_A_PARTICIPANT} explanations that a table allows; "
                "go back to one of those."
            )
        if await backlog(self._store, topics.EXPLANATION_JOB, "explainer") >= MAX_QUEUED:
            raise LimitError("Too many explanations are waiting; ask again in a minute.")

    async def update(self, explanation_id: str, record: ExplanationRecord) -> None:
        """The first outcome stands, and an erased record stays erased."""
        while (before := await self.find(explanation_id)) and before.message.HasField("progress"):
            record.request.CopyFrom(before.message.request)
            if await self._records.replace(_key(explanation_id), record, after=before.sequence):
                return

    async def announce(self, explanation_id: str) -> None:
        if found := await self.find(explanation_id):
            ready = ExplanationReady(explanation_id=explanation_id)
            once = f"{explanation_id}.{found.sequence}"
            await self._store.events.publish(
                topics.EXPLANATION_READY, explanation_id, ready, once=once
            )

    async def all(self) -> AsyncIterator[tuple[str, Stored[ExplanationRecord]]]:
        for key in await self._records.keys():
            if found := await self._records.get(key):
                yield key.replace(".", ""), found

    async def erase(self, doomed: Deleted, black_box_ids: Collection[str]) -> None:
        ids = [doomed.explanation_id] if doomed.explanation_id else []
        for run_id in doomed.run_ids:
            ids += await self._ids_of(run_id)
        if black_box_ids:
            async for explanation_id, found in self.all():
                if found.message.request.black_box_id in black_box_ids:
                    ids.append(explanation_id)
        for explanation_id in ids:
            # The record goes last, since only it leads to the event.
            await self._store.events.erase(topics.EXPLANATION_READY, explanation_id)
            await self._records.delete(_key(explanation_id))

    async def _ids_of(self, run_id: str) -> list[str]:
        keys = await self._records.keys(f"{_run_part(run_id)}.*")
        return [key.replace(".", "") for key in keys]


def no_such_explanation() -> NotFoundError:
    return NotFoundError("There is no such explanation here; ask for it again.")


def _run_part(run_id: str) -> str:
    return derive_id(run_id.encode())[:_HALF]


def _key(explanation_id: str) -> str:
    return f"{explanation_id[:_HALF]}.{explanation_id[_HALF:]}"
