"""The computation in one turn. These functions block, and run on low-priority threads."""

import math
import zlib
from collections.abc import Sequence

from plainfit.formula import Formula
from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.rpc.formulas import to_wire
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.runtime.store.events import MAX_MESSAGE_BYTES
from plainfit.search import Front, Problem, Scorer, Search
from plainfit.search.paper.engine import PaperSearch
from plainfit.search.paper.settings import GENERATIONS
from plainfit.v1.events_pb2 import Population
from plainfit.v1.store_pb2 import SearchRecord
from plainfit_search.reports import describe_front
from plainfit_search.schedule import (
    FIRST_SLICES,
    RIVAL_SLICES,
    SHARED_SLICES,
    SLICES_PER_TASTE,
    TURN_SLICES,
    Effort,
)
from plainfit_search.searches import Engine, Turn, pack_front

# A turn that nobody has to pace, which takes about as long as one of the default engine's.
_TURN_GENERATIONS = 10
_ALL = 1 - 1e-9  # of a budget, whose shares add up with rounding


def restore(problem: Problem, record: SearchRecord, paper: bool, seed: int | None = None) -> Engine:
    """With a seed, the default engine branches off from the checkpoint."""
    data = zlib.decompress(record.checkpoint)
    return PaperSearch.restore(problem, data) if paper else Search.restore(problem, data, seed=seed)


def shared_turn(search: Search, before: SearchRecord) -> Turn:
    """Taste-free, so that it serves everyone with this table and these settings."""
    count = TURN_SLICES if before.step else FIRST_SLICES
    for _ in range(count):
        search.advance()
    progress = before.progress + count / SHARED_SLICES
    record = SearchRecord(progress=progress, asleep=progress >= _ALL, shared=True)
    return _pause(search, record, _population(search.population(), search.finalists()))


def steered_turn(
    search: Search, before: SearchRecord, scorer: RemoteScorer, effort: Effort, closing: bool
) -> Turn:
    """`closing` says that the last few questions may come before the next turn."""
    progress = 0 if before.last_pass else before.progress
    record = SearchRecord(taste_version=before.taste_version, progress=progress)
    share = min(effort.slices, 1)
    for _ in range(math.ceil(effort.slices)):
        try:
            _steer(search, scorer, record, effort)
        except UnavailableError:
            # The surrogate stands in, unless the search had already done all it could with it.
            if before.asleep:
                raise
        search.advance(share)
        record.progress += share / SLICES_PER_TASTE
    record.asleep = search.stalled or record.progress >= _ALL
    if effort.slices < 1 and not (before.checkpoint or closing or record.asleep):
        # It has only just branched off, so the shared search's population still stands for it.
        return _pause(search, record)
    finalists = search.finalists() if closing else []
    return _pause(search, record, _population(search.population(effort.offered), finalists))


def last_pass_turn(
    search: Search, before: SearchRecord, scorer: RemoteScorer, budget: int, final: bool
) -> Turn:
    """Every slice that counts is steered by the final taste, so this waits for the estimator."""
    progress = before.progress if before.last_pass else 0
    record = SearchRecord(taste_version=before.taste_version, progress=progress, last_pass=True)
    for _ in range(TURN_SLICES):
        _steer(search, scorer, record, Effort())
        search.advance()
        record.progress += 1 / budget
    if record.progress >= _ALL:
        front = search.front(scorer, scorer.cautious)
        # Otherwise an answer came meanwhile, and the front mixes two tastes.
        if scorer.version == record.taste_version:
            return _end(search, record, front, final)
    return _pause(search, record)


def paper_turn(search: PaperSearch, scorer: RemoteScorer, hurried: bool) -> Turn:
    """One generation, or several if the result is wanted before its time."""
    for _ in range(min(_TURN_GENERATIONS if hurried else 1, GENERATIONS - search.generation)):
        search.advance(scorer)
    record = _paper_record(search)
    if search.done:
        return _end(search, record, search.front(), final=True)
    return _pause(search, record, None if hurried else _population(search.population()))


def paper_opening(search: PaperSearch) -> Turn:
    """The random trees that the first questions are about."""
    return _pause(search, _paper_record(search), _population(search.population()))


def rival_turn(search: Engine, before: SearchRecord, scorer: Scorer | None) -> Turn:
    """A search for a fixed taste. Without a scorer, that is the engine's own measure of size."""
    if isinstance(search, PaperSearch):
        for _ in range(_TURN_GENERATIONS):
            search.advance(scorer)
        record = _paper_record(search)
    else:
        for _ in range(TURN_SLICES):
            if scorer:
                search.steer(scorer)
            search.advance()
        record = SearchRecord(progress=before.progress + TURN_SLICES / RIVAL_SLICES)
    if record.progress < _ALL:
        return _pause(search, record)
    return _end(search, record, search.front(scorer), final=True)


def _steer(search: Search, scorer: RemoteScorer, record: SearchRecord, effort: Effort) -> None:
    search.steer(scorer, effort.scored)
    if scorer.version != record.taste_version:
        record.taste_version, record.progress = scorer.version, 0


def _paper_record(search: PaperSearch) -> SearchRecord:
    return SearchRecord(
        taste_version=search.taste_version or 0,
        generation=search.generation,
        progress=search.generation / GENERATIONS,
    )


def _population(formulas: Sequence[Formula], finalists: Sequence[Formula] = ()) -> Population:
    population = Population(formulas=map(to_wire, formulas), finalists=map(to_wire, finalists))
    while population.ByteSize() > MAX_MESSAGE_BYTES - 100:
        # Thinned evenly, to keep its variety.
        del population.formulas[::4]
        del population.finalists[::4]
    return population


def _pause(search: Engine, record: SearchRecord, population: Population | None = None) -> Turn:
    record.checkpoint = zlib.compress(search.checkpoint(), level=1)
    return Turn(record, population)


def _end(search: Engine, record: SearchRecord, front: Front, final: bool) -> Turn:
    described = describe_front(front, search.problem)
    described.taste_version, described.candidates = record.taste_version, search.candidates
    record.front, record.asleep, record.final = pack_front(described), True, final
    return Turn(record) if final else _pause(search, record)
