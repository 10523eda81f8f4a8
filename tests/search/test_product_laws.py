"""Laws whose factors a search by trial does not reach, and the poles that come with them."""

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, SymbolicRegressor
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.evolution.search import Search
from plainfit.search.laws.seeds import simplest_law
from plainfit.search.pipeline import Pipeline

OPERATORS = "+ - * / square cube sqrt exp log sin cos"


def measured(law, noise=0.02, rows=400, seed=0):
    """The columns span two orders of magnitude, but for the angles u and v."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({name: 10 ** rng.uniform(-1, 1, rows) for name in ("a", "b", "c", "idle")})
    X[["u", "v"]] = rng.uniform(0, 6, (rows, 2))
    formula = Formula.parse(law)
    X = X[[*formula.variables, "idle"]]
    return X, formula.evaluate(X) * (1 + noise * rng.normal(size=rows))


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize(
    "law",
    [
        "3*a/(b**2 - c**2)",
        "a*b**2/(b - 2*c)**2",
        "a**2/(1 + 0.8*cos(u - v))",
        "a/sqrt(b**2 + 5*c**2)",
    ],
)
def test_a_law_is_found_at_once(law, noise):
    model = SymbolicRegressor(operators=OPERATORS, max_candidates=5000).fit(*measured(law, noise))
    new, truth = measured(law, noise=0, seed=1)
    assert np.mean(np.abs(model.formula_.evaluate(new) / truth - 1) < 0.01) > 0.95
    assert model.formula_.size <= Formula.parse(law).size + 4
    assert "idle" not in model.formula_.variables
    assert model.loss_ == "relative" or not noise


def test_a_law_with_a_pole_outlives_a_checkpoint():
    problem = build_problem(
        *measured("3*a/(b**2 - c**2)", 0), SearchSettings(loss="relative"), seed=0
    )
    space = Pipeline(problem).space
    search = Search.restore(space, Search(space, seed=0).checkpoint())
    assert min(member.error for member in search.members()) < 1e-12


@pytest.mark.parametrize("rows", [12, 30, 400])
@pytest.mark.parametrize("seed", range(4))
def test_noise_vouches_for_no_pole(rows, seed):
    X, y = measured("a*b/c", noise=0.02, rows=rows, seed=seed)
    shuffled = np.random.default_rng(seed).permutation(y)
    for each in (y, shuffled):
        problem = build_problem(X, each, SearchSettings(), seed=0)
        assert not list(simplest_law(problem, Pipeline(problem).laws))
