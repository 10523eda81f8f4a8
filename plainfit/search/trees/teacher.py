"""The soft targets that trees and rules are fitted to (born-again trees; Breiman and Shang)."""

import warnings
from typing import NamedTuple

import numpy as np

from plainfit.fitting.glm import fit_glm, with_intercept
from plainfit.fitting.reference import Reference
from plainfit.formula.operators import Floats
from plainfit.problem.dataset import SAMPLE_ROWS, Dataset, Positions
from plainfit.problem.losses import Loss
from plainfit.problem.problem import Problem

_TREES, _COLUMN_SHARE, _FOREST_SHARE = 25, 0.5, 0.5
_FEWEST_NUMBERS, _FEWEST_LABELS = 2, 10  # in a leaf of the forest


class Lesson(NamedTuple):
    real: Dataset  # a sample of the training rows
    rows: Dataset  # those and any made-up ones after them, with the soft targets
    data: Floats  # on all of them, one row for each leaf


def teach(problem: Problem, reference: Reference) -> Lesson:
    """The mean of the reference, which adds effects up, and a forest, which finds interactions."""
    real = reference.rows.sample(SAMPLE_ROWS)
    if more := reference.augmented:
        rows, data, means = more.rows, more.data, more.means
    else:
        order = np.argsort(reference.rows.positions)
        at = order[np.searchsorted(reference.rows.positions, real.positions, sorter=order)]
        rows, data, means = real, reference.data[:, at], reference.means[at]
    if len(data):
        fewest = _FEWEST_LABELS if problem.loss.outcome else _FEWEST_NUMBERS
        grown = _forest(data, problem.loss.smoothed(real).target, real.weights, fewest)
        means = means + _FOREST_SHARE * (grown - means)
    return Lesson(real, rows.with_target(means, rows.weights), data)


def calibrated(loss: Loss, rows: Dataset, values: Floats, leaves: Positions) -> Floats:
    """A teacher is too cautious where the signal is strong, so the leaves' values are spread out.

    The factor is their calibration slope less its standard error, if that is above 1.
    """
    if not (reach := float(np.ptp(values))):
        return values
    own, weights = leaves[: len(rows)], rows.weights / rows.design_effect
    design = with_intercept((values - values.mean())[None] / reach)
    found, _, information = fit_glm(design[:, own], rows.target, weights, loss.family)
    fitted = found @ design
    noise = 1.0 if loss.outcome else np.average((rows.target - fitted[own]) ** 2, weights=weights)
    excess = found[0] - reach
    error = np.sqrt(noise * np.linalg.inv(information)[0, 0])
    return (
        np.asarray(values + (1 - error / excess) * (fitted - values)) if excess > error else values
    )


def class_probabilities(data: Floats, flags: Floats, weights: Floats) -> Floats:
    """Of three classes or more, a row for each: by multinomial regression and a forest."""
    from sklearn.linear_model import LogisticRegression

    found, seen = np.zeros(flags.shape), flags.any(axis=1)
    if not len(data) or seen.sum() < 2:
        return found + np.average(flags, axis=1, weights=weights)[:, None]
    scaled = (data.T - data.mean(axis=1)) / (data.std(axis=1) + 1e-300)
    with warnings.catch_warnings(action="ignore"):  # A teacher need not converge.
        linear = LogisticRegression(max_iter=60).fit(scaled, flags.argmax(axis=0), weights)
    found[seen] = linear.predict_proba(scaled).T
    return found + _FOREST_SHARE * (_forest(data, flags.T, weights, _FEWEST_NUMBERS).T - found)


def _forest(data: Floats, target: Floats, weights: Floats, fewest: int) -> Floats:
    """Extremely randomised trees, grown on the rows that have a target, and read on all."""
    from sklearn.ensemble import ExtraTreesRegressor  # It is slow to import.

    # They read single precision, so each column is brought to a unit range.
    scaled = (data.T - data.min(axis=1)) / (np.ptp(data, axis=1) + 1e-300)
    forest = ExtraTreesRegressor(
        _TREES, min_samples_leaf=fewest, max_features=_COLUMN_SHARE, random_state=0
    )
    return np.asarray(forest.fit(scaled[: len(target)], target, weights).predict(scaled))
