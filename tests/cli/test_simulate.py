from pathlib import Path

import pandas as pd
import pytest

from plainfit.simulate import learning, searching, sizes

TINY = sizes.Size(1, 5, True, 1, 10, splits=1, runs=1, generations=2)


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    monkeypatch.setitem(sizes.SIZES, "quick", TINY)
    monkeypatch.setattr(learning, "PAPER_USERS", ("size",))


def is_png(path):
    return Path(path).read_bytes().startswith(b"\x89PNG")


def test_experiment_1_covers_every_combination(plainfit):
    code, out, err = plainfit("simulate", "-e", "1")
    assert code == 0, err
    footrules = pd.read_csv("simulation/experiment-1/footrules.csv")
    assert len(footrules) == 3 * 2 * 3 * 2
    by_warm_up = footrules.query("answers == 0").groupby("warm_up")["footrule"].mean()
    assert by_warm_up["phi"] < by_warm_up["none"]
    assert "feynman" in out and "18/18" in err
    assert is_png("simulation/experiment-1/footrules.png")


def test_an_interrupted_experiment_goes_on_to_the_same_result(plainfit, monkeypatch):
    run, ran = learning.LearningTrial.run, []

    def interrupted_once(trial):
        ran.append(trial)
        if len(ran) == 4:
            raise KeyboardInterrupt
        return run(trial)

    assert plainfit("simulate", "-e", "1-long", "-o", "whole").code == 0
    monkeypatch.setattr(learning.LearningTrial, "run", interrupted_once)
    code, _, err = plainfit("simulate", "-e", "1-long")
    assert code == 130 and "same command" in err
    cut_short = next(Path("simulation/trials").iterdir())
    cut_short.write_text(cut_short.read_text()[:50])
    assert plainfit("simulate", "-e", "1-long").code == 0
    assert len(ran) == 4 + 3 + 1
    whole, resumed = (Path(f, "experiment-1-long/footrules.csv") for f in ("whole", "simulation"))
    assert whole.read_text() == resumed.read_text()


def test_experiment_2_runs_every_user_under_every_timing(plainfit):
    code, out, err = plainfit("simulate", "flats.csv", "-e", "2")
    assert code == 0, err
    folder = Path("simulation/experiment-2")
    fronts = pd.read_csv(folder / "fronts.csv")
    assert set(fronts["user"]) == {"size", "phi", "NW"}
    answers = fronts.groupby("profile")["answers"].max().to_dict()
    assert answers == {"steady": 4, "lazy start": 9, "lazy end": 7, "oracle": 4}
    assert pd.read_csv(folder / "hypervolumes.csv")["train"].between(0, 1).sum() == 12
    assert "Predicting price" in err and "kruskal_timing" in out
    assert is_png(folder / "percentiles.png") and is_png(folder / "hypervolumes.png")


def test_the_paper_size_is_the_papers():
    X = pd.DataFrame({"a": range(30)})
    paper, tables = sizes.SIZES["paper"], [searching.Table(name, X, X["a"]) for name in "ab"]
    assert len(searching.search_trials(tables, paper, 0, 0.0)) == 180
    assert len(learning.learning_trials(paper, 0, 0.0)) == 10 * 18  # for the one user here
    assert len(learning.learning_trials(sizes.SIZES["medium"], 0, 0.0)) == 10 * 6


def test_a_changed_table_is_not_taken_for_the_old_one():
    X = pd.DataFrame({"a": range(30)})
    before, after = (
        searching.search_trials([searching.Table("t", X, X["a"] * k)], TINY, 0, 0.0) for k in (1, 2)
    )
    assert before[0].settings != after[0].settings


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["flats.csv", "-t", "city"], "holds text"),
        (["flats.csv", "-t", "price", "-t", "area"], "once for each table"),
        (["flats.csv", "-e", "1"], "Only experiment 2"),
        (["short.csv"], "too few rows"),
        (["--wrong", "nan"], "Set --wrong"),
        (["-e", "1", "-o", "."], "is in use"),
    ],
)
def test_a_mistake_is_one_sentence(plainfit, args, message):
    Path("short.csv").write_text("a,b\n1,2\n3,4\n")
    code, out, err = plainfit("simulate", *args)
    assert (code, out) == (1, "")
    assert message in err and err.count("\n") == 1
    assert not Path("simulation").exists()
