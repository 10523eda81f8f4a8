"""A formula as an SQL expression."""

import sys

from plainfit.errors import PlainfitError
from plainfit.formula.exports.infix import InfixWriter, is_small_power
from plainfit.formula.expression import Expression
from plainfit.formula.operators import COMPARISONS, OPERATORS, SPELLINGS, Domain
from plainfit.formula.tree import Call, Equals, Missing, Node, Number, Variable

MAX_LENGTH = 500_000
_DOMAINS = {Domain.POSITIVE: ">", Domain.NOT_NEGATIVE: ">="}


def to_sql(formula: Expression) -> str:
    """An expression for a SELECT list. It is NULL where the formula is undefined."""
    return _Sql(formula.fills).finite(formula.tree)


class _Sql(InfixWriter):
    def __init__(self, fills: dict[str, float]) -> None:
        self._fills = fills

    def write(self, node: Node) -> str:
        text = super().write(node)
        if len(text) > MAX_LENGTH:  # CASE repeats its arguments, so nesting multiplies them.
            raise PlainfitError("This formula nests too deeply for SQL; export a smaller one.")
        return text

    def number(self, value: float) -> str:
        return repr(float(value) + 0.0)  # Always with a point or exponent: 1/2 is 0 in SQL.

    def leaf(self, node: Variable | Equals | Missing) -> str:
        column = _quoted(node.name, '"')
        if isinstance(node, Missing):
            return f"CASE WHEN {column} IS NULL THEN 1.0 ELSE 0.0 END"
        if isinstance(node, Equals):
            level = _quoted(node.level, "'")
            return f"CASE WHEN {column} = {level} THEN 1.0 ELSE 0.0 END"
        value = f"CAST({column} AS DOUBLE PRECISION)"
        if node.name in self._fills:
            return f"COALESCE({value}, {self.number(self._fills[node.name])})"
        return value

    def divisor(self, node: Node) -> str:
        return f"NULLIF({self.finite(node)}, 0.0)"

    def call(self, op: str, args: tuple[Node, ...]) -> str:
        a, *rest = map(self.finite, args)
        if sign := _DOMAINS.get(OPERATORS[op].domain):
            return f"CASE WHEN {a} {sign} 0.0 THEN {SPELLINGS[op].sql}({a}) END"
        if op in ("max", "min"):  # GREATEST is not everywhere, and may skip a NULL.
            (b,), wins = rest, ">" if op == "max" else "<"
            if isinstance(args[1], Number):
                return f"CASE WHEN {b} {wins} {a} THEN {b} ELSE {a} END"
            return f"CASE WHEN {a} {wins} {b} THEN {a} WHEN {b} {wins}= {a} THEN {b} END"
        if op == "between":
            return f"{_flag(f'{a} < {rest[0]}')}*{_flag(f'{rest[0]} <= {rest[1]}')}".join("()")
        if op in COMPARISONS:
            return _flag(f"{a} {'=' if op == '==' else op} {rest[0]}")
        return f"{'POWER' if op == '**' else SPELLINGS[op].sql}({', '.join([a, *rest])})"

    def finite(self, node: Node) -> str:
        text = self.write(node)
        if _may_overflow(node):
            return f"CASE WHEN ABS({text}) <= {sys.float_info.max!r} THEN {text} END"
        return text


def _may_overflow(node: Node) -> bool:
    """Whether an exponential or a free power reaches this value through arithmetic alone."""
    if not isinstance(node, Call):
        return False
    if node.op == "exp" or (node.op == "**" and not is_small_power(node.args[1])):
        return True
    passes_on = node.op in ("+", "-", "*", "/", "**", "neg", "abs", "sqrt", "max", "min")
    return passes_on and any(map(_may_overflow, node.args))


def _flag(condition: str) -> str:
    return f"CASE WHEN {condition} THEN 1.0 WHEN NOT {condition} THEN 0.0 END"


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise PlainfitError(f"SQL cannot hold the NUL character in {text!r}; rename it.")
    return quote + text.replace(quote, quote * 2) + quote
