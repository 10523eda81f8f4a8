"""Brackets turned so that they are positive on the rows, and a term's sign is its effect's."""

from plainfit.formula.constants import magnitudes
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Call, Node, Number, call, size
from plainfit.problem.dataset import Dataset
from plainfit.problem.problem import Problem


def with_positive_brackets(tree: Node, problem: Problem, rows: Dataset) -> Node:
    """`2*a*(95 - age)` for `-2*a*(age - 95)`, if that takes no more symbols or digits."""
    operators = problem.settings.operators

    def turn(node: Node, factor: bool) -> Node:
        if not isinstance(node, Call):
            return node
        node = Call(node.op, tuple(turn(arg, node.op in ("*", "/")) for arg in node.args))
        if factor and node.op in ("+", "-") and (problem.predict(node, rows) < 0).all():
            return call("*", Number(-1.0), simplify(call("neg", node), operators))
        return node

    if (turned := turn(tree, False)) == tree:
        return tree
    turned = simplify(turned, operators)
    return turned if size(turned) <= size(tree) and magnitudes(turned) <= magnitudes(tree) else tree
