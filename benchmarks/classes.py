"""Cards beside FasterRisk, three classes or more beside multinomial regression, and their time.

python -m benchmarks.classes time
python -m benchmarks.classes accuracy DATA --peers PYTHON
"""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score

from benchmarks.recommended import by_peer, split
from plainfit import SymbolicClassifier
from plainfit.formula.operators import Floats
from plainfit.search.evolution.search import warm_up


def _seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def timings() -> Iterator[dict[str, Any]]:
    """The two classes are the even and the odd of the ten, on the same rows."""
    rng = np.random.default_rng(0)
    normal = pd.DataFrame(rng.normal(size=(1000, 10)).round(3)).add_prefix("x")
    drawn = (normal.to_numpy() @ rng.normal(size=(10, 10)) + rng.gumbel(size=(1000, 10))).argmax(1)
    tables = {"digits": load_digits(return_X_y=True, as_frame=True), "simulated": (normal, drawn)}
    model = SymbolicClassifier(max_candidates=30_000).fit(normal[:100], drawn[:100] % 3)
    for name, (X, y) in tables.items():
        two, ten = (
            min(_seconds(partial(model.fit, X, target)) for _ in range(2)) for target in (y % 2, y)
        )
        with tempfile.TemporaryDirectory() as folder:
            report = _seconds(partial(model.report, Path(folder, "report.html")))
        yield {"table": name, "two": two, "ten": ten, "ratio": ten / two, "report of ten": report}


def _fasterrisk(python: str, X: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Floats:
    kinds = ["continuous" if X[name].dtype.kind in "biuf" else "nominal" for name in X]
    gaps = {name: "?" for name, kind in zip(X, kinds, strict=True) if kind == "nominal"}
    fitted, new = (table.fillna(gaps).to_numpy().tolist() for table in (X, test))
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "rows.json"), Path(folder, "chances.npy")
        source.write_text(json.dumps([fitted, y.tolist(), new, kinds]))
        script = Path(__file__).with_name("class_peers.py")
        subprocess.run([python, "-I", "-W", "ignore", script, source, output], check=True)
        return np.asarray(np.load(output))


def measure(path: Path, seed: int, python: str | None) -> dict[str, Any]:
    """The AUC of a card of five conditions, or with more than two classes the accuracy."""
    X, y, test, truth = split(path, seed, classes=True)
    if y.nunique() > 2:
        model = SymbolicClassifier(random_state=seed).fit(X, y)
        linear = np.mean(by_peer("linear", X, y, test, True) == truth)
        scores = {"shown": model.confusion_.accuracy, "test": model.score(test, truth)}
        return {"kind": "multiclass", **scores, "peer": linear}
    model = SymbolicClassifier(points=True, max_terms=5, random_state=seed).fit(X, y)
    return {
        "kind": "card",
        "shown": model.front_["validation_auc"][model.choices_["Recommended"]],
        "test": roc_auc_score(truth, model.predict_proba(test)[:, 1]),
        "peer": roc_auc_score(truth, _fasterrisk(python, X, y, test)) if python else np.nan,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["time", "accuracy"])
    parser.add_argument("data", type=Path, nargs="?", help="holds binary/ and classification/")
    parser.add_argument("--peers", help="a Python with fasterrisk and NumPy 1")
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument("--tables", nargs="+", help="by default all")
    options = parser.parse_args()
    if options.measure == "accuracy" and not options.data:
        parser.error("accuracy needs DATA")
    warnings.simplefilter("ignore")
    warm_up()
    if options.measure == "time":
        return print(pd.DataFrame(timings()).round(2).to_string(index=False))
    paths = [p for part in ("binary", "classification") for p in (options.data / part).iterdir()]
    runs = pd.DataFrame(
        {"table": name, **measure(path, seed, options.peers)}
        for path in sorted(paths)
        if (name := path.name.split(".")[0]) in (options.tables or [name])
        for seed in options.seeds
    )
    for keys in (["kind", "table"], ["kind"]):
        print(runs.groupby(keys).mean(numeric_only=True).round(3).to_string(), "\n")
    return None


if __name__ == "__main__":
    main()
