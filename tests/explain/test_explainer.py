import pickle
import random
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import plainfit
from plainfit import Formula, PlainfitError, Taste
from plainfit.explain import Explanation, ModelExplanation
from plainfit.explain.presets import paper


def Explainer(*arguments, neighbourhood="continuous", **options):
    """The default neighbourhood has tests of its own."""
    return plainfit.Explainer(*arguments, neighbourhood=neighbourhood, **options)


def linear(X):
    return 3 * X["a"] - 1.5 * X["b"]


def price(X):
    return 2 * X["area"].fillna(20) + 9 * X["rooms"] + 80 * (X["city"] == "Oslo")


def steps(X):
    return 2.0 * (X["a"] > 10.5) + X["b"].clip(9, 11) + 0.6 * (X["c"] > 8) + 0.2 * X["d"]


def recording(box, calls):
    return lambda X: (calls.append(X), box(X))[1]


def samples(calls):
    """Those to which the formula is fitted, and the fresh ones."""
    return [X for X in calls if len(X) in (1000, 4096, 8192)][-2:]


@pytest.fixture(scope="module")
def forest(numbers):
    kind = np.select([numbers.a + numbers.b > 21, numbers.c > 10], ["big", "tall"], "small")
    return RandomForestClassifier(15, random_state=0).fit(numbers, kind)


@pytest.fixture(scope="module")
def of_forest(forest, numbers):
    return Explainer(forest.predict_proba, numbers, max_features=3).explain(numbers.iloc[0])


def test_a_linear_box_comes_back_in_its_own_units(numbers):
    row = numbers.iloc[0]
    explanation = Explainer(linear, numbers).explain(row)
    assert str(explanation.formula) == "3*a - 1.5*b"
    assert explanation.fidelity == pytest.approx(1)
    assert explanation.formula_prediction == pytest.approx(3 * row.a - 1.5 * row.b)
    assert explanation.black_box_prediction == linear(numbers)[0]
    assert (explanation.label, explanation.scale, explanation.notes) == (None, "value", ())
    assert any("falls by 1.5 for each unit that b grows" in t.sentence for t in explanation.terms)


@pytest.mark.parametrize(
    ("box", "terms"),
    [
        (steps, {"2*(a > 10.5)", "min(max(b, 9), 11)", "0.6*(c > 8)", "0.2*d"}),
        (lambda X: 2e-6 * X["a"] * X["b"] + 4, {"2e-6*a*b"}),
        (lambda X: 5.0 * ((X["a"] > 9) & (X["a"] <= 12)), {"5*(9 < a <= 12)"}),
    ],
)
def test_thresholds_and_products_are_found_exactly(numbers, box, terms):
    explanation = Explainer(box, numbers).explain(dict.fromkeys("abcd", 10.0))
    assert explanation.fidelity > 0.9999
    found = {str(term.formula).replace("<=", ">").lstrip("-") for term in explanation.terms}
    assert found == {term.replace("<=", ">") for term in terms}


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_a_curve_that_thresholds_cannot(numbers, seed):
    explainer = Explainer(lambda X: np.tanh(X["a"] - X["b"]), numbers, random_state=seed)
    assert explainer.explain(dict.fromkeys("abcd", 10.0)).fidelity > 0.97


def test_features_that_matter_only_together_are_found_among_many():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 40))).add_prefix("v")
    explainer = Explainer(lambda X: X["v17"] * X["v31"], X, max_features=2)
    explanation = explainer.explain(np.zeros(40))
    assert set(explanation.features) == {"v17", "v31"}
    assert explanation.fidelity > 0.95


def test_a_row_gives_the_same_answer_whatever_came_before(forest, numbers, of_forest):
    explainer = Explainer(forest.predict_proba, numbers, max_features=3)
    before = np.random.get_state()[1].tolist(), random.getstate()
    other, again = (explainer.explain(numbers.iloc[at]) for at in (2, 0))
    assert of_forest == again != other
    assert of_forest.stability == 1
    assert (np.random.get_state()[1].tolist(), random.getstate()) == before


def test_the_front_runs_from_simple_to_faithful_within_the_limits(of_forest):
    front = of_forest.front
    assert len(front) > 3
    assert of_forest.formula in [entry.formula for entry in front]
    for simpler, better in pairwise(front):
        assert simpler.formula.size < better.formula.size <= 40
        assert simpler.fidelity < better.fidelity
    kinds = [frozenset(entry.features) for entry in (of_forest, *of_forest.alternatives)]
    assert len(set(kinds)) == len(kinds) > 1
    assert max(map(len, kinds)) <= 3


