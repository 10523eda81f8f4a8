import numpy as np
import pytest

from plainfit import Formula
from plainfit.formula.constants import Constants, constant_places
from plainfit.formula.simplify import simplify

X = np.linspace(1, 30, 60)


def rounded(exponent, noise=0.0, digits=None, places=None):
    target = 2 * X**exponent
    target += noise * target.std() * np.random.default_rng(0).normal(size=len(X))
    start = Formula.parse(f"2.1*x**{exponent + 0.013}").tree
    constants = Constants(start, lambda _: X, target, np.ones(len(X)), places)
    constants.fit(30)
    constants.round(digits)
    return str(Formula(simplify(constants.tree)))


@pytest.mark.parametrize(
    ("exponent", "text"),
    [
        (1 / 3, "2*x**(1/3)"),
        (-2 / 3, "2*x**(-2/3)"),
        (1.5, "2*x**1.5"),
        (0.75, "2*x**0.75"),
        (2, "2*x**2"),
        (-1, "2/x"),
        (0.3, "2*x**0.3"),
        (0.334, "2*x**0.334"),
        (-0.55, "2*x**(-0.55)"),
    ],
)
def test_exact_rows_keep_their_exponent(exponent, text):
    assert rounded(exponent) == text
    assert str(Formula(simplify(Formula.parse(text).tree))) == text


@pytest.mark.parametrize(("exponent", "ending"), [(1, "*x"), (1.5, "**1.5"), (2 / 3, "**(2/3)")])
def test_noise_does_not_hide_a_simple_exponent(exponent, ending):
    assert rounded(exponent, noise=0.1).endswith(ending)


def test_a_named_exponent_keeps_its_best_value():
    assert rounded(1.45, noise=0.1).endswith("**1.5")
    assert not rounded(1.45, noise=0.1, places=[[0], [1]]).endswith("**1.5")


def test_digits_hold_for_exponents():
    assert rounded(0.75, digits=1).endswith(("**0.7", "**0.8"))


@pytest.mark.parametrize(
    ("text", "constants", "name"),
    [
        ("x**0.3", 1, "power"),
        ("x**1.5", 0, "power"),
        ("x**(1/3)", 0, "power"),
        ("x**(-1)", 0, "power"),
        ("x**4", 0, "square"),
    ],
)
def test_only_a_fitted_exponent_is_a_constant(text, constants, name):
    formula = Formula.parse(text)
    assert (len(constant_places(formula.tree)), formula.operators) == (constants, {name})


@pytest.mark.parametrize(
    ("text", "simpler"),
    [
        ("a/exp(-2*b)", "a*exp(2*b)"),
        ("3/exp(2*b)", "3*exp(-2*b)"),
        ("a/exp(b)", "a/exp(b)"),  # A minus would lengthen it.
        ("2*a**0.5*b**(-0.5)*c**0.5", "2*sqrt(a*c/b)"),
        ("a/(sqrt(b)*sqrt(c))", "a/sqrt(b*c)"),
    ],
)
def test_exponentials_and_roots_are_written_as_people_write_them(text, simpler):
    assert str(Formula(simplify(Formula.parse(text).tree))) == simpler
