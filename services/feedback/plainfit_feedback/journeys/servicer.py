"""JourneyService's calls."""

from plainfit.runtime.access import admits, caller
from plainfit.runtime.access.grants import LEAVER, PARTICIPANT, VISITOR
from plainfit.v1 import journey_pb2 as pb
from plainfit.v1.journey_pb2_grpc import JourneyServiceServicer
from plainfit_feedback.door import Door
from plainfit_feedback.erasing import Erasures
from plainfit_feedback.journeys.journeys import Journeys, current, stage
from plainfit_feedback.journeys.surveys import Surveys
from plainfit_feedback.studies.links import Links


class JourneyServicer(JourneyServiceServicer):
    def __init__(
        self, door: Door, links: Links, journeys: Journeys, surveys: Surveys, erasures: Erasures
    ) -> None:
        self._door = door
        self._links = links
        self._journeys = journeys
        self._surveys = surveys
        self._erasures = erasures

    @admits(PARTICIPANT, VISITOR)
    async def GetJourney(
        self, request: pb.GetJourneyRequest, context: object
    ) -> pb.GetJourneyResponse:
        study, who = await self._door.study(), caller()
        design, enrolment = study.design, study.participants.get(who.link_id)
        steps = await self._journeys.steps(study, who.link_id)
        journey = pb.Journey(
            study_name=design.name,
            consent_text=design.consent_text,
            stage=stage(steps),
            tables=[
                pb.JourneyTable(
                    table=design.tables[step.table],
                    stage=step.stage,
                    run=step.history.describe() if step.history else None,
                    duration_seconds=design.arms[enrolment.arm].search.duration_seconds,
                )
                for step in steps
            ]
            if enrolment
            else [],
            current=current(steps),
            table_count=len(design.tables),
            answer_goal=min(run.answer_goal for run in study.created.runs),
            closed=study.closed,
            participant_id=who.link_id if who.holder == PARTICIPANT else "",
            full=study.is_full(who.link_id),
            trial=study.is_trial,
        )
        return pb.GetJourneyResponse(journey=journey)

    @admits(PARTICIPANT, VISITOR)
    async def Consent(self, request: pb.ConsentRequest, context: object) -> pb.ConsentResponse:
        study, who = await self._door.study(), caller()
        if who.holder == VISITOR:
            token = await self._links.enrol_visitor(study, who.link_id, request.request_id)
            return pb.ConsentResponse(token=token)
        await self._links.enrol(study, who.link_id)
        return pb.ConsentResponse()

    @admits(PARTICIPANT)
    async def StartTable(
        self, request: pb.StartTableRequest, context: object
    ) -> pb.StartTableResponse:
        study = await self._door.study()
        history = await self._journeys.start(study, caller().link_id, request.index)
        return pb.StartTableResponse(run=history.describe())

    @admits(PARTICIPANT)
    async def GetSurvey(
        self, request: pb.GetSurveyRequest, context: object
    ) -> pb.GetSurveyResponse:
        history = await self._door.own_run(request.run_id)
        return pb.GetSurveyResponse(survey=await self._surveys.current(history))

    @admits(PARTICIPANT)
    async def AnswerSurvey(
        self, request: pb.AnswerSurveyRequest, context: object
    ) -> pb.AnswerSurveyResponse:
        history = await self._door.own_run(request.run_id)
        return pb.AnswerSurveyResponse(survey=await self._surveys.answer(history, request))

    @admits(PARTICIPANT, LEAVER)
    async def Withdraw(self, request: pb.WithdrawRequest, context: object) -> pb.WithdrawResponse:
        await self._erasures.withdraw(caller().study_id, caller().link_id)
        return pb.WithdrawResponse()
