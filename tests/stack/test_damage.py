"""A full disk, and store files that were cut short."""

import os
import signal
from contextlib import closing
from functools import partial

import psutil
import pytest

from benchmarks.launched import Launched
from benchmarks.stored import in_store
from plainfit.cli.launcher.choices import SERVICES
from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.health import is_serving
from plainfit.runtime.store import topics
from plainfit.v1.common_pb2 import CHOICE_FIRST
from tests.support.faults import down, replicas, wait_until_whole
from tests.support.simulated import Simulated, eventually


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with closing(Launched(tmp_path_factory.mktemp("damaged") / "data")) as launched:
        yield launched


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="limits another process's files")
def test_a_full_disk_is_named_and_answers_are_taken_once_there_is_room(stack):
    person = Simulated(stack.token, stack.addresses)
    hasty = Simulated(stack.token, stack.addresses, patience=0)
    run_id = person.start(person.cheap_plan())
    person.answer(run_id, 2)
    question = person.question(run_id)
    [nats] = replicas(stack, "nats")
    usual = nats.rlimit(psutil.RLIMIT_FSIZE)

    # The limit binds the server alone, so the launcher would find room, and restart it.
    stack.process.send_signal(signal.SIGSTOP)
    try:
        nats.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
        with pytest.raises(UnavailableError, match="disk is full"):
            hasty.give(question, CHOICE_FIRST)
        eventually(lambda: not any(is_serving(stack.addresses[name]) for name in SERVICES))
        assert hasty.run(run_id).answers == 2
        nats.rlimit(psutil.RLIMIT_FSIZE, usual)
    finally:
        stack.process.send_signal(signal.SIGCONT)

    assert person.give(question, CHOICE_FIRST).answers == 3
    wait_until_whole(stack)
    assert person.answer(run_id, 1).answers == 4
    eventually(lambda: "The disk has room again." in stack.output)
    assert "disk is full" in stack.output and "were damaged" not in stack.output


def test_lost_answers_are_told_and_new_ones_reach_the_estimator_and_the_search(stack):
    person = Simulated(stack.token, stack.addresses)
    run_id = person.start()
    [file] = stack.data_dir.glob("store/**/PREFERENCE/msgs/*.blk")

    def is_learned(version):
        newest = in_store(stack, lambda store: store.events.last(topics.TASTE_UPDATED, run_id))
        return newest and newest.message.version == version

    person.answer(run_id, 2)
    kept = file.stat().st_size
    person.answer(run_id, 3)
    eventually(partial(is_learned, 5))
    with down(stack, "nats"):
        os.truncate(file, kept + 50)

    eventually(lambda: f"3 of the 5 answers, skips and undos of run {run_id}" in stack.output)
    eventually(lambda: all(f"Restarted the {name}" in stack.output for name in SERVICES))
    assert person.run(run_id).answers == 2
    run = person.answer(run_id, 1)
    assert (run.answers, run.taste_version) == (3, 6)
    eventually(partial(is_learned, 6))
    assert person.front(run_id).taste_version == 6
