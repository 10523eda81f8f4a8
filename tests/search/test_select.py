"""The rule that chooses a model, on candidates that were never fitted."""

from dataclasses import replace
from itertools import permutations

import pytest

from plainfit import Formula
from plainfit.selection.select import (
    LONGEST_TANGLE,
    MOST_FOR_TASTE,
    SYMBOL_PRICE,
    TANGLE_PRICE,
    Candidate,
    most_accurate_like,
    select,
)


def candidate(error, size, optimism=0.0, plain=True, personal=False):
    formula = Formula.parse(f"{error}*a + {size}*b + {optimism}")
    return Candidate(formula, error, optimism, size, plain, personal)


@pytest.mark.parametrize(("gain", "longer"), [(0.9, False), (1.1, True)])
def test_each_symbol_must_gain_its_price(gain, longer):
    pair = [candidate(0.3, 5), candidate(0.3 - gain * 10 * SYMBOL_PRICE, 15)]
    assert select(pair) is pair[longer]


@pytest.mark.parametrize(
    ("kind", "near", "clear"), [("product", 0.398, 0.39), ("evolved", 0.39, 0.37)]
)
def test_a_product_or_an_evolved_formula_must_clearly_beat_a_sum(kind, near, clear):
    for error in near, clear:
        rival = replace(candidate(error, 9), **{kind: True})
        assert (select([rival, candidate(0.4, 9)]) is rival) == (error == clear)


def test_a_gain_that_chance_explains_is_not_bought():
    honest, lucky = candidate(0.5, 9, optimism=0.01), candidate(0.45, 9, optimism=0.08)
    assert select([lucky, honest]) is honest


def test_a_larger_penalty_never_gives_a_longer_model():
    path = [candidate(0.2 + 0.8 / size, size, optimism=size / 1000) for size in range(1, 40, 4)]
    sizes = [select(path, penalty).size for penalty in (1, 2, 4, 16, 256)]
    assert sizes == sorted(sizes, reverse=True) and sizes[0] > sizes[2] > sizes[-1] == 1


def test_a_large_penalty_does_not_favour_the_model_with_the_least_error():
    simple, overfitted = candidate(0.4, 5, optimism=0.01), candidate(0.1, 17, optimism=0.0035)
    assert select([simple, overfitted]) is overfitted
    assert select([simple, overfitted], penalty=256) is simple


def test_the_order_of_the_candidates_does_not_matter():
    four = [candidate(1.0, 1), candidate(0.4, 5), candidate(0.3, 9), candidate(0.2999, 21)]
    assert {select(order) for order in permutations(four)} == {four[2]}


@pytest.mark.parametrize(
    ("gain", "size", "wins"), [(0.5, 9, False), (2, 9, True), (8, LONGEST_TANGLE + 1, False)]
)
def test_a_tangled_model_must_be_short_and_clearly_better(gain, size, wins):
    pair = [candidate(0.4, 9), candidate(0.4 - gain * TANGLE_PRICE, size, plain=False)]
    assert select(pair) is pair[wins]


def test_a_law_wins_however_tangled_and_no_approximation_displaces_it():
    law = candidate(1e-12, LONGEST_TANGLE + 5, plain=False)
    assert select([candidate(1e-4, 5), law]) is law


def test_of_two_exact_fits_the_shorter_wins():
    short = candidate(1e-10, 5)
    assert select([candidate(1e-20, 9), short]) is short


@pytest.mark.parametrize(("cost", "granted"), [(0.5, True), (1.5, False)])
def test_a_taste_may_cost_only_so_much(cost, granted):
    usual, liked = candidate(0.3, 9), candidate(0.3 + cost * MOST_FOR_TASTE, 9, personal=True)
    difficulty = {usual.formula: 1000.0, liked.formula: 9.0}
    assert select([usual, liked], difficulty=difficulty) is (liked if granted else usual)


def test_what_was_proposed_for_a_taste_is_not_chosen_without_one():
    usual, personal = candidate(0.3, 9), candidate(0.2, 9, personal=True)
    assert select([usual, personal]) is usual
    assert select([personal]) is personal


def test_a_models_stand_in_is_no_larger_and_no_more_tangled():
    small, tangled, large = candidate(0.5, 5), candidate(0.3, 7, plain=False), candidate(0.1, 13)
    others = [small, tangled, large]
    assert most_accurate_like(others, candidate(0.0, 9), 1.0) is small
    assert most_accurate_like(others, candidate(0.0, 9, plain=False), 1.0) is tangled
    assert most_accurate_like(others, candidate(0.0, 1), 1.0) is small
