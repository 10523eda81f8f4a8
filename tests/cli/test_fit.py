import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from plainfit import Formula, Taste

FIT = ("fit", "flats.csv", "--target", "price", "--max-candidates", "30000")


def result(done):
    assert done.code == 0, done.err
    return json.loads(done.out, parse_constant=pytest.fail)


def test_the_table_shows_the_front_the_baseline_and_a_recommendation(plainfit):
    code, out, err = plainfit(*FIT, "--all")
    assert code == 0 and "All formulas" not in plainfit(*FIT).out
    assert "validation R2" in out and "ridge regression" in out and "training medians" not in out
    recommended = Formula.parse(re.search(r"Recommended: price = (.*)", out)[1])
    assert set(recommended.variables) == {"area", "[red]age", "city"}
    assert "100%" in err


def test_json_is_alone_on_stdout_and_repeatable(plainfit):
    found = result(plainfit(*FIT, "--json"))
    assert found == result(plainfit(*FIT, "--json"))
    assert found["recommended"] in found["front"]
    assert min(found["recommended"]["validation_r2"], found["baseline"]["validation_r2"]) > 0.98


def test_a_score_that_does_not_exist_is_null(plainfit):
    pd.read_csv("flats.csv")[:4].to_csv("flats.csv", index=False)
    found = result(plainfit(*FIT, "--json"))
    assert found["recommended"]["validation_r2"] is None


def test_controls_reach_the_search(plainfit):
    limits = ["--operators", "+ - *", "--max-size", "9", "--max-variables", "2", "--digits", "2"]
    found = result(plainfit(*FIT, "--json", *limits, "--require", "[red]age", "--exclude", "city"))
    assert len(found["front"]) > 1
    for entry in found["front"]:
        formula = Formula.parse(entry["formula"])
        assert formula.size <= 9 and formula.operators <= set("+-*")
        assert "[red]age" in formula.variables and "city" not in formula.variables


def test_a_fault_in_an_unused_column_does_not_matter(plainfit):
    path = Path("flats.csv")
    path.write_text(path.read_text() + "50,unknown,Oslo,\n")
    assert "'unknown'" in plainfit(*FIT).err
    found = result(plainfit(*FIT, "--json", "--input", "area"))
    assert (found["rows"], found["dropped_rows"]) == (101, 1)


def test_my_own_formula_is_scored_or_refitted(plainfit):
    (mine,) = result(plainfit(*FIT, "--json", "--formula", "9*area + 1"))["own"]
    (refitted,) = result(plainfit(*FIT, "--json", "--formula", "9*area + 1", "--refit"))["own"]
    assert mine["formula"] == "9*area + 1"
    assert mine["train_r2"] < 0 < 0.7 < refitted["train_r2"]


def test_a_loss_and_named_constants_are_told(plainfit):
    asked = (*FIT, "--loss", "relative", "--formula", "rate*area + aera")
    printed = plainfit(*asked)
    assert "Did you mean 'area'" in printed.err
    assert "and RMS relative error" in printed.out
    assert "(standard errors)" in printed.out
    found = result(plainfit(*asked, "--json"))
    assert found["loss"] == "relative"
    assert 0 < found["own"][0]["constants"]["rate"]["error"] < 1


def test_any_formula_can_be_saved(plainfit):
    saves = ["--save", "f.json", "--save", "f.sympy.py", "--pick", "2", "--save-front", "all"]
    front = result(plainfit(*FIT, "--json", *saves))["front"]
    assert str(Formula.load("f.json")) == front[1]["formula"]
    assert "Symbol(" in Path("f.sympy.py").read_text()
    assert len(list(Path("all").iterdir())) == 6 * len(front)
    assert str(Formula.load(f"all/formula_{len(front)}.json")) == front[-1]["formula"]


def test_a_pick_beyond_the_front_still_shows_the_front(plainfit):
    code, out, err = plainfit(*FIT, "--save", "f.json", "--pick", "999")
    assert (code, "Recommended" in out, "no formula 999" in err) == (1, True, True)


