"""What accuracy means. `Loss` is squared error, and the others derive from it."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from plainfit.errors import Option, PlainfitError
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import Outcome, logit
from plainfit.problem.dataset import Dataset
from plainfit.problem.families import BINOMIAL, GAUSSIAN, Family

_NEAR_ZERO = 0.05  # of the rows, where the target reaches or crosses zero
_WIDEST = 1e-100  # of the largest magnitude: the square of a wider ratio could overflow
_LOWEST = 0.05  # of the target: below it a deviance rises in a line, on through zero


class Loss:
    """Its methods take a formula's own values, which for classes are log-odds."""

    name = "squared"
    family: Family = GAUSSIAN  # whose linear predictor a formula is
    tweedie_power = 1.5  # for a product's fit: between the spread of counts and of prices
    measured = True  # The values are in the target's units, so an interval can be put round them.
    beside_r2 = False  # whether R2 is another figure than its score, and is shown as well
    scattered = False  # whether rows miss by large factors, however good the formula
    robust = False  # whether far rows count less than in least squares
    iterations = 1  # of reweighted least squares, at most
    outcome: Outcome | None = None  # the class that the values are the log-odds of, if any

    def losses(self, target: Floats, values: Floats | float) -> Floats:
        """One for each row, before its weight."""
        return (target - values) ** 2

    def neutral(self, rows: Dataset) -> float:
        """The best constant."""
        return rows.mean

    def typical(self, mean_loss: float) -> float:
        """The error in the units that people think in."""
        return math.sqrt(mean_loss)

    def scale(self, target: Floats) -> Floats:
        """What each row's residual is measured against."""
        return np.ones(len(target))

    def stabilised(self, target: Floats) -> Floats:
        """On a scale where a residual of one size matters alike everywhere."""
        return target

    def smoothed(self, rows: Dataset) -> Dataset:
        """With the target that constants are fitted to."""
        return rows

    def working(self, rows: Dataset, values: Floats, rough: bool = False) -> Dataset:
        """The least-squares problem that comes closest to this loss, near those values.

        It is `rough` if it must also serve for models that are not near them.
        """
        return rows

    def optimism(self, error: float, freedom: float, rows: Dataset) -> float:
        """Akaike's: by how much so many degrees of freedom lower the training error, by chance."""
        return error * math.expm1(min(2 * freedom / rows.effective_size, 50))

    def neutral_losses(self, rows: Dataset) -> Floats:
        return rows.weights * self.losses(rows.target, self.neutral(rows))

    @np.errstate(over="ignore", invalid="ignore")
    def score(self, rows: Dataset, values: Floats) -> float:
        """The share of the best constant's loss that is removed: R2, for squared error.

        NaN if there are no rows, or a value is undefined.
        """
        if not len(rows):
            return math.nan
        loss = float(rows.weights @ self.losses(rows.target, values))
        if (whole := float(self.neutral_losses(rows).sum())) == 0 and not math.isnan(loss):
            return float(loss <= 1e-18 * rows.weights @ rows.target**2)
        return 1 - loss / whole if math.isfinite(loss) else math.nan

    @property
    def shown(self) -> "Loss":
        """Whose score goes by the name of R2."""
        return Loss() if self.beside_r2 else self


class Relative(Loss):
    """The square of each error as a share of its target."""

    name, beside_r2, tweedie_power = "relative", True, 2.0

    def __init__(self, rows: Dataset) -> None:
        """An error at zero is no share of anything, so magnitudes near it count as `floor`."""
        sizes = np.abs(rows.target[rows.target != 0]) if rows.target.any() else np.ones(1)
        crosses = rows.target.min() <= 0 <= rows.target.max()
        least = np.quantile(sizes, _NEAR_ZERO) if crosses else sizes.min() / 10
        self.floor = float(max(least, _WIDEST * sizes.max(), 1e-140))

    def losses(self, target: Floats, values: Floats | float) -> Floats:
        return ((target - values) / self.scale(target)) ** 2

    def neutral(self, rows: Dataset) -> float:
        return self.working(rows, rows.target).mean

    def scale(self, target: Floats) -> Floats:
        return np.maximum(np.abs(target), self.floor)

    def stabilised(self, target: Floats) -> Floats:
        return np.arcsinh(target / self.floor)

    def working(self, rows: Dataset, values: Floats, rough: bool = False) -> Dataset:
        return replace(rows, weights=rows.weights * (self.floor / self.scale(rows.target)) ** 2)


