"""The proofs never pass what a dense sample refutes, and do pass what people write."""

import numpy as np
import pytest

from plainfit.formula.evaluate import evaluate
from plainfit.formula.operators import OPERATORS
from plainfit.formula.parse import parse
from plainfit.formula.ranges import Claim
from plainfit.formula.tree import Call, Number, Variable

A, B, C = map(Variable, "abc")
BOX = {A: (1.0, 365.0), B: (0.0, 2.0), C: (-1.0, 3.0)}


@pytest.mark.parametrize(
    ("text", "way", "holds"),
    [
        ("a/(a + 5)", 1, True),
        ("(b + 1)*a/(a + 5*b + 20) + c", 1, True),
        ("log(a) - 0.002*a", 1, True),
        ("log(a) - 0.00275*a", 1, False),  # It turns at 363.6.
        ("b*sqrt(a - 1)", 1, True),
        ("c*log(a)", 1, False),
        ("c**2*log(a)", 1, True),
        ("100*a - 0.001*(a > 28)", 1, False),
        ("a + (a > 28) - (a < 7)", 1, True),
        ("-(a > 28)*b", -1, True),
        ("(3 < a <= 9)", 1, False),
        ("a + (a == 7)", 1, False),
        ("(a == 365) - (a == 1)", 1, True),
        ("1/(a - 100)", -1, False),
        ("a + 1/c", 1, False),
        ("sin(a/240)", 1, True),
        ("sin(a/230)", 1, False),
        ("max(a, 100) - 2*max(a, 100.001) + 2*max(a, 100.002)", 1, False),
        ("b*a**-0.3", -1, True),
        ("a*((kind == 'x') - 0.5)", 1, False),
    ],
)
def test_directions(text, way, holds):
    assert Claim({"a": way}).holds(parse(text), BOX) == holds


@pytest.mark.parametrize(
    ("text", "holds"),
    [("a/(a + 5)", True), ("b*(2 - b)/1.1", True), ("b*(2 - b)*1.01", False), ("0.5", True)],
)
def test_bounds(text, holds):
    assert Claim({}, -0.01, 1).holds(parse(text), BOX) == holds


def test_no_random_tree_is_proved_wrongly():
    rng, names = np.random.default_rng(0), list(OPERATORS)

    def grow(depth):
        if not depth or rng.random() < 0.15:
            return [A, A, B, C, Number(float(rng.choice([-2, -1, 0.5, 2, 3, 40])))][rng.integers(5)]
        op = names[rng.integers(len(names))]
        return Call(op, tuple(grow(depth - 1) for _ in range(OPERATORS[op].arity)))

    points = {leaf: rng.choice([*np.linspace(*ends, 41), 2], 4000) for leaf, ends in BOX.items()}
    later, proved = points | {A: rng.uniform(points[A], 365)}, 0
    for tree in (grow(3) for _ in range(300)):
        if Claim({"a": 1}, -3, 400).holds(tree, BOX):
            before, after = (evaluate(tree, rows.get, 4000) for rows in (points, later))
            assert np.all((after >= before - 1e-9) & (before >= -3) & (before <= 400)), tree
            proved += 1
    assert proved > 50
