import numpy as np
import pytest

from plainfit import Formula, PlainfitError, Taste
from plainfit.taste import QUESTION_RULES
from plainfit.taste.random_trees import random_formulas

VARIABLES = ["a", "b", "c"]
TREES = random_formulas(60, VARIABLES, np.random.default_rng(0))
any_rule = pytest.mark.parametrize("rule", QUESTION_RULES)


@any_rule
def test_formulas_that_differ_only_in_constants_are_not_compared(rule):
    with pytest.raises(PlainfitError, match="constants"):
        Taste(question_rule=rule).ask(["2*a + 1", "3.5*a - 7", "4 - 2*a"])


@any_rule
def test_a_pair_does_not_come_back_with_new_constants(rule):
    taste = Taste(question_rule=rule)
    taste.tell("2*a + 1", "3*log(a) + 1", "first")
    with pytest.raises(PlainfitError, match="Every pair"):
        taste.ask(["2.1*a + 1", "3.3*log(a) + 0.9"])


def test_powers_levels_and_signs_of_variables_are_not_constants():
    for pair in (["a**2", "a**3"], ["(a == 'x')", "(a == 'y')"], ["a + b", "a - b"]):
        assert set(map(str, Taste().ask(pair))) == set(pair)


@any_rule
def test_what_is_too_wide_is_not_asked(rule):
    long_sum = " + ".join(f"1.5*column_{at}" for at in range(15))
    wide_fraction = "(first_long_name + second_long_name + third_long_name)/a"
    taste, pool = Taste(question_rule=rule), [long_sum, wide_fraction, "a", "a*b", "log(a)"]
    for _ in range(3):
        pair = taste.ask(pool)
        assert set(map(str, pair)) <= set(pool[2:])
        taste.tell(*pair, "first")
    with pytest.raises(PlainfitError, match="Every pair"):
        taste.ask(pool)


def test_if_nothing_fits_the_narrowest_are_asked():
    names = ["n" * length for length in (50, 55, 60, 300)]
    assert names[-1] not in map(str, Taste().ask(names))


def test_the_random_rule_shows_no_formula_twice():
    taste = Taste(question_rule="random")
    for _ in range(28):
        taste.tell(*taste.ask(TREES), "first")
    assert len({formula for answer in taste.answers for formula in answer[:2]}) == 56


def test_the_uncertainty_rule_asks_about_the_two_least_certain():
    taste = Taste(VARIABLES, preset="paper", question_rule="uncertainty")
    uncertainty = taste.score(TREES) - taste.score(TREES, cautious=True)
    assert set(taste.ask(TREES)) == {TREES[at] for at in np.argsort(uncertainty)[-2:]}


@any_rule
@pytest.mark.parametrize("pool", [[], [Formula.parse("a")]])
def test_too_few_formulas_are_refused(rule, pool):
    with pytest.raises(PlainfitError, match="two different formulas"):
        Taste(question_rule=rule).ask(pool)
