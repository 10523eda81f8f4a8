"""All that is said of one formula, as a message or as a file. These functions block."""

import math
from dataclasses import replace

from plainfit.errors import PlainfitError
from plainfit.problem.scores import Scores
from plainfit.report.describing import describe
from plainfit.report.document import to_html
from plainfit.report.multiclass import confusion_section, confusion_sections, describe_class
from plainfit.report.result import BOOSTING, Result, Section
from plainfit.report.sections import sections as sections_of
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.scores import read_assessment, read_confusion, read_scores, score_fields
from plainfit.runtime.store.tables import LoadedTable
from plainfit.search.multiclass import MulticlassAnalysis
from plainfit.v1 import search_pb2 as pb
from plainfit_search.problems import Prepared

_FIRST_METHOD = (
    "An earlier version of Plainfit found this. Its figure for new rows comes from rows that were "
    "not fitted but did help to choose the formula, so it may flatter."
)
_SECOND_METHOD = (
    "An earlier version of Plainfit found this. Its figures for new rows are its training error, "
    "adjusted by what was lost on held-out folds, so they may flatter."
)


def result(
    prepared: Prepared, front: pb.Front, entry: pb.Entry, test: LoadedTable | None = None
) -> Result:
    found = _described(prepared, front, entry)
    if not test:
        return found
    return found.with_test(prepared.tested(found.formula, test), test.description.name)


def _described(prepared: Prepared, front: pb.Front, entry: pb.Entry) -> Result:
    shown, problem = read_assessment(entry), prepared.problem
    if unknown := set(shown.formula.variables) - set(problem.train.columns):
        raise PlainfitError(f"Column {min(unknown)!r} is not among this search's inputs.")
    if isinstance(analysis := prepared.analysis, MulticlassAnalysis):
        if not front.classes:
            raise PlainfitError("This search has no result yet; finish it first.")
        front = front.classes[analysis.parts.index(analysis.of(shown.formula))]
    best = from_wire(front.entries[front.recommended].formula) if front.entries else None
    recommended = best is not None and best.tree == shown.formula.tree
    # `describe` adds the problem's own notes. The front's others are about the recommendation.
    notes = tuple(front.notes) if recommended else ()
    if isinstance(analysis, MulticlassAnalysis):
        frequency = dict(front.column_frequency) if recommended else {}
        return describe_class(analysis, shown, str(prepared.y.name), frequency, notes)
    found = describe(
        prepared.analysis,
        shown,
        target=str(prepared.y.name),
        choices={name: read_assessment(front.entries[at]) for name, at in choices(front)},
        frequency=dict(front.column_frequency) if recommended else None,
        # The problem has its own note on outliers, which a report can give without their names.
        notes=[note for note in notes if " (target " not in note],
        held_out=not entry.scoring_version,
    )
    if entry.scoring_version:
        return found
    # An earlier release stored it, so its figures stand beside that release's baselines.
    found = replace(found, linear=read_scores(front.baseline), boosting=Scores())
    if not entry.HasField("typical_error"):
        return replace(
            found,
            method=_FIRST_METHOD if math.isfinite(entry.validation_r2) else "",
            measures=replace(found.measures, linear="Linear regression"),
            caveats=notes if recommended else tuple(prepared.analysis.notes),
        )
    if math.isfinite(entry.validation_r2) and not len(problem.holdout):
        counts = " Its counts are of the formulas that the folds found." * bool(entry.tally)
        found = replace(found, method=_SECOND_METHOD + counts)
    return replace(found, boosting=read_scores(front.boosting))


def whole(prepared: Prepared, front: pb.Front, test: LoadedTable | None) -> list[Section]:
    """What is said of three classes or more together."""
    if not (isinstance(analysis := prepared.analysis, MulticlassAnalysis) and front.classes):
        raise PlainfitError("Give an entry of the front, once the search has one.")
    sections = confusion_sections(analysis, read_confusion(front.confusion))
    if test:
        formulas = [from_wire(each.entries[each.recommended].formula) for each in front.classes]
        with prepared.testing(test) as (y, weights):
            matrix = analysis.tested(formulas, test.frame, y, weights)
        sections.insert(1, confusion_section(matrix, table=test.description.name))
    return sections


def choices(front: pb.Front) -> list[tuple[str, int]]:
    return sorted(front.choices.items(), key=lambda choice: choice[1])


def message(found: Result) -> pb.DescribeFormulaResponse:
    reply = pb.DescribeFormulaResponse(
        sentences=found.sentences,
        method=found.method,
        caveats=found.caveats,
        score_name=found.measures.score,
        error_name=found.measures.error,
    )
    for name, scores in (
        (found.measures.linear, found.linear),
        (BOOSTING, found.boosting),
    ):
        if math.isfinite(scores.validation_r2):
            reply.rivals.add(name=name, scores=pb.Baseline(**score_fields(scores)))
    # A caller has the formulas, from which it draws these two.
    listed = (each for each in sections_of(found) if each.role not in ("legend", "choices"))
    reply.sections.extend(map(section_message, listed))
    return reply


def section_message(section: Section) -> pb.Section:
    rows = (pb.Section.Row(cells=cells) for cells in section.rows)
    text = "\n".join([section.text, *section.items]).strip()
    return pb.Section(
        title=section.title, text=text, head=section.head, rows=rows, role=section.role
    )


def export(
    prepared: Prepared, front: pb.Front, entry: pb.Entry, test: LoadedTable | None, form: str
) -> bytes:
    entries = [each.entries[each.recommended] for each in front.classes] or [entry]
    found = [result(prepared, front, each, test) for each in entries]
    sections = whole(prepared, front, test) if front.classes else []
    if form == "html":
        return to_html(*found, sections=sections).encode()
    if form == "xlsx":
        from plainfit.report.workbook import to_workbook  # openpyxl is slow to import.

        return to_workbook(*found, sections=sections)
    raise PlainfitError(f"Ask for the format 'html' or 'xlsx', not {form!r}.")
