"""The fixed, published model of readability that ML-PIE (Nadizar et al., 2024) uses."""

from plainfit.formula.formula import Formula
from plainfit.formula.operators import ARITHMETIC, operation
from plainfit.formula.tree import Call


def phi(formula: Formula) -> float:
    """Higher is more readable. A square or a cube is one node with one child."""
    nodes = operations = non_arithmetic = nesting = 0
    stack = [(formula.tree, 0)]
    while stack:
        node, above = stack.pop()
        nodes, nesting = nodes + 1, max(nesting, above)
        if isinstance(node, Call):
            name, operands = operation(node)
            hard = name not in ARITHMETIC
            operations, non_arithmetic = operations + 1, non_arithmetic + hard
            stack += [(operand, above + hard) for operand in operands]
    return 79.1 - 0.2 * nodes - 0.5 * operations - 3.4 * non_arithmetic - 4.5 * nesting
