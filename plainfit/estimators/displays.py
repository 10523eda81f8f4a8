"""How a fitted estimator is printed, drawn and reported."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plainfit.estimators.base import SymbolicEstimator
from plainfit.formula import Formula
from plainfit.formula.markup import LEGEND
from plainfit.report.classes import measures_for
from plainfit.report.describing import describe
from plainfit.report.document import summary, to_html
from plainfit.report.result import Result, Section
from plainfit.report.sections import choices_section
from plainfit.report.text import to_text
from plainfit.search.front import Entry

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class DisplayedEstimator(SymbolicEstimator):
    def plot(self, formula: Formula | Entry | str | None = None) -> "Figure":
        """Each column's effect, and the residuals or, for two classes, the calibration."""
        from plainfit.report.plot import plot  # matplotlib is slow to import.

        return plot(self._reported(formula)[0])

    def _summary(self) -> tuple[str, str]:
        """As text and as HTML. It needs no rows, so a saved model has it too."""
        shown, formula = self._entry(None), self.formula_
        named = ((name, self._entries[at]) for name, at in self.choices_.items())
        listed = [
            Section(LEGEND, "", *formula.legend, role="legend"),
            Section("How accurate it is", shown.summary, items=tuple(shown.notes)),
            choices_section(named, formula, measures_for(shown)),
            Section("Notes", items=tuple(self._notes(shown)), role="notes"),
        ]
        listed = [section for section in listed if section.text or section.rows or section.items]
        left_side = formula.kind.class_value if formula.outcome else self._target
        return to_text(formula, self._target, listed), summary(formula, left_side, listed)

    def _is_recommended(self, shown: Entry) -> bool:
        return shown.formula.tree == getattr(self, "_recommended", self.formula_).tree

    def _notes(self, shown: Entry) -> list[str]:
        others = () if self._is_recommended(shown) else self._front_notes
        return [note for note in self.notes_ if note not in others]

    def __str__(self) -> str:
        # What the first release pickled has a formula, and no entries.
        return self._summary()[0] if hasattr(self, "choices_") else repr(self)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if not hasattr(self, "choices_"):
            return super()._repr_mimebundle_(**options)
        return dict(zip(("text/plain", "text/html"), self._summary(), strict=True))

    def describe(self, formula: Formula | Entry | str | None = None) -> Result:
        """All that can be said of `formula_`, or of another formula."""
        analysis, shown = self._with_rows(), self._entry(formula)
        choices = {name: self._entries[place] for name, place in self.choices_.items()}
        return describe(
            analysis,
            shown,
            target=self._target,
            choices=choices,
            frequency=self.column_frequency_ if self._is_recommended(shown) else None,
            notes=self._notes(shown),
        )

    def report(
        self, path: str | os.PathLike[str], formula: Formula | Entry | str | None = None
    ) -> None:
        """Write one HTML file, or a workbook that predicts if the name ends in .xlsx."""
        results, sections = self._reported(formula)
        if Path(path).suffix.lower() == ".xlsx":
            from plainfit.report.workbook import to_workbook  # openpyxl is slow to import.

            Path(path).write_bytes(to_workbook(*results, sections=sections))
        else:
            Path(path).write_text(to_html(*results, sections=sections), encoding="utf-8")

    def _reported(
        self, formula: Formula | Entry | str | None
    ) -> tuple[list[Result], list[Section]]:
        return [self.describe(formula)], []
