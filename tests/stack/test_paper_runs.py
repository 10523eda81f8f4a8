"""ML-PIE's search, live: its pace, its bare trees, its survey and its erasure."""

import time

import numpy as np
import pytest

from benchmarks.stored import in_store
from plainfit import PlainfitError
from plainfit.runtime.errors import ForbiddenError, NotFoundError
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.store import topics
from plainfit.v1 import feedback_pb2
from plainfit.v1 import search_pb2 as pb
from plainfit_search.searches import Searches
from tests.support.services import as_service
from tests.support.simulated import eventually, plants


def progress(person, run_id):
    return person.search.GetProgress(pb.GetProgressRequest(run_id=run_id))


def kept(stack, run_id):
    """Its record, its population and the event of its end."""

    async def read(store):
        record = await (await Searches.open(store)).record(run_id)
        events = [
            await store.events.last(t, run_id) for t in (topics.POPULATION, topics.RUN_FINISHED)
        ]
        return record.message if record.sequence else None, *events

    return in_store(stack, read)


def paper_study(person, seconds):
    search = {"preset": "paper", "duration_seconds": seconds}
    return person.create_study(
        arms=[{"name": "paper", "search": search, "taste": {"preset": "default"}}]
    )


def test_generations_keep_to_their_time_until_the_result_is_wanted(stack, person):
    started = time.time()
    run_id = person.start(person.plan(preset="paper", duration_seconds=100))
    person.answer(run_id, 2)
    eventually(lambda: progress(person, run_id).generation >= 2)
    now = progress(person, run_id)
    assert now.generation <= (time.time() - started) / 2
    assert (now.generations, now.asleep) == (50, False)
    assert now.seconds_left <= 96

    front = person.front(run_id)
    assert (progress(person, run_id).generation, progress(person, run_id).seconds_left) == (50, 0)
    assert front.taste_version == 2
    for entry in front.entries[-3:]:
        # The bare tree reads scaled columns, and the formula is a straight line through it.
        assert from_wire(entry.bare).operators <= {"+", "-", "*", "/", "cube", "log", "max"}
        assert set(from_wire(entry.formula).variables) <= set(from_wire(entry.bare).variables)
        misses = from_wire(entry.formula).evaluate(plants()) - plants().height
        assert 1 - np.mean(misses**2) / plants().height.var() == pytest.approx(
            entry.train_r2, abs=0.05
        )
    eventually(lambda: person.run(run_id).state == feedback_pb2.RUN_STATE_FINISHED)
    eventually(lambda: kept(stack, run_id)[1] is None)
    assert not kept(stack, run_id)[0].checkpoint


def test_a_run_ends_by_itself_and_its_survey_comes_before_its_front(stack, person):
    me, other = (p.consent() for p in person.invite(paper_study(person, seconds=1), 2))
    run_id = me.start_table()
    search = as_service(stack, "search")
    pairs = eventually(lambda: search.GetSurveyPairs(pb.GetSurveyPairsRequest(run_id=run_id)).pairs)

    wanted = pb.GetFrontRequest(run_id=run_id)
    entries = person.search.GetFront(wanted).front.entries
    assert sorted((p.tau, p.rival_taste) for p in pairs) == [
        (5, "phi"),
        (5, "size"),
        (25, "phi"),
        (25, "size"),
    ]
    for pair in pairs:
        from_the_top = len(entries) - 1 - list(entries).index(pair.own)
        assert abs(from_the_top - pair.tau / 100 * (len(entries) - 1)) <= 0.5
        assert pair.rival.HasField("bare")
        assert pair.rival.train_r2 == pytest.approx(pair.own.train_r2, abs=0.15)

    for who in (person, me):
        with pytest.raises(ForbiddenError):
            who.search.GetSurveyPairs(pb.GetSurveyPairsRequest(run_id=run_id))
    own = {"text": "2*dose"}
    calls = [
        lambda who: who.search.GetFront(wanted),
        lambda who: who.search.AssessFormula(pb.AssessFormulaRequest(run_id=run_id, formula=own)),
        lambda who: who.search.InspectFormula(
            pb.InspectFormulaRequest(run_id=run_id, formula=entries[0].formula)
        ),
    ]
    for call in calls:
        with pytest.raises(ForbiddenError, match="survey"):
            call(me)
    me.answer_survey(run_id)
    for call in calls:
        assert call(me).ByteSize()
    for call in (*calls, lambda who: progress(who, run_id)):
        with pytest.raises(NotFoundError):
            call(other)


def test_erasing_a_participant_stops_their_search_and_leaves_nothing_of_it(stack, person):
    me = person.invite(paper_study(person, seconds=50), 1)[0].consent()
    run_id = me.start_table()
    eventually(lambda: progress(me, run_id).generation)
    assert all(kept(stack, run_id)[:2])

    person.erase(me.where().participant_id)
    eventually(lambda: run_id not in in_store(stack, lambda s: s.events.keys(topics.SEARCH_JOB)))
    assert kept(stack, run_id) == (None, None, None)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"preset": "paper", "max_size": 9}, "depth"), ({"preset": "papyrus"}, "papyrus")],
)
def test_a_plan_that_its_engine_cannot_follow_is_refused(person, settings, reason):
    with pytest.raises(PlainfitError, match=reason):
        person.search.CheckPlan(pb.CheckPlanRequest(plan=person.plan(**settings)))
