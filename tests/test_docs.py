"""The manual's samples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    page.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/*.md", "proto/*.md", "services/*/*.md", "ui/*.md", "examples/*.md")
    for page in ROOT.glob(pattern)
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run_samples(page):
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), {"__name__": "__main__"})  # noqa: S102


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python") and "tutorial" not in page]
)
def test_python_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_samples(page)


def test_the_tutorial_runs_from_start_to_end(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_samples("docs/tutorial.md")
    lines = "".join(blocks("docs/tutorial.md", "sh")).splitlines()
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("plainfit")]
    for command in commands:
        if command[1] != "up":
            answers = "1\n2\nq\n"
            subprocess.run([sys.executable, "-m", *command], input=answers, text=True, check=True)
    assert "prediction" in (tmp_path / "predicted.csv").read_text("utf-8-sig").splitlines()[0]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    path = ROOT / page
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
