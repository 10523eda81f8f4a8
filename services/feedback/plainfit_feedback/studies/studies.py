"""Each study is one log, so a cap, the arms' balance and closing all hold across replicas."""

from collections.abc import Callable
from contextlib import suppress

from plainfit.runtime.erasure import check_not_being_deleted
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.recent import Recent
from plainfit.runtime.store.events import Events
from plainfit.v1.feedback_store_pb2 import StudyCreated, StudyEntry
from plainfit_feedback.streams import STUDY
from plainfit_feedback.studies.study import Study, unknown_link


def _no_such_study() -> NotFoundError:
    return NotFoundError("There is no such study here; choose one from the list.")


class Studies:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._known: Recent[Study] = Recent(128)

    async def create(self, study_id: str, created: StudyCreated) -> Study:
        await check_not_being_deleted(self._events, study_id)
        await self._events.append(STUDY, study_id, StudyEntry(version=1, created=created), after=0)
        return await self.get(study_id)

    async def get(self, study_id: str) -> Study:
        """As it is now. One round trip, unless it has changed since this process last looked."""
        study = self._known.get(study_id) or Study(study_id)
        await self._catch_up(study)
        if not study.version:
            raise _no_such_study()
        return self._known.put(study_id, study)

    async def all(self) -> list[Study]:
        found = []
        for study_id in await self._events.keys(STUDY):
            with suppress(NotFoundError):  # It is being deleted.
                found.append(await self.get(study_id))
        return found

    async def of_link(self, study_id: str, link_id: str, *, even_revoked: bool = False) -> Study:
        """If the link still works."""
        try:
            study = await self.get(study_id)
        except NotFoundError:
            raise unknown_link() from None
        if not even_revoked:
            study.check_link(link_id)
        return study

    def forget(self, study_id: str) -> None:
        self._known.take(study_id)

    async def change(self, study: Study, decide: Callable[[], StudyEntry | None]) -> None:
        """Appends what `decide` gives, and asks it again if another replica wrote first."""
        async with study.writing:
            while entry := decide():
                entry.version = study.version + 1
                if added := await self._events.append(
                    STUDY, study.study_id, entry, after=study.end
                ):
                    study.apply(entry, added)
                elif await self._events.last(STUDY, study.study_id) is None:
                    raise _no_such_study()
                else:
                    await self._catch_up(study)

    async def _catch_up(self, study: Study) -> None:
        for stored in await self._events.since(STUDY, study.study_id, study.end):
            study.apply(stored.message, stored.sequence)
