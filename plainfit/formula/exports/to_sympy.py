"""A formula as a SymPy expression, and as a script that builds it."""

import builtins
import cmath
import inspect
import json
import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import sympy

from plainfit.errors import PlainfitError
from plainfit.formula import cells
from plainfit.formula.exports import sympy_functions
from plainfit.formula.exports.classes import sympy_lines
from plainfit.formula.exports.infix import identifiers
from plainfit.formula.exports.multiclass import class_weights, names_of, together
from plainfit.formula.exports.sympy_functions import (
    Level,
    date_part,
    equals,
    fill,
    lookup,
    missing,
    written,
)
from plainfit.formula.exports.to_python import cell_functions
from plainfit.formula.expression import Expression
from plainfit.formula.inputs import Column
from plainfit.formula.notation import FRACTION, Notation
from plainfit.formula.operators import LOGIC, SPELLINGS
from plainfit.formula.tree import Call, Equals, Lookup, Missing, Node, Number, Variable

_OF_CLASSES = {"classes", "probability", "probabilities", "class_index", "risks", "totals"}
_OF_CLASSES |= {"weights"}
_EXACT = 1000  # Exact powers of larger numbers take too long.


def _compare(a: Any, relation: str, b: Any) -> Any:
    if not (a.has(sympy.Piecewise) or b.has(sympy.Piecewise)):
        return sympy.Piecewise((1, sympy.Rel(a, b, relation)), (0, True))
    # SymPy folds a Piecewise inside a condition wrongly, so this goes by the sign instead.
    sign = sympy.sign(a - b, evaluate=False)
    above, below = (sign**2 + sign) / 2, (sign**2 - sign) / 2
    return {">": above, "<": below, ">=": 1 - below, "<=": 1 - above, "==": 1 - sign**2}[relation]


def _holds(flag: Any) -> Any:
    """The condition that it is not 0. None if that would have a Piecewise inside."""
    if isinstance(flag, sympy.Piecewise) and [value for value, _ in flag.args] == [1, 0]:
        return flag.args[0].cond
    return None if flag.has(sympy.Piecewise) else sympy.Ne(flag, 0)


def _if(flag: Any, first: Any, second: Any) -> Any:
    if (condition := _holds(flag)) is not None:
        return sympy.Piecewise((first, condition), (second, True))
    fails = _compare(flag, "==", sympy.Integer(0))
    return (1 - fails) * first + fails * second


def _logic(join: Any, *flags: Any) -> Any:
    if None not in (conditions := list(map(_holds, flags))):
        return sympy.Piecewise((1, join(*conditions)), (0, True))
    fails = [_compare(flag, "==", sympy.Integer(0)) for flag in flags]
    if join is sympy.And:
        return sympy.Mul(*(1 - each for each in fails))
    return 1 - sympy.Mul(*fails) if join is sympy.Or else fails[0]


_CALLS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "neg": operator.neg,
    **{name: getattr(sympy, spelling.sympy) for name, spelling in SPELLINGS.items()},
    "abs": lambda a: sympy.Abs(a, evaluate=False),  # It would split a into re(a) and im(a).
    "if": _if,
    **{op: partial(_logic, getattr(sympy, op.title())) for op in LOGIC},
    "clip": lambda a, low, high: sympy.Min(sympy.Max(a, low), high),
    "between": lambda low, a, high: _compare(low, "<", a) * _compare(a, "<=", high),
}


def to_sympy(formula: Expression) -> Any:
    """Each column is the plain Symbol of its name, whatever that name is."""
    return _expression(formula, {name: name for name in formula.sources.values()})


