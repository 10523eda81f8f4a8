import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from plainfit import Formula, PlainfitError, SymbolicClassifier, SymbolicRegressor, Taste
from plainfit.errors import ClassesWarning, DoubtWarning
from plainfit.formula.card import read_card, totals
from plainfit.formula.tree import without_limits
from plainfit.problem.dataset import Dataset
from plainfit.problem.ranking import ProbabilityHistogram, auc
from tests.support.tables import patients

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")


def fit(X, y, **options):
    return SymbolicClassifier(**{"max_candidates": 5000} | options).fit(X, y)


@pytest.fixture(scope="module")
def model():
    return fit(*patients(500))


@pytest.fixture(scope="module")
def card():
    return fit(*patients(500), points=True, max_terms=4)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_s_own_checks():
    small = SymbolicClassifier(max_candidates=300, max_size=9, cv=2)
    assert sum(result["status"] == "passed" for result in check_estimator(small)) > 45


def test_the_formula_is_the_log_odds_of_a_named_class(model):
    X, _ = patients(50, seed=1)
    assert list(model.classes_) == ["absent", "present"]
    assert model.formula_.outcome.event == "disease is 'present'"
    printed = Formula.parse(str(model.formula_)).evaluate(X)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], expit(printed))
    assert list(model.predict(X)) == list(np.where(printed > 0, "present", "absent"))
    assert not [name for name in model.front_ if "r2" in name]


@pytest.mark.parametrize("fitted", ["model", "card"])
def test_the_scores_shown_are_those_of_new_rows(fitted, request):
    model, (X, y) = request.getfixturevalue(fitted), patients(5000, seed=1)
    shown, chances = model.front_.iloc[model.choices_["Recommended"]], model.predict_proba(X)
    assert shown.auc_low < roc_auc_score(y, chances[:, 1]) < shown.auc_high < shown.auc_low + 0.1
    assert shown.log_loss_low < log_loss(y, chances) < shown.log_loss_high
    assert model.baseline_.validation_auc > 0.75 < model.boosting_.validation_auc
    assert model.assess_on(X, y).auc == pytest.approx(roc_auc_score(y, chances[:, 1]))


def test_a_card_predicts_what_it_prints(card):
    X, _ = patients(300, seed=2)
    points, risks = (part.splitlines()[1:] for part in card.formula_.to_card().split("\n\n")[:2])
    assert 2 <= len(points) <= 4
    assert any(line.startswith("thal is 'fixed'") for line in points)
    assert any(line.startswith("age > 55 ") for line in points)
    total = 0
    for line in points:
        condition, worth = line.rsplit(maxsplit=1)
        assert 0 < abs(int(worth)) <= 5
        total += int(worth) * X.eval(condition.replace(" is ", " == ")).to_numpy(int)
    table = {int(line.split()[0]): float(line.split()[1][:-1]) / 100 for line in risks}
    np.testing.assert_allclose(card.predict_proba(X)[:, 1], [table[each] for each in total])
    for copy in (
        Formula.from_json(card.formula_.to_json()),
        pickle.loads(pickle.dumps(card)).formula_,  # noqa: S301
    ):
        np.testing.assert_array_equal(copy.predict_proba(X), card.predict_proba(X)[:, 1])


def test_a_card_lists_only_totals_that_a_row_can_get():
    text = "2*(a > 60) + (a <= 50) + 4*(b == 'x') + 8*(b == 'y')"
    assert totals(read_card(Formula.parse(text).tree)) == [0, 1, 2, 4, 5, 6, 8, 9, 10]


def test_a_card_of_your_own_gets_its_risks(card):
    own = card.assess("2*(age > 55) + (smoker == 1)")
    assert [total for total, _ in own.formula.outcome.risks] == [0, 1, 2, 3]
    assert 0.6 < own.validation_auc < card.front_.validation_auc.max()


def test_a_card_to_start_from_competes():
    X = pd.DataFrame({"dose": np.arange(300.0)})
    own = "(dose > 101) + (dose > 201)"
    y = np.arange(300) % 4 < 1 + Formula.parse(own).evaluate(X)
    assert own not in map(str, fit(X, y, points=True).front_.formula)
    taste = lambda each: float(str(each) == own)  # noqa: E731
    assert own in map(str, fit(X, y, points=True, start_from=[own], taste=taste).front_.formula)
    with pytest.raises(PlainfitError, match="whole points for conditions"):
        fit(X, y, points=True, start_from=["2*dose"])


@pytest.mark.parametrize(
    "known",
    [{"units": {"w": "kg", "h": "m", "age": "year"}}, {"template": "f(w, h) + b*age"}],
)
def test_units_and_templates_hold_for_classes(known):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform([45, 1.5, 18], [120, 2, 80], (600, 3)), columns=["w", "h", "age"])
    log_odds = 0.3 * (X.w / X.h**2 - 27) + 0.05 * (X.age - 50)
    model = fit(X, rng.random(600) < expit(log_odds), **known)
    assert np.corrcoef(model.formula_.evaluate(X), log_odds)[0, 1] > 0.95
    if "units" in known:
        assert "1/kg" in " ".join(model.notes_)
    else:
        assert all(re.search(r"\*age\b", str(formula)) for formula in model.front_.formula)


