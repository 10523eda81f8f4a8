"""The question that follows each entry of a run's log. Once chosen, it never changes."""

import asyncio
import time
from collections.abc import Sequence

from google.protobuf.timestamp_pb2 import Timestamp

from plainfit.errors import PlainfitError
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.recent import Recent
from plainfit.runtime.store.answer_log import CHOICES, MAX_LOG_ENTRIES
from plainfit.runtime.store.events import Events, Stored
from plainfit.runtime.store.topics import PREFERENCE
from plainfit.v1.estimator_pb2 import ProposeRequest, ProposeResponse
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import Answer, Preference
from plainfit.v1.feedback_pb2 import GiveAnswerRequest
from plainfit.v1.feedback_store_pb2 import Question
from plainfit.v1.journey_pb2 import AnswerSurveyRequest
from plainfit_feedback.runs.history import History
from plainfit_feedback.streams import QUESTION

# Over three years. A far larger time would overflow the dashboard's intervals.
_MAX_SECONDS = 1e8
# The acknowledgement of an answer waits no longer than this for the question after it.
_FOLLOWING_SECONDS = 2.0


class Questions:
    def __init__(self, events: Events, estimator: EstimatorServiceStub) -> None:
        self._events = events
        self._estimator = estimator
        # Each run's newest, as this process last saw it.
        self._known: Recent[Stored[Question]] = Recent(1024)

    async def next(self, history: History) -> ProposeResponse:
        """No pair if there is none yet, or if the log has grown since `history` was read."""
        if history.log.version >= MAX_LOG_ENTRIES:
            return ProposeResponse(exhausted=True)
        return await self._choose(history, await self._at(history.run_id, history.log.version))

    async def following(self, history: History) -> ProposeResponse:
        """The same just after a change, when no replica is likely to have chosen one yet."""
        return await self._choose(history, self._known.get(history.run_id), _FOLLOWING_SECONDS)

    async def answer(self, history: History, request: GiveAnswerRequest) -> Answer:
        """The whole answer, as the log is to have it."""
        if request.choice not in CHOICES:
            raise PlainfitError("Answer with first, second, tie or skip.")
        if request.taste_version >= history.log.version:
            asked = await self._at(history.run_id, request.taste_version)
            if asked is None or _version(asked) < request.taste_version:
                raise NotFoundError("That question was never asked; get the next question first.")
            if asked.message.taste_version == request.taste_version:
                return Answer(
                    pair=asked.message.pair,
                    choice=request.choice,
                    predicted=asked.message.predicted,
                    response_seconds=response_seconds(request, asked.message.time),
                    screen_width=request.screen_width,
                )
        # The question is settled, so this is only compared with what settled it.
        return Answer(choice=request.choice)

    def forget(self, run_id: str) -> None:
        self._known.take(run_id)

    async def _at(self, run_id: str, version: int) -> Stored[Question] | None:
        """The question for that version if this process has it, and otherwise the newest."""
        known = self._known.get(run_id)
        if known and known.message.taste_version == version:
            return known
        newest = await self._events.last(QUESTION, run_id)
        if newest is None:
            return None
        if newest.message.taste_version > version:
            entry = await self._events.last(PREFERENCE, run_id)
            if newest.message.taste_version > (entry.message.version if entry else 0):
                # A power cut has kept the question, and lost an answer before it.
                return Stored(Question(), newest.sequence)
        return self._known.put(run_id, newest)

    async def _choose(
        self, history: History, asked: Stored[Question] | None, timeout: float | None = None
    ) -> ProposeResponse:
        if not history.takes_answers:
            return ProposeResponse()
        run_id, version = history.run_id, history.log.version
        question = None
        while asked is None or _version(asked) < version:
            if question is None:
                proposal = await self._propose(history, timeout)
                if not proposal.HasField("pair"):
                    return proposal
                question = Question(
                    taste_version=version, pair=proposal.pair, predicted=proposal.predicted
                )
                question.time.GetCurrentTime()
            after = asked.sequence if asked else 0
            if added := await self._events.append(QUESTION, run_id, question, after=after):
                self._known.put(run_id, Stored(question, added))
            asked = await self._at(run_id, version)
        if asked.message.taste_version > version:
            return ProposeResponse()
        return ProposeResponse(pair=asked.message.pair)

    async def _propose(self, history: History, timeout: float | None) -> ProposeResponse:
        entries = history.log.entries
        if undone := _to_ask_again(entries):
            return ProposeResponse(pair=undone[-1].pair, predicted=undone[-1].predicted)
        request = ProposeRequest(run_id=history.run_id, min_taste_version=len(entries))
        return await asyncio.to_thread(self._estimator.Propose, request, timeout=timeout)


def _to_ask_again(entries: Sequence[Preference]) -> list[Answer]:
    """The undone answers that have not been given anew, in the order of their undoing."""
    undone: list[Answer] = []
    for entry in entries:
        if entry.HasField("withdrawn"):
            undone.append(entries[entry.withdrawn.version - 1].given)
        elif undone:
            undone = [answer for answer in undone if answer.pair != entry.given.pair]
    return undone


def _version(asked: Stored[Question]) -> int:
    return asked.message.taste_version if asked.message.HasField("pair") else -1


def response_seconds(request: GiveAnswerRequest | AnswerSurveyRequest, shown: Timestamp) -> float:
    if not request.HasField("response_seconds"):
        # Another replica's clock may be ahead.
        return max(time.time() - shown.ToNanoseconds() / 1e9, 0)
    if not 0 <= request.response_seconds <= _MAX_SECONDS:
        raise PlainfitError(
            "Give the response time as a number of seconds from 0, or leave it out."
        )
    return request.response_seconds
