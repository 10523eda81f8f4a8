"""Who is calling, and which calls, runs and tables their grant reaches."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from plainfit.runtime.access.grants import PARTICIPANT, Caller
from plainfit.runtime.errors import ForbiddenError
from plainfit.runtime.store.events import Events
from plainfit.runtime.store.runs import RequestedRuns, no_such_run
from plainfit.runtime.store.topics import SURVEY_COMPLETED
from plainfit.v1.events_pb2 import RunRequested

# The gate sets it for the length of each call.
CALLER: ContextVar[Caller] = ContextVar("caller")

F = TypeVar("F", bound=Callable[..., object])


def caller() -> Caller:
    return CALLER.get()


def admits(*holders: str) -> Callable[[F], F]:
    """Names who may make a servicer's call. Without it, a study's links are always refused."""

    def mark(method: F) -> F:
        method.__dict__["holders"] = holders
        return method

    return mark


def check_table(table_id: str) -> None:
    """A participant reaches their study's tables only."""
    who = caller()
    if not who.trusted and table_id not in who.table_ids:
        raise ForbiddenError("That table is not part of your study.")


class Access:
    def __init__(self, events: Events, runs: RequestedRuns) -> None:
        self._events = events
        self._runs = runs

    async def run(self, run_id: str) -> RunRequested:
        """The run, if it is the caller's. Another's run looks the same as none."""
        run, who = await self._runs.get(run_id), caller()
        if who.trusted or (who.holder == PARTICIPANT and who.link_id == run.participant_id):
            return run
        raise no_such_run()

    async def results(self, run_id: str) -> RunRequested:
        """The run, if the caller may also see what was found and learned in it."""
        run = await self.run(run_id)
        if await self.is_blind(run):
            raise ForbiddenError("Your results come after this table's survey; answer it first.")
        return run

    async def is_blind(self, run: RunRequested) -> bool:
        """Whether the caller has yet to answer the run's survey."""
        if caller().trusted or not run.survey:
            return False
        return await self._events.last(SURVEY_COMPLETED, run.run_id) is None
