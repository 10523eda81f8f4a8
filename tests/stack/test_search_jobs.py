"""The search's work queue: what a run needs, and what repeated jobs cannot do."""

import asyncio
import time

import pytest

from benchmarks.stored import in_store
from plainfit.runtime.ids import derive_id
from plainfit.runtime.recent import Recent
from plainfit.runtime.store import topics
from plainfit.runtime.store.answer_log import AnswerLog
from plainfit.v1.events_pb2 import Preference, RunRequested
from plainfit.v1.feedback_pb2 import RUN_STATE_FAILED
from plainfit.v1.search_pb2 import GetProgressRequest
from plainfit.v1.store_pb2 import SearchJob, SearchRecord
from plainfit_feedback.studies.studies import Studies
from plainfit_search.pruning import prune
from plainfit_search.schedule import Clock, Effort, Need, need
from plainfit_search.searches import Searches, Turn
from tests.support.simulated import cheap_arm, eventually

FINISHED = {"taste_version": 5, "last_pass": True, "asleep": True, "front": b"..."}


@pytest.mark.parametrize(
    ("record", "taste", "finish", "expected"),
    [
        ({}, 0, None, Need.SEARCH),
        ({"asleep": True}, 0, None, Need.NOTHING),
        ({"asleep": True}, 1, None, Need.SEARCH),
        ({"asleep": True}, 0, 0, Need.LAST_PASS),
        ({"asleep": True, "taste_version": 3}, 2, None, Need.NOTHING),
        ({"taste_version": 3}, 3, 5, Need.LAST_PASS),
        ({"taste_version": 6, "last_pass": True}, 5, 5, Need.SEARCH),
        ({"failure": "No."}, 1, 1, Need.NOTHING),
        (FINISHED, 5, 5, Need.NOTHING),
        (FINISHED, 6, 5, Need.SEARCH),
        (FINISHED, 5, 6, Need.LAST_PASS),
        (FINISHED | {"final": True}, 6, 6, Need.NOTHING),
    ],
)
def test_what_a_run_needs(record, taste, finish, expected):
    assert need(SearchRecord(**record), taste, finish) is expected


@pytest.mark.parametrize("waiting", [0, 4, 19, 20, 50, 99])
def test_a_round_of_turns_holds_at_most_twenty_slices(waiting):
    assert 0 < Effort.among(waiting).slices * (waiting + 1) <= 20


def test_every_turn_gets_some_work_however_long_the_queue():
    assert Effort.among(10_000).slices == 0.1


def test_a_cache_keeps_to_its_weight_and_drops_what_is_old():
    cache = Recent(10)
    for key, weight in (("a", 4), ("b", 4), ("a", 5)):
        cache.put(key, weight, weight)
    cache.get("b")
    cache.put("c", 2, 2)
    assert [cache.get(key) for key in "abc"] == [None, 4, 2]
    cache.put("d", 50, 50)
    assert [cache.get(key) for key in "bcd"] == [None, None, 50]

    brief = Recent(10, seconds=0)
    for key in "ab":
        brief.put(key, 1)
    assert [brief.get(key) for key in "ab"] == [None, 1]


@pytest.fixture(scope="module")
def run_id(person):
    return person.start()


def test_old_jobs_and_a_late_commit_leave_a_finished_run_alone(stack, person, run_id):
    front = person.front(run_id)

    async def disturb(store):
        searches = await Searches.open(store)
        before = await searches.record(run_id)
        for step in (0, before.message.step - 1, before.message.step):
            await store.events.publish(
                topics.SEARCH_JOB, run_id, SearchJob(run_id=run_id, step=step)
            )
        stale = type(before)(before.message, before.sequence - 1)
        assert not await searches.commit(run_id, stale, Turn(SearchRecord()))
        while run_id in await store.events.keys(topics.SEARCH_JOB):
            await asyncio.sleep(0.05)
        return before, await searches.record(run_id)

    before, after = in_store(stack, disturb)
    assert after == before
    assert person.front(run_id) == front


def test_an_idle_run_is_pruned_to_its_front_and_can_still_go_on(stack, person, run_id):
    person.answer(run_id, 1)
    eventually(lambda: in_store(stack, lambda s: s.events.last(topics.POPULATION, run_id)))
    front = person.front(run_id)

    async def sweep(store, idle_since):
        searches = await Searches.open(store)
        shared = (await store.events.last(topics.RUN_REQUESTED, run_id)).message.shared_search_id
        await prune(searches, store.events, idle_since)
        return [
            bool(part)
            for key in (run_id, shared)
            for part in (
                (await searches.record(key)).message.checkpoint,
                await store.events.last(topics.POPULATION, key),
            )
        ]

    assert in_store(stack, lambda store: sweep(store, time.time() - 3600)) == [True] * 4
    assert in_store(stack, lambda store: sweep(store, time.time())) == [False, False, True, True]
    assert person.front(run_id) == front
    person.answer(run_id, 1)
    assert person.front(run_id).taste_version == front.taste_version + 1


def test_a_run_that_cannot_be_searched_says_why(stack, person):
    run_id = derive_id(b"a run whose table has gone")
    request = RunRequested(run_id=run_id, taste_id=run_id, shared_search_id=run_id)
    in_store(stack, lambda store: store.events.publish(topics.RUN_REQUESTED, run_id, request))

    eventually(lambda: person.run(run_id).state == RUN_STATE_FAILED)
    assert "no such table" in person.run(run_id).failure


def test_a_participants_clock_stops_while_they_are_away():
    plan = {"settings": {"preset": "paper", "duration_seconds": 600}}
    run = RunRequested(study_id="s", plan=plan, time={"seconds": 1000})
    times = 1010, 1020, 90_000, 90_005
    log = AnswerLog(tuple(Preference(time={"seconds": at}) for at in times))
    before = AnswerLog(log.entries[:2])

    def read(run, log, now):
        clock = Clock.of(run, log, now)
        return clock.seconds, clock.stopped

    assert read(run, before, 1030) == (30, False)
    assert read(run, before, 5000) == read(run, before, 89_000) == (50, True)
    assert read(run, log, 90_010) == (60, False)
    assert Clock.of(run, log, 90_010).until(50) == 540
    assert read(RunRequested(plan=plan, time=run.time), before, 5000) == (4000, False)


def test_a_paper_search_waits_for_a_participant_who_has_left_and_goes_on_at_their_answer(
    stack, person
):
    study_id = person.create_study(arms=[cheap_arm(600)], skip_survey=True)
    guest = person.invite(study_id)[0].consent()
    study = in_store(stack, lambda store: Studies(store.events).get(study_id))
    run_id = study.run_id(guest.where().participant_id, 0)
    # They started the table a day ago.
    request = RunRequested(run_id=run_id, taste_id=run_id, study_id=study_id)
    request.MergeFrom(study.template(0, 0))
    request.participant_id, request.time.seconds = (
        guest.where().participant_id,
        int(time.time()) - 86400,
    )
    in_store(stack, lambda store: store.events.publish(topics.RUN_REQUESTED, run_id, request))

    def progress():
        return guest.search.GetProgress(GetProgressRequest(run_id=run_id))

    def is_queued():
        return run_id in in_store(stack, lambda store: store.events.keys(topics.SEARCH_JOB))

    eventually(lambda: progress().generation == 2 and not is_queued())
    assert (progress().clock_stopped, progress().seconds_left) == (True, 570)
    assert guest.answer(run_id, 1).takes_answers
    assert not progress().clock_stopped
    eventually(is_queued)