def test_asking_with_every_kind_of_answer(plainfit):
    typed = "1\nwhat\n2\nu\nt\ns\n2\nq\n"
    done = plainfit(*FIT, "--json", "--ask", "--save-taste", "me.json", typed=typed)
    result(done)
    assert re.findall(r"Question (\d) of 20", done.err) == list("1232334")
    assert "R2" not in done.err
    taste = Taste.load("me.json")
    assert [answer.choice for answer in taste.answers] == ["first", "tie", "skip", "second"]
    best = result(plainfit(*FIT, "--json", "--taste", "me.json"))["recommended"]
    assert best["readability"] == pytest.approx(taste.score([best["formula"]])[0])


def test_it_says_what_it_learned(plainfit):
    out = plainfit(*FIT, "--ask", "--questions", "6", typed="1\n" * 6).out
    assert re.search(r"What your answers show:.*foresaw \d of your 6 choices", out, re.DOTALL)


def test_the_paper_preset_asks_about_bare_trees_and_saves_whole_formulas(plainfit):
    paper = ["--preset", "paper", "--max-candidates", "800", "--tree-encoding", "levels"]
    saves = ["--save", "f.json", "--save-taste", "me.json"]
    found = result(plainfit(*FIT, *paper, *saves, "--json", "--ask", typed="1\n2\n1\n"))
    best = found["recommended"]
    assert str(Formula.load("f.json")) == best["formula"] != best["bare"]
    assert Formula.parse(best["bare"]).variables == Formula.parse(best["formula"]).variables
    taste = Taste.load("me.json")
    assert (taste.preset, taste.encoding, taste.n_answers) == ("paper", "levels", 3)
    assert best["readability"] == pytest.approx(taste.score([best["bare"]])[0], abs=1e-6)


def test_the_end_of_input_stops_the_questions(plainfit):
    done = plainfit(*FIT, "--ask")
    assert (done.code, done.err.count("Question")) == (0, 1)


def test_ctrl_c_keeps_the_front(plainfit):
    class Interrupted(io.StringIO):
        def readline(self):
            raise KeyboardInterrupt

    found = result(plainfit(*FIT, "--json", "--ask", typed=Interrupted()))
    assert found["stop_reason"] == "interrupted"
    assert found["recommended"]["train_r2"] > 0.7


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["fit", "flats.csv", "-t", "prize"], "did you mean 'price'"),
        (["fit", "flats.csv", "-t", "city", "--numbers"], "holds text"),
        (["fit", "empty.csv", "-t", "price"], "empty.csv is empty"),
        (["fit", "absent.csv", "-t", "price"], "Cannot open absent.csv"),
        (["fit", "flats.csv", "-t", "price", "--encoding", "utf-32"], "set --encoding"),
        ([*FIT, "--max-size", "0"], "Set --max-size"),
        ([*FIT, "--operators", "tan"], "no operator 'tan'"),
        ([*FIT, "--formula", "2*"], "The formula ends"),
        ([*FIT, "--start-from", "log(height)"], "height"),
        ([*FIT, "--text", "town"], "no column 'town'"),
        ([*FIT, "--save", "absent/f.json"], "no folder absent"),
        ([*FIT, "--save", "f.doc"], "Cannot tell the format"),
        ([*FIT, "--save", "flats.csv"], "already uses flats.csv"),
        ([*FIT, "--save-front", "."], "new or empty folder"),
        ([*FIT, "--taste", "flats.csv"], "not a saved taste"),
        ([*FIT, "--taste", "phi", "--ask"], "fixed taste"),
        ([*FIT, "--taste", "phi", "--warm-up", "none"], "keeps its own settings"),
        ([*FIT, "--preset", "paper", "--require", "area"], "leave out the option --require "),
        ([*FIT, "--engine", "paper", "--max-size", "9"], "leave out the option --max-size "),
        ([*FIT, "--refit"], "without --formula"),
        (["predict", "absent.json", "flats.csv"], "absent.json"),
        (["predict", "flats.csv", "flats.csv"], "not a saved formula"),
    ],
)
def test_a_mistake_is_one_sentence(plainfit, args, message):
    Path("empty.csv").touch()
    code, out, err = plainfit(*args)
    assert (code, out) == (1, "")
    assert message in err.splitlines()[-1] and "Traceback" not in err


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "plainfit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in ("up", "fit", "predict"))
    assert not re.search(r"\b(pandas|numba|sklearn|grpc)\b", done.stderr)


