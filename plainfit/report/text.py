"""A model and its sections as plain text, for a terminal."""

from collections.abc import Callable, Iterable, Sequence

from plainfit.errors import printable
from plainfit.formula import Formula
from plainfit.report.result import Section


def to_text(formula: Formula, target: str, sections: Iterable[Section], tag: str = "") -> str:
    """`tag` stands before the model, such as "Recommended: "."""
    form = formula.kind
    drawn = [*form.lines(formula), ""] * (not form.typeset)
    left = form.class_value if formula.outcome else target
    meaning = formula.labels.meaning(target)
    model = f"this {form.noun} for {meaning}" if drawn else f"{left} = {formula.shown.text}"
    under = [*drawn, *filter(None, [*formula.shown.lines, form.meaning(formula)])]
    lines = [formula.labels.title, ""] * bool(formula.labels.title)
    lines += [tag + model if tag or not drawn else f"T{model[1:]}", *indented(under)]
    for section in sections:
        lines += ["", f"{section.title}:", *indented(section_lines(section))]
    return "\n".join(map(printable, lines))


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}".rstrip() for line in lines]


def section_lines(section: Section) -> list[str]:
    lines = [*[section.text] * bool(section.text), *section.items]
    if not section.rows or section.role == "accuracy":  # Its sentences say what its table does.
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
