"""The decision that is explained is the model's own."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline

from plainfit import Explainer, PlainfitError, SymbolicClassifier


@pytest.fixture(scope="module")
def defaults():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"pay": rng.normal(50, 12, 400).round(), "debt": rng.integers(0, 40, 400)})
    bad = rng.random(400) < 1 / (1 + np.exp(0.07 * X.pay - 0.1 * X.debt))
    return X, np.where(bad, "reject", "approve")


def disputed(model, X):
    """A row that the largest probability would approve, but that the model rejects."""
    chances = model.predict_proba(X)[:, 1]
    return X[(chances < 0.5) & (model.predict(X) == "reject")].iloc[[0]]


class Own:
    """Has no `classes_`."""

    def __init__(self, model):
        self.predict_proba, self.predict = lambda X: model.predict_proba(X), model.predict


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
        make_pipeline(TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=20)),
        SymbolicClassifier(threshold=0.2, positive="reject", max_candidates=500),
    ],
    ids=["fixed", "tuned", "symbolic"],
)
def test_the_class_and_the_counterfactuals_follow_predict(defaults, model):
    X, y = defaults
    row = disputed(model.fit(X, y), X)
    boxes = [model, model.predict_proba, Own(model)]
    for box in boxes + ([model.formula_] if hasattr(model, "formula_") else []):
        explainer = Explainer(box, X, output_names=["approve", "reject"])
        found = explainer.explain(row)
        assert (found.output_name, found.decision) == ("reject", "reject")
        assert found.changes[0].sentence.endswith("would choose 'approve'.")
        assert set(model.predict(explainer.counterfactuals(row))) == {"approve"}
    assert list(explainer.explain_rows(row).output) == ["reject"]


def test_the_whole_models_formula_is_judged_at_the_models_threshold(defaults):
    X, y = defaults
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.1).fit(X, y)
    assert Explainer(model, X).explain_model().agreement > 0.9


def test_a_stated_threshold_decides(defaults):
    X, y = defaults
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.2).fit(X, y)
    row, inner = disputed(model, X), model.estimator_
    for box, decision in (
        (inner, "reject"),
        (lambda X: inner.predict_proba(X), "1"),
        (lambda X: inner.predict_proba(X)[:, 1], "at or above the threshold of 0.2"),
    ):
        explainer = Explainer(box, X, threshold=0.2)
        assert f"decision for this row: {decision}." in str(explainer.explain(row))
        assert set(model.predict(explainer.counterfactuals(row))) == {"approve"}


def test_each_of_several_labels_has_its_own_threshold(defaults):
    X, y = defaults
    each = FixedThresholdClassifier(LogisticRegression(), threshold=0.2)
    model = MultiOutputClassifier(each).fit(X, np.c_[X.pay > 50, y == "reject"] * 1)
    row = X[(model.predict(X)[:, 1] == 1) & (model.predict_proba(X)[1][:, 1] < 0.5)].iloc[[0]]
    assert set(model.predict(Explainer(model, X).counterfactuals(row, label=1))[:, 1]) == {0}


@pytest.mark.parametrize(
    ("classes", "threshold", "message"),
    [(2, 20, "from 0 to 1"), (2, "high", "a number"), (3, 0.2, "has 3 classes")],
)
def test_a_wrong_threshold_is_explained(defaults, classes, threshold, message):
    X, _ = defaults
    model = LogisticRegression(max_iter=1000).fit(X, X.debt % classes)
    with pytest.raises(PlainfitError, match=message):
        Explainer(model, X, threshold=threshold).explain(X.iloc[0])
