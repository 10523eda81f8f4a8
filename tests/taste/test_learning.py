import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import entropy, norm, spearmanr

from plainfit import Formula, Taste
from plainfit.taste import learner
from plainfit.taste.questions import information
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


@pytest.mark.parametrize("user", [size, phi, lambda f: f.size], ids=["size", "phi", "longer"])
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
    assert phi(formula) == pytest.approx(79.1 - 0.2 * 8 - 0.5 * 4 - 3.4 * 3 - 4.5 * 2)


@pytest.mark.parametrize("outcome", [0.5, -0.5, 0.0])
def test_derivatives_match_finite_differences(outcome):
    leads, step = np.linspace(-8, 8, 9), 1e-5
    low, (_, slope, curvature), high = (
        learner.likelihood(leads + shift, np.full(9, outcome)) for shift in (-step, 0, step)
    )
    np.testing.assert_allclose(slope, (high[0] - low[0]) / (2 * step), atol=1e-7)
    np.testing.assert_allclose(curvature, (low[1] - high[1]) / (2 * step), atol=1e-7)


def test_the_posterior_is_near_the_exact_one():
    outcomes = np.array([0.5, 0.5, 0.5, -0.5, 0.0, 0.5] * 3)
    fitted = learner.fit(np.ones((18, 1)), outcomes, np.zeros(1), np.ones(1), np.zeros(1, bool))
    grid = np.linspace(-6, 6, 2001)
    chances = np.exp(learner.likelihood(grid[:, None], outcomes)[0])
    density = norm.pdf(grid) * ((1 - learner.SLIP) * chances + learner.SLIP / 2).prod(axis=1)
    mean = np.average(grid, weights=density)
    assert fitted.mean[0] == pytest.approx(mean, abs=0.08)
    variance = fitted.variance[0] - (fitted.shrink**2).sum()
    assert variance == pytest.approx(np.average((grid - mean) ** 2, weights=density), rel=0.2)


@pytest.mark.parametrize(("lead", "variance"), [(0, 0), (0, 1), (0, 25), (2, 4), (6, 4), (-5, 50)])
def test_information_is_near_its_integral(lead, variance):
    leads = lead + np.sqrt(variance) * norm.ppf(np.linspace(0, 1, 2002)[1:-1])
    first = (1 - learner.SLIP) * expit(leads) + learner.SLIP / 2
    both = np.array([first, 1 - first])
    exact = entropy(both.mean(axis=1), base=2) - entropy(both, base=2).mean()
    assert information(np.array(lead), np.array(variance)) == pytest.approx(exact, abs=0.04)
