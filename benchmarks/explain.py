"""Explanations beside LIME's: fidelity on the same fresh samples, stability, and CPU time.

python -m benchmarks.explain DATA_FOLDER [--parts continuous binary stability time] [--seed 1]
"""

import argparse
import time
from collections.abc import Callable, Collection, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from threadpoolctl import threadpool_limits

from benchmarks.explain_peer import LIME_FEATURES, SETS, Case, Lime, cases, selections
from plainfit import Explainer

STABILITY_SEEDS, STABILITY_FEATURES = 10, 5
Figures = dict[str, float]


def fidelity(case: Case, at: int, seed: int, binary: bool) -> Figures:
    """The fresh samples are LIME's own, from another seed. Its best selection on them counts."""
    row = case.X.iloc[at].to_numpy()
    label = int(case.predict(row[None])[0].argmax())
    sampler = Lime(case, binary, seed + 1_000_000)
    sampler.explain(row, label, 1)
    fresh = sampler.samples[1:]
    distances = ((sampler.seen(row, fresh) - sampler.seen(row, row[None])) ** 2).sum(axis=1)
    weights = np.sqrt(np.exp(-distances / (0.75**2 * len(row))))
    truth = case.predict(fresh)[:, label]

    models = [
        Lime(case, binary, seed, selection).explain(row, label, LIME_FEATURES)[1]
        for selection in selections(case)
    ]
    explainer = Explainer(
        case.forest.predict_proba,
        case.X,
        neighbourhood="binary" if binary else "continuous",
        random_state=seed,
        **case.limits(binary),
    )
    formula = explainer.explain(case.X.iloc[at]).formula
    ours = formula.evaluate(pd.DataFrame(fresh, columns=case.X.columns))
    return {
        "LIME": max(r2_score(truth, model(fresh), sample_weight=weights) for model in models),
        "Plainfit": r2_score(truth, ours, sample_weight=weights),
        "features": len(formula.variables),
        "size": formula.size,
    }


def stability(case: Case, at: int, seed: int) -> Figures:
    row, seeds = case.X.iloc[at], range(seed, seed + STABILITY_SEEDS)
    label = int(case.predict(row.to_numpy()[None])[0].argmax())

    def of_lime(selection: str) -> float:
        limes = (Lime(case, False, each, selection) for each in seeds)
        return _jaccard([x.explain(row.to_numpy(), label, STABILITY_FEATURES)[0] for x in limes])

    explainers = (
        Explainer(
            case.forest,
            case.X,
            neighbourhood="continuous",
            max_features=STABILITY_FEATURES,
            random_state=each,
        )
        for each in seeds
    )
    return {
        "LIME": max(map(of_lime, selections(case))),
        "Plainfit": _jaccard([explainer.explain(row).features for explainer in explainers]),
    }


def _jaccard(choices: Sequence[Collection[object]]) -> float:
    pairs = combinations(map(set, choices), 2)
    return float(np.mean([len(a & b) / len(a | b) if a | b else 1 for a, b in pairs]))


def seconds(case: Case, at: int, seed: int) -> Figures:
    row, lime = case.X.iloc[at], Lime(case, False, seed)
    default, continuous = (
        Explainer(case.forest, case.X, neighbourhood=kind, random_state=seed)
        for kind in ("possible", "continuous")
    )
    # As LIME's, an explainer is set up once for all rows.
    default.explain(case.X.iloc[at - 1]).to_json()
    works: dict[str, Callable[[], object]] = {
        "LIME": lambda: lime.explain(row.to_numpy(), 0, LIME_FEATURES),
        "Plainfit": lambda: default.explain(row).reasons,
        "and counterfactuals": lambda: default.explain(row).changes,
        "everything": lambda: default.explain(row).to_json(),
        "continuous": lambda: continuous.explain(row),
    }
    figures = {}
    for name, work in works.items():
        began = time.process_time()
        work()
        figures[name] = time.process_time() - began
    return figures


PARTS: dict[str, Callable[[Case, int, int], Figures]] = {
    "continuous": lambda case, at, seed: fidelity(case, at, seed, False),
    "binary": lambda case, at, seed: fidelity(case, at, seed, True),
    "stability": stability,
    "time": seconds,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--rows", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    threadpool_limits(1)
    warm = pd.DataFrame({"a": np.arange(9.0)})
    Explainer(lambda X: X["a"] ** 2, warm, neighbourhood="continuous").explain(
        [1]
    )  # Loads the compiled kernels.

    results: dict[str, dict[str, pd.Series]] = {part: {} for part in asked.parts}
    for case in cases(asked.folder, asked.sets, asked.seed):
        rows = np.random.default_rng(asked.seed).permutation(len(case.X))[: asked.rows].tolist()
        for part in asked.parts:
            figures = pd.DataFrame([PARTS[part](case, at, asked.seed) for at in rows])
            results[part][case.name] = figures.median() if part == "time" else figures.mean()
            print(part, case.name, results[part][case.name].round(3).to_dict(), flush=True)
    for part, by_set in results.items():
        table = pd.DataFrame(by_set).T
        lead = table["Plainfit"] - table["LIME"]
        table.loc["mean"] = table.mean()
        print(f"\n{part}\n{table.round(3).to_string()}")
        if part != "time":
            print(
                f"Ahead on {(lead > 0).sum()}, behind on {(lead < 0).sum()}; by {lead.mean():+.3f}"
            )


if __name__ == "__main__":
    main()
