"""The question that follows each entry of a run's log. Once chosen, it never changes."""

import asyncio
import time

from google.protobuf.timestamp_pb2 import Timestamp

from plainfit.errors import PlainfitError
from plainfit.runtime.answer_log import CHOICES
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.events import Events
from plainfit.v1.estimator_pb2 import ProposeRequest, ProposeResponse
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import Answer
from plainfit.v1.feedback_pb2 import GiveAnswerRequest
from plainfit.v1.feedback_store_pb2 import Question
from plainfit.v1.journey_pb2 import AnswerSurveyRequest
from plainfit_feedback.history import History
from plainfit_feedback.streams import QUESTION

# Over three years. A far larger time would overflow the dashboard's intervals.
_MAX_SECONDS = 1e8


class Questions:
    def __init__(self, events: Events, estimator: EstimatorServiceStub) -> None:
        self._events = events
        self._estimator = estimator

    async def next(self, history: History, *, timeout: float | None = None) -> ProposeResponse:
        """No pair if there is none yet, or if the log has grown since `history` was read."""
        if not history.takes_answers:
            return ProposeResponse()
        run_id, version = history.run_id, history.log.version
        asked = await self._events.last(QUESTION, run_id)
        if asked is None or asked.message.taste_version < version:
            proposal = await self._propose(history, timeout)
            if not proposal.HasField("pair"):
                return proposal
            question = Question(
                taste_version=version, pair=proposal.pair, predicted=proposal.predicted
            )
            question.time.GetCurrentTime()
            while asked is None or asked.message.taste_version < version:
                after = asked.sequence if asked else 0
                if await self._events.append(QUESTION, run_id, question, after=after):
                    return proposal
                asked = await self._events.last(QUESTION, run_id)
        if asked.message.taste_version > version:
            return ProposeResponse()
        return ProposeResponse(pair=asked.message.pair)

    async def answer(self, history: History, request: GiveAnswerRequest) -> Answer:
        """The whole answer, as the log is to have it."""
        if request.choice not in CHOICES:
            raise PlainfitError("Answer with first, second, tie or skip.")
        if request.taste_version >= history.log.version:
            asked = await self._events.last(QUESTION, history.run_id)
            if asked is None or asked.message.taste_version < request.taste_version:
                raise NotFoundError("That question was never asked; get the next question first.")
            if asked.message.taste_version == request.taste_version:
                return Answer(
                    pair=asked.message.pair,
                    choice=request.choice,
                    predicted=asked.message.predicted,
                    response_seconds=response_seconds(request, asked.message.time),
                )
        # The question is settled, so this is only compared with what settled it.
        return Answer(choice=request.choice)

    async def _propose(self, history: History, timeout: float | None) -> ProposeResponse:
        entries = history.log.entries
        if entries and entries[-1].HasField("withdrawn"):
            undone = entries[entries[-1].withdrawn.version - 1].given
            return ProposeResponse(pair=undone.pair, predicted=undone.predicted)
        request = ProposeRequest(run_id=history.run_id, min_taste_version=len(entries))
        return await asyncio.to_thread(self._estimator.Propose, request, timeout=timeout)


def response_seconds(request: GiveAnswerRequest | AnswerSurveyRequest, shown: Timestamp) -> float:
    if not request.HasField("response_seconds"):
        # Another replica's clock may be ahead.
        return max(time.time() - shown.ToNanoseconds() / 1e9, 0)
    if not 0 <= request.response_seconds <= _MAX_SECONDS:
        raise PlainfitError(
            "Give the response time as a number of seconds from 0, or leave it out."
        )
    return request.response_seconds
