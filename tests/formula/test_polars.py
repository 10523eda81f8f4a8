"""A polars frame works wherever a pandas one does."""

import numpy as np
import polars as pl
import pytest

from plainfit import Explainer, SymbolicRegressor
from plainfit.tables import split_target

RNG = np.random.default_rng(0)
X = pl.DataFrame(
    {
        "area": RNG.uniform(30, 120, 60),
        "rooms": [None, *RNG.integers(1, 6, 59).tolist()],
        "city": pl.Series(["Oslo", "Bern"] * 30, dtype=pl.Enum(["Oslo", "Bern"])),
    }
)


def price(rows):
    assert rows.schema == X.schema
    return rows.select(2 * pl.col("area") + 40 * (pl.col("city") == "Oslo")).to_series()


def test_fit_and_predict():
    model = SymbolicRegressor(max_candidates=20_000).fit(X, price(X))
    assert set(model.formula_.variables) == {"area", "city"}
    assert model.predict(X.select("city", "area")) == pytest.approx(price(X).to_numpy())
    assert model.formula_.predict(X.lazy()) == pytest.approx(price(X).to_numpy())
    assert list(split_target(X, "area")[0]) == ["rooms", "city"]


def test_the_model_to_explain_is_given_polars_frames():
    formula = Explainer(price, X, neighbourhood="continuous").explain(X[2]).formula
    assert formula.evaluate(X) == pytest.approx(price(X).to_numpy())
