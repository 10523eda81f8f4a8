"""A study's personal formulas against a size search's, through the real services.

python -m benchmarks.winning DATA, where DATA/regression holds CSV files with the target last.
"""

import argparse
import math
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd

from benchmarks.accuracy import make_task, r2, regression_tables
from benchmarks.crowd import user_of
from benchmarks.launched import Launched
from benchmarks.load import invite
from benchmarks.steering import Row, tally
from benchmarks.study import Study
from plainfit import SymbolicRegressor, read_table
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.taste.simulated import USERS


def measure(stack: Launched, path: Path, seed: int, place: int) -> list[Row]:
    """Every kind of simulated user but `size`, on one split."""
    task, file = make_task(read_table(path), seed), stack.data_dir.with_name(path.name)
    pd.concat([task.train, task.y_train], axis=1).to_csv(file, index=False)
    study = Study(stack, 20, file, seed=seed)
    by_size = SymbolicRegressor(taste="size", random_state=seed).fit(task.train, task.y_train)
    first, rows = len(USERS) * (100 * seed + place), []
    for guest in invite(study, range(first + 1, first + len(USERS))):
        visit = guest.take_part(0, math.inf)
        if not visit.front:
            raise RuntimeError(visit.error)
        entry, user = (
            visit.front.entries[visit.front.recommended],
            user_of(visit.number, study.variables),
        )
        own = from_wire(entry.formula)
        rival = min(by_size.entries, key=lambda e: abs(e.train_r2 - entry.train_r2)).formula
        ours, theirs = (r2(each.evaluate(task.test), task.y_test) for each in (own, rival))
        row: Row = {"table": path.stem, "user": USERS[visit.number - first]}
        row |= {"lead": round(user(own) - user(rival), 9), "test R2 lead": ours - theirs}
        rows.append(row | {"formula": own, "rival": rival})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=regression_tables)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--csv", type=Path, help="where to write every run")
    options = parser.parse_args()
    tables = [path for path in options.data if path.parent.name == "regression"]
    with tempfile.TemporaryDirectory() as folder, closing(Launched(Path(folder, "data"))) as stack:
        runs = pd.DataFrame(
            row
            for seed in range(options.first_seed, options.first_seed + options.seeds)
            for place, path in enumerate(tables)
            for row in measure(stack, path, seed, place)
        )
    if options.csv:
        runs.to_csv(options.csv, index=False)
    for key in ("table", "user"):
        print(runs.groupby(key).agg({"lead": tally, "test R2 lead": "mean"}).round(4), end="\n\n")
    print(f"Wins / ties / losses: {tally(runs['lead'])}")
    print(f"Lead in mean test R2: {runs['test R2 lead'].mean():+.4f}")


if __name__ == "__main__":
    main()
