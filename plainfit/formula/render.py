"""Formulas as text that parses back to the same tree."""

import keyword
import unicodedata
from decimal import Decimal

from plainfit.formula.operators import COMPARISONS
from plainfit.formula.tree import Call, Equals, Lookup, Missing, Node, Number, Variable

SUM, PRODUCT, SIGN, POWER, ATOM = range(5)
_BINDING = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "neg": SIGN, "**": POWER}


def render(node: Node) -> str:
    match node:
        case Number(value):
            return number_text(value)
        case Variable(name):
            return name_text(name)
        case Equals(name, level):
            return f"({name_text(name)} == {level!r})"
        case Missing(name):
            return f"missing({name_text(name)})"
        case Lookup(name, table, other):
            entries = (f"{keys if keys[1:] else keys[0]!r}: {number_text(v)}" for keys, v in table)
            return f"lookup({name_text(name)}, {{{', '.join(entries)}}}, {number_text(other)})"
        case Call("neg", (arg,)):
            return "-" + _bracket(arg, binding(arg) < POWER or isinstance(arg, Number))
        case Call("**", (base, exponent)):
            return "**".join(_bracket(arg, binding(arg) < ATOM) for arg in (base, exponent))
        case Call("+" | "-" | "*" | "/" as op, (left, right)):
            own = _BINDING[op]
            after = render(right)
            if binding(right) <= own or after.startswith("-"):
                after = f"({after})"
            sign = f" {op} " if own == SUM else op
            return _bracket(left, binding(left) < own) + sign + after
        case Call("between", (low, middle, high)):
            return f"({render(low)} < {render(middle)} <= {render(high)})"
        case Call(op, (left, right)) if op in COMPARISONS:
            return f"({render(left)} {op} {render(right)})"
    return f"{node.op}({', '.join(map(render, node.args))})"


def binding(node: Node) -> int:
    """How tightly a node's text holds together, from SUM to ATOM."""
    if isinstance(node, Call):
        return _BINDING.get(node.op, ATOM)
    return SIGN if isinstance(node, Number) and node.value < 0 else ATOM


def number_text(value: float) -> str:
    """The shortest digits that give the same float, with an exponent only for many zeros."""
    exact = Decimal(repr(float(value) + 0.0)).normalize()
    if -5 < exact.adjusted() < 7:
        return f"{exact:f}"
    return f"{exact:e}".replace("e+", "e")


def name_text(name: str) -> str:
    """The name, in back ticks unless Python would read it as that same name."""
    plain = name.isidentifier() and not keyword.iskeyword(name)
    if plain and unicodedata.is_normalized("NFKC", name):
        return name
    return "`" + name.replace("`", "``") + "`"


def _bracket(node: Node, needed: bool) -> str:
    return f"({render(node)})" if needed else render(node)
