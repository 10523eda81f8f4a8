import numpy as np
import pandas as pd
import pytest

from plainfit import PlainfitError, SymbolicClassifier, SymbolicRegressor


@pytest.fixture(scope="module")
def hump():
    """Left alone, a formula would follow the target down again in `dose`, and below zero."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 10, (200, 3)), columns=["dose", "heat", "light"])
    y = X.dose * (15 - X.dose) / 5 - X.heat + np.sin(X.heat) + X.light / 2 + rng.normal(0, 0.3, 200)
    return X.assign(site=rng.choice(["a", "b"], 200)), y


def assert_shaped(formulas, X):
    rng, numeric = np.random.default_rng(1), X.select_dtypes("number")
    points = pd.DataFrame(
        rng.uniform(numeric.min(), numeric.max(), (2000, 3)), None, numeric.columns
    )
    points["site"] = "a"
    for formula in formulas:
        values = formula.evaluate(points)
        assert np.all((values >= 0) & (values <= 14)), formula
        for name, way in ("dose", 1), ("heat", -1):
            later = points.assign(**{name: np.minimum(points[name] + 0.2, X[name].max())})
            assert np.all(way * (formula.evaluate(later) - values) >= -1e-9), formula


@pytest.mark.parametrize("operators", [None, "+ - * / square sqrt tanh"])
def test_the_front_and_the_questions_have_the_shape(hump, operators):
    asked = []
    model = SymbolicRegressor(
        max_candidates=60_000,
        n_questions=3,
        operators=operators,
        increasing="dose",
        decreasing=["heat"],
        bounds=(0, 14),
    ).fit(*hump, chooser=lambda *pair: asked.extend(pair) or "first")
    assert_shaped([*model.front_["formula"], *asked], hump[0])
    assert len(asked) == 6 and len(model.front_) > 4
    assert model.front_["train_r2"].max() > (0.7 if operators else 0.9)
    assert any("beyond the bounds" in note for note in model.notes_)


def test_the_folds_obey_too(hump):
    model = SymbolicRegressor(
        max_candidates=20_000, decreasing="dose", increasing="heat", max_size=15
    )
    assert model.fit(*hump).front_["validation_r2"].max() < 0.2
    assert model.front_.eval("train_r2 - validation_r2").max() < 0.1
    assert sum("the other way" in note for note in model.notes_) == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"increasing": "dose", "decreasing": "dose"}, "both increasing and decreasing"),
        ({"increasing": "dos"}, "did you mean 'dose'"),
        ({"increasing": "site"}, "holds text"),
        ({"bounds": (3, 1)}, "a low that is below its high"),
        ({"bounds": 3}, "a low and a high"),
        ({"bounds": (100, None)}, "no row lies between"),
        ({"increasing": "heat", "start_from": "5 - heat"}, "it may fall as 'heat' rises"),
        ({"increasing": "dose", "preset": "paper"}, "leave out the option increasing"),
    ],
)
def test_contradictions(hump, options, words):
    with pytest.raises(PlainfitError, match=words):
        SymbolicRegressor(**options).fit(*hump)


@pytest.mark.parametrize("points", [False, True])
def test_a_classifier_has_the_shape(hump, points):
    X, y = hump[0], (hump[0].dose - 6).abs() + hump[0].heat / 5 < 3.5
    model = SymbolicClassifier(max_candidates=10_000, points=points, increasing="dose").fit(X, y)
    assert "dose" in model.formula_.variables
    for formula in model.front_["formula"]:
        risks = [formula.predict_proba(X.assign(dose=dose)) for dose in np.linspace(0.1, 9.9, 12)]
        assert np.all(np.diff(risks, axis=0) >= 0), formula
    with pytest.raises(PlainfitError, match="leave out bounds"):
        SymbolicClassifier(bounds=(0, 1)).fit(X, y)


@pytest.fixture(scope="module")
def prices():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 1, (300, 3)), columns=list("abc"))
    return X, np.maximum(X @ [3, 2, 1] - 1.2 + rng.normal(0, 0.4, 300), 0)


def test_a_target_that_is_never_negative_is_not_predicted_so(prices):
    free = SymbolicRegressor(max_candidates=5000, max_size=15, bounds=(-np.inf, None)).fit(*prices)
    model = SymbolicRegressor(max_candidates=5000, max_size=15).fit(*prices)
    assert free.predict(prices[0]).min() < 0 <= model.predict(prices[0]).min()
    assert model.score(*prices) > free.score(*prices) - 0.01
    assert len(model.describe().sentences) >= 3


def test_an_exact_law_stays(prices):
    X = prices[0].assign(a=lambda X: X.b + X.a**3)
    assert str(SymbolicRegressor(max_candidates=5000).fit(X, X.a - X.b).formula_) == "a - b"
