"""What holds for every formula. The examples are the same in every run."""

import ast

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from plainfit import Formula, PlainfitError
from plainfit.formula.operators import FUNCTIONS, OPERATOR_NAMES, OPERATORS
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Call, Equals, Lookup, Missing, Number, Variable, walk

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(rng.normal(0.5, 2, (40, 2)), columns=["a", "b"])
TABLE["kind"] = rng.choice(["x", "y", None], 40)
FLAGS = st.sampled_from([Equals("kind", "x"), Equals("kind", "y"), Missing("kind")])
FLAGS |= st.just(Lookup("kind", ((("x",), -1.5), (("y",), 2.0)), 0.5))
NUMBERS = st.sampled_from([0.0, 1.0, -1.0, 2.0, 3.0, -2.0, 0.5, 0.1, -7.25]).map(Number)
POWERS = st.sampled_from([2.0, 3.0, -1.0, -2.0, 0.0, 0.5]).map(Number)
SIGNS = {"Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "Pow": "**", "Eq": "=="}
SIGNS |= {"Gt": ">", "GtE": ">=", "Lt": "<", "LtE": "<="}
TOKENS = [*OPERATORS, *FUNCTIONS, *"((()))'\"`\\, ^=.e-ab019", "missing(", "1e308", "'x'", "`a b`"]


def trees(leaves):
    def calls(inner):
        def of(op):
            args = (inner, POWERS | inner) if op == "**" else [inner] * OPERATORS[op].arity
            return st.tuples(*args).map(lambda args: Call(op, args))

        return st.sampled_from([*"+-*/" * 4, *OPERATORS]).flatmap(of)

    return calls(st.recursive(leaves, calls, max_leaves=6))


ANY_LEAF = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False).map(Number),
    st.builds(Variable, st.text(max_size=4) | st.sampled_from(["log", "e5", "if", "ﬁ", "missing"])),
    st.builds(Equals, st.text(max_size=3), st.text(max_size=4)),
    st.builds(Missing, st.text(max_size=3)),
    st.lists(st.text(max_size=3), min_size=3, max_size=3, unique=True).map(
        lambda t: Lookup(t[0], (((t[0],), -1.5), ((t[1], t[2]), 2e-9)), -3.0)
    ),
)
NUMERIC_LEAF = st.sampled_from("aab").map(Variable) | NUMBERS


@seeded
@given(trees(ANY_LEAF))
def test_what_is_printed_parses_back_to_the_same_tree(tree):
    assert Formula.parse(str(Formula(tree))).tree == tree


@seeded
@given(st.lists(st.sampled_from(TOKENS), max_size=12).map("".join) | st.text(max_size=12))
def test_any_text_is_refused_plainly_or_survives_saving(text):
    try:
        formula = Formula.parse(text)
    except PlainfitError as error:
        assert str(error).endswith(".")
    else:
        assert Formula.from_json(formula.to_json()).tree == formula.tree


@seeded
@given(trees(NUMERIC_LEAF))
def test_the_printed_text_means_the_same_in_python(tree):
    formula = Formula(tree)
    values = formula.evaluate(TABLE)
    read_by_python = Formula(from_python(ast.parse(str(formula), mode="eval").body))
    np.testing.assert_array_equal(read_by_python.evaluate(TABLE), values)


def from_python(node):
    match node:
        case ast.Constant(value):
            return Number(float(value))
        case ast.Name(name):
            return Variable(name)
        case ast.UnaryOp(ast.USub(), operand):
            op, args = "neg", [operand]
        case ast.UnaryOp(ast.Not(), operand):
            op, args = "not", [operand]
        case ast.BoolOp(word, args):
            op = type(word).__name__.lower()
        case ast.IfExp(test, body, other):
            op, args = "if", [test, body, other]
        case ast.Compare(left, [ast.NotEq()], right):
            op, args = "not", [ast.Compare(left, [ast.Eq()], right)]
        case ast.Compare(left, [ast.In()], [ast.Tuple(items)]):
            op, args = "or", [ast.Compare(left, [ast.Eq()], [item]) for item in items]
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            op, args = SIGNS[type(sign).__name__], [left, right]
        case ast.Compare(low, [ast.Lt(), ast.LtE()], rest):
            op, args = "between", [low, *rest]
        case ast.Call(ast.Name(op), args):
            pass
    return Call(op, tuple(map(from_python, args)))


@settings(seeded, max_examples=400)
@given(trees(NUMERIC_LEAF | FLAGS), st.sampled_from([OPERATOR_NAMES, ("+", "*"), ("square", "/")]))
def test_simplifying_never_changes_a_prediction_or_adds_to_the_size(tree, operators):
    before, after = Formula(tree), Formula(simplify(tree, operators))
    assert after.size <= before.size
    steps = np.array([Formula(node).evaluate(TABLE) for node in walk(tree)])
    # Rounding swamps a sine of something huge, whichever way that is written.
    rows = (np.abs(steps) < 1e6).all(axis=0)
    np.testing.assert_allclose(
        after.evaluate(TABLE)[rows], steps[0][rows], 1e-7, 1e-8, err_msg=f"{before} -> {after}"
    )
