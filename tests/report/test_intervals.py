import json
import pickle

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, PlainfitError, SymbolicRegressor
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
