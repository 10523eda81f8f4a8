"""What explanations are made of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from plainfit.formula import Formula

LOW_FIDELITY = 0.5
_MOST_LISTED = 12
OFF_AT_THE_ROW = "At the row itself the formula is off by"


@dataclass(frozen=True)
class Term:
    formula: Formula
    value: float  # at the row
    contribution: float  # that value, less the term's average nearby
    sentence: str


@dataclass(frozen=True)
class Alternative:
    """A formula that mimics the black box. Its average and contributions sum to its prediction."""

    formula: Formula
    features: tuple[str, ...]
    fidelity: float  # weighted R2 against the black box, on fresh samples
    readability: float
    formula_prediction: float  # at the row
    average: float  # nearby
    terms: tuple[Term, ...]  # largest contribution first


@dataclass(frozen=True)
class Change:
    """A way to another outcome, which the model has confirmed."""

    values: dict[str, str]  # the new value of each feature that changes
    prediction: float
    sentence: str
    recomputed: dict[str, str]  # that of each derived column that follows


@dataclass(frozen=True)
class Curve:
    """Both predictions as one feature moves and the others stay."""

    feature: str
    values: tuple[float, ...] | tuple[str, ...]
    black_box: tuple[float, ...]
    formula: tuple[float, ...]
    own: int | None  # the place of the row's own value; None in a numeric gap

    def __post_init__(self) -> None:
        count = len(self.values)
        if not 0 <= (self.own or 0) < count == len(self.black_box) == len(self.formula):
            raise ValueError(self.feature)


@dataclass(frozen=True)
class WhatIf:
    black_box_prediction: float
    formula_prediction: float
    curves: tuple[Curve, ...]
    decision: str  # empty if the model makes none
    recomputed: dict[str, str]  # the new value of each derived column that followed the changes
    row: dict[str, str]  # the row's own value of each feature that was changed or asked for
    levels: dict[str, tuple[str, ...]]  # for each category among those


def some_of(names: Sequence[str], joint: str = "and") -> str:
    """A list in words, of which a long one is cut short."""
    if names[_MOST_LISTED + 1 :]:
        names = [*names[:_MOST_LISTED], f"{len(names) - _MOST_LISTED:,} others"]
    return f"{', '.join(names[:-1])} {joint} {names[-1]}" if names[1:] else "".join(names)


def fidelity_warnings(entry: Alternative) -> list[str]:
    if math.isnan(entry.fidelity):
        return ["This formula is undefined on some rows near this one; do not rely on it."]
    return [
        f"The fidelity is only {entry.fidelity:z.2g}, so this formula misses most of what "
        "the model does near this row; do not rely on it."
    ] * (entry.fidelity < LOW_FIDELITY)


def subject_of(scale: str, output_name: str, label: int | None) -> str:
    """What is explained, as in "the probability of class 'good'"."""
    if scale != "value":
        return f"the {scale}" + (f" of class {output_name!r}" if output_name else "")
    if label is not None:
        return f"output {output_name!r}"
    return f"the predicted {output_name}" if output_name else "the prediction"
