"""Lookups, and columns that are clipped."""

import re

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, PlainfitError, PlainfitWarning, SymbolicRegressor
from plainfit.formula import Column
from plainfit.formula.constants import Constants
from plainfit.formula.evaluate import Steps
from plainfit.formula.exports import FORMATS
from plainfit.formula.inputs import leaf_values
from plainfit.formula.outcome import Outcome
from plainfit.formula.ranges import Claim
from plainfit.formula.tree import Equals, Lookup, Variable, call, numbers
from plainfit.taste import Taste

PRICE = "2900*clip(carat, 0.2, 3)**1.9*lookup(clarity, {'IF': 1.8, ('VS1', 'VS2'): 1.4}, 1)"
rng = np.random.default_rng(0)
STONES = pd.DataFrame(
    {"carat": rng.uniform(0.1, 4, 90), "clarity": rng.choice(["IF", "VS1", "VS2", "I1"], 90)}
)


def leaves(frame):
    return lambda leaf: leaf_values(leaf, frame, {})


def test_it_prints_predicts_and_is_saved():
    formula = Formula.parse(PRICE)
    assert (str(formula), formula.size, formula.terms) == (PRICE, 14, 2)
    assert formula.operators == {"*", "power"}
    rows = {"carat": [1, 1, 1, 1, 9], "clarity": ["IF", "VS2", "new", None, "I1"]}
    expected = [5220, 4060, 2900, 2900, 2900 * 3**1.9]
    for each in (formula, formula.simplify(), Formula.from_json(formula.to_json())):
        np.testing.assert_allclose(each.predict(rows), expected)


def test_a_clipped_row_is_still_warned_of():
    formula = Formula(Formula.parse("clip(a, 1, 3)").tree, {"a": Column(2, 1, 3)})
    with pytest.warns(PlainfitWarning, match="outside the training range"):
        assert formula.predict({"a": 9}).tolist() == [3]


def test_numeric_codes_are_levels():
    formula = Formula.parse("lookup(cyl, {4: 1, ('6', 8,): -2,}, 0)")
    assert str(formula) == "lookup(cyl, {'4': 1, ('6', '8'): -2}, 0)"
    assert formula.predict({"cyl": [4.0, 8.0, np.nan, 5.0]}).tolist() == [1, -2, 0, 0]


