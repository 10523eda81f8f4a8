"""Pickles estimators into a folder, with what each predicts. Run it with release 4699101."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from plainfit import SymbolicClassifier, SymbolicRegressor


def flats(name):
    """The rows for the estimator of that name."""
    rows = np.arange(120)
    X = pd.DataFrame({"area": 30.0 + rows * 37 % 91, "age": 1.0 + rows * 11 % 43})
    X["city"] = np.resize(["Oslo", "Bergen", "Tromsø"], len(X))
    y = 3 * X["area"] + 400 / (X["age"] + 2) + 40 * (X["city"] == "Oslo")
    X.loc[[3, 17, 29], "age"] = np.nan
    if name in ("regressor", "template"):
        return X, (y + 5 * np.sin(rows)).rename("price")
    labels = ["cheap", "fair", "dear"] if name == "three-classes" else ["cheap", "dear"]
    return X, pd.qcut(y + 60 * np.sin(rows), len(labels), labels).astype(str).rename("price")


def outputs(model, X):
    values = model.predict_proba(X) if hasattr(model, "classes_") else model.predict_interval(X)
    return {"predicted": model.predict(X).tolist(), "values": values.tolist()}


if __name__ == "__main__":
    folder, expected = Path(sys.argv[1]), {}
    models = {
        "regressor": SymbolicRegressor(max_size=15),
        "template": SymbolicRegressor(template="f(area) + g(age, city)"),
        "classifier": SymbolicClassifier(max_size=15, class_weight={"dear": 2}),
        "card": SymbolicClassifier(points=True),
        "three-classes": SymbolicClassifier(max_size=11),
    }
    for name, model in models.items():
        X, y = flats(name)
        model.set_params(max_candidates=30_000).fit(X, y)
        if name == "regressor":
            model.describe(model.assess("a*area + b"))
        (folder / f"second-{name}.pickle").write_bytes(pickle.dumps(model))
        expected[name] = outputs(model, X[:6])
    (folder / "second.json").write_text(json.dumps(expected) + "\n")
