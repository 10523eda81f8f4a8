"""How many of the Feynman equations the search finds from noise-free rows.

python -m benchmarks.feynman DATA, where DATA holds feynman.csv.
"""

import argparse
import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from plainfit import Formula, SymbolicRegressor
from plainfit.formula.constants import Constants
from plainfit.formula.operators import Floats
from plainfit.search.evolution.search import warm_up

OPERATORS = "+ - * / square cube sqrt exp sin cos"
ROWS = 1000


def truth(text: str, rows: pd.DataFrame) -> Floats:
    # arcsin is no operator of ours, and stands only at the outside of an equation.
    outer = re.fullmatch(r"arcsin\((.*)\)", text)
    values = Formula.parse(outer[1] if outer else text).evaluate(rows.assign(pi=np.pi))
    return np.arcsin(values) if outer else values


def draw(equation: dict[str, Any], rng: np.random.Generator, widen: float = 1.0) -> pd.DataFrame:
    lows, highs = (np.array(equation[end].split(), float) for end in ("lows", "highs"))
    values = rng.uniform(lows / widen, highs * widen, (ROWS, len(lows)))
    return pd.DataFrame(values, columns=equation["variables"].split())


def is_recovered(formula: Formula, text: str, wider: pd.DataFrame) -> bool:
    """Whether moving no constant beyond its third digit makes the formula the equation itself.

    They must then agree to nine digits, on ranges wider than the training rows'.
    """
    target = truth(text, wider)
    usable = np.isfinite(target) & (np.abs(target) > 1e-9)
    rows, target = wider[usable], target[usable]
    weights = 1 / (target**2 + np.median(target**2))
    constants = Constants(formula.tree, lambda leaf: rows[leaf.name].to_numpy(), target, weights)
    printed = constants.numbers
    constants.fit(30)
    misses = np.abs(Formula(constants.tree).evaluate(rows) - target) * np.sqrt(weights)
    return bool(
        np.allclose(printed, constants.numbers, 5e-3, 0) and np.quantile(misses, 0.99) < 1e-9
    )


def attempt(job: tuple[dict[str, Any], float, int]) -> dict[str, Any]:
    equation, seconds, seed = job
    rng = np.random.default_rng([seed, *equation["id"].encode()])
    train, test, text = draw(equation, rng), draw(equation, rng), equation["formula"]
    started = time.perf_counter()
    model = SymbolicRegressor(seconds, operators=OPERATORS, random_state=seed)
    formula = model.fit(train, truth(text, train)).formula_
    elapsed, predicted = time.perf_counter() - started, formula.evaluate(test)
    r2 = r2_score(truth(text, test), predicted) if np.isfinite(predicted).all() else -np.inf
    exact = is_recovered(formula, text, draw(equation, rng, widen=1.3))
    verdict = "exact" if exact else "close" if r2 > 0.999 else "MISSED"
    print(f"{equation['id']:10} {verdict:6} {r2:9.6f} {elapsed:4.1f} s  {formula}", flush=True)
    return {"accurate": r2 > 0.999, "exact": exact}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--workers", type=int, default=1, help="at most one for each core")
    options = parser.parse_args()
    equations = pd.read_csv(options.data / "feynman.csv", dtype=str).to_dict("records")
    jobs: list[Any] = [(equation, options.seconds, options.seed) for equation in equations]
    warm_up()
    with ProcessPoolExecutor(options.workers, get_context("spawn"), warm_up) as workers:
        totals = pd.DataFrame(workers.map(attempt, jobs)).sum()
    print(
        f"Of {len(jobs)}, the recommended formula has test R2 above 0.999 for {totals['accurate']}"
    )
    print(f"and is the equation itself for {totals['exact']}.")


if __name__ == "__main__":
    main()
