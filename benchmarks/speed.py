"""Two threads, large tables, and the wait for a first result. Run it on an idle machine.

python -m benchmarks.speed
"""

import resource
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

from plainfit import SymbolicRegressor
from plainfit.search.evolution.search import warm_up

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


def first_result() -> float:
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", _FIRST_RESULT], stdout=subprocess.PIPE) as process:
        if not (process.stdout and process.stdout.readline()):
            raise RuntimeError("The fit failed.")
        return time.perf_counter() - started


def main() -> None:
    warm_up()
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
