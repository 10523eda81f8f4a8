import pandas as pd
import pytest

from benchmarks.merging import merged
from plainfit import Formula


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("129.78 - 0.11*sqrt(0.87*a)", 6),
        ("7.62*log(10.9*a) - 6.51", 6),
        ("0.01*exp(0.905*a)**2 + 0.1", 8),
        ("0.64*min(0.14*a, 2.19*b) + 14.97", 9),
        ("0.64*min(-0.14*a, 2.19*b) + 14.97", 9),
        ("1.12*(0.07*a + min(0.63*b, 27.97)) - 5.03", 11),
        ("0.97*exp(0.17*a - 2.74*b - 2.55) + 0.06", 12),
        ("0.3*(0.7*a + 0.9*b)**2 + 1", 11),
    ],
)
def test_a_peers_formula_gets_shorter_and_keeps_its_values(text, size):
    rows, formula = pd.DataFrame({"a": [1, 2, 30], "b": [50, 0.1, 1]}), Formula.parse(text)
    assert merged(formula).size == size
    assert merged(formula).evaluate(rows) == pytest.approx(formula.evaluate(rows))
