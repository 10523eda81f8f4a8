import numpy as np
import pytest

from plainfit import Formula
from plainfit.errors import PlainfitError
from plainfit.formula.tree import Call, walk
from plainfit.problem.building import build_problem
from plainfit.problem.losses import Loss
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import analyse
from plainfit.search.evolution.checkpoint import FORMAT_VERSION, Checkpoint
from plainfit.search.evolution.engine import ValidatedSearch
from plainfit.search.evolution.search import Search
from plainfit.search.evolution.space import Space
from tests.support.tables import made_from

EVERY_OPERATOR = "+ - * / square cube power sqrt log exp abs sin cos tanh max min >"


@pytest.fixture(scope="module")
def analysis():
    X, y = made_from("3*log(a)*b + 4/c + max(b, 3)*c", noise=0.3, idle=["d"])
    X["twin"] = X["a"] + np.random.default_rng(1).normal(0, 0.02, len(X))
    return analyse(X, y, SearchSettings(EVERY_OPERATOR), seed=0)


@pytest.fixture(scope="module")
def checkpoint(analysis):
    search = ValidatedSearch(analysis, seed=0)
    for _ in range(8):
        search.advance()
    return search.checkpoint()


def restored(analysis, checkpoint, seed=None):
    return ValidatedSearch(analysis, seed=seed, checkpoint=checkpoint)


def judged_by(judge, version=0):
    return lambda formulas: ([judge(formula) for formula in formulas], version)


def steered(analysis, checkpoint, judge):
    search, scorer = restored(analysis, checkpoint, seed=1), judged_by(judge)
    for _ in range(5):
        search.steer(scorer)
        search.advance()
    return search.front(scorer)


def test_the_kernel_agrees_with_the_formula(analysis, checkpoint):
    space = analysis.pipeline.space
    members = Search.restore(space, Checkpoint.from_bytes(checkpoint)).members()
    assert len(members) > 200
    for member in members:
        formula = Formula(member.individual.tree)
        error = 1 - Loss().score(space.sample, space.problem.predict(formula, space.sample))
        # A step in a function of a column has its edge on a row, which rounding may move past.
        edged = any(
            isinstance(n, Call) and n.op == ">" and Call in map(type, n.args)
            for n in walk(formula.tree)
        )
        assert error == pytest.approx(member.error, rel=0.1 if edged else 1e-4), formula
        assert formula.size <= member.size + 1  # a leading minus may print as an operator


def test_a_checkpoint_restores_the_front_and_the_future(analysis, checkpoint):
    first, second = (restored(analysis, checkpoint) for _ in range(2))
    assert first.candidates > 50_000
    assert first.front().entries[-1].train_r2 > 0.99
    for search in first, second:
        search.advance()
    assert first.front() == second.front()


def test_a_newer_checkpoint_is_refused(analysis, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("plainfit.search.evolution.checkpoint.FORMAT_VERSION", FORMAT_VERSION + 1)
        newer = ValidatedSearch(analysis, seed=0).checkpoint()
    with pytest.raises(PlainfitError, match="newer Plainfit"):
        restored(analysis, newer)


def test_questions_come_from_distinct_formulas_that_predict_something(analysis, checkpoint):
    search = restored(analysis, checkpoint)
    population, finalists = search.population(60), search.finalists()
    assert len(set(population)) == 60
    assert min(analysis.problem.score(formula).train_r2 for formula in population) > -0.01
    assert np.ptp([analysis.problem.score(formula).train_r2 for formula in finalists]) < 0.03
    assert len(finalists) > 5


@pytest.mark.parametrize("hated", ["log", "max", "a"])
def test_a_taste_changes_what_is_found(analysis, checkpoint, hated):
    def has_it(formula):
        return hated in {*formula.operators, *formula.variables}

    def least_error_without(front):
        return min(1 - e.train_r2 for e in front.entries if not has_it(e.formula))

    usual = restored(analysis, checkpoint).front()
    front = steered(analysis, checkpoint, lambda formula: -formula.size - 500 * has_it(formula))
    entry = front.entries[front.recommended]
    assert has_it(usual.entries[usual.recommended].formula)
    assert least_error_without(front) < min(0.03, least_error_without(usual))
    assert entry.validation_r2 > 0.97
    assert not has_it(entry.formula)


def test_the_cautious_score_picks_among_accurate_formulas(analysis, checkpoint):
    search = restored(analysis, checkpoint)
    plain = search.front()
    usual, hopeless = plain.entries[plain.recommended], plain.entries[1]
    others = judged_by(lambda formula: -formula.size - 1000 * (formula == usual.formula))
    only = judged_by(lambda formula: -formula.size + 1000 * (formula == hopeless.formula))
    for judge in others, only:
        careful = search.front(judged_by(lambda formula: -formula.size), judge)
        picked = careful.entries[careful.recommended]
        assert all(entry.readability == -entry.size for entry in careful.entries)
        assert (picked.formula == usual.formula) == (judge is only)
        assert picked.train_r2 > usual.train_r2 - 0.01 > hopeless.train_r2


def test_a_new_taste_wakes_a_stalled_search():
    search = Search(
        Space(build_problem(*made_from("2*a", rows=30), SearchSettings(max_size=5), seed=0)), seed=0
    )
    search.steer(judged_by(lambda formula: -formula.size))
    while not search.stalled:
        search.advance(0.01)
    search.steer(judged_by(lambda formula: -formula.size))
    assert search.stalled
    search.steer(judged_by(lambda formula: -formula.size, version=1))
    assert not search.stalled
