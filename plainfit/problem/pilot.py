"""A smooth, well-shrunk fit on every column: what the rows suggest before any formula is tried."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plainfit.formula.operators import Floats

_MOST_LINES, _MOST_CURVES, _MOST_PAIRED = 300, 40, 8  # the strongest, so a wide table stays quick
_KNOTS = (0.15, 0.33, 0.5, 0.67, 0.85)
_ROUNDS = 8
# Before the rows are seen: the shares of the variance that lines, curves and pairs explain, and
# how many slopes' worth of evidence it takes to halve the weight of such a belief.
_EXPECTED, _PRIOR_WEIGHT = (0.3, 0.03, 0.005), 3.0


class Pilot:
    """Ridge regression on lines, curves and pairs. The evidence sets each penalty (MacKay).

    `data` has one row for each leaf, and `owners` numbers the column that each leaf reads.
    """

    def __init__(
        self, data: Floats, owners: NDArray[np.intp], target: Floats, weights: Floats
    ) -> None:
        weights = weights / weights.mean()
        self._mean = float(np.average(target, weights=weights))
        self._unit = float(np.sqrt(np.average((target - self._mean) ** 2, weights=weights))) or 1.0
        goal = (target - self._mean) / self._unit
        self._choose_basis(data, goal, weights)
        design = self._design(data)
        self._centre = design @ weights / len(goal)
        design -= self._centre[:, None]
        self._slopes, covariance, noise = self._solve(design, owners, goal, weights)
        fitted = self._slopes @ design
        leverage = weights * (1 / len(goal) + np.einsum("ij,ij->j", covariance @ design, design))
        self.fitted = self._mean + self._unit * fitted
        self.left_out = target - (target - self.fitted) / np.maximum(1 - leverage, 1e-6)
        self.noise = noise * self._unit**2  # the variance that it leaves, for a row of mean weight

    def predict(self, data: Floats) -> Floats:
        design = self._design(data) - self._centre[:, None]
        return np.asarray(self._mean + self._unit * (self._slopes @ design))

    def _choose_basis(self, data: Floats, goal: Floats, weights: Floats) -> None:
        self._origin = np.average(data, 1, weights)[:, None]
        low, high = data.min(1, keepdims=True), data.max(1, keepdims=True)
        reach = np.where(high > low, high - low, 1.0)
        scaled = (data - self._origin) / reach
        deviation = np.sqrt(scaled**2 @ weights / len(goal)) + 1e-12
        two_valued = ((data == low) | (data == high)).all(axis=1)
        # Scaled by its deviation, a rare level would be shrunk least, though least is known of it.
        self._scale = reach * np.where(two_valued, 0.5, deviation)[:, None]
        order = np.argsort(-np.abs(scaled @ (weights * goal)) / deviation, kind="stable")
        self._lines = order[:_MOST_LINES]
        self._curves = order[~two_valued[order]][:_MOST_CURVES]
        paired = order[:_MOST_PAIRED]
        self._pairs = paired[np.array(np.triu_indices(len(paired), 1))]
        values = ((data - self._origin) / self._scale)[self._curves]
        self._knots = np.quantile(values, _KNOTS, axis=1).T[:, :, None]
        hinges = np.abs(values[:, None] - self._knots)
        hinges -= hinges.mean(axis=2, keepdims=True)
        # A curve is only what its column's line cannot say.
        self._leans = (hinges * values[:, None]).mean(axis=2, keepdims=True)
        spread = (hinges - self._leans * values[:, None]).var(axis=2).sum(axis=1)
        self._bends = 1 / np.sqrt(np.maximum(spread, 1e-3))[:, None, None]

    def _design(self, data: Floats) -> Floats:
        scaled = (data - self._origin) / self._scale
        values = scaled[self._curves][:, None]
        curves = (np.abs(values - self._knots) - self._leans * values) * self._bends
        first, second = np.clip(scaled[self._pairs], -2.5, 2.5)
        return np.vstack([scaled[self._lines], curves.reshape(-1, data.shape[1]), first * second])

    def _solve(
        self, design: Floats, owners: NDArray[np.intp], goal: Floats, weights: Floats
    ) -> tuple[Floats, Floats, float]:
        """The slopes, their covariance in units of the noise, and the noise."""
        gram, pull = (design * weights) @ design.T, design @ (weights * goal)
        beliefs, noise = self._beliefs(owners, _EXPECTED), 0.5
        for _ in range(_ROUNDS):
            covariance = np.linalg.inv(gram + np.diag(noise / beliefs.prior))
            slopes = covariance @ pull
            known = beliefs.learn(slopes, noise * covariance.diagonal())
            error = float(weights @ (goal - slopes @ design) ** 2)
            noise = max(error / max(len(goal) - 1 - known, 1), 1e-8)
        return slopes, np.asarray(covariance, float), noise

    def _beliefs(self, owners: NDArray[np.intp], expected: tuple[float, ...]) -> "_Beliefs":
        curves = np.repeat(self._curves, len(_KNOTS))
        return _Beliefs(
            kinds=np.repeat([0, 1, 2], [len(self._lines), len(curves), self._pairs.shape[1]]),
            firsts=owners[np.concatenate([self._lines, curves, self._pairs[0]])],
            seconds=owners[np.concatenate([self._lines, curves, self._pairs[1]])],
            sizes=np.array(expected) / max(len(self._lines), 1),
            relevance=np.ones(owners.max(initial=0) + 1),
        )


@dataclass
class _Beliefs:
    """How large each slope is thought to be: by its kind, and by the columns that it reads."""

    kinds: NDArray[np.intp]
    firsts: NDArray[np.intp]
    seconds: NDArray[np.intp]
    sizes: Floats
    relevance: Floats

    @property
    def prior(self) -> Floats:
        own = np.sqrt(self.relevance[self.firsts] * self.relevance[self.seconds])
        return np.asarray(self.sizes[self.kinds] * own)

    def learn(self, slopes: Floats, variances: Floats) -> float:
        """From a fit under these beliefs. Returns how many slopes' worth the rows decided."""
        prior, single = self.prior, self.kinds < 2
        known, evidence = np.clip(1 - variances / prior, 0, 1), slopes**2 / prior
        self.sizes *= _ratio(self.kinds, evidence, known, np.ones(3))
        self.relevance *= _ratio(
            self.firsts[single], evidence[single], known[single], 1 / self.relevance
        )
        return float(known.sum())


def _ratio(groups: NDArray[np.intp], evidence: Floats, known: Floats, usual: Floats) -> Floats:
    """For each group, what to multiply its variance by: as its slopes ask, or by the usual."""
    above, below = (np.bincount(groups, values, len(usual)) for values in (evidence, known))
    return np.asarray((above + _PRIOR_WEIGHT * usual) / (below + _PRIOR_WEIGHT))
