"""The paper's loop on decision trees, with simulated users: a small trial on three tables.

python -m benchmarks.paper_trees DATA, with the folders and splits of `benchmarks.recommended`.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from benchmarks.forms import encoded
from benchmarks.recommended import split
from plainfit import SymbolicClassifier, Taste
from plainfit.formula.conditionals import branches
from plainfit.formula.tree import variables
from plainfit.problem.classes import class_problem
from plainfit.search.analysis import Analysis
from plainfit.search.engines import make_engine
from plainfit.search.paper.settings import MAX_DEPTH, TREE_OPERATORS, paper_settings
from plainfit.taste.encodings import ENCODINGS
from plainfit.taste.simulated import SimulatedUser, footrule, simulated_user

_TABLES = ("AER_CreditCard", "carData_Wells", "modeldata_mlc_churn")
_ANSWERS = 100


def measure(path: Path, seed: int) -> Iterator[dict[str, Any]]:
    X, y, test, truth = split(path, seed, classes=True)
    known, new = encoded(X, test)
    cart = DecisionTreeClassifier(max_depth=MAX_DEPTH, random_state=seed).fit(known, y)
    yield {"run": "majority", "test": np.mean(truth == y.mode()[0])}
    scores = {"train": cart.score(known, y), "test": cart.score(new, truth)}
    yield {"run": "CART", "leaves": cart.get_n_leaves()} | scores

    def fit(user: SimulatedUser | None) -> SymbolicClassifier:
        return SymbolicClassifier(
            preset="paper",
            forms="tree",
            validation_fraction=0,
            n_questions=_ANSWERS,
            random_state=seed,
        ).fit(X, y, chooser=user.answer if user else None)

    unsteered = fit(None)
    # The column of the first test is one that accuracy wants.
    [shunned] = variables(branches(unsteered.formula_.tree)[0])
    users = {
        "no taste": None,
        "size": simulated_user("size", list(X), seed),
        f"shuns {shunned}": SimulatedUser(
            lambda tree: -tree.size - 25 * (shunned in tree.variables), np.random.default_rng(seed)
        ),
    }
    # The learnt order is judged on the random trees that start a search with another seed.
    problem = class_problem(X, y, paper_settings(forms="tree", validation_fraction=0), seed=seed)
    trees = make_engine("paper", Analysis(problem), seed=seed + 1).population(200)
    for name, user in users.items():
        model = fit(user) if user else unsteered
        split_ones = [entry.formula for entry in model.entries if entry.formula.variables]
        row = {"run": name, "leaves": model.formula_.terms, "front": len(split_ones)}
        row |= {"without": sum(shunned not in tree.variables for tree in split_ones)}
        row |= {"train": model.score(X, y), "test": model.score(test, truth)}
        for encoding in ENCODINGS if user else ():
            assert user and model.taste_
            taste = Taste(
                problem.variables,
                preset="paper",
                encoding=encoding,
                operators=TREE_OPERATORS,
                random_state=seed,
            )
            row[f"{encoding}, before"] = footrule(taste.score(trees), user.score(trees))
            for answer in model.taste_.answers:
                taste.tell(*answer)
            row[encoding] = footrule(taste.score(trees), user.score(trees))
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for table in _TABLES:
        rows = measure(options.data / "named" / "classes" / f"{table}.csv", options.seed)
        print(table, pd.DataFrame(rows).round(3).to_string(index=False), sep="\n", flush=True)
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
