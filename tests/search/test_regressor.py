import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from plainfit import Formula, SymbolicRegressor
from plainfit.errors import PlainfitError, PlainfitWarning
from plainfit.formula.tree import size, without_limits
from tests.support.tables import fitted, made_from, texts


@pytest.fixture(scope="module")
def noisy():
    return made_from("3*log(a)*b + 2/c + sqrt(b)*c", noise=0.3, idle=["d"])


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_s_own_checks():
    results = check_estimator(SymbolicRegressor(max_candidates=3000))
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")
def test_in_a_pipeline_under_cross_validation(noisy):
    pipeline = make_pipeline(StandardScaler(), SymbolicRegressor(max_candidates=20_000))
    assert cross_val_score(pipeline, *noisy, cv=3).min() > 0.9


@pytest.mark.parametrize(
    ("law", "found"),
    [
        ("a*b/c**2", "a*b/c**2"),
        ("2.5*a/(b + 1.5)", "2.5*a/(b + 1.5)"),
        ("a*exp(-0.7*b)", "a*exp(-0.7*b)"),
        ("4*max(a, 2.5) + 1", "4*max(a, 2.5) + 1"),
    ],
)
def test_a_law_is_found_with_its_inner_constants(law, found):
    X, y = made_from(law, idle=["idle"])
    model = fitted(X, y, 3_000_000)
    assert model.stop_reason_ == "exact_fit"
    assert model.formula_.evaluate(X) == pytest.approx(y.to_numpy(), rel=1e-4)
    assert model.formula_.size <= model.assess(found).size


def test_pure_noise_gets_no_long_formula():
    tables = (made_from("0*a + 0*b + 0*c", noise=1.0, seed=seed) for seed in range(5))
    sizes = [size(without_limits(fitted(X, y).formula_.tree)) for X, y in tables]
    assert np.median(sizes) <= 5 and max(sizes) < 12


def test_text_gaps_and_rows_without_a_target():
    X, y = made_from("2*a")
    X["origin"] = np.resize(["usa", "japan", "europe"], len(X))
    y = y + 5 * (X["origin"] == "usa")
    y[:3], X.loc[3, "a"] = np.nan, np.nan
    y[3] = 5 + 2 * X["a"].median()
    model = fitted(X, y)
    assert model.dropped_rows_ == 3
    assert "(origin == 'usa')" in str(model.formula_)
    gap = pd.DataFrame({"origin": ["japan"], "a": [np.nan]})
    assert model.predict(gap) == pytest.approx(2 * model.formula_.fills["a"], rel=0.01)


@pytest.mark.filterwarnings("error")
def test_predict_warns_only_outside_the_range_of_the_rows_that_were_fitted(noisy):
    fitted(*noisy, 2000, validation_fraction=0.5).predict(noisy[0])
    X, y = made_from("2*a")
    with pytest.warns(PlainfitWarning, match="1 of 2 rows is outside the training range of 'a'"):
        fitted(X, y, 2000).predict(pd.DataFrame({"a": [3, 50]}))


def test_weights_decide_which_rows_matter():
    X, y = made_from("2*a")
    y[100:] = -X["a"][100:]
    weights = np.where(np.arange(200) < 100, 1.0, 1e-12)
    model = SymbolicRegressor(max_candidates=5000).fit(X, y, sample_weight=weights)
    assert str(model.formula_) == "2*a"


def test_a_warm_start_keeps_what_was_found():
    noisy = made_from("10*exp(-(a - b)**2) - 4", noise=0.1)  # No additive model comes near it.
    model = fitted(*noisy, 150_000, warm_start=True)
    best = model.front_["train_r2"].max()
    model.set_params(max_candidates=1).fit(*noisy)
    assert model.front_["train_r2"].max() == pytest.approx(best, abs=2e-4)
    assert 1 - fitted(*noisy, 1).front_["train_r2"].max() > 2 * (1 - best)


def test_an_interruption_keeps_the_front(noisy):
    def interrupt(progress):
        raise KeyboardInterrupt

    model = SymbolicRegressor(time_limit=1000).fit(*noisy, progress=interrupt)
    assert model.stop_reason_ == "interrupted"
    assert model.front_["train_r2"].max() > 0.9


def test_two_threads_are_repeatable(noisy):
    assert texts(fitted(*noisy, 150_000, n_jobs=2)) == texts(fitted(*noisy, 150_000, n_jobs=2))


def test_operators_and_variables_are_limited(noisy):
    model = fitted(*noisy, operators="+ * sqrt", max_variables=2, excluded_variables=["c"])
    assert len(model.front_) > 3
    for formula in model.front_["formula"]:
        assert formula.operators <= {"+", "-", "*", "sqrt"}
        assert len(formula.variables) <= 2
        assert "c" not in formula.variables


def test_the_search_builds_on_a_formula_of_one_s_own(noisy):
    model = fitted(*noisy, 1, start_from=["k1*log(a)*b + k2/c + k3*sqrt(b)*c"])
    assert model.front_["validation_r2"].max() > 0.99


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"operators": "+ tan"}, "no operator 'tan'"),
        ({"max_size": 0}, "max_size"),
        ({"time_limit": -1}, "time_limit"),
        ({"required_variables": ["z"]}, "'z'"),
        ({"taste": "pretty"}, "'pretty'"),
        ({"taste": lambda formula: float("nan")}, "one finite number"),
    ],
)
def test_a_bad_setting_is_named(noisy, settings, words):
    with pytest.raises(PlainfitError, match=words):
        fitted(*noisy, 100, **settings)


def test_a_preview_comes_before_the_search_and_changes_nothing(noisy):
    told = []
    model = SymbolicRegressor(max_candidates=2000, random_state=0)
    usual = model.fit(*noisy).front_
    model.fit(*noisy, preview=told.append, progress=told.append)
    assert [isinstance(each, Formula) for each in told] == [True] + [False] * (len(told) - 1)
    assert told[0].predict(noisy[0]) == pytest.approx(model.predict(noisy[0]), abs=noisy[1].std())
    assert model.front_.equals(usual)
