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


def patients(rows, seed=0):
    """Simulated people, and whether each has a disease."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(30, 80, rows),
            "thal": rng.choice(["normal", "fixed", "reversible"], rows),
            "smoker": rng.integers(2, size=rows),
            "pulse": rng.normal(70, 10, rows).round(),
            "weight": rng.normal(75, 12, rows).round(1),
        }
    )
    log_odds = 2 * (X.age > 55) + 1.8 * (X.thal == "fixed") + X.smoker + 0.06 * X.pulse - 6.5
    ill = rng.logistic(size=rows) < log_odds
    return X, pd.Series(np.where(ill, "present", "absent"), name="disease")
