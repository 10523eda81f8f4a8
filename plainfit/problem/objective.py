"""What accuracy means for a problem. This one is squared error, and the others derive from it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plainfit.formula.constants import Constants
from plainfit.formula.evaluate import Leaves
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import Outcome
from plainfit.formula.tree import Node
from plainfit.problem.rows import Positions, Rows


class Objective:
    """Its methods take a formula's own values. Any link to the target lies within `losses`."""

    measured = True  # The values are in the target's units, so an interval can be put round them.
    name = "squared"
    beside_r2 = False  # whether R2 is another figure than its score, and is shown as well
    scattered = False  # whether rows miss by large factors, however good the formula
    worst = math.inf  # a loss beyond which cross-validation does not ask by how much

    outcome: Outcome | None = None  # the class that the values are the log-odds of, if any

    def losses(self, target: Floats, values: Floats | float) -> Floats:
        """One for each row, before its weight."""
        return (target - values) ** 2

    def neutral(self, rows: Rows) -> float:
        """The best constant."""
        return rows.mean

    def bounds(self, rows: Rows) -> tuple[float, float]:
        """Beyond these a value is simply wrong, and cross-validation does not ask by how much."""
        low, high = float(rows.target.min()), float(rows.target.max())
        return low - (high - low) / 2, high + (high - low) / 2

    def typical(self, mean_loss: float) -> float:
        """The error in the units that people think in."""
        return math.sqrt(mean_loss)

    def ordered(self, rows: Rows) -> Rows:
        """From a random order, to one in which the first rows can stand for all."""
        return rows

    def fewest_folds(self, rows: Rows) -> int | None:
        """How many folds these rows need, if their count alone does not tell."""
        return None

    def scale(self, target: Floats) -> Floats:
        """What each row's miss is measured against."""
        return np.ones(len(target))

    def evened(self, target: Floats) -> Floats:
        """On a scale where a miss of one size matters alike everywhere."""
        return target

    def working(self, rows: Rows, data: Floats, owners: Positions) -> Rows:
        """A target and weights on which least squares comes close to this objective."""
        return rows

    def fitted(
        self,
        tree: Node,
        leaves: Leaves,
        rows: Rows,
        places: Sequence[Sequence[int]] | None,
        steps: int,
    ) -> Constants:
        """The tree's constants after so many steps towards the least loss, ready for rounding."""
        constants = Constants(tree, leaves, rows.target, rows.weights, places)
        constants.fit(steps)
        return constants

    def booster(self, **settings: Any) -> tuple[Any, Callable[[Floats], Floats]]:
        """Gradient boosting by this loss, and how to get a formula's kind of values from it."""
        from sklearn.ensemble import HistGradientBoostingRegressor

        model = HistGradientBoostingRegressor(**settings)
        return model, model.predict

    def neutral_losses(self, rows: Rows) -> Floats:
        return rows.weights * self.losses(rows.target, self.neutral(rows))

    @np.errstate(over="ignore", invalid="ignore")
    def score(self, rows: Rows, values: Floats) -> float:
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
    def shown(self) -> "Objective":
        """Whose score goes by the name of R2."""
        return Objective() if self.beside_r2 else self
