"""Trees, rule lists and checklists, through the estimators."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, PlainfitError, SymbolicClassifier, SymbolicRegressor
from plainfit.formula.tree import numbers
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import analyse
from plainfit.search.engines import make_engine

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")


def people(count=500, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(18, 90, count),
            "bmi": rng.normal(27, 5, count).round(1),
            "smoker": rng.choice(["yes", "no"], count),
            "region": rng.choice(list("NESWC"), count),
            "fell": rng.integers(0, 2, count),
            "dose": rng.integers(0, 100, count),
        }
    )


def cost(X, seed=0):
    noise = np.random.default_rng(seed).normal(0, 5, len(X))
    return (X.age / 3 + 8 * np.sin(X.bmi / 3) + 12 * (X.smoker == "yes") + noise).rename("cost")


def ill(X, seed=0):
    odds = np.exp(-3.2 + (X.age - 50) / 18 + 1.5 * X.fell + (X.smoker == "yes"))
    return pd.Series(np.random.default_rng(seed).random(len(X)) < odds / (1 + odds), name="ill")


def parts(condition):
    """Whatever the order of its `and` and `or`."""
    if getattr(condition, "op", "") in ("and", "or"):
        return condition.op, frozenset(map(parts, condition.args))
    return condition


@pytest.mark.parametrize(
    "rule",
    [
        "age > 57 and smoker == 'yes' or bmi > 33.5",
        "age > 43 and (smoker == 'yes' or dose > 71)",
        "age > 40 and fell == 1 or dose <= 30 and region in ('E', 'N')",
        "age > 40 and fell == 1 or bmi <= 24 and smoker == 'no' or dose > 75 and region == 'S'",
    ],
)
def test_an_exact_rule_is_printed_as_that_rule(rule):
    X, truth = people(1000), Formula.parse(f"1 if {rule} else 0")
    found = SymbolicClassifier(forms="rules", cv=2).fit(X, truth.predict(X)).formula_
    assert found.form == "rules"
    assert parts(found.tree.args[0]) == parts(truth.tree.args[0]), found


def test_a_rule_is_found_through_wrong_labels():
    X, truth = people(1000), Formula.parse("1 if age > 55 and smoker == 'yes' or fell == 1 else 0")
    y = (truth.predict(X) == 1) ^ (np.random.default_rng(1).random(len(X)) < 0.05)
    found = SymbolicClassifier(forms="rules", cv=2).fit(X, y).formula_
    assert parts(found.tree.args[0]) == parts(truth.tree.args[0]), found


def test_a_checklist_of_at_least_two():
    X = people()
    y = 1 * (X.age > 60) + X.fell + (X.dose > 70) + (X.smoker == "yes") >= 2
    model = SymbolicClassifier(forms="rules", cv=2).fit(X, y)
    first, *items = model.formula_.to_text().splitlines()[:5]
    assert first == "At least 2 of these?"
    assert {item[4:] for item in items} == {"age > 60", "fell is 1", "dose > 70", "smoker is 'yes'"}
    assert model.score(X, y) == 1
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("people", database)
        query = f"SELECT {model.formula_.to_sql('sqlite', 'class')} FROM people"
        assert [name for [name] in database.execute(query)] == y.astype(str).tolist()


def test_a_tree_finds_what_no_single_split_shows_and_counts_its_rows():
    X = people()
    old, high = X.age > 57, X.dose > 50
    y = np.where(old ^ high, 12.5, 3.0)
    found = SymbolicRegressor(forms="tree", cv=2).fit(X, y).formula_
    assert (found.form, found.terms) == ("tree", 4)
    assert found.predict(X).tolist() == y.tolist()
    assert sorted(found.leaf_rows) == sorted(pd.crosstab(old, high).to_numpy().ravel())
    assert Formula.from_json(found.to_json()).leaf_rows == found.leaf_rows
    assert f"3 ({(old & high).sum()} rows)" in found.to_text()


def test_a_tree_splits_on_sets_of_levels_and_on_gaps():
    X = people().assign(bmi=lambda t: t.bmi.mask(t.dose < 30)).drop(columns="dose")
    y = np.where(X.bmi.isna(), 9, np.where(X.region.isin(["E", "W"]), 5, 1))
    found = SymbolicRegressor(forms="tree", cv=2).fit(X, y).formula_
    assert (found.form, found.terms) == ("tree", 3)
    assert "region is 'E' or 'W'?" in found.to_text()
    assert found.predict(X).tolist() == y.tolist()


@pytest.mark.parametrize(("form", "usual"), [("tree", 8), ("rules", 5)])
def test_limits_and_knowledge_hold(form, usual):
    X = people(300)
    free = SymbolicRegressor(forms=form, cv=2).fit(X, cost(X))
    assert max(each.terms for each in free.front_["formula"]) == usual
    model = SymbolicRegressor(
        forms=form, cv=2, max_terms=4, max_variables=3, digits=2, increasing=["bmi", "age"],
        required_variables=["dose"], bounds=(15, None),
    ).fit(X, cost(X))  # fmt: skip
    assert {"age", "dose"} <= set(model.formula_.variables)
    for each in model.front_["formula"]:
        assert each.terms <= 4
        assert all(float(f"{n:.2g}") == n for n in numbers(each.tree))
        assert each.evaluate(X).min() >= 15
        for name in ("age", "bmi"):
            assert np.all(each.evaluate(X.assign(**{name: X[name] + 5})) >= each.evaluate(X))


@pytest.mark.parametrize("loss", ["poisson", "absolute", "relative", "ratio"])
def test_every_loss_gives_a_tree_that_beats_a_constant(loss):
    X = people(200)
    y = np.random.default_rng(0).poisson(np.exp(X.age / 30 + X.fell)) + 1
    model = SymbolicRegressor(forms="tree", loss=loss, cv=2).fit(X, y)
    assert set(model.formula_.variables) >= {"age", "fell"}
    assert model.score(X, y) > 0.6


def test_ones_own_tree_is_assessed_refitted_and_started_from():
    X = people(300)
    y, own = cost(X), "(1 if smoker == 'yes' else 2) if age > 50 else 3"
    model = SymbolicRegressor(forms="tree", cv=2, start_from=[own]).fit(X, y)
    refitted = model.assess(own, refit=True).formula
    young = X.age <= refitted.tree.args[0].args[1].value
    assert refitted.predict(X)[young] == pytest.approx(y[young].mean(), abs=0.3)
    assert refitted.leaf_rows[-1] == young.sum()
    assert refitted in [each.formula for each in model._analysis.pipeline.candidates]
    low, high = model.predict_interval(new := people(2000, 1)).T
    assert 0.85 < np.mean((low <= cost(new, 1)) & (cost(new, 1) <= high)) < 0.96


def test_a_tiny_table_is_not_learned_by_heart_and_a_truth_table_is():
    X = people(5)
    assert SymbolicRegressor(forms="tree").fit(X, cost(X)).formula_.terms <= 2
    flags = pd.DataFrame({"a": [0, 0, 0, 0, 1, 1, 1, 1], "b": [0, 0, 1, 1] * 2, "c": [0, 1] * 4})
    y = flags.a & flags.b | flags.c
    assert SymbolicClassifier(forms="rules").fit(flags, y).score(flags, y) == 1


def test_three_classes_share_one_tree(tmp_path):
    X = people()
    y = np.where(X.age > 60, np.where(X.fell, "ward", "clinic"), "home")
    model = SymbolicClassifier(forms="tree", cv=2).fit(X, y)
    assert model.score(X, y) == 1
    lines = model.formula_.to_text().splitlines()
    assert [line.split(",")[0] for line in lines] == [
        "age > 60?",
        "  yes: fell is 1?",
        "    yes: ward",
        "    no: clinic",
        "  no: home",
    ]
    assert lines[-1].endswith(f"({(y == 'home').sum()} rows)")
    with pytest.raises(PlainfitError, match="3 classes, so leave out"):
        SymbolicClassifier(sensitivity=0.9).fit(X, y)
    assert model.confusion_.expected.value > 0.95
    model.report(tmp_path / "tree.html")
    assert "<b>clinic, " in (tmp_path / "tree.html").read_text()


def test_a_case_is_told_by_its_tightest_bounds():
    tree = Formula.parse("9 if age > 60 else (5 if fell == 1 else 4) if age > 30 else 1")
    assert tree.kind.sentences(tree, "cost") == [
        "The highest predicted cost, 9, is where age > 60.",
        "The lowest predicted cost, 1, is where age <= 30.",
    ]


def test_any_form_is_offered_in_questions():
    X = people(200)
    engine = make_engine(
        "default", analyse(X, cost(X), SearchSettings(forms="any"), seed=0), seed=0
    )
    engine.advance(0.2)
    forms = pd.Series([each.form for each in engine.population(30)]).value_counts()
    assert forms.reindex(["formula", "tree", "rules"]).min() >= 5
    assert {"tree", "rules"} <= {
        c.formula.form for c in engine.analysis.pipeline.varied if c.personal
    }


@pytest.mark.parametrize("form", ["formula", "card", "tree", "rules"])
def test_a_demand_for_sensitivity_holds_on_new_rows(form):
    X, new = people(1500), people(8000, 1)
    model = SymbolicClassifier(forms=form, sensitivity=0.9, cv=2, max_candidates=300).fit(X, ill(X))
    truth = ill(new, 1)
    right = (model.predict(new) == truth).groupby(truth).mean()
    assert right[True] > 0.86
    assert right[False] > 0.35
    assert any("held-out rows got a sensitivity" in note for note in model.notes_)


@pytest.mark.parametrize("form", ["formula", "tree"])
def test_each_operating_point_is_what_its_threshold_gives(form):
    X = people()
    y = ill(X)
    model = SymbolicClassifier(forms=form, cv=2, max_candidates=300).fit(X, y)
    points, given = model.operating_points(), model.predict_proba(X)[:, 1]
    assert len(points) >= min(len(set(given)), 30)
    for row in points.itertuples():
        flagged = given > row.threshold
        precision = y[flagged].mean()
        expected = flagged.mean(), flagged[y].mean(), 1 - flagged[~y].mean(), precision
        assert row[2:] == pytest.approx((*expected, precision / y.mean()))


def test_a_report_draws_the_tree_and_leads_with_operating_points_if_few_are_flagged(tmp_path):
    X = people().rename(columns={"age": "<b>age"})
    model = SymbolicClassifier(forms="tree", threshold=0.9, cv=2).fit(X, ill(people()))
    model.report(tmp_path / "tree.html")
    model.report(tmp_path / "tree.xlsx")
    page = (tmp_path / "tree.html").read_text()
    assert page.count('class="pf-leaf"') >= model.formula_.terms
    assert "<b>age" not in page
    assert page.index("Operating points") < page.index("On new rows, expect AUC")


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SymbolicRegressor(forms="bush"), "some of 'formula', 'card', 'tree', 'rules'"),
        (SymbolicRegressor(forms=["tree", "card"]), "A card predicts a class"),
        (SymbolicRegressor(sensitivity=0.9), "is for two classes"),
        (SymbolicRegressor(forms="tree", template="a*age"), "A tree has its own form"),
        (SymbolicRegressor(forms="tree", start_from="2*age"), "write a conditional"),
        (SymbolicRegressor(forms="tree", preset="paper"), "The paper's search"),
        (SymbolicClassifier(points=True, forms="tree"), "cards alone"),
        (SymbolicClassifier(sensitivity=95), "such as 0.95"),
        (SymbolicClassifier(sensitivity=0.9, threshold=0.2), "sets the threshold"),
    ],
)
def test_options_that_do_not_go_together(estimator, message):
    X = people(60)
    with pytest.raises(PlainfitError, match=message):
        estimator.fit(X, X.pop("fell"))


@pytest.mark.parametrize("seed", range(3))
def test_a_strong_signal_gives_its_surest_leaves_a_firm_risk(seed):
    X = people(280, seed)
    y = X.bmi / 5 + X.age / 20 + np.random.default_rng(seed).normal(0, 0.2, len(X)) > 8.3
    risks = SymbolicClassifier(forms="tree").fit(X, y).predict_proba(X)[:, 1]
    assert risks.min() < 0.05 and risks.max() > 0.92
    assert risks.mean() == pytest.approx(y.mean(), abs=0.03)
