"""A typed formula's constants, fitted with no start given."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from plainfit import Formula, PlainfitError, SymbolicClassifier
from plainfit.errors import DoubtWarning
from plainfit.formula.card import read_card
from plainfit.tables import split_target
from tests.support.tables import fitted, made_from, patients


def model_of(law, x, noise=0.0, **settings):
    X = pd.DataFrame({"x": np.asarray(x, float)})
    y = Formula.parse(law).evaluate(X)
    return fitted(X, y + noise * np.random.default_rng(0).normal(size=len(y)), 1, **settings)


@pytest.mark.parametrize(
    ("form", "law", "x"),
    [
        ("a*exp(b*x)", "7*exp(0.11*(x - 1950))", range(1950, 2000)),
        ("a*b**x", "7*1.04**x", range(60)),
        ("a/(1 + ((x - m)/w)**2) + c", "3/(1 + ((x - 5000020)/4)**2) + 1", 5e6 + np.arange(200)),
        ("a*exp(-k*x)*cos(w*x + p)", "2*exp(-0.3*x)*cos(47*x + 1)", np.linspace(0, 8, 900)),
        ("a*sin(2*pi*x/p) + b*sin(2*pi*x/q)", "sin(0.9*x) + 0.4*sin(0.07*x)", range(300)),
        ("a*exp(b/(x + c))", "0.01*exp(5000/(x + 300))", range(40, 140, 5)),
        ("lo + (hi - lo)/(1 + (k/x)**n)", "2 + 9/(1 + (3e-8/x)**1.7)", np.logspace(-10, -5, 25)),
        ("a*sqrt(x - c)", "2*sqrt(x - 99.9)", range(100, 130)),
        ("a*max(x, k) + b*(x > s)", "2*max(x, 130) + 50*(x > 170)", range(100, 200)),
    ],
)
def test_the_right_form_fits_exact_rows(form, law, x):
    assert model_of(law, x).assess(form).train_r2 > 1 - 1e-7


def test_named_constants_and_their_standard_errors_are_scipys():
    X, y = made_from("12*s/(1.5 + s)", rows=40, noise=0.1)
    entry = fitted(X, y, 1).assess("Vmax*s/(Km + s)")
    best, covariance = curve_fit(lambda s, top, half: top * s / (half + s), X["s"], y)
    values, errors = zip(*entry.constants.values(), strict=True)
    assert list(entry.constants) == ["Vmax", "Km"]
    assert values == pytest.approx(best, rel=0.01)
    assert errors == pytest.approx(np.sqrt(covariance.diagonal()), rel=0.01)
    assert re.match(r"Vmax = 1[\d.]+ ± 0\.\d+, Km = ", entry.notes[0])


def test_constants_that_the_rows_cannot_tell_apart_have_no_error():
    entry = model_of("6*x + 1", range(30), 0.1).assess("a*b*x + c")
    assert [np.isnan(each.error) for each in entry.constants.values()] == [True, True, False]
    assert "no standard error for a or b" in entry.notes[0]


def test_a_likely_slip_is_warned_of():
    model = fitted(*made_from("2*weight + age"), 1)
    with pytest.warns(DoubtWarning, match="'wieght' is no column.*Did you mean 'weight'"):
        model.assess("a*wieght + age")
    with pytest.warns(DoubtWarning, match="uses no column"):
        model.assess("a*mass + b")
    with pytest.raises(PlainfitError, match="no column 'town'"):
        model.assess("a*(town == 'York')")


@pytest.mark.parametrize("digits", [1, 2, 3])
@pytest.mark.parametrize(
    ("form", "law", "x"),
    [
        ("a*exp(-(x - m)**2/(2*s**2))", "8*exp(-(x - 1.5)**2/10.58)", np.linspace(-9, 9, 40)),
        ("a*log(x - c)", "2*log(x - 9.9996)", 10 + np.geomspace(1e-4, 30, 30)),
        ("a/(1 + exp(b - c*x))**(1/d)", "700/(1 + exp(5.3 - 0.76*x))**0.78", range(1, 16)),
    ],
)
def test_rounding_keeps_to_the_digits_and_leaves_the_formula_defined(form, law, x, digits):
    entry = model_of(law, x, digits=digits).assess(form)
    numbers = re.findall(r"\d+\.?\d*", re.sub(r"e-?\d+", "", str(entry.formula)))
    assert max(len(number.replace(".", "").strip("0")) for number in numbers) <= digits
    assert entry.train_r2 > 0.5


def test_pi_is_no_constant():
    entry = model_of("4 - 2*cos(2*3.14159265*x/7)", range(60)).assess("c + a*cos(2*pi*x/p)")
    assert {name: each.value for name, each in entry.constants.items()} == {"c": 4, "a": -2, "p": 7}


@pytest.mark.parametrize(
    "card",
    [
        "(age > 55) + 4*(smoker == 1) + (thal == 'fixed')",
        "10*(smoker == 0) + 20*(40 < age <= 55)",
        "-(pulse >= 70) + (smoker > 0)",
    ],
)
def test_a_refit_changes_a_cards_points_and_never_its_conditions(card):
    model = SymbolicClassifier(points=True, max_candidates=1).fit(*patients(400))
    typed, refitted = model.assess(card), model.assess(card, refit=True)
    before, after = (read_card(entry.formula.tree) for entry in (typed, refitted))
    assert {condition for _, condition in after} == {condition for _, condition in before}
    assert refitted.formula.is_card and refitted.train_auc >= typed.train_auc
    assert refitted.train_r2 > typed.train_r2


def test_a_refit_leaves_the_level_that_a_formula_tests():
    model = model_of("5*(x == 2) + 3*x", np.arange(60) % 4)
    assert str(model.assess("2*(x == 2) + 2*x", refit=True).formula) == "3*x + 5*(x == 2)"


@pytest.mark.parametrize("name", ["depth", "y"])
def test_a_column_that_is_no_input_is_not_taken_for_a_constant(name):
    X, y = split_target(pd.concat(made_from("2*x + depth"), axis=1), "y", ["x"])
    with pytest.raises(PlainfitError, match=f"'{name}' is not among the inputs"):
        fitted(X, y, 1).assess(f"a*x + {name}")
    for given in ({"start_from": [f"x + {name}"]}, {"template": f"f(x) + {name}"}):
        with pytest.raises(PlainfitError, match=f"'{name}' is not among the inputs"):
            fitted(X, y, 1, **given)
    assert fitted(X, y, 1, template=f"{name}(x)").formula_


def test_notes_on_the_recommended_formula_are_said_of_no_other():
    model = fitted(*made_from("2*x", noise=0.1), 1, units={"x": "s", "y": "m"})
    assert any("recommended" in note for note in model.describe().caveats)
    assert not any("recommended" in note for note in model.describe("a*x**2").caveats)