def test_thousands_of_levels_survive_saving():
    table = tuple(((f"postcode {n}",), n / 8) for n in range(3000))
    formula = Formula.from_json(Formula(Lookup("area", table, -1.0)).to_json())
    assert formula.predict({"area": ["postcode 2999", "none"]}).tolist() == [2999 / 8, -1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lookup(a, {'x': 1, ('y', 'x'): 2}, 0)", "lists 'x' more than once"),
        ("lookup(a, {'x': 1})", "any other level"),
        ("lookup(a, {}, 1)", "a level in quotes"),
        ("lookup(a, {'x': b}, 1)", "a number"),
        ("lookup(2, {'x': 1}, 1)", "the name of one column"),
        ("clip(a, 1)", "three arguments"),
        ("lookup + " + "a*" * 20_000 + "a", "too long"),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_one_is_refused(text, message):
    with pytest.raises(PlainfitError, match=message):
        Formula.parse(text)


def test_slopes_by_its_values_match_finite_differences():
    steps = Steps(Formula.parse(PRICE).tree, leaves(STONES))
    assert steps.numbers.tolist() == [2900, 0.2, 3, 1.9, 1.8, 1.4, 1]
    moved = [steps.run(steps.numbers + step).copy() for step in 1e-7 * np.eye(7)]
    base = steps.run(steps.numbers)
    slopes = steps.slopes([[n] for n in range(7)], len(STONES))
    np.testing.assert_allclose(slopes, (moved - base) / 1e-7, rtol=1e-4, atol=1e-3)


def test_its_values_are_refitted_and_rounded_and_limits_stay():
    start = "clip(carat, 0.25, 3)*lookup(clarity, {'IF': 1, ('VS1', 'VS2'): 1, 'I1': 1}, 1.23456)"
    truth = STONES["clarity"].map({"IF": 1.8, "VS1": 1.4, "VS2": 1.4, "I1": 0.7})
    target = (STONES["carat"].clip(0.25, 3) * truth).to_numpy()
    constants = Constants(Formula.parse(start).tree, leaves(STONES), target, np.ones(len(target)))
    constants.fit(20)
    constants.round()
    assert numbers(constants.tree) == [0.25, 3, 1.8, 1.4, 0.7, 1.23]


def test_a_claim_is_proved_through_limits_and_every_level():
    box, rising = {Variable("carat"): (0.0, 9.0)}, Claim({"carat": 1}, low=0)
    assert rising.holds(Formula.parse(PRICE).tree, box)
    assert not rising.holds(Formula.parse(PRICE.replace("1.4", "-1.4")).tree, box)


def test_limits_cost_a_taste_less_than_min_and_max():
    texts = ["carat**1.9", "clip(carat, 0.2, 3)**1.9", "min(max(carat, 0.2), 3)**1.9", PRICE]
    bare, clipped, spelt, price = Taste(list(STONES)).score([*map(Formula.parse, texts)])
    assert bare > clipped > spelt
    assert clipped > price


def test_a_typed_lookup_is_refitted():
    y = Formula.parse(PRICE).predict(STONES) * rng.normal(1, 0.01, len(STONES))
    model = SymbolicRegressor(max_candidates=200).fit(STONES, y)
    typed = PRICE.replace("2900", "k").replace("1.8", "1.1")
    formula = model.assess(typed, refit=True).formula
    np.testing.assert_allclose(formula.evaluate(STONES), y, rtol=0.06)


def test_its_table_and_limits_are_shown_under_it():
    formula = Formula.parse(PRICE + " + lookup(clarity, {'a, b': -2, 'any other': 3}, 0)")
    assert [formula.shown.text, *formula.shown.lines] == [
        "2900*carat**1.9*f(clarity) + g(clarity)",
        *("f(clarity):", "  1.8  IF", "  1.4  VS1, VS2", "    1  any other"),
        *("g(clarity):", "  -2  'a, b'", "   3  'any other'", "   0  any other"),
        "Inputs are held within limits: carat 0.2 to 3.",
    ]
    for latex in formula.to_latex(), FORMATS["latex"].render(formula):
        assert all(part in latex for part in (r"f(\text{clarity})", "VS1, VS2", "1.4", "[0.2, 3]"))


@pytest.mark.parametrize(("op", "side"), [("max", "at least"), ("min", "at most")])
def test_a_bound_round_many_effects_is_shown_under_them(op, side):
    formula = Formula.parse(f"{op}(a + 2*b - c, 7)")
    assert str(formula.shown.text) == "a + 2*b - c"
    assert formula.shown.lines == [f"The result is held to {side} 7."]
    assert all(side in latex for latex in (formula.to_latex(), FORMATS["latex"].render(formula)))
    assert Formula.parse(short := f"{op}(a - b, 7)").shown.text == short


@pytest.mark.parametrize("text", ["a + clip(a, 1, 2)**2", "clip(a, 1, 2)*clip(a, 1, 3)"])
def test_a_clip_stays_in_sight_if_its_column_is_also_read_otherwise(text):
    shown = Formula.parse(text).shown
    assert (shown.text, shown.lines) == (text, [])


def test_numpy_scalars_are_exported_as_plain_values():
    text, number = np.str_("x"), np.float32(0.25)
    tree = call("+", Lookup("a", (((text,), number),), number), Equals("a", text))
    formula = Formula(tree, outcome=Outcome("y", text, np.str_("z"), number))
    for form in FORMATS.values():
        assert not re.search(r"np\.(str_|float)", form.render(formula))
    assert Formula.from_json(formula.to_json()).predict({"a": "x"}).tolist() == [1.25]


def test_a_template_may_hold_one():
    table = "lookup(clarity, {'IF': 1.8, ('VS1', 'VS2'): 1.4}, 1)"
    y = Formula.parse(f"{table}*2.5*carat").predict(STONES)
    model = SymbolicRegressor(template=f"{table}*f(carat)", max_candidates=300).fit(STONES, y)
    assert table in str(model.formula_)
    np.testing.assert_allclose(model.predict(STONES), y)