def test_every_entry_adds_up_by_hand(numbers, of_forest):
    for entry in (*of_forest.front, *of_forest.alternatives):
        typed = Formula.parse(str(entry.formula))
        assert typed.predict(numbers.iloc[0])[0] == pytest.approx(entry.formula_prediction)
        total = entry.average + sum(term.contribution for term in entry.terms)
        assert total == pytest.approx(entry.formula_prediction)


def test_the_class_its_scale_and_the_gap_are_stated(forest, numbers, of_forest):
    name, chance = forest.predict(numbers[:1])[0], forest.predict_proba(numbers[:1]).max()
    assert (of_forest.output_name, of_forest.scale) == (name, "probability")
    assert of_forest.gap == of_forest.formula_prediction - chance
    assert f"the probability of class '{name}' is {chance:.4g}" in of_forest.summary
    assert f"a gap of {abs(of_forest.gap):.2g}" in of_forest.summary
    assert f"{of_forest.fidelity:.0%}" in of_forest.summary

    model = LogisticRegression().fit(numbers, np.where(numbers.a > 10, "yes", "no"))
    scored = Explainer(model.decision_function, numbers).explain(numbers.iloc[0])
    assert scored.subject == "the score of class 'yes'"


def test_the_predicted_class_is_explained_unless_another_is_named(numbers):
    def probabilities(X):
        high = 0.1 + 0.8 * (X[:, 0] > 10)
        return np.column_stack([1 - high, high])

    explainer = Explainer(probabilities, numbers.to_numpy(), output_names=["low", "high"])
    chosen, named = (explainer.explain([11, 9, 9, 9], label) for label in (None, "low"))
    assert (chosen.label, named.label) == (1, 0)
    assert (chosen.formula_prediction, named.formula_prediction) == pytest.approx((0.9, 0.1))
    assert chosen.formula.variables == ("x0",)


@pytest.mark.parametrize("neighbourhood", ["continuous", "binary"])
def test_the_box_gets_the_original_names_types_levels_and_gaps(flats, neighbourhood):
    calls = []
    explainer = Explainer(recording(price, calls), flats, neighbourhood=neighbourhood)
    explanation = explainer.explain(flats.iloc[1])
    for X in calls:
        pd.testing.assert_series_equal(X.dtypes, flats.dtypes)
    for X in samples(calls):
        pd.testing.assert_series_equal(X.iloc[0], flats.iloc[1], check_names=False)
        assert set(X["city"].dropna()) <= {"Oslo", "Bern", "Rome"}
        assert set(X["flag"]) <= {0, 1}
        assert (X[["built", "country", "tax"]].nunique() == 1).all()
    assert samples(calls)[0]["city"].nunique() == 3
    assert "missing(area)" in str(explanation.formula)
    assert explanation.row["area"] == "missing"
    assert "'area' is missing in this row." in explanation.notes
    assert explanation.formula.evaluate(flats.iloc[1]) == [explanation.formula_prediction]
    if neighbourhood == "continuous":
        assert explanation.fidelity > 0.98
        assert explanation.formula.fills["area"] == pytest.approx(flats.area.median(), abs=0.2)
        assert len(str(explanation.formula.fills["area"])) <= 5


def test_a_pipeline_with_a_hundred_levels_gives_one_feature():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"city": np.tile([f"c{n}" for n in range(100)], 5), "x": rng.random(500)})
    X.loc[::7, "x"] = np.nan
    y = X.x.fillna(0.5) + 4 * (X.city == "c3") + 30 * (X.city == "c77")
    prepare = make_column_transformer((OneHotEncoder(), ["city"]), (SimpleImputer(), ["x"]))
    pipeline = make_pipeline(prepare, LinearRegression()).fit(X, y)
    explanation = Explainer(pipeline, X, max_features=1).explain(X.iloc[3])
    assert explanation.features == ("city",)
    assert "(city == 'c3')" in str(explanation.formula)
    assert "(city == 'c77')" in str(explanation.formula)


