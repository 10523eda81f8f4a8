"""A run's life cycle. Each change is one publish."""

from dataclasses import replace

from plainfit.errors import PlainfitError
from plainfit.runtime.access.grants import OWNER
from plainfit.runtime.erasure import check_not_being_deleted
from plainfit.runtime.errors import ConflictError, LimitError, NotFoundError
from plainfit.runtime.store import topics
from plainfit.runtime.store.answer_log import MAX_LOG_ENTRIES, AnswerLog, AnswerLogs
from plainfit.runtime.store.events import Events, Stored
from plainfit.runtime.store.runs import RequestedRuns
from plainfit.v1 import events_pb2 as pb
from plainfit.v1.feedback_pb2 import RunView
from plainfit.v1.feedback_store_pb2 import OwnerRun
from plainfit_feedback.runs.history import History
from plainfit_feedback.streams import OWNER_RUN, RUN_VIEW
from plainfit_feedback.studies.study import Study


def settled_elsewhere() -> ConflictError:
    return ConflictError(
        "That question was settled elsewhere, perhaps in another tab; go on with the next."
    )


class Runs:
    def __init__(self, events: Events, requested: RequestedRuns, max_own_runs: int) -> None:
        self._events = events
        self._requested = requested
        self._max_own_runs = max_own_runs
        self._logs = AnswerLogs(events)

    async def check_room(self, run_id: str) -> None:
        """For one more run of the owner's."""
        await check_not_being_deleted(self._events, run_id)
        ids = await self._events.keys(OWNER_RUN)
        if run_id not in ids and len(ids) >= self._max_own_runs:
            raise LimitError(
                f"You have started {len(ids):,} runs, which is the limit; "
                "delete some, or raise PLAINFIT_MAX_RUNS."
            )

    async def start(
        self, request: pb.RunRequested, saved_taste: str, study: Study | None
    ) -> History:
        """The request is written last, so that a run never exists without what goes with it."""
        run_id = request.taste_id = request.run_id
        if request.participant_id == OWNER:
            await self._events.append(OWNER_RUN, run_id, OwnerRun(), after=0)
        if saved_taste:
            imported = pb.ImportedTaste(json=saved_taste)
            entry = pb.Preference(taste_id=run_id, run_id=run_id, imported=imported)
            await self._logs.append(AnswerLog(), entry)
        request.time.GetCurrentTime()
        await self._events.append(topics.RUN_REQUESTED, run_id, request, after=0)
        return await self.history(await self._requested.get(run_id), study)

    async def history(
        self, request: pb.RunRequested, study: Study | None, *, writing_after: int | None = None
    ) -> History:
        """A caller who is about to write after a version may be spared a reading of the log."""
        wanted = await self._events.last(topics.FINISH_REQUESTED, request.run_id)
        ended = await self._events.last(topics.RUN_FINISHED, request.run_id)
        history = History(
            request,
            self._logs.known(request.taste_id),
            wanted.message if wanted else None,
            ended.message if ended else None,
            study,
        )
        # If the log has grown unseen, that write is refused, and reads it then.
        if history.log.version != writing_after or not history.takes_answers:
            history = replace(history, log=await self._logs.read(request.taste_id))
        return await self._settle(history)

    async def find(self, run_id: str, study: Study | None) -> History | None:
        try:
            return await self.history(await self._requested.get(run_id), study)
        except NotFoundError:
            return None

    async def own(self) -> list[History]:
        found = [await self.find(run_id, None) for run_id in await self._events.keys(OWNER_RUN)]
        return [history for history in found if history]

    async def give(self, history: History, version: int, answer: pb.Answer) -> History:
        return await self._record(history, version, pb.Preference(given=answer))

    async def undo(self, history: History, version: int, answer_version: int) -> History:
        standing = [entry.version for entry in history.log.standing_entries(version)]
        if not standing:
            raise PlainfitError("There is no answer to undo.")
        if answer_version and answer_version not in standing:
            raise NotFoundError("That answer does not stand; choose one from your list of answers.")
        withdrawal = pb.Withdrawal(version=answer_version or standing[-1])
        return await self._record(history, version, pb.Preference(withdrawn=withdrawal))

    async def finish(self, history: History) -> History:
        event = pb.FinishRequested(run_id=history.run_id, taste_version=history.log.version)
        event.time.GetCurrentTime()
        if history.wanted and history.wanted.taste_version >= event.taste_version:
            return history
        await self._events.advance(
            topics.FINISH_REQUESTED, history.run_id, event, by=lambda e: e.taste_version
        )
        return replace(history, wanted=event)

    async def view(self, run_id: str) -> Stored[RunView]:
        return await self._events.last(RUN_VIEW, run_id) or Stored(RunView(), 0)

    async def update_view(self, run_id: str, change: RunView) -> None:
        if change.HasField("threshold") and not 0 < change.threshold < 1:
            raise PlainfitError("Give a threshold between 0 and 1.")
        while True:
            view = await self.view(run_id)
            view.message.MergeFrom(change)
            if await self._events.append(RUN_VIEW, run_id, view.message, after=view.sequence):
                return

    def forget(self, run_id: str) -> None:
        self._requested.forget(run_id)
        self._logs.forget(run_id)

    async def _settle(self, history: History) -> History:
        """Done on every read too, since a replica may die between the last answer and this."""
        return await self.finish(history) if history.finish_is_due else history

    async def _record(self, history: History, version: int, entry: pb.Preference) -> History:
        """Makes `entry` the one after `version`. Finding it there already is success."""
        log = history.log
        if log.version == version:
            _check_takes_more(history)
            entry.taste_id, entry.run_id = history.request.taste_id, history.run_id
            log = await self._logs.append(log, entry)
        if log.version <= version or _change(log.entries[version]) != _change(entry):
            raise settled_elsewhere()
        return await self._settle(replace(history, log=log))


def _check_takes_more(history: History) -> None:
    if history.study:
        history.study.check_open()
    if history.is_over:
        raise ConflictError("This run's questions have ended; go on to what comes after them.")
    if history.log.version >= MAX_LOG_ENTRIES:
        raise LimitError(
            f"A run keeps {MAX_LOG_ENTRIES:,} answers, skips and undos, and this one is full; "
            "finish it."
        )


def _change(entry: pb.Preference) -> tuple[str | None, int, int]:
    return entry.WhichOneof("change"), entry.given.choice, entry.withdrawn.version
