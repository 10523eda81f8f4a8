import io
import json
import math
import re
from pathlib import Path

import pandas as pd
import pytest

from plainfit import Formula
from tests.support.tables import patients

QUICK = ("--max-candidates", "2000")


@pytest.fixture(autouse=True)
def files(plainfit):
    X, y = patients(300)
    X.assign(disease=y).to_csv("people.csv", index=False)
    X.assign(ill=(y == "present") + 0).to_csv("coded.csv", index=False)


def test_text_is_classes_and_is_told_in_odds(plainfit):
    saving = "--save", "f.json", "--report", "f.html", "--test", "people.csv"
    code, out, err = plainfit("fit", "people.csv", "-t", "disease", *QUICK, *saving)
    assert code == 0 and "treated as classes" in err
    assert "R2" not in out and "R²" not in Path("f.html").read_text("utf-8")
    for said in ("expect AUC 0.", "Logistic regression", "Called present", "its AUC is 0."):
        assert said in out
    assert "(thal == 'fixed')" in out
    weight = float(re.search(r"([\d.]+)\*smoker", out)[1])
    assert f"multiplied by {math.exp(weight):.3g} " in out
    table = pd.read_csv(io.StringIO(plainfit("predict", "f.json", "people.csv").out))
    assert list(table.prediction == "present") == list(table.probability > 0.5)
    assert list(table.probability) == pytest.approx(Formula.load("f.json").predict_proba(table))


def test_two_numbers_are_classes_unless_overruled(plainfit):
    for flags, score in (((), "validation_auc"), (("--numbers",), "validation_r2")):
        done = plainfit("fit", "coded.csv", "-t", "ill", *QUICK, "--json", *flags)
        assert ("Use --numbers" in done.err) == (not flags)
        assert {"validation_auc", "validation_r2"} & {*json.loads(done.out)["recommended"]} == {
            score
        }


def test_cards_are_asked_about_and_printed_as_cards(plainfit):
    flags = "--points", "--max-terms", "3", "--ask", "--questions", "2", "--threshold", "0.2"
    _, out, err = plainfit("fit", "people.csv", "-t", "disease", *flags, typed="1\n2\n")
    assert re.search(r"^  1  [+-]\d  \w+ (>|<=|is) ", err, re.M)
    assert re.search(r"^  age > \d+[05] +\+\d$", out, re.M)
    assert "Probability that disease is 'present'" in out and "above 20%" in out


def test_three_classes_are_saved_together(plainfit):
    iris = pd.DataFrame({"a": range(90), "kind": ["low"] * 30 + ["mid"] * 30 + ["top"] * 30})
    iris.assign(a=iris.a + 0.5).to_csv("three.csv", index=False)
    saving = "--save", "f.json", "--save", "f.sql", "--save", "f.txt", "--report", "f.html"
    done = plainfit("fit", "three.csv", "-t", "kind", *QUICK, *saving, "--test", "three.csv")
    assert "Class 'mid'" in done.out and "On these 90 fitted rows" in done.out
    assert "on the test rows of three.csv" in Path("f.html").read_text("utf-8")
    assert "AS predicted_class" in Path("f.sql").read_text("utf-8")
    assert "=CHOOSE(MATCH(MAX(B2:D2),B2:D2,0)," in Path("f.txt").read_text("utf-8")
    table = pd.read_csv(io.StringIO(plainfit("predict", "f.json", "three.csv").out))
    assert (table.prediction == table.kind).mean() > 0.9
    assert table.filter(like="probability_").sum(axis=1).round(9).eq(1).all()
    assert "--positive" in plainfit("fit", "three.csv", "-t", "kind", "--formula", "a").err
    iris.replace({"mid": "medium"}).to_csv("other.csv", index=False)
    refused = plainfit("fit", "three.csv", "-t", "kind", "--test", "other.csv")
    assert "holds 'medium', but its classes are 'low', 'mid' and 'top'" in refused.err
    assert not refused.out
    assert (
        "'not top'" in plainfit("fit", "three.csv", "-t", "kind", *QUICK, "--positive", "top").out
    )
