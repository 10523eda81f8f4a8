import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from plainfit import Formula, PlainfitError, SymbolicRegressor
from plainfit.fitting.influence import influence
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.runtime.rpc.formulas import from_wire, to_wire
from plainfit.search.analysis import analyse
from plainfit.search.own_formula import assess

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")

NOISES = {
    "even": lambda rng, x: rng.normal(0, 2, len(x)),
    "growing": lambda rng, x: rng.normal(0, 0.3 * x),
    "skewed": lambda rng, x: rng.exponential(3, len(x)),
}


def draw(rng, rows, noise="even"):
    x = rng.uniform(1, 20, rows)
    return pd.DataFrame({"x": x}), 3 * x + NOISES[noise](rng, x)


def fitted(X, y):
    """With every row held out once, so that the luck of one hold-out does not widen it."""
    return assess(analyse(X, y, SearchSettings(cv=5, loss="squared"), seed=0), "a*x + b").formula


def inside(formula, X, y, level=0.9):
    low, high = formula.predict_interval(X, level).T
    return (low <= y) & (y <= high)


@pytest.mark.parametrize("noise", NOISES)
def test_it_holds_its_share_of_low_and_of_high_predictions(noise):
    rng = np.random.default_rng(0)
    formula, (X, y) = fitted(*draw(rng, 1500, noise)), draw(rng, 20_000, noise)
    for level in (0.5, 0.9, 0.97):
        assert inside(formula, X, y, level).mean() == pytest.approx(level, abs=0.025)
    for part in (X["x"] < 5, X["x"] > 16):
        assert inside(formula, X, y)[part].mean() == pytest.approx(0.9, abs=0.04)


def test_it_holds_its_share_after_ten_rows():
    rng = np.random.default_rng(0)
    shares = [inside(fitted(*draw(rng, 10)), *draw(rng, 200)).mean() for _ in range(60)]
    assert 0.87 < np.mean(shares) < 0.95


def test_it_stops_at_zero_only_if_the_target_does():
    X, y = draw(np.random.default_rng(0), 200)
    assert fitted(X, np.maximum(y - 4, 0)).predict_interval({"x": 1})[0, 0] == 0
    assert fitted(X, y - 4).predict_interval({"x": 1})[0, 0] < -2


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_every_formula_carries_it_everywhere(preset):
    X, y = draw(np.random.default_rng(0), 80, "growing")
    model = SymbolicRegressor(max_candidates=600, preset=preset).fit(X, y)
    for formula in [*model.front_["formula"], model.assess("a*x").formula]:
        ends = formula.predict_interval(X)
        assert ends.shape == (80, 2) and (ends[:, 0] < ends[:, 1]).all()
        for copy in (Formula.from_json(formula.to_json()), from_wire(to_wire(formula))):
            np.testing.assert_array_equal(copy.predict_interval(X), ends)
    loaded = pickle.loads(pickle.dumps(model))  # noqa: S301
    np.testing.assert_array_equal(loaded.predict_interval(X), model.predict_interval(X))
    with pytest.raises(PlainfitError, match="write the report before saving"):
        loaded.report("unwritten.html")


def test_refusals():
    formula = fitted(*draw(np.random.default_rng(0), 30))
    for level in (0, 1, 90, "0.9", np.nan):
        with pytest.raises(PlainfitError, match="level is a share"):
            formula.predict_interval({"x": 2}, level)
    with pytest.raises(PlainfitError, match="carries no interval"):
        Formula.parse("2*x").predict_interval({"x": 2})
    saved = json.loads(formula.to_json())
    for damage in ({"misses": [1]}, {"scales": ["1"]}, {"scales": [-1]}, {"values": [[0]]}):
        with pytest.raises(PlainfitError, match="damaged"):
            Formula.from_json(json.dumps(saved | {"spread": saved["spread"] | damage}))


def constants(result):
    return [constant for term in result.terms for constant in term.constants]


def test_constants_agree_with_refitting_without_each_row(described):
    X, y = draw(np.random.default_rng(0), 40, "growing")
    slope = constants(described(X, -y, "b - a*x"))[1]
    x = X["x"].to_numpy()
    best = np.polyfit(x, -y, 1)[0]
    refits = np.array([np.polyfit(np.delete(x, at), np.delete(-y, at), 1)[0] for at in range(40)])
    reach = 2.0244 * np.sqrt(39 / 40 * ((refits - best) ** 2).sum())
    assert (slope.low, slope.high) == pytest.approx((best - reach, best + reach), rel=1e-4)


def test_rows_of_one_group_count_as_one(described):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), 16)
    X, y = draw(rng, 20)
    X, y = X.iloc[groups], y[groups] + rng.normal(0, 0.01, 320)
    alone, grouped = (constants(described(X, y, "a*x + b", groups=g))[0] for g in (None, groups))
    assert 4 < (grouped.high - grouped.low) / (alone.high - alone.low) < 5.5


