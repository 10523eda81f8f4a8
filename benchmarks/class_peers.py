"""FasterRisk, which `benchmarks.classes` runs under a Python that has it.

It needs only NumPy and fasterrisk: python class_peers.py ROWS.json OUT.npy
"""

import json
import sys

import numpy as np


def fasterrisk(train: np.ndarray, y: np.ndarray, test: np.ndarray, kinds: list[str]) -> np.ndarray:
    """Five conditions, among every category and gap, and each number's deciles."""
    from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer

    both, flags = np.vstack([train, test]), []
    for column, kind in zip(both.T, kinds, strict=True):
        if kind == "nominal":
            flags += [column == level for level in sorted(set(column[: len(y)]))]
        else:
            values = column.astype(float)
            known = values[: len(y)][~np.isnan(values[: len(y)])]
            cuts = np.unique(np.quantile(known, np.arange(1, 10) / 10)) if len(known) else known
            flags += [np.nan_to_num(values, nan=np.median(known)) <= cut for cut in cuts]
            flags.append(np.isnan(values))
    design = np.array([flag for flag in flags if 0 < flag[: len(y)].mean() < 1], float).T
    optimiser = RiskScoreOptimizer(X=design[: len(y)], y=2.0 * y - 1, k=5)
    optimiser.optimize()
    card = RiskScoreClassifier(*(best[0] for best in optimiser.get_models()))
    return np.asarray(card.predict_prob(design[len(y) :]))


if __name__ == "__main__":
    source, output = sys.argv[1:]
    with open(source) as file:
        train, y, test, kinds = json.load(file)
    np.save(output, fasterrisk(np.array(train, object), np.array(y), np.array(test, object), kinds))
