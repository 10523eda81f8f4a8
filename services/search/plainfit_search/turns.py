"""One turn of a run, from its stored record to the next. These functions block."""

import zlib
from collections.abc import Callable, Sequence

from plainfit.formula import Formula
from plainfit.run.budget import (
    ARCHIVE_STEPS,
    LAST_PASS_STEPS,
    OPENING_STEPS,
    ROUNDING,
    SHORT_PASS_STEPS,
    STEERED_STEPS,
    Budget,
)
from plainfit.run.loop import Run
from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.rpc.formulas import to_wire
from plainfit.runtime.rpc.scorer import RemoteScorer
from plainfit.runtime.store.events import MAX_MESSAGE_BYTES
from plainfit.search.analysis import Analysis
from plainfit.search.engines import make_engine
from plainfit.search.front import Front
from plainfit.search.protocol import Engine
from plainfit.selection.scorer import Scorer
from plainfit.v1.events_pb2 import Population
from plainfit.v1.store_pb2 import SearchRecord
from plainfit_search.reports import describe_front
from plainfit_search.schedule import FIRST_SLICES, TURN_SLICES, Effort
from plainfit_search.searches import Turn, pack_front

# A turn that nobody has to pace, which takes about as long as one of slices.
_TURN_GENERATIONS = 10


def restore(name: str, analysis: Analysis, record: SearchRecord, seed: int | None = None) -> Engine:
    return make_engine(name, analysis, seed=seed, checkpoint=zlib.decompress(record.checkpoint))


def drawing_on(
    sources: Sequence[SearchRecord], turn: Callable[[Engine], Turn], engine: Engine
) -> Turn:
    if saved := [zlib.decompress(source.checkpoint) for source in sources if source.checkpoint]:
        engine.adopt([each for each in saved if each])
    return turn(engine)


def opening_turn(analysis: Analysis) -> Turn | None:
    """Something to ask about that needs no engine, and so no compiled code."""
    formulas = analysis.opening()
    return Turn(SearchRecord(shared=True), pack_population(formulas)) if formulas else None


def archive_turn(before: SearchRecord, engine: Engine) -> Turn:
    """First accuracy, and then variety. It follows no taste, so it serves everyone."""
    run = Run(engine, Budget(ARCHIVE_STEPS), steps=before.generation)
    opening, complete = before.generation < OPENING_STEPS, False
    if run.over:
        complete = not engine.vary()
    elif before.checkpoint or not engine.begin():
        run.work(TURN_SLICES if before.checkpoint else FIRST_SLICES)
    if complete:  # Every last pass needs these, and the first should not wait for them.
        for part in (parts := engine.analysis.parts):
            _ = part.pipeline.varied, part.linear, parts[1:] or part.boosting
    steps = ARCHIVE_STEPS if engine.solved else round(run.steps)
    record = SearchRecord(generation=steps, shared=True, asleep=complete, final=complete)
    if not (opening or complete):
        return _pause(engine, record)
    return _pause(engine, record, pack_population(engine.population(), engine.finalists()))


def steered_turn(
    engine: Engine,
    before: SearchRecord,
    scorer: RemoteScorer,
    effort: Effort,
    closing: bool,
    result_wanted: Callable[[], bool],
) -> Turn:
    """`closing` says that the last few questions may come before the next turn."""
    run = _following(engine, before, scorer, STEERED_STEPS, last_pass=False)
    # The surrogate stands in, unless the search had already done all it could with it.
    run.scored, run.excused = effort.scored, () if before.asleep else (UnavailableError,)
    run.work(effort.slices, enough=result_wanted)
    asleep = engine.stalled or run.over
    record = SearchRecord(taste_version=run.taste_version or 0, progress=run.spent, asleep=asleep)
    if result_wanted() and not asleep:
        return _pause(engine, record)
    if effort.slices < 1 and not (before.checkpoint or closing or asleep):
        # It has only just branched off, so the archive's population still stands for it.
        return _pause(engine, record)
    finalists = engine.finalists() if closing else []
    return _pause(engine, record, pack_population(engine.population(effort.offered), finalists))


def last_pass_turn(engine: Engine, before: SearchRecord, scorer: RemoteScorer) -> Turn:
    """Every slice that counts is steered by the final taste, so this waits for the estimator.

    The first turn only chooses among what is known, so that there is something to read at once.
    """
    run = _following(engine, before, scorer, LAST_PASS_STEPS, last_pass=True)
    begun = bool(before.first_front) and before.taste_version == scorer.version
    run.work(TURN_SLICES if begun else ROUNDING)
    record = SearchRecord(taste_version=run.taste_version or 0, progress=run.spent, last_pass=True)
    if begun and not run.over:
        record.first_front = before.first_front * (before.taste_version == record.taste_version)
        return _pause(engine, record)
    front = _packed(engine, engine.front(scorer, scorer.cautious), record)
    # Otherwise an answer came meanwhile, and the front mixes two tastes.
    if scorer.version == record.taste_version:
        record.first_front, record.front = (b"", front) if run.over else (front, b"")
        record.asleep = run.over
    return _pause(engine, record)


def short_pass(scorer: RemoteScorer, engine: Engine) -> Turn:
    """A participant's whole search. It is as long in a crowd as alone."""
    Run(engine, Budget(SHORT_PASS_STEPS), scorer).work(SHORT_PASS_STEPS)
    record = SearchRecord(taste_version=scorer.version, progress=1, last_pass=True)
    return _end(engine, record, engine.front(scorer, scorer.cautious))


def with_finds(engine: Engine, known: SearchRecord) -> SearchRecord:
    earlier = zlib.decompress(known.checkpoint) if known.checkpoint else b""
    return SearchRecord(shared=True, asleep=True, checkpoint=zlib.compress(engine.finds(earlier)))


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
        return _end(engine, record, engine.front())
    return _pause(engine, record, None if hurried else pack_population(engine.population()))


def rival_turn(
    engine: Engine, before: SearchRecord, scorer: Scorer | None, generations: int
) -> Turn:
    """What a participant gets, for a fixed taste. Without a scorer, that is size."""
    whole = generations or SHORT_PASS_STEPS
    run = Run(engine, Budget(whole), scorer, steps=before.progress * whole)
    run.work(_TURN_GENERATIONS)
    record = SearchRecord(progress=run.spent)
    return _end(engine, record, engine.front(scorer)) if run.over else _pause(engine, record)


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


def _end(engine: Engine, record: SearchRecord, front: Front) -> Turn:
    record.front, record.asleep, record.final = _packed(engine, front, record), True, True
    return Turn(record)


def _packed(engine: Engine, front: Front, record: SearchRecord) -> bytes:
    described = describe_front(front, engine.analysis)
    described.taste_version, described.candidates = record.taste_version, engine.candidates
    return pack_front(described)
