import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, PlainfitError, SymbolicClassifier, SymbolicRegressor
from plainfit.formula.conditionals import numbered
from plainfit.problem.classes import class_problem
from plainfit.search.analysis import Analysis
from plainfit.search.engines import make_engine
from plainfit.search.paper.settings import paper_settings
from plainfit.v1.common_pb2 import RunPlan, SearchSettings
from plainfit_search.problems import _prepare


@pytest.fixture(scope="module")
def sales(flats):
    X, price = flats
    return X, pd.Series(np.where(price > price.median(), "dear", "cheap"), name="price")


def trees(**options):
    return SymbolicClassifier(**{"preset": "paper", "forms": "tree"} | options)


@pytest.mark.filterwarnings("ignore:.*outside the training range")
def test_the_front_rises_in_accuracy_and_its_figures_are_true(sales):
    X, y = sales
    model = trees(max_candidates=1000).fit(X, y)
    kept = X.index.isin(model.validation_rows_)
    accuracies = []
    for entry in model.entries:
        tree = entry.formula
        right = model.use(entry).predict(X) == y
        accuracies.append(right[~kept].mean())
        assert (Formula.from_json(tree.to_json()).predict_class(X) == model.predict(X)).all()
        assert entry.readability == 1 - 2 * max(len(tree.leaf_rows), 1)
        if tree.variables:
            assert tree.form == "tree"
            leaves = Formula(numbered(tree.tree), tree.columns).evaluate(X[~kept])
            dear = (y[~kept] == "dear").groupby(leaves)
            assert tuple(dear.size()) == tree.leaf_rows
            shares = (dear.transform("sum") + 0.5) / (dear.transform("size") + 1)
            assert tree.predict_proba(X[~kept]) == pytest.approx(shares.to_numpy(), abs=1e-3)
    assert (np.diff(accuracies) > 0).all() and accuracies[-1] > 0.9


def test_a_rule_with_a_level_and_a_gap_is_found(flats):
    X = flats[0]
    y = (X["city"] == "Oslo") & X["age"].notna()
    model = trees(max_candidates=1400).fit(X, y)
    assert model.score(X, y) == 1 and (model.formula_.form, model.formula_.terms) == ("tree", 3)


@pytest.mark.parametrize("encoding", ["counts", "levels", "one-hot"])
def test_the_network_learns_from_questions_about_trees(sales, encoding):
    def smaller(first, second):
        assert first.form == second.form == "tree" and first.outcome.positive == "dear"
        return "first" if first.terms <= second.terms else "second"

    model = trees(max_candidates=400, n_questions=3, encoding=encoding).fit(*sales, chooser=smaller)
    taste = model.taste_
    assert (taste.preset, taste.encoding, taste.n_answers) == ("paper", encoding, 3)
    scores = taste.score(model.front_["formula"])
    assert model.front_["readability"].to_numpy() == pytest.approx(scores, abs=1e-5)


def test_a_checkpoint_carries_on_as_if_unbroken(sales):
    analysis = Analysis(class_problem(*sales, paper_settings(forms="tree"), seed=0))
    search = make_engine("paper", analysis, seed=1)
    search.advance()
    restored = make_engine("paper", analysis, seed=None, checkpoint=search.checkpoint())
    for each in (search, restored):
        each.advance()
    assert restored.checkpoint() == search.checkpoint()


def test_a_table_that_allows_two_trees_is_searched(sales):
    X, y = sales
    analysis = Analysis(class_problem(X[["city"]], y, paper_settings(forms="tree"), seed=0))
    search = make_engine("paper", analysis, seed=0)
    search.advance()
    assert [entry.formula.variables for entry in search.front().entries] == [(), ("city",)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forms": "rules"}, "either formulas or, for two classes, trees"),
        ({"forms": "tree,formula"}, "either formulas or, for two classes, trees"),
        ({"operators": "+ *"}, "option operators"),
        ({"max_terms": 4}, "option max_terms"),
        ({"sensitivity": 0.9}, "option sensitivity"),
        ({"threshold": 0.2}, "plain accuracy"),
        ({"class_weight": {"dear": 3}}, "plain accuracy"),
    ],
)
def test_options_that_it_cannot_honour_are_refused(sales, options, message):
    with pytest.raises(PlainfitError, match=message):
        trees(**options).fit(*sales)


def test_other_targets_and_the_services_are_refused(flats):
    X, y = flats
    with pytest.raises(PlainfitError, match="or two classes"):
        trees().fit(X, X.index % 3)
    with pytest.raises(PlainfitError, match="only for two classes"):
        SymbolicRegressor(preset="paper", forms="tree").fit(X, y)
    with pytest.raises(PlainfitError, match="only in the library"):
        _prepare(None, RunPlan(settings=SearchSettings(preset="paper", forms=["tree"])))
