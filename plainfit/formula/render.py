"""Formulas as text that parses back to the same tree."""

import keyword
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from plainfit.formula.conditionals import branches
from plainfit.formula.operators import COMPARISONS, LAZY
from plainfit.formula.tree import (
    Call,
    Equals,
    Lookup,
    Missing,
    Node,
    Number,
    Variable,
    is_equality,
    is_membership,
    variables,
)

SUM, PRODUCT, SIGN, POWER, ATOM = range(5)
_BINDING = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "neg": SIGN, "**": POWER}
_IF, _OR, _AND, _NOT, _TEST = range(5)


class Clauses(NamedTuple):
    """Writes conditions and conditionals with the fewest brackets, in text or in LaTeX."""

    value: Callable[[Node], str]
    level: Callable[[str], str]
    word: Callable[[str], str]  # with the spaces round it
    brackets: Callable[[str, Node], str]

    def write(self, node: Node, least: int = _IF) -> str:
        own, text = self._bare(node)
        return text if own >= least else self.brackets(text, node)

    def _bare(self, node: Node) -> tuple[int, str]:
        word = self.word
        match node:
            case Call("if", (condition, value, other)):
                first, test = self.write(value, _OR), self.write(condition, _OR)
                return _IF, first + word(" if ") + test + word(" else ") + self.write(other)
            case Call("not", (arg,)) if is_equality(arg):
                return _TEST, self._equality(arg, " != ", " not in ")
            case Call("not", (arg,)):
                return _NOT, word("not ") + self.write(arg, _NOT)
            case _ if is_equality(node):
                return _TEST, self._equality(node, " == ", " in ")
            case Call("and" | "or" as op, args):
                own = _AND if op == "and" else _OR
                return own, word(f" {op} ").join(self.write(arg, own + 1) for arg in args)
            case Call("between", args):
                low, middle, high = map(self.value, args)
                return _TEST, low + word(" < ") + middle + word(" <= ") + high
            case Call(op, args) if op in COMPARISONS:
                return _TEST, word(f" {op} ").join(map(self.value, args))
        return _TEST, self.value(node)

    def _equality(self, node: Node, one: str, several: str) -> str:
        def right(test: Node) -> str:
            if isinstance(test, Equals):
                return self.level(test.level)
            assert isinstance(test, Call)
            return self.value(test.args[1])

        if isinstance(node, Call) and node.op == "==":
            return self.value(node.args[0]) + self.word(one) + right(node)
        name = self.value(Variable(variables(node)[0]))
        if isinstance(node, Call) and is_membership(node):
            return f"{name}{self.word(several)}({self.word(', ').join(map(right, node.args))})"
        return name + self.word(one) + right(node)


def is_clause(node: Node) -> bool:
    """Whether it stands in brackets when it is part of a sum or a product."""
    return isinstance(node, Equals) or getattr(node, "op", "") in (*COMPARISONS, *LAZY)


def render(node: Node) -> str:
    return _CLAUSES.write(node) if branches(node) else render_operand(node)


def render_operand(node: Node) -> str:
    """With a conditional in brackets, as it must be inside a sum or a product."""
    match node:
        case Number(value):
            return number_text(value)
        case Variable(name):
            return name_text(name)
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
            after = render_operand(right)
            if binding(right) <= own or after.startswith("-"):
                after = f"({after})"
            sign = f" {op} " if own == SUM else op
            return _bracket(left, binding(left) < own) + sign + after
        case Call(op, args) if not is_clause(node):
            return f"{op}({', '.join(map(render_operand, args))})"
    return f"({_CLAUSES.write(node)})"


_CLAUSES = Clauses(render_operand, repr, str, lambda text, _: f"({text})")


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
    return f"({render_operand(node)})" if needed else render_operand(node)
