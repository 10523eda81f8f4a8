"""Takes one turn of a search: finds its engine, computes off the event loop, and commits."""

from collections.abc import Callable

from plainfit.run.questions import FINAL_QUESTIONS
from plainfit.runtime.compute import Compute
from plainfit.runtime.locks import Locks
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.runtime.store.events import Stored
from plainfit.search import Problem
from plainfit.search.engines import make_engine
from plainfit.search.protocol import Engine
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import RunRequested
from plainfit.v1.store_pb2 import SearchRecord
from plainfit_search import turns
from plainfit_search.problems import Problems, engine_name, generations
from plainfit_search.schedule import Effort
from plainfit_search.searches import Searches, Turn
from plainfit_search.survey import RIVALS, rival_id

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
        self._locks = Locks()

    async def open(self, run: RunRequested) -> None:
        """Sees to it that there is a population for the run's first question."""
        search_id = run.run_id if generations(run.plan) else run.shared_search_id
        if (await self._searches.record(search_id)).message.step:
            return
        async with self._locks[search_id]:
            if (before := await self._searches.record(search_id)).message.step:
                return
            if generations(run.plan):
                await self._take(run, search_id, before, turns.timed_opening)
            else:
                await self._take_shared(run, before)

    async def steer(
        self, run: RunRequested, before: Stored[SearchRecord], version: int, effort: Effort
    ) -> None:
        scorer = RemoteScorer(self._estimator, run.run_id, version)
        closing = version + _CLOSING_ANSWERS >= run.answer_goal

        def turn(search: Engine) -> Turn:
            return turns.steered_turn(search, before.message, scorer, effort, closing)

        await self._take(run, run.run_id, before, turn)

    async def close_in(
        self, run: RunRequested, before: Stored[SearchRecord], version: int, budget: int
    ) -> None:
        """One turn of a last pass. In a study no answer may follow, so its end is final."""
        scorer = RemoteScorer(self._estimator, run.run_id, version)

        def turn(search: Engine) -> Turn:
            return turns.last_pass_turn(search, before.message, scorer, budget, bool(run.study_id))

        await self._take(run, run.run_id, before, turn)

    async def breed(
        self, run: RunRequested, before: Stored[SearchRecord], version: int, hurried: bool
    ) -> None:
        scorer = RemoteScorer(self._estimator, run.run_id, version)

        def turn(search: Engine) -> Turn:
            return turns.timed_turn(search, before.message, scorer, generations(run.plan), hurried)

        await self._take(run, run.run_id, before, turn)

    async def advance_rivals(self, run: RunRequested) -> bool:
        """Gives one of the run's rivals a turn. False if both have their fronts already."""

        def turn(search: Engine) -> Turn:
            return turns.rival_turn(search, before.message, RIVALS[taste], generations(run.plan))

        for taste in RIVALS:
            search_id = rival_id(run, taste)
            async with self._locks[search_id]:
                if not (before := await self._searches.record(search_id)).message.front:
                    await self._take(run, search_id, before, turn)
                    return True
        return False

    async def _complete_shared(self, run: RunRequested) -> SearchRecord:
        while True:
            async with self._locks[run.shared_search_id]:
                before = await self._searches.record(run.shared_search_id)
                if before.message.asleep:
                    return before.message
                await self._take_shared(run, before)

    async def _take_shared(self, run: RunRequested, before: Stored[SearchRecord]) -> None:
        def turn(search: Engine) -> Turn:
            return turns.shared_turn(search, before.message)

        await self._take(run, run.shared_search_id, before, turn)

    async def _take(
        self,
        run: RunRequested,
        search_id: str,
        before: Stored[SearchRecord],
        compute: Callable[[Engine], Turn],
    ) -> None:
        prepared = await self._problems.get(run.plan)
        engine = self._searches.take(search_id, before.message.step)
        if engine is None:
            engine = await self._load(run, search_id, before.message, prepared.problem)
        turn = await self._compute(compute, engine)
        if await self._searches.commit(search_id, before, turn) and not turn.record.front:
            self._searches.keep(search_id, turn.record.step, engine, prepared)

    async def _load(
        self, run: RunRequested, search_id: str, record: SearchRecord, problem: Problem
    ) -> Engine:
        name = engine_name(run.plan)
        if record.checkpoint:
            return await self._compute(turns.restore, name, problem, record)
        # A search that serves many people depends on none of their seeds.
        seed = run.seed if search_id == run.run_id else run.plan.task.seed
        if generations(run.plan) or search_id == run.shared_search_id:
            return await self._compute(make_engine, name, problem, seed=seed)
        shared = await self._complete_shared(run)
        return await self._compute(turns.restore, name, problem, shared, seed + 1)
