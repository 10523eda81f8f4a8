"""Whether any formula can have a template's form, and the first one that does."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from plainfit.errors import Option, PlainfitError
from plainfit.formula import Formula
from plainfit.formula.evaluate import evaluate
from plainfit.formula.inputs import no_such_column
from plainfit.formula.simplify import simplify
from plainfit.formula.template import Template
from plainfit.formula.tree import Node, Number, Variable, variables
from plainfit.formula.units import Mismatch
from plainfit.problem.own.typed import read_typed

if TYPE_CHECKING:
    from plainfit.problem.problem import Problem


def check_template(problem: "Problem", names: Collection[str]) -> None:
    """`names` has all the table's columns."""
    settings = problem.settings
    template = Template(settings.template or "")
    if settings.start_from:
        raise PlainfitError(
            "A template is its own start, so leave out ", Option("start_from"), " or the template."
        )
    for part, columns in template.parts.items():
        if part in names:
            raise PlainfitError(f"The template's part {part} has a column's name; rename the part.")
        for name in columns:
            if name not in names:
                raise no_such_column(name, names)
            if name not in problem.variables:
                raise PlainfitError(
                    f"Column {name!r} is left out or never varies, so take it out of the template."
                )
    if reason := _obstacle(problem, template):
        raise PlainfitError(f"No formula can have the form {template.text}, because {reason}.")
    # A part is put as a column here, so that only the names of constants are doubted.
    tree = template.filled({part: Variable(own[0]) for part, own in template.parts.items()})
    problem.doubts += (doubts := read_typed(tree, names, refit=False).doubts)
    problem.notes += doubts


def blank_holes(problem: "Problem", template: Template) -> dict[str, Node]:
    """The best numbers for its constants and for each of its parts."""

    def fit() -> dict[str, Node]:
        holes = template.read(problem.fit_own(Formula(template.tree), parts=template.parts)[1].tree)
        # An exponent may have become a fraction.
        return {
            k: Number(float(evaluate(v, lambda _: NotImplemented, 1)[0])) for k, v in holes.items()
        }

    return problem.once(blank_holes, fit)


def _obstacle(problem: "Problem", template: Template) -> str | None:
    settings, knowledge, holes = problem.settings, problem.knowledge, blank_holes(problem, template)
    tree = template.filled(holes)
    try:
        knowledge.number_units(tree)
    except Mismatch as mismatch:
        return str(mismatch)
    least = Formula(simplify(tree, settings.operators))
    if not template.parts:
        return problem.breach(problem.mended(least))
    if least.size > settings.max_size:
        return f"its size is at least {least.size}, and the largest size is {settings.max_size}"
    inside = {name for columns in template.parts.values() for name in columns}
    for name in settings.required_variables:
        if name not in {*inside, *variables(tree)}:
            return f"it lacks the required variable {name!r}"
    # No part can change which way the other columns act.
    outer = {name: way for name, way in knowledge.directions.items() if name not in inside}
    return knowledge.of_part(outer).breach(tree) if outer else None
