"""Bayesian learning of linear costs from choices, by expectation propagation.

A person perceives the first option's lead with standard normal noise, and calls a tie when it is
within TIE of zero. Any answer may be a slip, and an old one may no longer hold.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtr

from plainfit.formula.operators import Floats

SLIP = 0.06
TIE = 0.5
_STALE, _MEMORY = 0.1, 40  # The extra doubt in a very old answer, and the age at which it sets in.
_SLIP_TO_TIE = 0.1
_ROUNDS, _STEP = 8, 0.8
_FAR = 1e6


class Mixture(NamedTuple):
    """Independent priors. Each array has a row for each Gaussian part, a column for each cost."""

    share: Floats
    mean: Floats
    variance: Floats

    def moments(self) -> tuple[Floats, Floats]:
        mean = (self.share * self.mean).sum(axis=0)
        return mean, (self.share * (self.variance + (self.mean - mean) ** 2)).sum(axis=0)


@dataclass(frozen=True)
class Posterior:
    """A Gaussian over the costs, with covariance diag(variance) + sign * factor.T @ factor."""

    mean: Floats
    variance: Floats
    factor: Floats
    sign: int = -1

    def extended(self, prior: Mixture) -> "Posterior":
        """With the prior's belief in the further costs that it lists after these."""
        known = len(self.mean)
        if known == prior.mean.shape[1]:
            return self
        mean, variance = prior.moments()
        mean[:known], variance[:known] = self.mean, self.variance
        factor = np.zeros((len(self.factor), len(mean)))
        factor[:, :known] = self.factor
        return Posterior(mean, variance, factor, self.sign)

    def covariance(self, rows: Floats) -> Floats:
        part = rows @ self.factor.T
        return (rows * self.variance) @ rows.T + self.sign * (part @ part.T)

    def variances(self, rows: Floats) -> Floats:
        part = rows @ self.factor.T
        total: Floats = (rows * rows) @ self.variance + self.sign * (part * part).sum(axis=1)
        return np.maximum(total, 1e-12)


def fit(gaps: Floats, outcomes: Floats, prior: Mixture) -> Posterior:
    """`gaps` has a row for each answer, oldest first: the second option's features less the
    first's. An outcome is 1 if the first was chosen, -1 if the second, and 0 for a tie.
    """
    mean, variance = prior.moments()
    shown = np.flatnonzero(gaps.any(axis=0))
    if not len(shown):
        return Posterior(mean, variance, np.zeros((0, len(mean))))
    found = _propagate(gaps[:, shown], outcomes, Mixture(*(part[:, shown] for part in prior)))
    mean[shown], variance[shown] = found.mean, found.variance
    factor = np.zeros((len(found.factor), len(mean)))
    factor[:, shown] = found.factor
    return Posterior(mean, variance, factor, found.sign)


def _propagate(gaps: Floats, outcomes: Floats, prior: Mixture) -> Posterior:
    """Each answer and each prior is stood in for by a Gaussian: a precision and a pull (the
    precision times the mean). Each round refits them all, each against the rest.
    """
    count = len(outcomes)
    # A tie is symmetric, so every answer can be turned to say that a lead is within two bounds.
    gaps, tied = gaps * np.where(outcomes < 0, -1.0, 1.0)[:, None], outcomes == 0
    bounds = np.array([np.where(tied, -TIE, TIE), np.where(tied, TIE, _FAR)])
    slip = SLIP + _STALE * (1 - np.exp(-np.arange(count)[::-1] / _MEMORY))
    slip_odds = slip / (1 - slip) * np.where(tied, _SLIP_TO_TIE, 1.0)

    mean, variance = prior.moments()
    costs, answers = np.array([1 / variance, mean / variance]), np.zeros((2, count))
    loosest = 0.5 / np.maximum(prior.variance.max(axis=0), variance)
    posterior = Posterior(mean, variance, np.zeros((0, len(mean))))
    for round_ in range(_ROUNDS):
        if round_:
            factor = posterior.factor
            spread = posterior.variance + posterior.sign * (factor * factor).sum(axis=0)
            rest = np.maximum(1 / spread - costs[0], 0), posterior.mean / spread - costs[1]
            costs += _STEP * (_cost_sites(prior, *rest, loosest) - costs)
        spread = posterior.variances(gaps)
        rest_variance = 1 / np.maximum(1 / spread - answers[0], 1e-9)
        rest_mean = rest_variance * (gaps @ posterior.mean / spread - answers[1])
        answers += _STEP * (_answer_sites(bounds, slip_odds, rest_mean, rest_variance) - answers)
        posterior = _combine(gaps, answers, costs)
    return posterior


def _answer_sites(bounds: Floats, slip_odds: Floats, mean: Floats, variance: Floats) -> Floats:
    """The Gaussians that move a lead of this mean and variance as the answers do."""
    total = 1 + variance
    spread = np.sqrt(total)
    edges = (bounds - mean) / spread
    mass, density = ndtr(edges), np.exp(-0.5 * edges * edges) / np.sqrt(2 * np.pi)
    density /= mass[1] - mass[0] + slip_odds
    slope = (density[0] - density[1]) / spread
    curvature = slope * slope + (edges[1] * density[1] - edges[0] * density[0]) / total
    # A likely slip would widen the belief. It is allowed only to shift it.
    curvature = np.maximum(curvature, 0.01 / total)
    precision = curvature / (1 - variance * curvature)
    return np.array([precision, slope + precision * (mean + variance * slope)])


def _cost_sites(prior: Mixture, precision: Floats, pull: Floats, loosest: Floats) -> Floats:
    """The Gaussians that act as the priors do on costs of which the answers say this."""
    shrink = 1 / (1 + precision * prior.variance)
    means = (prior.mean + prior.variance * pull) * shrink
    fits = 0.5 * (means * pull + prior.mean * (pull - precision * prior.mean) * shrink)
    share = prior.share * np.sqrt(shrink) * np.exp(fits - fits.max(axis=0))
    mean, variance = Mixture(share / share.sum(axis=0), means, prior.variance * shrink).moments()
    own = np.maximum(1 / variance - precision, loosest)
    return np.array([own, mean * (own + precision) - pull])


def _combine(gaps: Floats, answers: Floats, costs: Floats) -> Posterior:
    """The product of all the Gaussians, solved over answers or costs, whichever are fewer."""
    variance, pull = 1 / costs[0], costs[1] + answers[1] @ gaps
    weighted = gaps * np.sqrt(answers[0])[:, None]
    if len(gaps) < len(variance):
        scaled = weighted * variance
        factor = _inverse_root(scaled @ weighted.T, 1.0) @ scaled
        return Posterior(variance * pull - (factor @ pull) @ factor, variance, factor)
    factor = _inverse_root(weighted.T @ weighted, costs[0])
    return Posterior((factor @ pull) @ factor, np.zeros(len(variance)), factor, 1)


def _inverse_root(matrix: Floats, diagonal: Floats | float) -> Floats:
    """The inverse of the Cholesky factor of the matrix plus the diagonal."""
    matrix.flat[:: len(matrix) + 1] += diagonal
    root: Floats = lapack.dtrtri(np.linalg.cholesky(matrix), lower=1)[0]
    return root