def test_a_hundred_dummy_columns_are_one_feature_with_valid_levels():
    raw = pd.DataFrame({"home_town": np.tile([f"a_{n}" for n in range(100)], 3), "x": range(300)})
    X, calls = pd.get_dummies(raw, dtype=float), []

    def box(X):
        return 4 * X["home_town_a_3"] + 30 * X["home_town_a_77"] + 0.01 * X["x"]

    explanation = Explainer(recording(box, calls), X, max_features=2).explain(X.iloc[3])
    assert all((rows.drop(columns="x").sum(axis=1) == 1).all() for rows in calls)
    assert len(explanation.features) == 2
    assert explanation.fidelity > 0.999
    assert explanation.formula.evaluate(X.iloc[3])[0] == pytest.approx(4.03, abs=0.02)


def test_the_binary_neighbourhood_shows_the_rows_own_ranges():
    X = pd.DataFrame({"age": [17, 34, 51, 68, 85] * 9, "pay": np.linspace(1000, 5400, 45)})
    X["city"] = ["Oslo", "Bern", "Rome"] * 15

    def box(X):
        middle = X["age"].between(35, 51)
        return 0.1 + 0.5 * middle * (X["city"] == "Oslo") + 0.2 * (X["pay"] > 4300)

    row = {"age": 40, "pay": 5000, "city": "Oslo"}
    explanation = Explainer(box, X, neighbourhood="binary").explain(row)
    for condition in ("(34 < age <= 51)", "(pay > 4300)", "(city == 'Oslo')"):
        assert condition in str(explanation.formula)
    assert explanation.fidelity == pytest.approx(1)
    assert explanation.formula_prediction == pytest.approx(0.8)


def test_binary_samples_fill_each_quartile_in_its_share_and_stay_in_range():
    rng, calls = np.random.default_rng(0), []
    X = pd.DataFrame({"skewed": rng.lognormal(0, 2, 400), "count": rng.geometric(0.3, 400)})
    box = recording(lambda X: np.zeros(len(X)), calls)
    Explainer(box, X, neighbourhood="binary").explain(X.iloc[0])
    for name, column in X.items():
        assert samples(calls)[0][name].between(column.min(), column.max()).all()
        for edge in column.quantile([0.25, 0.5, 0.75]):
            share = (column <= edge).mean()
            assert (samples(calls)[0][name] <= edge).mean() == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_constant_box_gets_a_constant(flats, preset):
    explainer = Explainer(lambda X: np.full(len(X), 0.1 + 0.2), flats, preset=preset)
    explanation = explainer.explain(flats.iloc[0])
    assert (str(explanation.formula), explanation.fidelity) == ("0.3", 1)
    assert "predicts the same" in explanation.notes[0]


def test_fidelity_is_measured_on_fresh_samples_and_a_poor_one_is_said(numbers):
    calls = []
    changes_its_mind = recording(lambda X: X["b" if len(X) == 4096 else "a"], calls)
    explanation = Explainer(changes_its_mind, numbers).explain(numbers.iloc[0])
    fitted, fresh = samples(calls)
    assert len(set(fitted["a"]) & set(fresh["a"])) == 1
    assert explanation.fidelity < 0
    assert "fidelity is only" in explanation.notes[0]
    assert explanation.stability == 0
    assert "No short formula" in str(explanation)
    shown = f"\n    {explanation.formula}\n"
    assert shown not in str(explanation)
    assert shown in explanation.to_text(all_formulas=True)
    before, folded = explanation.to_html().split("<details")
    assert "The reasons" in before
    assert 'class="pf-formula"' in folded


@pytest.mark.parametrize("kernel", ["root", "standard"])
def test_fidelity_is_the_weighted_r2_of_the_stated_kernel(numbers, kernel):
    calls, row = [], numbers.iloc[0]
    explainer = Explainer(recording(steps, calls), numbers, max_size=7, kernel=kernel)
    explanation, fresh = explainer.explain(row), samples(calls)[1][1:]
    weights = np.exp(-(((fresh - row) / numbers.std(ddof=0)) ** 2).sum(axis=1) / (0.75**2 * 4))
    weights **= 0.5 if kernel == "root" else 1
    misses = steps(fresh) - explanation.formula.evaluate(fresh)
    r2 = 1 - np.average(misses**2, weights=weights) / np.cov(steps(fresh), aweights=weights, ddof=0)
    assert explanation.fidelity == pytest.approx(r2)
    assert explanation.formula.size <= 7


