"""From the archive to the front, and the formula to recommend."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.problem.problem import Assessment, Problem

EXACT = 1e-8  # rounding leaves about this share of the variance unexplained in an exact fit
_CLOSE = 0.01  # in validation R2
_LEAST_GAIN = 1e-3  # in the log of the error, for a less readable formula to be worth listing

Readability = Callable[[Sequence[Formula]], Sequence[float]]


@dataclass(frozen=True)
class Entry:
    formula: Formula
    size: int
    readability: float
    train_r2: float
    validation_r2: float
    bare: Formula | None = None  # the paper preset's tree, over scaled columns


@dataclass(frozen=True)
class Front:
    entries: tuple[Entry, ...]  # most readable first, and so least accurate first
    recommended: int


def build_front(
    problem: Problem,
    finalists: Sequence[tuple[Assessment, float]],
    readability: Readability | None,
    cautious: Readability | None = None,
) -> Front:
    """`finalists` pairs each scored formula with its surcharge."""
    if not finalists:
        raise PlainfitError(
            "No formula within the limits was found; allow a larger size or more constants, "
            "require fewer variables, or search for longer."
        )
    finalists = [pair for pair in finalists if pair[0].train_r2 > -0.01] or finalists
    scores = (readability or shortness)([result.formula for result, _ in finalists])
    order = sorted(range(len(finalists)), key=lambda p: (-scores[p], _cost(*finalists[p])))
    entries: list[Entry] = []
    best_cost, best_misses = math.inf, None
    for place in order:
        result, surcharge = finalists[place]
        if entries and not (
            _cost(result, surcharge) < best_cost - _LEAST_GAIN
            and result.train_r2 > entries[-1].train_r2
            and scores[place] < entries[-1].readability
        ):
            continue
        rows = problem.validation
        misses = rows.weights * (rows.target - problem.predict(result.formula, rows)) ** 2
        if best_misses is not None and _clearly_worse(misses, best_misses):
            continue
        if best_misses is None or misses.sum() < best_misses.sum():
            best_misses = misses
        best_cost = _cost(result, surcharge)
        formula = result.formula
        entries.append(
            Entry(
                formula, formula.size, float(scores[place]), result.train_r2, result.validation_r2
            )
        )
    return Front(tuple(entries), _recommend(entries, cautious))


def shortness(formulas: Sequence[Formula]) -> list[float]:
    return [-formula.size for formula in formulas]


def _cost(result: Assessment, surcharge: float) -> float:
    return math.log(max(1 - result.train_r2, EXACT)) + surcharge


def _clearly_worse(misses: Floats, rival: Floats) -> bool:
    """On the validation rows: by more than chance, or by a lot on a few rows."""
    if not len(misses):
        return False
    gaps = misses - rival
    standard_error = gaps.std() * math.sqrt(len(gaps))
    return bool(gaps.sum() > min(0.5 * standard_error, 0.1 * rival.sum()))


def _recommend(entries: Sequence[Entry], cautious: Readability | None) -> int:
    """The most readable entry whose validation R2 is close to the best."""
    scores = np.array([entry.validation_r2 for entry in entries])
    if np.isnan(scores).any():
        scores = np.array([entry.train_r2 for entry in entries])
    # Near a perfect fit, close must mean closer, or an approximation would displace the law.
    slack = min(_CLOSE, 2 * (1 - scores.max())) + EXACT
    close = np.flatnonzero(scores >= scores.max() - slack)
    return int(
        close[np.argmax(cautious([entries[p].formula for p in close.tolist()])) if cautious else 0]
    )
