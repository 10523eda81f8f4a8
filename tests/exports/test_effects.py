import numpy as np
import pandas as pd

from plainfit import Formula
from plainfit.formula.effects import effect_curves

TABLE = pd.DataFrame(
    {"a": [0.0, 1, 2, 9], "b": [1, 1, 3, 3], "city": ["Oslo", "Bern", "Oslo", "Bern"]}
)


def test_each_curve_averages_over_the_other_variables():
    a, b, city = effect_curves(Formula.parse("a*b + 10*(city == 'Oslo')"), TABLE, points=3)
    assert (a.variable, a.values, a.predictions) == ("a", (0, 4.5, 9), (5, 14, 23))
    assert (b.values, b.predictions) == ((1, 3), (8, 14))
    assert (city.values, city.predictions) == (("Bern", "Oslo"), (8.5, 18.5))


def test_an_undefined_point_is_a_gap_in_the_curve():
    (curve,) = effect_curves(Formula.parse("1/a"), TABLE)
    np.testing.assert_allclose(curve.predictions, [np.nan, 1, 0.5, 1 / 9])


def test_a_constant_has_no_curves():
    assert effect_curves(Formula.parse("3"), TABLE) == []
