"""What is said of three classes or more: of all together, and of each one's formula."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from plainfit.errors import anonymous
from plainfit.problem.confusion import ConfusionMatrix
from plainfit.problem.ranking import ProbabilityHistogram
from plainfit.problem.scores import Assessment
from plainfit.report.describing import describe
from plainfit.report.result import Result, Section
from plainfit.search.multiclass import MulticlassAnalysis


def describe_class(
    analysis: MulticlassAnalysis,
    shown: Assessment,
    target: str,
    frequency: Mapping[str, float],
    notes: Sequence[str],
) -> Result:
    """Without counts at a threshold, which no prediction uses, or boosting, which is slow.

    The notes on the table are left to `confusion_sections`.
    """
    shown, part = replace(shown, tally=ProbabilityHistogram()), analysis.of(shown.formula)
    found = describe(part, shown, target=target, frequency=frequency, notes=notes, boosting=False)
    return replace(found, caveats=tuple(c for c in found.caveats if c not in analysis.notes))


def confusion_section(matrix: ConfusionMatrix, method: str = "", table: str = "") -> Section:
    """`method` is how the accuracy for new rows was measured, and `table` names the test rows."""
    rows = f"{matrix.kind} rows" + f" of {table}" * bool(table)
    said = [
        f"On these {matrix.rows:,} {rows}, the model shown is right for "
        f"{matrix.correct / matrix.rows:.1%}. The commonest class has {matrix.commonest:.1%}."
    ]
    if matrix.undefined:
        said.append(f"A formula is undefined on {matrix.undefined:,}, which the table leaves out.")
    if (new := matrix.expected) and math.isfinite(new.value):
        source = f"That comes from {method}." * bool(method)
        said.append(
            f"The accuracy to expect on new rows is {new.value:.1%} (95% interval {new.low:.1%} "
            f"to {new.high:.1%}). {source}".strip()
        )
    return Section(
        f"Confusion matrix on the {rows}",
        " ".join(said),
        ("", *(f"Called {name}" for name in matrix.names)),
        tuple(
            (f"Actually {name}", *(f"{n:,}" for n in called))
            for name, called in zip(matrix.names, matrix.counts, strict=True)
        ),
    )


def confusion_sections(analysis: MulticlassAnalysis, matrix: ConfusionMatrix) -> list[Section]:
    """What comes before the classes' own results."""
    notes = [Section("Notes", " ".join(map(anonymous, analysis.notes)))] * bool(analysis.notes)
    return [confusion_section(matrix, analysis.validation_method), *notes]
