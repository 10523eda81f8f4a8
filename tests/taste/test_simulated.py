import numpy as np
import pytest

from plainfit import Formula, PlainfitError
from plainfit.formula.phi import phi
from plainfit.taste.primitives import as_tree, placed
from plainfit.taste.random_trees import random_formulas
from plainfit.taste.simulated import USERS, choice, footrule, simulated_user

VARIABLES = ["a", "b", "c"]
TREES = random_formulas(400, VARIABLES, np.random.default_rng(0))
PAIRS = list(zip(TREES[::2], TREES[1::2], strict=True))


def scores(kind, *texts):
    return simulated_user(kind, VARIABLES, 0).score(map(Formula.parse, texts))


def strays(user):
    return [user.answer(*pair) != choice(user, *pair) for pair in PAIRS]


def test_random_trees_keep_to_the_depth_and_survive_as_text():
    assert max(level for f in TREES for _, level, _ in placed(as_tree(f.tree))) == 4
    assert all(as_tree(Formula.parse(str(f)).tree) == as_tree(f.tree) for f in TREES)


def test_phi_and_size_by_hand():
    # 7 nodes; 4 operations, of which 3 are non-arithmetic and 2 are nested.
    text = "log(max(a, 2)) + b**3"
    assert phi(Formula.parse(text)) == pytest.approx(79.1 - 0.2 * 7 - 0.5 * 4 - 3.4 * 3 - 4.5 * 2)
    assert scores("size", text) == -7


@pytest.mark.parametrize(
    ("kind", "minds_side", "minds_level"), [("W", 0, 0), ("LW", 0, 1), ("NW", 1, 1)]
)
def test_what_the_weighted_users_tell_apart(kind, minds_side, minds_level):
    base, mirrored, moved = scores(kind, "log(a) + b", "b + log(a)", "log(a + b)")
    assert (abs(base - mirrored) > 1e-9, abs(base - moved) > 1e-9) == (minds_side, minds_level)


@pytest.mark.parametrize("kind", USERS)
def test_a_user_depends_only_on_its_seed(kind):
    one, two = (simulated_user(kind, VARIABLES, 4) for _ in range(2))
    assert one.score(TREES[:20]).tolist() == two.score(TREES[:20][::-1]).tolist()[::-1]
    assert np.ptp(one.score(TREES[:20])) > 0


def test_answers_stray_from_the_true_score_as_described():
    assert not any(strays(simulated_user("W", VARIABLES, 0)))
    assert 0.12 < np.mean(strays(simulated_user("W", VARIABLES, 0, wrong=0.2))) < 0.28
    drifting = [strays(simulated_user("drifts", VARIABLES, seed)) for seed in range(5)]
    assert np.any(drifting, axis=0)[:10].any()
    assert not np.any(drifting, axis=0)[10:].any()
    assert simulated_user("favours left", VARIABLES, 0).answer(TREES[0], TREES[0]) == "first"


def test_footrule():
    assert footrule([1, 2, 3], [10, 20, 30]) == 0
    assert footrule([3, 2, 1], [10, 20, 30]) == pytest.approx(3 * 4 / 9)
    assert footrule([2, 1, 3], [10, 10, 30]) == 0
    assert footrule(*np.random.default_rng(0).random((2, 2000))) == pytest.approx(1, abs=0.05)


def test_unknown_users_and_shares_are_refused():
    with pytest.raises(PlainfitError, match="choose among size, phi"):
        simulated_user("expert", VARIABLES, 0)
    with pytest.raises(PlainfitError, match="from 0 to 1"):
        simulated_user("W", VARIABLES, 0, wrong=10)
