import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, SymbolicRegressor, Taste
from plainfit.problem.settings import SearchSettings
from plainfit.run.budget import STEERED_STEPS, Budget
from plainfit.run.loop import Run
from plainfit.run.questions import Interview, next_pair, taste_scorer
from plainfit.runtime.store.events import MAX_MESSAGE_BYTES
from plainfit.search.analysis import analyse, provisional_analysis
from plainfit.search.engines import make_engine, method_of
from plainfit.search.evolution.kernel import entry
from plainfit.v1.store_pb2 import SearchRecord
from plainfit_search.schedule import Effort
from plainfit_search.turns import pack_population, steered_turn
from tests.support.tables import made_from


def by_size(version):
    return lambda formulas: ([-formula.size for formula in formulas], version)


def engine_named(name):
    analysis = analyse(
        *made_from("3*log(a)*b + 2/c", noise=0.3), method_of(name).settings(), seed=0
    )
    return make_engine(name, analysis, seed=0)


@pytest.mark.parametrize("name", ["default", "paper"])
def test_an_engine_follows_a_scorer_and_carries_on_from_its_checkpoint(name):
    engine = engine_named(name)
    run = Run(engine, Budget(2), by_size(7))
    run.work(5)
    assert (run.steps, run.over, engine.taste_version) == (2, True, 7)
    assert len(engine.population()) > 10
    restored = make_engine(name, engine.analysis, seed=None, checkpoint=engine.checkpoint())
    assert (restored.candidates, restored.taste_version) == (engine.candidates, 7)
    best = [each.front(by_size(7)).entries[-1].train_r2 for each in (engine, restored)]
    assert best[0] == pytest.approx(best[1], abs=1e-3)


@pytest.mark.parametrize(("wanted", "slices"), [(False, 3), (True, 1)])
def test_a_turn_gives_way_to_someone_who_waits_for_their_result(wanted, slices):
    engine = engine_named("default")
    turn = steered_turn(engine, SearchRecord(), by_size(0), Effort(3), False, lambda: wanted)
    assert turn.record.progress == pytest.approx(slices / STEERED_STEPS)
    assert turn.record.checkpoint and (turn.population is None) == wanted


def test_a_new_taste_renews_the_budget_and_only_an_excused_failure_is_passed_over():
    def away(formulas):
        raise ConnectionError

    run = Run(engine_named("default"), Budget(1, renewed=True), by_size(0))
    for scorer, spent in (by_size(0), 0.1), (by_size(0), 0.2), (by_size(1), 0.1), (away, 0.2):
        run.scorer, run.excused = scorer, (ConnectionError,)
        run.work(0.1)
        assert run.spent == pytest.approx(spent)
    run.excused = ()
    with pytest.raises(ConnectionError):
        run.work(0.1)


def test_questions_come_at_their_shares_of_the_budget():
    engine, taste, asked = engine_named("default"), Taste(), []

    def chooser(first, second):
        asked.append((engine.candidates, engine.taste_version))
        return "tie"

    budget = Budget(candidates=100_000, first_question=0.6, last_question=0.8)
    Run(engine, budget, taste_scorer(taste)).complete(Interview(taste, chooser, 2))
    counts, versions = zip(*asked, strict=True)
    assert counts == pytest.approx((60_000, 70_000), abs=50)
    assert versions == (None, 0) and engine.taste_version == 1


@pytest.mark.parametrize(("goal", "closing"), [(2, 0), (6, 2), (9, 3), (20, 4), (0, 0)])
def test_finalists_take_a_third_of_the_questions_and_at_most_four(goal, closing):
    pools = [list(map(Formula.parse, pool)) for pool in (["a", "a + b"], ["c", "c*d"])]
    pairs = [next_pair(Taste(), pools[0].copy, pools[1].copy, n, goal) for n in range(goal + 1)]
    final = [set(pair) == set(pools[1]) for pair in pairs]
    assert final == [False] * (goal - closing) + [True] * closing + [False]


@pytest.mark.parametrize(("doubtful", "forms"), [(True, ["formula"]), (False, "any")])
def test_the_first_questions_come_before_any_compiled_code(monkeypatch, doubtful, forms):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 4, (200, 2)), columns=["a", "b"])
    y = np.exp(2 * X.a) * (2 + np.sin(3 * X.a * X.b)) if doubtful else X.a + np.sin(X.a * X.b)
    assert bool(provisional_analysis(X, y, SearchSettings(), seed=0).trial) == doubtful
    told, admit = [], entry.admit
    monkeypatch.setattr("plainfit.run.loop.start_compiling", lambda: told.append("compiling"))
    monkeypatch.setattr(entry, "admit", lambda *given: told.append("search") or admit(*given))
    model = SymbolicRegressor(max_candidates=2000, n_questions=8, forms=forms)
    model.fit(X, y, chooser=lambda *_: told.append("question") or "first")
    assert told[:4] == ["compiling", "question", "question", "search"]
    assert told.count("question") == 8


def test_every_undone_answer_is_asked_again_in_its_order():
    choices = iter(["first", "first", "first", "undo", "undo", "second", "second", "second"])
    asked = []

    def chooser(*pair):
        asked.append(pair)
        return next(choices)

    model = SymbolicRegressor(max_candidates=5000, n_questions=4)
    model.fit(*made_from("3*log(a)*b", noise=0.3), chooser=chooser)
    assert asked[4:7] == [asked[2], asked[1], asked[2]]
    assert [answer[:2] for answer in model.taste_.answers[:3]] == asked[:3]
    assert [answer.choice for answer in model.taste_.answers] == ["first", *["second"] * 3]


@pytest.mark.parametrize(("formulas", "finalists"), [(400, 0), (0, 400), (400, 2)])
def test_a_population_is_thinned_to_fit_a_message(formulas, finalists):
    wide = [Formula.parse(f"{n} + {'a' * 3000}") for n in range(400)]
    population = pack_population(wide[:formulas], wide[:finalists])
    assert MAX_MESSAGE_BYTES / 2 < population.ByteSize() < MAX_MESSAGE_BYTES
    assert len(population.finalists) >= min(finalists, 2)
