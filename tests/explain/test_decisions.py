"""The default neighbourhood, the reasons, and what would change a decision."""

import tracemalloc
from copy import deepcopy
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from plainfit import Explainer, Formula, PlainfitError, PlainfitWarning
from plainfit.explain import Explanation, ModelExplanation
from plainfit.report.sentences import figure


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "amount": rng.lognormal(8, 1, 300).round(),
            "term": rng.choice([6, 12, 24, 48], 300),
            "children": rng.choice([0, 1, 2, 5], 300).astype("int8"),
            "job": pd.Categorical(rng.choice(["none", "part", "full"], 300)),
            "unused": rng.random(300),
        }
    )


@pytest.fixture(scope="module")
def strict(loans):
    """Fails on a negative amount, and on a count or level that it never saw."""
    risk = np.log(loans.amount) - 9.5 + loans.term / 20 + 1.5 * (loans.job == "none")
    bad = np.where(risk + np.random.default_rng(1).normal(0, 0.5, 300) > 0, "bad", "good")
    prepare = make_column_transformer(
        (FunctionTransformer(np.log), ["amount"]),
        (OneHotEncoder(), ["children", "job"]),
        ("passthrough", ["term"]),
    )
    boosting = GradientBoostingClassifier(n_estimators=30, random_state=0)
    return make_pipeline(prepare, boosting).fit(loans, bad)


def risk(X):
    chance = 1 / (1 + np.exp(3 - X["term"] / 12 - 2 * (X["job"] == "none") - X["amount"] / 1e4))
    return np.column_stack([1 - chance, chance])


ROW = {"amount": 2000.0, "term": 24, "children": 1, "job": "none", "unused": 0.5}


def sent_to(box, X, row, **options):
    calls = []
    found = Explainer(lambda X: (calls.append(X), box(X))[1], X, **options).explain(row)
    found.to_json()  # Computes every part.
    return pd.concat(calls), found


def test_the_model_gets_only_values_that_the_table_has_held(loans, strict):
    sent, _ = sent_to(strict.predict_proba, loans, loans.iloc[[4]])
    assert all(sent[name].isin(loans[name]).all() for name in loans)
    assert (sent.dtypes == loans.dtypes).all()
    with pytest.raises(PlainfitError, match="invent values that no row has"):
        Explainer(strict, loans.drop(index=4), neighbourhood="continuous").explain(
            ROW | {"amount": 1e6}
        )


def test_every_formula_gives_the_models_output_at_the_row(loans, strict):
    chances = strict.predict_proba(loans)[:, 0]
    for at in [*np.argsort(np.abs(chances - 0.5))[:2], chances.argmax()]:
        found = Explainer(strict, loans).explain(loans.iloc[[at]], "bad")
        for entry in (*found.front, *found.alternatives):
            [value] = Formula.parse(str(entry.formula)).predict(loans.iloc[[at]])
            assert figure(value) == figure(chances[at])
        assert found.formula.plain
        assert found.fidelity > 0.6
        assert Explanation.from_json(found.to_json()) == found


@pytest.mark.parametrize("chance", [0.5 - 1e-7, 0.5 + 1e-7])
def test_the_formula_falls_on_the_models_side_of_a_close_decision(loans, chance):
    found = Explainer(lambda X: chance + np.sin(X["unused"] - 0.5) / 2, loans).explain(ROW)
    assert (found.formula_prediction > 0.5) == (chance > 0.5)


def test_a_law_comes_back_exactly_and_a_small_change_shows(loans):
    found = Explainer(lambda X: 101_325 + 0.25 * X["term"] - X["children"], loans).explain(ROW)
    assert str(found.formula) == "0.25*term - children + 101325"
    assert "is 101,330:" in str(found)
    assert figure(101_330.25, found.digits) == "101,330.2"
    assert figure(641_523.4) == "641,523"


def test_an_output_of_zero_needs_no_long_intercept(loans):
    found = Explainer(lambda X: (X["term"] - 7 * X["children"] - 17) / 10, loans).explain(ROW)
    assert str(found.formula) == "0.1*term - 0.7*children - 1.7"
    assert "by the formula alike" in found.summary


def test_contributions_are_shapley_values_against_the_background(loans):
    def box(X):
        return X["term"] * (X["job"] == "none") * np.log(X["amount"]) + X["children"]

    names = ["amount", "term", "job", "children"]
    exact = dict.fromkeys(loans, 0.0)
    for order in permutations(names):
        means = [box(loans.assign(**{n: ROW[n] for n in order[:k]})).mean() for k in range(5)]
        for name, gain in zip(order, np.diff(means), strict=True):
            exact[name] += gain / 24
    found = Explainer(box, loans).explain(ROW)
    assert found.contributions == pytest.approx(exact, abs=1.5)
    assert found.contributions["unused"] == pytest.approx(0, abs=1e-12)
    assert found.base_value == pytest.approx(box(loans).mean())
    assert found.base_value + sum(found.contributions.values()) == pytest.approx(box(ROW))


