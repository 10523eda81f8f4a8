"""How accurate a model is: the one value that carries that, from the search to the page."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from plainfit.formula import Formula
from plainfit.problem.ranking import Tally

_OF_CLASSES = (
    *("train_auc", "validation_auc", "auc_low", "auc_high"),
    *("validation_log_loss", "log_loss_low", "log_loss_high"),
)


@dataclass(frozen=True, kw_only=True)
class Scores:
    """NaN stands for a figure that too few rows allow."""

    train_r2: float = math.nan
    validation_r2: float = math.nan  # what to expect on new rows
    validation_low: float = math.nan  # and its 95% interval
    validation_high: float = math.nan
    typical_error: float = math.nan  # on new rows, in the target's units
    # For classes. There the R2 above is the share of the log loss that is removed, and the typical
    # error is the log loss.
    train_auc: float = math.nan
    validation_auc: float = math.nan
    auc_low: float = math.nan
    auc_high: float = math.nan
    tally: Tally = field(default=Tally(), repr=False)

    @property
    def of_classes(self) -> bool:
        return not math.isnan(self.train_auc)

    @property
    def validation_log_loss(self) -> float:
        return self._log_loss(self.validation_r2)

    @property
    def log_loss_low(self) -> float:
        return self._log_loss(self.validation_high)

    @property
    def log_loss_high(self) -> float:
        return self._log_loss(self.validation_low)

    def _log_loss(self, removed: float) -> float:
        if not self.of_classes:
            return math.nan
        return self.typical_error * (1 - removed) / ((1 - self.validation_r2) or 1.0)

    @property
    def scores(self) -> dict[str, Any]:
        """To make another of its kind from."""
        names = [each.name for each in fields(Scores)]
        if not self.of_classes:
            names = names[: names.index("train_auc")]
        return {name: getattr(self, name) for name in names}

    @property
    def figures(self) -> dict[str, float]:
        """Those to show: R2 for a number, and AUC and log loss for classes."""
        if not self.of_classes:
            return self.scores
        return {name: float(getattr(self, name)) for name in _OF_CLASSES}


@dataclass(frozen=True)
class Assessment(Scores):
    formula: Formula
