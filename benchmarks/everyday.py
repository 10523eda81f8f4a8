"""What default settings recommend on everyday tables, and whether it is as accurate as it says.

python -m benchmarks.everyday DATA, where DATA/everyday and DATA/regression hold CSV files with the
target last.
"""

import argparse
import subprocess
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LassoCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import HELD_OUT, make_task, r2, regression_tables
from benchmarks.peers import Task
from plainfit import SymbolicRegressor, read_table
from plainfit.search.evolution.search import warm_up

_SMALL = 500  # training rows
_TIMED = """
import io, sys, time, pandas as pd
from plainfit import SymbolicRegressor
table = pd.read_csv(io.StringIO(sys.stdin.read()))
X, y = table.iloc[:, :-1], table.iloc[:, -1]
SymbolicRegressor(max_candidates=1).fit(X, y)
started = time.process_time()
SymbolicRegressor(random_state=int(sys.argv[1])).fit(X, y)
print(time.process_time() - started)
"""


def older_seconds(task: Task, checkout: Path) -> float:
    """The processor time of a default fit by the Plainfit in that folder."""
    table = pd.concat([task.train, task.y_train], axis=1).to_csv(index=False)
    command = [sys.executable, "-W", "ignore", "-c", _TIMED, str(task.seed)]
    done = subprocess.run(
        command, input=table, cwd=checkout, capture_output=True, text=True, check=True
    )
    return float(done.stdout)


def measure(job: tuple[Path, int], first_seed: int, older: Path | None) -> dict[str, object]:
    path, seed = job
    task = make_task(read_table(path), seed)
    plain, small = task.numeric(), len(task.train) < _SMALL
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        started = time.process_time()
        model = SymbolicRegressor(random_state=seed).fit(task.train, task.y_train)
        shown = model.front_.iloc[model.choices_["Recommended"]]["validation_r2"]
        assert model.boosting_  # It is part of every result that is shown, so it is timed too.
        seconds = time.process_time() - started
        low, high = model.predict_interval(task.test, level=0.9).T
        peers = {
            "lasso": make_pipeline(StandardScaler(), LassoCV(cv=5, max_iter=5000)),
            "forest": RandomForestRegressor(200, max_features=0.5, random_state=seed),
        }
        scores = {
            name: r2(peer.fit(plain.train, plain.y_train).predict(plain.test), task.y_test)
            for name, peer in peers.items()
        }
        formula, overlap = model.formula_, np.nan
        if small:
            again = SymbolicRegressor(random_state=seed + 1000).fit(task.train, task.y_train)
            first, second = set(formula.variables), set(again.formula_.variables)
            overlap = len(first & second) / len(first | second) if first | second else 1.0
    test = r2(formula.evaluate(task.test), task.y_test)
    return {
        "group": f"{path.parent.name}, {'small' if small else 'large'}",
        "table": path.stem,
        "tuned on": path.stem not in HELD_OUT,
        "test": test,
        **scores,
        "behind lasso": test < scores["lasso"] - 0.1,
        "shown less test": shown - test,
        "plain": formula.plain,
        "size": formula.size,
        "overlap": overlap,
        "coverage": ((low <= task.y_test) & (task.y_test <= high)).mean(),
        "seconds": seconds,
        "time ratio": seconds / older_seconds(task, older)
        if older and seed == first_seed
        else None,
        "formula": str(formula),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=regression_tables)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--older", type=Path, help="a checkout to time, on each first split")
    parser.add_argument("--workers", type=int, default=1, help="at most one for each core")
    parser.add_argument("--csv", type=Path, help="where to write every run")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.splits)
    one = partial(measure, first_seed=options.first_seed, older=options.older)
    warm_up()
    with ProcessPoolExecutor(options.workers, get_context("spawn"), warm_up) as workers:
        runs = pd.DataFrame(workers.map(one, [(path, s) for path in options.data for s in seeds]))
    if options.csv:
        runs.to_csv(options.csv, index=False)
    for keys in (["group", "table"], ["group", "tuned on"], ["group"]):
        means = runs.groupby(keys).mean(numeric_only=True)
        means["behind lasso"] = runs.groupby(keys)["behind lasso"].sum()
        print(means.round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
