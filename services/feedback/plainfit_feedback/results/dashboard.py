"""The organiser's live view of a study."""

import asyncio
from dataclasses import dataclass
from statistics import median

from plainfit.runtime.recent import Recent
from plainfit.runtime.store.answer_log import mispredicted
from plainfit.v1 import study_pb2 as pb
from plainfit.v1.feedback_store_pb2 import Link
from plainfit_feedback.journeys.journeys import Journeys, Step, current, stage
from plainfit_feedback.journeys.surveys import is_same, own_share, reached
from plainfit_feedback.results import intervals
from plainfit_feedback.results.figures import RunFacts, Verdict, answer_ranges, summarise_arm
from plainfit_feedback.runs.history import latest
from plainfit_feedback.studies.links import Links
from plainfit_feedback.studies.study import MAX_PARTICIPANTS, Study


def progress(
    study: Study, participant_id: str, link: Link, steps: list[Step]
) -> pb.ParticipantProgress:
    row = pb.ParticipantProgress(
        participant_id=participant_id,
        label=link.label,
        stage=stage(steps),
        revoked=participant_id in study.revoked,
        tables_done=current(steps),
    )
    if enrolment := study.participants.get(participant_id):
        row.arm = study.design.arms[enrolment.arm].name
        row.answer_goal = sum(study.template(enrolment.arm, s.table).answer_goal for s in steps)
        histories = [step.history for step in steps if step.history]
        times = [history.active_time for history in histories]
        times += [step.survey.time for step in steps if step.survey]
        row.active_time.CopyFrom(latest(link.consent_time, *times))
        if seconds := [a.response_seconds for history in histories for a in history.log.answers]:
            row.answers, row.median_response_seconds = len(seconds), median(seconds)
    return row


@dataclass(frozen=True, slots=True)
class _Seen:
    progress: pb.ParticipantProgress
    runs: tuple[RunFacts, ...]


class Dashboards:
    def __init__(self, links: Links, journeys: Journeys) -> None:
        self._links = links
        self._journeys = journeys
        # Those who have not begun, or have ended, need not be read again on every refresh.
        self._still: Recent[_Seen] = Recent(2 * MAX_PARTICIPANTS)

    async def of(self, study: Study) -> tuple[list[pb.ParticipantProgress], list[pb.ArmSummary]]:
        # One at a time, so that a participant's call never queues behind many of these.
        everyone = [await self._see(study, key) for key in list(study.participants)]
        arms = await asyncio.to_thread(_arms, study.design, everyone)
        return [seen.progress for seen in everyone], arms

    def forget(self, participant_id: str) -> None:
        self._still.take(participant_id)

    async def _see(self, study: Study, participant_id: str) -> _Seen:
        seen = self._still.get(participant_id)
        enrolled = study.participants.get(participant_id) is not None
        if seen is None or (enrolled and seen.progress.stage == pb.STAGE_CONSENT):
            link = await self._links.get(participant_id)
            steps = await self._journeys.steps(study, participant_id)
            row = progress(study, participant_id, link or Link(), steps)
            seen = _Seen(row, tuple(map(_facts, steps)))
            may_retry = steps and steps[-1].stage == pb.STAGE_FAILED
            if link and row.stage in (pb.STAGE_CONSENT, pb.STAGE_DONE) and not may_retry:
                self._still.put(participant_id, seen)
        seen.progress.revoked = participant_id in study.revoked
        return seen


def _facts(step: Step) -> RunFacts:
    answers = step.history.log.answers if step.history else []
    return RunFacts(
        seconds=tuple(answer.response_seconds for answer in answers),
        mispredicted=tuple(map(mispredicted, answers)),
        verdicts=tuple(
            Verdict(item.pair.rival_taste, item.pair.tau, own_share(item), is_same(item))
            for item in reached(step.survey)
        ),
    )


def _arms(design: pb.StudyDesign, everyone: list[_Seen]) -> list[pb.ArmSummary]:
    counts = [len(run.seconds) for seen in everyone for run in seen.runs]
    ranges = answer_ranges(max([design.answer_goal, *counts]))
    summaries = []
    for arm in design.arms:
        members = [seen for seen in everyone if seen.progress.arm == arm.name]
        summary = summarise_arm([seen.runs for seen in members], ranges)
        summary.arm, summary.participants = arm.name, len(members)
        summary.completed = sum(seen.progress.stage == pb.STAGE_DONE for seen in members)
        summaries.append(summary)
    first = summaries[0]
    for summary in summaries[1:]:
        if first.HasField("survey") and summary.HasField("survey"):
            lead = intervals.difference(summary.survey.share, first.survey.share)
            summary.survey_lead.CopyFrom(lead)
    return summaries
