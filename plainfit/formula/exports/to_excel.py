"""A formula as a spreadsheet formula."""

import re
from collections.abc import Mapping

from plainfit.errors import PlainfitError
from plainfit.formula.exports.infix import InfixWriter, is_small_power
from plainfit.formula.expression import Expression
from plainfit.formula.operators import COMPARISONS, SPELLINGS
from plainfit.formula.render import ATOM, number_text
from plainfit.formula.tree import Equals, Missing, Node, Number, Variable

MAX_LENGTH = 8192  # Excel's own limit.
_REFERENCE = re.compile(r"(?:(?:\w+|'(?:[^']|'')+')!)?\$?[A-Za-z]{1,3}\$?[1-9][0-9]*")


def to_excel(formula: Expression, cells: Mapping[str, str] | None = None) -> str:
    """`cells` says where each variable is: by default A2, B2 and so on, in the formula's order."""
    cells = _default_cells(formula) if cells is None else cells
    for name in formula.variables:
        if not _REFERENCE.fullmatch(str(cells.get(name, ""))):
            raise PlainfitError(f"Give {name!r} a cell such as 'B2' in cells.")
    return "=" + _Excel(cells, formula.fills).write(formula.tree)


def to_excel_note(formula: Expression) -> str:
    """The formula on the first line, and below it the cells that it reads."""
    key = [f"{cell} holds {name!r}" for name, cell in _default_cells(formula).items()]
    return "\n".join([to_excel(formula), "", *key]).rstrip("\n") + "\n"


def _default_cells(formula: Expression) -> dict[str, str]:
    return {name: f"{_letters(place)}2" for place, name in enumerate(formula.variables)}


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


class _Excel(InfixWriter):
    def __init__(self, cells: Mapping[str, str], fills: dict[str, float]) -> None:
        self._cells, self._fills = cells, fills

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

    def leaf(self, node: Variable | Equals | Missing) -> str:
        cell = self._cells[node.name]
        if isinstance(node, Missing):
            return f'IF({cell}="",1,0)'
        if isinstance(node, Equals):  # The = sign would ignore case.
            return f"IF(EXACT({cell},{_string(node.level)}),1,0)"
        fill = self.number(self._fills[node.name]) if node.name in self._fills else "NA()"
        # A blank would count as 0. Adding 0 makes text an error, which MAX would else skip.
        return f'IF({cell}="",{fill},{cell}+0)'

    def call(self, op: str, args: tuple[Node, ...]) -> str:
        if op == "**":
            return self._power(*args)
        parts = [self.write(arg) for arg in args]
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


def _string(text: str) -> str:
    # Excel allows 255 UTF-16 units between quotes, and a pasted line break would end the cell.
    pieces = re.findall(r"[\x00-\x1f]|[^\x00-\x1f]{1,120}", text)
    quoted = (f"CHAR({ord(p)})" if p < " " else '"' + p.replace('"', '""') + '"' for p in pieces)
    return "&".join(quoted) or '""'
