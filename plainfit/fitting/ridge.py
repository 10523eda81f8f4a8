"""A Bayesian additive model of every column: ridge regression on lines, curves and pairs.

The evidence sets the penalties, by kind of term and by column (MacKay's automatic relevance
determination). A category's levels are thereby random effects.
"""

import numpy as np

from plainfit.fitting.glm import fit_glm, with_intercept
from plainfit.formula.operators import Floats
from plainfit.problem.dataset import Positions
from plainfit.problem.families import BINOMIAL, GAUSSIAN, Family, Tweedie

_MOST_LINES, _MOST_CURVES, _MOST_PAIRED = 300, 30, 8  # the strongest, so a wide table stays quick
_KNOTS = np.linspace(0.15, 0.85, 5)
_SKEWED = 1.0  # A column that is never negative and has more skewness gets its logarithm too.
_ROUNDS = 8
_LEVELS = 3.0  # times what each further level of a category adds to its strength by chance
_MOST_GROUPS = 200
# The prior: the shares of the variance that lines, curves and pairs explain, and its weight in
# coefficients. For classes the shares are of a variance of 10 in the log-odds.
_EXPECTED, _PRIOR_WEIGHT, _LOG_ODDS_VARIANCE = np.array([0.3, 0.03, 0.01]), 3.0, 10.0


class BayesianRidge:
    """`data` has one row for each leaf, and `owners` numbers the column that each leaf reads."""

    def __init__(
        self,
        data: Floats,
        owners: Positions,
        target: Floats,
        weights: Floats,
        family: Family = GAUSSIAN,
        groups: Positions | None = None,
    ) -> None:
        """The weights add up to the number of observations.

        Each of the `groups` gets a random intercept, which no prediction includes.
        """
        own, columns = data, owners.max(initial=0) + 1
        flags = _group_flags(groups) if groups is not None else data[:0]
        data, owners = np.vstack([data, flags]), np.append(owners, np.full(len(flags), columns))
        self._new_group = flags.mean(axis=1, keepdims=True)
        self._family, self._shift, self._unit = family, 0.0, 1.0
        mean = float(np.average(target, weights=weights))
        variance = float(np.average((target - mean) ** 2, weights=weights))
        if family is GAUSSIAN:
            self._shift, self._unit = mean, variance**0.5 or 1.0
        target = (target - self._shift) / self._unit
        self._basis = _Basis(data, owners, target, weights)
        design = self._basis.design(data)
        spread = 1.0 if family is GAUSSIAN else np.log1p(variance / mean**2) + 1e-12
        covariance, noise = self._fit(
            design, target, weights, _LOG_ODDS_VARIANCE if family is BINOMIAL else spread
        )
        eta = self._coefficients @ design
        response, curvature = family.working(target, eta)
        # Of a row that stands for several, one is left out.
        leverage = np.einsum("ij,ij->j", covariance @ design, design) * curvature
        leverage *= weights / max(weights.mean(), 1.0)
        fixed = self._eta(own) if len(flags) else eta
        self.fitted = self._mean(fixed)
        left_out = fixed - (response - eta) * leverage / np.maximum(1 - leverage, 1e-6)
        self.left_out = self._mean(left_out)  # approximate leave-one-out predictions
        self.noise = noise * self._unit**2  # the dispersion, for a row of weight 1
        parts, firsts = self._coefficients[:-1, None] * design[:-1], self._basis.firsts
        self.importance = np.zeros(owners.max(initial=0) + 1)  # of each column
        for owner in np.unique(firsts):
            self.importance[owner] = parts[firsts == owner].sum(axis=0).std()
        self.importance = self.importance[:columns]

    def predict(self, data: Floats) -> Floats:
        return self._mean(self._eta(data))

    def _eta(self, data: Floats) -> Floats:
        flags = np.broadcast_to(self._new_group, (len(self._new_group), data.shape[1]))
        return self._coefficients @ self._basis.design(np.vstack([data, flags]))

    def _mean(self, eta: Floats) -> Floats:
        return self._shift + self._unit * self._family.mean(eta)

    def _fit(
        self, design: Floats, target: Floats, weights: Floats, spread: float
    ) -> tuple[Floats, float]:
        """Returns the covariance in units of the dispersion, and the dispersion."""
        family, basis = self._family, self._basis
        kinds, single = basis.kinds, basis.kinds < 2
        sizes = spread * _EXPECTED / max(np.count_nonzero(kinds == 0), 1)
        relevance = np.ones(np.append(basis.firsts, basis.seconds).max(initial=0) + 1)
        noise, found = 1.0 if family is BINOMIAL else spread / 2, None
        if isinstance(family, Tweedie):  # From the mean, a wide target's first step overshoots.
            logs = np.log(target + np.mean(target == 0) * np.median(target[target > 0]))
            found = fit_glm(design, logs, weights, GAUSSIAN, noise / sizes[kinds]).coefficients
        for _ in range(_ROUNDS + 2 * (family is not GAUSSIAN)):
            prior = sizes[kinds] * np.sqrt(relevance[basis.firsts] * relevance[basis.seconds])
            found, _, information = fit_glm(
                design, target, weights, family, noise / prior, found, 1
            )
            covariance = np.linalg.inv(information * (1 + 1e-12 * np.eye(len(design))))
            known = np.clip(1 - noise * covariance.diagonal()[:-1] / prior, 0, 1)
            evidence = found[:-1] ** 2 / prior
            sizes *= _update(kinds, evidence, known, np.ones(3))
            relevance *= _update(
                basis.firsts[single], evidence[single], known[single], 1 / relevance
            )
            if family is not BINOMIAL:
                response, curvature = family.working(target, eta := found @ design)
                squares = float((weights * curvature) @ (response - eta) ** 2)
                noise = max(squares / max(weights.sum() - 1 - known.sum(), 1), 1e-8 * spread)
            self._coefficients = found
        return np.asarray(covariance, float), noise


