"""FeedbackService's calls."""

import secrets

from plainfit.errors import PlainfitError
from plainfit.runtime.errors import RefusedError
from plainfit.runtime.grants import LIFETIME_SECONDS, OWNER, Grants
from plainfit.v1 import feedback_pb2 as pb
from plainfit.v1.common_pb2 import CHOICE_FIRST, CHOICE_SECOND, CHOICE_SKIP, CHOICE_TIE
from plainfit.v1.events_pb2 import Answer
from plainfit.v1.feedback_pb2_grpc import FeedbackServiceServicer
from plainfit_feedback.questions import Questions
from plainfit_feedback.runs import Runs


class FeedbackServicer(FeedbackServiceServicer):
    def __init__(self, link_token: str, grants: Grants, runs: Runs, questions: Questions) -> None:
        self._link_token = link_token
        self._grants = grants
        self._runs = runs
        self._questions = questions

    async def Join(self, request: pb.JoinRequest, context: object) -> pb.JoinResponse:
        if not secrets.compare_digest(request.token.encode(), self._link_token.encode()):
            raise RefusedError(
                "This page needs its token; open the whole link that Plainfit printed at its start."
            )
        return pb.JoinResponse(
            grant=self._grants.issue(OWNER), lifetime_seconds=LIFETIME_SECONDS, role=pb.ROLE_OWNER
        )

    async def StartRun(self, request: pb.StartRunRequest, context: object) -> pb.StartRunResponse:
        history = await self._runs.start(request.plan, request.request_id)
        return pb.StartRunResponse(run=await self._runs.describe(history))

    async def ListRuns(self, request: pb.ListRunsRequest, context: object) -> pb.ListRunsResponse:
        return pb.ListRunsResponse(runs=await self._runs.list())

    async def GetRun(self, request: pb.GetRunRequest, context: object) -> pb.GetRunResponse:
        history = await self._runs.history(request.run_id)
        return pb.GetRunResponse(run=await self._runs.describe(history))

    async def NextQuestion(
        self, request: pb.NextQuestionRequest, context: object
    ) -> pb.NextQuestionResponse:
        history = await self._runs.history(request.run_id)
        proposal = await self._questions.next(history)
        return pb.NextQuestionResponse(
            run=await self._runs.describe(history),
            pair=proposal.pair if proposal.HasField("pair") else None,
            exhausted=proposal.exhausted,
        )

    async def GiveAnswer(
        self, request: pb.GiveAnswerRequest, context: object
    ) -> pb.GiveAnswerResponse:
        if request.choice not in (CHOICE_FIRST, CHOICE_SECOND, CHOICE_TIE, CHOICE_SKIP):
            raise PlainfitError("Answer with first, second, tie or skip.")
        history = await self._runs.history(request.run_id)
        pair = await self._questions.asked_at(history, request.taste_version)
        answer = Answer(pair=pair, choice=request.choice)
        history = await self._runs.give(history, request.taste_version, answer)
        return pb.GiveAnswerResponse(run=await self._runs.describe(history))

    async def UndoAnswer(
        self, request: pb.UndoAnswerRequest, context: object
    ) -> pb.UndoAnswerResponse:
        history = await self._runs.history(request.run_id)
        history = await self._runs.undo(history, request.taste_version)
        return pb.UndoAnswerResponse(run=await self._runs.describe(history))

    async def FinishRun(
        self, request: pb.FinishRunRequest, context: object
    ) -> pb.FinishRunResponse:
        history = await self._runs.history(request.run_id)
        await self._runs.finish(history)
        return pb.FinishRunResponse(run=await self._runs.describe(history))
