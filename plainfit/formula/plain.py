"""Whether a formula is plain or tangled."""

from plainfit.formula.operators import COMPARISONS, FUNCTIONS
from plainfit.formula.tree import Call, Node, Number, variables, walk

_MIXING = ("+", "-", "max", "min", *COMPARISONS)


def is_plain(tree: Node) -> bool:
    """No function sits inside another, and only the outer sum adds or compares different columns.

    Arithmetic, whole powers and comparisons are not functions.
    """
    if isinstance(tree, Call) and tree.op in ("+", "-", "neg"):
        return all(map(is_plain, tree.args))
    return not any(_nests(node) or _mixes(node) for node in walk(tree) if isinstance(node, Call))


def _is_function(node: Node) -> bool:
    match node:
        case Call("**", (_, exponent)):
            return not (isinstance(exponent, Number) and exponent.value % 1 == 0)
    return isinstance(node, Call) and node.op in FUNCTIONS


def _nests(node: Call) -> bool:
    return _is_function(node) and any(_is_function(n) for arg in node.args for n in walk(arg))


def _mixes(node: Call) -> bool:
    if node.op not in _MIXING:
        return False
    return sum(bool(variables(arg)) for arg in node.args) > 1 and len(variables(node)) > 1
