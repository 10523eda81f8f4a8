import numpy as np
import pandas as pd
import pytest

from plainfit import PlainfitError, SymbolicRegressor
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import analyse
from plainfit.search.engines import make_engine


@pytest.fixture(scope="module")
def X():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.uniform(1, 5, (700, 4)), columns=["u", "w", "speed", "idle"])


@pytest.mark.parametrize(
    ("template", "law"),
    [
        ("f(u, w)*speed**b", "speed**2.7*(u + 3/w)"),
        ("exp(f(u, idle))/g(w)", "exp(1.5*u)/(w**2 + 4)"),
        ("f(u)*speed/(k + speed) + k", "u**2*speed/(speed + 3) + 3"),
        ("a*u/(b + u)", "7*u/(u + 2)"),
    ],
)
def test_a_law_of_that_form_is_found(X, template, law):
    model = SymbolicRegressor(max_candidates=60_000, template=template).fit(X, y := X.eval(law))
    np.testing.assert_allclose(model.predict(X), y, rtol=1e-3)
    assert model.formula_.size <= 15 and "idle" not in model.formula_.variables


def test_the_form_holds_though_the_rows_want_another(X):
    y = X.u * X.speed**2 + 5 * X.w
    model = SymbolicRegressor(max_candidates=20_000, template="f(u, w)*(speed + 273.15)")
    for formula in model.fit(X, y).front_["formula"]:
        ratio = formula.evaluate(X.assign(speed=100)) / formula.evaluate(X.assign(speed=0))
        np.testing.assert_allclose(ratio, 373.15 / 273.15)
    assert model.front_["validation_r2"].max() < 0.6


def test_a_part_has_the_shape_and_questions_have_the_form(X):
    asked, y = [], (X.u * (7 - X.u) + X.w) * X.speed
    model = SymbolicRegressor(
        max_candidates=30_000, n_questions=2, template="f(u, w)*speed", increasing="u"
    ).fit(X, y, chooser=lambda *pair: asked.extend(pair) or "first")
    assert len(asked) == 4 and model.score(X, y) > 0.9
    for formula in [*model.front_["formula"], *asked]:
        assert np.all(formula.evaluate(X.assign(u=4.9)) >= formula.evaluate(X.assign(u=4)))
        np.testing.assert_allclose(
            formula.evaluate(X) / X.speed, formula.evaluate(X.assign(speed=1))
        )


def test_a_misspelt_column_is_doubted(X):
    analysis = analyse(X, X.u * X.speed, SearchSettings(template="f(u)*sped"), seed=0)
    assert ["Did you mean 'speed'?" in doubt for doubt in analysis.warnings] == [True]


def test_a_checkpoint_carries_on(X):
    analysis = analyse(X, X.u * np.log(X.w), SearchSettings(template="f(u)*g(w)"), seed=0)
    first = make_engine("default", analysis, seed=1)
    first.advance(0.2)
    second = make_engine("default", analysis, seed=None, checkpoint=first.checkpoint())
    for engine in first, second:
        engine.advance(0.2)
    assert first.checkpoint() == second.checkpoint()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"template": "f(u, ww)*speed"}, "did you mean 'w'"),
        ({"template": "f(2*u)"}, "only names of columns"),
        ({"template": "f(u) - f(w)"}, "two lists of columns"),
        ({"template": "u(w)"}, "has a column's name"),
        ({"template": "log10(u)*f(w)"}, "no function 'log10'"),
        ({"template": "f(u)*log(w - 3)"}, "undefined"),
        ({"template": "f(u)", "excluded_variables": "u"}, "take it out of the template"),
        ({"template": "f(u)", "required_variables": "w"}, "lacks the required variable 'w'"),
        ({"template": "f(u)*w**b", "max_size": 3}, "its size is at least"),
        ({"template": "f(u) + w", "decreasing": "w"}, "it may rise as 'w' rises"),
        ({"template": "f(u)", "start_from": "u"}, "leave out start_from"),
    ],
)
def test_contradictions(X, options, words):
    with pytest.raises(PlainfitError, match=words):
        SymbolicRegressor(**options).fit(X, X.u * X.w**2)
