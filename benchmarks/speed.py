"""The first fit, two threads, large tables and every interface. Run it on an idle machine.

python -m benchmarks.speed [--interfaces TABLE.csv TARGET]
"""

import argparse
import os
import pickle
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

from plainfit import Explainer, Formula, SymbolicClassifier, SymbolicRegressor
from plainfit.search.evolution.search import warm_up
from plainfit.tables import read_table

_EXPORTS = ("python", "excel", "sql", "sympy", "latex")
_FIRST_RESULT = """
import numpy as np, plainfit
X = np.random.default_rng(0).random((500, 5))
plainfit.SymbolicRegressor(max_candidates=50_000).fit(X, X[:, 0] * X[:, 1] + np.sin(9 * X[:, 2]))
print(flush=True)
"""


def friedman(rows: int, columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Five columns matter, and noise leaves an R2 of 0.96 to reach."""
    X, y = make_friedman1(rows, columns, noise=1.0, random_state=0)
    return pd.DataFrame(X, copy=False).add_prefix("x"), y


def candidates_a_second(n_jobs: int) -> float:
    X, y = friedman(1000, 10)
    started = time.perf_counter()
    model = SymbolicRegressor(time_limit=5, n_jobs=n_jobs).fit(X, y)
    return float(model.n_candidates_ / (time.perf_counter() - started))


def large_table(rows: int) -> str:
    """Run in a process of its own, whose peak memory includes the table and the imports."""
    X, y = friedman(rows, 50)
    started = time.perf_counter()
    model = SymbolicRegressor().fit(X, y)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        f"{rows:>9,} x 50: {seconds:.1f} s, {peak:.0f} MB, {len(model.front_)} formulas, "
        f"best validation R2 {model.front_['validation_r2'].max():.3f} "
        f"(linear {model.baseline_.validation_r2:.3f})"
    )


def first_result(**env: str) -> float:
    started, script = time.perf_counter(), [sys.executable, "-c", _FIRST_RESULT]
    with subprocess.Popen(script, stdout=subprocess.PIPE, env=os.environ | env) as process:
        if not (process.stdout and process.stdout.readline()):
            raise RuntimeError("The fit failed.")
        return time.perf_counter() - started


def timed(name: str, work: Callable[[], Any]) -> Any:
    """Prints its CPU time, which includes that of any command that it runs."""
    before, result = sum(os.times()[:4]), work()
    print(f"{sum(os.times()[:4]) - before:7.2f} s  {name}", flush=True)
    return result


def command(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "plainfit", *arguments], capture_output=True, check=True)


def interfaces(path: Path, target: str, folder: Path) -> None:
    """Each is called once, so that what it imports or works out at first counts too."""
    X = timed("read_table", partial(read_table, path))
    y, saved = X.pop(target), folder / "f.json"
    classes = y.dtype.kind not in "if" or y.nunique() == 2
    model = timed("fit", lambda: (SymbolicClassifier if classes else SymbolicRegressor)().fit(X, y))
    one = next(iter(getattr(model, "estimators_", {}).values()), model)  # of several classes
    formula, explainer = one.formula_, Explainer(model, X)
    calls: dict[str, Callable[[], object]] = {
        "predict": lambda: model.predict(X),
        "intervals": lambda: (model.predict_proba if classes else model.predict_interval)(X),
        "describe": one.describe,
        "plot": one.plot,
        "assess": lambda: one.assess(str(formula)),
        "compare": lambda: one.compare(formula, one.front_["formula"].iloc[0]),
        "report": lambda: model.report(folder / "report.html"),
        "workbook": lambda: model.report(folder / "report.xlsx"),
        **{name: getattr(formula, f"to_{name}") for name in _EXPORTS},
        "save and load": lambda: (formula.save(saved), Formula.load(saved)),
        "pickle and unpickle": lambda: pickle.loads(pickle.dumps(model)),  # noqa: S301
        "explain and print": lambda: str(explainer.explain(X.iloc[[0]])),
        "explain_rows, 20": lambda: explainer.explain_rows(X[:20]),
        "explain_model": explainer.explain_model,
        "plainfit --help": lambda: command("--help"),
        "plainfit fit": lambda: command("fit", path, "--target", target),
        "plainfit predict": lambda: command("predict", saved, path),
        "plainfit explain": lambda: command("explain", path, "--target", target, "--row", "1"),
    }
    for name, work in calls.items():
        timed(name, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--interfaces", nargs=2, metavar=("TABLE", "TARGET"))
    table = parser.parse_args().interfaces
    warm_up()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        if table:
            interfaces(Path(table[0]), table[1], Path(folder))
            return
        timed("First result with nothing compiled", partial(first_result, NUMBA_CACHE_DIR=folder))
    wait = statistics.median(first_result() for _ in range(5))
    print(f"First result in a new process, median of 5: {wait:.2f} s")
    rates = [[candidates_a_second(n_jobs) for n_jobs in (1, 2)] for _ in range(3)]
    one, two = np.median(rates, axis=0)
    print(f"Candidates a second: {one:,.0f} on one thread, {two:,.0f} on two ({two / one:.2f}x)")
    for rows in (10_000, 100_000, 1_000_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(process.submit(large_table, rows).result(), flush=True)


if __name__ == "__main__":
    main()
