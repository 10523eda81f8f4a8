import numpy as np
import pytest
from scipy.stats import spearmanr

from plainfit import Formula, Taste
from plainfit.taste.simulated import choice, particular, phi, random_sums, size

VARIABLES = ["a", "b", "c", "d", "e", "f"]


def taught(user, seed, *, answers=20, wrong_at=(), **options):
    """The taste, and formulas that it was not asked about."""
    formulas = random_sums(300, VARIABLES, np.random.default_rng(seed))
    taste = Taste(VARIABLES, random_state=seed, **options)
    for number in range(answers):
        pair = taste.ask(formulas[:100])
        taste.tell(*pair, choice(user, *(pair[::-1] if number in wrong_at else pair)))
    return taste, formulas[100:]


def agreement(user, **options):
    runs = (taught(user, seed, **options) for seed in range(5))
    return np.mean([spearmanr(t.score(fresh), list(map(user, fresh)))[0] for t, fresh in runs])


@pytest.mark.parametrize("thing", ["log", "/", "square", "c"])
@pytest.mark.parametrize("liking", [-30, 30])
def test_one_strong_feeling_is_learned_in_twenty_answers(thing, liking):
    for seed in range(3):
        taste, fresh = taught(particular(thing, liking), seed)
        has = np.array([thing in (*f.operators, *f.variables) for f in fresh])
        scores = taste.score(fresh)
        assert np.mean(np.subtract.outer(scores[has], scores[~has]) * liking > 0) > 0.85


@pytest.mark.parametrize("user", [size, phi], ids=["size", "phi"])
def test_a_whole_order_is_learned_even_against_the_prior(user):
    assert agreement(user) > 0.95


def test_slips_are_outweighed():
    assert agreement(phi, answers=30, wrong_at=(3, 12)) > 0.9


def test_chosen_questions_teach_more_than_random_ones():
    assert 1 - agreement(phi) < 0.7 * (1 - agreement(phi, question_rule="random"))


def test_ties_draw_scores_together():
    short, long = "a + 1", "log(a) + sqrt(b)*c"
    taste = Taste()
    before = np.ptp(taste.score([short, long]))
    for _ in range(5):
        taste.tell(short, long, "tie")
    assert np.ptp(taste.score([short, long])) < before / 3


def test_questions_avoid_pairs_of_giants():
    taste, fresh = taught(phi, seed=0)
    giant = np.quantile([formula.size for formula in fresh], 0.9)
    assert all(min(first.size, second.size) < giant for first, second, _ in taste.answers)
    twins = [Formula.parse(f"{max(fresh, key=lambda f: f.size)} + {name}") for name in VARIABLES]
    assert not set(taste.ask([*twins, *fresh[:5]])) <= set(twins)


def test_phi_by_hand():
    # Size 8; 4 operations, of which 3 are non-arithmetic and 2 are nested.
    formula = Formula.parse("log(max(a, 2)) + b**3")
    assert phi(formula) == pytest.approx(79.1 - 0.2 * 7 - 0.5 * 4 - 3.4 * 3 - 4.5 * 2)
