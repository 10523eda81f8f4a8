"""A formula as a sum of weighted products: writing one, and taking one apart."""

from collections.abc import Iterator, Sequence
from functools import reduce

from plainfit.formula.tree import Call, Node, Number, call


def joined(op: str, nodes: Sequence[Node]) -> Node:
    """From the left, as in `(a + b) + c`."""
    return reduce(lambda left, right: call(op, left, right), nodes)


def write_sum(terms: Sequence[tuple[float, Sequence[Node]]], intercept: float) -> Node:
    """Weighted products in the order given, and then the intercept. Weights of 0 and 1 vanish."""
    tree: Node | None = None
    for weight, factors in [*terms, (intercept, [])]:
        if weight:
            shown = weight if tree is None else abs(weight)
            parts: Sequence[Node] = [Number(shown), *factors]
            if abs(shown) == 1 and factors:
                parts = factors if shown > 0 else [call("neg", factors[0]), *factors[1:]]
            product = joined("*", parts)
            tree = product if tree is None else call("+" if weight > 0 else "-", tree, product)
    return tree or Number(0.0)


def addends(node: Node, sign: float = 1.0) -> Iterator[tuple[Node, float]]:
    """Each as it is written, with the sign that stands before it."""
    if isinstance(node, Call) and node.op in ("+", "-"):
        yield from addends(node.args[0], sign)
        yield from addends(node.args[1], sign if node.op == "+" else -sign)
    else:
        yield node, sign


def read_sum(node: Node, weight: float = 1.0) -> Iterator[tuple[float, list[Node]]]:
    """Each addend's weight and its other factors, of which an intercept has none."""
    return (_product(addend, sign) for addend, sign in addends(node, weight))


def uncut(tree: Node) -> Node:
    """Without a constant floor or ceiling round the whole."""
    match tree:
        case Call("max" | "min", (Call() as inner, Number())):
            return uncut(inner)
    return tree


def _product(node: Node, weight: float) -> tuple[float, list[Node]]:
    match node:
        case Number(value):
            return weight * value, []
        case Call("neg", (inner,)):
            return _product(inner, -weight)
        case Call("*", (left, right)):
            weight, first = _product(left, weight)
            weight, second = _product(right, weight)
            return weight, first + second
    return weight, [node]
