import numpy as np
import pytest

from plainfit import Formula, SymbolicRegressor
from plainfit.fitting.reference import fit_reference
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.additive.models import additive_models
from plainfit.search.analysis import analyse
from plainfit.search.evolution.checkpoint import Checkpoint
from plainfit.search.evolution.encoding import decode, encode
from plainfit.search.evolution.engine import ValidatedSearch
from plainfit.search.evolution.kernel.layout import COLUMN, LOG, MAX
from plainfit.search.evolution.rewriting import rewrites, stand_ins
from tests.support.tables import made_from


@pytest.fixture(scope="module")
def table():
    X, y = made_from("6*log(a) + 0.9*b", noise=0.5, idle=["d"])
    return X.assign(twin=X["a"] + np.random.default_rng(1).normal(0, 0.05, len(X))), y


@pytest.fixture(scope="module")
def analysis(table):
    return analyse(*table, SearchSettings(), seed=0)


@pytest.fixture(scope="module")
def archive(analysis):
    search = ValidatedSearch(analysis, seed=0)
    for _ in range(3):
        search.advance()
    while search.vary():
        search = ValidatedSearch(analysis, seed=None, checkpoint=search.checkpoint())
    return search.checkpoint()


def rewritten(space, text, code):
    leaves = space.leaves
    program = encode(Formula.parse(text).tree, leaves)
    found = rewrites(program, {code}, stand_ins(space.data, {code}))
    return [Formula(decode(each, leaves)) for each in found if each]


def test_a_rewrite_swaps_the_unwanted_part_and_keeps_the_rest(analysis):
    space = analysis.pipeline.space
    without_log = rewritten(space, "2*log(a) + 3*b", LOG)
    assert all("b" in each.variables for each in without_log)
    assert {each.operators - {"+", "*"} for each in without_log} >= {
        frozenset(names) for names in ([], ["sqrt"], ["square"], ["/"])
    }
    assert ("a",) in [each.variables for each in rewritten(space, "2*max(a, 3)", MAX)]
    without_a = rewritten(space, "2*log(a)", COLUMN + analysis.problem.variables.index("a"))
    assert without_a[0].variables == ("twin",)
    assert not any("a" in each.variables for each in without_a)


@pytest.mark.parametrize("hated", ["log", "a", "b"])
def test_a_complete_archive_suits_a_taste_with_no_more_search(analysis, archive, hated):
    def minds(formula):
        return hated in (*formula.operators, *formula.variables)

    search = ValidatedSearch(analysis, seed=1)
    search.adopt([archive])
    front = search.front(lambda formulas: ([-f.size - 50 * minds(f) for f in formulas], 0))
    best = max(entry.train_r2 for entry in front.entries)
    without = max(entry.train_r2 for entry in front.entries if not minds(entry.formula))
    assert without > best - (0.2 if hated == "b" else 0.01)
    assert len(Checkpoint.from_bytes(archive).reserve) > 20


def test_finds_add_up_and_reach_another_search(analysis, archive):
    finds = ValidatedSearch(analysis, seed=None, checkpoint=archive).finds(b"")
    more = ValidatedSearch(analysis, seed=5).finds(finds)
    assert len(Checkpoint.from_bytes(more).reserve) >= len(Checkpoint.from_bytes(finds).reserve)
    search = ValidatedSearch(analysis, seed=1)
    alone = len(search.population(1000))
    search.adopt([more])
    assert len(search.population(1000)) > alone + 10


def test_a_personal_search_begins_as_the_search_by_size_does(table):
    def progress_of(**asking):
        counts = []
        model = SymbolicRegressor(max_candidates=400_000, n_questions=6)
        model.fit(*table, progress=lambda now: counts.append(now.candidates), **asking)
        return list(dict.fromkeys(filter(None, counts)))  # The first questions precede any step.

    assert progress_of(chooser=lambda a, b: "first")[:3] == progress_of()[:3]


def test_a_plain_sum_bends_a_year_without_terms_that_cancel():
    X, _ = made_from("a + b")
    rng = np.random.default_rng(0)
    X["year"] = rng.integers(1990, 2020, len(X)).astype(float)
    y = 0.05 * (X["year"] - 2002) ** 2 + X["a"] + rng.normal(0, 0.5, len(X))
    problem = build_problem(X, y, SearchSettings(), seed=0)
    longest = problem.formula(
        list(additive_models(problem, fit_reference(problem), False))[-1].tree
    )
    assert problem.score(longest).train_r2 > 0.95
    assert abs(longest.evaluate(X.assign(year=2005.0)).mean()) < 100
    assert "(year - 200" in str(longest)
