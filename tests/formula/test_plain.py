import pytest

from plainfit import Formula
from plainfit.formula.render import render
from plainfit.formula.sums import effects

PLAIN = [
    "3",
    "-a + 2*b - (c - d)",
    "a/c**2 + log(a)*sqrt(b)",
    "3*sqrt(a*b/c)*d",
    "2*a + 3*max(a, 5) + missing(a) + log(clip(b, 1, 9)) + lookup(c, {'x': 2}, 0)*b",
    "2900*clip(a, 0.2, 3)**1.9*lookup(c, {'x': 2}, 1)*1.02**b*exp(0.3*min(d, 5))",
    "max(exp(0.1*a - sqrt(b) + c), 2)",
    "max(a + b + 2*(city == 'Oslo'), 0)",
    "2**sqrt(a)",
    "log(a/b) + max(a*b, 3)",
    "2*a/(a + 3) + (b - 1)**2*exp(-0.5*c**2)",
    "max(a, a**2) + (1 < b <= 3)*(log(c) > 2)",
]
TANGLED = [
    "a*((city == 'Oslo') + (city == 'Rome')) + missing(b)",
    "a*b/c**2 + d",
    "8.2*exp((fl == 'd') - (kind == 'suv'))",
    "a/lookup(c, {'x': 2}, 1)",
    "lookup(c, {'x': 2}, 1)**2",
    "min(max(a + b, 0), 9)",
    "clip(a + b, 0, 9)",
    "b + log(clip(2*a, 1, 9))",
    "b + exp(min(a, 3))",
    "log(1 + exp(a))",
    "b + max(min(a, 3), 1)",
    "log(a)**0.5",
    "c*(a + b)",
    "2*(a - b)",
    "1/(a + a*b)",
    "max(a, b)",
    "(a > 2*b)",
    "(a < 3 <= b)",
    "sqrt(a + (city == 'Oslo'))",
]


@pytest.mark.parametrize("text", PLAIN + TANGLED)
def test_plain_and_tangled(text):
    assert Formula.parse(text).plain == (text in PLAIN)


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("3", "sum", {}),
        ("2*a", "sum", {"a": "2*a"}),
        ("2*a**1.5", "product", {"a": "a**1.5"}),
        (
            "max(2*a - b - 3*max(a, 5) + a*b - b/a + missing(a) + 7, 0)",
            "sum",
            {"a": "2*a - 3*max(a, 5) + missing(a)", "b": "-b", "ab": "a*b - b/a"},
        ),
        (
            "9*a**2*lookup(c, {'x': 2}, 1)*exp(0.1*a - d)/b",
            "product",
            {"a": "a**2*exp(0.1*a)", "c": "lookup(c, {'x': 2}, 1)", "d": "1/exp(d)", "b": "1/b"},
        ),
    ],
)
def test_effects_are_gathered_by_column(text, kind, expected):
    formula = Formula.parse(text)
    found = effects(formula.tree)
    assert (found[0], {"".join(names): render(node) for names, node in found[1]}) == (
        kind,
        expected,
    )
    assert formula.terms == len(expected)
