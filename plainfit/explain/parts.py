"""What explanations are made of."""

from dataclasses import dataclass

from plainfit.formula import Formula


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
