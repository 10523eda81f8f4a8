"""The reference model: the best smooth guess at each row, which small models are fitted to.

This is projection predictive inference (Piironen, Paasiniemi and Vehtari, 2020). A model that is
fitted to the reference's predictions takes over its shrinkage, and chooses its terms by signal
and not by noise.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from plainfit.fitting.ridge import BayesianRidge
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import chance
from plainfit.problem.dataset import SAMPLE_ROWS, Dataset
from plainfit.problem.families import Tweedie
from plainfit.problem.problem import Problem

_MOST_ROWS, _MOST_VALUES = 8000, 2_000_000
_ROBUST_PASSES = 3
# A reference with more error may be all noise. Its slope is then noisy too, so half of it will do.
_WEAK, _GENEROUS = 0.9, 2.0
# With so many rows for each unit of unexplained variance, shrinkage has little left to gain, and
# a soft target is half the row's own. That keeps what the reference is too smooth to show.
_ROWS_FOR_HALF = 10_000
_AUGMENTED_ROWS, _MADE_UP = 600, 0.9
_SWAPS = 4.0  # over the root of the number of rows: the share of a made-up row's cells


@dataclass(frozen=True)
class Reference:
    rows: Dataset  # a sample of the problem's
    data: Floats  # on those rows, one row for each leaf
    means: Floats  # of the target: for classes, probabilities
    positive: Floats | None  # the same by the log link alone, if the target is never negative
    soft_targets: Floats
    trust: float  # the share of the means in those
    error: float  # by leaving each row out, as a share of the best constant's
    importance: Floats  # of each leaf's column
    # Of a small table: the same with made-up rows after the real ones, whose targets are its means.
    augmented: "Reference | None" = None


def fit_reference(problem: Problem) -> Reference:
    """An average of a sum and a product, each weighted by its leave-one-out loss."""
    loss, inputs = problem.loss, problem.inputs
    rows = problem.train.sample(min(_MOST_ROWS, _MOST_VALUES // (len(inputs.leaves) + 1)))
    data, owners, target = inputs.matrix(rows), inputs.owners, loss.smoothed(rows).target
    if not len(data) or not np.ptp(rows.target):
        means = np.full(len(rows), np.average(target, weights=rows.weights))
        return Reference(rows, data, means, None, means, 1.0, 1.0, np.zeros(len(data)))
    product: BayesianRidge | None = None
    left_out = np.full(len(rows), loss.neutral(rows))
    groups = rows.units if rows.design_effect > 1 else None
    for _ in range(_ROBUST_PASSES if loss.robust else 1):
        weights = _weights(problem, rows, left_out) if loss.robust else rows.weights
        if loss.measured and target.min() >= 0:
            family = Tweedie(loss.tweedie_power, rows.mean)
            product = BayesianRidge(data, owners, target, weights, family, groups)
        if loss.measured and not loss.robust:
            weights = _weights(problem, rows, product.fitted if product else left_out)
        total = BayesianRidge(data, owners, target, weights, loss.family, groups)
        left_out, importance, share = total.left_out, _shares(total.importance), 0.0
        if product:
            own = np.minimum(product.left_out, target.max())
            share = _share(
                rows.weights * (loss.losses(target, left_out) - loss.losses(target, own))
            )
            left_out = left_out + share * (own - left_out)
            importance += share * (_shares(product.importance) - importance)
    error = min(1.0, 1 - loss.score(rows, loss.family.link(left_out)))
    trust = error / (error + rows.weights.sum() / _ROWS_FOR_HALF)
    mean = float(np.average(target, weights=rows.weights))
    kept = _borne_out(rows.weights, target - mean, left_out - mean) if error > _WEAK else 1.0

    def predicted(data: Floats) -> tuple[Floats, Floats | None]:
        means, positive = total.predict(data), product.predict(data) if product else None
        if positive is not None:
            means = means + share * (np.minimum(positive, target.max()) - means)
        return mean + kept * (means - mean) if kept < 1 else means, positive

    means, positive = predicted(data)
    soft = trust * means + (1 - trust) * target
    found = Reference(rows, data, means, positive, soft, trust, error, importance[owners])
    if 2 * len(rows) > _AUGMENTED_ROWS or not trust:  # Made-up rows would have no weight.
        return found
    more = _augmented(rows, data, _MADE_UP * trust, np.random.default_rng(0))
    means, positive = predicted(data := inputs.matrix(more))
    made_up = means[len(rows) :]
    more = replace(more, target=np.append(rows.target, made_up))
    soft = np.append(soft, made_up)
    return replace(
        found,
        augmented=replace(
            found, rows=more, data=data, means=means, positive=positive, soft_targets=soft
        ),
    )


def _augmented(rows: Dataset, data: Floats, share: float, rng: np.random.Generator) -> Dataset:
    """With rows in which some cells come from other rows, and which hold that share of the weight.

    On few rows, many models match the reference by chance (Breiman and Shang's born-again trees).
    """
    count = len(rows)
    # By their values, so that neither the seed nor the table's order changes the draw.
    ranked = np.lexsort((rows.target, *data))
    origins = np.resize(rng.permutation(ranked), _AUGMENTED_ROWS - count)
    donors = {}
    for name in rows.columns:
        swapped = rng.random(len(origins)) < _SWAPS / math.sqrt(count)
        own = np.where(swapped, rng.choice(ranked, len(origins)), origins)
        donors[name] = np.append(np.arange(count), own)
    made = rows.weights[origins] * share * rows.weights.sum() / rows.weights[origins].sum()
    weights = np.append((1 - share) * rows.weights, made)
    return replace(rows.recombined(np.append(np.arange(count), origins), donors), weights=weights)


def working_sample(problem: Problem, reference: Reference | None = None) -> Dataset:
    """A sample on which least squares comes close to the loss, for any model near the reference."""
    loss = problem.loss
    if loss.iterations == 1:
        rows = problem.train.sample(SAMPLE_ROWS)
        return loss.working(rows, rows.target)
    reference = reference or fit_reference(problem)
    positive = reference.positive if loss.scattered else None
    means = reference.means if positive is None else positive
    rows = reference.rows.sample(SAMPLE_ROWS)
    order = np.argsort(reference.rows.positions)
    at = order[np.searchsorted(reference.rows.positions, rows.positions, sorter=order)]
    return loss.working(loss.smoothed(rows), loss.family.link(means[at]), rough=True)


def _weights(problem: Problem, rows: Dataset, values: Floats) -> Floats:
    weights = problem.loss.working(rows, values, rough=True).weights
    return np.asarray(weights / weights.sum() * rows.weights.sum())


def _share(gains: Floats) -> float:
    """A model's weight beside another, from what it gains on each row: a smooth paired test."""
    gains = gains / (np.abs(gains).max() or 1.0)
    return float(chance(0.85 * gains.mean() * math.sqrt(len(gains)) / (gains.std() + 1e-12)))


def _borne_out(weights: Floats, target: Floats, left_out: Floats) -> float:
    """The share of its effects to keep: from the calibration slope of its leave-one-out values."""
    slope = (weights * left_out) @ target / (weights @ left_out**2 + 1e-300)
    return float(np.clip(_GENEROUS * slope, 0, 1))


def _shares(importance: Floats) -> Floats:
    return importance / (float(importance.max()) or 1.0)
