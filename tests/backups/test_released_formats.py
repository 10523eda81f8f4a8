"""A backup of each released format must restore, and its study go on, for ever."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.launched import Launched
from plainfit.runtime.errors import RefusedError
from tests.backups.make import texts
from tests.support.faults import succeed
from tests.support.simulated import Simulated


@pytest.mark.parametrize("name", ["format-1"])
def test_it_restores_and_its_study_goes_on(tmp_path, name):
    backup = Path(__file__).with_name(f"{name}.plainfit-backup")
    held = json.loads(backup.with_suffix(".json").read_text())
    succeed("restore", backup, "--data-dir", tmp_path / "data")

    with closing(Launched(tmp_path / "data")) as stack:
        owner = Simulated(stack.token, stack.addresses)
        for file, rows in held["files"].items():
            # Later versions may add columns.
            now = owner.exported(held["study_id"], file)
            assert [{column: row[column] for column in rows[0]} for row in now] == rows

        (erased, done, halfway), (done_run, halfway_run) = (
            map(owner.guest, held["tokens"]),
            held["runs"],
        )
        with pytest.raises(RefusedError):
            erased.grant()
        assert texts(entry.formula for entry in done.front(done_run).entries) == held["front"]
        pair = halfway.question(halfway_run).pair
        assert texts([pair.first, pair.second]) == held["question"]
        halfway.answer_all(halfway_run)
        halfway.answer_survey(halfway_run)
        assert halfway.front(halfway_run).taste_version == 3
