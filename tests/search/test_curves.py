import re
from itertools import product

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, SymbolicRegressor
from plainfit.fitting.reference import fit_reference
from plainfit.formula.tree import Number, map_leaves, without_limits
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.laws.curves import curves
from plainfit.search.pipeline import Pipeline


def measured(law, noise, **columns):
    X = pd.DataFrame(product(*columns.values()), columns=list(columns), dtype=float)
    scatter = np.exp(noise * np.random.default_rng(0).normal(size=len(X)))
    return X, Formula.parse(law).evaluate(X) * scatter


def fitted(X, y, **options):
    return SymbolicRegressor(max_candidates=60_000, **options).fit(X, y)


def curves_of(X, y, **limits):
    problem = build_problem(X, y, SearchSettings(**limits), seed=0)
    return [tree for tree, _ in curves(problem, fit_reference(problem))]


def form(formula):
    return map_leaves(formula.tree, lambda leaf: Number(1.0) if type(leaf) is Number else leaf)


@pytest.mark.parametrize(
    ("law", "x"),
    [
        ("1000/(exp(-0.4*(x - 10)) + 1)", range(25)),
        ("20*(exp(-0.1*x) - exp(-1.2*x))", [0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 24] * 2),
        ("2000*exp(0.04*(x - 1990))", range(1990, 2024)),
    ],
)
def test_a_textbook_curve_is_recommended_in_its_own_form(law, x):
    X, y = measured(law, 0.03, x=x)
    formula, truth = fitted(X, y).formula_, Formula.parse(law)
    assert form(formula) == form(truth)
    beyond = pd.DataFrame({"x": [1.3 * X.x.max() - 0.3 * X.x.min()]})
    assert formula.evaluate(beyond) == pytest.approx(truth.evaluate(beyond), rel=0.2)


def test_years_are_counted_from_a_round_one():
    first, *_ = curves_of(*measured("1.04**(x - 1990)", 0.02, x=range(1991, 2024)))
    assert "exp(" in str(Formula(first)) and "(x - 1990)" in str(Formula(first))


@pytest.mark.parametrize("origin", [0, 1_700_000_000])
def test_a_curve_has_round_constants_wherever_its_column_starts(origin):
    X, y = measured("1/(1 + (5/x)**5)", 0.01, x=np.linspace(1, 10, 40))
    found = curves_of(X + origin, y)
    assert found
    for formula in map(Formula, found):
        assert not re.search(r"\d{13}", str(formula))
        assert not (origin and "power" in formula.operators)


def test_a_shorter_law_is_not_displaced_by_a_curve():
    assert fitted(*measured("2*sqrt(x)", 0.01, x=range(1, 30))).formula_.operators == {"*", "sqrt"}


@pytest.mark.parametrize(
    "limits", [{"operators": "+ - * /"}, {"max_size": 7}, {"max_constants": 2}]
)
def test_curves_keep_to_the_limits(limits):
    settings, (X, y) = SearchSettings(**limits), measured("6*x/(x + 2)", 0.02, x=range(1, 20))
    found = [each.formula for each in Pipeline(build_problem(X, y, settings, seed=0)).candidates]
    bare = (Formula(without_limits(each.tree)) for each in found)
    assert form(Formula.parse("6*x/(x + 2)")) in map(form, bare)
    for formula in found:
        assert not settings.violation(formula)
        assert formula.operators <= {*settings.operators}


def test_no_curve_has_a_pole_between_the_rows():
    X, y = measured("x/(x + 10)", 0.01, x=[*range(-20, -12), *range(-7, 21)] * 3)
    between = pd.DataFrame({"x": np.linspace(-11, -9, 1000)})
    for tree in curves_of(X, y):
        assert np.abs(Formula(tree).evaluate(between)).max() < 20


def test_a_table_that_no_one_column_explains_gets_no_curve():
    X, y = measured("a*b + 30", 0.01, a=range(-4, 5), b=range(-4, 5))
    assert not curves_of(X, y)


def test_no_curve_is_drawn_through_a_factor_at_two_levels():
    X, y = measured("60 + 5*A - 3*B + 2*A*B", 0.013, A=[-1, 1], B=[-1, 1], C=[-1, 1], D=[-1, 1] * 2)
    formula = fitted(X, y).formula_
    assert formula.operators <= {"+", "-", "*"}
    assert formula.evaluate(0 * X[:1]) == pytest.approx(60, abs=0.5)


def test_a_dozen_rows_over_many_decades_are_fitted_by_relative_error():
    X, y = measured("1e-12*exp(20*V)", 0.03, V=np.linspace(0.3, 1.15, 12))
    assert fitted(X, y).predict(X) == pytest.approx(y, rel=0.1)
