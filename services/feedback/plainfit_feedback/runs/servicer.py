"""FeedbackService's calls."""

import asyncio
import secrets
from contextlib import suppress

from plainfit.errors import PlainfitError
from plainfit.runtime.access import admits, caller
from plainfit.runtime.access.grants import OWNER, PARTICIPANT, SERVICE
from plainfit.runtime.errors import ForbiddenError, UnsupportedError
from plainfit.runtime.ids import derive_id
from plainfit.runtime.rpc.pages import newest_first, page
from plainfit.v1 import feedback_pb2 as pb
from plainfit.v1.common_pb2 import CHOICE_UNSPECIFIED, Pair
from plainfit.v1.estimator_pb2 import DescribeTasteRequest, ExportTasteRequest
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.feedback_pb2_grpc import FeedbackServiceServicer
from plainfit.v1.search_pb2 import RestartSearchRequest
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from plainfit_feedback.door import Door
from plainfit_feedback.erasing import Erasures
from plainfit_feedback.journeys.journeys import Journeys
from plainfit_feedback.runs.history import History
from plainfit_feedback.runs.plans import ANSWER_GOAL, check_plan
from plainfit_feedback.runs.questions import Questions
from plainfit_feedback.runs.runs import Runs

_on_a_run = admits(OWNER, SERVICE, PARTICIPANT)


