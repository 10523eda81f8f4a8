import pytest

from plainfit import Formula
from plainfit.search.front import Entry, _recommend, shortness

FORMULAS = [Formula.parse(text) for text in ("a", "a + b", "a + b + c")]


def entries(*scores):
    return [Entry(f, f.size, -f.size, *pair) for f, pair in zip(FORMULAS, scores, strict=True)]


@pytest.mark.parametrize(
    ("train", "validation", "expected"),
    [(0.797, 0.785, 1), (0.79, 0.785, 2), (0.797, 0.775, 2), (0.7, 0.795, 1)],
)
def test_a_clearer_formula_is_recommended_if_it_fits_as_well(train, validation, expected):
    assert _recommend(entries((0.5, 0.5), (train, validation), (0.8, 0.8)), shortness) == expected


def test_an_approximation_does_not_displace_an_exact_law():
    assert _recommend(entries((0.5, 0.5), (0.9999, 0.9999), (1.0, 1.0)), shortness) == 2