@pytest.mark.parametrize(
    ("rows", "flags", "said"),
    [
        (["1,2", "2,4", "3,7"], ["-t", "column_2"], "option --names, or set --header-line to 1"),
        (["set digits,y", "1,2", "2,4", "3,7"], ["-t", "y", "-i", "set digit"], "'set digits'"),
        (["a,y", "oops,1", *(f"{n},{n}" for n in range(40))], ["-t", "a"], "option --missing"),
    ],
)
def test_only_options_are_spelled_as_flags(plainfit, tmp_path, rows, flags, said):
    (tmp_path / "small.csv").write_text("\n".join(rows))
    done = plainfit("fit", "small.csv", "--max-candidates", "50", *flags)
    assert said in done.err.strip().splitlines()[-1 if done.code else 0]


def test_groups_and_dates_are_respected_though_they_are_no_inputs(plainfit):
    flats = pd.read_csv("flats.csv")
    days = pd.date_range("2024-01-01", periods=100, freq="3D").strftime("%d.%m.%Y")
    flats.assign(client=[f"c{n // 4}" for n in range(100)], sold=days).to_csv("a.csv", index=False)
    fit = ("fit", "a.csv", "-t", "price", "--max-candidates", "500")
    done = plainfit(*fit, "-i", "area")
    assert "same 'client'" in done.out and "order of 'sold'" in done.out
    done = plainfit(*fit, "--group", "city", "--time", "none")
    assert "same 'city'" in done.out and "'sold'" not in done.out and "city ==" not in done.out
    assert "held out together" not in plainfit(*fit, "--group", "none").out
    assert "is the target" in plainfit(*fit, "--time", "price").err


def test_each_formula_is_scored_on_a_test_file(plainfit):
    test = pd.read_csv("flats.csv")[:30]
    test["price"] += 10
    test.to_csv("test.csv", sep=";", decimal=",", index=False)
    fit = ("fit", "flats.csv", "-t", "price", "--max-candidates", "2000", "--test", "test.csv")
    front = json.loads(plainfit(*fit, "--json").out)["front"]
    for entry in front:
        errors = Formula.parse(entry["formula"]).predict(test) - test["price"]
        assert entry["test_r2"] == pytest.approx(1 - (errors**2).mean() / test["price"].var(ddof=0))
    assert "On the 30 test rows of test.csv" in plainfit(*fit).out
    test.drop(columns="price").to_csv("test.csv", index=False)
    done = plainfit(*fit)
    assert (done.code, done.out) == (1, "") and "'price'" in done.err.splitlines()[-1]


def test_counted_test_rows_score_as_the_repeated_rows_do(plainfit):
    flats = pd.read_csv("flats.csv")
    counted = flats.assign(times=1 + flats.index % 2)
    counted.to_csv("counted.csv", index=False)
    test = counted[:30].assign(price=lambda t: t["price"] + 50 * t["times"])
    test.to_csv("test.csv", index=False)
    test.loc[test.index.repeat(test["times"])].drop(columns="times").to_csv("all.csv", index=False)
    fit = ("fit", "counted.csv", "-t", "price", "--weight", "times", "--max-candidates", "500")
    first, second = (plainfit(*fit, "--test", name).out for name in ("test.csv", "all.csv"))
    assert "On the 45 test rows" in first and first.replace("test.csv", "all.csv") == second


def test_jobs_below_zero_count_back_from_all_cores(plainfit, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    assert result(plainfit(*FIT, "--json", "--jobs", "-2")) == result(plainfit(*FIT, "--json"))
