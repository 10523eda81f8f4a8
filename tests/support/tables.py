"""Small tables made from known formulas."""

import numpy as np
import pandas as pd

from plainfit import Formula, SymbolicRegressor


def made_from(law, rows=200, noise=0.0, seed=0, idle=()):
    """Inputs between 1 and 5, and the law's values. `idle` names columns that it ignores."""
    formula, rng = Formula.parse(law), np.random.default_rng(seed)
    X = pd.DataFrame({name: rng.uniform(1, 5, rows) for name in (*formula.variables, *idle)})
    return X, pd.Series(formula.evaluate(X) + noise * rng.normal(size=rows), name="y")


def fitted(X, y, candidates=40_000, **settings):
    return SymbolicRegressor(max_candidates=candidates, **settings).fit(X, y)


def texts(model):
    return [str(formula) for formula in model.front_["formula"]]
