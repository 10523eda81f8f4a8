"""Merges a peer's constants further than `simplify` does, so that its sizes are counted fairly.

Operon weights every variable, and so prints `2*sqrt(4*a)` where `4*sqrt(a)` would do.
"""

import math
from collections.abc import Iterator

from plainfit import Formula
from plainfit.formula.tree import Call, Node, Number, call

_OPPOSITE = {"max": "min", "min": "max"}


def merged(formula: Formula) -> Formula:
    """Takes the first move that shortens it, until none does."""
    best = formula.simplify()
    while True:
        tries = (Formula(tree).simplify() for tree in _anywhere(best.tree))
        if (shorter := next((f for f in tries if f.size < best.size), None)) is None:
            return best
        best = shorter


def _anywhere(node: Node) -> Iterator[Node]:
    if isinstance(node, Call):
        yield from _moves(node)
        for at, part in enumerate(node.args):
            for moved in _anywhere(part):
                yield call(node.op, *node.args[:at], moved, *node.args[at + 1 :])


def _moves(node: Call) -> Iterator[Node]:
    """The same value, with one constant moved in or out."""
    match node:
        case Call("sqrt" | "log" as op, (inner,)) if (weight := abs(_weight(inner))) not in (0, 1):
            bare = call(op, _times(1 / weight, inner))
            if op == "sqrt":
                yield _times(math.sqrt(weight), bare)
            else:
                yield call("+", bare, Number(math.log(weight)))
        case Call("**", (Call("exp", (inner,)), Number(power))):
            yield call("exp", _times(power, inner))
        case Call("exp", (Call("+" | "-" as op, (rest, Number(shift))),)) if abs(shift) < 100:
            yield _times(math.exp(shift if op == "+" else -shift), call("exp", rest))
        case Call("*", (Number(weight), Call("+" | "-" | "max" | "min") as inner)):
            yield _spread(weight, inner)
        case Call("+" | "-" | "max" | "min", parts):
            for weight in {_weight(part) for part in parts} - {0, 1}:
                yield _times(weight, _spread(1 / weight, node))


def _weight(node: Node) -> float:
    while isinstance(node, Call) and node.op in ("*", "/"):
        node = node.args[0]
    return node.value if isinstance(node, Number) else 1.0


def _times(weight: float, node: Node) -> Node:
    return call("*", Number(weight), node)


def _spread(weight: float, node: Node) -> Node:
    if isinstance(node, Call) and node.op in ("+", "-", "max", "min"):
        op = _OPPOSITE.get(node.op, node.op) if weight < 0 else node.op
        return call(op, *(_spread(weight, part) for part in node.args))
    return _times(weight, node)