def to_sympy_script(*formulas: Expression) -> str:
    """Python source that defines `expression` and `symbols`, without needing Plainfit.

    With one formula for each class, it defines `probabilities`, `classes` and `weights`.
    """
    reserved = {*dir(sympy), *dir(sympy_functions), *dir(builtins), "expression", "symbols"}
    reserved |= _OF_CLASSES if formulas[0].outcome else set()
    names = identifiers(dict.fromkeys(together(formulas).sources.values()), reserved)
    expressions = [_expression(formula, names) for formula in formulas]
    reads_cells = any(each.has(fill, missing, equals, lookup, date_part) for each in expressions)
    lines = [
        *([_own_functions(), ""] if reads_cells else []),
        "from sympy import *\n",
        *(f"{local} = Symbol({name!r})" for name, local in names.items()),
        f"symbols = [{', '.join(names.values())}]",
    ]
    parts = [
        f"expression = S({sympy.sstr(each, full_prec=False, sympy_integers=True)})\n"
        + (sympy_lines(formula.outcome) if formula.outcome else "")
        for formula, each in zip(formulas, expressions, strict=True)
    ]
    if not parts[1:]:
        return "\n".join([*lines, *parts])
    lines += ["probabilities = []\n", *(f"{p}probabilities.append(probability)\n" for p in parts)]
    lines += [
        f"classes = {tuple(names_of(formulas))!r}",
        "# The largest probability times weight gives the class.",
        f"weights = {class_weights(formulas) or [1] * len(formulas)!r}",
        "probabilities = [each / Add(*probabilities) for each in probabilities]",
        "del expression, probability, class_index\n",
    ]
    return "\n".join(lines)


def _own_functions() -> str:
    functions = cell_functions(cells.missing, cells.text, cells.number, cells.date_part)
    copy = ["", "def _cells():", "    import math\n", *functions]
    copy += ['    return type("cells", (), locals())\n\n', "cells = _cells()"]
    source = inspect.getsource(sympy_functions)
    return source.replace("from plainfit.formula import cells", "\n".join(copy))


def _expression(formula: Expression, names: Mapping[str, str]) -> Any:
    sources = formula.sources

    def build(node: Node) -> Any:
        if isinstance(node, Number):
            return _number(node.value)
        if not isinstance(node, Call):
            symbol = sympy.Symbol(names[sources[node.name]])
            return _leaf(node, symbol, formula.columns.get(node.name, Column()))
        args = list(map(build, node.args))
        call = _CALLS.get(node.op)
        return _tamed(call(*args) if call else _compare(args[0], node.op, args[1]))

    try:
        return build(formula.tree).xreplace({sympy.zoo: sympy.nan})
    except (TypeError, ValueError, OverflowError):  # SymPy refuses to compare what is not real.
        raise PlainfitError(
            "Part of this formula is undefined on every row; correct it before exporting."
        ) from None


def _leaf(leaf: Variable | Equals | Missing | Lookup, cell: Any, seen: Column) -> Any:
    notation = seen.notation or Notation()
    numeric = notation.kind in ("number", "truth")
    if any(notation.gaps) or (numeric and notation.swaps not in ((), (FRACTION,))):
        how = [notation.gaps, notation.swaps if numeric else None]
        cell = written(cell, Level(json.dumps(how, ensure_ascii=False)))
    if notation.kind == "date":
        cell = date_part(
            cell, *map(Level, filter(None, (notation.part, notation.order, notation.origin)))
        )
    if isinstance(leaf, Missing):
        return missing(cell)
    if isinstance(leaf, Variable):
        return cell if seen.fill is None else fill(cell, _number(seen.fill))
    named = leaf.places if isinstance(leaf, Lookup) else [leaf.level]
    padded = [1] if any(level != level.strip() for level in (*seen.levels, *named)) else []
    if isinstance(leaf, Lookup):
        values = leaf.values
        table = {text: values[at] for text, at in notation.spelt(leaf.places).items()}
        return lookup(
            cell, Level(json.dumps(table, ensure_ascii=False)), _number(leaf.other), *padded
        )
    # A float that is whole is compared without its point.
    spellings = (s for s in notation.spellings(leaf.level) if s == leaf.level or s[-2:] != ".0")
    return sympy.Add(*(equals(cell, Level(text), *padded) for text in spellings))


def _tamed(step: Any) -> Any:
    """SymPy has no largest number, so a tower of powers would never finish."""
    large = {n: sympy.Float(n) for n in step.atoms(sympy.Rational) if max(abs(n.p), n.q) >= _EXACT}
    step = step.xreplace(large)
    if step.is_number and step.is_finite and cmath.isinf(complex(step)):
        raise OverflowError
    return step


def _number(value: float) -> Any:
    whole = value % 1 == 0 and abs(value) < _EXACT
    return sympy.Integer(int(value)) if whole else sympy.Float(repr(float(value)))
