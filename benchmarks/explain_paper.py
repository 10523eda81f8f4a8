"""Rebuilds the table of wins and losses against LIME of Andersen, Lensen, Browne and Mei (2024).

python -m benchmarks.explain_paper DATA_FOLDER [--full] [--save results.csv]

By the paper's measure: the weighted squared error on the samples that were fitted, and the number
of features. LIME fits the very same samples and weights, with 10 features chosen by the lasso.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from lime.lime_base import LimeBase
from scipy.stats import wilcoxon
from threadpoolctl import threadpool_limits

from benchmarks.explain_peer import LIME_FEATURES, SETS, Case, cases
from plainfit.explain.explainer import PRESETS
from plainfit.explain.presets import default, paper
from plainfit.explain.sampling.background import Background
from plainfit.explain.sampling.neighbourhood import KERNELS, Neighbourhood
from plainfit.explain.sampling.spreading import for_fitting, independent
from plainfit.formula.operators import Floats
from plainfit.formula.tree import variables

# Rows, seeds and generations. Ten pairs are the fewest that Hommel's correction always lets pass.
QUICK, FULL = (5, 2, 50), (5, 30, paper.GENERATIONS)
ALPHA = 0.05
NEIGHBOURHOODS = ("continuous", "binary")


def compare(
    case: Case, near: Neighbourhood, preset: str, seed: int, generations: int
) -> dict[str, float]:
    """LIME's figures less Plainfit's, so that above zero is a win; and the ratio of errors."""
    rng, published = np.random.default_rng(seed), preset == "paper"
    samples = near.draw(
        paper.SAMPLES if published else default.SAMPLES,
        rng,
        independent if published else for_fitting,
    )
    outputs = case.forest.predict_proba(samples.frame)
    target = outputs[:, outputs[0].argmax()]
    if published:
        tree = paper.evolve(near, samples, target, seed, generations)
    else:
        finder = default.Finder(near, samples, target, taste=None, **case.limits(near.binary))
        tree = finder.find(rng, lambda share: None).chosen

    seen = ((samples.frame - case.X.mean()) / case.X.std(ddof=0)).to_numpy()
    if near.binary:
        pairs = zip(near.features, samples.values, strict=True)
        seen = np.column_stack([feature.like_own(values) for feature, values in pairs]) * 1.0
    lime = LimeBase(lambda weights: weights, random_state=seed)
    intercept, terms, *_ = lime.explain_instance_with_data(
        seen, target[:, None], samples.weights, 0, LIME_FEATURES, "lasso_path"
    )
    linear = intercept + sum(weight * seen[:, column] for column, weight in terms)
    errors = [
        np.mean(samples.weights * (x - target) ** 2) for x in (linear, samples.evaluate(tree))
    ]
    features = len(terms) - len(variables(tree))
    return {"fidelity": errors[0] - errors[1], "features": features, "ratio": errors[1] / errors[0]}


def trials(asked: argparse.Namespace) -> Iterator[dict[str, object]]:
    rows, seeds, generations = FULL if asked.full else QUICK
    generations = asked.generations or generations
    for seed in range(1, (asked.seeds or seeds) + 1):
        for case in cases(asked.folder, asked.sets, seed):
            background = Background(case.X)
            chosen = np.random.default_rng(seed).permutation(len(case.X))[: asked.rows or rows]
            for at, kind, kernel in product(chosen.tolist(), asked.neighbourhoods, asked.kernels):
                near = Neighbourhood(background, case.X.iloc[at], kind, kernel)
                for preset in asked.presets:
                    cell = {"preset": preset, "neighbourhood": kind, "kernel": kernel}
                    leads = compare(case, near, preset, seed * 10_000 + at, generations)
                    yield {**cell, "set": case.name, "seed": seed, "row": at, **leads}


def hommel(p_values: Floats, alpha: float) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
    """Which hypotheses Hommel's procedure rejects."""
    ordered = np.sort(p_values)
    kept = [
        count
        for count in range(1, len(ordered) + 1)
        if (ordered[-count:] > alpha * np.arange(1, count + 1) / count).all()
    ]
    return np.less_equal(p_values, alpha / max(kept, default=1))


def wins_and_losses(results: pd.DataFrame, measure: str) -> pd.Series:
    """Signed-rank tests for each set, corrected within each preset and neighbourhood."""
    leads = results.groupby(["preset", "neighbourhood", "kernel", "set"])[measure]
    p_values = leads.agg(lambda x: wilcoxon(x).pvalue if x.any() else 1.0)
    sides = leads.agg(lambda x: np.sign((np.sign(x[x != 0]) * x[x != 0].abs().rank()).sum()))
    clear = p_values.groupby(level=[0, 1]).transform(lambda p: hommel(p.to_numpy(), ALPHA))
    outcomes = (sides * clear).groupby(level=[0, 1, 2])
    return outcomes.agg(lambda x: f"{(x > 0).sum()} won, {(x < 0).sum()} lost")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--full", action="store_true", help="the paper's seeds and generations")
    parser.add_argument("--generations", type=int, help="of the paper preset")
    parser.add_argument("--presets", nargs="+", choices=PRESETS, default=list(PRESETS))
    for name, all_of in (("sets", SETS), ("neighbourhoods", NEIGHBOURHOODS), ("kernels", KERNELS)):
        parser.add_argument(f"--{name}", nargs="+", choices=all_of, default=list(all_of))
    parser.add_argument("--rows", type=int)
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--save", type=Path, help="a CSV file, written as results come")
    asked = parser.parse_args()
    threadpool_limits(1)
    done = []
    for trial in trials(asked):
        done.append(trial)
        if asked.save:
            pd.DataFrame(done).to_csv(asked.save, index=False)
    results = pd.DataFrame(done)
    print(results.groupby(["preset", "neighbourhood", "set"])[["ratio", "features"]].mean())
    print(pd.DataFrame({m: wins_and_losses(results, m) for m in ("fidelity", "features")}))


if __name__ == "__main__":
    main()
