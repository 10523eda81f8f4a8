"""What an installed Plainfit holds, and what importing it costs."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_source_file_and_nothing_else(tmp_path):
    source = tmp_path / "source"
    for folder in ("plainfit", "services", "ui", "tests"):
        junk = shutil.ignore_patterns("__pycache__", "*.egg-info")
        shutil.copytree(ROOT / folder, source / folder, ignore=junk)
    for file in (ROOT / "pyproject.toml", *ROOT.glob("*.md")):
        shutil.copy(file, source)
    packages = [
        source / "plainfit",
        *source.glob("services/*/plainfit_*"),
        source / "ui/plainfit_ui",
    ]
    expected = {
        file.relative_to(package.parent).as_posix()
        for package in packages
        for file in package.rglob("*")
        if file.is_file()
    }

    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_library_and_the_command_load_no_server_code():
    program = (
        "import sys, plainfit, plainfit.cli.main\n"
        "plainfit.Formula, plainfit.Taste, plainfit.SymbolicRegressor, plainfit.Explainer\n"
        "print(*{'torch', 'streamlit', 'grpc', 'nats'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], check=True, capture_output=True, text=True
    )
    assert done.stdout.split() == []
