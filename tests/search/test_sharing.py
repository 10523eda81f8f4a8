"""One analysis serves many people, on several threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

from plainfit import Formula
from plainfit.formula.tree import Variable, size, without_limits
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import analyse
from plainfit.search.caching import cached_property
from plainfit.search.engines import make_engine
from plainfit.selection.tastes import difficulties
from tests.support.simulated import plants


def analysed():
    table = plants()[:100]
    return analyse(table.drop(columns="height"), table["height"], SearchSettings(), seed=0)


def by_bare_size(formulas):
    return [-size(without_limits(formula.tree)) for formula in formulas], 0


def test_a_value_is_worked_out_once_and_holds_up_no_other_instance():
    both, calls = threading.Barrier(2, timeout=30), []

    class Slow:
        @cached_property
        def value(self):
            calls.append(self)
            both.wait()
            return self

    instances = [Slow(), Slow()] * 3
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(lambda each: each.value, instances)) == instances
    assert len(calls) == 2


def test_threads_that_share_an_analysis_get_the_fronts_that_they_get_alone():
    def front(analysis, seed):
        engine = make_engine("default", analysis, seed=seed)
        engine.advance(max_candidates=600)
        found = engine.front(by_bare_size)
        return [(str(entry.formula), round(entry.validation_r2, 6)) for entry in found.entries]

    shared = analysed()
    with ThreadPoolExecutor(3) as threads:
        together = list(threads.map(front, [shared] * 3, range(3)))
    assert together == [front(analysed(), seed) for seed in range(3)]


def test_the_first_population_does_not_wait_for_the_folds():
    engine = make_engine("default", analysis := analysed(), seed=0)
    assert engine.begin() and len(engine.population()) > 20 and engine.checkpoint()
    assert "folds" not in vars(analysis)


def test_a_taste_that_skips_limits_does_not_favour_formulas_with_many():
    formulas = [
        Formula.parse(text) for text in ("2*log(a) + b", "log(clip(a, 1, 2))*clip(b, 1, 2)")
    ]
    hard = difficulties(by_bare_size, formulas, [Variable("a")])
    assert [hard[formula] for formula in formulas] == [formula.size for formula in formulas]
