import json
import random
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from plainfit import Formula, PlainfitError
from plainfit.problem.building import build_problem
from plainfit.search.analysis import analyse
from plainfit.search.paper.breeder import to_genes
from plainfit.search.paper.engine import PaperSearch
from plainfit.search.paper.scaling import Scaling
from plainfit.search.paper.settings import OPERATORS, paper_settings
from plainfit.selection.pareto import at_percentile, closest_accuracy


def advanced(search, generations, scorer=None):
    search.steer(scorer)
    for _ in range(generations):
        search.advance()
    return search


def genes(text):
    return to_genes(Formula.parse(text).tree)


@pytest.fixture(scope="module")
def finished(analysis):
    return advanced(PaperSearch(analysis, seed=0), 50)


def test_it_runs_with_the_published_settings(problem, analysis, finished):
    assert (finished.stalled, finished.generation, finished.candidates) == (True, 50, 51 * 200)
    assert len(problem.source.rows(problem.holdout)) == 36
    first = PaperSearch(analysis, seed=0)
    assert not first.stalled
    for population in first.population(), finished.population():
        assert len(set(population)) == 200
        assert max(to_genes(bare.tree).height for bare in population) <= 4
    assert set().union(*(bare.operators for bare in first.population())) == set(OPERATORS)
    values = [gene.value for f in first.population() for gene in to_genes(f.tree) if not gene.arity]
    constants = [leaf.value for leaf in values if hasattr(leaf, "value")]
    assert -5 <= min(constants) < -4 < 4 < max(constants) <= 5


def test_the_front_trades_readability_for_accuracy_and_finds_the_pattern(finished):
    entries = finished.front().entries
    assert np.all(np.diff([entry.readability for entry in entries]) < 0)
    assert np.all(np.diff([entry.train_r2 for entry in entries]) > 0)
    assert [e.readability for e in entries] == [-len(to_genes(e.bare.tree)) for e in entries]
    assert entries[-1].validation_r2 > 0.9


def test_the_text_of_each_formula_is_what_was_scored(flats, problem, finished):
    X, y = flats
    for entry in finished.front().entries:
        predicted = Formula.from_json(entry.formula.to_json()).evaluate(X)
        for rows, r2 in (
            (problem.source.rows(problem.train), entry.train_r2),
            (
                problem.source.rows(problem.holdout),
                entry.validation_r2,
            ),
        ):
            assert r2_score(y[rows], predicted[rows]) == pytest.approx(r2)


def test_every_random_tree_is_spelled_out_with_the_accuracy_that_it_competed_on(problem, analysis):
    scaling = Scaling(problem)
    for bare in PaperSearch(analysis, seed=1).population():
        tree = to_genes(bare.tree)
        spelled = problem.score(scaling.formula(tree))
        assert spelled.train_r2 == pytest.approx(scaling.behaviour(tree).score, abs=1e-6), bare


@pytest.mark.parametrize(
    ("bare", "by_hand", "protected"),
    [
        ("a/b", lambda a, b: np.sign(b) * a / np.maximum(abs(b), 1e-9), True),
        ("a/(b + 4.01)", lambda a, b: a / (b + 4.01), False),
        ("log(a) - b**3", lambda a, b: np.log(abs(a) + 1e-9) - b**3, True),
    ],
)
def test_scaling_and_protection_are_the_papers(bare, by_hand, protected):
    X = pd.DataFrame({"a": np.arange(21.0) * 3, "b": np.arange(21.0) * 8 % 21 + 100})
    y = 7 * by_hand((X["a"] - 30) / 30, (X["b"] - 110) / 10) + 2
    formula = Scaling(build_problem(X, y, paper_settings(validation_fraction=0), seed=0)).formula(
        genes(bare)
    )
    assert formula.evaluate(X) == pytest.approx(y.to_numpy())
    assert str(formula).startswith("7*") and ("1e-9" in str(formula)) == protected