def test_contributions_add_up_when_only_a_sample_of_the_background_is_walked():
    X = pd.DataFrame(np.random.default_rng(0).lognormal(size=(5000, 12))).add_prefix("v")
    line = Explainer(lambda X: 3 * X["v0"] - X["v1"], X).explain_rows(X[:1], reasons=12).iloc[0]
    shares = dict(zip(line.filter(like="reason"), line.filter(like="contribution"), strict=True))
    assert line.base_value + shares["v0"] + shares["v1"] == pytest.approx(line.prediction)
    assert shares["v0"] == pytest.approx(3 * (X.v0[0] - X.v0.mean()), abs=0.15)


@pytest.mark.parametrize("shape", [np.positive, np.sqrt])
def test_contributions_of_many_skewed_columns_are_accurate(shape):
    rng = np.random.default_rng(0)
    X, weights = (
        pd.DataFrame(rng.lognormal(0, 1.5, (3000, 40))).add_prefix("v"),
        rng.normal(size=40),
    )
    explainer = Explainer(lambda X: shape(X.to_numpy()) @ weights, X)
    for at in range(3):
        exact = (shape(X.iloc[at]) - shape(X).mean()) * weights
        found = pd.Series(explainer.explain(X.iloc[at]).contributions)
        assert (found - exact).abs().max() < 0.02 * exact.abs().max()


def test_sampling_goes_on_until_the_leading_reasons_are_settled():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(0, 1, (2000, 30))).add_prefix("v")
    explainer = Explainer(lambda X: (X.to_numpy()[:, :15] * X.to_numpy()[:, 15:]).sum(axis=1), X)
    own, others = X.iloc[0], np.roll(X, 15, axis=1)
    # Of a product a*b, half goes to each, and each has the effect that it has alone.
    exact = ((own - X) * (others + np.roll(own, 15))).mean() / 2
    found = explainer.explain(own)
    assert (pd.Series(found.contributions) - exact).abs().max() < 0.05 * exact.abs().max()
    assert 0 < found.standard_error < 0.05 * exact.abs().max()


def test_one_rare_background_row_still_gets_its_share():
    X = pd.DataFrame(np.random.default_rng(0).random((5000, 20))).add_prefix("v")
    rare = X.iloc[7]
    found = Explainer(lambda X: 1.0 * (X.v0 == rare.v0) * (X.v1 == rare.v1), X).explain(X.iloc[0])
    assert found.contributions["v0"] + found.contributions["v1"] == pytest.approx(-1 / 5000)


@pytest.mark.parametrize("naming", [{}, {"drop_first": True}, {"prefix": "", "prefix_sep": ""}])
@pytest.mark.parametrize("column", ["job", "term"])
def test_dummies_stay_consistent(loans, naming, column):
    X = pd.get_dummies(loans[["unused", column]], columns=[column], dtype=float, **naming)
    weights = np.arange(X.shape[1]) / X.shape[1]
    sent, found = sent_to(lambda X: X @ weights, X, X[X.iloc[:, 1] == 1].iloc[0])
    assert set(sent.iloc[:, 1:].sum(axis=1)) == set(X.iloc[:, 1:].sum(axis=1))
    assert found.fidelity > 0.999


@pytest.mark.parametrize("every", [3, 100])
def test_two_flags_that_share_a_prefix_are_two_features(every):
    place = np.arange(200)
    X = pd.DataFrame({"has_car": place % every == 0, "has_debt": place % every == 1, "x": place})
    explainer = Explainer(lambda X: 2.0 * X["has_car"] - X["has_debt"], X)
    for debt in (True, False):
        found = explainer.explain({"has_car": True, "has_debt": debt, "x": 3})
        assert set(found.contributions) == set(X)


def test_a_level_called_missing_is_not_a_gap():
    X = pd.DataFrame({"papers": ["missing", "whole", None] * 9})
    explainer = Explainer(lambda X: 2.0 * (X["papers"] == "missing") + X["papers"].isna(), X)
    named, gap = (explainer.explain(X.iloc[at]) for at in (0, 2))
    assert (named.notes, gap.notes) == ((), ("'papers' is missing in this row.",))
    curve = named.curves[0]
    heights = dict(zip(curve.values, curve.black_box, strict=True))
    assert heights == {"missing": 2, "missing (no value)": 1, "whole": 0}


