"""An explanation of one prediction as data, in words, and as a page."""

from dataclasses import dataclass, replace
from typing import Any

from plainfit.explain import sections
from plainfit.explain.parts import OFF_AT_THE_ROW, Alternative, Change, Curve, doubts, subject_of
from plainfit.explain.saving import Saved
from plainfit.report import charts, page
from plainfit.report.sentences import figure, ledger

MOST_REASONS = 8  # that are shown one by one
_ADDED_IN_2: dict[str, Any] = {
    "base_value": None,
    "contributions": {},
    "goal": "",
    "changes": [],
    "digits": 4,
}


@dataclass(frozen=True, repr=False)
class Explanation(Alternative, Saved):
    """The reasons, what would change the outcome, and the formula that is shown among others."""

    _FORMAT = "explanation", 2

    black_box_prediction: float
    label: int | None  # the column explained, if the black box gives several
    output_name: str  # the class or target; empty if it has no name
    scale: str  # "probability", "log-probability", "score" or "value"
    base_value: float | None  # the background's mean output; None if saved in version 1
    contributions: dict[str, float]  # each feature's share of the rest, largest first
    goal: str  # what the changes would do; empty if none were sought
    changes: tuple[Change, ...]
    stability: float | None  # the overlap of the leading features with those of the fresh samples
    front: tuple[Alternative, ...]  # most readable first
    alternatives: tuple[Alternative, ...]  # each does without a leading feature
    curves: tuple[Curve, ...]
    row: dict[str, str]  # the value of each leading reason, and of each feature in a formula
    notes: tuple[str, ...]
    digits: int  # how many a prediction needs for a change to show
    preset: str
    neighbourhood: str
    kernel: str
    about: str = ""  # which table, row and model

    @property
    def gap(self) -> float:
        """The formula's prediction for the row, less the black box's."""
        return self.formula_prediction - self.black_box_prediction

    @property
    def subject(self) -> str:
        """What is explained, as in "the probability of class 'good'"."""
        return subject_of(self.scale, self.output_name, self.label)

    @property
    def title(self) -> str:
        return f"{self._question}{self.about and ': '}{self.about}"

    @property
    def _question(self) -> str:
        return f"Why {self.subject} is {figure(self.black_box_prediction, self.digits)}"

    @property
    def summary(self) -> str:
        real, mimicked = (
            figure(value, self.digits)
            for value in (self.black_box_prediction, self.formula_prediction)
        )
        formula = f"{mimicked} by the formula, a gap of {figure(abs(self.gap), 2)}"
        return (
            f"For this row, {self.subject} is {real} by the model and "
            f"{'by the formula alike' if real == mimicked else formula}. Near the row, the formula "
            f"accounts for {sections.share(self.fidelity)} of how the model varies."
        )

    @property
    def reasons(self) -> list[tuple[str, float]]:
        """The leading contributions, each in words, and then all the others as one."""
        shares = [(name, share) for name, share in self.contributions.items() if share]
        named = [(f"{name} is {self.row[name]}", share) for name, share in shares[:MOST_REASONS]]
        rest = [share for _, share in shares[MOST_REASONS:]]
        label = f"{len(rest):,} other features" if rest[1:] else "One other feature"
        return named + [(label, sum(rest))] * bool(rest)

    @property
    def outlook(self) -> list[str]:
        """The changes in words, or that there are none."""
        none = [f"No change was found that would {self.goal}."] * bool(self.goal)
        return [change.sentence for change in self.changes] or none

    def showing(self, entry: Alternative, curves: tuple[Curve, ...]) -> "Explanation":
        """With another of its formulas in front. `curves` are that formula's, from `what_if`."""
        old = (*doubts(self), OFF_AT_THE_ROW)
        notes = (*doubts(entry), *(note for note in self.notes if not note.startswith(old)))
        return replace(self, **vars(entry), curves=curves, notes=notes)

    def __str__(self) -> str:
        base = self.base_value
        steps = [] if base is None else ledger(base, self.reasons, self.digits)
        return sections.text(
            [f"{self._question}:", *sections.aligned(steps)] if steps else [],
            ["What would change it:", *(f"- {line}" for line in self.outlook)] * bool(self.goal),
            [self.summary],
            [f"    {self.formula}", self.formula.fill_note()],
            [f"- {term.sentence}" for term in self.terms],
            self.notes,
        )

    def __repr__(self) -> str:
        return f"Explanation({str(self.formula)!r}, fidelity={self.fidelity:.3f})"

    def _blocks(self) -> list[str]:
        base = self.base_value
        reasons = "" if base is None else charts.waterfall(base, self.reasons, self.digits)
        return [
            page.heading(self._question),
            page.paragraph(self.about, "aside"),
            page.section("The reasons", reasons),
            page.section("What would change it", page.bullets(self.outlook)),
            page.section(
                "The model near this row, as a formula",
                page.formula(self.formula),
                page.bullets(term.sentence for term in self.terms),
                page.paragraph(self.summary),
                *(page.paragraph(note, "note") for note in self.notes),
            ),
            page.section("What if one value were different?", sections.curves(self.curves)),
            page.section("From simple to faithful", sections.formulas(self.front, self, least=2)),
            page.section("With other features", sections.formulas(self.alternatives, self)),
        ]

    @staticmethod
    def _upgraded(saved: dict[str, Any]) -> dict[str, Any]:
        return _ADDED_IN_2 | {"about": ""} | saved if saved["version"] == 1 else saved
