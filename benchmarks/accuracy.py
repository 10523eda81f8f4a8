"""Test R2 of short formulas, side by side with the peers.

python -m benchmarks.accuracy DATA, where DATA/regression holds CSV files with the target last.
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
from plainfit.search import warm_up

CAPS = (9, 15, 25, 40)
SYSTEMS = ("plainfit:3", "plainfit:1", "operon:3", "operon:30", "gplearn:3", "linear", "boosting")


def regression_tables(folder: str) -> list[Path]:
    paths = sorted(Path(folder, "regression").glob("*.csv"))
    if not paths:
        raise argparse.ArgumentTypeError(f"{Path(folder, 'regression')} holds no CSV file")
    return paths


def make_task(table: pd.DataFrame, seed: int) -> peers.Task:
    train, test = train_test_split(table, test_size=0.3, random_state=seed)
    return peers.Task(
        train.iloc[:, :-1], train.iloc[:, -1], test.iloc[:, :-1], test.iloc[:, -1], seed
    )


def r2(formula: Formula, X: pd.DataFrame, y: pd.Series) -> float:
    """Never below 0, so that one wild or undefined prediction cannot decide a whole mean."""
    values = formula.evaluate(X)
    return max(0.0, float(r2_score(y, values))) if np.isfinite(values).all() else 0.0


def within_caps(formulas: Sequence[Formula], task: peers.Task) -> dict[str, float]:
    """For each cap, the test R2 of the formula with the best training fit."""
    fits = {formula: r2(formula, task.train, task.y_train) for formula in formulas}
    scores = {}
    for cap in CAPS:
        best = max((f for f in formulas if f.size <= cap), key=fits.__getitem__, default=None)
        scores[f"size<={cap}"] = r2(best, task.test, task.y_test) if best else 0.0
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
            scores["model"] = r2(recommended, task.test, task.y_test)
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
    return {"system": system, "table": path.stem, "split": seed, **scores, "seconds": seconds}


def report(runs: pd.DataFrame) -> Iterator[str]:
    caps = [f"size<={cap}" for cap in CAPS]
    grouped = runs.drop(columns="split").groupby(["system", "table"], sort=False)
    yield "Each table, median over splits\n" + grouped.median().sort_index().round(3).to_string()
    for average in ("median", "mean"):
        tables = grouped.agg(average)
        means = tables.groupby("system", sort=False).mean()
        yield f"\nMean over tables of the {average} over splits\n" + means.round(3).to_string()
        for ours, theirs in (("plainfit:3", "operon:3"), ("plainfit:1", "operon:30")):
            if {ours, theirs} <= set(means.index):
                lead = means[caps].T[ours] - means[caps].T[theirs]
                yield f"{ours} - {theirs}: {lead.round(3).tolist()}, on average {lead.mean():.3f}"
        if {"plainfit:3", "linear"} <= set(means.index):
            own = tables.xs("plainfit:3")
            for label, gap in (
                ("size 40 - size 15", own[caps[3]] - own[caps[1]]),
                ("recommended - linear", own["model"] - tables.xs("linear")["model"]),
            ):
                yield f"Worst {label}: {gap.min():.3f} ({gap.idxmin()})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=regression_tables)
    parser.add_argument("--splits", type=int, default=5)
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
