"""Everything that a result says about one formula: what the text, the report and the page show.

`describing.describe` builds it. Another kind of model changes `measures` and adds `sections`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from plainfit.formula import Formula
from plainfit.formula.effects import EffectCurve
from plainfit.problem.scores import Assessment, Scores
from plainfit.report.sentences import figure


@dataclass(frozen=True)
class Constant:
    """With its 95% interval, which is NaN for a step's edge or if the rows do not settle it."""

    value: float
    low: float = math.nan
    high: float = math.nan

    @property
    def interval(self) -> str:
        if math.isnan(self.low):
            return "none"
        # Enough digits to tell the ends apart.
        share = (self.high - self.low) / (max(abs(self.low), abs(self.high)) or 1)
        digits = min(max(3, 2 - math.floor(math.log10(share or 1))), 7)
        return f"{figure(self.low, digits)} to {figure(self.high, digits)}"


@dataclass(frozen=True)
class Term:
    """One addend of the formula. The intercept has no sentence."""

    formula: Formula
    sentence: str
    constants: tuple[Constant, ...]


@dataclass(frozen=True)
class DoubtfulRow:
    number: int
    actual: float
    predicted: float
    reason: str


@dataclass(frozen=True)
class Section:
    """More to say, as plain text: a paragraph, and a table if it has rows."""

    title: str
    text: str = ""
    head: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True)
class Measures:
    """What the fields of `Scores` are called."""

    score: str = "R²"
    error: str = "typical error"
    linear: str = "Ridge regression"


@dataclass(frozen=True, kw_only=True)
class Result:
    target: str
    shown: Assessment
    choices: Mapping[str, Assessment]  # such as "Simplest" and "Recommended"
    linear: Scores
    boosting: Scores
    rows: int  # that the formula was fitted to
    method: str  # how the scores for new rows came about, in sentences
    terms: tuple[Term, ...]
    frequency: Mapping[str, float]  # the share of the folds that chose each column
    doubtful: tuple[DoubtfulRow, ...]
    caveats: tuple[str, ...]
    actual: tuple[float, ...]  # on a sample of the rows
    predicted: tuple[float, ...]
    effects: tuple[EffectCurve, ...]
    measures: Measures = Measures()
    sections: tuple[Section, ...] = ()

    @property
    def formula(self) -> Formula:
        return self.shown.formula

    @property
    def sentences(self) -> list[str]:
        return [term.sentence for term in self.terms if term.sentence]

    @property
    def accuracy(self) -> str:
        """In a sentence or two."""
        shown, names = self.shown, self.measures
        if math.isnan(shown.validation_r2):
            return (
                f"{names.score} is {score_text(shown.train_r2)} on the rows that it was fitted "
                "to. No rows were held out, so its accuracy on new ones is unknown."
            )
        return (
            f"On new rows, expect {names.score} {score_text(shown.validation_r2)} (95% interval "
            f"{score_range(shown)}) and a {names.error} of {figure(shown.typical_error, 3)}. "
            f"{names.linear} on all columns gets {score_text(self.linear.validation_r2)}, and "
            f"gradient boosting {score_text(self.boosting.validation_r2)}."
        )


def score_text(score: float) -> str:
    """Two decimals, and more where those would round an inexact fit up to 1."""
    if not math.isfinite(score):
        return "-"
    decimals = next((d for d in (2, 3, 4, 5) if round(score, d) < 1 - 10**-d * 1.5), 0)
    return f"{score:z.{decimals}f}"


def score_range(scores: Scores) -> str:
    low, high = scores.validation_low, scores.validation_high
    return f"{score_text(low)} to {score_text(high)}" if math.isfinite(low) else "-"
