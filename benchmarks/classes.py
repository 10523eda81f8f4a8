"""Formulas and cards for classes, beside other models, on 70/30 splits.

python -m benchmarks.classes DATA --peers PYTHON --cache FOLDER
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from plainfit import SymbolicClassifier, SymbolicRegressor, read_table
from plainfit.formula.operators import Floats
from plainfit.search.evolution.search import warm_up

OURS, PEERS = ("formula", "card", "regressor"), ("logistic", "forest", "ebm", "fasterrisk")
APART = ("tic-tac-toe", "madelon")
HELD_OUT = ("colic", "heart_h", "haberman", "ionosphere", "dermatology")  # from all tuning


def _plain(X: pd.DataFrame) -> pd.DataFrame:
    """Floats and text, with a gap in text as a category."""
    plain: pd.DataFrame = X.apply(
        lambda c: c.astype(float) if c.dtype.kind in "biuf" else c.astype(object).fillna("?")
    )
    return plain


def _scikit(system: str, X: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Floats:
    numbers = list(X.select_dtypes("number"))
    prepare = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()),
            numbers,
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    grid = {"C": np.geomspace(1e-3, 1e3, 13)}
    model = (
        GridSearchCV(LogisticRegression(max_iter=300), grid, scoring="neg_log_loss")
        if system == "logistic"
        else RandomForestClassifier(300, min_samples_leaf=2, random_state=0)
    )
    return np.asarray(make_pipeline(prepare, model).fit(X, y).predict_proba(test))


def _elsewhere(
    python: str, system: str, X: pd.DataFrame, y: pd.Series, test: pd.DataFrame
) -> Floats:
    kinds = ["continuous" if X[name].dtype.kind == "f" else "nominal" for name in X]
    rows = X.to_numpy().tolist(), y.tolist(), test.to_numpy().tolist(), kinds
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "rows.json"), Path(folder, "chances.npy")
        source.write_text(json.dumps(rows))
        script = Path(__file__).with_name("class_peers.py")
        subprocess.run([python, "-I", "-W", "ignore", script, system, source, output], check=True)
        return np.asarray(np.load(output))


def measure(table: pd.DataFrame, seed: int, system: str, python: str) -> dict[str, float]:
    X, y = table.iloc[:, :-1], pd.Series(pd.factorize(table.iloc[:, -1], sort=True)[0])
    X, test, y, truth = train_test_split(X, y, test_size=0.3, random_state=seed, stratify=y)
    found, started = dict[str, Any](), time.process_time()
    if system == "regressor":
        SymbolicRegressor().fit(X, y)
        return {"seconds": time.process_time() - started}
    if system in OURS:
        options: dict[str, Any] = {"points": True, "max_terms": 5} if system == "card" else {}
        model = SymbolicClassifier(**options).fit(X, y)
        found["seconds"], chances = time.process_time() - started, model.predict_proba(test)
        parts = getattr(model, "estimators_", {0: model}).values()
        found["terms"] = np.mean([part.formula_.terms for part in parts])
        if len(parts) == 1:
            found["shown"] = model.front_["validation_auc"][model.choices_["Recommended"]]
        chances = np.where(np.isnan(chances), np.bincount(y) / len(y), chances)
    elif system in ("logistic", "forest"):
        chances = _scikit(system, _plain(X), y, _plain(test))
    else:
        chances = _elsewhere(python, system, _plain(X), y, _plain(test))
    found["accuracy"] = np.mean(chances.argmax(axis=1) == truth)
    if chances.shape[1] == 2:
        found["auc"] = roc_auc_score(truth, chances[:, 1])
        found["brier"] = np.mean((chances[:, 1] - truth) ** 2)
    return {name: float(value) for name, value in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds binary/ and classification/")
    parser.add_argument("--peers", help="a Python with fasterrisk, interpret-core and NumPy 1")
    parser.add_argument("--cache", type=Path, help="where the other models' results are kept")
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument("--systems", nargs="+", choices=OURS + PEERS, default=OURS + PEERS)
    parser.add_argument("--tables", nargs="+", help="by default all")
    parser.add_argument("--csv", type=Path, help="where to write every run")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    warm_up()
    paths = [p for part in ("binary", "classification") for p in (options.data / part).iterdir()]
    runs = []
    for path in sorted(paths):
        if (name := path.name.split(".")[0]) not in (options.tables or [name]):
            continue
        table = read_table(path)
        several = table.iloc[:, -1].nunique() > 2
        group = "three or more" if several else name if name in APART else "two classes"
        for system in options.systems:
            if (system in PEERS[2:] and not options.peers) or (
                several and system not in ("formula", "logistic", "forest")
            ):
                continue
            for seed in options.seeds:
                kept = options.cache and options.cache / f"{name}-{system}-{seed}.json"
                if kept and kept.exists():
                    found = json.loads(kept.read_text())
                else:
                    found = measure(table, seed, system, options.peers)
                    if kept and system in PEERS:
                        kept.write_text(json.dumps(found))
                print(name, system, seed, found, file=sys.stderr, flush=True)
                runs.append({"group": group, "table": name, "system": system, **found})
    frame = pd.DataFrame(runs)
    if options.csv:
        frame.to_csv(options.csv, index=False)
    held = frame[frame["table"].isin(HELD_OUT)].assign(group=lambda f: f["group"] + ", held out")
    for part, key in ((frame, "table"), (pd.concat([frame, held]), "group")):
        print(part.groupby([key, "system"]).mean(numeric_only=True).round(4).to_string(), "\n")


if __name__ == "__main__":
    main()
