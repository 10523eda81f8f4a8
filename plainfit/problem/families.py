"""The families of generalised linear models. The linear predictor is called `eta`."""

from dataclasses import dataclass

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.outcome import chance, logit

_LEAST_CURVATURE = 0.002  # keeps the working response finite where a class is all but certain
_LARGEST_LOG = 230.0


class Family:
    """Gaussian, with the identity link. The others derive from it."""

    def link(self, mean: Floats) -> Floats:
        return mean

    def mean(self, eta: Floats) -> Floats:
        return eta

    def deviance(self, target: Floats, eta: Floats | float) -> Floats:
        """Half of each row's, up to a term that no model changes."""
        return (target - eta) ** 2 / 2

    def working(self, target: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """The response and weights on which least squares takes a step of Fisher scoring."""
        return target, np.ones(len(target))


class Binomial(Family):
    def link(self, mean: Floats) -> Floats:
        return logit(np.clip(mean, 1e-9, 1 - 1e-9))

    def mean(self, eta: Floats) -> Floats:
        return chance(eta)

    def deviance(self, target: Floats, eta: Floats | float) -> Floats:
        return np.asarray(np.logaddexp(0, eta) - target * eta)

    def working(self, target: Floats, eta: Floats) -> tuple[Floats, Floats]:
        mean = chance(eta)
        curvature = np.maximum(mean * (1 - mean), _LEAST_CURVATURE)
        return eta + (target - mean) / curvature, curvature


@dataclass(frozen=True)
class Tweedie(Family):
    """With the log link, and a variance in proportion to that power of the mean.

    1 is Poisson and 2 is gamma. `unit` is a typical target, which keeps the weights near 1.
    """

    power: float
    unit: float = 1.0

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def mean(self, eta: Floats) -> Floats:
        return np.exp(np.clip(eta, -_LARGEST_LOG, _LARGEST_LOG))

    def deviance(self, target: Floats, eta: Floats | float) -> Floats:
        mean = self.mean(np.asarray(eta)) / self.unit
        first, second = (
            mean**p / p if p else np.log(mean) for p in (2 - self.power, 1 - self.power)
        )
        return np.asarray(first - target / self.unit * second)

    def working(self, target: Floats, eta: Floats) -> tuple[Floats, Floats]:
        mean = self.mean(eta)
        return eta + target / mean - 1, (mean / self.unit) ** (2 - self.power)


GAUSSIAN, BINOMIAL = Family(), Binomial()
