import pytest

from plainfit import Formula

PLAIN = [
    "3",
    "-a + 2*b - (c - d)",
    "a*b/c**2 + log(a)*sqrt(b)",
    "log(a/b) + max(a*b, 3)",
    "2*a/(a + 3) + (b - 1)**2*exp(-0.5*c**2)",
    "max(a, a**2) + (1 < b <= 3)*(log(c) > 2)",
    "a*((city == 'Oslo') + (city == 'Rome')) + missing(b)",
]
TANGLED = [
    "log(1 + exp(a))",
    "b + max(min(a, 3), 1)",
    "log(a)**0.5",
    "2**sqrt(a)",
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
