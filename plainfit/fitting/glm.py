"""Generalised linear models by Fisher scoring, with a ridge penalty."""

from typing import NamedTuple

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.problem.families import GAUSSIAN, Family

_MOST_STEPS = 30


class Fit(NamedTuple):
    coefficients: Floats
    deviance: float  # half of it, with the penalty
    information: Floats  # the penalised Fisher information, before the last step


@np.errstate(over="ignore", invalid="ignore")
def fit_glm(
    design: Floats,
    target: Floats,
    weights: Floats,
    family: Family,
    ridge: Floats | float = 1e-6,
    start: Floats | None = None,
    steps: int = _MOST_STEPS,
) -> Fit:
    """`design` has a row for each term, the last of them all ones, which has no penalty."""
    penalties = np.append(np.broadcast_to(ridge, len(design) - 1), 1e-12)
    if start is None:
        start = np.zeros(len(design))
        start[-1] = family.link(np.array(weights @ target / weights.sum()))

    def deviance(trial: Floats) -> float:
        return float(weights @ family.deviance(target, trial @ design) + penalties @ trial**2 / 2)

    best, least = start, deviance(start)
    for _ in range(1 if family is GAUSSIAN else steps):
        response, curvature = family.working(target, best @ design)
        rooted = design * np.sqrt(weights * curvature)
        information = rooted @ rooted.T + np.diag(penalties)
        gradient = design @ (weights * curvature * (response - best @ design)) - penalties * best
        step = np.linalg.solve(information * (1 + 1e-13 * np.eye(len(design))), gradient)
        for share in (1, 0.5, 0.25, 0.05, 0.005, 1e-4):
            if (trial := deviance(best + share * step)) <= least:
                best, least = best + share * step, trial
                break
        else:
            break
        if step @ gradient < 1e-4 * (weights * curvature) @ (response - best @ design) ** 2:
            break
    return Fit(best, least, information)


def with_intercept(terms: Floats) -> Floats:
    return np.vstack([terms, np.ones(terms.shape[-1])])
