"""What default settings recommend on public tables, beside peers, and how honestly it is scored.

python -m benchmarks.recommended DATA, where DATA holds the folders below, of CSV files with the
target last. Every third table of a folder, in the order of their names, had no part in tuning.
A system such as TANGLE_PRICE=0 is Plainfit with that constant changed, for a paired ablation.
"""

import argparse
import ast
import json
import os
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NUMBERS, CLASSES = ("named/numbers", "everyday", "regression"), ("named/classes", "binary")
PEERS = ("linear", "forest", "ebm")
_MOST_ROWS, _SMALL, _FLOOR = 2000, 500, -0.5
# The folder "structured" is these tables of named/numbers, tested on new groups or on later rows.
# The choice of their columns is model-labelled.
STRUCTURED = {
    "AER_CASchools": ("groups", "county"),
    "AER_Journals": ("groups", "field"),
    "COUNT_fishing": ("times", "year"),
    "Ecdat_Computers": ("times", "trend"),
    "Stat2Data_GrinnellHouses": ("times", "YearSold"),
    "datasets_airquality": ("groups", "Month"),
    "ggplot2_msleep": ("groups", "order"),
    "modeldata_ames": ("groups", "Neighborhood"),
}
_KEYS = ["folder", "table", "seed"]


def split(path: Path, seed: int, classes: bool, structured: bool = False) -> list[Any]:
    """X and y to fit, and X and y to test on."""
    table = pd.read_csv(path)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    y = pd.Series(pd.factorize(y, sort=True)[0], name=y.name) if classes else y
    if structured:
        kind, name = STRUCTURED[path.stem]
        ranks = np.asarray(X[name].rank(method="dense").fillna(0), np.intp)
        rng = np.random.default_rng(seed)
        ranks = rng.permutation(ranks.max() + 1)[ranks] if kind == "groups" else ranks
        later = ranks > min(np.quantile(ranks, rng.uniform(0.6, 0.75)), ranks.max() - 1)
        rows = rng.permutation(np.flatnonzero(~later))[:_MOST_ROWS]
        return [X.iloc[rows], y.iloc[rows], X[later], y[later]]
    X, test, y, truth = train_test_split(
        X, y, test_size=0.3, random_state=seed, stratify=y if classes else None
    )
    return [X[:_MOST_ROWS], y[:_MOST_ROWS], test, truth]


def score(truth: pd.Series, values: Any, classes: bool) -> float:
    """R2 is floored, so that one wild or undefined prediction cannot decide a whole mean."""
    if not np.isfinite(values).all():
        if not classes:
            return _FLOOR
        values = np.nan_to_num(values, nan=np.nanmedian(values))
    return float(roc_auc_score(truth, values) if classes else max(r2_score(truth, values), _FLOOR))


def by_peer(system: str, X: pd.DataFrame, y: pd.Series, test: pd.DataFrame, classes: bool) -> Any:
    X, test = (
        t.apply(
            lambda c: c.astype(float) if c.dtype.kind in "biuf" else c.astype(object).fillna("?")
        )
        for t in (X, test)
    )
    if system == "ebm":
        from interpret import glassbox

        kind = "Classifier" if classes else "Regressor"
        model = getattr(glassbox, f"ExplainableBoosting{kind}")(outer_bags=4, n_jobs=1)
    else:
        filled = make_pipeline(
            SimpleImputer(strategy="median", add_indicator=True), StandardScaler()
        )
        prepare = make_column_transformer(
            (filled, list(X.select_dtypes("number"))),
            remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        )
        grid = {"C": np.geomspace(1e-3, 1e3, 13)}
        models = {
            "linear": GridSearchCV(LogisticRegression(max_iter=300), grid, scoring="neg_log_loss")
            if classes
            else LassoCV(max_iter=5000),
            "forest": RandomForestClassifier(300, min_samples_leaf=3, random_state=0)
            if classes
            else RandomForestRegressor(200, max_features=0.4, min_samples_leaf=2, random_state=0),
        }
        model = make_pipeline(prepare, models[system])
    model.fit(X, y)
    return model.predict_proba(test)[:, 1] if classes and y.nunique() == 2 else model.predict(test)


def ablate(name: str, value: str) -> None:
    """Gives a constant of the library another value, wherever it has been imported."""
    import plainfit.search.engines  # noqa: F401

    homes = [m for n, m in sys.modules.items() if n.startswith("plainfit.") and hasattr(m, name)]
    if not homes:
        raise SystemExit(f"There is no constant {name}.")
    for module in homes:
        setattr(module, name, ast.literal_eval(value))


def tables(data: Path, folder: str) -> list[Path]:
    if folder == "structured":
        return [data / NUMBERS[0] / f"{name}.csv" for name in STRUCTURED]
    return sorted((data / folder).glob("*.csv"))


