"""The one table of operators, and the names by which people choose among them.

Parsing, printing, evaluation, the exports, the taste's features and the search's kernel are all
made from it. The kernel compiles values, slopes and ranges, so these may use only NumPy.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit.errors import PlainfitError
from plainfit.formula.exponents import exponent_value
from plainfit.formula.tree import Call, Node, Number, as_min_max, is_limit

Floats = NDArray[np.float64]
Range = tuple[float, float]


class Domain(IntEnum):
    """What an operator asks of its last argument."""

    ANY = 0
    POSITIVE = 1
    NOT_NEGATIVE = 2
    NOT_ZERO = 3


class Spelling(NamedTuple):
    """A function's name in each language."""

    python: str
    excel: str
    sql: str
    sympy: str
    latex: str  # a command that takes brackets, or a template in which # is the argument


class Odds(NamedTuple):
    """How often the search draws an operator, beside the others."""

    bend: float = 0.0  # to apply to one tree, with a number as any other argument
    join: float = 0.0  # to join two trees


@dataclass(frozen=True)
class Operator:
    arity: int
    apply: Callable[..., Floats]
    # The derivative by each argument, given the result and the arguments. None where it is flat.
    slopes: Callable[..., tuple[Any, ...]] | None = None
    # The least and greatest result, given those of each argument in turn, within the domain.
    range: Callable[..., Range] | None = None
    odds: Odds | None = None  # None if the search does not write it.
    noun: str = ""
    spelling: Spelling | None = None  # Only functions have one.
    domain: Domain = Domain.ANY

    @property
    @np.errstate(all="ignore")
    def hides_infinity(self) -> bool:
        """Whether an infinite argument can give a finite result."""
        grid = np.meshgrid(*[[-np.inf, 1.0, np.inf]] * self.arity)
        return bool(np.isfinite(self.apply(*grid))[np.isinf(grid).any(axis=0)].any())


def _product_range(a: float, b: float, c: float, d: float) -> Range:
    return min(a * c, a * d, b * c, b * d), max(a * c, a * d, b * c, b * d)


def _quotient_range(a: float, b: float, c: float, d: float) -> Range:
    return min(a / c, a / d, b / c, b / d), max(a / c, a / d, b / c, b / d)


def _power_range(a: float, b: float, c: float, d: float) -> Range:
    """Of a positive base."""
    # By the routine that gives the values, since `**` may differ from it in the last bit.
    corners = np.power(a, c), np.power(a, d), np.power(b, c), np.power(b, d)
    return min(corners), max(corners)


def _truth(a: Floats) -> Floats:
    return np.asarray(np.sign(np.abs(a)))


def _either(settles: float) -> Callable[..., Floats]:
    """As in Python, the arguments after one that settles the matter do not count."""
    return lambda *args: reduce(lambda a, b: np.where(a == 1 - settles, b, a), map(_truth, args))


