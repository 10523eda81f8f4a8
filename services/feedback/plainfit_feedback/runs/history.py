"""Where a run stands. All of it is derived from events."""

from dataclasses import dataclass

from google.protobuf.timestamp_pb2 import Timestamp

from plainfit.runtime.store.answer_log import AnswerLog
from plainfit.v1 import feedback_pb2 as pb
from plainfit.v1.common_pb2 import CHOICE_SKIP, RunPlan, SearchSettings
from plainfit.v1.events_pb2 import FinishRequested, RunFinished, RunRequested
from plainfit_feedback.studies.study import Study


@dataclass(frozen=True)
class History:
    request: RunRequested
    log: AnswerLog
    wanted: FinishRequested | None
    ended: RunFinished | None
    # None for the owner's own runs.
    study: Study | None

    @property
    def run_id(self) -> str:
        return self.request.run_id

    @property
    def failure(self) -> str:
        return self.ended.failure if self.ended else ""

    @property
    def timed(self) -> bool:
        return self.request.plan.settings.duration_seconds > 0

    @property
    def is_over(self) -> bool:
        """Whether its questions have ended for good. The owner can reopen an untimed run."""
        if self.ended and (self.ended.failure or self.ended.final):
            return True
        return self.wanted is not None and (self.timed or self.study is not None)

    @property
    def takes_answers(self) -> bool:
        return not self.is_over and not (self.study and self.study.closed)

    @property
    def can_finish(self) -> bool:
        return self.study is None or (self.takes_answers and self.study.design.may_stop_early)

    @property
    def finish_is_due(self) -> bool:
        """Whether the last pass should have been asked for at this version, and has not been."""
        if self.wanted and self.wanted.taste_version >= self.log.version:
            return False
        if self.wanted and self.study:
            # An answer slipped in as the run was being ended.
            return True
        goal = self.request.answer_goal
        if not goal or len(self.log.answers) != goal:
            return False
        newest = self.log.entries[-1]
        return newest.HasField("given") and newest.given.choice != CHOICE_SKIP

    @property
    def state(self) -> pb.RunState.ValueType:
        if self.failure:
            return pb.RUN_STATE_FAILED
        if self.ended and (self.ended.final or self.ended.taste_version >= self.log.version):
            return pb.RUN_STATE_FINISHED
        if self.is_over or (self.wanted and self.wanted.taste_version >= self.log.version):
            return pb.RUN_STATE_FINISHING
        return pb.RUN_STATE_ASKING

    @property
    def active_time(self) -> Timestamp:
        times = [self.request.time, *(entry.time for entry in self.log.entries[-1:])]
        return latest(*times, self.wanted.time if self.wanted else Timestamp())

    def describe(self) -> pb.Run:
        request, settings = self.request, self.request.plan.settings
        own = SearchSettings(points=settings.points, forms=settings.forms)
        form = own if own.ByteSize() else None
        return pb.Run(
            run_id=request.run_id,
            # The rest of a plan would tell a participant their arm.
            plan=RunPlan(task=request.plan.task, settings=form) if self.study else request.plan,
            table_name=request.table_name,
            gap_variables=request.gap_variables,
            state=self.state,
            answers=len(self.log.answers),
            answer_goal=request.answer_goal,
            taste_version=self.log.version,
            can_undo=self.takes_answers and bool(self.log.standing()),
            active_time=self.active_time,
            failure=self.failure,
            bare=settings.preset == "paper",
            start_time=request.time,
            duration_seconds=settings.duration_seconds,
            takes_answers=self.takes_answers,
            can_finish=self.can_finish,
        )


def latest(*times: Timestamp) -> Timestamp:
    return max(times, key=Timestamp.ToNanoseconds)
