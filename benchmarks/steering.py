"""What 20 answers buy a simulated user, against searches that were not steered by them.

It runs in the library, on a budget of candidates so that it repeats.

python -m benchmarks.steering DATA, where DATA/regression holds CSV files with the target last.
"""

import argparse
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import make_task, r2, regression_tables
from benchmarks.peers import Task
from plainfit import Formula, SymbolicRegressor, Taste, read_table
from plainfit.search.evolution.search import warm_up
from plainfit.taste.simulated import USERS, SimulatedUser, simulated_user

KINDS = [kind for kind in USERS if kind != "size"]
Row = dict[str, object]


def measure(job: tuple[Path, int, Sequence[str], int]) -> list[Row]:
    path, seed, kinds, candidates = job
    task = make_task(read_table(path), seed)
    plain = task.numeric()
    linear = LinearRegression().fit(plain.train, plain.y_train).score(plain.test, plain.y_test)

    def fit(taste: Any = None, **asking: Any) -> SymbolicRegressor:
        model = SymbolicRegressor(max_candidates=candidates, taste=taste, random_state=seed)
        with threadpool_limits(1):
            return model.fit(task.train, task.y_train, **asking)

    untaught = {"size": "size", "phi": "phi", "zero answers": Taste(list(task.train.columns))}
    shared = {name: fit(taste).front_ for name, taste in untaught.items()}
    users = [simulated_user(kind, list(task.train.columns), seed) for kind in kinds]
    lives = [fit(chooser=user.answer) for user in users]
    rows: list[Row] = []
    for place, (kind, user, live) in enumerate(zip(kinds, users, lives, strict=True)):
        rivals = shared | {
            "another's taste": lives[place - 1].front_,
            "size, re-sorted": _resorted(shared["size"], live.taste_),
        }
        row: Row = {"table": path.stem, "seed": seed, "user": kind, "formula": live.formula_}
        row["test R2"] = r2(live.formula_.evaluate(task.test), task.y_test)
        accuracy = live.front_["train_r2"].iloc[list(live.front_["formula"]).index(live.formula_)]
        for name, front in rivals.items():
            rival = front["formula"].iloc[(front["train_r2"] - accuracy).abs().argmin()]
            row[f"lead: {name}"] = round(user(live.formula_) - user(rival), 9)
            row[f"test R2: {name}"] = r2(rival.evaluate(task.test), task.y_test)
            row[f"formula: {name}"] = rival
        row["hypervolume"] = _share(live.front_, fit(user).front_, user, task, linear - 0.1)
        rows.append(row)
    return rows


def _resorted(front: pd.DataFrame, taste: Taste | None) -> pd.DataFrame:
    """The entries that no other beats on both accuracy and the learned taste."""
    assert taste
    ordered = front.iloc[np.argsort(-taste.score(front["formula"]), kind="stable")]
    return ordered[ordered["train_r2"] == ordered["train_r2"].cummax()]


def _share(
    ours: pd.DataFrame, told: pd.DataFrame, user: SimulatedUser, task: Task, floor: float
) -> float:
    """Our front's hypervolume, as a share of that of the search that was told the true score."""
    worst = min(user.score([*ours["formula"], *told["formula"]]))

    def volume(formulas: Sequence[Formula]) -> float:
        points = sorted(
            ((user(f), r2(f.evaluate(task.test), task.y_test)) for f in formulas), reverse=True
        )
        scores, accuracies = np.array(points).T
        heights = np.maximum.accumulate(np.maximum(accuracies - floor, 0))
        return float(-np.diff([*scores, worst]) @ heights)

    whole = volume(list(told["formula"]))
    return volume(list(ours["formula"])) / whole if whole else np.nan


def tally(leads: "pd.Series[float]") -> str:
    return f"{(leads > 0).sum()} / {(leads == 0).sum()} / {(leads < 0).sum()}"


def report(runs: pd.DataFrame) -> Iterator[str]:
    by_user = runs.groupby("user", sort=False).agg(
        against_size=("lead: size", tally), hypervolume=("hypervolume", "median")
    )
    yield by_user.round(3).to_string()
    yield f"\n{len(runs)} runs. Wins / ties / losses, and our lead in mean test R2:"
    for name in (column[6:] for column in runs.columns if column.startswith("lead: ")):
        gain = (runs["test R2"] - runs[f"test R2: {name}"]).mean()
        yield f"  against {name}: {tally(runs[f'lead: {name}'])}, {gain:+.4f}"
    shares = runs["hypervolume"]
    yield f"Share of the hypervolume: median {shares.median():.3f}, mean {shares.mean():.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=regression_tables)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--users", type=int, default=2, help="for each table and seed, in turn")
    parser.add_argument("--candidates", type=int, default=1_000_000, help="for each search")
    parser.add_argument("--workers", type=int, default=1, help="at most one for each core")
    parser.add_argument("--csv", type=Path, help="where to write every run")
    options = parser.parse_args()
    if not 2 <= options.users <= len(KINDS):
        parser.error(f"--users must be from 2 to {len(KINDS)}")
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    tables = [path for path in options.data if path.parent.name == "regression"]
    splits = [(path, seed) for seed in seeds for path in tables]
    turns = np.resize(KINDS, (len(splits), options.users)).tolist()
    jobs = [(*split, kinds, options.candidates) for split, kinds in zip(splits, turns, strict=True)]
    warm_up()
    with ProcessPoolExecutor(options.workers, get_context("spawn"), warm_up) as workers:
        runs = pd.DataFrame([row for rows in workers.map(measure, jobs) for row in rows])
    if options.csv:
        runs.to_csv(options.csv, index=False)
    print("\n".join(report(runs)))


if __name__ == "__main__":
    main()
