"""Relative, ratio and absolute error, and the choice among them and squared."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import GammaRegressor
from sklearn.metrics import r2_score

from plainfit import Formula, PlainfitError, SymbolicRegressor
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import analyse
from plainfit.search.evolution.encoding import encode
from plainfit.search.evolution.space import Space
from plainfit.search.evolution.worker import Worker
from tests.support.tables import fitted, made_from

RNG = np.random.default_rng


def rates(seed=0, noise=0.02):
    """An Arrhenius law over 34 orders of magnitude."""
    rng = RNG(seed)
    X = pd.DataFrame({"T": rng.uniform(200, 900, 300), "idle": rng.uniform(1, 2, 300)})
    return X, 3e13 * np.exp(-20_000 / X["T"]) * (1 + noise * rng.normal(size=300))


@pytest.mark.parametrize("sign", [1, -1])
def test_an_arrhenius_law_is_found_unasked_with_its_error_and_intervals(sign):
    X, y = rates()
    model = fitted(X, sign * y)
    assert model.loss_ == "relative"
    assert any("relative error" in note for note in model.notes_)
    assert model.formula_.size <= 8
    assert model.predict(X) == pytest.approx(sign * rates(noise=0)[1], rel=0.01, abs=0)
    result = model.describe()
    assert result.shown.typical_error == pytest.approx(0.02, rel=0.2)
    assert re.search(r"relative error [\d.]+%", result.accuracy)
    assert all(c.low < c.high for term in result.terms for c in term.constants)
    new, truth = rates(seed=1)
    low, high = model.predict_interval(new).T
    assert np.mean((low < sign * truth) & (sign * truth < high)) == pytest.approx(0.9, abs=0.06)
    assert np.max((high - low) / truth) < 0.1


def test_weights_of_one_over_the_square_find_the_same_law():
    X, y = rates()
    model = SymbolicRegressor(max_candidates=40_000).fit(X, y, sample_weight=1 / y**2)
    assert model.predict(X) == pytest.approx(rates(noise=0)[1], rel=0.01, abs=0)


def test_relative_error_takes_both_signs_and_zero():
    rng = RNG(0)
    X = pd.DataFrame({"q": rng.integers(-9, 10, 300) * 1e-19, "r": 10 ** rng.uniform(-9, 0, 300)})
    law = 9e9 * X["q"] / X["r"] ** 2
    model = fitted(X, law * (1 + 0.02 * rng.normal(size=300)), loss="relative")
    assert (law == 0).any()
    assert model.predict(X) == pytest.approx(law, rel=0.01, abs=0)


def test_a_pole_beside_the_rows_is_allowed_where_the_target_bears_it_out():
    X = pd.DataFrame({"g": RNG(0).uniform(1, 2, 400), "p": RNG(1).uniform(1, 50, 400)})
    law = X["p"] / (X["g"] - 1)
    model = fitted(X, law * (1 + 0.02 * RNG(2).normal(size=400)), 150_000, loss="relative")
    assert model.formula_.size <= 9
    assert model.predict(X) == pytest.approx(law, rel=0.02)


def towns(seed, count=400):
    """The mean income, and incomes that scatter round it by a factor of 1.6."""
    rng = RNG(seed)
    X = pd.DataFrame({"people": np.exp(rng.normal(2, 2.5, count)), "idle": rng.normal(size=count)})
    X["kind"] = rng.choice(["port", "inland", "hill"], count)
    mean = 3 * X["people"] ** 0.75 * np.where(X["kind"] == "port", 2, 1)
    return X, mean * np.exp(0.5 * rng.normal(size=count) - 0.125), mean


def test_a_scattered_power_law_is_found_unasked_and_predicts_the_mean():
    X, y, _ = towns(0)
    model = fitted(X, y)
    assert model.loss_ == "ratio"
    assert any("ratio error" in note for note in model.notes_)
    new, truth, mean = towns(1, 2000)
    logs = [np.column_stack([np.log(t["people"]), t["kind"] == "port"]) for t in (X, new)]
    told = GammaRegressor(alpha=0).fit(logs[0], y).predict(logs[1])  # It knows the true form.
    ours, best = (np.abs(each / mean - 1).mean() for each in (model.predict(new), told))
    assert ours < best + 0.03 and model.formula_.plain
    low, high = model.predict_interval(new).T
    assert np.mean((low < truth) & (truth < high)) == pytest.approx(0.9, abs=0.04)
    result = model.describe()
    assert result.shown.typical_error == pytest.approx(0.5, rel=0.1)
    assert re.search(r"ratio error [\d.]+%", result.accuracy)
    assert re.search(r"by (6[5-9]|7[01])[.\d]*% each time that people doubles", result.sentences[0])
    # The reference levels' factor of 1 is not estimated.
    assert all(c.low < c.high for term in result.terms for c in term.constants if c.value != 1)
    own = model.assess("k*people**p").constants["p"]
    assert own.value == pytest.approx(0.75, abs=0.03)


def test_a_zero_in_a_column_does_not_hide_its_power():
    X, y, _ = towns(0)
    assert 0 in (X := X.round(2))["people"].to_numpy()
    new, _, mean = towns(1, 2000)
    assert np.median(np.abs(fitted(X, y).formula_.evaluate(new) / mean - 1)) < 0.06


def test_growth_by_year_is_a_factor_and_a_few_zeros_do_no_harm():
    X, y, mean = towns(2)
    X["year"] = RNG(3).integers(1990, 2021, len(X))
    growth = np.exp(0.15 * (X["year"] - 2000))
    model = fitted(X, (y * growth).round())
    assert ((y * growth).round() == 0).any()
    assert model.loss_ == "ratio"
    assert np.median(np.abs(model.predict(X) / (mean * growth) - 1)) < 0.1
    assert re.search(
        r"by 1[56][.\d]*% for each unit that year", " ".join(model.describe().sentences)
    )


def test_scattered_rows_bear_out_no_pole_beside_them():
    X, y, _ = towns(0)
    problem = analyse(X, y * np.exp(X["idle"] / 3), SearchSettings(), seed=0).problem
    texts = (f"people**0.75/({X['idle'].max() + gap} - idle)" for gap in (0.1, 1))
    near, far = (encode(Formula.parse(text).tree, problem.inputs.leaves) for text in texts)
    worker = Worker(Space(problem))
    assert (len(worker.judge([near])), len(worker.judge([far]))) == (0, 1)


def test_absolute_error_follows_the_median():
    X, y = made_from("3*a + 2*b", noise=0.1)
    spoilt = y + 30 * (np.arange(len(y)) % 8 == 0)
    model = fitted(X, spoilt, loss="absolute")
    assert np.abs(model.predict(X) - y).mean() < 0.15
    assert model.describe().shown.typical_error == pytest.approx(30 / 8, rel=0.1)
    own = model.assess("k*a + m*b").constants
    assert [own["k"].value, own["m"].value] == pytest.approx([3, 2], abs=0.03)
    assert str(fitted(*made_from("3*a + 2*b"), loss="absolute").formula_) == "3*a + 2*b"


@pytest.mark.parametrize("loss", ["relative", "ratio", "absolute"])
@pytest.mark.parametrize("kept_back", [0, 0.25])
def test_r2_stays_r2(loss, kept_back):
    X, y = made_from("a**2*b + 9", noise=2.0)
    model = fitted(X, y, 5000, loss=loss, validation_fraction=kept_back)
    held = np.isin(np.arange(len(y)), model.validation_rows_)
    for entry in [*model.front_.itertuples(), model.assess("k*a*b")]:
        values = entry.formula.evaluate(X)
        assert entry.train_r2 == pytest.approx(r2_score(y[~held], values[~held]))
        if kept_back:
            assert entry.validation_r2 == pytest.approx(r2_score(y[held], values[held]))
    # The others show the folds' models of their size, which may read other columns.
    for entry in model.describe().shown, model.assess("k*a*b"):
        assert entry.validation_r2 == pytest.approx(entry.train_r2, abs=0.1)
    assert model.baseline_.validation_r2 < model.boosting_.validation_r2 < 1


@pytest.mark.parametrize(
    ("noisy", "loss"),
    [
        (lambda law, noise: law * (1 + 0.02 * noise), "relative"),
        (lambda law, noise: law * np.exp(0.6 * noise), "squared"),  # It would predict far too low.
        (lambda law, noise: law + 0.3 * noise, "squared"),
    ],
)
def test_auto_takes_relative_error_only_for_small_errors_in_proportion(noisy, loss):
    rng = RNG(0)
    X = pd.DataFrame({"a": 10 ** rng.uniform(0, 3, 300), "b": rng.uniform(0, 6, 300)})
    y = noisy(X["a"] * (1.05 + np.sin(3 * X["b"])), rng.normal(size=300))
    assert analyse(X, y, SearchSettings(operators="+ * sin"), seed=0).problem.loss.name == loss


def test_a_loss_that_cannot_be_used_is_refused():
    noisy = made_from("a + b")
    with pytest.raises(PlainfitError, match="needs a target that is never negative"):
        fitted(noisy[0], -noisy[1], loss="ratio")
    with pytest.raises(PlainfitError, match="not always zero"):
        fitted(noisy[0], 0 * noisy[1], loss="ratio")
    with pytest.raises(PlainfitError, match=r"'ratio'.*'absolute'.*, not to 'mape'"):
        fitted(*noisy, loss="mape")
    with pytest.raises(PlainfitError, match="makes the squared error small"):
        fitted(*noisy, loss="relative", preset="paper")


def test_a_template_is_filled_in_by_relative_error():
    X, y = rates()
    model = fitted(X, y, 5000, template="f(idle)*exp(b/T)", loss="relative")
    assert model.predict(X) == pytest.approx(rates(noise=0)[1], rel=0.02, abs=0)
