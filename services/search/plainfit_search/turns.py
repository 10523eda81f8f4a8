"""One turn of a run, from its stored record to the next. These functions block."""

import zlib
from collections.abc import Sequence

from plainfit.formula import Formula
from plainfit.run.budget import OPENING_STEPS, STEERED_STEPS, Budget
from plainfit.run.loop import Run
from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.rpc.formulas import to_wire
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.runtime.store.events import MAX_MESSAGE_BYTES
from plainfit.search import Front, Problem, Scorer
from plainfit.search.engines import make_engine
from plainfit.search.protocol import Engine
from plainfit.v1.events_pb2 import Population
from plainfit.v1.store_pb2 import SearchRecord
from plainfit_search.reports import describe_front
from plainfit_search.schedule import FIRST_SLICES, RIVAL_SLICES, TURN_SLICES, Effort
from plainfit_search.searches import Turn, pack_front

# A turn that nobody has to pace, which takes about as long as one of slices.
_TURN_GENERATIONS = 10


def restore(name: str, problem: Problem, record: SearchRecord, seed: int | None = None) -> Engine:
    return make_engine(name, problem, seed=seed, checkpoint=zlib.decompress(record.checkpoint))


def shared_turn(engine: Engine, before: SearchRecord) -> Turn:
    """The opening. It follows no taste, so it serves everyone with this table and settings."""
    run = Run(engine, Budget(OPENING_STEPS), steps=before.progress * OPENING_STEPS)
    run.work(TURN_SLICES if before.step else FIRST_SLICES)
    record = SearchRecord(progress=run.spent, asleep=run.over, shared=True)
    return _pause(engine, record, pack_population(engine.population(), engine.finalists()))


def steered_turn(
    engine: Engine, before: SearchRecord, scorer: RemoteScorer, effort: Effort, closing: bool
) -> Turn:
    """`closing` says that the last few questions may come before the next turn."""
    run = _following(engine, before, scorer, STEERED_STEPS, last_pass=False)
    # The surrogate stands in, unless the search had already done all it could with it.
    run.scored, run.excused = effort.scored, () if before.asleep else (UnavailableError,)
    run.work(effort.slices)
    asleep = engine.stalled or run.over
    record = SearchRecord(taste_version=run.taste_version or 0, progress=run.spent, asleep=asleep)
    if effort.slices < 1 and not (before.checkpoint or closing or asleep):
        # It has only just branched off, so the shared search's population still stands for it.
        return _pause(engine, record)
    finalists = engine.finalists() if closing else []
    return _pause(engine, record, pack_population(engine.population(effort.offered), finalists))


def last_pass_turn(
    engine: Engine, before: SearchRecord, scorer: RemoteScorer, budget: int, final: bool
) -> Turn:
    """Every slice that counts is steered by the final taste, so this waits for the estimator."""
    run = _following(engine, before, scorer, budget, last_pass=True)
    run.work(TURN_SLICES)
    record = SearchRecord(taste_version=run.taste_version or 0, progress=run.spent, last_pass=True)
    if run.over:
        front = engine.front(scorer, scorer.cautious)
        # Otherwise an answer came meanwhile, and the front mixes two tastes.
        if scorer.version == record.taste_version:
            return _end(engine, record, front, final)
    return _pause(engine, record)


def timed_opening(engine: Engine) -> Turn:
    """The first generation, which the first questions are about."""
    return _pause(engine, SearchRecord(), pack_population(engine.population()))


def timed_turn(
    engine: Engine, before: SearchRecord, scorer: RemoteScorer, generations: int, hurried: bool
) -> Turn:
    """One generation, or several if the result is wanted before its time."""
    run = Run(engine, Budget(generations), scorer, steps=before.generation)
    run.work(_TURN_GENERATIONS if hurried else 1)
    record = SearchRecord(
        taste_version=engine.taste_version or 0, generation=round(run.steps), progress=run.spent
    )
    if run.over:
        return _end(engine, record, engine.front(), final=True)
    return _pause(engine, record, None if hurried else pack_population(engine.population()))


def rival_turn(
    engine: Engine, before: SearchRecord, scorer: Scorer | None, generations: int
) -> Turn:
    """A search for a fixed taste. Without a scorer, that is the engine's own measure of size."""
    whole, turn = (generations, _TURN_GENERATIONS) if generations else (RIVAL_SLICES, TURN_SLICES)
    run = Run(engine, Budget(whole), scorer, steps=before.progress * whole)
    run.work(turn)
    record = SearchRecord(progress=run.spent)
    return _end(engine, record, engine.front(scorer), True) if run.over else _pause(engine, record)


def pack_population(formulas: Sequence[Formula], finalists: Sequence[Formula] = ()) -> Population:
    """Thinned until it fits a message: evenly, to keep its variety."""
    # In lists, since deleting a slice of an empty repeated field corrupts protobuf's memory.
    pools = [to_wire(formula) for formula in formulas], [to_wire(formula) for formula in finalists]
    while True:
        population = Population(formulas=pools[0], finalists=pools[1])
        if population.ByteSize() <= MAX_MESSAGE_BYTES - 100:
            return population
        del max(pools, key=len)[::4]


def _following(
    engine: Engine, before: SearchRecord, scorer: Scorer, steps: int, last_pass: bool
) -> Run:
    done = before.progress * steps if before.last_pass == last_pass else 0
    budget = Budget(steps, renewed=True)
    return Run(engine, budget, scorer, steps=done, taste_version=before.taste_version)


def _pause(engine: Engine, record: SearchRecord, population: Population | None = None) -> Turn:
    record.checkpoint = zlib.compress(engine.checkpoint(), level=1)
    return Turn(record, population)


def _end(engine: Engine, record: SearchRecord, front: Front, final: bool) -> Turn:
    described = describe_front(front, engine.problem)
    described.taste_version, described.candidates = record.taste_version, engine.candidates
    record.front, record.asleep, record.final = pack_front(described), True, final
    return Turn(record) if final else _pause(engine, record)
