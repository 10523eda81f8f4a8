"""scripts/setup, with a stand-in for pip that notes what it is asked to install."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def setup(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".venv" / "bin").mkdir(parents=True)

    def run(extras, refused):
        for name in ("pip", "python"):
            program = tmp_path / ".venv" / "bin" / name
            program.write_text(f'#!/bin/sh\ncase "$*" in {refused}) exit 1;; esac\necho "$*"\n')
            program.chmod(0o755)
        return subprocess.run([tmp_path / "scripts/setup", extras], capture_output=True, text=True)

    return run


def test_where_torch_has_no_wheel_the_rest_is_installed_once(setup):
    assert setup("neural,dev", "*torch|*neural*").returncode == 1
    done = setup("neural", "*torch|*neural*")
    assert done.returncode == 0
    assert "--editable .\n" in done.stdout and "without the paper preset's network" in done.stdout
    assert setup("neural", "*torch|*neural*").stdout == ""


def test_a_failure_of_everything_is_not_blamed_on_torch_and_is_tried_again(setup):
    done = setup("neural", "*")
    assert done.returncode == 1 and "torch" not in done.stdout
    assert "--editable .[neural]" in setup("neural", "nothing").stdout
