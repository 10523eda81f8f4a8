"""A formula as a SymPy expression, and as a script that builds it."""

import builtins
import inspect
import operator
from collections.abc import Callable, Mapping
from typing import Any

import sympy

from plainfit.errors import PlainfitError
from plainfit.formula.exports import sympy_functions
from plainfit.formula.exports.infix import identifiers
from plainfit.formula.exports.sympy_functions import Level, equals, fill, missing
from plainfit.formula.formula import Formula
from plainfit.formula.tree import Equals, Missing, Node, Number, Variable


def _flag(condition: Any) -> Any:
    return sympy.Piecewise((1, condition), (0, True))


_CALLS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "neg": operator.neg,
    "sqrt": sympy.sqrt,
    "log": sympy.log,
    "exp": sympy.exp,
    "abs": lambda a: sympy.Abs(a, evaluate=False),  # It would split a into re(a) and im(a).
    "sin": sympy.sin,
    "cos": sympy.cos,
    "tanh": sympy.tanh,
    "max": sympy.Max,
    "min": sympy.Min,
    ">": lambda a, b: _flag(a > b),
    ">=": lambda a, b: _flag(a >= b),
    "<": lambda a, b: _flag(a < b),
    "<=": lambda a, b: _flag(a <= b),
    "==": lambda a, b: _flag(sympy.Eq(a, b)),
    "between": lambda low, a, high: _flag((low < a) & (a <= high)),
}


def to_sympy(formula: Formula) -> Any:
    """Each variable is the plain Symbol of its column's name, whatever that name is."""
    return _expression(formula, {name: name for name in formula.variables})


def to_sympy_script(formula: Formula) -> str:
    """Python source that defines `expression` and `symbols`, without needing Plainfit."""
    reserved = {*dir(sympy), *dir(sympy_functions), "expression", "symbols"}
    names = identifiers(formula.variables, reserved | set(dir(builtins)))
    expression = _expression(formula, names)
    lines = [
        *([inspect.getsource(sympy_functions), ""] if _is_extended(expression) else []),
        "from sympy import *\n",
        *(f"{local} = Symbol({name!r})" for name, local in names.items()),
        f"symbols = [{', '.join(names.values())}]",
        f"expression = S({sympy.sstr(expression, full_prec=False, sympy_integers=True)})\n",
    ]
    return "\n".join(lines)


def _is_extended(expression: Any) -> bool:
    return bool(expression.has(fill, missing, equals))


def _expression(formula: Formula, names: Mapping[str, str]) -> Any:
    fills = formula.fills

    def build(node: Node) -> Any:
        match node:
            case Number(value):
                return _number(value)
            case Variable(name):
                symbol = sympy.Symbol(names[name])
                return fill(symbol, _number(fills[name])) if name in fills else symbol
            case Equals(name, level):
                return equals(sympy.Symbol(names[name]), Level(level))
            case Missing(name):
                return missing(sympy.Symbol(names[name]))
        return _CALLS[node.op](*map(build, node.args))

    try:
        return build(formula.tree)
    except (TypeError, ValueError, OverflowError):  # SymPy refuses to compare what is not real.
        raise PlainfitError(
            "Part of this formula is undefined on every row; correct it before exporting."
        ) from None


def _number(value: float) -> Any:
    whole = value % 1 == 0 and abs(value) < 1000  # Larger exact powers take too long.
    return sympy.Integer(int(value)) if whole else sympy.Float(repr(float(value)))
