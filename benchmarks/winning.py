"""A study's personal formulas against two searches for size, through the real services.

One is the study's own rival, which draws on the same archive. The other is a fit in the library.

python -m benchmarks.winning DATA, where DATA/regression holds CSV files with the target last.
"""

import argparse
import math
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.accuracy import make_task, r2, regression_tables
from benchmarks.crowd import user_of
from benchmarks.launched import Launched
from benchmarks.load import invite
from benchmarks.steering import Row, tally
from benchmarks.stored import in_store
from benchmarks.study import Study
from plainfit import SymbolicRegressor, read_table
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.store.connection import Store
from plainfit.runtime.store.runs import RequestedRuns
from plainfit.selection.pareto import closest_accuracy
from plainfit.taste.simulated import USERS
from plainfit.v1.search_pb2 import Front
from plainfit_search.searches import Searches, unpack_front
from plainfit_search.shared import rival_id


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
        entry = visit.front.entries[visit.front.recommended]
        own, user = from_wire(entry.formula), user_of(visit.number, study.variables)
        shared = in_store(stack, partial(size_rival, visit.run_id))
        rivals = {
            "same archive": from_wire(closest_accuracy(shared, entry.train_r2).formula),
            "separate search": closest_accuracy(by_size, entry.train_r2).formula,
        }
        for name, rival in rivals.items():
            ours, theirs = (r2(each.evaluate(task.test), task.y_test) for each in (own, rival))
            row: Row = {"against": name, "table": path.stem, "user": USERS[visit.number - first]}
            row |= {"lead": round(user(own) - user(rival), 9), "test R2 lead": ours - theirs}
            rows.append(row | {"formula": own, "rival": rival})
    return rows


async def size_rival(run_id: str, store: Store) -> Front:
    """No call gives it whole, since the survey is blind."""
    run = await RequestedRuns(store.events).get(run_id)
    stored = await (await Searches.open(store)).record(rival_id(run, "size"))
    return unpack_front(stored.message.front)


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
    print("Wins / ties / losses, and the lead in mean test R2:")
    for keys in (["against", "user"], ["against", "table"], ["against"]):
        print(runs.groupby(keys).agg({"lead": tally, "test R2 lead": "mean"}).round(4), end="\n\n")


if __name__ == "__main__":
    main()
