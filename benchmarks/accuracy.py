"""Test R2 of short formulas, side by side with the peers.

python -m benchmarks.accuracy DATA, where DATA/everyday and DATA/regression hold CSV files with the
target last.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks import peers
from plainfit import Formula, read_table
from plainfit.formula.operators import Floats
from plainfit.formula.sums import uncut
from plainfit.formula.tree import size, without_limits
from plainfit.search.evolution.search import warm_up

CAPS = (9, 15, 25, 40)
SYSTEMS = ("plainfit:3", "operon:3")  # also gplearn:3, linear and boosting
# No default was tuned on these.
HELD_OUT = (
    *("autoprice", "elusage", "pharynx", "triazines", "bank8FM"),
    *("airfoil", "heating", "power_plant"),
)
_MOST_ROWS, _FLOOR = 2000, -0.5


def regression_tables(folder: str) -> list[Path]:
    paths = [p for part in ("everyday", "regression") for p in Path(folder, part).glob("*.csv")]
    if not paths:
        raise argparse.ArgumentTypeError(f"{folder} has no CSV file in everyday/ or regression/")
    return sorted(paths)


def make_task(table: pd.DataFrame, seed: int) -> peers.Task:
    train, test = train_test_split(table, test_size=0.3, random_state=seed)
    train = train[:_MOST_ROWS]
    return peers.Task(
        train.iloc[:, :-1], train.iloc[:, -1], test.iloc[:, :-1], test.iloc[:, -1], seed
    )


def r2(values: Floats, y: pd.Series) -> float:
    """Floored, so that one wild or undefined prediction cannot decide a whole mean."""
    return max(_FLOOR, float(r2_score(y, values))) if np.isfinite(values).all() else _FLOOR


def within_caps(formulas: Sequence[Formula], task: peers.Task) -> dict[str, float]:
    """For each cap, the test R2 of the formula that fits best, and of that with the best BIC."""
    rows, scores = len(task.train), {}
    errors = {f: 1 - r2(f.evaluate(task.train), task.y_train) + 1e-12 for f in formulas}
    sizes = {f: size(without_limits(uncut(f.tree))) for f in formulas}  # No peer has limits.
    bics = {f: rows * np.log(error) + sizes[f] / 2 * np.log(rows) for f, error in errors.items()}
    for rule, costs in (("size", errors), ("BIC", bics)):
        for cap in CAPS:
            best = min(
                (f for f in formulas if sizes[f] <= cap), key=costs.__getitem__, default=None
            )
            scores[f"{rule}<={cap}"] = r2(best.evaluate(task.test), task.y_test) if best else 0.0
    return scores


def measure(job: tuple[Path, int, str]) -> dict[str, object]:
    path, seed, system = job
    name, _, budget = system.partition(":")
    task = make_task(read_table(path), seed)
    plain, started = task.numeric(), time.perf_counter()
    with threadpool_limits(1):
        if name == "plainfit":
            front, recommended = peers.plainfit(task, float(budget))
            scores = within_caps(front, task)
            scores["model"] = r2(recommended.evaluate(task.test), task.y_test)
            scores["model size"] = recommended.size
        elif name == "operon":
            scores = within_caps(peers.operon(plain, int(budget)), plain)
        elif name == "gplearn":
            scores = within_caps(peers.gplearn(plain, float(budget)), plain)
        else:
            boosting = GradientBoostingRegressor(n_estimators=300, subsample=0.7, random_state=seed)
            model = LinearRegression() if name == "linear" else boosting
            scores = {
                "model": model.fit(plain.train, plain.y_train).score(plain.test, plain.y_test)
            }
    seconds = time.perf_counter() - started
    names = {"system": system, "folder": path.parent.name, "table": path.stem}
    return {**names, **scores, "seconds": seconds}


def report(runs: pd.DataFrame) -> Iterator[str]:
    yield runs.groupby(["table", "system"]).mean(numeric_only=True).round(3).to_string()
    parts = [*runs.groupby("folder"), ("held out", runs[runs["table"].isin(HELD_OUT)])]
    for name, part in parts:
        means = part.groupby("system").mean(numeric_only=True)
        yield f"\n{name}\n{means.round(3).to_string()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=regression_tables)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--systems", nargs="+", default=SYSTEMS, help="name, or name:seconds")
    parser.add_argument("--workers", type=int, default=1, help="at most one for each core")
    parser.add_argument("--csv", type=Path, help="where to write every run")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.splits)
    jobs = [
        (path, seed, system)
        for path in options.data
        for seed in seeds
        for system in options.systems
    ]
    warm_up()
    with ProcessPoolExecutor(options.workers, get_context("spawn"), warm_up) as workers:
        runs = pd.DataFrame(workers.map(measure, jobs))
    if options.csv:
        runs.to_csv(options.csv, index=False)
    print("\n".join(report(runs)))


if __name__ == "__main__":
    main()
