"""Stopping, backing up and restoring whole deployments."""

import signal
from contextlib import closing

import pytest

from benchmarks.launched import Launched
from plainfit.cli.launcher.visit import stopped_store, visit
from plainfit.runtime.errors import RefusedError
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.store.backup.file import read_entries
from plainfit.runtime.store.connection import FORMAT_BUCKET, FORMAT_KEY, FORMAT_VERSION
from plainfit.v1.backup_pb2 import BackUpRequest
from plainfit.v1.store_pb2 import StoreFormat
from tests.support.faults import is_alive, refusal, replicas, succeed
from tests.support.simulated import Simulated, eventually


def stop(stack, how):
    children = stack.children()
    status = stack.stop(how)
    eventually(lambda: not any(map(is_alive, children)), seconds=20)
    return status


def test_a_second_launcher_and_a_restore_are_refused_while_one_runs(stack, tmp_path):
    where = ("--data-dir", stack.data_dir)
    assert "already running" in refusal("up", *where)
    succeed("backup", tmp_path / "backup", *where)
    assert "exists already" in refusal("backup", tmp_path / "backup", *where)
    assert "already running" in refusal("restore", tmp_path / "backup", *where)
    assert "holds no data" in refusal("backup", tmp_path / "other", "--data-dir", tmp_path)
    assert [(f.name, f.stat().st_mode & 0o077) for f in tmp_path.iterdir()] == [("backup", 0)]


def test_a_study_goes_on_after_a_kill_and_after_a_restore_elsewhere(tmp_path):
    with closing(Launched(tmp_path / "data")) as first:
        owner = Simulated(first.token, first.addresses)
        study_id = owner.create_study(answer_goal=4, skip_survey=True)
        people = [person.consent() for person in owner.invite(study_id, 3)]
        runs = [person.start_table() for person in people]
        # In turns, so that the erasure leaves gaps between the others' answers.
        for _ in range(2):
            for person, run_id in zip(people, runs, strict=True):
                person.answer(run_id, 1)
        (erased, done, halfway), (_, done_run, halfway_run) = people, runs
        owner.erase(erased.where().participant_id)
        done.answer_all(done_run)
        front, question = done.front(done_run), halfway.question(halfway_run)
        answers = owner.exported(study_id)
        parts = owner.backups.BackUp(BackUpRequest(), timeout=LONG_DEADLINE_SECONDS)
        (tmp_path / "live").write_bytes(b"".join(part.content for part in parts))
        stop(first, signal.SIGKILL)

    def assert_as_it_was(stack):
        owner = Simulated(stack.token, stack.addresses)
        assert owner.exported(study_id) == answers
        assert owner.guest(done.token).front(done_run) == front
        assert owner.guest(halfway.token).question(halfway_run) == question
        with pytest.raises(RefusedError):
            owner.guest(erased.token).grant()
        return owner.guest(halfway.token)

    # No explanation is asked for, so the explainer may be said to be anywhere.
    elsewhere = ("--use", f"explainer={first.addresses['explainer']}")
    with closing(Launched(tmp_path / "data", *elsewhere)) as second:
        assert second.link == first.link
        assert second.addresses["explainer"] == first.addresses["explainer"]
        assert not replicas(second, "explainer")
        assert_as_it_was(second)
        assert stop(second, signal.SIGINT) == 0
        assert second.output.endswith("Stopped. Your answers are kept.\n")

    succeed("backup", tmp_path / "stopped", "--data-dir", tmp_path / "data")
    assert answer_log(tmp_path / "stopped") == answer_log(tmp_path / "live")
    assert "already holds" in refusal("restore", tmp_path / "live", "--data-dir", tmp_path / "data")

    succeed("restore", tmp_path / "live", "--data-dir", tmp_path / "restored")
    with closing(Launched(tmp_path / "restored", *elsewhere)) as third:
        resumed = assert_as_it_was(third)
        resumed.answer_all(halfway_run)
        assert resumed.front(halfway_run).taste_version == 4
        assert stop(third, signal.SIGTERM) == 0


def answer_log(backup):
    return [
        e for e in read_entries(backup) if e.message.subject.startswith("plainfit.v1.preference.")
    ]


def test_a_store_from_a_newer_plainfit_is_refused(tmp_path):
    async def upgrade(store):
        formats = await store.records(FORMAT_BUCKET, StoreFormat)
        await formats.replace(FORMAT_KEY, StoreFormat(version=FORMAT_VERSION + 1), after=0)

    with stopped_store(tmp_path, None) as settings:
        visit(settings, upgrade)
    assert "written by a newer Plainfit" in refusal("up", "--data-dir", tmp_path)
