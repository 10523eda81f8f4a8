"""How much less the rows tell for coming in groups."""

from dataclasses import replace

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.problem.dataset import REFIT_ROWS, Positions
from plainfit.problem.problem import Problem

_MOST_VALUES = 2_000_000


def discounted(problem: Problem) -> Problem:
    """With the mean design effect of the columns (Rao and Scott, 1981).

    A column's is Moulton's factor, from its own intraclass correlation and that of the residuals
    of a regression within groups.
    """
    rows, leaves = problem.train, problem.inputs.leaves
    distinct = rows[np.sort(np.unique(rows.positions, return_index=True)[1])]
    if not leaves or not (mates := _mates(distinct.units)):
        return problem
    # Whole groups, since a sample of rows would leave most of them alone.
    most = min(REFIT_ROWS, _MOST_VALUES // len(leaves))
    shuffled = np.random.default_rng(0).permutation(distinct.units.max() + 1)[distinct.units]
    sample = distinct[np.argsort(shuffled, kind="stable")[:most]]
    groups = np.unique(sample.units, return_inverse=True)[1]
    sizes, pairs = np.bincount(groups), _mates(groups) or 1.0

    def standardised(values: Floats) -> Floats:
        return np.asarray((values - values.mean()) / (values.std() or 1.0))

    def correlation(values: Floats) -> float:
        sums = np.bincount(groups, standardised(values))
        return float(np.clip((sums @ sums / len(values) - 1) / pairs, 0, 1))

    data = np.array([*map(standardised, problem.inputs.matrix(sample))])
    within = np.array([each - (np.bincount(groups, each) / sizes)[groups] for each in data])
    slopes = np.linalg.solve(within @ within.T + np.eye(len(data)), within @ sample.target)
    shared = float(np.mean([*map(correlation, data)])) * correlation(sample.target - slopes @ data)
    return replace(problem, train=replace(rows, design_effect=1 + mates * shared))


def _mates(groups: Positions) -> float:
    """How many other rows share the average row's group."""
    return float(np.bincount(groups)[groups].mean()) - 1
