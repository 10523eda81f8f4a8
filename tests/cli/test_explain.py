import re
from pathlib import Path

import joblib
import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LinearRegression, LogisticRegression

from plainfit.explain import Explanation, ModelExplanation


def test_a_forest_is_trained_explained_and_saved(plainfit):
    saving = ("--save", "why.json", "--save", "why.html")
    done = plainfit(
        "explain", "flats.csv", "--target", "price", "--row", "3", "--all-formulas", *saving
    )
    saved = Explanation.load("why.json")
    assert done.code == 0
    assert "R2 0.9" in done.err
    assert "held-out rows" in done.err
    assert f"* {saved.fidelity:8.3f}  {saved.formula}" in done.out
    assert "the predicted price" in done.out
    assert saved.row["area"] == str(pd.read_csv("flats.csv").area[2])
    assert Path("why.html").read_text("utf-8") == saved.to_html()


def test_a_text_target_is_explained_for_the_class_asked(plainfit):
    flags = ("--target", "city", "--model", "boosting", "--class", "Bern", "--json")
    done = plainfit("explain", "flats.csv", *flags, "--neighbourhood", "binary")
    assert Explanation.from_json(done.out).subject == "the probability of class 'Bern'"
    assert "accuracy" in done.err


def test_an_own_model_gets_the_columns_that_it_names(plainfit):
    flats = pd.read_csv("flats.csv")
    joblib.dump(LinearRegression().fit(flats[["area"]], 2 * flats.area + 5), "line.joblib")
    skops.io.dump(LogisticRegression().fit(flats[["price"]], flats.city), "city.skops")
    assert "\n    2*area + 5\n" in plainfit("explain", "flats.csv", "--model", "line.joblib").out
    assert "of class '" in plainfit("explain", "flats.csv", "--model", "city.skops").out
    flats.drop(columns="area").to_csv("less.csv", index=False)
    assert "reads a column 'area'" in plainfit("explain", "less.csv", "--model", "line.joblib").err


def test_a_threshold_decides_and_what_was_held_fixed_is_printed(plainfit):
    flats = pd.read_csv("flats.csv")
    joblib.dump(LinearRegression().fit(flats[["area", "price"]], flats.area), "line.joblib")
    flags = ("--threshold", str(flats.area[0] + 5), "--vary", "area=down")
    out = plainfit("explain", "flats.csv", "--model", "line.joblib", *flags).out
    assert "decision for this row: below the threshold" in out
    assert "Held fixed: price.\narea could only go down." in out


class Touches:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize("name", ["m", "m.onnx", "m.skops", "m.pkl.txt", "m.gz", "pkl"])
def test_a_file_is_not_unpickled_unless_it_is_named_as_a_pickle(plainfit, name):
    joblib.dump(Touches(), name)
    done = plainfit("explain", "flats.csv", "--model", name)
    assert done.code == 1
    assert not Path("unpickled").exists()
    assert "joblib" not in done.err
    assert re.match("This file is .*a pickle.*; save the model with skops", done.err)


@pytest.mark.parametrize("name", ["m.PKL", "m.pickle", "m.v2.joblib.gz"])
def test_a_file_named_as_a_pickle_is_unpickled(plainfit, name):
    joblib.dump(Touches(), name)
    plainfit("explain", "flats.csv", "--model", name)
    assert Path("unpickled").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "--target"),
        (("--target", "price", "--row", "101"), "has 100 rows"),
        (("--target", "price", "--classify"), "2 to 50 classes"),
        (("--target", "price", "--max-size", "500"), "--max-size"),
        (("--target", "price", "--save", "why.pdf"), ".json or .html"),
        (("--model", "absent.joblib"), "no file absent.joblib"),
        (("--model", "flats.csv"), "not a file of a model"),
        (("--target", "price", "--all-rows", "--save", "why.json"), "in .csv"),
        (("--target", "price", "--vary", "area=sideways"), "a low and a high"),
    ],
)
def test_a_mistake_is_one_sentence(plainfit, flags, message):
    done = plainfit("explain", "flats.csv", *flags)
    assert done.code == 1
    assert message in done.err.splitlines()[-1]


@pytest.mark.parametrize("neighbourhood", ["possible", "binary"])
def test_a_column_named_as_text_appears_only_as_its_levels(plainfit, neighbourhood):
    flats = pd.read_csv("flats.csv").assign(zone=lambda table: table.index % 4 * 3)
    flats.assign(price=flats.area + 90 * (flats.zone == 6)).to_csv("zones.csv", index=False)
    flags = ("--text", "zone", "--row", "3", "--neighbourhood", neighbourhood, "--json")
    found = Explanation.from_json(plainfit("explain", "zones.csv", "--target", "price", *flags).out)
    assert "(zone == '6')" in str(found.formula)
    for entry in (*found.front, *found.alternatives):
        assert str(entry.formula).count("zone") == str(entry.formula).count("(zone == '")


def test_changes_all_rows_and_the_whole_model(plainfit):
    flats = pd.read_csv("flats.csv")[:20]
    flats.to_csv("few.csv", index=False)
    joblib.dump(LinearRegression().fit(flats[["area"]], 2 * flats.area), "line.joblib")
    command, row = ("explain", "few.csv", "--model", "line.joblib"), flats.area.argmin() + 1
    wish = ("--row", str(row), "--vary", "area=up", "--to", f"{2 * flats.area.max() - 0.01}:")
    found = Explanation.from_json(plainfit(*command, *wish, "--json").out)
    assert [float(change.values["area"]) for change in found.changes] == [flats.area.max()]
    assert f"few.csv, row {row}, line.joblib</title>" in found.to_html()

    assert plainfit(*command, "--all-rows", "--jobs", "2", "--save", "why.csv").code == 0
    shares = pd.read_csv("why.csv").contribution_1
    assert list(shares) == pytest.approx(list(2 * (flats.area - flats.area.mean())))
    assert "2*area" in plainfit(*command, "--whole-model", "--save", "all.json").out
    assert ModelExplanation.load("all.json").fidelity == pytest.approx(1)
