"""Everything that a result says about one formula: what the text, the report and the page show.

`describing.describe` builds it. Another kind of model changes `measures` and adds `sections`.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from plainfit.formula import Formula
from plainfit.formula.effects import EffectCurve
from plainfit.formula.notation import PERCENT, Notation
from plainfit.formula.render import number_text
from plainfit.problem.scores import Assessment, Scores, error_name, error_text
from plainfit.report.sentences import figure, listed
from plainfit.validation.tested import Tested

LEVEL = 0.9  # of the intervals that are drawn, and that a workbook gives
BOOSTING = "Gradient boosting"
CURVES = (
    "Each plot shows the mean over the fitted rows, with one column set to each value in turn. "
    "The grey bars beneath it show where the rows lie."
)
# For a renderer that draws a section in its own way, folds a "detail" or omits what is "private".
Role = Literal[
    "",
    "legend",
    "warning",
    "choices",
    "effects",
    "accuracy",
    "test",
    "threshold",
    "notes",
    "detail",
    "private",
]


@dataclass(frozen=True)
class Constant:
    """With its 95% interval, which is NaN for a step's edge or if the rows do not settle it."""

    value: float
    low: float = math.nan
    high: float = math.nan
    unit: str = ""
    levels: str = ""  # that it is the value of, in a lookup

    @property
    def text(self) -> str:
        return f"{number_text(self.value)} {self.unit}".strip()

    @property
    def interval(self) -> str:
        if math.isnan(self.low):
            return "none"
        # Enough digits to tell the ends apart.
        share = (self.high - self.low) / (max(abs(self.low), abs(self.high)) or 1)
        digits = min(max(3, 2 - math.floor(math.log10(share or 1))), 12)
        return f"{figure(self.low, digits)} to {figure(self.high, digits)}"


@dataclass(frozen=True)
class Addend:
    """One addend or factor, with the sentences of its columns. The intercept has none."""

    formula: Formula
    sentence: str
    constants: tuple[Constant, ...]


@dataclass(frozen=True)
class DoubtfulRow:
    number: int  # from 1, among the table's rows
    name: str  # as its owner would look for it, such as "line 14"
    actual: float
    predicted: float
    reason: str

    @property
    def sentence(self) -> str:
        return (
            f"{self.name[:1].upper()}{self.name[1:]} has {figure(self.actual, 7)} where the "
            f"formula gives {figure(self.predicted)}. {self.reason}"
        )


@dataclass(frozen=True)
class Section:
    """More to say, as plain text: a paragraph, and a table if it has rows."""

    title: str
    text: str = ""
    head: tuple[str, ...] = ()
    rows: Sequence[tuple[str, ...]] = ()
    items: tuple[str, ...] = ()  # sentences, each on a line of its own
    models: tuple[Formula | None, ...] = ()  # one beside each row; None is the one that is shown
    role: Role = ""


@dataclass(frozen=True)
class Measures:
    """What the fields of `Scores` are called."""

    score: str = "R²"
    error: str = "RMSE"
    linear: str = "Ridge regression"
    meaning: str = (
        "R² is the share of the target's variance that is explained. RMSE is the root of the mean "
        "squared miss, in the target's units."
    )
    value: str = "{}"  # what the formula gives, round the target's name


