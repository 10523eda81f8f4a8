"""Simulated participants who take part in a study over gRPC, each at a steady pace."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.participant import Participant
from plainfit.taste.simulated import USERS, SimulatedUser, simulated_user
from plainfit.v1 import feedback_pb2, journey_pb2, search_pb2
from plainfit.v1.common_pb2 import Choice, Pair

T = TypeVar("T")

# Whoever waits longer than this for a question, or for a result, gives up.
_QUESTION_SECONDS, _RESULT_SECONDS = 60.0, 900.0


@dataclass
class Visit:
    """What one participant saw. Times are by `time.monotonic`."""

    number: int
    run_id: str = ""
    started: float = 0.0
    stopped: float = 0.0
    first_question_seconds: float | None = None
    # From sending each answer to holding the next question.
    waits: list[float] = field(default_factory=list)
    # Each acknowledged answer's place in the log, and its choice.
    acknowledged: list[tuple[int, str]] = field(default_factory=list)
    result_seconds: float | None = None
    front: search_pb2.Front | None = None
    error: str = ""


def user_of(number: int, variables: Sequence[str]) -> SimulatedUser:
    """The same number always has the same taste."""
    return simulated_user(USERS[number % len(USERS)], variables, seed=number)


class Guest:
    def __init__(self, me: Participant, number: int, variables: Sequence[str]) -> None:
        self.visit = Visit(number)
        self._me = me
        self._user = user_of(number, variables)

    def take_part(self, pace: float, leave_at: float) -> Visit:
        """Answers once in each `pace` seconds, until the run has enough or it is time to leave."""
        try:
            version = self._answer_all(pace, leave_at)
            if version is not None:
                self._see_result(version)
        except (PlainfitError, TimeoutError) as error:
            self.visit.error = str(error)
        self.visit.stopped = self.visit.stopped or time.monotonic()
        return self.visit

    def _answer_all(self, pace: float, leave_at: float) -> int | None:
        """The final taste version, or None if it left early."""
        me, visit = self._me, self.visit
        visit.started = due = time.monotonic()
        me.journey.Consent(journey_pb2.ConsentRequest(request_id=secrets.token_hex()))
        run = me.journey.StartTable(journey_pb2.StartTableRequest(index=0)).run
        visit.run_id = run.run_id
        run, pair = self._question()
        visit.first_question_seconds = time.monotonic() - visit.started
        while pair is not None:
            # A slow reply does not put off the next answer, so the load does not ease by itself.
            if (due := due + pace) > leave_at:
                return None
            choice = self._choose(pair)
            time.sleep(max(due - time.monotonic(), 0))
            sent = time.monotonic()
            request = feedback_pb2.GiveAnswerRequest(
                run_id=run.run_id,
                taste_version=run.taste_version,
                choice=Choice.Value(f"CHOICE_{choice.upper()}"),
                with_next=True,
            )
            reply = me.feedback.GiveAnswer(request)
            visit.acknowledged.append((request.taste_version + 1, choice))
            run, pair = (reply.run, reply.next) if reply.HasField("next") else self._question()
            if pair is not None:
                visit.waits.append(time.monotonic() - sent)
        visit.stopped = time.monotonic()
        return run.taste_version

    def _question(self) -> tuple[feedback_pb2.Run, Pair | None]:
        """No pair means that the run takes no more answers."""
        request = feedback_pb2.NextQuestionRequest(run_id=self.visit.run_id)
        reply = _poll(
            lambda: self._me.feedback.NextQuestion(request),
            lambda reply: reply.HasField("pair") or not reply.run.takes_answers,
            pause=0.25,
            patience=_QUESTION_SECONDS,
        )
        if reply.run.failure:
            raise PlainfitError(reply.run.failure)
        return reply.run, reply.pair if reply.HasField("pair") else None

    def _see_result(self, version: int) -> None:
        me, visit = self._me, self.visit
        survey = _poll(
            lambda: me.journey.GetSurvey(journey_pb2.GetSurveyRequest(run_id=visit.run_id)).survey,
            lambda survey: survey.done or survey.HasField("pair"),
            pause=0.5,
            patience=_RESULT_SECONDS,
        )
        visit.result_seconds = time.monotonic() - visit.stopped
        while not survey.done:
            choice = Choice.Value(f"CHOICE_{self._choose(survey.pair).upper()}")
            answer = journey_pb2.AnswerSurveyRequest(
                run_id=visit.run_id, index=survey.answered, choice=choice
            )
            survey = me.journey.AnswerSurvey(answer).survey
        wanted = search_pb2.GetFrontRequest(run_id=visit.run_id, min_taste_version=version)
        visit.front = me.search.GetFront(wanted).front

    def _choose(self, pair: Pair) -> str:
        return self._user.answer(from_wire(pair.first), from_wire(pair.second))


def _poll(ask: Callable[[], T], enough: Callable[[T], bool], pause: float, patience: float) -> T:
    """As the page does, it asks less often the longer it has waited."""
    began = time.monotonic()
    while not enough(reply := ask()):
        if (waited := time.monotonic() - began) > patience:
            raise TimeoutError(f"Nothing came within {patience:.0f} s.")
        time.sleep(min(max(pause, waited / 5), 5 * pause))
    return reply
