"""Sums and products of effects: the models that are proposed before any evolution."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from plainfit.formula.sums import effects, uncut
from plainfit.formula.tree import Equals, Lookup, numbers, walk
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.pipeline import Pipeline
from plainfit.selection.select import select
from tests.support.tables import fitted, made_from

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")
seeds = pytest.mark.parametrize("seed", range(3))


def proposed(X, y, **settings):
    return Pipeline(build_problem(X, y, SearchSettings(**settings), seed=0)).candidates


def chosen(X, y, **settings):
    return select(proposed(X, y, **settings)).formula


def lookups(formula):
    return [node for node in walk(formula.tree) if isinstance(node, Lookup | Equals)]


def houses(seed, rows=400):
    """A product of a power, a factor for the zone and a decay, with errors in proportion."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"area": rng.uniform(30, 300, rows), "age": rng.uniform(0, 60, rows)})
    X = X.assign(zone=rng.choice(["north", "east", "south", "west"], rows), idle=rng.random(rows))
    factor = X["zone"].map({"north": 1, "east": 1, "south": 1.6, "west": 2.5})
    mean = 900 * X["area"] ** 0.8 * factor * np.exp(-0.015 * X["age"])
    return X, mean * rng.gamma(100, 0.01, rows), mean


@seeds
def test_a_category_is_one_lookup_with_like_levels_merged(seed):
    rng = np.random.default_rng(seed)
    X, y = made_from("2*a", rows=400, noise=0.5, seed=seed)
    worth = {"p": 0, "q": 0, "r": 4, "s": 4, "t": 9, "u": -5}
    X["kind"] = rng.choice(list(worth), len(X))
    formula = chosen(X, y + X["kind"].map(worth))
    assert len(lookups(formula)) == 1 and formula.plain
    values = formula.predict(pd.DataFrame({"a": 3, "kind": [*worth, "unheard of"]}))
    assert values[:-1] == pytest.approx(6 + np.array([*worth.values()]), abs=0.25)
    assert values[0] == values[1] and values[2] == values[3]
    assert values[5] < values[-1] < values[4]


@seeds
def test_many_levels_at_two_heights_fit_in_one_short_table(seed):
    X, y = made_from("3*a", rows=500, noise=1.0, seed=seed)
    region = np.random.default_rng([seed, 1]).integers(30, size=len(X))
    X["region"], y = [f"region {each}" for each in region], y + 10 * (region % 3 == 0)
    model = fitted(X, y, 2000)
    (lookup,) = lookups(model.formula_)
    assert len(lookup.table) < 10 and model.score(X, y) > 0.95
    assert model.predict(X.assign(a=0)) == pytest.approx(10 * (region % 3 == 0), abs=1)


@seeds
def test_an_ordered_category_keeps_its_order_and_merges_only_neighbours(seed):
    grades = {"poor": 0, "fair": 3, "good": 3, "fine": 6, "superb": 3}
    X, y = made_from("a", rows=400, noise=0.4, seed=seed)
    given = pd.Series(np.random.default_rng(seed).choice(list(grades), len(X)))
    X["grade"] = pd.Categorical(given, list(grades), ordered=True)
    formula = chosen(X, y + given.map(grades))
    (lookup,) = lookups(formula)
    assert next(iter(lookup.places)) == "poor"
    assert [level for level in lookup.places if level != "superb"] == list(grades)[:-1]
    assert lookup.places["fair"] == lookup.places["good"]
    values = formula.predict(pd.DataFrame({"a": 3, "grade": list(grades)}))
    assert values == pytest.approx(3 + np.array([*grades.values()]), abs=0.25)


def test_a_column_of_yes_and_no_speaks_of_its_yes():
    X, y = made_from("a", noise=0.3)
    X["smoker"] = np.resize(["yes", "yes", "no"], len(X))
    assert lookups(chosen(X, y + 2 * (X["smoker"] == "no"))) == [Equals("smoker", "yes")]


@seeds
def test_factors_give_a_product_and_amounts_a_sum(seed):
    formula, (new, _, mean) = chosen(*houses(seed)[:2]), houses(99)
    assert effects(formula.tree)[0] == "product" and formula.plain
    assert set(formula.variables) == {"area", "age", "zone"}
    assert np.abs(formula.evaluate(new) / mean - 1).mean() < 0.03
    amounts = chosen(*made_from("3*a + 2*b + c", noise=0.5, seed=seed))
    assert effects(uncut(amounts.tree))[0] == "sum"


@seeds
def test_a_real_interaction_is_named_and_no_other(seed):
    formula = chosen(*made_from("2*(a - 3)*(b - 3) + a + b + c + d", 400, noise=1.0, seed=seed))
    named = [set(names) for names, _ in effects(uncut(formula.tree))[1]]
    assert [names for names in named if len(names) > 1] == [{"a", "b"}]


@seeds
def test_a_far_input_wrecks_no_curve_and_a_line_goes_on(seed):
    X, y = made_from("12/a + 2*b", noise=0.6, seed=seed)
    formula = chosen(X, y)
    assert "clip(a" in str(formula)
    far = formula.evaluate(pd.DataFrame({"a": [1e-6, 3], "b": [3, 30]}))
    assert far == pytest.approx([18, 64], rel=0.1)


