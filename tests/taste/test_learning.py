import numpy as np
import pytest
from scipy.stats import norm

from plainfit import Formula, Taste
from plainfit.formula.phi import phi
from plainfit.formula.tree import call
from plainfit.taste import learner
from plainfit.taste.random_trees import random_formulas
from plainfit.taste.simulated import choice, footrule, simulated_user
from tests.taste.material import particular, random_sums

VARIABLES = ["a", "b", "c", "d", "e", "f"]


def taught(user, seed, *, answers=20, wrong_at=(), **options):
    """The taste, and formulas that it was not asked about."""
    formulas = random_sums(300, VARIABLES, np.random.default_rng(seed))
    taste = Taste(VARIABLES, random_state=seed, **options)
    for number in range(answers):
        pair = taste.ask(formulas[:100])
        taste.tell(*pair, choice(user, *(pair[::-1] if number in wrong_at else pair)))
    return taste, formulas[100:]


def error(user, **options):
    runs = (taught(user, seed, **options) for seed in range(4))
    return np.mean([footrule(t.score(fresh), list(map(user, fresh))) for t, fresh in runs])


@pytest.mark.parametrize("thing", ["log", "/", "square", "c"])
def test_one_strong_dislike_is_learned_in_twenty_answers(thing):
    for seed in range(2):
        taste, fresh = taught(particular(thing, -30), seed)
        has = np.array([thing in (*f.operators, *f.variables) for f in fresh])
        scores = taste.score(fresh)
        assert np.mean(np.subtract.outer(scores[has], scores[~has]) < 0) > 0.9


def test_a_liking_is_learned():
    taste, _ = taught(particular("log", 30), seed=0)
    liked, plain = taste.score(["2*a + 3*log(b*c) + 1", "2*a + 3*b + 1"])
    assert liked > plain


@pytest.mark.parametrize(
    "kind", ["hates two", "likes logs", "nesting", "few variables", "drifts", "favours left"]
)
def test_fifteen_answers_correct_a_wrong_prior(kind):
    before, after = [], []
    for seed in range(3):
        formulas = random_formulas(300, VARIABLES, np.random.default_rng(seed))
        user, taste = simulated_user(kind, VARIABLES, seed), Taste(random_state=seed)
        truth = user.score(formulas[200:])
        before.append(footrule(taste.score(formulas[200:]), truth))
        for _ in range(15):
            pair = taste.ask(formulas[:200])
            taste.tell(*pair, user.answer(*pair))
        after.append(footrule(taste.score(formulas[200:]), truth))
    assert sum(after) < 0.7 * sum(before)


@pytest.mark.parametrize("cautious", [False, True])
@pytest.mark.parametrize(
    "user",
    [lambda f: f.size, lambda f: len(f.variables), particular("log", 30), particular("c", 30), phi],
    ids=["longer", "more variables", "log", "c", "phi"],
)
def test_adding_a_term_never_raises_readability(user, cautious):
    taste, fresh = taught(user, seed=1)
    bases = [*fresh[:30], *random_formulas(30, VARIABLES, np.random.default_rng(0))]
    before = taste.score(bases, cautious=cautious)
    for text in ["1", "c", "log(c)", "-2*log(log(new))", "a/b", "(c == 'x')"]:
        term = Formula.parse(text).tree
        for op, side in ("+", 1), ("-", 1), ("+", -1):
            grown = [Formula(call(op, *(base.tree, term)[::side])) for base in bases]
            assert (taste.score(grown, cautious=cautious) < before).all()


def test_with_no_answers_short_and_flat_is_best():
    ordered = [
        "2*a + 1",
        "2*a + 3*b + 1",
        "2*log(a) + 3*b + 1",
        "2*log(exp(a/b) + 1.2345) + 3*b + 1",
    ]
    assert (np.diff(Taste().score(ordered)) < 0).all()


def test_with_no_answers_a_longer_sum_beats_what_real_people_found_hard():
    for hard in "sin(a) + b", "a**0.7 + b", "a/b + c":
        assert np.diff(Taste().score([hard, "a + b*c + 2"])) > 0


def test_a_few_answers_overrule_what_real_people_found_hard():
    taste, _ = taught(lambda formula: -formula.size, seed=0, answers=10)
    assert np.diff(taste.score(["sin(a) + b", "a + b*c + 2"])) < 0


def test_digits_width_and_stacked_fractions_count_at_equal_size():
    for easier, harder in [
        ("1.5*a", "1.5273*a"),
        ("2*a", "2*a_very_long_column_name"),
        ("a/b*(c/d)", "a/b/(c/d)"),
    ]:
        assert np.diff(Taste().score([easier, harder])) < 0


def test_what_is_known_of_operators_carries_to_another_table():
    taste = Taste.from_json(taught(particular("/", -30), seed=0)[0].to_json())
    pair = ["2*rooms/area + 1", "2*rooms*area + 3*log(age) + 1"]
    assert np.diff(Taste().score(pair)) < 0 < np.diff(taste.score(pair))


def test_caution_marks_down_what_no_answer_showed():
    taste, _ = taught(phi, seed=0)
    known, unknown = taste.score(["a*b", "a*new"]) - taste.score(["a*b", "a*new"], cautious=True)
    assert unknown > known > 0


def test_slips_are_outweighed():
    assert error(phi, answers=30, wrong_at=(3, 12)) < 0.2


def test_chosen_questions_teach_more_than_random_ones():
    assert error(phi) < 0.8 * error(phi, question_rule="random")


def test_always_pressing_one_side_teaches_little():
    taste, pair = Taste(), ["log(a) + b*c", "a + b"]
    for first, second in np.reshape(random_sums(40, VARIABLES, np.random.default_rng(0)), (20, 2)):
        taste.tell(first, second, "first")
    assert np.diff(taste.score(pair)) > 0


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


@pytest.mark.parametrize("width", [1, 30], ids=["over costs", "over answers"])
def test_the_posterior_is_near_the_exact_one(width):
    outcomes = np.array([1, 1, 1, -1, 0, 1] * 3, float)
    # However many equal features share it, their summed cost has a standard normal prior.
    prior = learner.Mixture(
        np.ones((1, width)), np.zeros((1, width)), np.full((1, width), 1 / width)
    )
    fitted = learner.fit(np.ones((18, width)), outcomes, prior)
    grid = np.linspace(-6, 6, 2001)[:, None]
    first, second = norm.cdf(grid - learner.TIE), norm.cdf(-grid - learner.TIE)
    meant = np.where(outcomes == 0, 1 - first - second, np.where(outcomes > 0, first, second))
    density = norm.pdf(grid[:, 0]) * (meant + 0.085 * np.where(outcomes, 1, 0.1)).prod(axis=1)
    mean = np.average(grid[:, 0], weights=density)
    assert fitted.mean.sum() == pytest.approx(mean, abs=0.06)
    exact = np.average((grid[:, 0] - mean) ** 2, weights=density)
    assert fitted.variances(np.ones((1, width)))[0] == pytest.approx(exact, rel=0.3)


def test_contradictions_and_repeats_leave_finite_scores():
    taste = Taste()
    for number in range(240):
        taste.tell(
            "a + log(b)",
            "a" if number % 7 else "a + log(b)",
            ["first", "second", "tie"][number % 3],
        )
    assert np.isfinite(taste.score(["a", "log(b)"], cautious=True)).all()
