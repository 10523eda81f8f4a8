"""The nodes of a formula, and what can be read off them without data."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Number:
    value: float


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


@dataclass(frozen=True, slots=True)
class Equals:
    """`(name == 'level')`: 1 where a text column holds the level, 0 elsewhere and in gaps."""

    name: str
    level: str


@dataclass(frozen=True, slots=True)
class Missing:
    """`missing(name)`: 1 in the column's gaps, whatever fills them, and 0 elsewhere."""

    name: str


@dataclass(frozen=True, slots=True)
class Call:
    """An operator or function of `operators.OPERATORS`, applied to its arguments."""

    op: str
    args: tuple["Node", ...]
    # Kept, because simplifying asks for both again and again.
    _size: int = field(init=False, repr=False, compare=False)
    _hash: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        own = 2 if self.op == "between" else 1
        object.__setattr__(self, "_size", own + sum(map(size, self.args)))
        object.__setattr__(self, "_hash", hash((self.op, self.args)))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type["Call"], tuple[str, tuple["Node", ...]]]:
        return Call, (self.op, self.args)  # The hash of a text differs in another process.


Node = Number | Variable | Equals | Missing | Call


def call(op: str, *args: Node) -> Call:
    return Call(op, args)


def walk(node: Node) -> Iterator[Node]:
    """Every node, parents first and left to right."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        if isinstance(node, Call):
            stack.extend(reversed(node.args))


def map_leaves(node: Node, change: Callable[[Node], Node]) -> Node:
    """A copy in which each leaf has passed through `change`, from left to right."""
    if isinstance(node, Call):
        return Call(node.op, tuple(map_leaves(arg, change) for arg in node.args))
    return change(node)


def with_numbers(node: Node, values: Iterable[float]) -> Node:
    """A copy with those values as its numbers, from left to right."""
    rest = iter(values)
    return map_leaves(node, lambda leaf: Number(next(rest)) if type(leaf) is Number else leaf)


def size(node: Node) -> int:
    """The numbers, names, operators and functions that print. A number's sign is part of it."""
    if isinstance(node, Call):
        return node._size
    return 3 if isinstance(node, Equals) else 2 if isinstance(node, Missing) else 1


def variables(node: Node) -> tuple[str, ...]:
    """The columns that are read, in order of first appearance."""
    names = (n.name for n in walk(node) if isinstance(n, Variable | Equals | Missing))
    return tuple(dict.fromkeys(names))