@seeds
def test_factors_that_cancel_on_the_rows_cannot_soar_on_a_new_one(seed):
    rng = np.random.default_rng(seed)
    cost = rng.uniform(10, 100, 600)
    X = pd.DataFrame({"cost": cost, "rival": cost + rng.normal(0, 8, 600)})
    y = 5 * np.exp(0.1 * (X["rival"] - X["cost"])) * rng.gamma(25, 0.04, 600)
    formula = chosen(X, y)
    assert formula.plain and r2_score(y, formula.predict(X)) > 0.85
    assert y.max() <= formula.predict(pd.DataFrame({"cost": [10], "rival": [100]})) < 1.1 * y.max()


@seeds
def test_two_peaks_in_one_column_are_one_effect(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"at": rng.uniform(0, 24, 1500), "heat": rng.normal(15, 8, 1500)})
    mean = np.interp(X["at"], [0, 8, 12, 18, 24], [0, 10, 2, 12, 0]) + 0.2 * X["heat"]
    formula = chosen(X, mean + rng.normal(0, 1, 1500))
    assert formula.plain and formula.terms == 2 and r2_score(mean, formula.predict(X)) > 0.93


@pytest.mark.parametrize(("limit", "longest"), [(None, 16), (10, 10)])
def test_many_effects_are_offered_but_not_recommended(limit, longest):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1000, 16))).add_prefix("x")
    found = proposed(X, X.sum(axis=1) + rng.normal(0, 1, 1000), max_terms=limit)
    assert max(each.formula.terms for each in found) == longest
    assert select(found).formula.terms == (limit or 12)


def test_a_precise_law_has_no_limits():
    formula = chosen(*made_from("12/a + 2*b", noise=0.001))
    assert formula.evaluate(pd.DataFrame({"a": [0.01], "b": [3]})) == pytest.approx(1206, rel=0.01)


def falls_with_age(formula, X):
    values = [formula.evaluate(X.assign(age=age)) for age in np.linspace(1, 59, 15)]
    return bool((np.diff(values, axis=0) < -1e-9).any())


@pytest.mark.parametrize(
    ("settings", "holds"),
    [
        ({"required_variables": ["idle"]}, lambda f, X: "idle" in f.variables),
        ({"excluded_variables": ["zone"]}, lambda f, X: "zone" not in f.variables),
        ({"max_variables": 2}, lambda f, X: len(f.variables) <= 2),
        ({"max_terms": 2}, lambda f, X: f.terms <= 2),
        ({"max_size": 15}, lambda f, X: f.size <= 15),
        ({"increasing": ["age"]}, lambda f, X: not falls_with_age(f, X)),
        ({"digits": 1}, lambda f, X: all(float(f"{x:.1g}") == x for x in numbers(f.tree))),
        ({"operators": "+ - *"}, lambda f, X: f.operators <= {"+", "-", "*", "lookup"}),
    ],
    ids=lambda each: next(iter(each)) if isinstance(each, dict) else "",
)
def test_every_model_keeps_to_the_settings_and_some_are_still_good(settings, holds):
    X, y, _ = houses(0)
    assert not all(holds(each.formula, X) for each in proposed(X, y))
    found = proposed(X, y, **settings)
    assert [str(each.formula) for each in found if not holds(each.formula, X)] == []
    assert r2_score(y, select(found).formula.evaluate(X)) > 0.5


@seeds
def test_the_hour_and_the_season_carry_over_to_the_next_year(seed):
    rng = np.random.default_rng(seed)

    def demand(start, days):
        hours = np.sort(rng.choice(24 * days, 700, replace=False))
        when = pd.Series(pd.Timestamp(start) + pd.to_timedelta(hours, "h"))
        daily, yearly = (when.dt.hour - 15) / 24, (when.dt.day_of_year - 20) / 365
        mean = 100 + 30 * np.cos(2 * np.pi * daily) + 20 * np.cos(2 * np.pi * yearly)
        return pd.DataFrame({"when": when}), mean + rng.normal(0, 5, len(when))

    model = fitted(*demand("2021-01-01", 730), 500)
    assert model.score(*demand("2023-01-01", 365)) > 0.92


@seeds
def test_a_date_costs_no_clear_effect_and_its_trend_goes_on(seed):
    X, y = made_from("6*a - 3*b", rows=220, noise=3.5, seed=seed)
    rng = np.random.default_rng([seed, 1])
    X["day"] = pd.date_range("2021-03-01", periods=len(X), freq="6D")
    X = X.assign(shop=rng.choice(list("pqrs"), len(X)), sale=rng.random(len(X)) < 0.4)
    y = y + 40 + 5 * (X["shop"] == "p") + 4 * X["sale"] + 0.06 * np.arange(len(X))
    model = fitted(X[:160], y[:160], 5000)
    assert {"a", "b", "shop", "sale"} <= {*model.formula_.variables}
    assert abs(np.mean(model.predict(X[160:]) - y[160:])) < 3
    assert max(map(abs, numbers(model.formula_.tree))) < 3000  # counted from a near origin
