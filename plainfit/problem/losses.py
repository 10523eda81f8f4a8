"""The errors that a regression may be judged by, besides the squared one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from plainfit.errors import Option, PlainfitError
from plainfit.formula.constants import Constants
from plainfit.formula.evaluate import Leaves, evaluate
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node
from plainfit.problem.objective import Objective
from plainfit.problem.pilot import Pilot
from plainfit.problem.rows import Positions, Rows

_NEAR_ZERO = 0.05  # of the rows, where the target reaches or crosses zero
_WIDEST = 1e-100  # of the largest magnitude: the square of a wider ratio could overflow
_LOWEST = 0.05  # of the target: below it a ratio's cost rises in a line, on through zero
_PILOTS, _REWEIGHTINGS = 3, 40


class Relative(Objective):
    """The square of each error as a share of its target."""

    name, beside_r2, worst = "relative", True, 9.0

    def __init__(self, rows: Rows) -> None:
        """An error at zero is no share of anything, so magnitudes near it count as `floor`."""
        sizes = np.abs(rows.target[rows.target != 0]) if rows.target.any() else np.ones(1)
        crosses = rows.target.min() <= 0 <= rows.target.max()
        least = np.quantile(sizes, _NEAR_ZERO) if crosses else sizes.min() / 10
        self.floor = float(max(least, _WIDEST * sizes.max(), 1e-140))

    def losses(self, target: Floats, values: Floats | float) -> Floats:
        return ((target - values) / self.scale(target)) ** 2

    def neutral(self, rows: Rows) -> float:
        return self._weighted(rows).mean

    def bounds(self, rows: Rows) -> tuple[float, float]:
        return -np.inf, np.inf

    def scale(self, target: Floats) -> Floats:
        return np.maximum(np.abs(target), self.floor)

    def evened(self, target: Floats) -> Floats:
        return np.arcsinh(target / self.floor)

    def working(self, rows: Rows, data: Floats, owners: Positions) -> Rows:
        return self._weighted(rows)

    def fitted(
        self,
        tree: Node,
        leaves: Leaves,
        rows: Rows,
        places: Sequence[Sequence[int]] | None,
        steps: int,
    ) -> Constants:
        return super().fitted(tree, leaves, self._weighted(rows), places, steps)

    def booster(self, **settings: Any) -> tuple[Any, Callable[[Floats], Floats]]:
        from sklearn.compose import TransformedTargetRegressor

        model = TransformedTargetRegressor(
            super().booster(**settings)[0],
            func=self.evened,
            inverse_func=lambda values: np.sinh(values) * self.floor,
            check_inverse=False,
        )
        return model, model.predict

    def _weighted(self, rows: Rows) -> Rows:
        shares = (self.floor / self.scale(rows.target)) ** 2
        return Rows(rows.positions, rows.target, rows.weights * shares)


@dataclass(frozen=True)
class _Evened(Rows):
    """Rows whose weights differ widely, only so that each has the say that it had."""

    say: float

    @property
    def effective(self) -> float:
        return self.say


class Ratio(Relative):
    """The gamma deviance: about the square of each error as a share of its prediction.

    A relative error of s lowers every prediction by 2*s**2. This one aims at the mean.
    """

    name = "ratio"
    scattered = True

    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self._least = float(rows.target[rows.target > 0].min()) / 2

    def lifted(self, target: Floats) -> Floats:
        """Zero has no ratio, so it counts as half of the least value above it."""
        return np.where(target > 0, target, self._least)

    def losses(self, target: Floats, values: Floats | float) -> Floats:
        held = np.maximum(values, _LOWEST * self.lifted(target))
        ratio = self.lifted(target) / held
        return np.asarray(2 * np.maximum(ratio - 1 - np.log(ratio), 0) + (held - values) / held)

    def neutral(self, rows: Rows) -> float:
        return rows.mean

    def working(self, rows: Rows, data: Floats, owners: Positions) -> Rows:
        if not len(data) or len(rows) < 3:
            return rows
        pilot = log_pilot(
            data, owners, Rows(rows.positions, self.lifted(rows.target), rows.weights)
        )
        weights = self._against(rows, np.exp(pilot.fitted)).weights
        return _Evened(rows.positions, rows.target, weights, rows.effective)

    def fitted(
        self,
        tree: Node,
        leaves: Leaves,
        rows: Rows,
        places: Sequence[Sequence[int]] | None,
        steps: int,
    ) -> Constants:
        tree, values = _refitted(self, self._against, tree, leaves, rows, places)
        weights = self._against(rows, np.nan_to_num(values)).weights
        return Constants(tree, leaves, rows.target, weights, places)

    def _against(self, rows: Rows, values: Floats) -> Rows:
        shares = (self.floor / np.maximum(values, _LOWEST * self.lifted(rows.target))) ** 2
        return Rows(rows.positions, rows.target, rows.weights * shares)


class Absolute(Objective):
    """The size of each error, so that a formula follows the median and not the far rows."""

    name, beside_r2 = "absolute", True

    def losses(self, target: Floats, values: Floats | float) -> Floats:
        return np.abs(target - values)

    def neutral(self, rows: Rows) -> float:
        return float(np.quantile(rows.target, 0.5, method="inverted_cdf", weights=rows.weights))

    def typical(self, mean_loss: float) -> float:
        return mean_loss

    def working(self, rows: Rows, data: Floats, owners: Positions) -> Rows:
        """A row counts less as a smooth fit misses it by more than it misses most."""
        working = rows
        for _ in range(_PILOTS if len(data) and len(rows) > 2 else 0):
            pilot = Pilot(data, owners, rows.target, working.weights)
            working = _reweighted(rows, pilot.left_out, 2.0)
        return working

    def fitted(
        self,
        tree: Node,
        leaves: Leaves,
        rows: Rows,
        places: Sequence[Sequence[int]] | None,
        steps: int,
    ) -> Constants:
        tree, values = _refitted(self, partial(_reweighted, least=0.01), tree, leaves, rows, places)
        if not np.isfinite(values).all():
            return super().fitted(tree, leaves, rows, places, steps)
        # Rounding may be as rough as the usual miss allows, however far the farthest rows are.
        usual = np.median(np.abs(misses := rows.target - values))
        goal = values + np.clip(misses, -usual, usual)
        constants = Constants(tree, leaves, goal, rows.weights, places)
        constants.negligible **= 2  # This error is not squared, so it shows digits for longer.
        return constants


def objective_of(loss: str, rows: Rows, kept_back: Rows) -> Objective:
    if loss == "ratio" and (np.append(rows.target, kept_back.target).min() < 0 or not rows.mean):
        raise PlainfitError(
            "Ratio error needs a target that is never negative, and not always zero; set ",
            Option("loss"),
            " to 'relative' instead.",
        )
    if scaled := {"relative": Relative, "ratio": Ratio}.get(loss):
        return scaled(rows)
    return Absolute() if loss == "absolute" else Objective()


def log_pilot(data: Floats, owners: Positions, rows: Rows) -> Pilot:
    """Of the log of the target's magnitude, on the logs of the columns that have them."""
    logged = np.array([np.log(np.abs(values)) if values.all() else values for values in data])
    return Pilot(logged, owners, np.log(np.abs(rows.target)), rows.weights)


def _refitted(
    objective: Objective,
    reweighted: Callable[[Rows, Floats], Rows],
    tree: Node,
    leaves: Leaves,
    rows: Rows,
    places: Sequence[Sequence[int]] | None,
) -> tuple[Node, Floats]:
    """And its values. By reweighted least squares to the end: the kernel only comes close."""
    values = evaluate(tree, leaves, len(rows))
    for _ in range(_REWEIGHTINGS if np.isfinite(values).all() else 0):
        before = objective.score(rows, values)
        moved = Objective().fitted(tree, leaves, reweighted(rows, values), places, 1).tree
        found = evaluate(moved, leaves, len(rows))
        if not (after := objective.score(rows, found)) > before:
            break
        tree, values = moved, found
        if after - before < 1e-7 * (1 - after):
            break
    return tree, values


def _reweighted(rows: Rows, values: Floats, least: float) -> Rows:
    """With weights that make squared misses absolute ones, down to `least` times the median."""
    misses = np.abs(rows.target - values)
    floor = max(least * float(np.median(misses)), 1e-12 * float(misses.max())) or 1.0
    return Rows(rows.positions, rows.target, rows.weights * floor / np.maximum(misses, floor))
