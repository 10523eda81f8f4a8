"""Exposure, weights and survival times, as the command and the estimators take them."""

import json

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, PlainfitError, SymbolicClassifier, SymbolicRegressor
from plainfit.formula.card import point_rows
from tests.cli.conftest import plainfit  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")

QUICK = ("--max-candidates", "500")


def claims(n=500):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"young": rng.integers(0, 2, n), "years": rng.uniform(1, 9, n).round(2)})
    table["policies"] = rng.integers(1, 4, n)
    return table.assign(claims=rng.poisson(table["years"] * (1 + table["young"])))


def test_the_command_takes_an_exposure_and_weights(plainfit):  # noqa: F811
    claims().to_csv("claims.csv", index=False)
    fit = ("fit", "claims.csv", "-t", "claims", "-i", "young", "--exposure", "years", *QUICK)
    done = plainfit(*fit, "--weight", "policies", "--json")
    found = json.loads(done.out)
    formula = Formula.parse(found["recommended"]["formula"])
    assert formula.predict({"young": [0, 1], "years": 50}) == pytest.approx([50, 100], rel=0.1)
    assert "mean Poisson deviance" in found["accuracy"] and "it gives the weights" in done.err
    assert f"fitted to {claims()['policies'].sum():,} rows" in found["method"]
    assert "each row counts as that many rows" in " ".join(found["caveats"])
    assert "cannot give the weights as well" in plainfit(*fit, "--weight", "years").err


def test_class_weights_are_said_to_move_the_threshold():
    table = claims()
    model = SymbolicClassifier(points=True, class_weight="balanced")
    result = model.fit(table[["young", "years"]], table["claims"] > 12).describe()
    assert "class weights move the threshold" in " ".join(result.caveats)
    counts = result.sections[0]
    assert "On the 500 fitted rows" in counts.text and "On new rows, expect AUC" in counts.text
    assert sum(int(row[1]) for row in counts.rows) == model.predict(table).sum()


def test_survival_times_are_refused(plainfit):  # noqa: F811
    table = claims(40)
    written = table["claims"].astype(str) + np.where(table["young"], "+", "")
    pair = table[["years", "young"]]
    for y in (pair, pair.to_numpy(), pair.to_records(index=False), written, list(written)):
        for estimator in (SymbolicRegressor, SymbolicClassifier):
            with pytest.raises(PlainfitError, match="fits no survival model"):
                estimator().fit(table[["policies"]], y)
    few = table["claims"].astype(str).mask(table.index % 15 == 0, lambda times: times + "+")
    table.assign(many=written, few=few).to_csv("times.csv", index=False)
    for target in ("many", "few", "years,young"):
        assert "fits no survival model" in plainfit("fit", "times.csv", "-t", target).err
    capped = table["policies"].map({1: "1", 2: "2", 3: "3+"})
    assert len(SymbolicClassifier(max_candidates=100).fit(pair, capped).classes_) == 3


def test_a_card_has_one_row_for_each_band():
    card = Formula.parse("2*(n <= 0) + (n <= 2) - 3*(n > 7) + 4*(age >= 60) + (age == 70)")
    assert point_rows(card) == [
        *[("n <= 0", "+3"), ("0 < n <= 2", "+1"), ("2 < n <= 7", "0"), ("n > 7", "-3")],
        *[("age < 60", "0"), ("60 <= age < 70", "+4"), ("age is 70", "+5"), ("age > 70", "+4")],
    ]
