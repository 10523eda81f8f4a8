"""A call as a reader sees it: one named operator and its operands."""

import math

from plainfit.formula.operators import COMPARISONS
from plainfit.formula.tree import Call, Node, Number

ARITHMETIC = frozenset("+-*/")
POWERS = {2.0: "square", 3.0: "cube"}
_NAMES = dict.fromkeys(COMPARISONS, ">") | {"neg": "-"}


def operation(node: Call) -> tuple[str, tuple[Node, ...]]:
    """The operator's public name, and its operands. The 3 of a cube is part of the operator."""
    if node.op != "**":
        return _NAMES.get(node.op, node.op), node.args
    exponent = node.args[1].value if isinstance(node.args[1], Number) else math.nan
    if exponent in POWERS:
        return POWERS[exponent], node.args[:1]
    return "cube" if exponent % 3 == 0 else "square", node.args  # as Formula.operators names it
