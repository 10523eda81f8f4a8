"""An explanation of one prediction as data, in words, and as a page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

from plainfit.explain import sections
from plainfit.explain.parts import (
    LOW_FIDELITY,
    OFF_AT_THE_ROW,
    Alternative,
    Change,
    Curve,
    fidelity_warnings,
    some_of,
    subject_of,
)
from plainfit.explain.saving import Saved
from plainfit.report import charts, page
from plainfit.report.sentences import figure, ledger

MOST_REASONS = 8  # that are shown one by one
_UNSETTLED = 0.05  # a standard error, as a share of the largest contribution
_ADDED: dict[int, dict[str, Any]] = {
    2: {
        "base_value": None,
        "contributions": {},
        "goal": "",
        "changes": [],
        "digits": 4,
        "about": "",
    },
    3: {"decision": "", "standard_error": None, "held_fixed": [], "limits": []},
}
_OF_CHANGES = ("goal", "changes", "held_fixed", "limits")

Part = Callable[[], Mapping[str, Any]]  # computes some of the fields


@dataclass(frozen=True, repr=False)
class Explanation(Alternative, Saved):
    """The reasons, what would change the outcome, and the formula that is shown among others."""

    _FORMAT = "explanation", 3

    black_box_prediction: float
    label: int | None  # the column explained, if the black box gives several
    output_name: str  # the class or target; empty if it has no name
    scale: str  # "probability", "log-probability", "score" or "value"
    decision: str  # the model's class, or side of the threshold; empty if it makes none
    base_value: float | None  # the background's mean output; None if saved in version 1
    contributions: dict[str, float]  # each feature's share of the rest, largest first
    standard_error: float | None  # the largest of theirs; None if saved before version 3
    goal: str  # what the changes would do; empty if none were sought
    changes: tuple[Change, ...]
    held_fixed: tuple[str, ...]  # the features that the changes had to leave alone
    limits: tuple[str, ...]  # in words, how the others could change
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

    @classmethod
    def deferred(
        cls, known: Mapping[str, Any], values: dict[str, str], changes: Part, formulas: Part
    ) -> "Explanation":
        """One that finds its counterfactuals, and its formulas, when they are first read.

        `values` are those of the leading reasons.
        """
        made = object.__new__(cls)
        rest = {field.name: formulas for field in fields(cls) if field.name not in known}
        vars(made).update(known, _values=values, _parts=rest | dict.fromkeys(_OF_CHANGES, changes))
        return made

    if not TYPE_CHECKING:  # Or else any misspelt attribute would pass the check.

        def __getattr__(self, name: str) -> Any:
            if part := vars(self).get("_parts", {}).get(name):
                vars(self).update(part())
            return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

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
        row = vars(self).get("_values") or (self.row if shares else {})
        named = [(f"{name} is {row[name]}", share) for name, share in shares[:MOST_REASONS]]
        rest = [share for _, share in shares[MOST_REASONS:]]
        label = f"{len(rest):,} other features" if rest[1:] else "One other feature"
        return named + [(label, sum(rest))] * bool(rest)

    @property
    def outlook(self) -> list[str]:
        """The changes in words, or that there are none."""
        none = [f"No change was found that would {self.goal}."] * bool(self.goal)
        return [change.sentence for change in self.changes] or none

    @property
    def remarks(self) -> list[str]:
        """What goes with the reasons: the decision, and a warning if they are rough."""
        largest, error = max(map(abs, self.contributions.values()), default=0), self.standard_error
        decision = [f"The model's decision for this row: {self.decision}."] * bool(self.decision)
        if error is None or error <= _UNSETTLED * largest:
            return decision
        return [
            *decision,
            f"These are estimates, with standard errors of up to {figure(error, 2)}.",
        ]

    @property
    def conditions(self) -> list[str]:
        """What the search for changes had to respect, in words."""
        free = sorted(self.contributions.keys() - {*self.held_fixed})
        if len(self.held_fixed) > max(MOST_REASONS, len(free)) and free:
            count = len(self.held_fixed)
            return [f"Held fixed: all {count:,} features but {some_of(free)}.", *self.limits]
        return [f"Held fixed: {some_of(self.held_fixed)}."] * bool(self.held_fixed) + [*self.limits]

    def showing(self, entry: Alternative, curves: tuple[Curve, ...]) -> "Explanation":
        """With another of its formulas in front. `curves` are that formula's, from `what_if`."""
        old = (*fidelity_warnings(self), OFF_AT_THE_ROW)
        notes = (
            *fidelity_warnings(entry),
            *(note for note in self.notes if not note.startswith(old)),
        )
        return replace(self, **vars(entry), curves=curves, notes=notes)

    def __str__(self) -> str:
        return self.to_text()

    def to_text(self, *, all_formulas: bool = False) -> str:
        """A formula of low fidelity is left out, unless `all_formulas` are wanted."""
        base = self.base_value
        steps = [] if base is None else ledger(base, self.reasons, self.digits)
        changes = ["What would change it:", *(f"- {line}" for line in self.outlook)]
        formula = [
            [self.summary],
            [f"    {self.formula}", self.formula.fill_note()],
            [f"- {term.sentence}" for term in self.terms],
            self.notes,
        ]
        if all_formulas:
            formula += [
                sections.listing("From simple to faithful", self.front, self, least=2),
                sections.listing("With other features", self.alternatives, self),
            ]
        elif not self.fidelity >= LOW_FIDELITY:
            formula = [[sections.left_out(self.fidelity, "near this row")]]
        return sections.text(
            [f"{self._question}:", *sections.aligned(steps), *self.remarks] if steps else [],
            [*changes, *self.conditions] * bool(self.goal),
            *formula,
        )

    def __repr__(self) -> str:
        return f"Explanation({str(self.formula)!r}, fidelity={self.fidelity:.3f})"

    def _blocks(self) -> list[str]:
        base = self.base_value
        reasons = "" if base is None else charts.waterfall(base, self.reasons, self.digits)
        formula = [
            page.formula(self.formula),
            page.bullets(term.sentence for term in self.terms),
            page.paragraph(self.summary),
            *(page.paragraph(note, "note") for note in self.notes),
            page.section("What if one value were different?", sections.curves(self.curves)),
            page.section("From simple to faithful", sections.formulas(self.front, self, least=2)),
            page.section("With other features", sections.formulas(self.alternatives, self)),
        ]
        conditions = page.paragraph(" ".join(self.conditions), "aside")
        return [
            page.heading(self._question),
            page.paragraph(self.about, "aside"),
            page.section("The reasons", reasons, page.paragraph(" ".join(self.remarks))),
            page.section("What would change it", page.bullets(self.outlook), conditions),
            sections.foldable("The model near this row, as a formula", self.fidelity, *formula),
        ]

    @staticmethod
    def _upgraded(saved: dict[str, Any]) -> dict[str, Any]:
        for version, added in _ADDED.items():
            saved = added | saved if saved["version"] < version else saved
        return saved | {"changes": [{"recomputed": {}} | change for change in saved["changes"]]}
