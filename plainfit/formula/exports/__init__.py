"""Every form in which a formula leaves Plainfit as a file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from plainfit.formula.exports import multiclass
from plainfit.formula.exports.classes import latex_paragraphs, tabular
from plainfit.formula.exports.json_format import to_json
from plainfit.formula.exports.to_excel import to_excel_note
from plainfit.formula.exports.to_python import to_python
from plainfit.formula.exports.to_sql import to_sql_note
from plainfit.formula.expression import Expression
from plainfit.formula.latex import limits, to_latex
from plainfit.formula.tree import Node, Number, Variable

__all__ = ["FORMATS", "Format", "formats"]


@dataclass(frozen=True)
class Format:
    label: str
    suffix: str
    mime: str
    render: Callable[[Expression], str]
    render_multiclass: Callable[[multiclass.Formulas], str]  # one for each of three classes or more


def _latex_paragraphs(formula: Expression) -> str:
    # Inline maths, because LaTeX never breaks displayed maths across lines.
    text = f"$\\displaystyle {to_latex(formula.shown.tree)}$\n"
    for table in formula.shown.tables:
        labels = [table.lookup.name, *table.labels]
        values: list[Node] = [table.name, *map(Number, table.lookup.values)]
        rows = zip(map(Variable, labels), values, strict=True)
        text += tabular((f"${to_latex(label)}$", f"${to_latex(value)}$") for label, value in rows)
    if held := limits(formula.shown):
        text += f"\nWith {', '.join(f'${each}$' for each in held)}.\n"
    fills = [f"${to_latex(Variable(n))} = {to_latex(Number(v))}$" for n, v in formula.fills.items()]
    if fills:
        text += f"\nGaps are filled with training medians: {', '.join(fills)}.\n"
    return text + (latex_paragraphs(formula, formula.outcome) if formula.outcome else "")


def _latex_of_multiclass(formulas: multiclass.Formulas) -> str:
    return "\n".join([f"{multiclass.meaning(formulas)}\n", *map(_latex_paragraphs, formulas)])


def _sympy_script(*formulas: Expression) -> str:
    from plainfit.formula.exports.to_sympy import to_sympy_script  # SymPy is slow to import.

    return to_sympy_script(*formulas)


FORMATS = {
    "latex": Format("LaTeX", ".tex", "application/x-tex", _latex_paragraphs, _latex_of_multiclass),
    "sympy": Format(
        "SymPy", ".sympy.py", "text/x-python", _sympy_script, lambda all_: _sympy_script(*all_)
    ),
    "python": Format("Python", ".py", "text/x-python", to_python, multiclass.as_python),
    "excel": Format("Excel", ".txt", "text/plain", to_excel_note, multiclass.as_excel),
    "sql": Format("SQL", ".sql", "application/sql", to_sql_note, multiclass.as_sql),
    "json": Format("JSON", ".json", "application/json", to_json, multiclass.as_json),
}


def formats(dialect: str | None) -> dict[str, Format]:
    """`FORMATS`, with SQL for that database."""
    one, many = partial(to_sql_note, dialect=dialect), partial(multiclass.as_sql, dialect=dialect)
    return FORMATS | {"sql": replace(FORMATS["sql"], render=one, render_multiclass=many)}