def measure(path: Path, seed: int, folder: str, system: str) -> dict[str, Any]:
    classes, structured = folder in CLASSES, folder == "structured"
    X, y, test, truth = split(path, seed, classes, structured)
    started = time.process_time()
    if system in PEERS:
        found = {"test": score(truth, by_peer(system, X, y, test, classes), classes)}
        return found | {"rows": len(X), "seconds": time.process_time() - started}
    from plainfit import SymbolicClassifier, SymbolicRegressor

    if "=" in system:
        ablate(*system.split("="))
    model = (SymbolicClassifier if classes else SymbolicRegressor)(random_state=seed)
    rows: dict[str, Any] = dict([STRUCTURED[path.stem]] if structured else [])
    model.fit(X, y, **rows)
    assert model.boosting_  # It is part of every result that is shown, so it is timed too.
    seconds, formula, front = time.process_time() - started, model.formula_, model.front_
    shown = front["validation_auc" if classes else "validation_r2"]
    result = {
        "test": score(truth, formula.evaluate(test), classes),
        "shown": max(shown[model.choices_["Recommended"]], _FLOOR),
        "most accurate": score(
            truth, front["formula"].iloc[shown.fillna(-9).argmax()].evaluate(test), classes
        ),
        "plain": formula.plain,
        "effects": formula.terms,
    }
    if not classes:
        low, high = model.predict_interval(test, level=0.9).T
        result["coverage"] = ((low <= truth) & (truth <= high)).mean()
    return result | {"rows": len(X), "seconds": seconds, "formula": str(formula)}


def work() -> None:
    """Measures the jobs on standard input, with whichever Plainfit can be imported."""
    warnings.simplefilter("ignore")
    for at, job in enumerate(json.load(sys.stdin)):
        given = Path(job.pop("path")), job["seed"], job["folder"], job["system"]
        if not at and job["system"] not in PEERS:  # Loading the kernels is no part of a fit.
            measure(*given)
        print(json.dumps(job | measure(*given), default=float), flush=True)


def run(jobs: list[dict[str, Any]], checkout: Path, log: Path) -> None:
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    others = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    with log.open("a") as lines:
        subprocess.run(
            [sys.executable, "-P", __file__, "--work"],
            input=json.dumps(jobs),
            env=os.environ | threads | {"PYTHONPATH": os.pathsep.join([str(checkout), *others])},
            stdout=lines,
            text=True,
            check=True,
        )


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    sizes = np.where(runs["rows"] < _SMALL, ", small", ", large")
    runs = runs.assign(group=runs["folder"] + np.where(runs["folder"] == "everyday", sizes, ""))
    rivals = runs[runs["system"].isin(["linear", "forest"])].groupby(_KEYS)["test"].max()
    runs = runs.join(rivals.rename("rival"), on=_KEYS)
    runs["0.2 behind"] = (runs["test"] < runs["rival"] - 0.2).astype(float)
    ours = runs[runs["system"] == "plainfit"].set_index(_KEYS)["test"]
    runs["less ours"] = runs["test"] - runs.join(ours.rename("ours"), on=_KEYS)["ours"]
    runs["its error"] = runs["less ours"]
    if "shown" in runs:
        runs["shown less test"] = runs["shown"] - runs["test"]
        runs["plain"] = runs["plain"].astype(float)
    ways = dict.fromkeys(["test", "shown less test", "most accurate", "0.2 behind"], "mean")
    ways |= {"less ours": "mean", "its error": "sem"}
    ways |= {"plain": "mean", "effects": "median", "coverage": "mean", "seconds": "mean"}
    untuned = runs[runs["untuned"]].assign(group=lambda t: t["group"] + ", untuned")
    both = pd.concat([runs, untuned]).groupby(["group", "system"])
    return both.agg({name: way for name, way in ways.items() if name in runs})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("log", type=Path, help="a line for each run; those that it has are kept")
    parser.add_argument("--folders", nargs="+", default=[*NUMBERS, *CLASSES, "structured"])
    parser.add_argument("--systems", nargs="+", default=["plainfit", *PEERS])
    parser.add_argument("--older", type=Path, help="a checkout, to run as the system 'older'")
    parser.add_argument("--tuning", action="store_true", help="leave out the untuned tables")
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument("--workers", type=int, default=1, help="at most one for each core")
    options = parser.parse_args()
    options.log.touch()
    lines = map(json.loads, options.log.read_text().splitlines())
    done = {tuple(line[key] for key in (*_KEYS, "system")) for line in lines}
    for system in [*options.systems, *["older"] * bool(options.older)]:
        jobs = [
            {"folder": folder, "table": path.stem, "seed": seed, "system": system}
            | {"untuned": at % 3 == 2, "path": str(path)}
            for folder in options.folders
            for at, path in enumerate(tables(options.data, folder))
            for seed in options.seeds
            if (folder, path.stem, seed, system) not in done
            and not (options.tuning and at % 3 == 2)
        ]
        checkout = options.older if system == "older" else Path(__file__).parents[1]
        shares = [jobs[at :: options.workers] for at in range(min(options.workers, len(jobs)))]
        with ThreadPoolExecutor(options.workers) as workers:
            list(workers.map(run, shares, [checkout] * len(shares), [options.log] * len(shares)))
    runs = pd.read_json(options.log, lines=True)
    runs = runs[runs["folder"].isin(options.folders) & ~(runs["untuned"] & options.tuning)]
    print(summary(runs[runs["seed"].isin(options.seeds)]).round(3).to_string())


if __name__ == "__main__":
    work() if sys.argv[1:] == ["--work"] else main()