def test_a_model_that_takes_no_gaps_gets_none_from_the_background(loans):
    X = loans[["amount", "term"]]
    model = LinearRegression().fit(X, X.term)
    found = Explainer(model, X.mask(X > 9000)).explain(X.iloc[0])
    assert found.base_value == pytest.approx(X.term[X.amount <= 9000].mean())


def test_counterfactuals_are_whole_rows_with_the_least_change(loans):
    explainer = Explainer(risk, loans, output_names=["good", "bad"])
    found = explainer.counterfactuals(ROW)
    assert (found.dtypes == loans.dtypes).all()
    assert (risk(found)[:, 1] < 0.5).all()
    changes = [{n: v for n, v in row.items() if v != ROW[n]} for row in found.to_dict("records")]
    assert sorted(changes, key=str) == [{"job": "part"}, {"term": 6}]
    explanation = explainer.explain(ROW, vary="term")
    sentence = "If term were 6 instead of 24, the probability of class 'bad' would be 0.4256"
    assert explanation.outlook == [f"{sentence}, and the model would choose 'good'."]
    assert "If term were 6" in explanation.to_html()


def test_what_was_held_fixed_is_said_everywhere(loans):
    explainer = Explainer(risk, loans, output_names=["good", "bad"])
    found = explainer.explain(ROW, vary={"term": "up", "children": (0, 2)})
    assert Explanation.from_json(found.to_json()).held_fixed == ("amount", "job", "unused")
    said = "Held fixed: amount, job and unused.", "term could only go up.", "at most 2."
    assert all(words in str(found) and words in found.to_html() for words in said)
    with pytest.warns(PlainfitWarning, match="with amount, children, job and unused held fixed"):
        explainer.counterfactuals(ROW, {"term": "up"})


def test_a_wide_row_that_needs_many_changes_gets_them_in_little_memory():
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (60, 300))).add_prefix("v")
    explainer = Explainer(lambda X: X.to_numpy().mean(axis=1), X, threshold=1.1)
    tracemalloc.start()
    found = explainer.counterfactuals(np.ones(300), count=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.to_numpy().mean() >= 1.1
    assert (found != 1).sum(axis=None) < 60
    assert peak < 100e6


def test_a_counterfactual_can_be_typed_into_the_what_if(loans):
    explainer = Explainer(risk, loans, output_names=["good", "bad"])
    found = explainer.explain(row := ROW | {"term": 12, "amount": 2000.123456789})
    assert (found.decision, len(found.changes)) == ("bad", 2)
    for change in found.changes:
        tried = explainer.what_if(row, found.formula, change.values)
        assert (tried.black_box_prediction, tried.decision) == (change.prediction, "good")
    tried = explainer.what_if(ROW, found.formula, {"term": "7.0"}, features=["unused", "job"])
    assert tried.black_box_prediction == risk(pd.DataFrame([ROW | {"term": 7}]))[0, 1]
    assert [curve.feature for curve in tried.curves] == ["unused", "job"]
    assert tried.levels == {"job": ("full", "none", "part")}
    for wrong in ({"term": "soon"}, {"term": 6.5}, {"children": 300}, {"job": None}):
        with pytest.raises(PlainfitError, match=repr(*wrong)):
            explainer.what_if(ROW, found.formula, wrong)


def test_parts_are_computed_when_read_and_never_from_a_changed_model(loans):
    X = loans[["amount", "term"]]
    model = LogisticRegression().fit(X, X.term > 20)
    explainer = Explainer(model, X)
    read, unread = (explainer.explain(X.iloc[0]) for _ in range(2))
    assert "formula" not in vars(read)
    assert deepcopy(read) == explainer.explain(X.iloc[0], progress=id)
    model.fit(X, X.amount > 3000)
    assert read.changes[0].values.keys() == {"term"}
    assert unread.reasons == read.reasons
    for part in ("formula", "changes"):
        with pytest.raises(PlainfitError, match="has changed since"):
            getattr(unread, part)


def test_vary_and_to_are_obeyed(loans):
    explainer = Explainer(risk, loans, output_names=["good", "bad"])
    found = explainer.counterfactuals(ROW, {"amount": "up", "term": (None, 30)}, (0.85, None))
    assert len(found) == 1
    assert (risk(found)[:, 1] >= 0.85).all()
    assert (found.drop(columns="amount") == pd.Series(ROW).drop("amount")).all(axis=None)
    enough = loans.amount[risk(loans.assign(term=24, job="none"))[:, 1] >= 0.85]
    assert found.amount[0] == enough.min()
    assert list(explainer.counterfactuals(ROW, {"job": ["part"]}, "good").job) == ["part"]
    with pytest.warns(PlainfitWarning, match="No change was found that would make the model"):
        none = explainer.counterfactuals(ROW, {"term": "up", "children": None})
    assert none.empty
    assert (none.dtypes == loans.dtypes).all()
    with pytest.warns(PlainfitWarning, match="No change is needed"):
        assert explainer.counterfactuals(ROW, to="bad").empty


def test_changes_that_help_only_together_are_found():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (400, 30))).add_prefix("v")
    explainer = Explainer(lambda X: 1.0 * (X[["v3", "v11", "v17", "v29"]] > 4).all(axis=1), X)
    [found] = explainer.counterfactuals(np.zeros(30, int), count=1).to_dict("records")
    assert {n: v for n, v in found.items() if v} == {"v3": 5, "v11": 5, "v17": 5, "v29": 5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": ["trem"]}, "did you mean 'term'"),
        ({"vary": {"term": "sideways"}}, "'up', 'down', or a low and a high"),
        ({"vary": {"job": ["king"]}}, "never 'king'"),
        ({"to": "fair"}, "no class 'fair'"),
        ({"to": (1, 0)}, "a low and a high"),
        ({"count": 0}, "count"),
    ],
)
def test_a_wrong_wish_is_explained(loans, options, message):
    with pytest.raises(PlainfitError, match=message):
        Explainer(risk, loans).counterfactuals(ROW, **options)


