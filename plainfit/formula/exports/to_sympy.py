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
from plainfit.formula.expression import Expression
from plainfit.formula.operators import SPELLINGS
from plainfit.formula.tree import Equals, Missing, Node, Number, Variable


def _compare(a: Any, relation: str, b: Any) -> Any:
    if not (a.has(sympy.Piecewise) or b.has(sympy.Piecewise)):
        return sympy.Piecewise((1, sympy.Rel(a, b, relation)), (0, True))
    # SymPy folds a Piecewise inside a condition wrongly, so this goes by the sign instead.
    sign = sympy.sign(a - b, evaluate=False)
    above, below = (sign**2 + sign) / 2, (sign**2 - sign) / 2
    return {">": above, "<": below, ">=": 1 - below, "<=": 1 - above, "==": 1 - sign**2}[relation]


_CALLS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "neg": operator.neg,
    **{name: getattr(sympy, spelling.sympy) for name, spelling in SPELLINGS.items()},
    "abs": lambda a: sympy.Abs(a, evaluate=False),  # It would split a into re(a) and im(a).
    "between": lambda low, a, high: _compare(low, "<", a) * _compare(a, "<=", high),
}


def to_sympy(formula: Expression) -> Any:
    """Each variable is the plain Symbol of its column's name, whatever that name is."""
    return _expression(formula, {name: name for name in formula.variables})


def to_sympy_script(formula: Expression) -> str:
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


def _expression(formula: Expression, names: Mapping[str, str]) -> Any:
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
        args = list(map(build, node.args))
        return _CALLS[node.op](*args) if node.op in _CALLS else _compare(args[0], node.op, args[1])

    try:
        return build(formula.tree).xreplace({sympy.zoo: sympy.nan})
    except (TypeError, ValueError, OverflowError):  # SymPy refuses to compare what is not real.
        raise PlainfitError(
            "Part of this formula is undefined on every row; correct it before exporting."
        ) from None


def _number(value: float) -> Any:
    whole = value % 1 == 0 and abs(value) < 1000  # Larger exact powers take too long.
    return sympy.Integer(int(value)) if whole else sympy.Float(repr(float(value)))
