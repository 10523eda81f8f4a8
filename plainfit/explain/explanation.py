"""An explanation as data, in words, and as a saved file."""

import json
import math
from dataclasses import dataclass, fields, is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from plainfit.formula import Formula
from plainfit.formula.exports.versioned import read_document, write_document

VERSION = 1
LOW_FIDELITY = 0.5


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


@dataclass(frozen=True)
class WhatIf:
    black_box_prediction: float
    formula_prediction: float
    curves: tuple[Curve, ...]


@dataclass(frozen=True, repr=False)
class Explanation(Alternative):
    """The formula that is shown, with the others that were found."""

    black_box_prediction: float
    label: int | None  # the column explained, if the black box gives several
    output_name: str  # the class or target; empty if it has no name
    scale: str  # "probability", "log-probability", "score" or "value"
    stability: float | None  # the overlap of the leading features with those of the fresh samples
    front: tuple[Alternative, ...]  # most readable first
    alternatives: tuple[Alternative, ...]  # each does without a leading feature
    curves: tuple[Curve, ...]
    row: dict[str, str]  # the value of each feature that any of the formulas uses
    notes: tuple[str, ...]
    preset: str
    neighbourhood: str
    kernel: str

    @property
    def gap(self) -> float:
        """The formula's prediction for the row, less the black box's."""
        return self.formula_prediction - self.black_box_prediction

    @property
    def subject(self) -> str:
        """What is explained, as in "the probability of class 'good'"."""
        if self.scale != "value":
            return f"the {self.scale}" + (
                f" of class {self.output_name!r}" if self.output_name else ""
            )
        if self.label is not None:
            return f"output {self.output_name!r}"
        return f"the predicted {self.output_name}" if self.output_name else "the prediction"

    @property
    def summary(self) -> str:
        share = f"{self.fidelity:.0%}" if self.fidelity > 0 else "none"
        gap = 0.0 if abs(self.gap) <= 1e-9 * abs(self.black_box_prediction) else abs(self.gap)
        return (
            f"For this row, {self.subject} is {figure(self.black_box_prediction)} by the model and "
            f"{figure(self.formula_prediction)} by the formula, a gap of {figure(gap, 2)}. "
            f"Near the row, the formula accounts for {share} of how the model varies."
        )

    def __str__(self) -> str:
        fills = [note] if (note := self.formula.fill_note()) else []
        sentences = [f"- {term.sentence}" for term in self.terms]
        parts = [[self.summary], [f"    {self.formula}", *fills], sentences, self.notes]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def __repr__(self) -> str:
        return f"Explanation({str(self.formula)!r}, fidelity={self.fidelity:.3f})"

    def to_html(self) -> str:
        """A page that needs no other file and no network."""
        from plainfit.explain.report import page

        return page(self)

    def _repr_html_(self) -> str:
        from plainfit.explain.report import fragment

        return fragment(self)

    def to_json(self) -> str:
        return write_document("explanation", VERSION, _plain(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Explanation":
        return read_document(text, "explanation", VERSION, _explanation)

    def save(self, path: str | PathLike[str]) -> None:
        """As a page if the name ends in .html, and otherwise as JSON."""
        as_page = Path(path).suffix.lower() in (".html", ".htm")
        Path(path).write_text(self.to_html() if as_page else self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Explanation":
        return cls.from_json(Path(path).read_bytes())


def figure(value: float, digits: int = 4) -> str:
    """For reading: so many digits, and never an exponent in place of a few more."""
    if not math.isfinite(value):
        return "undefined"
    return f"{value:z,.0f}" if 10**digits <= round(abs(value)) < 1e12 else f"{value:z.{digits}g}"


def _plain(value: Any) -> Any:
    if isinstance(value, Formula):
        return json.loads(value.to_json())
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _number(value: Any) -> float:
    return math.nan if value is None else float(value)


def _formula(saved: Any) -> Formula:
    return Formula.from_json(json.dumps(saved))


def _shared(saved: dict[str, Any]) -> dict[str, Any]:
    numbers = ("fidelity", "readability", "formula_prediction", "average")
    return {name: _number(saved[name]) for name in numbers} | {
        "formula": _formula(saved["formula"]),
        "features": tuple(map(str, saved["features"])),
        "terms": tuple(
            Term(
                _formula(t["formula"]),
                _number(t["value"]),
                _number(t["contribution"]),
                str(t["sentence"]),
            )
            for t in saved["terms"]
        ),
    }


def _curve(saved: dict[str, Any]) -> Curve:
    (first, *_), own = saved["values"], saved["own"]
    values: Any = tuple(map(str if isinstance(first, str) else float, saved["values"]))
    lines = [tuple(map(_number, saved[name])) for name in ("black_box", "formula")]
    if any(len(line) != len(values) for line in lines) or own not in (None, *range(len(values))):
        raise ValueError(saved["feature"])
    return Curve(
        str(saved["feature"]), values, lines[0], lines[1], None if own is None else int(own)
    )


def _explanation(saved: dict[str, Any]) -> Explanation:
    names = ("output_name", "scale", "preset", "neighbourhood", "kernel")
    texts: dict[str, Any] = {name: str(saved[name]) for name in names}
    return Explanation(
        **_shared(saved),
        **texts,
        black_box_prediction=float(saved["black_box_prediction"]),
        label=None if saved["label"] is None else int(saved["label"]),
        stability=None if saved["stability"] is None else float(saved["stability"]),
        front=tuple(Alternative(**_shared(entry)) for entry in saved["front"]),
        alternatives=tuple(Alternative(**_shared(entry)) for entry in saved["alternatives"]),
        curves=tuple(map(_curve, saved["curves"])),
        row={str(name): str(text) for name, text in saved["row"].items()},
        notes=tuple(map(str, saved["notes"])),
    )
