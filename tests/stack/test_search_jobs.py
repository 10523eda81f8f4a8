"""The search's work queue: what a run needs, and what repeated jobs cannot do."""

import asyncio

import pytest

from plainfit.runtime import topics
from plainfit.runtime.ids import derive_id
from plainfit.v1.events_pb2 import RunRequested
from plainfit.v1.feedback_pb2 import RUN_STATE_FAILED
from plainfit.v1.store_pb2 import SearchJob, SearchRecord
from plainfit_search.schedule import Need, need
from plainfit_search.searches import Searches, Turn
from tests.support.faults import in_store
from tests.support.simulated import eventually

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


def test_old_jobs_and_a_late_commit_leave_a_finished_run_alone(stack, person):
    run_id = person.start()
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


def test_a_run_that_cannot_be_searched_says_why(stack, person):
    run_id = derive_id(b"a run whose table has gone")
    request = RunRequested(run_id=run_id, taste_id=run_id, shared_search_id=run_id)
    in_store(stack, lambda store: store.events.publish(topics.RUN_REQUESTED, run_id, request))

    eventually(lambda: person.run(run_id).state == RUN_STATE_FAILED)
    assert "no such table" in person.run(run_id).failure
