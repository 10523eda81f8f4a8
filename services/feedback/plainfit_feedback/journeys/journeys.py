"""A participant's way through a study's tables."""

from dataclasses import dataclass

from plainfit.errors import PlainfitError
from plainfit.runtime.errors import ConflictError, NotFoundError
from plainfit.v1 import study_pb2 as pb
from plainfit.v1.events_pb2 import RunRequested
from plainfit.v1.feedback_store_pb2 import Enrolment, SurveyRecord
from plainfit_feedback.journeys.surveys import Surveys, is_done
from plainfit_feedback.runs.history import History
from plainfit_feedback.runs.runs import Runs
from plainfit_feedback.studies.study import Study

_BEHIND = (pb.STAGE_DONE, pb.STAGE_FAILED)


@dataclass(frozen=True)
class Step:
    """One participant on one table."""

    table: int
    history: History | None = None
    survey: SurveyRecord | None = None

    @property
    def stage(self) -> pb.Stage.ValueType:
        if self.history is None:
            return pb.STAGE_READY
        if self.history.failure:
            return pb.STAGE_FAILED
        if not self.history.is_over:
            return pb.STAGE_QUESTIONS
        if self.history.request.survey and not is_done(self.survey):
            return pb.STAGE_SURVEY
        return pb.STAGE_DONE


def current(steps: list[Step]) -> int:
    return sum(step.stage in _BEHIND for step in steps)


def stage(steps: list[Step]) -> pb.Stage.ValueType:
    if not steps:
        return pb.STAGE_CONSENT
    return next((step.stage for step in steps if step.stage not in _BEHIND), pb.STAGE_DONE)


class Journeys:
    def __init__(self, runs: Runs, surveys: Surveys) -> None:
        self._runs = runs
        self._surveys = surveys

    async def steps(self, study: Study, participant_id: str) -> list[Step]:
        """In the participant's order. There are none before they consent."""
        enrolment = study.participants.get(participant_id)
        steps: list[Step] = []
        for table in enrolment.tables if enrolment else ():
            history = survey = None
            if current(steps) == len(steps):
                history = await self._runs.find(study.run_id(participant_id, table), study)
            if history and history.is_over and history.request.survey:
                survey = await self._surveys.record(history.run_id)
            steps.append(Step(table, history, survey))
        return steps

    async def start(self, study: Study, participant_id: str, index: int) -> History:
        steps = await self.steps(study, participant_id)
        enrolment = study.participants.get(participant_id)
        if not steps or enrolment is None:
            raise PlainfitError("Agree to the study's consent text first.")
        if index >= len(steps):
            raise NotFoundError(f"This study has {len(steps)} tables, counted from 0; choose one.")
        if started := steps[index].history:
            return started
        study.check_open()
        if index > current(steps):
            raise PlainfitError("Complete the tables before this one first.")
        saved_taste = study.design.arms[enrolment.arm].taste.saved_json
        request = _request(study, enrolment, steps[index].table)
        return await self._runs.start(request, saved_taste, study)

    async def check_retry(self, failed: History) -> None:
        if failed.study:
            failed.study.check_open()
            steps = await self.steps(failed.study, failed.request.participant_id)
            if [step.history.run_id for step in steps if step.history][-1:] != [failed.run_id]:
                raise ConflictError("A later table has been started, so this one stays as it is.")


def _request(study: Study, enrolment: Enrolment, table: int) -> RunRequested:
    run_id = study.run_id(enrolment.participant_id, table)
    request = RunRequested(
        run_id=run_id,
        participant_id=enrolment.participant_id,
        study_id=study.study_id,
        seed=int(run_id[:7], 16),
    )
    request.MergeFrom(study.template(enrolment.arm, table))
    return request
