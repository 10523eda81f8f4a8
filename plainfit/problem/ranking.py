"""How well probabilities tell two classes apart, and how often they come true."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.outcome import chance, logit
from plainfit.problem.dataset import Dataset, Flags, Positions

# Whole percents, and tenths for rare events.
EDGES = (*(n / 1000 for n in range(1, 50)), *(n / 100 for n in range(5, 100)))


def auc(rows: Dataset, values: Floats, parts: Positions | None = None) -> float:
    """The chance that a positive row outranks a negative one. NaN without both.

    Rows are compared within their parts, since each part has a model of its own.
    """
    wins, pairs = _wins(rows, values, parts)
    total = rows.weights @ pairs
    return float(rows.weights @ wins / total) if total else math.nan


def placements(rows: Dataset, values: Floats, parts: Positions) -> Floats:
    """Each row's share of the AUC."""
    wins, pairs = _wins(rows, values, parts)
    return rows.weights * wins / (float(rows.weights @ pairs) or 1.0)


def auc_interval(
    centre: float, rows: Dataset, values: Floats, parts: Positions, units: Positions
) -> tuple[float, float]:
    """95%, round a better estimate than those values' own.

    The variance is DeLong's, with the rows of a unit taken together.
    """
    wins, pairs = _wins(rows, values, parts)
    if not (total := rows.weights @ pairs / 2) or math.isnan(centre):
        return math.nan, math.nan
    own = rows.weights @ wins / 2 / total
    shares = np.bincount(units, rows.weights * (wins - own * pairs) / total)
    # A few rows that were all ranked rightly show no variance, and yet prove little.
    rarer = min(rows.target.sum(), (1 - rows.target).sum())
    own, middle = ((rarer * value + 0.5) / (rarer + 1) for value in (own, centre))
    spread = max(shares @ shares / (own * (1 - own)) ** 2, 0.25 / (rarer * own * (1 - own)))
    low, high = chance(logit(middle) + 1.96 * math.sqrt(spread) * np.array([-1, 1])).tolist()
    return min(low, centre), max(high, centre)


def _wins(rows: Dataset, values: Floats, parts: Positions | None) -> tuple[Floats, Floats]:
    """For each row, the weight of the other class that it is ranked rightly against, and all."""
    wins, pairs, yes = np.zeros(len(rows)), np.zeros(len(rows)), rows.target == 1
    for part in [0] if parts is None else np.unique(parts):
        at = np.arange(len(rows)) if parts is None else np.flatnonzero(parts == part)
        ranks = np.unique(values[at], return_inverse=True)[1]
        ayes, noes = (np.bincount(ranks, rows.weights[at] * side) for side in (yes[at], ~yes[at]))
        below, above = noes.cumsum() - noes / 2, ayes.sum() - ayes.cumsum() + ayes / 2
        wins[at] = np.where(yes[at], below[ranks], above[ranks])
        pairs[at] = np.where(yes[at], noes.sum(), ayes.sum())
    return (wins, pairs) if parts is None or pairs.any() else _wins(rows, values, None)


class Band(NamedTuple):
    """The weight of each class among rows with about the same probability."""

    probability: float  # their mean
    positives: float
    negatives: float

    @property
    def share(self) -> float:
        return self.positives / (self.positives + self.negatives)


class Confusion(NamedTuple):
    true_positives: float
    false_negatives: float
    false_positives: float
    true_negatives: float

    @classmethod
    def of(cls, rows: Dataset, called: Flags) -> "Confusion":
        cells = 2 * (rows.target != 1) + ~called
        return cls(*np.bincount(cells, rows.counts, 4).tolist())

    @property
    def sensitivity(self) -> float:
        return _share(self.true_positives, self.false_negatives)

    @property
    def specificity(self) -> float:
        return _share(self.true_negatives, self.false_positives)

    @property
    def precision(self) -> float:
        return _share(self.true_positives, self.false_positives)

    @property
    def flagged(self) -> float:
        return _share(self[0] + self[2], self[1] + self[3])

    @property
    def prevalence(self) -> float:
        return _share(self[0] + self[1], self[2] + self[3])


def _share(part: float, rest: float) -> float:
    return part / (part + rest) if part + rest else math.nan


@dataclass(frozen=True)
class ProbabilityHistogram:
    """Counts of rows by their class, and by the probability that a model gives them."""

    bands: tuple[Band, ...] = ()

    @classmethod
    def of(cls, rows: Dataset, probabilities: Floats, threshold: float) -> "ProbabilityHistogram":
        rows, probabilities = rows[known := ~np.isnan(probabilities)], probabilities[known]
        # The threshold always parts two bands. Each of a few totals or leaves has its own.
        edges = np.unique(probabilities)
        edges = np.unique([*EDGES, threshold]) if len(edges) > len(EDGES) // 2 else edges
        places = np.unique(np.searchsorted(edges, probabilities), return_inverse=True)[1]
        sums, yes, no = (
            np.bincount(places, rows.counts * each)
            for each in (probabilities, rows.target, 1 - rows.target)
        )
        return cls(
            tuple(map(Band, (sums / (yes + no)).round(12).tolist(), yes.tolist(), no.tolist()))
        )

    def confusion(self, threshold: float) -> Confusion:
        """Exact for the model's own threshold, and for any whole percent."""
        probabilities, yes, no = np.array(self.bands).reshape(-1, 3).T
        called = probabilities > threshold
        sums = (side[where].sum() for where in (called, ~called) for side in (yes, no))
        hits, alarms, misses, passes = map(float, sums)
        return Confusion(hits, misses, alarms, passes)

    def calibration(self) -> list[Band]:
        """Merged into up to ten groups of about equal weight, each of some thirty rows or more."""
        probabilities, yes, no = np.array(self.bands).reshape(-1, 3).T
        weights = yes + no
        count = np.clip(weights.sum() // 30, 3, 10)
        middles = (weights.cumsum() - weights / 2) / (weights.sum() or 1)
        places = np.unique((count * middles).astype(int), return_inverse=True)[1]
        sums, yes, no = (np.bincount(places, each) for each in (probabilities * weights, yes, no))
        return list(map(Band, (sums / (yes + no)).tolist(), yes.tolist(), no.tolist()))


Tally = ProbabilityHistogram  # Pickled estimators name it so.
