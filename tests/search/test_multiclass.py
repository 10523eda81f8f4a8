"""Three classes or more are one problem, with one split, one budget and one run."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from plainfit import SymbolicClassifier
from plainfit.problem.classes import multiclass_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.engines import make_engine
from plainfit.search.multiclass import MulticlassAnalysis
from plainfit.search.pipeline import Pipeline

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")


def grades(count, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(count, 2)).round(3), columns=["a", "b"])
    score = X.a + rng.logistic(0, 0.5, count)
    return X, pd.Series(np.select([score > 1.6, score < -0.8], ["high", "low"], "mid"), name="y")


def quick(**options):
    return SymbolicClassifier(points=True, max_terms=2, **options)


def test_the_folds_and_the_holdout_are_shared_and_stratified():
    whole = multiclass_problem(*grades(500), SearchSettings(validation_fraction=0.2), seed=0)
    first = whole.problems[0]
    for each in whole.problems:
        assert each.folds is first.folds
        assert np.array_equal(each.holdout.positions, first.holdout.positions)
        assert np.ptp([each.train.target[test].sum() for _, test in each.folds.splits]) <= 1
        assert abs(4 * each.holdout.target.sum() - each.train.target.sum()) <= 5


@pytest.mark.parametrize("by", ["groups", "times"])
def test_the_accuracy_holds_with_groups_or_times(by):
    X, y = grades(2100)
    model = quick().fit(X, y, **{by: np.arange(2100) // 3})
    new = model.confusion_.expected
    assert new.low - 0.01 < model.score(*grades(20_000, 1)) < new.high + 0.01
    assert new.high - new.low < 0.07
    assert model.confusion_.rows == 2100


def test_the_accuracy_is_not_that_of_the_training_rows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 40)), np.arange(60) % 3
    matrix = SymbolicClassifier(points=True, cv=3).fit(X, y).confusion_
    assert matrix.expected.low < 1 / 3 < matrix.expected.high


def test_counts_are_rows_and_class_weights_are_not():
    X, y = grades(300)
    repeats = 1 + np.arange(300) % 3
    plain, weighted = (quick(class_weight=w).fit(X, y, repeats) for w in (None, "balanced"))
    np.testing.assert_allclose(weighted.predict_proba(X), plain.predict_proba(X))
    assert (weighted.predict(X) == "high").sum() > (plain.predict(X) == "high").sum()
    expected = confusion_matrix(y, weighted.predict(X), sample_weight=repeats)
    assert np.array_equal(weighted.confusion_.counts, expected)


def test_trees_are_counted_and_reported_like_formulas(tmp_path):
    X, y = grades(200)
    model = SymbolicClassifier(forms=["tree"], cv=2).fit(X, y)
    assert np.array_equal(model.confusion_.counts, confusion_matrix(y, model.predict(X)))
    model.report(tmp_path / "trees.html")
    assert "threshold" not in (tmp_path / "trees.html").read_text("utf-8").lower()


def test_with_a_holdout_the_counts_are_of_it():
    X, y = grades(300)
    model = quick(validation_fraction=0.2).fit(X, y)
    X, y = X.iloc[model.validation_rows_], y.iloc[model.validation_rows_]
    assert model.confusion_.kind == "held-out"
    assert np.array_equal(model.confusion_.counts, confusion_matrix(y, model.predict(X)))
    assert model.confusion_.accuracy == pytest.approx(model.score(X, y))


def test_one_interrupt_stops_every_class():
    told = []

    def interrupt(progress):
        told.append(progress)
        raise KeyboardInterrupt

    model = SymbolicClassifier(max_candidates=90_000, cv=2).fit(*grades(150), progress=interrupt)
    assert {each.stop_reason_ for each in (model, *model.estimators_.values())} == {"interrupted"}
    assert len(told) == 1 and model.n_candidates_ < 40_000
    assert model.score(*grades(2000, 1)) > 0.6


def test_the_classes_share_the_budget_and_the_questions():
    model = SymbolicClassifier(max_candidates=30_000, cv=2, n_questions=3, warm_start=True)
    asked = []
    model.fit(*grades(150), chooser=lambda *pair: asked.append(pair) or "first")
    assert len(asked) == 3 and all(a.outcome == b.outcome for a, b in asked)
    assert 30_000 <= (before := model.n_candidates_) < 33_000
    model.set_params(max_candidates=100).fit(*grades(150))
    assert model.n_candidates_ > before and model.taste_.n_answers == 3
    X, y = grades(150)
    assert model.fit(X, y == "low").formula_.outcome.positive == "True"


def test_a_checkpoint_carries_every_class_on():
    analysis = MulticlassAnalysis(multiclass_problem(*grades(150), SearchSettings(cv=2), seed=0))
    engine = make_engine("default", analysis, seed=0)
    for _ in range(2):
        engine.advance(1.0, 500)
    again = make_engine("default", analysis, seed=None, checkpoint=engine.checkpoint())
    assert again.candidates == engine.candidates
    again.advance(1.0, 500)
    assert set(again._engines) == {0, 1, 2}


@pytest.mark.parametrize("count", [150, 700, 9000])
def test_sharing_the_shapes_changes_no_model(count):
    analysis = MulticlassAnalysis(multiclass_problem(*grades(count), SearchSettings(), seed=0))
    for part in (analysis.parts[at] for at in analysis.order):
        alone = Pipeline(part.problem).candidates
        assert [c.formula for c in alone] == [c.formula for c in part.pipeline.candidates]
