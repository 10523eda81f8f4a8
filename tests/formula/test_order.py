import pytest

from plainfit import Formula
from plainfit.formula.order import unordered


def same(one, other, **options):
    first, second = (unordered(Formula.parse(text).tree, **options) for text in (one, other))
    return first == second


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a + b + c", "c + (b + a)"),
        ("-2*a + b", "b - 2*a"),
        ("-a*c + b", "b - c*a"),
        ("-a + b", "b - a"),
        ("a*b/c", "b/c*a"),
        ("max(a, 2) + log(a*b + 1)", "log(1 + b*a) + max(2, a)"),
        ("min(a + b, c)**3/(a*b)", "min(c, b + a)**3/(b*a)"),
    ],
)
def test_the_order_of_arguments_does_not_count(one, other):
    assert same(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a - b", "b - a"),
        ("a/b", "b/a"),
        ("a + a + b", "a + b + b"),
        ("a**2", "a**3"),
        ("(a > b)", "(b > a)"),
        ("max(a, b)", "min(a, b)"),
        ("a*(b + c)", "a*b + c"),
    ],
)
def test_anything_else_does(one, other):
    assert not same(one, other)
    assert not same(one, other, numbers=False)


def test_constants_count_unless_they_are_left_out():
    for one, other in ("2*a + 1", "3*a + 1"), ("2*a + 1", "1 - 2*a"), ("max(a, 1)", "max(-1, a)"):
        assert not same(one, other)
        assert same(one, other, numbers=False)
