"""The models that a formula has to justify itself against, judged on the same rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.tree import size
from plainfit.problem.held_out import judges
from plainfit.problem.logistic import counts, linearised, log_losses, logistic, softened
from plainfit.problem.problem import Problem
from plainfit.problem.rows import REFIT_ROWS, Rows
from plainfit.problem.scores import Scores

Model = Callable[[Floats], Floats]  # from one row for each leaf, to a formula's kind of values

_MOST_VALUES = 2_000_000
_PENALTIES = np.geomspace(1e-10, 100, 49)  # for each row


@dataclass(frozen=True)
class Baseline(Scores):
    size: int = 0  # that its formula would have, if it has one


def linear_baseline(problem: Problem) -> Baseline:
    """Ridge regression on every input: for classes, ridge logistic regression."""
    fit = _logistic if problem.objective.outcome else _ridge
    length = 1 + sum(size(leaf) + 3 for leaf in problem.inputs.leaves)
    return Baseline(length, **problem.once(fit, partial(_judged, problem, fit)).scores)


def boosting_baseline(problem: Problem) -> Baseline:
    """Gradient boosting: about the best that anything can do."""
    return Baseline(**problem.once(_boosting, partial(_judged, problem, _boosting)).scores)


def _judged(problem: Problem, fit: Callable[[Problem, Floats, Rows], Model]) -> Scores:
    most = min(REFIT_ROWS, _MOST_VALUES // (len(problem.inputs.leaves) + 1))

    def fitted(part: Problem) -> Callable[[Rows], Floats]:
        rows, inputs = part.train[:most], part.inputs
        if not inputs.leaves or not np.ptp(rows.target):
            return lambda new: np.full(len(new), part.objective.neutral(rows))
        model = fit(part, inputs.matrix(rows), rows)
        return lambda new: np.concatenate(
            [model(inputs.matrix(new[at : at + most])) for at in range(0, len(new), most)]
        )

    whole, rows, held = fitted(problem), problem.train[:most], judges(problem)
    train = problem.fit_scores(rows, whole(rows))
    if held is None:
        return train
    models = [whole if part is problem else fitted(part) for part in held.parts]
    return held.judge(
        train, [m(part.validation) for m, part in zip(models, held.parts, strict=True)]
    )


def _ridge(problem: Problem, data: Floats, rows: Rows) -> Model:
    """With the penalty that leaving out each row in turn favours."""
    rows = problem.objective.working(rows, data, problem.inputs.owners)
    weights, centre = rows.weights / rows.weights.mean(), np.average(data, 1, rows.weights)[:, None]
    reach = np.where(np.ptp(data, axis=1) > 0, np.ptp(data, axis=1), np.inf)[:, None]
    scale = reach * (np.sqrt(((data - centre) / reach) ** 2 @ weights / len(rows))[:, None] + 1e-12)
    goal = (rows.target - rows.mean) * np.sqrt(weights)
    left, lengths, right = np.linalg.svd((data - centre) / scale * np.sqrt(weights), False)
    kept = lengths**2 / (lengths**2 + _PENALTIES[:, None] * len(rows))
    leverage = np.minimum(kept @ right**2 + weights / len(rows), 1 - 1e-12)
    misses = (goal - (kept * (right @ goal)) @ right) / (1 - leverage)
    best = kept[np.argmin((misses**2).sum(axis=1))]
    slopes = left @ (best / np.maximum(lengths, 1e-300) * (right @ goal))
    return lambda new: np.asarray(rows.mean + slopes @ ((new - centre) / scale))


def _logistic(problem: Problem, data: Floats, rows: Rows) -> Model:
    """With the penalty that a Newton step away from each row in turn favours."""
    weights, centre = counts(rows), np.average(data, 1, rows.weights)[:, None]
    reach = np.where(np.ptp(data, axis=1) > 0, np.ptp(data, axis=1), np.inf)[:, None]
    spread = np.sqrt(np.average(((data - centre) / reach) ** 2, 1, weights))[:, None]
    two_valued = ((data == data.min(1)[:, None]) | (data == data.max(1)[:, None])).all(axis=1)
    scale = reach * np.where(two_valued[:, None], 0.5, spread + 1e-12)
    scaled, goal, slopes = (data - centre) / scale, softened(rows), None
    design, tried = np.vstack([scaled, np.ones(len(rows))]), list[tuple[float, Floats]]()
    for penalty in np.geomspace(3000, 0.01, 12).tolist():
        slopes = logistic(scaled, goal, weights, penalty, slopes)[0]
        target, curved = linearised(goal, weights, values := slopes @ design, least=1e-6)
        gram = (design * curved) @ design.T + np.diag([*[penalty] * len(data), 1e-9])
        leverage = curved * np.einsum("ij,ij->j", np.linalg.inv(gram) @ design, design)
        left_out = target - (target - values) / np.maximum(1 - leverage, 1e-6)
        tried.append((float(weights @ log_losses(rows.target, left_out)), slopes))
        if len(tried) > 2 and tried[-1][0] > tried[-2][0] > tried[-3][0]:
            break
    best = min(tried, key=lambda pair: pair[0])[1]
    return lambda new: np.asarray(best[-1] + best[:-1] @ ((new - centre) / scale))


def _boosting(problem: Problem, data: Floats, rows: Rows) -> Model:
    from threadpoolctl import threadpool_limits

    few = len(rows) < 500  # Shallow trees and small steps overfit less.
    model, predict = problem.objective.booster(
        learning_rate=0.08 if few else 0.15,
        max_iter=60 if few else 100,
        max_depth=3 if few else 6,
        min_samples_leaf=int(np.clip(len(rows) // 20, 2, 10)),
        max_features=0.5,
        max_bins=63 if few else 255,
        early_stopping=False,
        random_state=0,
    )
    weights = rows.weights / rows.weights.mean() if np.ptp(rows.weights) else None
    with threadpool_limits(1, "openmp"):
        model.fit(data.T, rows.target, sample_weight=weights)

    def values(new: Floats) -> Floats:
        with threadpool_limits(1, "openmp"):
            return predict(new.T)

    return values