def test_a_taste_for_cards_is_learned_from_cards():
    asked = []

    def without_pulse(first, second):
        asked.extend([first, second])
        costs = [10 * ("pulse" in card.variables) + card.terms for card in (first, second)]
        return "tie" if costs[0] == costs[1] else "first" if costs[0] < costs[1] else "second"

    model = SymbolicClassifier(points=True, n_questions=12).fit(
        *patients(300), chooser=without_pulse
    )
    assert len(asked) == 24
    assert all(card.is_card for card in [*asked, *model.front_.formula])
    pair = [Formula.parse(f"(age > 55) + ({name} > 70)") for name in ("pulse", "weight")]
    assert isinstance(model.taste_, Taste)
    assert np.diff(model.taste_.score(pair)) > 0


@pytest.mark.parametrize("points", [False, True])
def test_perfect_separation_gives_finite_constants(points):
    X = pd.DataFrame({"dose": np.arange(60.0)})
    model = fit(X, X.dose > 30, points=points)
    assert list(model.predict(X)) == list(X.dose > 30)
    assert 0 < model.predict_proba(X).min() < 0.05


def test_classes_that_a_curve_parts_get_that_curve_and_no_ramp():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-2, 2, (490, 3)), columns=["a", "b", "idle"])
    formula = fit(X, X.a**2 + X.b**2 < 2, max_candidates=300_000).formula_
    assert set(formula.variables) == {"a", "b"}
    bare = Formula(without_limits(formula.tree))
    assert bare.size <= 15
    assert not bare.operators & {"max", "min"}


@pytest.mark.parametrize("points", [False, True])
def test_a_class_of_one_row_is_fitted_with_a_warning(points):
    X, _ = patients(40)
    with pytest.warns(DoubtWarning, match="Only 1 row is of the class 'True'"):
        model = fit(X, np.arange(40) == 7, points=points)
    assert np.isfinite(model.predict_proba(X)).all()


def test_a_rare_class_in_a_long_table_is_all_used():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(30_000, 3)), columns=list("abc"))
    y = rng.random(len(X)) < expit(1.5 * X.a - X.b - 6.5)
    model = fit(X, y, cv=2)
    assert set(model.formula_.variables) == {"a", "b"}
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.15)


def test_cases_that_look_alike_are_not_taken_for_copies():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"sex": rng.choice(["f", "m"], 900), "deck": rng.choice(list("abc"), 900)})
    y = rng.random(900) < np.where(X.sex == "f", 0.75, 0.2)
    model = fit(X, y)
    assert "sex" in model.formula_.variables
    assert model.front_.validation_auc.max() == pytest.approx(0.775, abs=0.04)


def test_the_class_its_weight_and_the_threshold_can_be_chosen(model):
    X, y = patients(500)
    usual = model.predict_proba(X)[:, 1]
    turned = fit(X, y, positive="absent", threshold=0.9)
    assert turned.formula_.outcome.positive == "absent"
    np.testing.assert_allclose(turned.predict_proba(X)[:, 1].mean(), usual.mean(), atol=0.02)
    assert list(turned.predict(X) == "absent") == list(turned.predict_proba(X)[:, 0] > 0.9)
    heavy = fit(X, y, class_weight={"present": 4})
    np.testing.assert_allclose(heavy.predict_proba(X)[:, 1], usual)
    assert list(heavy.predict(X) == "present") == list(usual > 1 / (1 + 4))


def test_each_of_three_classes_has_a_formula():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    y = np.array(["up", "left", "right"])[np.argmax([X.b, -X.a, X.a], axis=0)]
    model = fit(X, y)
    assert [f.outcome.positive for f in model.formula_.values()] == ["left", "right", "up"]
    assert model.score(X, y) > 0.93
    assert list(model.front_["class"].unique()) == list(model.classes_)
    assert model.estimators_["up"].predict_proba(X).shape == (300, 2)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"positive": "ill"}, "no class 'ill'"),
        ({"class_weight": {"ill": 2}}, "no class 'ill'; in class_weight"),
        ({"threshold": 1.5}, "threshold to a probability"),
        ({"preset": "paper", "max_size": 40}, "only numbers"),
    ],
)
def test_what_cannot_be_done_is_said(options, said):
    with pytest.raises(PlainfitError, match=said):
        fit(*patients(50), **options)


def test_the_regressor_names_the_classifier():
    X, y = patients(50)
    with pytest.raises(PlainfitError, match="SymbolicClassifier"):
        SymbolicRegressor().fit(X, y)
    with pytest.warns(ClassesWarning, match="SymbolicClassifier"):
        SymbolicRegressor(max_candidates=100).fit(X, y == "present")


def test_auc_and_the_confusion_table_agree_with_counting():
    rng = np.random.default_rng(0)
    y, chances, weights = rng.integers(2, size=200), rng.random(200).round(2), rng.random(200)
    rows = Dataset({}, at := np.arange(200), y + 0.0, weights, weights, at, -np.ones_like(at))
    assert auc(rows, chances) == pytest.approx(roc_auc_score(y, chances, sample_weight=weights))
    for threshold in (0.07, 0.29, 0.5):
        called = chances > threshold
        cells = [weights[(y == c) & (called == k)].sum() for c in (1, 0) for k in (True, False)]
        assert ProbabilityHistogram.of(rows, chances, threshold).confusion(
            threshold
        ) == pytest.approx(cells)
