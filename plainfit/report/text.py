"""A model and its sections as plain text, for a terminal."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence

from plainfit.errors import printable
from plainfit.formula import Formula
from plainfit.formula.exports.multiclass import meaning
from plainfit.formula.forms import text_lines
from plainfit.formula.multiclass import SHARED_TREE, shared_tree
from plainfit.report.result import Section


def to_text(formula: Formula, target: str, sections: Iterable[Section], tag: str = "") -> str:
    """`tag` stands before the model, such as "Recommended: "."""
    return _titled(formula, [*_model_lines(formula, target, tag), *_lines(sections)])


def classes_text(
    models: Sequence[tuple[Formula, Sequence[Section]]],
    target: str,
    sections: Iterable[Section],
    gaps: Container[str] = (),
) -> str:
    """Each class's model with its own sections, or their shared tree; then those about them all."""
    formulas = [formula for formula, _ in models]
    first, lines = formulas[0], [meaning(formulas)]
    if tree := shared_tree(formulas):
        under = [*text_lines(tree), "", f"{SHARED_TREE} {first.fill_note(gaps)}"]
        lines = [f"This tree for {first.labels.meaning(target)}", *indented(under)]
    for formula, own in () if tree else models:
        assert formula.worded.outcome
        tag = f"Class {formula.worded.outcome.positive!r}: "
        lines += ["", *_model_lines(formula, target, tag), *indented(_lines(own))]
    return _titled(first, [*lines, *_lines(sections)])


def _titled(formula: Formula, lines: list[str]) -> str:
    title = formula.labels.title
    return "\n".join(map(printable, [title, ""] * bool(title) + lines))


def _model_lines(formula: Formula, target: str, tag: str) -> list[str]:
    form = formula.kind
    drawn = [*form.lines(formula), ""] * (not form.typeset)
    left = form.class_value if formula.outcome else target
    name = formula.labels.meaning(target)
    model = f"this {form.noun} for {name}" if drawn else f"{left} = {formula.shown.text}"
    under = [*drawn, *filter(None, [*formula.shown.lines, form.meaning(formula)])]
    return [tag + model if tag or not drawn else f"T{model[1:]}", *indented(under)]


def _lines(sections: Iterable[Section]) -> Iterator[str]:
    for section in sections:
        yield from ("", f"{section.title}:", *indented(_section_lines(section)))


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}".rstrip() for line in lines]


def _section_lines(section: Section) -> list[str]:
    lines = [*[section.text] * bool(section.text), *section.items]
    if not section.rows:
        return lines
    if section.role == "legend":
        return [f"{name}: {'; '.join(filter(None, rest))}" for name, *rest in section.rows]
    briefs = [each.kind.brief(each) if each else ["(above)"] for each in section.models]
    beside = [["formula"], *briefs] if briefs else [[""]] * (len(section.rows) + 1)
    rows = [
        [*row, more[0]] for row, more in zip((section.head, *section.rows), beside, strict=True)
    ]
    for row, (_, *below) in zip(aligned(rows), beside, strict=True):
        lines += [row, *(f"    {line}" for line in below)]
    return lines


def aligned(rows: Sequence[list[str]], first: Callable[[str, int], str] = str.ljust) -> list[str]:
    """The last cell is a formula, which may be as long as it likes."""
    lead, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([first(row[0], lead), *map(str.rjust, row[1:], widths), row[-1]]) for row in rows
    ]
