"""The manual's samples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from plainfit import Formula

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    page.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/*.md", "proto/*.md", "services/*/*.md", "ui/*.md")
    for page in ROOT.glob(pattern)
)
TESTED_APART = ("docs/tutorial.md", "docs/recipes.md", "docs/services.md", "docs/studies.md")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run_samples(page):
    names = {"__name__": "__main__"}
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), names)  # noqa: S102
    return names


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python") and page not in TESTED_APART]
)
def test_python_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_samples(page)


def test_the_recipes_find_what_the_manual_says():
    made = SimpleNamespace(**run_samples("docs/recipes.md"))
    assert set(made.pricing.formula_.variables) == {"area", "district", "balcony"}
    fair = made.fair * made.flats["balcony"].map({"yes": 1.1, "no": 1})
    assert made.pricing.predict(made.flats) == pytest.approx(fair.to_numpy(), rel=0.05)

    referred = made.score.predict(made.tumours) == "malignant"
    assert referred[made.benign == 0].mean() >= 0.95
    cleared = 1 - referred[made.benign == 1].mean()
    assert any(f"a specificity of {cleared:.0%}. With" in note for note in made.score.notes_)
    made.score.use(made.score.entries[made.score.choices_["Simplest"]])
    assert len(made.score.formula_.variables) <= 2

    assert set(made.rating.formula_.variables) == {"years", "age", "use"}
    expected = (made.rate * made.policies["years"]).to_numpy()
    assert made.rating.predict(made.policies) == pytest.approx(expected, rel=0.1)

    assert made.law.predict(made.beams) == pytest.approx(made.exact.to_numpy(), rel=0.01)


def test_the_sample_client_gets_a_formula(stack, monkeypatch, capsys):
    monkeypatch.setenv("PLAINFIT_DATA_DIR", str(stack.data_dir))
    run_samples("docs/services.md")
    assert "bmi" in Formula.parse(capsys.readouterr().out).variables


def test_the_sample_study_admits_a_participant(stack, person, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PLAINFIT_DATA_DIR", str(stack.data_dir))
    monkeypatch.chdir(tmp_path)
    Path("houses.csv").write_text(
        "area,price\n" + "".join(f"{a},{a**1.5}\n" for a in range(30, 90))
    )
    run_samples("docs/studies.md")
    token = capsys.readouterr().out.partition("?token=")[2].strip()
    assert person.guest(token).consent().where().participant_id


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
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")
    ):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
