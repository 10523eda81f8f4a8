import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plainfit.formula.plain import is_flat
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Equals, Variable
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.evolution.encoding import decode
from plainfit.search.evolution.kernel import layout as k
from plainfit.search.evolution.kernel.traits import is_plain
from plainfit.search.evolution.search import Search
from plainfit.search.pipeline import Pipeline
from tests.formula.test_properties import seeded
from tests.support.tables import made_from

LEAVES = [Variable("a"), Variable("b"), Equals("kind", "x"), Equals("kind", "y")]
WORKSPACE = np.zeros(1, k.WORKSPACE).view(np.recarray)[0]
WORKSPACE.variable[k.COLUMN : k.COLUMN + 4] = 0, 1, 2, 2
ENDS = [(k.CONST, 2.5), (k.ONE, 1.0), *((k.COLUMN + place, 0.0) for place in (0, 0, 1, 2, 3))]


def calls(inner):
    def of(code):
        args = [inner, st.just([(k.CONST, 0.7)])] if code == k.RAISE else [inner] * k.ARITY[code]
        return st.tuples(*args).map(lambda args: [*(g for a in args for g in a), (code, 2.0)])

    return st.sampled_from([k.ADD, k.SUB, k.MUL, k.POWER, *k.SEARCHED]).flatmap(of)


TREES = st.recursive(st.sampled_from(ENDS).map(lambda gene: [gene]), calls, max_leaves=5)
CLOSINGS = st.sampled_from([(k.WEIGHT, 1.7), (k.UNIT, 1.0), (k.UNIT, -1.0)])


@seeded
@given(st.lists(st.tuples(TREES, CLOSINGS), min_size=1, max_size=2))
def test_the_kernel_and_the_formula_agree_on_what_is_plain(terms):
    program = [gene for tree, closing in terms for gene in (*tree, closing)]
    WORKSPACE.op[: len(program)] = [op for op, _ in program]
    verdict, tree = is_plain(WORKSPACE, (0, len(program))), decode(program, LEAVES)
    assert verdict == is_flat(tree)
    assert is_flat(simplify(tree)) or not verdict


@pytest.fixture(scope="module")
def search():
    X, y = made_from(law := "log(a + 2*b)*c/(a + c)", noise=0.001)
    settings = SearchSettings(max_size=25, start_from=[law])
    search = Search(Pipeline(build_problem(X, y, settings, seed=0)).space, seed=0, n_jobs=2)
    for _ in range(3):
        search.advance()
    return search


def test_a_plain_member_prints_as_a_plain_formula(search):
    plain = [member for member in search.members() if member.plain]
    assert len(plain) > 40
    assert all(is_flat(member.individual.draft.tree) for member in plain)


def test_plain_formulas_stay_where_tangled_ones_are_far_better(search):
    def best(search, size, plain):
        return min(m.cost for m in search.members() if m.size == size and m.plain == plain)

    before = {size: best(search, size, True) for size in range(15, 26)}
    assert min(m.cost for m in search.members() if not m.plain) < min(before.values()) - 1
    search.steer(lambda formulas: ([-float(formula.plain) for formula in formulas], 0))
    search.advance()
    for later in (search, Search.restore(search.space, search.checkpoint())):
        assert all(best(later, size, True) <= cost + 1e-3 for size, cost in before.items())