class FeedbackServicer(FeedbackServiceServicer):
    def __init__(
        self,
        door: Door,
        runs: Runs,
        questions: Questions,
        journeys: Journeys,
        erasures: Erasures,
        search: SearchServiceStub,
        estimator: EstimatorServiceStub,
    ) -> None:
        self._door = door
        self._runs = runs
        self._questions = questions
        self._journeys = journeys
        self._erasures = erasures
        self._search = search
        self._estimator = estimator

    async def Join(self, request: pb.JoinRequest, context: object) -> pb.JoinResponse:
        return await self._door.join(request)

    async def StartRun(self, request: pb.StartRunRequest, context: object) -> pb.StartRunResponse:
        run_id = derive_id(request.plan, request.request_id.encode() or secrets.token_bytes())
        await self._runs.check_room(run_id)
        run = await check_plan(self._search, request.plan, ANSWER_GOAL)
        run.run_id, run.participant_id, run.seed = run_id, OWNER, request.plan.task.seed
        history = await self._runs.start(run, request.plan.taste.saved_json, None)
        return pb.StartRunResponse(run=history.describe())

    @_on_a_run
    async def ListRuns(self, request: pb.ListRunsRequest, context: object) -> pb.ListRunsResponse:
        if caller().trusted:
            found = await self._runs.own()
        else:
            steps = await self._journeys.steps(await self._door.study(), caller().link_id)
            found = [step.history for step in steps if step.history]
        runs = ((newest_first(each.active_time, each.run_id), each.describe()) for each in found)
        return page(pb.ListRunsResponse(), request, runs=runs)

    @_on_a_run
    async def GetRun(self, request: pb.GetRunRequest, context: object) -> pb.GetRunResponse:
        return pb.GetRunResponse(run=(await self._door.run(request.run_id)).describe())

    @_on_a_run
    async def NextQuestion(
        self, request: pb.NextQuestionRequest, context: object
    ) -> pb.NextQuestionResponse:
        history = await self._door.own_run(request.run_id)
        proposal = await self._questions.next(history)
        pair = proposal.pair if proposal.HasField("pair") else None
        exhausted = proposal.exhausted
        return pb.NextQuestionResponse(run=history.describe(), pair=pair, exhausted=exhausted)

    @_on_a_run
    async def GiveAnswer(
        self, request: pb.GiveAnswerRequest, context: object
    ) -> pb.GiveAnswerResponse:
        history = await self._door.own_run(request.run_id, writing_after=request.taste_version)
        answer = await self._questions.answer(history, request)
        history = await self._runs.give(history, request.taste_version, answer)
        following = await self._following(history) if request.with_next else None
        return pb.GiveAnswerResponse(run=history.describe(), next=following)

    @_on_a_run
    async def UndoAnswer(
        self, request: pb.UndoAnswerRequest, context: object
    ) -> pb.UndoAnswerResponse:
        history = await self._door.own_run(request.run_id)
        history = await self._runs.undo(history, request.taste_version, request.answer_version)
        return pb.UndoAnswerResponse(run=history.describe(), next=await self._following(history))

    @_on_a_run
    async def FinishRun(
        self, request: pb.FinishRunRequest, context: object
    ) -> pb.FinishRunResponse:
        history = await self._door.own_run(request.run_id)
        if not history.is_over:
            if history.study:
                history.study.check_open()
            if not history.can_finish and not await self._is_exhausted(history):
                raise ForbiddenError("This study asks for more answers first; go on with the next.")
            history = await self._runs.finish(history)
        return pb.FinishRunResponse(run=history.describe())

    @_on_a_run
    async def RetryRun(self, request: pb.RetryRunRequest, context: object) -> pb.RetryRunResponse:
        history = await self._door.run(request.run_id)
        if history.failure:
            await self._journeys.check_retry(history)
        # Also if it no longer shows as failed: an earlier call may have got only that far.
        restart = RestartSearchRequest(run_id=request.run_id)
        await asyncio.to_thread(self._search.RestartSearch, restart)
        return pb.RetryRunResponse(run=(await self._door.run(request.run_id)).describe())

    @_on_a_run
    async def ListAnswers(
        self, request: pb.ListAnswersRequest, context: object
    ) -> pb.ListAnswersResponse:
        history = await self._door.run(request.run_id)
        blind = await self._door.access.is_blind(history.request)
        answers = [
            pb.GivenAnswer(
                version=entry.version,
                pair=entry.given.pair,
                choice=entry.given.choice,
                predicted=CHOICE_UNSPECIFIED if blind else entry.given.predicted,
            )
            for entry in history.log.standing_entries()
        ]
        reply = pb.ListAnswersResponse(run=history.describe())
        return page(reply, request, answers=(((each.version, ""), each) for each in answers))

    @_on_a_run
    async def GetTaste(self, request: pb.GetTasteRequest, context: object) -> pb.GetTasteResponse:
        version = await self._taste_version(request.run_id)
        asked = DescribeTasteRequest(run_id=request.run_id, min_taste_version=version)
        with suppress(UnsupportedError):
            reply = await asyncio.to_thread(self._estimator.DescribeTaste, asked)
            return pb.GetTasteResponse(description=reply.description)
        return pb.GetTasteResponse()

    @_on_a_run
    async def DownloadTaste(
        self, request: pb.DownloadTasteRequest, context: object
    ) -> pb.DownloadTasteResponse:
        version = await self._taste_version(request.run_id)
        asked = ExportTasteRequest(run_id=request.run_id, min_taste_version=version)
        with suppress(UnsupportedError):
            reply = await asyncio.to_thread(self._estimator.ExportTaste, asked)
            return pb.DownloadTasteResponse(json=reply.json)
        return pb.DownloadTasteResponse()

    @_on_a_run
    async def GetRunView(
        self, request: pb.GetRunViewRequest, context: object
    ) -> pb.GetRunViewResponse:
        await self._door.run(request.run_id)
        return pb.GetRunViewResponse(view=(await self._runs.view(request.run_id)).message)

    @_on_a_run
    async def UpdateRunView(
        self, request: pb.UpdateRunViewRequest, context: object
    ) -> pb.UpdateRunViewResponse:
        await self._door.own_run(request.run_id)
        await self._runs.update_view(request.run_id, request.view)
        return pb.UpdateRunViewResponse()

    async def DeleteRun(
        self, request: pb.DeleteRunRequest, context: object
    ) -> pb.DeleteRunResponse:
        return pb.DeleteRunResponse(deletion=await self._erasures.delete_run(request.run_id))

    async def DeleteTable(
        self, request: pb.DeleteTableRequest, context: object
    ) -> pb.DeleteTableResponse:
        return pb.DeleteTableResponse(deletion=await self._erasures.delete_table(request.table_id))

    async def _taste_version(self, run_id: str) -> int:
        history = await self._door.run(run_id)
        await self._door.access.results(run_id)
        return history.log.version

    async def _is_exhausted(self, history: History) -> bool:
        return not history.timed and (await self._questions.next(history)).exhausted

    async def _following(self, history: History) -> Pair | None:
        """The change is stored by now, and must be acknowledged even if the estimator is away."""
        with suppress(PlainfitError):
            proposal = await self._questions.following(history)
            if proposal.HasField("pair"):
                return proposal.pair
        return None