class Ratio(Relative):
    """The gamma deviance: about the square of each error as a share of its prediction.

    A relative error of s lowers every prediction by 2*s**2. This one aims at the mean.
    """

    name, scattered, iterations = "ratio", True, 40

    def __init__(self, rows: Dataset) -> None:
        super().__init__(rows)
        self._least = float(rows.target[rows.target > 0].min()) / 2

    def _positive(self, target: Floats) -> Floats:
        """Zero has no ratio, so it counts as half of the least value above it."""
        return np.where(target > 0, target, self._least)

    def losses(self, target: Floats, values: Floats | float) -> Floats:
        held = np.maximum(values, _LOWEST * self._positive(target))
        ratio = self._positive(target) / held
        return np.asarray(2 * np.maximum(ratio - 1 - np.log(ratio), 0) + (held - values) / held)

    def neutral(self, rows: Dataset) -> float:
        return rows.mean

    def working(self, rows: Dataset, values: Floats, rough: bool = False) -> Dataset:
        held = np.maximum(np.nan_to_num(values), _LOWEST * self._positive(rows.target))
        return replace(rows, weights=rows.weights * (self.floor / held) ** 2)


class Poisson(Loss):
    """The Poisson deviance, for counts and rates."""

    name, beside_r2, scattered, iterations, tweedie_power = "poisson", True, True, 40, 1.0

    def losses(self, target: Floats, values: Floats | float) -> Floats:
        held = np.maximum(values, np.maximum(_LOWEST**4 * target, 1e-300))
        # A negative count is impossible, so it loses more than a count of zero does.
        return np.asarray(2 * (xlogy(target, target / held) - target + 2 * held - values))

    def typical(self, mean_loss: float) -> float:
        return mean_loss

    def working(self, rows: Dataset, values: Floats, rough: bool = False) -> Dataset:
        least = _LOWEST**2 * (rows.mean or 1.0)
        return replace(rows, weights=rows.weights * least / np.fmax(values, least))


class Absolute(Loss):
    """The size of each error, so that a formula follows the median and not the far rows."""

    name, beside_r2, robust, iterations = "absolute", True, True, 40

    def losses(self, target: Floats, values: Floats | float) -> Floats:
        return np.abs(target - values)

    def neutral(self, rows: Dataset) -> float:
        return float(np.quantile(rows.target, 0.5, method="inverted_cdf", weights=rows.weights))

    def typical(self, mean_loss: float) -> float:
        return mean_loss

    def working(self, rows: Dataset, values: Floats, rough: bool = False) -> Dataset:
        """Huber's weights, with a threshold that is a multiple of the median residual."""
        sizes = np.abs(rows.target - values)
        least = (2.0 if rough else 0.01) * float(np.median(sizes))
        least = max(least, 1e-12 * float(sizes.max())) or 1.0
        return replace(rows, weights=rows.weights * least / np.maximum(sizes, least))


class LogLoss(Loss):
    """The target is 1 for the outcome's positive class, and 0 for any other."""

    name, family, measured, iterations = "log", BINOMIAL, False, 12
    outcome: Outcome

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome

    def losses(self, target: Floats, values: Floats | float) -> Floats:
        return BINOMIAL.deviance(target, values)

    def neutral(self, rows: Dataset) -> float:
        return float(logit((rows if np.ptp(rows.target) else self.smoothed(rows)).mean))

    def typical(self, mean_loss: float) -> float:
        return mean_loss

    def smoothed(self, rows: Dataset) -> Dataset:
        """Label smoothing: each class holds half a row of the other, so constants stay finite."""
        yes, no = rows.weights @ rows.target, rows.weights @ (1 - rows.target)
        target = np.where(rows.target, (yes + 0.5) / (yes + 1), 0.5 / (no + 1))
        return rows.with_target(target, rows.weights)

    def working(self, rows: Dataset, values: Floats, rough: bool = False) -> Dataset:
        response, curvature = BINOMIAL.working(
            rows.target, np.clip(values, -4.6, 4.6) if rough else values
        )
        return rows.with_target(response, rows.weights * curvature)

    def optimism(self, error: float, freedom: float, rows: Dataset) -> float:
        return freedom * rows.design_effect / float(self.neutral_losses(rows).sum())


def named_loss(name: str, rows: Dataset) -> Loss:
    """ "auto" is squared error here: `search.loss_choice` decides otherwise."""
    if name in ("ratio", "poisson") and (rows.target.min() < 0 or not rows.mean):
        raise PlainfitError(
            f"{name.capitalize()} error needs a target that is never negative, and not always "
            "zero; set ",
            Option("loss"),
            f" to {'relative' if name == 'ratio' else 'squared'!r} instead.",
        )
    if scaled := {"relative": Relative, "ratio": Ratio}.get(name):
        return scaled(rows)
    return {"absolute": Absolute, "poisson": Poisson}.get(name, Loss)()
