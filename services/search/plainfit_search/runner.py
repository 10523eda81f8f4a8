"""Takes one turn of a search: finds its engine, computes off the event loop, and commits."""

from collections.abc import Callable
from typing import TypeVar, cast

from plainfit.runtime.compute import Compute
from plainfit.runtime.locks import Locks
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.runtime.store.events import Stored
from plainfit.search import Problem, Search
from plainfit.search.paper.engine import PaperSearch
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import RunRequested
from plainfit.v1.store_pb2 import SearchRecord
from plainfit_search import turns
from plainfit_search.problems import Problems, is_paper
from plainfit_search.schedule import Effort
from plainfit_search.searches import Engine, Searches, Turn
from plainfit_search.survey import RIVALS, rival_id

# The estimator turns to finalists for the last four questions, and a turn may be four answers old.
_CLOSING_ANSWERS = 8

E = TypeVar("E", bound=Engine)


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
        search_id = run.run_id if is_paper(run.plan) else run.shared_search_id
        if (await self._searches.record(search_id)).message.step:
            return
        async with self._locks[search_id]:
            if (before := await self._searches.record(search_id)).message.step:
                return
            if is_paper(run.plan):
                await self._take(run, search_id, before, turns.paper_opening)
            else:
                await self._take_shared(run, before)

    async def steer(
        self, run: RunRequested, before: Stored[SearchRecord], version: int, effort: Effort
    ) -> None:
        scorer = RemoteScorer(self._estimator, run.run_id, version)
        closing = version + _CLOSING_ANSWERS >= run.answer_goal

        def turn(search: Search) -> Turn:
            return turns.steered_turn(search, before.message, scorer, effort, closing)

        await self._take(run, run.run_id, before, turn)

    async def close_in(
        self, run: RunRequested, before: Stored[SearchRecord], version: int, budget: int
    ) -> None:
        """One turn of a last pass. In a study no answer may follow, so its end is final."""
        scorer = RemoteScorer(self._estimator, run.run_id, version)

        def turn(search: Search) -> Turn:
            return turns.last_pass_turn(search, before.message, scorer, budget, bool(run.study_id))

        await self._take(run, run.run_id, before, turn)

    async def breed(
        self, run: RunRequested, before: Stored[SearchRecord], version: int, hurried: bool
    ) -> None:
        scorer = RemoteScorer(self._estimator, run.run_id, version)

        def turn(search: PaperSearch) -> Turn:
            return turns.paper_turn(search, scorer, hurried)

        await self._take(run, run.run_id, before, turn)

    async def advance_rivals(self, run: RunRequested) -> bool:
        """Gives one of the run's rivals a turn. False if both have their fronts already."""

        def turn(search: Engine) -> Turn:
            return turns.rival_turn(search, before.message, RIVALS[taste])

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
        def turn(search: Search) -> Turn:
            return turns.shared_turn(search, before.message)

        await self._take(run, run.shared_search_id, before, turn)

    async def _take(
        self,
        run: RunRequested,
        search_id: str,
        before: Stored[SearchRecord],
        compute: Callable[[E], Turn],
    ) -> None:
        prepared = await self._problems.get(run.plan)
        engine = self._searches.take(search_id, before.message.step)
        if engine is None:
            engine = await self._load(run, search_id, before.message, prepared.problem)
        turn = await self._compute(compute, cast(E, engine))
        if await self._searches.commit(search_id, before, turn) and not turn.record.front:
            self._searches.keep(search_id, turn.record.step, engine, prepared)

    async def _load(
        self, run: RunRequested, search_id: str, record: SearchRecord, problem: Problem
    ) -> Engine:
        paper = is_paper(run.plan)
        if record.checkpoint:
            return await self._compute(turns.restore, problem, record, paper)
        # A search that serves many people depends on none of their seeds.
        seed = run.seed if search_id == run.run_id else run.plan.task.seed
        if paper:
            return await self._compute(PaperSearch, problem, seed=seed)
        if search_id == run.shared_search_id:
            return await self._compute(Search, problem, seed=seed)
        shared = await self._complete_shared(run)
        return await self._compute(turns.restore, problem, shared, paper, seed + 1)
