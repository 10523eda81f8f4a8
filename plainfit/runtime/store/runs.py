"""What each run was asked to do, read from its one immutable event."""

from plainfit.runtime import logs
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.recent import Recent
from plainfit.runtime.store.events import Events
from plainfit.runtime.store.topics import RUN_REQUESTED
from plainfit.v1.events_pb2 import RunRequested


def no_such_run() -> NotFoundError:
    return NotFoundError("There is no such run here; choose one of yours or start a new one.")


class RequestedRuns:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._known: Recent[RunRequested] = Recent(1024)

    async def get(self, run_id: str) -> RunRequested:
        if (run := self._known.get(run_id)) is None:
            found = await self._events.last(RUN_REQUESTED, run_id)
            if found is None:
                raise no_such_run()
            run = self._known.put(run_id, found.message)
        logs.about(study_id=run.study_id, run_id=run_id)
        return run

    def forget(self, run_id: str) -> None:
        self._known.take(run_id)
