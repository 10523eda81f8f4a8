"""How often the likeliest of three classes or more is the right one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plainfit.formula.inputs import as_levels
from plainfit.formula.operators import Floats


@dataclass(frozen=True)
class Verdicts:
    names: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]  # for each actual class, the rows called each class

    @classmethod
    def of(cls, names: Sequence[str], y: pd.Series, chances: Floats) -> "Verdicts":
        """Over the rows that have one of these classes, and a probability for each."""
        codes, levels = as_levels(y)
        actual = np.array([*(names.index(n) if n in names else -1 for n in levels), -1])[codes]
        known = (actual >= 0) & ~np.isnan(chances).any(axis=1)
        counts = np.zeros((len(names), len(names)), int)
        np.add.at(counts, (actual[known], chances[known].argmax(axis=1)), 1)
        return cls(tuple(names), tuple(map(tuple, counts.tolist())))

    @property
    def rows(self) -> int:
        return sum(map(sum, self.counts))

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts)) / self.rows if self.rows else math.nan

    @property
    def commonest(self) -> float:
        """The accuracy of always naming the commonest class."""
        return max(map(sum, self.counts)) / self.rows if self.rows else math.nan