# fmt: off
OPERATORS = {
    "+": Operator(
        2, np.add, lambda y, a, b: (1.0, 1.0), lambda a, b, c, d: (a + c, b + d), Odds(2, 2),
    ),
    "-": Operator(
        2, np.subtract, lambda y, a, b: (1.0, -1.0), lambda a, b, c, d: (a - d, b - c), Odds(0, 2),
    ),
    "*": Operator(
        2, np.multiply, lambda y, a, b: (b, a), _product_range, Odds(0, 8), "product of variables",
    ),
    "/": Operator(
        2, np.divide, lambda y, a, b: (1 / b, -y / b), _quotient_range, Odds(1.5, 6), "division",
        domain=Domain.NOT_ZERO,
    ),
    "**": Operator(
        2, np.power, lambda y, a, b: (b * y / (a + (a == 0)), y * np.log(np.abs(a))),
        _power_range, Odds(0.7), "fitted power",
    ),
    "neg": Operator(1, np.negative, lambda y, a: (-1.0,)),
    "sqrt": Operator(
        1, np.sqrt, lambda y, a: (0.5 / y,), lambda a, b: (np.sqrt(a), np.sqrt(b)), Odds(1.5),
        "square root", Spelling("math.sqrt", "SQRT", "SQRT", "sqrt", r"\sqrt{#}"),
        Domain.NOT_NEGATIVE,
    ),
    "log": Operator(
        1, np.log, lambda y, a: (1 / a,), lambda a, b: (np.log(a), np.log(b)), Odds(1.5),
        "logarithm", Spelling("math.log", "LN", "LN", "log", r"\log"), Domain.POSITIVE,
    ),
    "exp": Operator(
        1, np.exp, lambda y, a: (y,),
        lambda a, b: (np.exp(max(a, -300.0)), np.exp(min(b, 300.0))), Odds(1.5),
        "exponential", Spelling("math.exp", "EXP", "EXP", "exp", r"\exp"),
    ),
    "abs": Operator(
        1, np.abs, lambda y, a: (np.sign(a),), lambda a, b: (max(a, -b, 0.0), max(-a, b)), Odds(1),
        "absolute value", Spelling("abs", "ABS", "ABS", "Abs", r"\left|#\right|"),
    ),
    "sin": Operator(
        1, np.sin, lambda y, a: (np.cos(a),), lambda a, b: (-1.0, 1.0), Odds(1.5),
        "sine", Spelling("math.sin", "SIN", "SIN", "sin", r"\sin"),
    ),
    "cos": Operator(
        1, np.cos, lambda y, a: (-np.sin(a),), lambda a, b: (-1.0, 1.0), Odds(1.5),
        "cosine", Spelling("math.cos", "COS", "COS", "cos", r"\cos"),
    ),
    "tanh": Operator(
        1, np.tanh, lambda y, a: (1 - y * y,), lambda a, b: (np.tanh(a), np.tanh(b)), Odds(1),
        "tanh", Spelling("math.tanh", "TANH", "TANH", "tanh", r"\tanh"),
    ),
    "max": Operator(
        2, np.maximum, lambda y, a, b: (a >= b, b >= a), lambda a, b, c, d: (max(a, c), max(b, d)),
        Odds(1.5, 0.7), "maximum", Spelling("max", "MAX", "GREATEST", "Max", r"\max"),
    ),
    "min": Operator(
        2, np.minimum, lambda y, a, b: (a <= b, b <= a), lambda a, b, c, d: (min(a, c), min(b, d)),
        Odds(1.5, 0.7), "minimum", Spelling("min", "MIN", "LEAST", "Min", r"\min"),
    ),
    ">": Operator(2, np.greater, None, lambda a, b, c, d: (0.0, 1.0), Odds(2, 0.3), "threshold"),
    ">=": Operator(2, np.greater_equal),
    "<": Operator(2, np.less),
    "<=": Operator(2, np.less_equal),
    "==": Operator(2, np.equal),
    "between": Operator(3, lambda low, a, high: (low < a) & (a <= high)),
    "clip": Operator(
        3, lambda a, low, high: np.minimum(np.maximum(a, low), high),
        lambda y, a, low, high: (y == a, (a < low) & (low < high), (y == high) & (y != a)),
    ),
    # These give NaN only if an argument that counts is NaN. `and` and `or` take two or more.
    "if": Operator(
        3, lambda c, a, b: np.where(np.isnan(c), np.nan, np.where(c, a, b)),
        lambda y, c, a, b: (0.0, c != 0, c == 0),
    ),
    "and": Operator(2, _either(0)),
    "or": Operator(2, _either(1)),
    "not": Operator(1, lambda a: 1 - _truth(a)),
}
# fmt: on
SPELLINGS = {name: op.spelling for name, op in OPERATORS.items() if op.spelling}
FUNCTIONS = tuple(SPELLINGS)
COMPARISONS = (">", ">=", "<", "<=", "==", "between")
LOGIC = ("and", "or", "not")
LAZY = ("if", *LOGIC)
ARITHMETIC = frozenset("+-*/")
POWERS = {2.0: "square", 3.0: "cube"}

OPERATOR_NAMES = ("+", "-", "*", "/", "square", "cube", "power", *FUNCTIONS, ">")
DEFAULT_OPERATORS = (*"+-*/", "square", "cube", "power", "sqrt", "log", "exp", "max", "min", ">")


def check_operators(names: Iterable[str] | str) -> tuple[str, ...]:
    """The chosen operators in their standard order. One string may list them all."""
    chosen = names.replace(",", " ").split() if isinstance(names, str) else list(names)
    known = " ".join(OPERATOR_NAMES)
    for name in chosen:
        if name not in OPERATOR_NAMES:
            raise PlainfitError(f"There is no operator {name!r}; choose among {known}.")
    if not chosen:
        raise PlainfitError(f"Choose at least one operator among {known}.")
    return tuple(name for name in OPERATOR_NAMES if name in chosen)


def operation(node: Call) -> tuple[str, tuple[Node, ...]]:
    """The operator's public name, and its operands. The 3 of a cube is part of the operator."""
    if node.op == "clip":
        return operation(as_min_max(node))
    if node.op in COMPARISONS or node.op in LAZY:
        return ">", node.args
    if node.op != "**":
        return "-" if node.op == "neg" else node.op, node.args
    exponent = node.args[1].value if isinstance(node.args[1], Number) else np.nan
    if exponent in POWERS:
        return POWERS[exponent], node.args[:1]
    if exponent % 1 != 0 or exponent < 2:
        return "power", node.args
    # A higher whole power is named after the nearer of the two that combine into it.
    return "cube" if exponent % 3 == 0 else "square", node.args


def operator_names(tree: Node) -> frozenset[str]:
    """The operators that a tree shows: not a column's limits, nor the bar in a**(1/3)."""
    if not isinstance(tree, Call) or is_limit(tree):
        return frozenset()
    if tree.op == "clip":
        tree = as_min_max(tree)
    fixed = tree.op == "**" and exponent_value(tree.args[1]) is not None
    inner = map(operator_names, tree.args[:1] if fixed else tree.args)
    return frozenset([operation(tree)[0]]).union(*inner)
