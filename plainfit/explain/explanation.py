"""An explanation as data, in words, and as a saved file."""

from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

from plainfit.explain import sections
from plainfit.explain.parts import Alternative, Curve
from plainfit.explain.saving import from_plain, to_plain
from plainfit.formula.exports.versioned import read_document, write_document
from plainfit.report import page
from plainfit.report.sentences import figure

VERSION = 1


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
        return page.page("Explanation", self._blocks())

    def _repr_html_(self) -> str:
        return page.fragment(self._blocks())

    def _blocks(self) -> list[str]:
        front = self.front if self.front[1:] else ()
        return [
            page.heading(f"Why {self.subject} is {figure(self.black_box_prediction)}"),
            page.paragraph(self.summary),
            *(page.paragraph(note, "note") for note in self.notes),
            page.formula(self.formula),
            page.section("What each term does", sections.terms(self)),
            page.section("What if one value were different?", sections.curves(self.curves)),
            page.section("From simple to faithful", sections.formulas(front, self)),
            page.section("With other features", sections.formulas(self.alternatives, self)),
        ]

    def to_json(self) -> str:
        return write_document("explanation", VERSION, to_plain(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Explanation":
        return read_document(text, "explanation", VERSION, partial(from_plain, cls))

    def save(self, path: str | PathLike[str]) -> None:
        """As a page if the name ends in .html, and otherwise as JSON."""
        as_page = Path(path).suffix.lower() in (".html", ".htm")
        Path(path).write_text(self.to_html() if as_page else self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Explanation":
        return cls.from_json(Path(path).read_bytes())
