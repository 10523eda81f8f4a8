"""Pickles regressors into a folder, with what each predicts. Run it with the release installed."""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from plainfit import SymbolicRegressor


def flats():
    rows = np.arange(60)
    X = pd.DataFrame({"area": 30.0 + rows * 37 % 91, "age": 1.0 + rows * 11 % 43})
    X["city"] = np.resize(["Oslo", "Bergen", "Tromsø"], len(X))
    y = 3 * X["area"] + 400 / (X["age"] + 2) + 40 * (X["city"] == "Oslo") + 5 * np.sin(rows)
    X.loc[[3, 17, 29], "age"] = np.nan
    return X, y


def shorter(first, second):
    return "first" if first.size <= second.size else "second"


if __name__ == "__main__":
    folder, predictions = Path(sys.argv[1]), {}
    for preset, candidates in ("default", 30_000), ("paper", 600):
        for name, chooser in (preset, None), (f"{preset}-taste", shorter):
            model = SymbolicRegressor(preset=preset, max_candidates=candidates, n_questions=3)
            if preset == "default":
                model.set_params(max_size=15)
            model.fit(*flats(), chooser=chooser)
            (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
            predictions[name] = model.predict(flats()[0][:6]).tolist()
    (folder / "predictions.json").write_text(json.dumps(predictions, indent=1) + "\n")
