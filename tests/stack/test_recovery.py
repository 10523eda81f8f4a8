"""Killing things: no answer is lost, and no process is left behind."""

import signal
import subprocess
from contextlib import closing
from functools import partial

import pytest

from benchmarks.launched import PLAINFIT, Launched
from plainfit.runtime.client import guard, open_channel
from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.grants import SERVICE, Grants
from plainfit.runtime.store import FORMAT_VERSION
from plainfit.v1.common_pb2 import CHOICE_FIRST
from plainfit.v1.estimator_pb2 import ScoreRequest
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.store_pb2 import StoreFormat
from tests.support.faults import down, in_store, is_alive, kill, secret
from tests.support.simulated import Simulated, eventually


def scores(stack, run, formulas):
    grant = Grants(secret(stack, "grant_secret")).issue(SERVICE)
    with open_channel(stack.addresses["estimator"]) as channel:
        estimator = EstimatorServiceStub(guard(channel, "estimator", lambda: grant, patience=60))
        request = ScoreRequest(
            run_id=run.run_id, min_taste_version=run.taste_version, formulas=formulas
        )
        return estimator.Score(request)


def refusal(data_dir):
    command = [PLAINFIT, "up", "--data-dir", data_dir]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return " ".join(done.stderr.split())


def test_a_run_outlives_the_death_of_every_process(stack, person):
    run_id = person.start()
    for done, name in enumerate(["feedback", "estimator", "nats"], start=1):
        question = person.question(run_id)
        kill(stack, name)
        assert person.give(question, CHOICE_FIRST).answers == done

    person.finish(run_id)
    kill(stack, "search")
    assert person.front(run_id).taste_version == 3
    for name in ("feedback", "estimator", "nats", "search"):
        assert f"Restarted the {name} process" in stack.output


def test_answers_are_taken_while_the_estimator_is_away_and_replayed(stack, person):
    run_id = person.start()
    run = person.undo(person.answer(run_id, 5))
    question = person.question(run_id)
    formulas = [question.pair.first, question.pair.second]
    before = scores(stack, run, formulas)

    with down(stack, "estimator"):
        run = person.give(question, CHOICE_FIRST)
        hasty = Simulated(stack.token, stack.addresses, patience=0)
        for call in (hasty.question, hasty.front, partial(hasty.explain, run.plan.task, 0)):
            with pytest.raises(UnavailableError, match="estimator service is not answering"):
                call(run_id)

    assert person.front(run_id).taste_version == run.taste_version
    assert scores(stack, run, formulas).readabilities != before.readabilities
    assert scores(stack, person.undo(run), formulas).readabilities == before.readabilities


def test_a_second_launcher_is_refused(stack):
    assert "already running" in refusal(stack.data_dir)


def test_stopping_in_any_way_leaves_no_process_and_loses_nothing(tmp_path):
    def stop(stack, how):
        children = stack.children()
        status = stack.stop(how)
        eventually(lambda: not any(map(is_alive, children)), seconds=20)
        return status

    with closing(Launched(tmp_path / "data")) as first:
        person = Simulated(first.token, first.addresses)
        run_id = person.start()
        person.answer(run_id, 4)
        question = person.question(run_id)
        stop(first, signal.SIGKILL)

    with closing(Launched(tmp_path / "data")) as second:
        person = Simulated(first.token, second.addresses)
        assert person.question(run_id) == question
        person.answer(run_id, 1)
        front = person.front(run_id)
        assert stop(second, signal.SIGINT) == 0
        assert second.output.endswith("Stopped. Your answers are kept.\n")

    with closing(Launched(tmp_path / "data")) as third:
        assert third.link == first.link
        assert Simulated(first.token, third.addresses).front(run_id) == front

        async def upgrade(store):
            formats = await store.records("format", StoreFormat)
            newer = StoreFormat(version=FORMAT_VERSION + 1)
            await formats.replace("store", newer, after=(await formats.get("store")).sequence)

        in_store(third, upgrade)
        assert stop(third, signal.SIGTERM) == 0

    assert "written by a newer Plainfit" in refusal(tmp_path / "data")