def test_a_taste_steers_away_from_what_it_dislikes(forest, numbers, of_forest):
    def hates_bends(formula):
        return -formula.size - 100 * len(formula.operators & {"max", "min"})

    explainer = Explainer(forest.predict_proba, numbers, max_features=3, taste=hates_bends)
    explanation = explainer.explain(numbers.iloc[0])
    assert of_forest.formula.operators & {"max", "min"}
    assert not explanation.formula.operators & {"max", "min"}
    assert explanation.fidelity > 0.9 * of_forest.fidelity


def test_a_learned_taste_orders_the_front(numbers):
    taste = Taste()
    taste.tell("a", "b", "second")
    front = Explainer(steps, numbers, taste=taste).explain(numbers.iloc[0]).front
    scores = taste.score([entry.formula for entry in front]).tolist()
    assert len(front) > 1
    assert [entry.readability for entry in front] == pytest.approx(sorted(scores, reverse=True))


def test_what_if_plots_the_formula_against_the_real_model(flats):
    row, formula = flats.iloc[0], Formula.parse("2*area + 70*(city == 'Oslo')")
    found = Explainer(price, flats).what_if(row, formula, {"rooms": 2, "city": "Oslo"})
    assert found.black_box_prediction == pytest.approx(2 * row.area + 18 + 80)
    assert found.formula_prediction == pytest.approx(2 * row.area + 70)
    area, city = found.curves
    assert area.values[area.own] == row.area
    assert area.black_box == pytest.approx(2 * np.array(area.values) + 98)
    assert city.values == ("Bern", "Oslo", "Rome", "missing")
    assert city.formula == pytest.approx(2 * row.area + np.array([0, 70, 0, 0]))


def test_a_saved_explainer_and_explanation_work_in_a_new_process(
    forest, numbers, of_forest, tmp_path
):
    explainer = Explainer(forest.predict_proba, numbers, max_features=3)
    (tmp_path / "both.pickle").write_bytes(pickle.dumps((explainer, numbers.iloc[0])))
    of_forest.save(tmp_path / "saved.json")
    script = (
        "import pickle; from plainfit.explain import Explanation\n"
        "explainer, row = pickle.load(open('both.pickle', 'rb'))\n"
        "assert explainer.explain(row) == Explanation.load('saved.json')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert Explanation.load(tmp_path / "saved.json") == of_forest


def test_version_1_opens():
    saved = Explanation.load(Path(__file__).with_name("saved") / "version-1.json")
    assert str(saved.formula) == "2*age + 30*(city == 'Oslo')"
    assert (saved.black_box_prediction, saved.row) == (90, {"age": "30", "city": "Oslo"})
    assert (len(saved.front), len(saved.curves), len(saved.terms)) == (3, 2, 2)
    assert (saved.base_value, saved.contributions, saved.changes) == (None, {}, ())
    assert Explanation.from_json(saved.to_json()) == saved
    assert saved.terms[0].sentence in str(saved)
    assert "The reasons" not in saved.to_html()


def test_version_2_opens():
    saved = Explanation.load(Path(__file__).with_name("saved") / "version-2.json")
    assert (saved.base_value, saved.contributions) == (95, {"age": -20, "city": 15})
    assert saved.changes[0].values == {"city": "Bern"}
    assert (saved.decision, saved.held_fixed, saved.changes[0].recomputed) == ("", (), {})
    assert saved.changes[0].sentence in saved.to_html()


def test_version_3_opens():
    saved = Explanation.load(Path(__file__).with_name("saved") / "version-3.json")
    assert (saved.decision, saved.held_fixed) == ("at or above the threshold of 0.5", ("age",))
    assert saved.changes[0].recomputed.keys() == {"ratio"}


def test_version_1_of_a_model_explanation_opens():
    saved = ModelExplanation.load(Path(__file__).with_name("saved") / "model-version-1.json")
    assert list(saved.importance) == ["age", "city"]
    assert saved.formula.evaluate({"age": 20, "city": "Oslo"}) == [70]
    assert saved.summary in saved.to_html()


def test_a_damaged_or_newer_file_is_refused(of_forest):
    saved = of_forest.to_json()
    with pytest.raises(PlainfitError, match="upgrade"):
        Explanation.from_json(saved.replace('"version": 3', '"version": 4', 1))
    with pytest.raises(PlainfitError, match="damaged"):
        Explanation.from_json(saved.replace('"curves"', '"bends"'))


def test_the_page_stands_alone_and_keeps_text_as_text():
    name = '<img src=x onerror="alert(1)">'
    X = pd.DataFrame({name: [name, "</script>'"] * 5, "x": np.arange(10.0)})
    explainer = Explainer(lambda X: 9.0 * (X[name] == name) + X["x"], X, output_names=[name])
    explanation = explainer.explain(X.iloc[0])
    page = explanation.to_html()
    assert explanation._repr_html_() in page
    assert page.count('type="range"') == 2
    assert "&lt;img" in page
    assert not any(mark in page for mark in ("<img", "script>", "http", "<link"))


@pytest.mark.parametrize("neighbourhood", ["continuous", "binary"])
def test_the_paper_preset_evolves_a_tree_for_any_class(forest, numbers, monkeypatch, neighbourhood):
    monkeypatch.setattr(paper, "GENERATIONS", 25)
    calls, before = [], random.getstate()
    box = recording(forest.predict_proba, calls)
    explainer = Explainer(box, numbers, preset="paper", neighbourhood=neighbourhood)
    first, again = (explainer.explain(numbers.iloc[0], 2) for _ in range(2))
    assert first == again == Explanation.from_json(first.to_json())
    assert random.getstate() == before
    assert len(samples(calls)[0]) == 1000
    assert first.formula.operators <= {"+", "-", "*", "/", "square", "cube", ">"}
    assert (">" in first.formula.operators) == (neighbourhood == "binary")
    assert first.fidelity > 0.1


def test_the_paper_preset_does_not_collapse_to_a_constant_among_many_columns(monkeypatch):
    monkeypatch.setattr(paper, "GENERATIONS", 60)
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 20))).add_prefix("x")
    wide.iloc[0] = 2.0

    def box(X):
        return 0.4 + 0.1 * (X[["x0", "x1", "x2"]] > 0.7).sum(axis=1)

    options = {"preset": "paper", "neighbourhood": "binary"}
    explainers = [Explainer(box, wide, random_state=seed, **options) for seed in range(5)]
    fidelities = [explainer.explain(wide.iloc[0]).fidelity for explainer in explainers]
    assert np.median(fidelities) > 0.3


