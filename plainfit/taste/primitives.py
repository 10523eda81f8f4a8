"""Trees of labels over any set of primitives, and formulas seen as such trees."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from plainfit.formula.operators import OPERATORS, POWERS, operation
from plainfit.formula.tree import Call, Node, Number, is_limit

PAPER_OPERATORS = ("+", "-", "*", "/", "cube", "log", "max")
CONSTANT = ""


class Tree(NamedTuple):
    """An operator and its children, or a leaf: a variable's name or CONSTANT."""

    label: str
    children: tuple["Tree", ...] = ()


@dataclass(frozen=True)
class PrimitiveSet:
    """What trees are made of: operators with their arities, variables, and constants."""

    operators: tuple[tuple[str, int], ...]
    variables: tuple[str, ...]
    levels: int = 5

    @classmethod
    def of_formulas(
        cls, variables: Iterable[str], operators: Iterable[str] = PAPER_OPERATORS
    ) -> "PrimitiveSet":
        arities = {name: op.arity for name, op in OPERATORS.items()} | {"power": 2}
        arities |= dict.fromkeys(POWERS.values(), 1)
        return cls(tuple((op, arities[op]) for op in operators), tuple(dict.fromkeys(variables)))

    @property
    def arity(self) -> int:
        return max(arity for _, arity in self.operators)


def as_tree(node: Node) -> Tree:
    """A test of a column's level or gaps, a lookup and a clipped column count as that column."""
    if isinstance(node, Call):
        if is_limit(node):
            return as_tree(node.args[0])
        name, operands = operation(node)
        return Tree(name, tuple(map(as_tree, operands)))
    return Tree(CONSTANT if isinstance(node, Number) else node.name)


def placed(tree: Tree, arity: int = 2) -> Iterator[tuple[Tree, int, int]]:
    """Each node, its level, and its place in that level of the full tree of this arity."""
    stack = [(tree, 0, 0)]
    while stack:
        yield (entry := stack.pop())
        node, level, place = entry
        for at, child in enumerate(node.children):
            stack.append((child, level + 1, place * arity + min(at, arity - 1)))