def test_trees_that_predict_the_same_count_as_one(problem):
    scaling = Scaling(problem)
    same, rounded, other = (
        scaling.behaviour(genes(text)).fingerprint
        for text in ("age + 0.3 + lifts", "lifts + age + 0.1 + 0.2", "age + 0.31 + lifts")
    )
    assert same == rounded != other


def test_the_scorer_decides_what_is_found(analysis):
    def against(name):
        return lambda trees: ([-100 * (name in f.variables) - f.size for f in trees], 7)

    def share_with(name, scorer):
        search = advanced(PaperSearch(analysis, seed=0), 8, scorer)
        assert search.taste_version == 7
        return np.mean([name in bare.variables for bare in search.population()])

    assert share_with("age", against("age")) < share_with("age", against("lifts"))


def test_runs_in_threads_are_independent_of_each_other_and_of_global_random(analysis):
    def run(seed, meddle=False):
        def scorer(trees):
            if meddle:
                random.seed()
            return [-tree.size for tree in trees], 0

        return advanced(PaperSearch(analysis, seed=seed), 3, scorer).checkpoint()

    before = random.getstate()
    alone = [run(0), run(1)]
    assert random.getstate() == before and alone[0] != alone[1]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(run, [0, 1, 0, 1], [True] * 4)) == alone * 2


@pytest.mark.parametrize("generation", [0, 2])
def test_a_restored_search_goes_on_as_if_unbroken(analysis, generation):
    search = advanced(PaperSearch(analysis, seed=3), generation)
    restored = PaperSearch.restore(analysis, search.checkpoint())
    assert advanced(restored, 2).checkpoint() == advanced(search, 2).checkpoint()
    assert restored.front() == search.front()


def test_a_failed_scorer_changes_nothing(analysis):
    search = advanced(PaperSearch(analysis, seed=0), 1)
    before = search.checkpoint()
    with pytest.raises(PlainfitError, match="finite"):
        advanced(search, 1, lambda trees: ([np.nan] * len(trees), 1))
    assert search.checkpoint() == before


def test_a_newer_checkpoint_is_refused(analysis, finished):
    newer = json.dumps(json.loads(finished.checkpoint()) | {"version": 99}).encode()
    with pytest.raises(PlainfitError, match="upgrade"):
        PaperSearch.restore(analysis, newer)


@pytest.mark.parametrize(
    ("column", "y"),
    [
        (np.ones(30), np.arange(30.0)),
        (np.arange(30.0), np.full(30, 2.5)),
        (10.0 ** (np.arange(30) ** 3 / 250), np.arange(30.0)),
        (np.array([1.0]), np.array([4.0])),
    ],
)
def test_a_degenerate_table_still_gives_a_front(column, y):
    X = pd.DataFrame({"a": column})
    search = advanced(PaperSearch(analyse(X, y, paper_settings(), seed=0), seed=0), 2)
    best = search.front().entries[-1]
    assert best.train_r2 > -1e-6 and np.isfinite(best.formula.evaluate(X)).all()


@pytest.mark.parametrize(
    ("chosen", "reason"),
    [
        ({"max_size": 15}, "depth"),
        ({"digits": 2}, "option digits"),
        ({"required_variables": ["age"]}, "cannot force"),
        ({"operators": "+ sin"}, "leave out sin"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused(chosen, reason):
    with pytest.raises(PlainfitError, match=reason):
        paper_settings(**chosen)


def test_picks_from_a_front():
    front = SimpleNamespace(entries=[SimpleNamespace(train_r2=r2 / 8) for r2 in range(9)])
    picked = [at_percentile(front, tau).train_r2 * 8 for tau in (0, 5, 25, 50, 100)]
    assert picked == [8, 8, 6, 4, 0]
    assert [closest_accuracy(front, r2).train_r2 * 8 for r2 in (-1, 3 / 16, 0.6, 2)] == [0, 1, 5, 8]
    with pytest.raises(PlainfitError, match="0 to 100"):
        at_percentile(front, 101)
