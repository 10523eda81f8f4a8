"""What knowledge costs and gains: shape on concrete, and units on the laws of physics.

python -m benchmarks.knowledge DATA, where DATA holds laws.csv and regression/concrete.csv.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.feynman import ROWS
from benchmarks.laws import OPERATORS, draw, is_found
from plainfit import Formula, SymbolicRegressor
from plainfit.run.budget import DEFAULT_CANDIDATES

_POINTS = 20_000
_SHAPE = {"increasing": ["age_days"], "decreasing": ["water"], "bounds": (0, None)}


def breaches(formula: Formula, X: pd.DataFrame, rng: np.random.Generator) -> int:
    """Random points of the box where it is negative, or moves wrongly on a random step."""
    points = pd.DataFrame(rng.uniform(X.min(), X.max(), (_POINTS, X.shape[1])), columns=X.columns)
    values = formula.evaluate(points)
    sound = values >= 0
    for name, way in ("age_days", 1), ("water", -1):
        step = (X[name].max() - points[name]) * rng.random(_POINTS) ** 3
        later = formula.evaluate(points.assign(**{name: points[name] + step}))
        sound &= way * (later - values) >= -1e-9
    return int((~sound).sum())


def concrete(data: Path, seeds: range) -> None:
    table, results = pd.read_csv(data / "regression" / "concrete.csv"), []
    for seed in seeds:
        rows, cut = table.sample(frac=1, random_state=seed), len(table) * 3 // 4
        X, y, rng = rows.iloc[:, :-1], rows.iloc[:, -1], np.random.default_rng(seed)
        for shaped in (False, True):
            model = SymbolicRegressor(random_state=seed).set_params(**_SHAPE if shaped else {})
            front = model.fit(X[:cut], y[:cut]).front_["formula"]
            counts = [breaches(formula, X[:cut], rng) for formula in front]
            results.append((shaped, model.score(X[cut:], y[cut:]), len(front), sum(counts)))
    columns = ["shaped", "test R2", "formulas", "breaches"]
    print(pd.DataFrame(results, columns=columns).groupby("shaped").mean().round(3))


def units(data: Path, seed: int, arms: list[str], only: list[str]) -> None:
    """On exact rows. An arm such as units:0.5 has units, and that share of the usual budget."""
    given = pd.read_csv(Path(__file__).with_name("law_units.csv"), dtype=str)
    laws, results = pd.read_csv(data / "laws.csv", dtype=str).merge(given), []
    for _, row in laws[laws["id"].isin(only) | (not only)].iterrows():
        law, rng = dict(row), np.random.default_rng([seed, *row["id"].encode()])
        task = peers.Task(*draw(law, ROWS, 0, rng), *draw(law, ROWS, 0, rng), seed)
        known = {f"x{place}": unit for place, unit in enumerate(law["units"].split())}
        known["y"] = law["target_unit"]
        for arm in arms:
            kind, share = arm.split(":")
            model = SymbolicRegressor(
                operators=OPERATORS,
                max_candidates=round(float(share) * DEFAULT_CANDIDATES),
                units=known if kind == "units" else None,
                random_state=seed,
            ).fit(task.train, task.y_train.rename("y"))
            results.append((arm, found := is_found(model.formula_, law, task), model.n_candidates_))
            verdict = "found" if found else "MISSED"
            print(f"{arm:9} {law['id']:20} {verdict:6} {model.n_candidates_:8} {model.formula_}")
    print(pd.DataFrame(results, columns=["arm", "found", "candidates"]).groupby("arm").sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("case", choices=["concrete", "units"])
    parser.add_argument("--arms", nargs="+", default=["none:1", "none:0.5", "units:0.5"])
    parser.add_argument("--laws", nargs="+", default=[], help="only those with these ids")
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        if options.case == "concrete":
            concrete(options.data, range(options.seed, options.seed + 5))
        else:
            units(options.data, options.seed, options.arms, options.laws)


if __name__ == "__main__":
    main()