def measures_of(loss: str) -> Measures:
    meant = {
        "relative": "the root of the mean squared miss, with each miss as a share of its target",
        "ratio": "about the root of the mean squared miss, as a share of the prediction",
        "absolute": "the mean miss, in the target's units",
        "poisson": "the usual loss for counts, which weighs a miss by the count expected",
    }
    if loss not in meant:
        return Measures()
    return Measures(
        error=error_name(loss),
        meaning="R² is the share of the target's variance that is explained. Formulas were chosen "
        f"by {error_name(loss)}: {meant[loss]}.",
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    target: str
    shown: Assessment
    choices: Mapping[str, Assessment]  # such as "Simplest" and "Recommended"
    linear: Scores
    boosting: Scores
    rows: int  # that the formula was fitted to
    method: str  # how the scores for new rows came about, in sentences
    terms: tuple[Addend, ...]
    frequency: Mapping[str, float]  # the share of the folds that chose each column
    doubtful: tuple[DoubtfulRow, ...]
    caveats: tuple[str, ...]
    actual: tuple[float, ...]  # on a sample of the rows
    predicted: tuple[float, ...]
    effects: tuple[EffectCurve, ...]
    measures: Measures = Measures()
    leading: tuple[Section, ...] = ()  # those that stand right under the model
    sections: tuple[Section, ...] = ()
    sentences: Sequence[str] = ()  # one for each column
    gaps: tuple[str, ...] = ()  # the formula's columns that had any

    @property
    def formula(self) -> Formula:
        return self.shown.formula

    @property
    def left_side(self) -> str:
        return self.measures.value.format(self.target)

    @property
    def seen(self) -> dict[str, str]:
        """The range or the levels that training saw of each variable."""
        texts = {}
        for name, column in self.formula.columns.items():
            notation = column.notation or Notation()
            if column.low is None or column.high is None:
                texts[name] = listed(column.levels) if column.levels else "many texts"
            else:
                unit = "%" * (PERCENT in notation.swaps)
                ends = (number_text(float(f"{end:.6g}")) for end in (column.low, column.high))
                texts[name] = " to ".join(end + unit for end in ends)
        return texts

    def with_test(self, tested: Tested, name: str) -> "Result":
        """With its score on the rows of a test file."""
        text = tested.sentence(name, self.shown.loss, self.measures.score)
        if tested.score < self.shown.headline.validation_low:
            text += " That is below the interval: the test rows may be few, or unlike the rest."
        section = Section("Test rows", text, role="test")
        return replace(self, sections=(section, *self.sections))

    # The renderers read this module, so they are imported late.
    def __repr__(self) -> str:
        from plainfit.report.sections import sections
        from plainfit.report.text import to_text

        return to_text(self.formula, self.target, sections(self, brief=True))

    def _repr_html_(self) -> str:
        from plainfit.report.document import to_fragment

        return to_fragment(self)

    @property
    def accuracy(self) -> str:
        """In a sentence or two."""
        shown, names = self.shown.headline, self.measures
        linear, boosting = (each.headline.validation_r2 for each in (self.linear, self.boosting))
        if math.isnan(shown.validation_r2):
            return (
                f"{names.score} is {score_text(shown.train_r2)} on the rows that it was fitted "
                "to. No rows were held out, so its accuracy on new ones is unknown."
            )
        error, high = error_text(shown.typical_error, shown.loss), [shown.validation_high]
        return (
            f"On new rows, expect {names.score} {score_text(shown.validation_r2, high)} "
            f"(95% interval {score_range(shown)}) and {names.error} {error}. "
            f"{names.linear} on all columns gets {score_text(linear, high)}"
            + f", and gradient boosting {score_text(boosting, high)}" * math.isfinite(boosting)
            + "."
        )


def prediction_name(formula: Formula, target: str) -> str:
    """The title of a chart's axis."""
    if outcome := formula.worded.outcome:
        return f"Probability of {outcome.positive!r}"
    return f"Predicted {formula.labels.meaning(target)}"


def score_text(score: float, beside: Iterable[float] = ()) -> str:
    """Two decimals, and more where those would round it, or an inexact fit `beside` it, up to 1."""
    if not math.isfinite(score):
        return "-"
    decimals = max(
        next((d for d in (2, 3, 4, 5) if round(each, d) < 1 - 10**-d * 1.5), 0)
        for each in (score, *beside)
    )
    return f"{score:z.{decimals}f}"


def score_range(scores: Scores, beside: Iterable[float] = ()) -> str:
    ends = scores.headline.validation_low, scores.headline.validation_high
    among = (*ends, *beside)
    return " to ".join(score_text(end, among) for end in ends) if math.isfinite(ends[0]) else "-"
