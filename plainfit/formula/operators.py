"""What each operator computes, and the names by which people choose operators."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plainfit.errors import PlainfitError
from plainfit.formula.tree import Call, Node, Number, walk

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Operator:
    arity: int
    apply: Callable[..., Floats]
    # The derivative by each argument, given the result and the arguments. None where it is flat.
    slopes: Callable[..., tuple[Floats | float, ...]] | None = None


OPERATORS = {
    "+": Operator(2, np.add, lambda y, a, b: (1.0, 1.0)),
    "-": Operator(2, np.subtract, lambda y, a, b: (1.0, -1.0)),
    "*": Operator(2, np.multiply, lambda y, a, b: (b, a)),
    "/": Operator(2, np.divide, lambda y, a, b: (1 / b, -y / b)),
    "**": Operator(2, np.power, lambda y, a, b: (b * a ** (b - 1), y * np.log(np.abs(a)))),
    "neg": Operator(1, np.negative, lambda y, a: (-1.0,)),
    "sqrt": Operator(1, np.sqrt, lambda y, a: (0.5 / y,)),
    "log": Operator(1, np.log, lambda y, a: (1 / a,)),
    "exp": Operator(1, np.exp, lambda y, a: (y,)),
    "abs": Operator(1, np.abs, lambda y, a: (np.sign(a),)),
    "sin": Operator(1, np.sin, lambda y, a: (np.cos(a),)),
    "cos": Operator(1, np.cos, lambda y, a: (-np.sin(a),)),
    "tanh": Operator(1, np.tanh, lambda y, a: (1 - y * y,)),
    "max": Operator(2, np.maximum, lambda y, a, b: (a >= b, a < b)),
    "min": Operator(2, np.minimum, lambda y, a, b: (a <= b, a > b)),
    ">": Operator(2, np.greater),
    ">=": Operator(2, np.greater_equal),
    "<": Operator(2, np.less),
    "<=": Operator(2, np.less_equal),
    "==": Operator(2, np.equal),
    "between": Operator(3, lambda low, a, high: (low < a) & (a <= high)),
}
FUNCTIONS = ("sqrt", "log", "exp", "abs", "sin", "cos", "tanh", "max", "min")
COMPARISONS = (">", ">=", "<", "<=", "==", "between")

OPERATOR_NAMES = ("+", "-", "*", "/", "square", "cube", *FUNCTIONS, ">")
DEFAULT_OPERATORS = ("+", "-", "*", "/", "square", "cube", "sqrt", "log", "exp", "max", "min")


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


def operator_names(tree: Node) -> frozenset[str]:
    """The names of the operators that a tree shows."""
    return frozenset(_name(node) for node in walk(tree) if isinstance(node, Call))


def _name(node: Call) -> str:
    if node.op == "**":
        exponent = node.args[1]
        # Any other power is named after the nearer of the two that can be chosen.
        return "cube" if isinstance(exponent, Number) and exponent.value % 3 == 0 else "square"
    if node.op in COMPARISONS:
        return ">"
    return "-" if node.op == "neg" else node.op
