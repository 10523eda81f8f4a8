"""scripts/run and scripts/setup, with a stand-in for pip that notes what it is asked to install."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def script(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".venv" / "bin").mkdir(parents=True)

    def run(command, refused):
        for name in ("pip", "python", "plainfit"):
            program = tmp_path / ".venv" / "bin" / name
            program.write_text(f'#!/bin/sh\ncase "$*" in {refused}) exit 1;; esac\necho "$*"\n')
            program.chmod(0o755)
        name, *arguments = command.split()
        return subprocess.run(
            [tmp_path / "scripts" / name, *arguments], capture_output=True, text=True
        )

    return run


def test_run_installs_all_that_the_page_offers_and_starts_it(script):
    lines = script("run --port 9000", "nothing").stdout.splitlines()
    assert lines[-2].endswith("--editable .[neural,models]") and lines[-1] == "up --port 9000"


@pytest.mark.parametrize(
    ("refused", "installed", "lost"),
    [
        ("*torch|*neural*", ".[models]", "without the paper preset's network"),
        ("*onnxruntime|*models*", ".[neural]", "without reading ONNX"),
        ("*torch|*onnxruntime|*neural*|*models*", ".", "without reading ONNX"),
    ],
)
def test_where_a_package_has_no_wheel_the_rest_is_installed_once(script, refused, installed, lost):
    assert script("setup neural,models,dev", refused).returncode == 1
    done = script("run", refused)
    assert done.returncode == 0
    assert f"--editable {installed}\n" in done.stdout and lost in done.stdout
    assert script("run", refused).stdout == "up\n"


def test_a_failure_of_everything_is_not_blamed_on_torch_and_is_tried_again(script):
    done = script("run", "*")
    assert done.returncode == 1 and "torch" not in done.stdout
    assert "--editable .[neural,models]" in script("run", "nothing").stdout
