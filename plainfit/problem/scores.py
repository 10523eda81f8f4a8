"""How accurate a model is: the one value that carries that, from the search to the page."""

import math
from dataclasses import dataclass, fields

from plainfit.formula import Formula


@dataclass(frozen=True, kw_only=True)
class Scores:
    """NaN stands for a figure that too few rows allow."""

    train_r2: float = math.nan
    validation_r2: float = math.nan  # what to expect on new rows
    validation_low: float = math.nan  # and its 95% interval
    validation_high: float = math.nan
    typical_error: float = math.nan  # on new rows, in the target's units

    @property
    def scores(self) -> dict[str, float]:
        return {field.name: getattr(self, field.name) for field in fields(Scores)}


@dataclass(frozen=True)
class Assessment(Scores):
    formula: Formula
