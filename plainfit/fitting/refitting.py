"""A tree's constants, fitted by a problem's own loss, and rounded."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from plainfit.fitting.brackets import with_positive_brackets
from plainfit.formula.constants import Constants, settle
from plainfit.formula.evaluate import Steps
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node
from plainfit.problem.dataset import SAMPLE_ROWS, Dataset
from plainfit.problem.problem import Problem

Places = Sequence[Sequence[int]] | None  # each constant that may move, as the numbers that it sets


@np.errstate(all="ignore")
def fitted(problem: Problem, tree: Node, rows: Dataset, places: Places, steps: int) -> Constants:
    """After so many Levenberg-Marquardt steps, or after reweighted least squares has converged."""
    loss, leaves = problem.loss, cache(problem.inputs.on(rows))
    goal, runner = loss.smoothed(rows), Steps(tree, leaves)

    def values(numbers: Floats) -> Floats:
        return np.broadcast_to(runner.run(numbers), len(rows))

    def total(numbers: Floats) -> float:
        return float(goal.weights @ loss.losses(goal.target, values(numbers)))

    def around(numbers: Floats, working: Dataset | None = None) -> Constants:
        working = loss.working(goal, values(numbers)) if working is None else working
        constants = Constants(tree, leaves, working.target, working.weights, places)
        constants.numbers = numbers
        return constants

    numbers, least = runner.numbers, total(runner.numbers)
    if loss.iterations == 1 or not np.isfinite(least):
        constants = around(numbers, loss.working(goal, goal.target * 0 + loss.neutral(rows)))
        constants.fit(steps)
        return constants
    for _ in range(loss.iterations):
        (constants := around(numbers)).fit(1)
        step, before = constants.numbers - numbers, least
        for share in (1, 0.5, 0.25, 0.05):
            if (trial := total(numbers + share * step)) < least:
                numbers, least = numbers + share * step, trial
                break
        if least > before * (1 - (1e-7 if loss.robust else 1e-4)):
            break
    if not loss.robust:
        return around(numbers)
    # Rounding may be as rough as the usual residual allows, however far the farthest rows are.
    usual = np.median(np.abs(residuals := rows.target - values(numbers)))
    near = rows.with_target(values(numbers) + np.clip(residuals, -usual, usual), rows.weights)
    constants = around(numbers, near)
    constants.negligible **= 2  # This error is not squared, so it shows digits for longer.
    return constants


def refit(problem: Problem, tree: Node, places: Places = None, steps: int = 0) -> Node:
    """On a sample of the training rows, and not rounded."""
    return fitted(problem, tree, problem.train.sample(SAMPLE_ROWS), places, steps).tree


def polish(
    problem: Problem,
    tree: Node,
    rows: Dataset,
    steps: int,
    places: Places = None,
    roughness: float = 1.0,
) -> Node:
    """Fitted on those rows, and then rounded."""
    constants, settings = fitted(problem, tree, rows, places, steps), problem.settings
    constants.round(settings.digits, roughness, allow_zero=not settings.required_variables)
    return constants.tree


def tidied(problem: Problem, rounded: Node, rows: Dataset) -> Node:
    """Simplified, with any constants that thereby merge rounded again."""
    tree = settle(rounded, lambda t: polish(problem, t, rows, 0), problem.settings.operators)
    return with_positive_brackets(tree, problem, rows)
