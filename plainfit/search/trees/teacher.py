"""The soft targets that trees and rules are fitted to (born-again trees; Breiman and Shang)."""

from typing import NamedTuple

import numpy as np

from plainfit.fitting.reference import Reference
from plainfit.formula.operators import Floats
from plainfit.problem.dataset import SAMPLE_ROWS, Dataset
from plainfit.problem.problem import Problem

_TREES, _COLUMN_SHARE, _FOREST_SHARE = 25, 0.5, 0.5
_FEWEST_NUMBERS, _FEWEST_LABELS = 2, 10  # in a leaf of the forest


class Lesson(NamedTuple):
    real: Dataset  # a sample of the training rows
    rows: Dataset  # those and any made-up ones after them, with the soft targets
    data: Floats  # on all of them, one row for each leaf


def teach(problem: Problem, reference: Reference) -> Lesson:
    """The mean of the reference, which adds effects up, and a forest, which finds interactions."""
    from sklearn.ensemble import ExtraTreesRegressor  # It is slow to import.

    real = reference.rows.sample(SAMPLE_ROWS)
    if more := reference.augmented:
        rows, data, means = more.rows, more.data, more.means
    else:
        order = np.argsort(reference.rows.positions)
        at = order[np.searchsorted(reference.rows.positions, real.positions, sorter=order)]
        rows, data, means = real, reference.data[:, at], reference.means[at]
    if len(data):
        # The forest reads single precision, so each column is brought to a unit range.
        scaled = ((data - data.min(axis=1)[:, None]) / (np.ptp(data, axis=1)[:, None] + 1e-300)).T
        forest = ExtraTreesRegressor(
            _TREES,
            min_samples_leaf=_FEWEST_LABELS if problem.loss.outcome else _FEWEST_NUMBERS,
            max_features=_COLUMN_SHARE,
            random_state=0,
        )
        forest.fit(scaled[: len(real)], problem.loss.smoothed(real).target, real.weights)
        means = means + _FOREST_SHARE * (forest.predict(scaled) - means)
    return Lesson(real, rows.with_target(means, rows.weights), data)
