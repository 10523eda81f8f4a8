"""Whether a formula is plain or tangled."""

from plainfit.formula.operators import COMPARISONS, FUNCTIONS, LAZY
from plainfit.formula.sums import effects, factors, uncut
from plainfit.formula.tree import (
    Call,
    Equals,
    Lookup,
    Node,
    Number,
    is_membership,
    variables,
    walk,
    without_limits,
)

_MIXING = ("+", "-", "max", "min", "clip", *COMPARISONS, *LAZY)


def is_plain(tree: Node) -> bool:
    """A sum or a product of effects, each of a column or a pair, under at most one floor or cap.

    A category is a lookup or a condition, alone or as a factor. No function sits inside another,
    but for a column's limits and the exponential that makes a factor of a product.
    """
    tree = without_limits(tree)
    inner = uncut(tree)
    if (
        isinstance(tree, Call)
        and inner is not tree
        and (tree.op == "clip" or inner is not tree.args[0])
    ):
        return False
    kind, found = effects(inner)
    return all(len(names) <= 2 and _is_effect(node, kind) for names, node in found)


def _is_effect(node: Node, kind: str) -> bool:
    if isinstance(node, Call) and node.op in ("+", "-", "neg") and kind == "sum":
        return all(_is_effect(arg, kind) for arg in node.args)
    return all(_is_factor(part, power, kind) for part, power in factors(node))


def _is_factor(node: Node, power: float, kind: str) -> bool:
    if isinstance(node, Equals | Lookup) or is_membership(node):
        return power > 0
    match node:
        case Call("and" | "not", (*tests,)) | Call("if", (*tests, Number(), Number())):
            return power > 0 and all(_is_factor(test, power, "sum") for test in tests)
    if any(isinstance(each, Equals | Lookup) for each in walk(node)):
        return False
    match node:
        case Call("exp", (exponent,)) | Call("**", (Number(), exponent)) if kind == "product":
            return is_flat(exponent)
    return not _tangles(node)


def is_flat(tree: Node) -> bool:
    """No function sits inside another, and only the outer sum adds or compares different columns.

    Arithmetic, whole powers and comparisons are not functions.
    """
    if isinstance(tree, Call) and tree.op in ("+", "-", "neg"):
        return all(map(is_flat, tree.args))
    return not _tangles(tree)


def _tangles(tree: Node) -> bool:
    return any(_nests(node) or _mixes(node) for node in walk(tree) if isinstance(node, Call))


def _is_function(node: Node) -> bool:
    match node:
        case Call("**", (_, exponent)):
            return not (isinstance(exponent, Number) and exponent.value % 1 == 0)
    return isinstance(node, Call) and node.op in (*FUNCTIONS, "clip")


def _nests(node: Call) -> bool:
    return _is_function(node) and any(_is_function(n) for arg in node.args for n in walk(arg))


def _mixes(node: Call) -> bool:
    if node.op not in _MIXING:
        return False
    return sum(bool(variables(arg)) for arg in node.args) > 1 and len(variables(node)) > 1
