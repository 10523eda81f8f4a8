"""The models that a formula has to justify itself against, scored on the same splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from plainfit.fitting.reference import working_sample
from plainfit.formula.operators import Floats
from plainfit.formula.tree import size
from plainfit.problem.dataset import REFIT_ROWS, Dataset
from plainfit.problem.losses import Relative
from plainfit.problem.problem import Problem
from plainfit.problem.scores import Scores
from plainfit.validation.held_out import HeldOut

Model = Callable[[Floats], Floats]  # from one column for each leaf, to a formula's kind of values
Learner = Callable[[Problem, Dataset], Model]

_MOST_VALUES = 2_000_000


@dataclass(frozen=True)
class Baseline(Scores):
    size: int = 0  # that its formula would have, if it has one


def baseline(
    problem: Problem, learner: Learner, parts: Sequence[Problem], held: HeldOut | None
) -> Baseline:
    """`parts` are the problems that `held` holds the test rows of."""
    from threadpoolctl import threadpool_limits

    inputs = problem.inputs
    most = min(REFIT_ROWS, _MOST_VALUES // (len(inputs.leaves) + 1))

    def fitted(part: Problem) -> Callable[[Dataset], Floats]:
        rates = part.per_exposure()
        rows = rates.train.sample(most)
        if not inputs.leaves or not np.ptp(rows.target):
            return lambda new: np.full(len(new), part.loss.neutral(rows)) * part.exposures(new)
        model = learner(rates, rows)
        return lambda new: (
            part.exposures(new)
            * np.concatenate(
                [
                    model(part.inputs.matrix(new[at : at + most]).T)
                    for at in range(0, len(new), most)
                ]
            )
        )

    with threadpool_limits(1, "openmp"):
        whole, rows = fitted(problem), problem.train.sample(most)
        scores = problem.training_scores(rows, whole(rows))
        if held:
            models = [whole if part is problem else fitted(part) for part in parts]
            values = [model(held.rows[held.splits == at]) for at, model in enumerate(models)]
            scores = held.scores(scores, np.concatenate(values))
    length = 1 + sum(size(leaf) + 3 for leaf in inputs.leaves)
    return Baseline(length * (learner is ridge), **scores.scores)


def ridge(problem: Problem, rows: Dataset) -> Model:
    """With the penalty that leaving out each row in turn favours. For classes it is logistic."""
    from sklearn.linear_model import LogisticRegression, RidgeCV

    if problem.loss.beside_r2:
        rows = working_sample(problem)
    data, weights = problem.inputs.matrix(rows).T, rows.weights / rows.weights.mean()
    low, reach = data.min(axis=0), np.where(np.ptp(data, axis=0) > 0, np.ptp(data, axis=0), np.inf)
    unit = (data - low) / reach
    scale = reach * np.where(np.isin(unit, (0, 1)).all(axis=0), 0.5, unit.std(axis=0))
    scaled, size = (data - low) / scale, float(np.abs(rows.target).max())
    penalties = len(rows) * np.geomspace(1e-7, 10, 17)
    line = RidgeCV(penalties).fit(scaled, rows.target / size, sample_weight=weights)
    if not problem.loss.outcome:
        return lambda new: size * line.predict((new - low) / scale)
    # Near a constant model, the log loss is least squares with the weight p(1 - p).
    curvature = rows.mean * (1 - rows.mean)
    model = LogisticRegression(C=1 / max(line.alpha_ * curvature, 0.1), solver="newton-cholesky")
    model.fit(scaled, rows.target, sample_weight=weights)
    return lambda new: np.asarray(model.decision_function((new - low) / scale))


def boosting(problem: Problem, rows: Dataset) -> Model:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    loss, few = problem.loss, len(rows) < 500  # Shallow trees and small steps overfit less.
    settings: dict[str, Any] = {
        "learning_rate": 0.08 if few else 0.2,
        "max_iter": 60,
        "max_depth": 3 if few or loss.outcome else 5,
        "min_samples_leaf": int(np.clip(len(rows) // 20, 2, 10)),
        "max_features": 0.5,
        "max_bins": 63 if few else 255,
        "early_stopping": False,
        "random_state": 0,
    }
    data, weights = problem.inputs.matrix(rows).T, rows.weights / rows.weights.mean()
    weighted = {"sample_weight": weights} if np.ptp(weights) else {}
    if loss.outcome:
        model = HistGradientBoostingClassifier(**settings).fit(data, rows.target, **weighted)
        return lambda new: np.asarray(model.decision_function(new))
    model = HistGradientBoostingRegressor(
        "poisson" if loss.name == "poisson" else "squared_error", **settings
    )
    model.fit(data, loss.stabilised(rows.target), **weighted)
    if isinstance(loss, Relative):
        return lambda new: np.sinh(model.predict(new)) * loss.floor
    return lambda new: np.asarray(model.predict(new))
