"""Whether any formula can have a template's form, and the first one that does."""

from plainfit.errors import Option, PlainfitError
from plainfit.fitting.own.fit import fit_own
from plainfit.fitting.own.typed import read_typed
from plainfit.formula import Formula
from plainfit.formula.evaluate import evaluate
from plainfit.formula.inputs import no_such_column
from plainfit.formula.simplify import simplify
from plainfit.formula.template import Template
from plainfit.formula.tree import Node, Number, Variable, variables
from plainfit.formula.units import Mismatch
from plainfit.problem.problem import Problem


def check_template(problem: Problem) -> tuple[str, ...]:
    """Returns any warnings."""
    settings, names = problem.settings, problem.source.names
    if not settings.template:
        return ()
    template = Template(settings.template)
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
    return read_typed(tree, names, refit=False).doubts


def blank_holes(problem: Problem, template: Template) -> dict[str, Node]:
    """The best numbers for its constants and for each of its parts."""

    holes = template.read(fit_own(problem, Formula(template.tree), parts=template.parts)[1].tree)
    # An exponent may have become a fraction.
    return {k: Number(float(evaluate(v, lambda _: NotImplemented, 1)[0])) for k, v in holes.items()}


def _obstacle(problem: Problem, template: Template) -> str | None:
    settings, knowledge, holes = problem.settings, problem.knowledge, blank_holes(problem, template)
    tree = template.filled(holes)
    try:
        knowledge.number_units(tree)
    except Mismatch as mismatch:
        return str(mismatch)
    least = Formula(simplify(tree, settings.operators))
    if not template.parts:
        return problem.violation(Formula(knowledge.repaired(least.tree)))
    if least.size > settings.evolved_size:
        return f"its size is at least {least.size}, and the largest size is {settings.evolved_size}"
    inside = {name for columns in template.parts.values() for name in columns}
    for name in settings.required_variables:
        if name not in {*inside, *variables(tree)}:
            return f"it lacks the required variable {name!r}"
    # No part can change which way the other columns act.
    outer = {name: way for name, way in knowledge.directions.items() if name not in inside}
    return knowledge.of_part(outer).violation(tree) if outer else None
