"""Codes for unknown values, gaps that give the target away, and what a blank scores."""

import os
import re

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, PlainfitWarning, SymbolicClassifier, SymbolicRegressor
from plainfit.tables.codes import missing_codes
from plainfit.tables.review import leak_warnings


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([0, 50, 120, -999], [-999]),
        ([-20.5, 3, 31, -9999, -99.9], [-9999, -99.9]),
        ([0, 48_000, 200_000, -99, -99, np.nan], [-99]),
        ([2.1, 2.6, -999.25], [-999.25]),
        ([1, 2, 3, 4, 5, 99, 99], [99]),
        ([18, 40, 85, 99, 99], []),
        ([-999, -999, -800, 0, 700], []),
        ([199, 299, 999, 999], []),
        ([99, 5000, 5100], []),
        ([np.nan], []),
    ],
)
def test_codes_are_told_from_true_values(values, codes):
    assert missing_codes(np.array(values, float)) == codes


@pytest.mark.parametrize("where", ["x", "y"])
def test_a_negative_code_is_a_gap_in_the_fit_and_in_predictions(where):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.uniform(0, 100, 200)})
    table["y"] = 2 * table["x"] + 600 + rng.normal(0, 1, 200)
    table.loc[:7, where] = -999
    with pytest.warns(PlainfitWarning, match="-999 in 8 of 200 rows.* read as a gap"):
        model = SymbolicRegressor(max_candidates=1000).fit(table[["x"]], table["y"])
    assert model.predict(pd.DataFrame({"x": [20, 80]})) == pytest.approx([640, 760], abs=6)
    assert model.dropped_rows_ == (8 if where == "y" else 0)
    if where == "x":
        saved, scope = Formula.from_json(model.formula_.to_json()), {}
        exec(saved.to_python(), scope)  # noqa: S102
        code, gap = saved.predict({"x": [-999, np.nan]})
        assert code == gap == pytest.approx(scope["predict"]({"x": -999}))


def test_a_column_that_is_filled_in_for_one_class_is_warned_of():
    rng = np.random.default_rng(0)
    y = pd.Series(rng.choice(["left", "stayed", "moved"], 400))
    amount, left = rng.uniform(5, 80, 400), (y == "left").to_numpy()
    leaks = {
        "refund": np.where(left, amount, np.nan),
        "some refunds": np.where(left & (amount > 50), amount, np.nan),
        "fee": np.where(left, amount, 0),
        "renewal": np.where(left, np.nan, amount),
        "reason": np.where(left, "price", None),
    }
    fair = {
        "gappy": np.where(rng.random(400) < np.where(left, 0.7, 0.2), amount, np.nan),
        "rare": np.where(left & (amount > 78), amount, np.nan),
        "amount": amount,
    }
    assert list(leak_warnings(pd.DataFrame(leaks | fair), y)) == list(leaks)


@pytest.fixture(scope="module")
def doses():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.uniform(0, 10, 200).round(1), "sex": ["f", "m"] * 100})
    score = X["dose"] - 4 + 3 * (X["sex"] == "m") + rng.logistic(size=200)
    return X, pd.Series(np.where(score > 0, "yes", "no"))


@pytest.mark.parametrize("given", [list, lambda y: np.array(y.tolist()), lambda y: y.fillna("")])
def test_a_gap_among_labels_is_no_class(doses, given):
    X, y = doses
    model = SymbolicClassifier(points=True, max_terms=1, cv=2).fit(X, given(y.mask(X.index < 12)))
    assert list(model.classes_) == ["no", "yes"] and model.dropped_rows_ == 12


def test_a_card_says_what_a_blank_scores(doses):
    card = SymbolicClassifier(points=True, max_terms=3, cv=2).fit(*doses).formula_
    said = re.findall(r"A blank \w+ scores ([+-]\d+)", card.to_card())
    assert sum(map(int, said)) == card.evaluate({"dose": np.nan, "sex": None})[0] != 0


def test_an_array_after_names_is_warned_of_and_negative_jobs_count_back(doses, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    X = doses[0][["dose"]]
    model = SymbolicRegressor(max_candidates=300, n_jobs=-2).fit(X, 2 * X["dose"])
    with pytest.warns(UserWarning, match="X does not have valid feature names"):
        assert model.predict(X.to_numpy()) == pytest.approx(model.predict(X))
