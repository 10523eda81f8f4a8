"""Killing things while people answer: no answer is lost or doubled, and every run goes on."""

import zlib

import pytest

from benchmarks.stored import in_store
from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.store import topics
from plainfit.runtime.store.streams import extents
from plainfit.search.evolution.checkpoint import Checkpoint
from plainfit.v1.common_pb2 import CHOICE_FIRST
from plainfit.v1.feedback_pb2 import ListRunsRequest
from plainfit.v1.search_pb2 import CheckPlanRequest
from plainfit_search.searches import Searches
from tests.support import crowd as crowds
from tests.support.crowd import Crowd, scores
from tests.support.faults import down, kill, wait_until_whole
from tests.support.simulated import Simulated, eventually


def record(stack, run_id):
    async def read(store):
        return (await (await Searches.open(store)).record(run_id)).message

    return in_store(stack, read)


def candidates(record):
    return Checkpoint.from_bytes(zlib.decompress(record.checkpoint)).progress.candidates


def stored(stack):
    """How many messages each stream holds."""
    return {e.layout.name: e.messages for e in in_store(stack, lambda s: extents(s.connection))}


def test_a_study_outlives_the_death_of_each_process_in_turn(stack, person):
    before = stored(stack)
    crowd = Crowd(person, 2)
    run_id = next(iter(crowd.people))
    with crowd.answering():
        for name in ("feedback", "estimator", "nats", "explainer"):
            kill(stack, name)
            crowd.wait_for_more()
            eventually(lambda name=name: f"Restarted the {name} process" in stack.output)

        # Only someone who works alone has a search between their answers.
        own = person.start()
        person.answer(own, 2)
        eventually(lambda: record(stack, own).step >= 4)
        with down(stack, "search"):
            crowd.wait_for_more()
            person.answer(own, 1)
            left = record(stack, own)
    # A search that had started afresh would have tried fewer candidates after its first turn.
    resumed = eventually(lambda: (now := record(stack, own)).step > left.step and now)
    assert candidates(resumed) > candidates(left)

    wait_until_whole(stack)
    crowds.assert_each_answer_is_stored_once(stack, crowd)
    crowds.assert_each_taste_is_a_replay(stack, crowd)
    crowds.assert_each_run_ends_well(crowd)
    assert person.explain(person.run(run_id).plan.task, 0, run_id).fidelity > 0

    # Of all the turns, one record and one population are left for each run and the shared search.
    # The kill may have cut off the removal of one old record for each of the search's two turns.
    after = stored(stack)
    shared = person.search.CheckPlan(CheckPlanRequest(plan=person.plan())).shared_search_id
    assert record(stack, own).step + record(stack, shared).step > 10
    assert after["KV_searches"] - before["KV_searches"] <= 4 + 2
    assert after["POPULATION"] - before["POPULATION"] <= 3
    for queue in (topics.SEARCH_JOB, topics.LAST_PASS_JOB):
        eventually(lambda q=queue: run_id not in in_store(stack, lambda s: s.events.keys(q)))


def test_answers_are_taken_while_the_estimator_is_away_and_replayed(stack, person):
    run_id = person.start()
    run = person.undo(person.answer(run_id, 5))
    question = person.question(run_id)

    def taste(run):
        return scores(stack, run_id, run.taste_version, [question.pair.first, question.pair.second])

    before = taste(run)
    with down(stack, "estimator"):
        run = person.give(question, CHOICE_FIRST)
        hasty = Simulated(stack.token, stack.addresses, patience=0)
        with pytest.raises(UnavailableError, match="estimator service is not answering"):
            hasty.question(run_id)
        person.finish(run_id)

    assert person.front(run_id).taste_version == run.taste_version
    assert taste(run) != before
    assert taste(person.undo(run)) == pytest.approx(before)


def test_copied_and_malformed_events_count_for_nothing_and_block_nothing(stack, person):
    run_id = person.start()
    run = person.answer(run_id, 3)
    question = person.question(run_id)
    formulas = [question.pair.first, question.pair.second]
    before = scores(stack, run_id, 3, formulas)

    async def disturb(store):
        for topic in topics.ALL:
            stream, subject = await store.stream(topic), topic.subject(run_id)
            copies = [raw.data async for raw in stream.messages(subject)]
            for data in copies:
                await stream.add(subject, data)
            for data in (b"\xff\xff", b"", b"\x0a\x03a b"):
                await stream.add(topic.subject("0" * 24), data)
        await (await store.stream(topics.PREFERENCE)).add(
            topics.PREFERENCE.subject(run_id), b"\xff"
        )

    async def sweep(store):
        for topic in topics.ALL:
            await store.events.erase(topic, "0" * 24)

    in_store(stack, disturb)
    try:
        assert person.run(run_id) == run
        assert scores(stack, run_id, 3, formulas) == before
        assert person.answer(run_id, 1).answers == 4
        assert person.front(run_id).taste_version == 4
        assert run_id in [r.run_id for r in person.feedback.ListRuns(ListRunsRequest()).runs]
    finally:
        in_store(stack, sweep)
