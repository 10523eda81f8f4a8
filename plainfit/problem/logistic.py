"""Logistic regression by reweighted least squares: plain, and as the pilot of a classifier."""

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.outcome import chance, logit
from plainfit.problem.pilot import Pilot
from plainfit.problem.rows import Positions, Rows

_ROUNDS = 12
# Before the rows are seen: the variance of the log-odds that lines, curves and pairs explain.
_EXPECTED = (3.0, 0.3, 0.05)


def log_losses(target: Floats, values: Floats | float) -> Floats:
    return np.asarray(np.logaddexp(0, values) - target * values)


def counts(rows: Rows) -> Floats:
    """The weights as numbers of rows. What is known depends on the rarer class, so it sets them."""
    rarer = rows.target == (2 * rows.target.sum() < len(rows))
    return rows.weights / float(rows.weights[rarer if rarer.any() else ~rarer].mean())


def softened(rows: Rows) -> Floats:
    """The target, as if each class had half a row of the other. So no constant is infinite."""
    weights = counts(rows)
    yes, no = weights @ rows.target, weights @ (1 - rows.target)
    return np.where(rows.target, (yes + 0.5) / (yes + 1), 0.5 / (no + 1))


def linearised(
    goal: Floats, weights: Floats, values: Floats, least: float = 0.002
) -> tuple[Floats, Floats]:
    """The target and weights on which least squares takes a Newton step from these log-odds."""
    chances = chance(values)
    curvature = np.maximum(chances * (1 - chances), least)
    return values + (goal - chances) / curvature, weights * curvature


def logistic(
    columns: Floats,
    goal: Floats,
    weights: Floats,
    penalty: float = 1e-6,
    start: Floats | None = None,
) -> tuple[Floats, float]:
    """A slope for each row of `columns` and then the intercept, and the penalised loss."""
    design = np.vstack([columns, np.ones(len(goal))])
    ridge = np.append(np.full(len(columns), penalty), 1e-9)

    def loss(slopes: Floats) -> float:
        return float(weights @ log_losses(goal, slopes @ design) + ridge @ slopes**2 / 2)

    slopes = np.zeros(len(design)) if start is None else start
    least = loss(slopes)
    for _ in range(30):
        chances = chance(slopes @ design)
        gram = (design * (weights * (chances * (1 - chances) + 1e-9))) @ design.T + np.diag(ridge)
        pull = design @ (weights * (goal - chances)) - ridge * slopes
        step = np.linalg.solve(gram, pull)
        for share in (1, 0.5, 0.25, 0.05, 0.005):
            if (trial := loss(slopes + share * step)) <= least:
                slopes, least = slopes + share * step, trial
                break
        else:
            break
        if step @ pull < 1e-4 * least:
            break
    return slopes, least


class LogisticPilot(Pilot):
    """The pilot's lines, curves and pairs as log-odds. `fitted` allows for its own doubt."""

    def __init__(self, data: Floats, owners: Positions, rows: Rows) -> None:
        weights, goal = counts(rows), softened(rows)
        self._mean, self._unit = float(logit(np.average(goal, weights=weights))), 1.0
        self.fitted = np.full(len(rows), self._mean)
        if not len(data):
            return
        self._choose_basis(data, rows.target - rows.mean, weights / weights.mean())
        design = self._design(data)
        self._centre = np.average(design, 1, weights)
        design = np.vstack([design - self._centre[:, None], np.ones(len(rows))])
        beliefs = self._beliefs(owners, _EXPECTED)
        slopes = np.append(np.zeros(len(design) - 1), self._mean)
        for _ in range(_ROUNDS):
            values, penalties = slopes @ design, np.append(1 / beliefs.prior, 1e-6)
            target, curved = linearised(goal, weights, values)
            rooted = design * np.sqrt(curved)
            covariance = np.linalg.inv(rooted @ rooted.T + np.diag(penalties))
            step = covariance @ (design @ (curved * target)) - slopes
            trials = slopes + np.array([[1], [0.5], [0.25], [0.1]]) * step
            losses = log_losses(goal, trials @ design) @ weights + trials**2 @ penalties / 2
            slopes = trials[losses.argmin()]
            beliefs.learn(slopes[:-1], np.asarray(covariance.diagonal()[:-1], float))
        self._slopes, self._mean = slopes[:-1], float(slopes[-1])
        doubt = np.einsum("ij,ij->j", covariance @ design, design)
        self.fitted = slopes @ design / np.sqrt(1 + np.pi / 8 * doubt)
