"""The blind survey after a table. Which side is whose stays here."""

import asyncio
from itertools import takewhile
from random import Random, SystemRandom

from plainfit.errors import PlainfitError
from plainfit.formula.order import unordered
from plainfit.runtime.errors import ConflictError, NotFoundError
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.store.events import Events, Stored
from plainfit.runtime.store.topics import SURVEY_COMPLETED
from plainfit.v1.common_pb2 import CHOICE_FIRST, CHOICE_SECOND, CHOICE_TIE, Formula, Pair
from plainfit.v1.events_pb2 import SurveyCompleted
from plainfit.v1.feedback_store_pb2 import SurveyItem, SurveyRecord
from plainfit.v1.journey_pb2 import AnswerSurveyRequest, Survey
from plainfit.v1.search_pb2 import Entry, GetSurveyPairsRequest, GetSurveyPairsResponse
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from plainfit_feedback.runs.history import History
from plainfit_feedback.runs.questions import response_seconds
from plainfit_feedback.runs.runs import settled_elsewhere
from plainfit_feedback.streams import SURVEY

_PAIRS = 4


def shown(entry: Entry) -> Formula:
    return entry.bare if entry.HasField("bare") else entry.formula


def is_same(item: SurveyItem) -> bool:
    """Whether both sides show one model, if only in another order."""
    own, rival = (from_wire(shown(entry)).tree for entry in (item.pair.own, item.pair.rival))
    return unordered(own) == unordered(rival)


def tie_same(record: SurveyRecord) -> SurveyRecord:
    """Settles every open pair in which there is nothing to choose."""
    for item in record.items:
        if not item.choice and is_same(item):
            item.choice, item.unasked = CHOICE_TIE, True
    return record


def reached(record: SurveyRecord | None) -> list[SurveyItem]:
    """The pairs before the first open one, so that someone who stops adds no excess of ties."""
    return list(takewhile(lambda item: item.choice, record.items if record else ()))


def own_share(item: SurveyItem) -> float:
    """1 if the own formula was chosen, 0 if its rival was, and a half for a tie."""
    if item.choice == CHOICE_TIE or is_same(item):
        return 0.5
    return float((item.choice == CHOICE_FIRST) == item.own_first)


def is_done(record: SurveyRecord | None) -> bool:
    return record is not None and all(item.choice for item in record.items)


def shuffled(reply: GetSurveyPairsResponse, rng: Random) -> SurveyRecord:
    """Each side is drawn by itself, so that knowing three tells nothing of the fourth."""
    pairs = rng.sample(list(reply.pairs), len(reply.pairs))
    return SurveyRecord(items=[SurveyItem(pair=p, own_first=rng.random() < 0.5) for p in pairs])


def _asked(record: SurveyRecord) -> list[SurveyItem]:
    return [item for item in record.items if not item.unasked]


def blind(record: SurveyRecord | None) -> Survey:
    if record is None:
        return Survey(total=_PAIRS)
    items = _asked(record)
    answered = sum(bool(item.choice) for item in items)
    survey = Survey(answered=answered, total=len(items), done=is_done(record))
    if not survey.done:
        item = items[answered]
        own, rival = shown(item.pair.own), shown(item.pair.rival)
        first, second = (own, rival) if item.own_first else (rival, own)
        survey.pair.CopyFrom(Pair(first=first, second=second))
    return survey


class Surveys:
    def __init__(self, events: Events, search: SearchServiceStub) -> None:
        self._events = events
        self._search = search

    async def record(self, run_id: str) -> SurveyRecord | None:
        found = await self._read(run_id)
        return found.message if found else None

    async def current(self, history: History) -> Survey:
        if history.failure or not history.request.survey:
            return Survey(done=True)
        if not history.is_over:
            raise PlainfitError(
                "The survey comes after this table's questions; answer those first."
            )
        if await self.record(history.run_id) is None and history.ended:
            await self._draw(history)
        return blind(await self.record(history.run_id))

    async def answer(self, history: History, request: AnswerSurveyRequest) -> Survey:
        if request.choice not in (CHOICE_FIRST, CHOICE_SECOND, CHOICE_TIE):
            raise PlainfitError("Answer the survey with first, second or tie.")
        while True:
            found = await self._read(history.run_id)
            if found is None or request.index >= len(_asked(found.message)):
                raise NotFoundError("That pair was never shown; get the survey first.")
            record, item = found.message, _asked(found.message)[request.index]
            if item.choice == request.choice:
                return blind(record)
            if item.choice:
                raise settled_elsewhere()
            if request.index != blind(record).answered:
                raise ConflictError("Answer the survey's pairs in order.")
            if history.study:
                history.study.check_open()
            item.choice, item.screen_width = request.choice, request.screen_width
            item.response_seconds = response_seconds(request, record.time)
            await self._write(history.run_id, record, after=found.sequence)

    async def _read(self, run_id: str) -> Stored[SurveyRecord] | None:
        found = await self._events.last(SURVEY, run_id)
        if found and is_done(tie_same(found.message)):
            # Announced on reading, so that nobody is told that it is done before the others know.
            event = SurveyCompleted(run_id=run_id)
            await self._events.append(SURVEY_COMPLETED, run_id, event, after=0)
        return found

    async def _draw(self, history: History) -> None:
        request = GetSurveyPairsRequest(
            run_id=history.run_id, min_taste_version=history.log.version
        )
        try:
            reply = await asyncio.to_thread(self._search.GetSurveyPairs, request)
        except PlainfitError as error:
            if type(error) is not PlainfitError:
                raise
            # A rival search that cannot go on must not keep the participant waiting for ever.
            await self._write(history.run_id, SurveyRecord(failure=str(error)), after=0)
        else:
            if reply.pairs:
                await self._write(history.run_id, shuffled(reply, SystemRandom()), after=0)

    async def _write(self, run_id: str, record: SurveyRecord, *, after: int) -> None:
        record.time.GetCurrentTime()
        await self._events.append(SURVEY, run_id, record, after=after)
