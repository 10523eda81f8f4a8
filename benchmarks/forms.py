"""Trees of eight leaves and lists of five rules on public tables, beside peers of the same size.

python -m benchmarks.forms DATA LOG, with the folders and splits of `benchmarks.recommended`. The
peers need imodels and pystreed. Each runs under several settings, of which the best one counts.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.recommended import score, split
from plainfit import SymbolicClassifier, SymbolicRegressor

_LEAVES, _RULES = 8, 5
_KEYS = ["folder", "table", "seed", "system"]


def cart(X: Any, y: Any, classes: bool) -> Any:
    """Its pruning and its smallest leaf are chosen by cross-validation."""
    tree = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(
        max_leaf_nodes=_LEAVES, random_state=0
    )
    grid = {"ccp_alpha": np.var(y) * np.array([0, 0.01, 0.03, 0.1]), "min_samples_leaf": [5, 20]}
    folds = (StratifiedKFold if classes else KFold)(3, shuffle=True, random_state=0)
    measure = "roc_auc" if classes else "neg_mean_squared_error"
    return GridSearchCV(tree, grid, scoring=measure, cv=folds).fit(X, y)


def figs(X: Any, y: Any, classes: bool, splits: int) -> Any:
    import imodels

    return (imodels.FIGSClassifier if classes else imodels.FIGSRegressor)(splits).fit(X, y)


def streed(X: Any, y: Any, classes: bool, price: float) -> Any:
    """For classes too it is a regression tree, since its classifier's leaves give no ranking."""
    from pystreed import STreeDRegressor

    limits = {"max_depth": 3, "min_leaf_node_size": 5, "time_limit": 2}
    return STreeDRegressor(cost_complexity=price, n_thresholds=7, **limits).fit(X, y.astype(float))


def rule_list(X: Any, y: Any, classes: bool, kind: str, **settings: Any) -> Any:
    import imodels

    return getattr(imodels, kind)(max_depth=_RULES, **settings).fit(X, y)


TREES: dict[str, Callable[..., Any]] = {
    "CART": cart,
    **{f"FIGS, {count} splits": partial(figs, splits=count) for count in (4, _LEAVES - 1)},
    **{f"STreeD, {price}": partial(streed, price=price) for price in (0.003, 0.02)},
}
LISTS: dict[str, Callable[..., Any]] = {
    "greedy list, gini": partial(rule_list, kind="GreedyRuleListClassifier"),
    "greedy list, entropy": partial(
        rule_list, kind="GreedyRuleListClassifier", criterion="entropy"
    ),
    "OneR list": partial(rule_list, kind="OneRClassifier"),
    "frugal list": partial(rule_list, kind="FastFrugalTreeClassifier"),
}


def encoded(X: pd.DataFrame, test: pd.DataFrame) -> tuple[Any, Any]:
    """A flag for each level, and the training median in each gap."""
    both = pd.get_dummies(pd.concat([X, test]), dtype=float).astype(float)
    values = both.fillna(both[: len(X)].median()).fillna(0).to_numpy()
    values = values[:, np.ptp(values[: len(X)], axis=0) > 0]
    return values[: len(X)], values[len(X) :]


def measure(path: Path, seed: int, classes: bool, system: str) -> dict[str, Any]:
    """Any system that is no peer is a value of `forms`."""
    X, y, test, truth = split(path, seed, classes)
    started, found = time.process_time(), {}
    if peer := (TREES | LISTS).get(system):
        known, new = encoded(X, test)
        model = peer(known, y.to_numpy(), classes)
        ranks = classes and hasattr(model, "predict_proba")
        values = model.predict_proba(new)[:, 1] if ranks else model.predict(new)
    else:
        estimator = SymbolicClassifier if classes else SymbolicRegressor
        model = estimator(forms=system, random_state=seed).fit(X, y)
        shown = model.entries[model.choices_["Recommended"]].headline.validation_r2
        values = model.formula_.evaluate(test)
        found = {"shown": max(shown, -0.5), "terms": model.formula_.terms}
    return found | {"test": score(truth, values, classes), "seconds": time.process_time() - started}


def screening(path: Path, seeds: list[int]) -> pd.DataFrame:
    """What a demand for 95% sensitivity delivers on test rows."""
    found = []
    for seed in seeds:
        X, y, test, truth = split(path, seed, classes=True)
        for form in ("formula", "card", "tree", "rules"):
            model = SymbolicClassifier(forms=form, sensitivity=0.95, random_state=seed).fit(X, y)
            right = pd.Series(model.predict(test) == truth).groupby(truth).mean()
            found.append({"form": form, "sensitivity": right[1], "specificity": right[0]})
    return pd.DataFrame(found).groupby("form").mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("log", type=Path, help="a line for each run; those that it has are kept")
    parser.add_argument("--systems", nargs="*", default=["tree", "rules", *TREES, *LISTS])
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument("--every", type=int, default=1, help="take only every so many tables")
    parser.add_argument("--screening", action="store_true", help="also try sensitivity=0.95")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    # Loading the kernels and the forest is no part of a fit.
    SymbolicRegressor(forms="any", max_candidates=500).fit(np.eye(30)[:, :3], np.arange(30))
    options.log.touch()
    lines = map(json.loads, options.log.read_text().splitlines())
    done = {tuple(line[key] for key in _KEYS) for line in lines}
    for folder, classes in (("classes", True), ("numbers", False)):
        paths = list(enumerate(sorted((options.data / "named" / folder).glob("*.csv"))))
        systems = [s for s in options.systems if classes or s not in ("rules", *LISTS)]
        for at, path in paths[:: options.every]:
            for key in ((folder, path.stem, n, s) for n in options.seeds for s in systems):
                if key not in done:
                    run = dict(zip(_KEYS, key, strict=True)) | {"untuned": at % 3 == 2}
                    run |= measure(path, key[2], classes, key[3])
                    with options.log.open("a") as log:
                        print(json.dumps(run, default=float), file=log)
    runs = pd.read_json(options.log, lines=True)
    runs["test, untuned"] = runs["test"].where(runs["untuned"])
    means = runs.drop(columns=["table", "seed", "untuned"]).groupby(["folder", "system"]).mean()
    print(means.round(3).to_string())
    if options.screening:
        injuries = options.data / "named/classes/DAAG_headInjury.csv"
        print(screening(injuries, options.seeds).round(3).to_string())


if __name__ == "__main__":
    main()
