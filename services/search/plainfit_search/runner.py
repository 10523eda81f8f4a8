"""Takes one turn of a search: finds its engine, computes off the event loop, and commits."""

from collections.abc import Callable
from functools import partial

from plainfit.run.budget import OPENING_STEPS
from plainfit.run.questions import FINAL_QUESTIONS
from plainfit.runtime.compute import Compute
from plainfit.runtime.locks import Locks
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.runtime.store.events import Stored
from plainfit.search.analysis import Analysis
from plainfit.search.engines import make_engine
from plainfit.search.protocol import Engine
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import RunRequested
from plainfit.v1.store_pb2 import SearchRecord
from plainfit_search import turns
from plainfit_search.problems import Problems, engine_name, generations
from plainfit_search.schedule import Effort
from plainfit_search.searches import Searches, Turn
from plainfit_search.shared import finds_id, rival_id
from plainfit_search.survey import RIVALS

# The finalists must be there for the last questions, and a turn may be four answers old.
_CLOSING_ANSWERS = FINAL_QUESTIONS + 4


class Runner:
    """A turn that another worker overtakes is thrown away, so no search can fork."""

    def __init__(
        self, problems: Problems, searches: Searches, estimator: EstimatorServiceStub, threads: int
    ) -> None:
        self._problems = problems
        self._searches = searches
        self._estimator = estimator
        self._compute = Compute(low_priority=True, threads=threads)
        # For first questions, and the long last pass of someone who works alone and watches it.
        self._awaited = Compute(low_priority=False, threads=threads)
        self._locks = Locks()

    async def open(self, run: RunRequested) -> None:
        """Sees to it that there is a population for the run's first question."""
        if not generations(run.plan):
            await self._archive(run, lambda record: record.step > 0)
        elif not (await self._searches.record(run.run_id)).message.step:
            async with self._locks[run.run_id]:
                if not (before := await self._searches.record(run.run_id)).message.step:
                    await self._take(run, run.run_id, before, turns.timed_opening)

    async def steer(
        self,
        run: RunRequested,
        before: Stored[SearchRecord],
        version: int,
        effort: Effort,
        result_wanted: Callable[[], bool],
    ) -> None:
        scorer = RemoteScorer(self._estimator, run.run_id, version)
        closing = version + _CLOSING_ANSWERS >= run.answer_goal

        def turn(search: Engine) -> Turn:
            return turns.steered_turn(
                search, before.message, scorer, effort, closing, result_wanted
            )

        await self._take(run, run.run_id, before, turn)

    async def close_in(self, run: RunRequested, before: Stored[SearchRecord], version: int) -> None:
        """One turn of a last pass. In a study no answer may follow, so its end is final."""
        scorer = RemoteScorer(self._estimator, run.run_id, version)
        if run.study_id:
            return await self._take(run, run.run_id, before, partial(turns.short_pass, scorer))
        known = await self._searches.record(finds_id(run))
        finds: list[SearchRecord] = []

        def turn(search: Engine) -> Turn:
            taken = turns.last_pass_turn(search, before.message, scorer)
            finds.extend([turns.with_finds(search, known.message)] if taken.record.front else [])
            return taken

        await self._take(run, run.run_id, before, turn, awaited=True)
        for record in finds:  # If another run has just added its own, these are let go.
            await self._searches.commit(finds_id(run), known, Turn(record))
        return None

    async def breed(
        self, run: RunRequested, before: Stored[SearchRecord], version: int, hurried: bool
    ) -> None:
        scorer = RemoteScorer(self._estimator, run.run_id, version)

        def turn(search: Engine) -> Turn:
            return turns.timed_turn(search, before.message, scorer, generations(run.plan), hurried)

        await self._take(run, run.run_id, before, turn)

    async def advance_shared(self, run: RunRequested) -> bool:
        """Gives the run's archive a turn, or else one of its rivals. False if all are complete."""

        def turn(search: Engine) -> Turn:
            return turns.rival_turn(search, before.message, RIVALS[taste], generations(run.plan))

        if not generations(run.plan) and await self._grow(run, lambda record: record.final):
            return True
        for taste in RIVALS if run.survey else ():
            search_id = rival_id(run, taste)
            async with self._locks[search_id]:
                if not (before := await self._searches.record(search_id)).message.front:
                    await self._take(run, search_id, before, turn)
                    return True
        return False

    async def _archive(
        self, run: RunRequested, enough: Callable[[SearchRecord], bool]
    ) -> SearchRecord:
        """The shared record, once it has grown that far."""
        while not enough(record := (await self._searches.record(run.shared_search_id)).message):
            await self._grow(run, enough)
        return record

    async def _grow(self, run: RunRequested, enough: Callable[[SearchRecord], bool]) -> bool:
        async with self._locks[run.shared_search_id]:
            before = await self._searches.record(run.shared_search_id)
            if enough(before.message):
                return False
            if not before.message.step:
                analysis = (await self._problems.provisional(run.plan)).analysis
                if opening := await self._awaited(turns.opening_turn, analysis):
                    await self._searches.commit(run.shared_search_id, before, opening)
                    return True
            turn = partial(turns.archive_turn, before.message)
            await self._take(run, run.shared_search_id, before, turn)
            return True

    async def _take(
        self,
        run: RunRequested,
        search_id: str,
        before: Stored[SearchRecord],
        compute: Callable[[Engine], Turn],
        awaited: bool = False,
    ) -> None:
        threads = self._awaited if awaited else self._compute
        prepared = await self._problems.get(run.plan)
        sources = await self._sources(run, search_id)
        engine = self._searches.take(search_id, before.message.step)
        if engine is None:
            start = [before.message, *sources]
            engine = await threads(self._load, run, search_id, start, prepared.analysis)
        turn = await threads(turns.drawing_on, sources, compute, engine)
        ended = turn.record.front or turn.record.final
        if await self._searches.commit(search_id, before, turn) and not ended:
            self._searches.keep(search_id, turn.record.step, engine, prepared)

    async def _sources(self, run: RunRequested, search_id: str) -> list[SearchRecord]:
        """What a search adopts. In a study that is the complete archive, the same for everyone."""
        if generations(run.plan) or search_id == run.shared_search_id:
            return []
        if run.study_id:
            return [await self._archive(run, lambda record: record.final)]
        archive = await self._archive(run, lambda r: r.final or r.generation >= OPENING_STEPS)
        return [archive, (await self._searches.record(finds_id(run))).message]

    def _load(
        self, run: RunRequested, search_id: str, start: list[SearchRecord], analysis: Analysis
    ) -> Engine:
        """From its own record, or else branched off from the next."""
        name = engine_name(run.plan)
        if start[0].checkpoint:
            return turns.restore(name, analysis, start[0])
        # A search that serves many people depends on none of their seeds.
        seed = run.seed if search_id == run.run_id else run.plan.task.seed
        if len(start) == 1:
            return make_engine(name, analysis, seed=seed)
        return turns.restore(name, analysis, start[1], seed + 1)
