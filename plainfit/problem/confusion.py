"""How often the predicted one of three classes or more is the right one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plainfit.problem.dataset import Dataset, Flags, Positions

_Z = 1.96


class Accuracy(NamedTuple):
    """With its 95% interval."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def of(cls, rows: Dataset, right: Flags) -> "Accuracy":
        """The interval is Wilson's, at the effective sample size of the rows' units."""
        shares, units = rows.weights / rows.weights.sum(), np.unique_inverse(rows.units)[1]
        value = float(np.average(right, weights=rows.weights))
        variance = float(np.sum(np.bincount(units, shares * (right - value)) ** 2))
        size = value * (1 - value) / variance if variance > 1e-20 else units.max() + 1
        size = min(size, max(rows.weights.sum(), len(rows)))
        centre = (value * size + _Z**2 / 2) / (size + _Z**2)
        reach = _Z * math.sqrt(value * (1 - value) * size + _Z**2 / 4) / (size + _Z**2)
        return cls(value, max(float(centre - reach), 0.0), min(float(centre + reach), 1.0))


@dataclass(frozen=True)
class ConfusionMatrix:
    """Counts of the table's rows, by their class and by the class that the formulas predict."""

    names: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]  # a row for each actual class
    kind: str = "held-out"  # of the rows that are counted: "fitted", "held-out" or "test"
    expected: Accuracy | None = None  # on new rows
    undefined: int = 0  # further rows, on which a formula has no value

    @classmethod
    def of(
        cls, names: Sequence[str], rows: Dataset, called: Positions, kind: str, expected: Accuracy
    ) -> "ConfusionMatrix":
        """The rows' target and `called` are places among the names. Undefined is -1."""
        counts = np.zeros((len(names), len(names) + 1))
        np.add.at(counts, (rows.target.astype(int), called), rows.counts)
        whole = counts.round().astype(int)
        table = tuple(map(tuple, whole[:, :-1].tolist()))
        return cls(tuple(names), table, kind, expected, int(whole[:, -1].sum()))

    @property
    def rows(self) -> int:
        return sum(map(sum, self.counts)) + self.undefined

    @property
    def correct(self) -> int:
        return int(np.trace(self.counts))

    @property
    def accuracy(self) -> float:
        """To expect on new rows. Of training rows, the share that is `correct` is higher."""
        if self.expected:
            return self.expected.value
        return self.correct / self.rows if self.rows else math.nan

    @property
    def commonest(self) -> float:
        """The accuracy of always naming the commonest class."""
        return max(map(sum, self.counts)) / self.rows if self.rows else math.nan
