"""The computation in one turn. These functions block, and run on the low-priority thread."""

from dataclasses import dataclass

from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.events import MAX_MESSAGE_BYTES
from plainfit.runtime.formulas import to_wire
from plainfit.runtime.scorer import RemoteScorer
from plainfit.search import Problem, Search
from plainfit.v1.events_pb2 import Population
from plainfit.v1.search_pb2 import Front
from plainfit.v1.store_pb2 import Checkpoint, SearchRecord
from plainfit_search.reports import describe_front
from plainfit_search.schedule import (
    FIRST_SLICES,
    LAST_PASS_SLICES,
    SHARED_SLICES,
    SLICES_PER_TASTE,
    TURN_SLICES,
)


@dataclass(frozen=True)
class Turn:
    record: SearchRecord
    checkpoint: Checkpoint
    population: Population


def shared_turn(search: Search, before: SearchRecord) -> Turn:
    """Taste-free, so that it serves everyone with this table and these settings."""
    count = TURN_SLICES if before.slices else FIRST_SLICES
    for _ in range(count):
        search.advance()
    slices = before.slices + count
    return _end(search, SearchRecord(slices=slices, asleep=slices >= SHARED_SLICES))


def steered_turn(search: Search, before: SearchRecord, scorer: RemoteScorer) -> Turn:
    record = SearchRecord(taste_version=before.taste_version, slices=before.slices)
    for _ in range(TURN_SLICES):
        try:
            _steer(search, scorer, record)
        except UnavailableError:
            # The surrogate stands in, unless the search had already done all it could with it.
            if before.asleep:
                raise
        search.advance()
        record.slices += 1
    record.asleep = search.stalled or record.slices >= SLICES_PER_TASTE
    return _end(search, record)


def last_pass_turn(
    search: Search, before: SearchRecord, scorer: RemoteScorer, problem: Problem
) -> Turn:
    """Every slice that counts is steered by the final taste, so this waits for the estimator."""
    slices = before.slices if before.last_pass else 0
    record = SearchRecord(taste_version=before.taste_version, slices=slices, last_pass=True)
    for _ in range(TURN_SLICES):
        _steer(search, scorer, record)
        search.advance()
        record.slices += 1
    if record.slices < LAST_PASS_SLICES:
        return _end(search, record)
    front = describe_front(search, problem, scorer)
    record.asleep = front.taste_version == record.taste_version
    return _end(search, record, front)


def _steer(search: Search, scorer: RemoteScorer, record: SearchRecord) -> None:
    search.steer(scorer)
    if scorer.version != record.taste_version:
        record.taste_version, record.slices = scorer.version, 0


def _end(search: Search, record: SearchRecord, front: Front | None = None) -> Turn:
    population = Population(formulas=map(to_wire, search.population()))
    while population.ByteSize() > MAX_MESSAGE_BYTES - 100:
        # Thinned evenly, to keep its variety.
        del population.formulas[::4]
    return Turn(record, Checkpoint(search=search.checkpoint(), front=front), population)
