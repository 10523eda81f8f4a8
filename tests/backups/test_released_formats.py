"""What each release stored or backed up must open whole, and its work go on, for ever."""

import asyncio
import json
import os
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.launched import Launched
from plainfit.runtime.errors import RefusedError
from plainfit.runtime.store.audit import Auditor
from plainfit.runtime.store.backup.file import read_entries
from plainfit.runtime.store.backup.restore import restore
from plainfit.runtime.store.connection import Store
from plainfit.v1.search_pb2 import DescribeFormulaRequest, ExportFormulaRequest
from tests.backups.make import explained, explanation, texts
from tests.support.faults import succeed
from tests.support.nats_servers import contents, nats_servers, opened
from tests.support.simulated import Simulated

HERE = Path(__file__).parent
RELEASES = ["release-0.1.0", "store-2"]


def unpack(name, folder):
    with tarfile.open(HERE / f"{name}.store.tar.xz") as archive:
        archive.extractall(folder, filter="data")


@pytest.fixture(scope="module", params=RELEASES)
def upgraded(request, tmp_path_factory):
    """The owner of today's Plainfit on a release's own files, and what the release said of them."""
    folder = tmp_path_factory.mktemp("upgraded") / "data"
    unpack(request.param, folder)
    with closing(Launched(folder)) as stack:
        held = json.loads((HERE / f"{request.param}.json").read_text())
        yield Simulated(stack.token, stack.addresses), held
    assert not [log.name for log in (folder / "logs").iterdir() if '"ERROR"' in log.read_text()]


def check_study(owner, held):
    for file, rows in held["files"].items():
        # Later versions may add columns.
        now = owner.exported(held["study_id"], file)
        assert [{column: row[column] for column in rows[0]} for row in now] == rows

    erased, done, halfway = map(owner.guest, held["tokens"])
    done_run, halfway_run = held["runs"]
    with pytest.raises(RefusedError):
        erased.grant()
    assert texts(entry.formula for entry in done.front(done_run).entries) == held["front"]
    pair = halfway.question(halfway_run).pair
    assert texts([pair.first, pair.second]) == held["question"]
    halfway.answer_all(halfway_run)
    halfway.answer_survey(halfway_run)
    assert halfway.front(halfway_run).taste_version == 3


def test_the_first_backup_format_restores_and_its_study_goes_on(tmp_path):
    succeed("restore", HERE / "format-1.plainfit-backup", "--data-dir", tmp_path / "data")
    with closing(Launched(tmp_path / "data")) as stack:
        held = json.loads((HERE / "format-1.json").read_text())
        check_study(Simulated(stack.token, stack.addresses), held)


def test_a_backup_passes_through_pipes_and_leaves_no_copy(tmp_path):
    def piped(command, given=b""):
        words = [sys.executable, "-m", "plainfit", command, "-", "--data-dir", tmp_path / "data"]
        place = {"cwd": scratch, "env": os.environ | {"TMPDIR": str(scratch)}}
        return subprocess.run(words, input=given, capture_output=True, **place)

    def messages(path):
        return sorted((entry.message.subject, entry.message.data) for entry in read_entries(path))

    (scratch := tmp_path / "scratch").mkdir()
    first, second = HERE / "store-2.plainfit-backup", tmp_path / "second"
    assert b"cut short" in piped("restore", first.read_bytes()[:-9]).stderr
    assert piped("restore", first.read_bytes()).returncode == 0
    second.write_bytes(piped("backup").stdout)
    assert messages(second) == messages(first)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(("name", "nodes"), [*((name, 1) for name in RELEASES), (RELEASES[-1], 3)])
def test_a_releases_backup_restores_to_what_its_store_holds(tmp_path, name, nodes):
    async def both(kept, empty):
        async with opened(kept, Store.connect) as old, opened(empty, Store.connect) as new:
            await restore(new, HERE / f"{name}.plainfit-backup")
            return await contents(old), await contents(new)

    unpack(name, tmp_path / "kept" / "n0")
    with nats_servers(tmp_path / "kept") as kept, nats_servers(tmp_path / "empty", nodes) as empty:
        stored, restored = asyncio.run(both(kept, empty))
    assert restored == stored
    assert all(stored[name] for name in ("PREFERENCE", "KV_searches", "OBJ_tables", "OBJ_models"))


@pytest.mark.parametrize("name", RELEASES)
def test_a_releases_store_has_lost_nothing_at_this_start_or_the_next(tmp_path, name):
    async def losses(nats):
        async with opened(nats) as store:
            await Auditor(store).audit()
            return (await store.ledger.read()).losses

    unpack(name, tmp_path / "n0")
    for _ in range(2):
        with nats_servers(tmp_path) as nats:
            assert not asyncio.run(losses(nats))
            nats.processes[0].terminate()
            nats.processes[0].wait()


def test_its_study_goes_on(upgraded):
    check_study(*upgraded)


def test_its_run_keeps_its_result_and_resumes_from_its_checkpoint(upgraded):
    owner, run = upgraded[0], upgraded[1]["alone"]
    assert owner.run(run["run_id"]).answers == 3
    assert texts(entry.formula for entry in owner.front(run["run_id"]).entries) == run["front"]
    stored = owner.front(run["run_id"])
    asked = {"run_id": run["run_id"], "entry": stored.entries[stored.recommended]}
    said = owner.search.DescribeFormula(DescribeFormulaRequest(**asked))
    is_first = not asked["entry"].HasField("typical_error")
    assert said.sentences and "earlier version" in said.method
    baselines = [stored.baseline] if is_first else [stored.baseline, stored.boosting]
    assert [r.scores.validation_r2 for r in said.rivals] == [b.validation_r2 for b in baselines]
    report = owner.search.ExportFormula(ExportFormulaRequest(**asked, format="html")).content
    assert b"earlier version" in report
    owner.answer(run["run_id"], 1)
    front = owner.front(run["run_id"])
    assert front.taste_version == 4
    # The checkpoint carries the count.
    assert front.candidates > run["candidates"]


def test_its_paper_run_reaches_its_end(upgraded):
    owner, run_id = upgraded[0], upgraded[1]["paper"]["run_id"]
    assert owner.run(run_id).answers == 2
    assert owner.front(run_id).entries


def test_its_explanation_is_kept_and_its_model_explains_another_row(upgraded):
    owner, held = upgraded[0], upgraded[1]["alone"]
    kept = explanation(owner, held["explanation_id"])
    assert texts(entry.formula for entry in kept.front) == held["explanation"]
    another = explanation(owner, explained(owner, held["black_box_id"], 1))
    assert another.fidelity == pytest.approx(1)
