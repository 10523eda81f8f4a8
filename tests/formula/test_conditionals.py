"""Formulas whose text is a Python conditional: trees and rule lists."""

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, PlainfitError, SymbolicRegressor
from plainfit.formula.ranges import Claim
from plainfit.formula.tree import Variable
from plainfit.taste import Taste

RULES = "0.8 if age > 55 and smoker == 'yes' else 0.3 if region in ('N', 'E') else 0.1"
TREE = "(3 if region not in ('N', 'E') else 2) if age > 55 else 1 if smoker != 'no' else 0"
rng = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "age": rng.integers(20, 90, 80),
        "smoker": rng.choice(["yes", "no"], 80),
        "region": rng.choice([*"NESW"], 80),
    }
)


@pytest.mark.parametrize(
    ("text", "form", "size", "terms"),
    [
        (RULES, "rules", 16, 2),
        (TREE, "tree", 17, 4),
        ("1 if age > 55 else 0", "tree", 6, 2),
        ("1 if age > 55 or not 20 < age <= 30 and smoker == 'no' else 0", "rules", 17, 1),
        ("1 if (age > 55 or age in (30, 31)) and region == 'N' else 0", "rules", 15, 1),
        ("1 if (age > 55) + (smoker == 'yes') >= 2 else 0", "rules", 12, 1),
        ("2*(age if age > 55 else 0) + (region in ('N', 'E'))", "formula", 13, 2),
        ("2*(age > 55) + (age > 70)", "card", 9, 2),
    ],
)
def test_it_means_what_python_would(text, form, size, terms, tmp_path):
    formula = Formula.parse(text)
    assert (str(formula), formula.form, formula.size, formula.terms) == (text, form, size, terms)
    function = {}
    exec(f"def f(age, smoker, region): return {text}", function)  # noqa: S102
    expected = [function["f"](**row) for row in PEOPLE.to_dict("records")]
    for each in (formula, formula.simplify(), Formula.from_json(formula.to_json())):
        assert each.predict(PEOPLE).tolist() == expected
    assert np.isfinite(Taste(list(PEOPLE)).score([formula])).all()


def test_only_the_branch_that_is_taken_must_be_defined():
    table = {"a": [-1, 1, np.nan]}
    for text, expected in {
        "log(a) if a > 0 else 5": [5, 0, np.nan],
        "7 if missing(a) else a": [-1, 1, 7],
        "(a > 0 and log(a) < 1)": [0, 1, np.nan],
        "1 if log(a) > 0 else 2": [np.nan, 2, np.nan],
    }.items():
        np.testing.assert_array_equal(Formula.parse(text).evaluate(table), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 if a > 2", "needs else"),
        ("1 if a in 'x' else 0", "a column and its values"),
        ("a not b", "needs in"),
        ("1 if a else " * 300 + "0", "too long"),
        ("not " * 4000 + "a", "too long"),
        ("max(1, " * 400, "too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_one_is_refused(text, message):
    with pytest.raises(PlainfitError, match=message):
        Formula.parse(text)


def test_a_direction_is_proved_across_its_jumps():
    box = {Variable("age"): (20.0, 90.0)}
    for text in RULES, TREE:
        assert Claim({"age": 1}, low=0).holds(Formula.parse(text).tree, box)
        assert not Claim({"age": -1}).holds(Formula.parse(text).tree, box)
    assert not Claim({"age": 1}).holds(Formula.parse(RULES.replace("0.8", "0.2")).tree, box)


def test_its_named_values_are_fitted():
    y = Formula.parse(RULES).predict(PEOPLE)
    model = SymbolicRegressor(max_candidates=200).fit(PEOPLE, y)
    found = model.assess(RULES.replace("0.8", "p").replace("0.3", "q")).formula
    assert str(found) == RULES
    assert model.describe(found).formula.form == "rules"
