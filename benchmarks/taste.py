"""How quickly the default taste learns simulated users, side by side with the paper's network.

python -m benchmarks.taste [DATA], where DATA/regression holds CSV files with the target last.
Without DATA it measures on random trees alone.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from plainfit import Formula, Taste, read_table
from plainfit.formula.operators import DEFAULT_OPERATORS
from plainfit.taste.random_trees import random_formulas
from plainfit.taste.simulated import USERS, footrule, simulated_user

ASKED, HELD_OUT, WRONG = 500, 300, 0.1
VARIABLES = [f"x{at}" for at in range(6)]
# For each learner and share of wrong answers, the numbers of answers at which it is measured.
STOPS = {
    ("default", 0.0): (0, 15),
    ("default", WRONG): (30,),
    ("paper", 0.0): (150,),
    ("paper", WRONG): (150,),
}


class Material(NamedTuple):
    variables: Sequence[str]
    operators: Sequence[str] | None  # those that the network has slots for
    asked: Sequence[Formula]
    held_out: Sequence[Formula]


def trees(seed: int) -> Material:
    formulas = random_formulas(ASKED + HELD_OUT, VARIABLES, np.random.default_rng(seed))
    return Material(VARIABLES, None, formulas[:ASKED], formulas[ASKED:])


def archive(data: Path, seed: int, cache: Path | None) -> Material:
    """What a taste-free search keeps, split in the same proportion. Seeds take tables in turn."""
    tables = sorted((data / "regression").glob("*.csv"))
    path = tables[seed % len(tables)]
    kept = cache / f"{path.stem}-{seed}.txt" if cache else None
    if kept and kept.exists():
        formulas = list(map(Formula.parse, kept.read_text(encoding="utf-8").splitlines()))
    else:
        formulas = searched(read_table(path), seed)
        if kept:
            kept.write_text("\n".join(map(str, formulas)), encoding="utf-8")
    formulas = [formulas[at] for at in np.random.default_rng(seed).permutation(len(formulas))]
    variables = sorted({name for formula in formulas for name in formula.variables})
    cut = len(formulas) * ASKED // (ASKED + HELD_OUT)
    return Material(variables, DEFAULT_OPERATORS, formulas[:cut], formulas[cut:])


def searched(table: pd.DataFrame, seed: int) -> list[Formula]:
    from plainfit.problem.settings import SearchSettings
    from plainfit.search.analysis import analyse
    from plainfit.search.evolution.engine import ValidatedSearch

    analysis = analyse(table.iloc[:, :-1], table.iloc[:, -1], SearchSettings(), seed=seed)
    search = ValidatedSearch(analysis, seed=seed)
    for _ in range(10):
        search.advance()
    return search.population(ASKED + HELD_OUT)


def measure(
    material: Material, kind: str, seed: int, preset: str, wrong: float
) -> Iterator[tuple[int, float]]:
    """The footrule on unseen formulas at each stop."""
    user = simulated_user(kind, material.variables, seed, wrong)
    truth = user.score(material.held_out)
    taste = Taste(
        material.variables, preset=preset, operators=material.operators, random_state=seed
    )
    for stop in STOPS[preset, wrong]:
        while taste.n_answers < stop:
            pair = taste.ask(material.asked)
            taste.tell(*pair, user.answer(*pair))
        yield stop, footrule(taste.score(material.held_out), truth)


def runs(material: Material, seed: int, preset: str, cache: Path | None, name: str) -> pd.DataFrame:
    """The network's runs are slow and do not change with the default taste, so they are kept."""
    kept = cache / f"network-{name}-{seed}.csv" if cache and preset == "paper" else None
    if kept and kept.exists():
        return pd.read_csv(kept)
    found = pd.DataFrame(
        {"user": kind, "measure": f"{preset} {stop}{' noisy' * bool(wrong)}", "footrule": value}
        for kind in USERS
        for wrong in (0.0, WRONG)
        for stop, value in measure(material, kind, seed, preset, wrong)
    )
    if kept:
        found.to_csv(kept, index=False)
    return found


def report(found: pd.DataFrame) -> str:
    table = found.groupby(["user", "measure"], sort=False)["footrule"].median().unstack(sort=False)
    table["fall"] = 1 - table["default 15"] / table["default 0"]
    if "paper 150" in table:
        table["level"] = table["default 15"] <= table["paper 150"]
        table["level noisy"] = table["default 30 noisy"] <= table["paper 150 noisy"]
    means = table.filter(like="default").mean().round(3).to_dict()
    return f"{table.round(2).to_string()}\nMeans over the users: {means}"


def speed() -> Iterator[str]:
    pool, user = trees(0).asked, simulated_user("W", VARIABLES, 0, WRONG)
    taste, times = Taste(VARIABLES), []
    pair = taste.ask(pool)
    while taste.n_answers < 205:
        choice, start = user.answer(*pair), time.perf_counter()
        taste.tell(*pair, choice)
        pair = taste.ask(pool)
        times.append(1e3 * (time.perf_counter() - start))
    for answers in (20, 200):
        median = np.median(times[answers - 6 : answers + 5])
        yield f"Take answer {answers} and choose among {ASKED} formulas: {median:.1f} ms"
    fresh, start = trees(1).asked[:150], time.perf_counter()
    taste.score(fresh)
    yield f"Score 150 formulas never seen before: {1e3 * (time.perf_counter() - start):.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--seeds", type=int, default=10, help="0 measures speed alone")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="a folder for archives and the network's runs")
    parser.add_argument("--no-network", action="store_true", help="measure the default alone")
    options = parser.parse_args()
    presets = ["default"] if options.no_network else ["default", "paper"]
    print(*speed(), sep="\n", flush=True)
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    for name in ("trees", "archives")[: bool(options.seeds) * (2 if options.data else 1)]:
        found = []
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            material = (
                trees(seed) if name == "trees" else archive(options.data, seed, options.cache)
            )
            found += [runs(material, seed, p, options.cache, name) for p in presets]
        print(f"\nMedian footrule on {name}, by learner and answers; noisy is a tenth wrong")
        print(report(pd.concat(found)), flush=True)


if __name__ == "__main__":
    main()
