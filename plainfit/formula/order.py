"""Telling formulas apart by more than the order of their arguments."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from plainfit.formula.operators import operation
from plainfit.formula.tree import Call, Lookup, Node, Number

_SYMMETRIC = ("max", "min", "and", "or")


def unordered(tree: Node, *, numbers: bool = True) -> Hashable:
    """Equal for trees that differ only in the order of terms, factors or symmetric arguments.

    Without `numbers`, also for those that differ in their constants, signs included.
    """

    def total(node: Node) -> Hashable:
        return _bag(term(each, sign) for each, sign in _terms(node, 1))

    def term(node: Node, sign: int) -> Hashable:
        parts = []
        for each, above in _factors(node):
            while isinstance(each, Call) and each.op == "neg":
                each, sign = each.args[0], -sign
            if isinstance(each, Number):
                sign *= (-1 if each.value < 0 else 1) if numbers else 0
            parts.append((factor(each), above))
        return sign, _bag(parts)

    def factor(node: Node) -> Hashable:
        if isinstance(node, Number):
            return abs(node.value) if numbers else None
        if isinstance(node, Lookup):
            entries = _bag((frozenset(levels), value * numbers) for levels, value in node.table)
            return node.name, entries, node.other * numbers
        if not isinstance(node, Call):
            return node
        if node.op in ("+", "-", "neg", "*", "/"):
            return total(node)
        name, operands = operation(node)
        parts = map(total, operands)
        return node.op, name, _bag(parts) if node.op in _SYMMETRIC else tuple(parts)

    return total(tree)


def _terms(node: Node, sign: int) -> Iterator[tuple[Node, int]]:
    """What is subtracted stays whole: `a - (b + c)` reads differently from `a - b - c`."""
    if not isinstance(node, Call) or sign < 0 or node.op not in ("+", "-", "neg"):
        yield node, sign
    elif node.op == "neg":
        yield node.args[0], -1
    else:
        yield from _terms(node.args[0], 1)
        yield from _terms(node.args[1], 1 if node.op == "+" else -1)


def _factors(node: Node) -> Iterator[tuple[Node, bool]]:
    """Each with whether it is above the line. A divisor stays whole."""
    if isinstance(node, Call) and node.op in ("*", "/"):
        yield from _factors(node.args[0])
        yield from _factors(node.args[1]) if node.op == "*" else [(node.args[1], False)]
    else:
        yield node, True


def _bag(items: Iterable[Hashable]) -> Hashable:
    return frozenset(Counter(items).items())
