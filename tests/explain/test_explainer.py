import numpy as np
import pandas as pd
import pytest

from plainfit import Explainer, PlainfitError, Taste
from plainfit.explain.forest import train_forest

RNG = np.random.default_rng(0)
NUMBERS = pd.DataFrame(RNG.normal(10, 2, (200, 4)), columns=["a", "b", "c", "d"])
MIXED = pd.DataFrame(
    {
        "area": NUMBERS["a"].mask(np.arange(200) % 10 == 1),
        "rooms": RNG.integers(1, 6, 200),
        "city": pd.Series(RNG.choice(["Oslo", "Bern", "Rome"], 200)).mask(np.arange(200) % 9 == 1),
        "floor": pd.Categorical(RNG.choice(["low", "high"], 200)),
        "lift": RNG.random(200) < 0.5,
    }
)


def linear(X):
    return 3 * X["a"] - 1.5 * X["b"]


def price(X):
    return 2 * X["area"].fillna(10) + X["rooms"] + 8 * (X["city"] == "Oslo")


def test_a_linear_box_comes_back_in_its_own_units():
    explanation = Explainer(linear, NUMBERS).explain(NUMBERS.iloc[0])
    assert str(explanation.formula) == "3*a - 1.5*b"
    assert explanation.fidelity == pytest.approx(1)
    assert explanation.formula_prediction == pytest.approx(linear(NUMBERS)[0])
    assert explanation.black_box_prediction == linear(NUMBERS)[0]
    assert (explanation.label, explanation.notes) == (None, ())


def test_a_row_gives_the_same_answer_whatever_came_before():
    explainer = Explainer(train_forest(MIXED, price(MIXED), seed=0), MIXED, max_features=2)
    first, other, again = (explainer.explain(MIXED.iloc[at]) for at in (0, 2, 0))
    assert first == again != other
    assert set(first.formula.variables) == {"area", "city"}
    assert 0.7 < first.fidelity < 1
    assert all(len(option.formula.variables) <= 2 for option in first.alternatives)


def test_the_box_gets_the_original_names_types_levels_and_gaps():
    def box(X):
        pd.testing.assert_series_equal(X.dtypes, MIXED.dtypes)
        assert set(X["city"].dropna()) == {"Oslo", "Bern", "Rome"}
        assert X.iloc[0].isna().tolist() == [True, False, True, False, False]
        return price(X)

    explanation = Explainer(box, MIXED).explain(MIXED.iloc[1])
    assert explanation.fidelity > 0.98
    assert "'area' is missing in this row." in explanation.notes


def test_the_predicted_class_is_explained_unless_another_is_named():
    def probabilities(X):
        high = 0.1 + 0.8 * (X[:, 0] > 10)
        return np.column_stack([1 - high, high])

    explainer = Explainer(probabilities, NUMBERS.to_numpy())
    chosen, named = (explainer.explain([11, 9, 9, 9], label) for label in (None, 0))
    assert (chosen.label, named.label) == (1, 0)
    assert chosen.formula_prediction == pytest.approx(0.9, abs=0.02)
    assert named.formula_prediction == pytest.approx(0.1, abs=0.02)
    assert (chosen.formula.variables, ">" in chosen.formula.operators) == (("x0",), True)


def test_fidelity_is_measured_on_fresh_samples():
    calls = []

    def changes_its_mind(X):
        calls.append(X)
        return X["a"] if len(calls) == 1 else X["b"]

    explanation = Explainer(changes_its_mind, NUMBERS).explain(NUMBERS.iloc[0])
    assert not set(calls[0]["a"][1:]) & set(calls[1]["a"][1:])
    assert explanation.fidelity < 0
    assert "fidelity is only" in explanation.notes[0]


def test_the_taste_orders_the_alternatives():
    taste = Taste()
    taste.tell("a", "b", "second")
    options = Explainer(linear, NUMBERS, taste=taste).explain(NUMBERS.iloc[0]).alternatives
    assert len(options) > 1
    assert [o.readability for o in options] == taste.score([o.formula for o in options]).tolist()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Explainer(linear, NUMBERS, preset="paper"), "preset"),
        (lambda: Explainer(linear, NUMBERS, kernel="flat"), "kernel"),
        (lambda: Explainer(linear, NUMBERS, max_features=0), "max_features"),
        (lambda: Explainer(linear, NUMBERS[:1]), "two rows"),
        (lambda: Explainer(linear, NUMBERS).explain({"a": 1}), "no column 'b'"),
        (lambda: Explainer(linear, NUMBERS).explain(NUMBERS), "one row"),
        (lambda: Explainer(linear, NUMBERS).explain([1, 2, 3, 4], label=1), "label"),
        (lambda: Explainer(lambda X: X["floor"], MIXED).explain(MIXED[:1]), "predict_proba"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(PlainfitError, match=message):
        mistake()
