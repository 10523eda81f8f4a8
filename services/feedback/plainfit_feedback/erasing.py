"""What goes with a participant, run, study or table, and deleting this service's part."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from plainfit.errors import PlainfitError
from plainfit.runtime import erasure
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.store import topics
from plainfit.runtime.store.connection import OUTAGE
from plainfit.runtime.store.events import Events
from plainfit.runtime.store.runs import no_such_run
from plainfit.v1.common_pb2 import Deletion
from plainfit.v1.events_pb2 import Deleted, ParticipantErased, RunRequested
from plainfit.v1.study_pb2 import Erasure
from plainfit.v1.table_pb2 import DescribeTableRequest
from plainfit.v1.table_pb2_grpc import TableServiceStub
from plainfit_feedback import streams
from plainfit_feedback.runs.runs import Runs
from plainfit_feedback.studies.studies import Studies
from plainfit_feedback.studies.study import Study

# The request goes first, so that no service takes the run up again.
_BY_RUN: tuple[topics.Topic[Any], ...] = (
    topics.RUN_REQUESTED,
    topics.PREFERENCE,
    topics.FINISH_REQUESTED,
    topics.TASTE_UPDATED,
    topics.SURVEY_COMPLETED,
    streams.QUESTION,
    streams.SURVEY,
    streams.RUN_VIEW,
    streams.OWNER_RUN,
)
# With ten runs each, they fill about half an event.
_PEOPLE_IN_AN_EVENT = 1000
_TRIAL_SECONDS, _SWEEP_SECONDS = 12 * 3600, 600


class Erasures:
    def __init__(
        self, events: Events, studies: Studies, runs: Runs, tables: TableServiceStub
    ) -> None:
        self._events = events
        self._studies = studies
        self._runs = runs
        self._tables = tables

    async def erase_participant(self, participant_id: str) -> None:
        for study in await self._studies.all():
            if participant_id in study.places:
                break
        else:
            raise NotFoundError("There is no such participant here; choose one from a dashboard.")
        event = ParticipantErased(
            participant_id=participant_id,
            study_id=study.study_id,
            run_ids=study.run_ids(participant_id),
        )
        # Once this is stored, the rest happens even if every replica dies now.
        await self._events.append(topics.PARTICIPANT_ERASED, participant_id, event, after=0)
        await self.carry_out(erasure.as_deleted(event))

    async def withdraw(self, study_id: str, participant_id: str) -> None:
        with suppress(NotFoundError):  # Nothing of them is left.
            if (await self._studies.get(study_id)).is_trial:
                await self.delete_study(study_id)
            else:
                await self.erase_participant(participant_id)

    async def describe(self, participant_id: str) -> Erasure:
        found = await erasure.progress(self._events, [participant_id])
        return Erasure(
            participant_id=participant_id, confirmed_by=found.confirmed_by, complete=found.complete
        )

    async def delete_run(self, run_id: str) -> Deletion:
        async def find() -> list[Deleted]:
            if (found := await self._events.last(topics.RUN_REQUESTED, run_id)) is None:
                raise no_such_run()
            if found.message.study_id:
                raise PlainfitError("This run is a participant's; erase them, or delete the study.")
            return [Deleted(run_ids=[run_id], search_ids=await self._only_of([found.message]))]

        return await erasure.delete(self._events, run_id, find, self.carry_out)

    async def delete_study(self, study_id: str) -> Deletion:
        async def find() -> list[Deleted]:
            study = await self._studies.get(study_id)
            # So that nobody joins, or starts a table, after the lists are made.
            await self._studies.change(study, study.closing)
            links, parts = [*study.open_links, *study.participants], []
            for start in range(0, len(links), _PEOPLE_IN_AN_EVENT):
                some = links[start : start + _PEOPLE_IN_AN_EVENT]
                runs = [
                    r for key in some if study.participants.get(key) for r in study.run_ids(key)
                ]
                parts.append(Deleted(link_ids=some, run_ids=runs))
            last = parts.pop() if parts else Deleted()
            last.study_id = study_id
            last.search_ids.extend(await self._only_of([], study))
            return [*parts, last]

        return await erasure.delete(self._events, study_id, find, self.carry_out)

    async def delete_table(self, table_id: str) -> Deletion:
        async def find() -> list[Deleted]:
            request = DescribeTableRequest(table_id=table_id)
            described = await asyncio.to_thread(
                self._tables.DescribeTable, request, timeout=LONG_DEADLINE_SECONDS
            )
            if described.table.usual_target:
                raise PlainfitError("That example comes with Plainfit; delete your runs on it.")
            studies = [study for study in await self._studies.all() if table_id in study.table_ids]
            if names := [repr(study.design.name) for study in studies if not study.is_trial]:
                raise PlainfitError(f"First delete each study that uses it: {', '.join(names)}.")
            for trial in studies:
                await self.delete_study(trial.study_id)
            runs = [r for r in await self._own_runs() if r.plan.task.table_id == table_id]
            searches = {run.shared_search_id for run in runs}
            run_ids = [run.run_id for run in runs]
            return [Deleted(table_id=table_id, run_ids=run_ids, search_ids=searches)]

        return await erasure.delete(self._events, table_id, find, self.carry_out)

    async def carry_out(self, doomed: Deleted) -> None:
        if doomed.study_id:
            await self._events.erase(streams.STUDY, doomed.study_id)
            self._studies.forget(doomed.study_id)
        if leaver := await self._events.last(topics.PARTICIPANT_ERASED, doomed.deletion_id):
            # The whole study may have been deleted since.
            with suppress(NotFoundError):
                study = await self._studies.get(leaver.message.study_id)
                await self._studies.change(study, lambda: study.erasure(doomed.deletion_id))
        for topic in _BY_RUN:
            for run_id in doomed.run_ids:
                await self._events.erase(topic, run_id)
        for run_id in doomed.run_ids:
            self._runs.forget(run_id)
        for link_id in doomed.link_ids:
            await self._events.erase(streams.LINK, link_id)

    async def keep_ending_trials(self) -> None:
        """For those that the organiser walked away from. Never returns."""
        while True:
            with suppress(PlainfitError, *OUTAGE):
                await self.end_trials(begun_before=time.time() - _TRIAL_SECONDS)
            await asyncio.sleep(_SWEEP_SECONDS)

    async def end_trials(self, begun_before: float) -> None:
        for study in await self._studies.all():
            if study.is_trial and study.created.time.ToMilliseconds() < 1000 * begun_before:
                await self.delete_study(study.study_id)

    async def _own_runs(self) -> list[RunRequested]:
        return [history.request for history in await self._runs.own()]

    async def _only_of(self, runs: Sequence[RunRequested], study: Study | None = None) -> set[str]:
        """The shared searches that nothing else uses. Later, nothing would lead to them."""
        others = [run for run in await self._own_runs() if run not in runs]
        for each in await self._studies.all():
            if not study or each.study_id != study.study_id:
                others += each.created.runs
        theirs = [*runs, *(study.created.runs if study else ())]
        return {run.shared_search_id for run in theirs} - {run.shared_search_id for run in others}
