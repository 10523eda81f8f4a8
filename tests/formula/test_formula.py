import pickle

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, PlainfitError, PlainfitWarning
from plainfit.formula import Column
from plainfit.formula.parse import MAX_BRACKETS, MAX_DEPTH, MAX_LENGTH

pytestmark = pytest.mark.filterwarnings("error")

TABLE = pd.DataFrame({"b": [3, 4], "city": ["Oslo", None], "a": [2.0, 1.0]})


@pytest.mark.parametrize(
    ("typed", "printed", "size"),
    [
        (" -2.50 * a+1 ", "-2.5*a + 1", 5),
        ("a^2", "a**2", 3),
        ("square(a) + cube(b)", "a**2 + b**3", 7),
        ("max(a,3)", "max(a, 3)", 3),
        ("ln(a)", "log(a)", 2),
        ("a>3", "(a > 3)", 3),
        ('a == "x"', "(a == 'x')", 3),
        ("1<a<=3", "(1 < a <= 3)", 5),
        ("missing(`a`)", "missing(a)", 2),
        ("((a) - (b - c)) - (d*e)", "a - (b - c) - d*e", 9),
        ("a/(b*c)", "a/(b*c)", 5),
        ("a*-b", "a*(-b)", 4),
        ("+a", "a", 1),
        ("1e-7 + 1200000000 + .5", "1e-7 + 1.2e9 + 0.5", 5),
        ("`floor area` + `it``s` + lambda + größe", "`floor area` + `it``s` + `lambda` + größe", 7),
    ],
)
def test_printing_and_size(typed, printed, size):
    formula = Formula.parse(typed)
    assert (str(formula), formula.size) == (printed, size)
    assert formula == Formula.parse(printed)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a + b*2", [8, 9]),
        ("a - b - 1", [-2, -4]),
        ("12/a/b", [2, 3]),
        ("-a**2", [-4, -1]),
        ("-2**2", [-4, -4]),
        ("a**b**2", [512, 1]),
        ("a**-1", [0.5, 1]),
        ("(a + 2 > b)", [1, 0]),
        ("(1 < a <= 2)", [1, 0]),
        ("3*(city == 'Oslo') + missing(city)", [3, 1]),
        ("7", [7, 7]),
    ],
)
def test_predictions(text, values):
    assert Formula.parse(text).predict(TABLE).tolist() == values


def test_one_row_or_a_mapping_of_columns_predicts_too():
    formula = Formula.parse("a*b")
    assert formula.predict({"a": 2, "b": 3}).tolist() == [6]
    assert formula.predict(TABLE.iloc[1]).tolist() == [4]
    assert formula.predict({"a": [1, 2], "b": [3, 4]}).tolist() == [3, 8]


@pytest.mark.parametrize("text", ["log(a - 1)", "1/(1/(a - 1))", "max(sqrt(a - 2), 0)"])
def test_an_undefined_row_is_empty_and_told(text):
    with pytest.warns(PlainfitWarning, match=r"1 of 2 rows is left empty.*row 2"):
        assert np.isnan(Formula.parse(text).predict(TABLE)).tolist() == [False, True]


def test_gaps_are_filled_and_rows_beyond_training_are_told():
    formula = Formula(Formula.parse("2*a + missing(a)").tree, {"a": Column(3.0, 0.0, 5.0)})
    assert formula.predict({"a": [np.nan, 1]}).tolist() == [7, 2]
    with pytest.warns(PlainfitWarning, match="outside the training range of 'a'"):
        assert formula.predict({"a": 6}).tolist() == [12]
    assert pickle.loads(pickle.dumps(formula)).fills == {"a": 3}  # noqa: S301


def test_variables_and_latex():
    formula = Formula.parse("b/sqrt(a) + b**2")
    assert formula.variables == ("b", "a")
    assert formula.to_latex() == r"\frac{\text{b}}{\sqrt{\text{a}}} + \text{b}^{2}"


@pytest.mark.parametrize(
    ("text", "table", "message"),
    [
        ("cty", TABLE, "did you mean 'city'"),
        ("2*city", TABLE, "must hold numbers, but holds 'Oslo'"),
        ("a", TABLE.set_axis(["a", "b", "a"], axis=1), "2 columns are named 'a'"),
        ("a", np.ones((2, 2)), "matched by name"),
    ],
)
def test_a_table_that_does_not_suit_is_explained(text, table, message):
    with pytest.raises(PlainfitError, match=message):
        Formula.parse(text).predict(table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "is empty"),
        (None, "as text"),
        ("2*(a", "ends where it needs an operator or a closing bracket"),
        ("2a", "'a' at character 2 where it needs an operator"),
        ("a +* b", r"'\*' at character 4"),
        ("a.b", "back ticks"),
        ("1 < a < 3", r"write a range as \(1 < a <= 3\)"),
        ("sinh(a)", "no function 'sinh'"),
        ("max(a)", "two arguments, not 1"),
        ("missing(2*a)", "name of one column"),
        ("1e999", "a smaller number"),
        ("__import__('os')", "no function '__import__'"),
        # Fuzzing found these four.
        ("`a\ud800`", "not text"),
        ("-" * 30 + "a", f"{MAX_BRACKETS} levels"),
        ("+".join(["(" + "+".join("a" * 90) + ")"] * 100), f"{MAX_LENGTH:,} characters"),
        ("'" + "\\'" * 9000, "at character 1 "),
        ("1" * (MAX_LENGTH + 1), f"{MAX_LENGTH:,} characters"),
        ("(" * 9000 + "a" + ")" * 9000, f"{MAX_BRACKETS} levels"),
        ("-" * 9000 + "a", f"{MAX_BRACKETS} levels"),
        ("a" + "**a" * 6000, f"{MAX_BRACKETS} levels"),
        ("a" + "+a" * 9000, f"{MAX_DEPTH} operations"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_text_that_is_no_formula_is_explained(text, message):
    with pytest.raises(PlainfitError, match=message):
        Formula.parse(text)
