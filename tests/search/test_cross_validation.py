"""The shown score is a cross-validation of everything that reads the target."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict

from plainfit import Formula, PlainfitError, SymbolicClassifier
from plainfit.formula.sums import read_sum, uncut, write_sum
from plainfit.formula.tree import variables
from plainfit.problem.building import build_problem
from plainfit.problem.classes import class_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import Analysis
from plainfit.search.engines import make_engine
from plainfit.selection.select import Candidate
from plainfit.validation.cross_validation import CrossValidation
from tests.support.tables import fitted, made_from, patients

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")

IDLE = list("pqrstu")


def validation_of(X, y, **settings):
    return CrossValidation(build_problem(X, y, SearchSettings(**settings), seed=0))


def shown(model):
    return model.entries[model.choices_["Recommended"]]


def mixed(seed, rows=120):
    """With a category, gaps, a heavy tail and a mistyped target."""
    X, y = made_from("3*log(a) + b", rows=rows, noise=0.4, seed=seed)
    rng = np.random.default_rng([seed, 1])
    X = X.assign(kind=rng.choice(list("uvwx"), rows), tail=rng.lognormal(0, 1.2, rows))
    y = y + 2 * X["kind"].isin(["u", "v"]) + np.sqrt(X["tail"])
    X.loc[::11, "b"], y[3] = np.nan, 900
    return X, y


@pytest.mark.parametrize("kind", ["number", "classes", "card"])
def test_other_held_out_targets_leave_a_folds_candidates_as_they_are(kind):
    X, y = mixed(0) if kind == "number" else patients(120)
    splits = [(np.arange(80), np.arange(80, 120)), (np.arange(40, 120), np.arange(40))]
    pose = build_problem if kind == "number" else class_problem

    def candidates(target):
        settings = SearchSettings(cv=splits, points=kind == "card")
        folds = Analysis(pose(X, target, settings, seed=0)).folds
        return [[str(each.formula) for each in fold.candidates] for fold in folds]

    changed = y.copy()
    changed[80:] = y[80:].to_numpy()[::-1] * (3 if kind == "number" else 1)
    before, after = candidates(y), candidates(changed)
    assert len(before[0]) > 3 and after[0] == before[0]
    assert after[1] != before[1]


@pytest.mark.parametrize("seed", range(2))
def test_each_row_is_scored_on_what_predict_gives_it(seed):
    X, y = mixed(seed)
    analysis = Analysis(build_problem(X, y, SearchSettings(), seed=seed))
    validation, selection = analysis.validation, analysis.selection(((),) * len(analysis.folds))
    held = validation.held_out
    assert sorted(held.rows.positions) == list(range(len(X)))  # the mistyped row too
    parts = [X.iloc[held.rows.positions[held.splits == at]] for at in range(len(analysis.folds))]
    predicted = np.concatenate([*map(Formula.predict, selection.chosen, parts)])
    assert validation.predictions(selection.chosen) == pytest.approx(predicted, rel=1e-12)
    front = make_engine("default", analysis, seed=0).front()
    plain = r2_score(y[held.rows.positions], predicted)
    assert front.entries[front.recommended].validation_r2 == pytest.approx(plain, abs=0.01)


def test_the_scores_are_scikit_learns():
    X, y = made_from("a - b", rows=90, noise=1.0)
    validation = validation_of(X, y, cv=KFold(3))
    held, expected = validation.held_out, cross_val_predict(LinearRegression(), X, y, cv=KFold(3))
    scores = held.scores(
        validation.folds[0].score(Formula.parse("a")), expected[held.rows.positions]
    )
    assert scores.validation_r2 == pytest.approx(r2_score(y, expected))
    assert scores.typical_error == pytest.approx(np.sqrt(np.mean((y - expected) ** 2)))
    assert scores.validation_low < scores.validation_r2 < scores.validation_high


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("real", [False, True])
def test_the_penalty_rises_only_if_the_longer_model_fails_on_held_out_rows(real, seed):
    X, y = made_from("2*a + 2*b" if real else "2*a + 0*b", noise=0.5, seed=seed)
    validation = validation_of(X, y)
    short, long = (Formula.parse(text) for text in ("2*a", "2*a + 2*b"))
    offered = [Candidate(short, 0.5, 0.01, 3, True), Candidate(long, 0.4, 0.03, 7, True)]
    selection = validation.select([offered] * len(validation.folds))
    assert set(selection.chosen) == {long if real else short}
    assert (selection.penalty == 1) == real
    assert selection.frequency == ({"a": 1, "b": 1} if real else {"a": 1})
    assert selection.bias.r2 == 0  # So clear a choice owes nothing to luck.


@pytest.mark.parametrize("seed", range(3))
def test_a_cubic_that_extrapolates_wildly_shows_its_plain_cross_validated_score(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": np.append(rng.uniform(0, 5, 59), 16)})
    y, powers = 3 * np.sin(X["x"]) + rng.normal(0, 0.5, 60), X["x"].to_numpy()[:, None] ** [1, 2, 3]
    plain = r2_score(y, cross_val_predict(LinearRegression(), powers, y, cv=KFold(5)))
    entry = fitted(X, y, 500, cv=KFold(5)).assess("a + b*x + c*x**2 + d*x**3")
    assert plain < -10 and entry.validation_r2 == pytest.approx(plain, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_dropping_a_useful_term_by_hand_lowers_the_shown_score(seed):
    model = fitted(*made_from("a + b + 0.6*c - 8", 100, noise=1.2, seed=seed, idle=IDLE), 5000)
    terms = read_sum(uncut(model.formula_.tree))
    rest = [(w, parts) for w, parts in terms if not any("c" in variables(x) for x in parts)]
    edited = Formula(write_sum(rest, 0.0))
    assert "c" in model.formula_.variables and {"a", "b"} <= {*edited.variables}
    assert model.assess(edited, refit=True).validation_r2 < shown(model).validation_r2


@pytest.mark.parametrize("seed", range(3))
def test_rare_large_costs_count_in_the_shown_score(seed):
    X, y = made_from("100 + 25*a + 12*b", rows=20_400, noise=8, seed=seed)
    y[::130] += np.random.default_rng(seed).uniform(1500, 3000, len(y[::130]))
    model = fitted(X[:400], y[:400], 2000)
    delivered = model.score(X[400:], y[400:])
    for entry in shown(model), model.assess(model.formula_):
        assert entry.validation_r2 == pytest.approx(delivered, abs=0.1) and delivered < 0.1


def test_the_interval_of_a_difference_holds_the_true_one():
    first, second, held = Formula.parse("a + b"), Formula.parse("a + 0.5*b + 1.5"), 0
    true = 0.25 * 4 / 3 / (2 * 4 / 3 + 1)  # Each input has a variance of 4/3.
    for seed in range(40):
        validation = validation_of(*made_from("a + b", rows=100, noise=1.0, seed=seed))
        found = validation.difference(*(validation.predictions([f] * 5) for f in (first, second)))
        held += found.low < true < found.high
        assert found.high - found.low < 0.25
    assert held >= 34


@pytest.mark.parametrize("seed", range(3))
def test_compare_refits_both_on_the_same_folds(seed):
    X, y = made_from("a + b", noise=1.0, seed=seed, idle=["z"])
    model = fitted(X, y, 500, cv=KFold(4))
    full, part = (
        r2_score(y, cross_val_predict(LinearRegression(), X[names], y, cv=KFold(4)))
        for names in (["a", "b"], ["a"])
    )
    gain = model.compare("9*a + 9*b + 9", "k*a + m")
    assert gain.difference == pytest.approx(full - part, abs=1e-4)
    assert 0 < gain.low < gain.difference < gain.high
    turned = model.compare("k*a + m", "9*a + 9*b + 9")
    assert turned == pytest.approx((-gain.difference, -gain.high, -gain.low))
    assert model.compare(shown(model), model.formula_) == (0, 0, 0)
    idle = model.compare("k*a + m*b + n*z + c", "k*a + m*b + c")
    assert idle.low < 0 and idle.high - idle.low < (gain.high - gain.low) / 3


def test_classes_are_compared_by_auc():
    X, y = patients(600)
    gain = SymbolicClassifier(max_candidates=300).fit(X, y).compare("k*age + c", "k*weight + c")
    areas = [roc_auc_score(y, X[name]) for name in ("age", "weight")]
    assert 0 < gain.low < areas[0] - areas[1] < gain.high < 0.4


def test_a_comparison_without_folds_is_refused():
    with pytest.raises(PlainfitError, match="needs folds"):
        fitted(*made_from("a + b"), 600, preset="paper").compare("a", "b")