def raises(X):
    raise KeyError("salary")


@pytest.mark.parametrize(
    ("box", "message"),
    [
        (raises, r"failed on rows near this one \(KeyError: 'salary'\)"),
        (lambda X: np.zeros(3), r"shape \(3,\) for 200 rows"),
        (lambda X: np.zeros((len(X), 2, 2)), "shape"),
        (lambda X: np.zeros((len(X), 1 + len(X) // 200)), r"shape \(1, 1\)"),
        (lambda X: X["a"].where(X["a"] > 9), "NaN or infinity for"),
        (lambda X: ["yes"] * len(X), "predict_proba"),
        (lambda X: None, "must give numbers"),
        ("forest", "as a model, or a function"),
    ],
)
def test_a_faulty_box_gets_a_clear_error(numbers, box, message):
    with pytest.raises(PlainfitError, match=message):
        Explainer(box, numbers).explain(numbers.iloc[0])


@pytest.mark.parametrize(
    ("options", "row", "label", "message"),
    [
        ({"preset": "best"}, None, None, "preset"),
        ({"kernel": "flat"}, None, None, "kernel"),
        ({"max_features": 0}, None, None, "max_features"),
        ({"preset": "paper", "taste": "size"}, None, None, "follows no taste"),
        ({"output_names": ["x", "y"]}, None, None, "Give 1 output_names"),
        ({"taste": lambda formula: np.nan}, None, None, "finite number"),
        ({}, {"a": 1}, None, "no column 'b'"),
        ({}, dict.fromkeys("abcd", (1, 2)), None, "one row"),
        ({}, [1, 2, 3], None, "4 values"),
        ({}, [1, "two", 3, 4], None, "'b' must hold numbers"),
        ({}, [1, np.inf, 3, 4], None, "'b' holds inf"),
        ({}, None, 1, "label"),
        ({}, None, "cat", "no class 'cat'"),
    ],
)
def test_mistakes_are_explained(numbers, options, row, label, message):
    with pytest.raises(PlainfitError, match=message):
        Explainer(linear, numbers, **options).explain(row or [1, 2, 3, 4], label)


def test_a_term_of_weight_minus_one_is_written_with_a_sign_alone():
    X = pd.DataFrame({"a": np.arange(20.0), "b": np.arange(20.0) % 7})
    found = Explainer(lambda X: 3 * X["a"] - X["b"], X).explain(X.iloc[5])
    assert {str(term.formula) for term in found.terms} == {"3*a", "-b"}
