"""Erasing a participant: announcing it, and deleting this service's part."""

from typing import Any

from plainfit.runtime.erasure import confirmations
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.store import topics
from plainfit.runtime.store.events import Events
from plainfit.v1.events_pb2 import ParticipantErased
from plainfit.v1.study_pb2 import Erasure
from plainfit_feedback import streams
from plainfit_feedback.studies.studies import Studies

# An estimator keeps nothing of its own, and a replacement need not confirm.
_STORING = {"feedback", "search", "explainer"}
# The request goes first, so that no service takes the run up again.
_BY_RUN: tuple[topics.Topic[Any], ...] = (
    topics.RUN_REQUESTED,
    topics.PREFERENCE,
    topics.FINISH_REQUESTED,
    topics.TASTE_UPDATED,
    topics.SURVEY_COMPLETED,
    streams.QUESTION,
    streams.SURVEY,
)


class Erasures:
    def __init__(self, events: Events, studies: Studies) -> None:
        self._events = events
        self._studies = studies

    async def request(self, participant_id: str) -> None:
        for study in await self._studies.all():
            if participant_id in study.participants or participant_id in study.erased:
                break
        else:
            raise NotFoundError("There is no such participant here; choose one from a dashboard.")
        event = ParticipantErased(
            participant_id=participant_id,
            study_id=study.study_id,
            run_ids=[study.run_id(participant_id, t) for t in range(len(study.design.tables))],
        )
        # Once this is stored, the rest happens even if every replica dies now.
        await self._events.append(topics.PARTICIPANT_ERASED, participant_id, event, after=0)
        await self.carry_out(event)

    async def carry_out(self, event: ParticipantErased) -> None:
        study = await self._studies.get(event.study_id)
        await self._studies.change(study, lambda: study.erasure(event.participant_id))
        for topic in _BY_RUN:
            for run_id in event.run_ids:
                await self._events.erase(topic, run_id)
        await self._events.erase(streams.LINK, event.participant_id)

    async def describe(self, participant_id: str) -> Erasure:
        services = await confirmations(self._events, participant_id)
        return Erasure(
            participant_id=participant_id, confirmed_by=services, complete=set(services) >= _STORING
        )
