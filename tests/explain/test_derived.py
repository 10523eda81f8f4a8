"""A column that is computed from others follows them."""

import numpy as np
import pandas as pd
import pytest

from plainfit import Explainer, Formula, PlainfitError

DERIVED = {
    "ratio": lambda X: X.loan / X.income,
    "percent": lambda X: (100 * X.loan / X.income).round(1),
    "single precision": lambda X: (X.loan / X.income).astype("float32"),
    "body-mass index": lambda X: (X.loan / (X.income / 100) ** 2).round(1),
    "sum": lambda X: X.loan + X.income + X.other,
    "difference": lambda X: X.loan - X.income,
    "product with zeros": lambda X: X.loan * X.children,
    "sum over a column": lambda X: ((X.loan + X.other) / X.income).round(3),
    "margin": lambda X: (X.income - X.loan) / X.income,
    "converted": lambda X: (X.loan / 2.20462).round(1),
    "logarithm": lambda X: np.log1p(X.loan),
    "flag": lambda X: X.loan > 40,
    "band": lambda X: pd.cut(X.loan, [0, 20, 40, 99], labels=["small", "medium", "large"]),
    "region": lambda X: X.town.map({"Oslo": "north", "Turku": "north", "Rome": "south"}),
}


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(5, 60, (300, 3)).round(), columns=["income", "loan", "other"])
    X = X.assign(income=X.income + 20, children=rng.integers(0, 4, 300))
    X["town"] = rng.choice(["Oslo", "Turku", "Rome"], 300)
    X.loc[0] = 50, 50, 30, 2, "Rome"
    return X.assign(other=X.other.mask(X.index % 20 == 1))


def score(X):
    return X.loan - X.income / 2 + 15 * (X.town == "Rome")


@pytest.mark.parametrize("kind", DERIVED)
def test_counterfactuals_recompute_it(people, kind):
    X = people.assign(z=DERIVED[kind])
    found = Explainer(score, X, threshold=28).counterfactuals(X.iloc[[0]])
    assert len(found) == 3
    assert found.z.nunique() > 1
    pd.testing.assert_series_equal(found.z, DERIVED[kind](found), check_names=False)


def test_it_is_found_wherever_it_stands_and_in_a_chain(people):
    def complete(X):
        total = X.loan + X.income
        return X.assign(total=total, share=X.loan / total, high=X.loan / total > 0.45)

    X = complete(people).iloc[:, ::-1]
    explainer = Explainer(lambda X: X.share + X.high / 10, X, threshold=0.4)
    found = explainer.counterfactuals(X.iloc[[0]])
    assert len(found) == 2
    pd.testing.assert_frame_equal(found, complete(found))


def test_a_column_that_is_only_correlated_is_free(people):
    X = people.assign(z=(people.loan / people.income * np.linspace(0.97, 1.03, 300)).round(3))
    found = Explainer(lambda X: X.z, X, threshold=0.8).explain(X.iloc[0])
    assert [(c.values.keys(), c.recomputed) for c in found.changes] == [({"z"}, {})]


def test_it_follows_vary_and_the_what_if(people):
    X = people.assign(ratio=DERIVED["ratio"])
    explainer, row = Explainer(lambda X: X.ratio, X, threshold=0.5), X.iloc[0]
    found = explainer.explain(row, vary="loan")
    assert found.outlook[0].startswith("If loan were 24 instead of 50 (which makes ratio 0.48),")
    assert found.conditions[1] == "ratio was recomputed from income and loan."
    tried = explainer.what_if(row, Formula.parse("ratio"), {"income": 125})
    assert (tried.black_box_prediction, tried.recomputed) == (0.4, {"ratio": "0.4"})
    tried = explainer.what_if(row, Formula.parse("ratio"), {"income": 125, "ratio": 1})
    assert (tried.black_box_prediction, tried.recomputed) == (1, {})
    with pytest.raises(PlainfitError, match="'ratio' is computed from income and loan"):
        explainer.counterfactuals(row, vary="ratio")
