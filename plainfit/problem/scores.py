"""How accurate a model is: the one value that carries that, from the search to the page."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from html import escape
from typing import Any, NamedTuple, Self

from plainfit.errors import printable
from plainfit.formula import Formula
from plainfit.formula.render import number_text
from plainfit.problem.ranking import ProbabilityHistogram

_ROOTED = ("squared", "relative", "ratio")  # losses whose typical error is a root
_OF_OTHER_LOSSES = ("loss", "train_score")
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
    typical_error: float = math.nan  # on new rows: in the target's units, or a share if relative
    # Under any error but the squared. There R2 is still R2, and formulas are chosen by this score.
    loss: str = "squared"
    train_score: float = math.nan
    # For classes. There the R2 above is the share of the log loss that is removed, and the typical
    # error is the log loss.
    train_auc: float = math.nan
    validation_auc: float = math.nan
    auc_low: float = math.nan
    auc_high: float = math.nan
    # Of the model itself: on the holdout if there is one, and else on the training rows.
    tally: ProbabilityHistogram = field(default=ProbabilityHistogram(), repr=False)

    @property
    def unexplained(self) -> float:
        """On the training rows, its loss as a share of the best constant's: what choices go by."""
        return 1 - (self.train_r2 if self.loss == "squared" else self.train_score)

    def expected_error(self, constant: float) -> float:
        """The same on new rows, given the typical error of the best constant."""
        if self.loss == "squared":
            return 1 - self.validation_r2
        ratio = min(self.typical_error / (constant or 1.0), 1e50)
        return ratio**2 if self.loss in _ROOTED else ratio

    @property
    def merit(self) -> float:
        """The figure that a reader compares: higher is better."""
        return self.headline.validation_r2 if self.loss == "squared" else -self.typical_error

    def less(self, shortfall: "Shortfall") -> Self:
        """With its scores for new rows made worse by so much."""
        r2, area, ratio = shortfall.r2, shortfall.auc, shortfall.ratio
        if self.loss == "squared":
            ratio = 1 + r2 / ((1 - self.validation_r2) or math.inf)
        rooted = self.loss in _ROOTED and not self.of_classes
        return replace(
            self,
            validation_r2=self.validation_r2 - r2,
            validation_low=self.validation_low - r2,
            validation_high=self.validation_high - r2,
            typical_error=self.typical_error * (math.sqrt(ratio) if rooted else ratio),
            validation_auc=self.validation_auc - area,
            auc_low=max(self.auc_low - area, 0.0),
            auc_high=self.auc_high - area,
        )

    @property
    def of_classes(self) -> bool:
        return not math.isnan(self.train_auc)

    @property
    def headline(self) -> Self:
        """Only for showing: for classes, with the AUC in the place of R2."""
        if not self.of_classes:
            return self
        return replace(
            self,
            train_r2=self.train_auc,
            validation_r2=self.validation_auc,
            validation_low=self.auc_low,
            validation_high=self.auc_high,
        )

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
        if self.loss == "squared":
            names = [name for name in names if name not in _OF_OTHER_LOSSES]
        return {name: getattr(self, name) for name in names}

    @property
    def figures(self) -> dict[str, float]:
        """Those to show: R2 for a number, and AUC and log loss for classes."""
        if not self.of_classes:
            return {name: x for name, x in self.scores.items() if name not in _OF_OTHER_LOSSES}
        return {name: float(getattr(self, name)) for name in _OF_CLASSES}


@dataclass(frozen=True)
class Shortfall:
    """By how much one model's scores are worse than another's. It is never better."""

    r2: float = 0.0
    auc: float = 0.0
    ratio: float = 1.0  # of their mean losses

    def __add__(self, other: "Shortfall") -> "Shortfall":
        return Shortfall(self.r2 + other.r2, self.auc + other.auc, self.ratio * other.ratio)

    @classmethod
    def in_training(cls, worse: Scores, better: Scores) -> "Shortfall":
        ratio = (worse.unexplained + 1e-8) / (better.unexplained + 1e-8)
        return cls._of(better.train_r2 - worse.train_r2, better.train_auc - worse.train_auc, ratio)

    @classmethod
    def in_validation(cls, worse: Scores, better: Scores) -> "Shortfall":
        ratio = worse.typical_error / (better.typical_error or math.inf)
        r2, area = (
            better.validation_r2 - worse.validation_r2,
            better.validation_auc - worse.validation_auc,
        )
        return cls._of(r2, area, ratio ** (2 if worse.loss in _ROOTED else 1))

    @classmethod
    def _of(cls, r2: float, area: float, ratio: float) -> "Shortfall":
        return cls(max(0.0, r2), max(0.0, area), max(1.0, ratio))


class Named(NamedTuple):
    """A constant that a person named. Its standard error is NaN if the rows do not settle it."""

    value: float
    error: float


@dataclass(frozen=True)
class Assessment(Scores):
    formula: Formula
    # Of a person's own formula.
    constants: Mapping[str, Named] = field(default_factory=dict, kw_only=True, compare=False)
    doubts: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def summary(self) -> str:
        """Its size and its accuracy, in a sentence."""
        own, classes = self.headline, self.formula.outcome is not None
        score, error = ("AUC", "log loss") if classes else ("R²", error_name(self.loss))
        if not math.isfinite(own.validation_r2):
            return f"Size {self.formula.size}. {score} is {own.train_r2:.3f} on the fitted rows."
        interval = f" (95% interval {own.validation_low:.3f} to {own.validation_high:.3f})"
        return (
            f"Size {self.formula.size}. On new rows, expect {score} {own.validation_r2:.3f}"
            f"{interval * math.isfinite(own.validation_low)} and {error} "
            f"{error_text(own.typical_error, self.loss)}."
        )

    def __str__(self) -> str:
        lines = [*self.formula.to_text().split("\n"), self.summary, *self.notes]
        return "\n".join(map(printable, lines))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        said = "".join(f"<p>{escape(line)}</p>" for line in (self.summary, *self.notes))
        return self.formula._repr_html_() + said

    @property
    def notes(self) -> list[str]:
        """Its doubts, and its named constants in a sentence."""
        if not self.constants:
            return list(self.doubts)
        parts = [
            f"{name} = {number_text(value)}" + f" ± {error:.2g}" * math.isfinite(error)
            for name, (value, error) in self.constants.items()
        ]
        loose = [name for name, each in self.constants.items() if math.isnan(each.error)]
        told = ", ".join(parts) + " (standard errors)" * (len(loose) < len(parts)) + "."
        if loose:
            told += f" The rows give no standard error for {' or '.join(loose)}."
        return [*self.doubts, told]


def error_name(loss: str) -> str:
    """What the typical error is called."""
    return {
        "relative": "RMS relative error",
        "ratio": "RMS ratio error",
        "absolute": "mean absolute error",
        "poisson": "mean Poisson deviance",
    }.get(loss, "RMSE")


def error_text(error: float, loss: str) -> str:
    """A typical error in three digits. A relative or ratio error is a percentage."""
    if not math.isfinite(error):
        return "-"
    value, unit = (100 * error, "%") if loss in ("relative", "ratio") else (error, "")
    return (f"{value:,.0f}" if 999.5 <= value < 1e12 else f"{value:.3g}") + unit