def test_an_edge_and_a_redundant_constant_have_none(described):
    X, y = draw(np.random.default_rng(0), 60)
    found = constants(described(X.assign(z=X["x"]), y, "0.5*x + 2*z + 0.1*(x > 9) + 0.3"))
    unsettled = {constant.value for constant in found if np.isnan(constant.low)}
    assert unsettled == {2, 0.5, 9}


def weighted(rng, n):
    X = pd.DataFrame({"x": rng.uniform(1, 20, n), "sigma": 10 ** rng.uniform(-1, 1, n)})
    return X, 3 * X["x"] + rng.normal(0, X["sigma"]), X["sigma"] > 1


def gauges(rng, n):
    X = pd.DataFrame({"x": rng.uniform(1, 20, n)})
    X["gauge"] = rng.choice(["lab", "field"], n, p=[0.8, 0.2])
    noisy = X["gauge"] == "field"
    return X, 3 * X["x"] + rng.normal(0, np.where(noisy, 4, 0.5)), noisy


@pytest.mark.parametrize("table", [weighted, gauges])
def test_its_width_follows_a_column_that_the_formula_lacks(described, table):
    rng, shares = np.random.default_rng(0), []
    for _ in range(4):
        (X, y, _), (new, truth, noisy) = table(rng, 500), table(rng, 4000)
        weights = 1 / X["sigma"] ** 2 if "sigma" in X else None
        formula = described(X, y, "a*x + b", sample_weight=weights).formula
        formula = Formula.from_json(formula.to_json())
        held = inside(formula, new, truth)
        with pytest.warns(UserWarning, match="which the table lacks"):
            together = inside(formula, new[["x"]], truth)
        shares.append([held[noisy].mean(), held[~noisy].mean(), together.mean()])
    assert np.mean(shares, axis=0) == pytest.approx(0.9, abs=0.035)


def test_it_holds_counts_with_any_exposure():
    def claims(n):
        X = pd.DataFrame({"x": rng.uniform(0, 2, n), "years": 10 ** rng.uniform(-1, 1.5, n)})
        return X, rng.poisson(X["years"] * np.exp(0.5 * X["x"]))

    rng = np.random.default_rng(0)
    analysis = analyse(*claims(1500), SearchSettings(), seed=0, exposure="years")
    formula, (X, y) = assess(analysis, "a*exp(b*x)*years").formula, claims(8000)
    shares = pd.Series(inside(formula, X, y)).groupby(pd.qcut(X["years"], 4), observed=True).mean()
    assert shares.between(0.87, 0.99).all()


def test_it_keeps_within_bounds_and_ignores_one_mistyped_row():
    X, y = draw(np.random.default_rng(0), 100)
    analysis = analyse(X, y.clip(5, 50), SearchSettings(bounds=(5, 50)), seed=0)
    ends = assess(analysis, "clip(3*x, 5, 50)").formula.predict_interval(X)
    assert (ends.min(), ends.max()) == (5, 50)
    y[0] = 1e5
    assert (
        np.diff(
            assess(analyse(X, y, SearchSettings(), seed=0), "3*x").formula.predict_interval(X)
        ).max()
        < 10
    )


def test_constants_of_a_product_have_intervals_that_hold_them(described):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(1, 20, 300), "z": rng.uniform(30, 50, 300)})
    X["town"] = rng.choice(list("abc"), 300)
    form = "{}*(x/10)**0.8*exp(0.03*(z - 40))*lookup(town, {{'a': 1.5, 'b': 1, 'c': 0.7}}, 1)"
    y = Formula.parse(form.format(60)).predict(X) + rng.normal(0, 3, 300)
    found = [c for c in constants(described(X, y, form.format(50))) if np.isfinite(c.low)]
    assert sorted(c.value for c in found) == [0.03, 0.7, 0.8, 1.5, 50]
    assert all(c.low <= c.value <= c.high < c.low + 0.3 * c.value for c in found)


def test_constants_respect_the_order_in_time():
    rng, held = np.random.default_rng(0), []
    for _ in range(30):
        x, noise = lfilter([1], [1, -0.9], rng.normal(size=(2, 400)))
        X, times = pd.DataFrame({"x": x}), np.arange(400)
        problem = build_problem(X, 3 * x + noise, SearchSettings(), seed=0, times=times)
        low, high = influence(
            problem, Formula.parse(f"{np.polyfit(x, 3 * x + noise, 1)[0]}*x + 0.01").tree
        ).intervals[0]
        held.append(low < 3 < high)
    assert np.mean(held) >= 0.85  # As independent rows, about half would be.
