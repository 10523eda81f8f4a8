"""A Bayesian Bradley-Terry model with ties and slips, under Laplace's approximation.

An answer's outcome is +1/2 if the first formula was chosen, -1/2 if the second, and 0 for a tie.
Its chance is proportional to exp(outcome * lead), times TIE_ODDS for a tie (Davidson's model),
where the lead is the first formula's readability minus the second's.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plainfit.formula.operators import Floats

SLIP = 0.05
TIE_ODDS = 0.3
_TAIL = 0.1  # Degrees of freedom of the heavy-tailed weights' Student-t prior.
_ROUNDS = 8


@dataclass(frozen=True)
class Posterior:
    """A Gaussian over the weights, with covariance diag(variance) - shrink.T @ shrink."""

    mean: Floats
    variance: Floats
    shrink: Floats


def fit(
    differences: Floats, outcomes: Floats, mean: Floats, spread: Floats, heavy: NDArray[np.bool_]
) -> Posterior:
    """`differences` has a row for each answer: the first formula's features minus the second's.

    Expectation-maximisation alternates a Gaussian fit with two updates: how far each answer is
    trusted not to be a slip, and how wide each heavy-tailed weight's prior is.
    """
    variance = spread**2
    # Full trust at first, or answers against the prior would all be dismissed as slips.
    trust = np.ones(len(outcomes))
    posterior = Posterior(mean, variance, np.zeros((0, len(mean))))
    for round_ in range(_ROUNDS if len(outcomes) else 0):
        posterior = _laplace(differences, outcomes, trust, mean, variance, posterior.mean)
        moment = (posterior.mean - mean) ** 2 + variance - (posterior.shrink**2).sum(axis=0)
        variance = np.where(heavy, (_TAIL * spread**2 + moment) / (_TAIL + 1), variance)
        if round_ >= _ROUNDS // 2:
            meant = (1 - SLIP) * np.exp(likelihood(differences @ posterior.mean, outcomes)[0])
            trust = meant / (meant + SLIP / 2)
    return posterior


def likelihood(leads: Floats, outcomes: Floats) -> tuple[Floats, Floats, Floats]:
    """Each answer's log-chance if it is no slip, its slope by the lead, and minus its curvature."""
    half = leads / 2
    total = np.logaddexp(np.logaddexp(half, -half), np.log(TIE_ODDS))
    first, second = np.exp(half - total), np.exp(-half - total)
    expected = (first - second) / 2
    log_chance = outcomes * leads + np.log(TIE_ODDS) * (outcomes == 0) - total
    return log_chance, outcomes - expected, np.maximum((first + second) / 4 - expected**2, 0)


def _laplace(
    differences: Floats,
    outcomes: Floats,
    trust: Floats,
    mean: Floats,
    variance: Floats,
    start: Floats,
) -> Posterior:
    # The answers span few directions, so Newton's method works in a basis of those alone.
    spread = np.sqrt(variance)
    basis, triangle = np.linalg.qr((differences * spread).T)
    design, offset, identity = triangle.T, differences @ mean, np.eye(len(triangle))

    def judge(point: Floats) -> tuple[float, Floats, Floats]:
        log_chance, slope, curvature = likelihood(offset + design @ point, outcomes)
        return float(trust @ log_chance - point @ point / 2), trust * slope, trust * curvature

    point = basis.T @ ((start - mean) / spread)
    height, slope, curvature = judge(point)
    for _ in range(50):
        gradient = design.T @ slope - point
        precision = identity + (design.T * curvature) @ design
        step = np.linalg.solve(precision, gradient)
        if gradient @ step < 1e-4:
            break
        while (trial := judge(point + step))[0] < height:
            step /= 2
        point = point + step
        height, slope, curvature = trial
    sharpness, directions = np.linalg.eigh(precision)
    learned = np.sqrt(np.maximum(1 - 1 / sharpness, 0))
    shrink = (basis @ (directions * learned)).T * spread
    return Posterior(mean + spread * (basis @ point), variance, shrink)
