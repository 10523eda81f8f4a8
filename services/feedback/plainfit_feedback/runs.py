"""A run's life cycle. Each change is one publish, and every view is derived from the events."""

import asyncio
import secrets
from dataclasses import dataclass

from plainfit.errors import PlainfitError
from plainfit.runtime import topics
from plainfit.runtime.answer_log import AnswerLog, AnswerLogs
from plainfit.runtime.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.errors import ConflictError
from plainfit.runtime.events import Events
from plainfit.runtime.grants import OWNER
from plainfit.runtime.ids import derive_id
from plainfit.runtime.runs import RequestedRuns
from plainfit.v1 import feedback_pb2 as pb
from plainfit.v1.common_pb2 import CHOICE_SKIP, RunPlan
from plainfit.v1.events_pb2 import Answer, FinishRequested, Preference, RunRequested, Withdrawal
from plainfit.v1.search_pb2 import CheckPlanRequest
from plainfit.v1.search_pb2_grpc import SearchServiceStub

ANSWER_GOAL = 20


@dataclass(frozen=True)
class History:
    request: RunRequested
    log: AnswerLog

    @property
    def answers(self) -> int:
        return sum(answer.choice != CHOICE_SKIP for answer in self.log.standing())


class Runs:
    def __init__(self, events: Events, search: SearchServiceStub) -> None:
        self._events = events
        self._search = search
        self._requested = RequestedRuns(events)
        self._logs = AnswerLogs(events)

    async def start(self, plan: RunPlan, request_id: str) -> History:
        checked = await asyncio.to_thread(
            self._search.CheckPlan, CheckPlanRequest(plan=plan), timeout=LONG_DEADLINE_SECONDS
        )
        run_id = derive_id(plan, request_id.encode() or secrets.token_bytes())
        request = RunRequested(
            run_id=run_id,
            participant_id=OWNER,
            taste_id=run_id,
            shared_search_id=checked.shared_search_id,
            plan=plan,
            variables=checked.variables,
            answer_goal=ANSWER_GOAL,
            table_name=checked.table_name,
            has_gaps=checked.has_gaps,
            seed=plan.task.seed,
        )
        request.time.GetCurrentTime()
        await self._events.append(topics.RUN_REQUESTED, run_id, request, after=0)
        return await self.history(run_id)

    async def history(self, run_id: str) -> History:
        request = await self._requested.get(run_id)
        return History(request, await self._logs.read(request.taste_id))

    async def list(self) -> list[pb.Run]:
        ids = await self._events.keys(topics.RUN_REQUESTED)
        runs = [await self.describe(await self.history(run_id)) for run_id in ids]
        return sorted(runs, key=lambda run: run.active_time.ToNanoseconds(), reverse=True)

    async def give(self, history: History, version: int, answer: Answer) -> History:
        history = await self._record(history, version, Preference(given=answer))
        if history.answers == history.request.answer_goal and answer.choice != CHOICE_SKIP:
            await self.finish(history)
        return history

    async def undo(self, history: History, version: int) -> History:
        if not (standing := history.log.standing_entries(version)):
            raise PlainfitError("There is no answer to undo.")
        withdrawal = Withdrawal(version=standing[-1].version)
        return await self._record(history, version, Preference(withdrawn=withdrawal))

    async def finish(self, history: History) -> None:
        run_id = history.request.run_id
        event = FinishRequested(run_id=run_id, taste_version=history.log.version)
        event.time.GetCurrentTime()
        await self._events.advance(
            topics.FINISH_REQUESTED, run_id, event, by=lambda e: e.taste_version
        )

    async def describe(self, history: History) -> pb.Run:
        request, log = history.request, history.log
        asked, ended = await asyncio.gather(
            self._events.last(topics.FINISH_REQUESTED, request.run_id),
            self._events.last(topics.RUN_FINISHED, request.run_id),
        )
        if ended and ended.message.failure:
            state = pb.RUN_STATE_FAILED
        elif ended and ended.message.taste_version >= log.version:
            state = pb.RUN_STATE_FINISHED
        elif asked and asked.message.taste_version >= log.version:
            state = pb.RUN_STATE_FINISHING
        else:
            state = pb.RUN_STATE_ASKING
        times = [request.time, *(entry.time for entry in log.entries[-1:])]
        if asked:
            times.append(asked.message.time)
        return pb.Run(
            run_id=request.run_id,
            plan=request.plan,
            table_name=request.table_name,
            has_gaps=request.has_gaps,
            state=state,
            answers=history.answers,
            answer_goal=request.answer_goal,
            taste_version=log.version,
            takes_answers=True,
            can_finish=True,
            can_undo=bool(log.standing()),
            active_time=max(times, key=lambda time: time.ToNanoseconds()),
            failure=ended.message.failure if ended else "",
        )

    async def _record(self, history: History, version: int, entry: Preference) -> History:
        """Makes `entry` the one after `version`. Finding it there already is success."""
        request, log = history.request, history.log
        if log.version == version:
            entry.taste_id, entry.run_id = request.taste_id, request.run_id
            log = await self._logs.append(log, entry)
        if log.version <= version or _change(log.entries[version]) != _change(entry):
            raise ConflictError(
                "That question was settled elsewhere, perhaps in another tab; go on with the next."
            )
        return History(request, log)


def _change(entry: Preference) -> tuple[str | None, int]:
    return entry.WhichOneof("change"), entry.given.choice