def test_a_regressor_needs_a_range(loans):
    explainer = Explainer(lambda X: 2.0 * X["term"], loans)
    assert explainer.counterfactuals(ROW, to=(20, 30), count=1).term[0] == 12
    assert Explainer(lambda X: X["term"] / 1000, loans).explain(ROW).outlook == []
    with pytest.raises(PlainfitError, match="Set to to a low and a high"):
        explainer.counterfactuals(ROW)


def test_many_rows_get_the_reasons_of_each(loans):
    explainer, shares = Explainer(risk, loans), []
    table = explainer.explain_rows(loans[5:9], 1, progress=shares.append, n_jobs=2)
    pd.testing.assert_frame_equal(table, explainer.explain_rows(loans[5:9], 1))
    assert shares == [0.25, 0.5, 0.75, 1]
    alone = explainer.explain(loans.iloc[7], 1)
    name, share = next(iter(alone.contributions.items()))
    assert list(table.loc[7])[1:6] == [
        risk(loans)[7, 1],
        alone.base_value,
        name,
        alone.row[name],
        share,
    ]


def test_the_whole_model_has_importances_curves_and_a_formula(loans, tmp_path):
    found = Explainer(risk, loans).explain_model()
    assert list(found.importance)[:3] == ["term", "job", "amount"]
    assert found.importance["unused"] == pytest.approx(0, abs=1e-12)
    term = found.curves[0]
    means = [risk(loans.assign(term=value))[:, 1].mean() for value in term.values]
    assert term.black_box == pytest.approx(means, abs=0.04)
    agreeing = (found.formula.evaluate(loans) > 0.5) == risk(loans).argmax(axis=1)
    assert found.agreement == pytest.approx(agreeing.mean(), abs=0.05)
    assert min(found.fidelity, found.agreement) > 0.9
    found.save(tmp_path / "model.json")
    assert ModelExplanation.load(tmp_path / "model.json") == found


def test_the_whole_models_formula_follows_a_taste(loans):
    def wants_steps(formula):
        return -formula.size - 100 * len(formula.operators - {"+", "-", "*", ">"})

    def box(X):
        return X["term"] + 6 * np.log(X["amount"]) + 9 * X["unused"]

    plain, liked = (Explainer(box, loans, taste=t).explain_model() for t in (None, wants_steps))
    assert wants_steps(plain.formula) < -100 < wants_steps(liked.formula)
    assert liked.fidelity > 0.97
    assert liked.agreement is None


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_each_label_of_a_model_has_its_own_name(loans, method):
    X = loans[["term", "children"]]
    forest = RandomForestClassifier(3, random_state=0).fit(X, np.c_[X.term > 20, X.children > 1])
    explainer = Explainer(getattr(forest, method), X)
    found = [explainer.explain(X.iloc[0], label) for label in (0, 1)]
    assert [(f.output_name, *f.changes[0].values) for f in found] == [
        ("0", "term"),
        ("1", "children"),
    ]


def test_an_unfitted_model_is_named_as_the_cause(loans):
    with pytest.raises(PlainfitError, match="has not been fitted"):
        Explainer(LogisticRegression(), loans).explain(ROW)