def _group_flags(groups: Positions) -> Floats:
    """None if there are so many groups that no column can stand in for them."""
    names = np.unique(groups)
    return np.equal.outer(names if 1 < len(names) <= _MOST_GROUPS else names[:0], groups) * 1.0


def _update(groups: Positions, evidence: Floats, known: Floats, usual: Floats) -> Floats:
    """For each group, what to multiply its variance by: as its terms ask, or by the usual."""
    above, below = (np.bincount(groups, values, len(usual)) for values in (evidence, known))
    return np.asarray((above + _PRIOR_WEIGHT * usual) / (below + _PRIOR_WEIGHT))


class _Basis:
    """Standardised lines, hinges at quantiles, and products of the strongest columns."""

    def __init__(self, data: Floats, owners: Positions, target: Floats, weights: Floats) -> None:
        shares = weights / weights.sum()
        low, high = data.min(1, keepdims=True), data.max(1, keepdims=True)
        self._low, self._reach = low, np.where(high > low, high - low, 1.0)
        self._centre, self._scale = _moments((data - low) / self._reach, shares)
        lines = ((data - low) / self._reach - self._centre) / self._scale
        ranks = np.searchsorted(np.sort(target), target) / len(target)
        slopes = lines @ (shares * (ranks - ranks @ shares))
        flags = ((data == low) | (data == high)).all(axis=1)
        self._kept = kept = np.argsort(-np.abs(slopes), kind="stable")[:_MOST_LINES]
        # Scaled by its deviation, a rare level would be shrunk least, though least is known of it.
        self._flag_scale = np.where(flags[:, None], 2 * self._scale, 1.0)[kept]
        curved = kept[~flags[kept]][:_MOST_CURVES]
        skewed = (low[curved, 0] >= 0) & (lines[curved] ** 3 @ shares > _SKEWED)
        self._curved, self._logged = curved, curved[skewed]
        least = np.array([own[own > 0].min() for own in data[self._logged]])[:, None]
        self._offsets = np.where(low[self._logged] > 0, 0.0, least)
        self._log_moments = _moments(self._logs(data), shares)
        self._flag_scale[np.isin(kept, self._logged)] = 0.5**0.5
        lines[self._logged] = (self._logs(data) - self._log_moments[0]) / self._log_moments[1]
        self._knots = np.quantile(lines[curved], _KNOTS, axis=1).T[:, :, None]
        hinges = np.abs(lines[curved][:, None] - self._knots)
        self._hinge_means = (hinges @ shares)[..., None]
        # A curve is only what its column's line cannot say.
        self._leans = ((hinges * lines[curved][:, None]) @ shares)[..., None]
        rest = hinges - self._hinge_means - self._leans * lines[curved][:, None]
        self._hinge_scale = np.sqrt(np.maximum((rest**2 @ shares).sum(1), 1e-3))[:, None, None]
        # In a pair, a category stands as the mean rank of each level.
        self._scores = np.zeros((owners.max(initial=0) + 1, len(data)))
        self._scores[owners[kept], kept] = slopes[kept]
        scored = self._scores @ lines
        self._scores /= _moments(scored, shares)[1]
        # Each level raises that strength by chance.
        chance = np.bincount(owners[kept], minlength=len(scored)) * ranks.var() / weights.sum()
        strengths = np.maximum(
            (self._scores @ slopes) ** 2
            - _LEVELS * (chance - chance.min(initial=np.inf, where=chance > 0)),
            0,
        ) * (chance > 0)
        paired = np.argsort(-strengths, kind="stable")[
            : min(_MOST_PAIRED, np.count_nonzero(strengths))
        ]
        self._scores, self._pairs = self._scores[paired], np.array(np.triu_indices(len(paired), 1))
        singles = owners[np.concatenate([kept, self._logged, np.repeat(curved, len(_KNOTS))])]
        self.firsts, self.seconds = (np.append(singles, paired[side]) for side in self._pairs)
        counts = len(kept) + len(self._logged), len(curved) * len(_KNOTS), self._pairs.shape[1]
        self.kinds = np.repeat([0, 1, 2], counts)

    def _logs(self, data: Floats) -> Floats:
        within = np.maximum(data[self._logged], self._low[self._logged])
        return np.asarray(np.log(within + self._offsets))

    def design(self, data: Floats) -> Floats:
        lines = ((data - self._low) / self._reach - self._centre) / self._scale
        straight = lines[self._kept] * self._flag_scale
        lines[self._logged] = (self._logs(data) - self._log_moments[0]) / self._log_moments[1]
        curved = lines[self._curved][:, None]
        hinges = np.abs(curved - self._knots) - self._hinge_means - self._leans * curved
        first, second = np.clip(self._scores @ lines, -2.5, 2.5)[self._pairs]
        curves = (hinges / self._hinge_scale).reshape(-1, data.shape[1])
        return with_intercept(
            np.vstack([straight, lines[self._logged] * 0.5**0.5, curves, first * second])
        )


def _moments(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The mean and the standard deviation of each row, as columns."""
    means = (values @ shares)[:, None]
    return means, np.sqrt((values - means) ** 2 @ shares)[:, None] + 1e-12
