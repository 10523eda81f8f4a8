"""How many laws of physics are found at their real magnitudes, by Plainfit and by Operon.

python -m benchmarks.laws DATA, where DATA holds laws.csv and regression/yacht.csv.
"""

import argparse
import math
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.feynman import ROWS, truth
from plainfit import Formula, SymbolicRegressor
from plainfit.search.evolution.search import warm_up

OPERATORS = "+ - * / square cube sqrt exp log sin cos tanh"
_OPERON_SYMBOLS = "add,sub,mul,div,square,sqrt,exp,log,sin,cos,tanh,constant,variable"
# Rows, relative noise and idle columns.
CASES = {"exact": (ROWS, 0.0, 0), "noisy": (ROWS, 0.02, 2), "few": (50, 0.02, 2)}


def draw(
    law: dict[str, Any], count: int, idle: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.Series]:
    """Rows on which the law is defined. An idle column is drawn like one of the law's own."""
    kinds = list(zip(*(law[k].split() for k in ("spacing", "lows", "highs", "signs")), strict=True))
    table, many = pd.DataFrame(), 20 * ROWS
    for place in range(len(kinds) + idle):
        spacing, *ends, signs = kinds[place % len(kinds)]
        low, high = map(float, ends)
        if spacing == "log":
            values = np.exp(rng.uniform(math.log(low), math.log(high), many))
        else:
            values = rng.uniform(low, high, many)
        values = np.floor(values) if spacing == "integer" else values
        table[f"x{place}"] = values * rng.choice([float(f"{sign}1") for sign in signs], many)
    target = pd.Series(truth(law["formula"], table))
    kept = target.abs().between(1e-90, 1e90)
    return table[kept][:count], target[kept][:count]


def is_found(formula: Formula, law: dict[str, Any], task: peers.Task) -> bool:
    """Within 1% on 95% of fresh rows, and at most twice the law's size plus 2."""
    close = np.abs(formula.evaluate(task.test) / task.y_test - 1) <= 0.01
    return bool(close.mean() >= 0.95 and formula.size <= 2 * Formula.parse(law["formula"]).size + 2)


def by_operon(law: dict[str, Any], task: peers.Task, seconds: int) -> dict[str, bool]:
    """Any formula on its front counts. It has single precision, so magnitudes are put near 1."""
    x, y = task.train.abs().median().replace(0, 1), task.y_train.abs().median()
    task = peers.Task(task.train / x, task.y_train / y, task.test / x, task.y_test / y, task.seed)
    try:
        front = peers.operon(task, seconds, symbols=_OPERON_SYMBOLS)
    except ValueError:  # It refuses a value that still overflows.
        return {"Operon": False, "Operon failed": True}
    return {"Operon": any(is_found(each, law, task) for each in front), "Operon failed": False}


def attempt(job: tuple[dict[str, Any], str, argparse.Namespace]) -> dict[str, Any]:
    law, case, options = job
    count, noise, idle = CASES[case]
    rng = np.random.default_rng([options.seed, *law["id"].encode()])
    train, target = draw(law, count, idle, rng)
    target = target * (1 + noise * rng.normal(size=len(target)))
    task = peers.Task(train, target, *draw(law, ROWS, idle, rng), options.seed)
    started = time.process_time()
    model = SymbolicRegressor(operators=OPERATORS, loss=options.loss, random_state=options.seed)
    with warnings.catch_warnings(action="ignore"):
        formula = model.fit(train, target).formula_
    seconds = time.process_time() - started
    found = {"Plainfit": is_found(formula, law, task)}
    if options.operon:
        found |= by_operon(law, task, math.ceil(seconds))
    verdict, loss = "found" if found["Plainfit"] else "MISSED", model.loss_
    print(f"{case} {law['id']:20} {verdict:6} {loss:8} {seconds:4.1f} s  {formula}", flush=True)
    return {"case": case, "laws": 1, **found, "seconds": seconds}


def yacht(data: Path, seed: int) -> None:
    """The mean relative error of the recommended formula, over five splits."""
    table, errors = pd.read_csv(data / "regression" / "yacht.csv"), []
    for split in range(seed, seed + 5):
        rows = table.sample(frac=1, random_state=split)
        X, y, cut = rows.iloc[:, :-1], rows.iloc[:, -1], len(rows) * 3 // 4
        model = SymbolicRegressor(max_size=25, loss="relative", random_state=split)
        misses = np.abs(model.fit(X[:cut], y[:cut]).formula_.evaluate(X) / y - 1)
        errors.append((misses[:cut].mean(), misses[cut:].mean()))
        print(f"yacht {errors[-1][1]:.1%}  {model.formula_}", flush=True)
    print("Yacht: {:.1%} on the training rows, {:.1%} on the others.".format(*np.mean(errors, 0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", nargs="+", choices=[*CASES, "yacht"], default=[*CASES, "yacht"])
    parser.add_argument("--part", choices=["all", "tuning", "unseen"], default="all")
    parser.add_argument("--loss", default="auto")
    parser.add_argument("--operon", action="store_true", help="run it beside, for the same time")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--workers", type=int, default=1, help="at most one for each core")
    options = parser.parse_args()
    laws = pd.read_csv(options.data / "laws.csv", dtype=str)
    if options.part != "all":  # Every third law had no part in tuning.
        laws = laws[(laws.index % 3 == 2) == (options.part == "unseen")]
    cases = [case for case in options.cases if case in CASES]
    jobs: list[Any] = [(law, case, options) for case in cases for law in laws.to_dict("records")]
    warm_up()
    if "yacht" in options.cases:
        yacht(options.data, options.seed)
    if jobs:
        with ProcessPoolExecutor(options.workers, get_context("spawn"), warm_up) as workers:
            print(pd.DataFrame(workers.map(attempt, jobs)).groupby("case").sum().round())


if __name__ == "__main__":
    main()
