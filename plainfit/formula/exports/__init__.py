"""Every form in which a formula leaves Plainfit as a file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from plainfit.formula.exports.classes import latex_paragraphs
from plainfit.formula.exports.json_format import to_json
from plainfit.formula.exports.to_excel import to_excel_note
from plainfit.formula.exports.to_python import to_python
from plainfit.formula.exports.to_sql import to_sql_note
from plainfit.formula.expression import Expression
from plainfit.formula.latex import to_latex
from plainfit.formula.tree import Number, Variable

__all__ = ["FORMATS", "Format", "formats"]


@dataclass(frozen=True)
class Format:
    label: str
    suffix: str
    mime: str
    render: Callable[[Expression], str]


def _latex_paragraphs(formula: Expression) -> str:
    # Inline maths, because LaTeX never breaks displayed maths across lines.
    text = f"$\\displaystyle {to_latex(formula.tree)}$\n"
    fills = [f"${to_latex(Variable(n))} = {to_latex(Number(v))}$" for n, v in formula.fills.items()]
    if fills:
        text += f"\nGaps are filled with training medians: {', '.join(fills)}.\n"
    return text + (latex_paragraphs(formula, formula.outcome) if formula.outcome else "")


def _sympy_script(formula: Expression) -> str:
    from plainfit.formula.exports.to_sympy import to_sympy_script  # SymPy is slow to import.

    return to_sympy_script(formula)


FORMATS = {
    "latex": Format("LaTeX", ".tex", "application/x-tex", _latex_paragraphs),
    "sympy": Format("SymPy", ".sympy.py", "text/x-python", _sympy_script),
    "python": Format("Python", ".py", "text/x-python", to_python),
    "excel": Format("Excel", ".txt", "text/plain", to_excel_note),
    "sql": Format("SQL", ".sql", "application/sql", to_sql_note),
    "json": Format("JSON", ".json", "application/json", to_json),
}


def formats(dialect: str | None) -> dict[str, Format]:
    """`FORMATS`, with SQL for that database."""
    return FORMATS | {"sql": replace(FORMATS["sql"], render=partial(to_sql_note, dialect=dialect))}
