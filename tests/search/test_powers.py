import pytest

from plainfit import Formula
from plainfit.formula.operators import operation
from plainfit.formula.tree import Call, walk
from tests.support.tables import fitted, made_from


@pytest.mark.parametrize(
    "law", ["1.8*a**0.3*b**(-0.55)", "2.5*b*a**(1/3)", "3*a**1.7 + 4", "7/(a**2.6 + 9)"]
)
def test_a_power_law_is_printed_as_such(law):
    assert str(fitted(*made_from(law, idle=["z"]), 100_000).formula_) == law


def test_no_exponent_is_fitted_unless_power_is_chosen():
    X, y = made_from("1.8*a**0.3*b**(-0.55)")
    model = fitted(X, y, operators="+ - * / square sqrt log exp")
    assert not any("power" in formula.operators for formula in model.front_["formula"])


def test_only_what_is_positive_is_raised():
    X, y = made_from("a**0.7*b**1.3", noise=0.01)
    X["a"] -= 1.02
    trees = [formula.tree for formula in fitted(X, y).front_["formula"]]
    calls = [node for tree in trees for node in walk(tree) if isinstance(node, Call)]
    bases = [Formula(node.args[0]) for node in calls if operation(node)[0] == "power"]
    assert bases
    assert all(base.evaluate(X).min() > 0 for base in bases)


def test_a_noisy_line_gets_no_exponent():
    model = fitted(*made_from("2*a - 3*b + 1", rows=80, noise=2.0, idle=["z"]))
    assert model.formula_.operators <= set("+-*")
