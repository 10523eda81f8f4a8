"""A formula as a spreadsheet formula."""

import re
from collections.abc import Iterable, Iterator, Mapping

from plainfit.errors import PlainfitError
from plainfit.formula.conditionals import as_if
from plainfit.formula.exports.classes import excel_class, excel_probability, outcome_for
from plainfit.formula.exports.excel_cells import Arrays, ExcelCell
from plainfit.formula.exports.infix import InfixWriter, is_small_power
from plainfit.formula.expression import Expression
from plainfit.formula.notation import PERCENT, Notation
from plainfit.formula.operators import COMPARISONS, LOGIC, SPELLINGS
from plainfit.formula.render import ATOM, number_text
from plainfit.formula.tree import Call, Equals, Lookup, Missing, Node, Number, Variable

MAX_LENGTH = 8192  # Excel's own limit.
_REFERENCE = re.compile(r"(?:(?:\w+|'(?:[^']|'')+')!)?\$?[A-Za-z]{1,3}\$?[1-9][0-9]*")


def to_excel(
    formula: Expression,
    cells: Mapping[str, str] | None = None,
    output: str = "value",
    arrays: Arrays | None = None,
) -> str:
    """`cells` says where each column is: by default A2, B2 and so on, in the formula's order."""
    cells = default_cells(formula.sources.values()) if cells is None else cells
    readers = {}
    for name, source in formula.sources.items():
        # A sheet may hold a part of a date in place of the date.
        own = source not in cells and name in cells
        if not _REFERENCE.fullmatch(cell := str(cells.get(name if own else source, ""))):
            raise PlainfitError(f"Give {source!r} a cell such as 'B2' in cells.")
        notation = None if own else formula.notation(name)
        readers[name] = ExcelCell(
            cell, notation or Notation(), formula.fills.get(name), arrays or Arrays()
        )
    text = _Excel(readers).write(formula.tree)
    if outcome := outcome_for(formula, output):
        text = excel_probability(outcome, text)
        text = excel_class(outcome, text) if output == "class" else text
    return "=" + text


def to_excel_note(formula: Expression) -> str:
    """The formula on the first line, and below it the cells that it reads."""
    key = []
    if outcome := formula.outcome:
        key += [f"That is the {'total of the points' if outcome.risks else 'log-odds'}.", ""]
        key += [
            f"The probability that {outcome.event}:",
            to_excel(formula, None, "probability"),
            "",
        ]
        key += ["The class:", to_excel(formula, None, "class"), ""]
    return "\n".join([to_excel(formula), "", *key, *cell_key(formula)]).rstrip("\n") + "\n"


def cell_key(formula: Expression) -> Iterator[str]:
    for name, cell in default_cells(formula.sources.values()).items():
        percent = PERCENT in (formula.notation(name) or Notation()).swaps
        yield f"{cell} holds {name!r}{', as a percentage such as 5%' if percent else ''}"


def default_cells(sources: Iterable[str]) -> dict[str, str]:
    return {name: f"{letters(place)}2" for place, name in enumerate(dict.fromkeys(sources))}


def letters(place: int) -> str:
    return (letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


class _Excel(InfixWriter):
    def __init__(self, cells: Mapping[str, ExcelCell]) -> None:
        self._cells = cells

    def write(self, node: Node) -> str:
        text = super().write(node)
        if len(text) >= MAX_LENGTH:
            raise PlainfitError(
                f"This formula is past Excel's limit of {MAX_LENGTH:,} characters; "
                "export a smaller one."
            )
        return text

    def number(self, value: float) -> str:
        return number_text(value).upper()

    def leaf(self, node: Variable | Equals | Missing | Lookup) -> str:
        return self._cells[node.name].write(node)

    def call(self, op: str, args: tuple[Node, ...]) -> str:
        if op == "**":
            return self._power(*args)
        if op in LOGIC:
            return self.write(as_if(Call(op, args)))
        parts = [self.write(arg) for arg in args]
        if op == "if":
            return f"IF({','.join(parts)})"
        if op == "between":
            return f"IF(AND({parts[0]}<{parts[1]},{parts[1]}<={parts[2]}),1,0)"
        if op in COMPARISONS:
            return f"IF({parts[0]}{'=' if op == '==' else op}{parts[1]},1,0)"
        return f"{SPELLINGS[op].excel}({','.join(parts)})"

    def _power(self, base: Node, exponent: Node) -> str:
        # A function and not ^, because a spreadsheet reads -a^2 as (-a)^2.
        a, b = self.operand(base, ATOM), self.operand(exponent, ATOM)
        power = f"POWER({a},{b})"
        if is_small_power(exponent):
            return power
        # Spreadsheets take odd roots of negative numbers, and Excel refuses 0^0.
        if isinstance(exponent, Number) and exponent.value % 1:
            return f"IF({a}<0,NA(),{power})"
        return f"IF(AND({a}<0,{b}<>INT({b})),NA(),IF(AND({a}=0,{b}=0),1,{power}))"
