"""The objective of a yes-or-no question: a formula is the log-odds, and is judged by log loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from plainfit.formula.constants import Constants
from plainfit.formula.evaluate import Leaves, Steps
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import Outcome, chance, logit
from plainfit.formula.tree import Node
from plainfit.problem.logistic import LogisticPilot, linearised, log_losses, softened
from plainfit.problem.objective import Objective
from plainfit.problem.rows import SAMPLE_ROWS, Flags, Positions, Rows

_FEWEST_STEPS = 8  # A tree comes from least squares, so it always has some way to go.
_ENOUGH = 600  # rows of the rarer class, from which one fifth of the rows can judge a formula
_SUREST = 12.0  # in log-odds


@dataclass(frozen=True)
class Working(Rows):
    """The least-squares problem round the pilot, with what the pilot believes."""

    chances: Floats  # of each row


class _Interleaved(Rows):
    """The classes take turns, so the first rows hold all they can of a rare class.

    Cutting it short moves weight to the class that lost more rows, which keeps the odds.
    """

    def __getitem__(self, which: slice | Positions | Flags) -> Rows:
        part = super().__getitem__(which)
        weights = part.weights
        if isinstance(which, slice) and len(part) < len(self) and len(np.unique(part.target)) == 2:
            whole, kept = (np.bincount(r.target.astype(int), r.weights) for r in (self, part))
            weights = weights * (whole / kept)[part.target.astype(int)]
        return _Interleaved(part.positions, part.target, weights)


class LogLoss(Objective):
    """The target is 1 for the outcome's positive class, and 0 for any other."""

    name = "log"
    measured = False
    outcome: Outcome

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome

    def losses(self, target: Floats, values: Floats | float) -> Floats:
        return log_losses(target, values)

    def neutral(self, rows: Rows) -> float:
        return float(logit(rows.mean if np.ptp(rows.target) else softened(rows).mean()))

    def bounds(self, rows: Rows) -> tuple[float, float]:
        return -_SUREST, _SUREST

    def typical(self, mean_loss: float) -> float:
        return mean_loss

    def ordered(self, rows: Rows) -> Rows:
        if len(rows) <= SAMPLE_ROWS:
            return rows
        turns = np.where(rows.target, rows.target.cumsum(), (1 - rows.target).cumsum())
        rows = rows[np.argsort(turns, kind="stable")]
        return _Interleaved(rows.positions, rows.target, rows.weights)

    def fewest_folds(self, rows: Rows) -> int | None:
        rarer = min(rows.target.sum(), (1 - rows.target).sum())
        return 5 if rarer < _ENOUGH <= len(rows) else None

    def working(self, rows: Rows, data: Floats, owners: Positions) -> Working:
        values = LogisticPilot(data, owners, rows).fitted
        target, weights = linearised(softened(rows), rows.weights, values, least=0.01)
        return Working(rows.positions, target, weights, chance(values))

    @np.errstate(all="ignore")
    def fitted(
        self,
        tree: Node,
        leaves: Leaves,
        rows: Rows,
        places: Sequence[Sequence[int]] | None,
        steps: int,
    ) -> Constants:
        """Iteratively reweighted least squares."""
        leaves, goal = cache(leaves), softened(rows)
        runner = Steps(tree, leaves)

        def loss(numbers: Floats) -> float:
            return float(rows.weights @ log_losses(goal, runner.run(numbers)))

        def around(numbers: Floats) -> Constants:
            values = np.broadcast_to(runner.run(numbers), len(rows))
            constants = Constants(tree, leaves, *linearised(goal, rows.weights, values), places)
            constants.numbers = numbers
            return constants

        numbers, least = runner.numbers, loss(runner.numbers)
        for _ in range(max(steps, _FEWEST_STEPS) if np.isfinite(least) else 0):
            (constants := around(numbers)).fit(1)
            step, before = constants.numbers - numbers, least
            for share in (1, 0.5, 0.25, 0.05):
                if (trial := loss(numbers + share * step)) < least:
                    numbers, least = numbers + share * step, trial
                    break
            if least > before * (1 - 1e-4):
                break
        return around(numbers)

    def booster(self, **settings: Any) -> tuple[Any, Callable[[Floats], Floats]]:
        from sklearn.ensemble import HistGradientBoostingClassifier

        model = HistGradientBoostingClassifier(**settings)
        return model, model.decision_function
