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

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", str(self.level))  # A NumPy string would print its type.


@dataclass(frozen=True, slots=True)
class Missing:
    """`missing(name)`: 1 in the column's gaps, whatever fills them, and 0 elsewhere."""

    name: str


@dataclass(frozen=True, slots=True)
class Lookup:
    """A value for each group of a column's levels, and `other` for any other level and for gaps."""

    name: str
    table: tuple[tuple[tuple[str, ...], float], ...]
    other: float

    def __post_init__(self) -> None:
        table = tuple((tuple(map(str, levels)), float(value)) for levels, value in self.table)
        object.__setattr__(self, "table", table)
        object.__setattr__(self, "other", float(self.other))

    @property
    def values(self) -> tuple[float, ...]:
        return (*(value for _, value in self.table), self.other)

    @property
    def places(self) -> dict[str, int]:
        """For each level, the place of its value."""
        return {level: at for at, (levels, _) in enumerate(self.table) for level in levels}


@dataclass(frozen=True, slots=True)
class Call:
    """An operator or function of `operators.OPERATORS`, applied to its arguments."""

    op: str
    args: tuple["Node", ...]
    # Kept, because simplifying asks for both again and again.
    _size: int = field(init=False, repr=False, compare=False)
    _hash: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        own = 2 if self.op in ("between", "clip") else 1
        if self.op in ("and", "or"):
            own = 2 * (1 - len(self.args)) if is_membership(self) else len(self.args) - 1
        elif self.op == "not" and is_equality(self.args[0]):
            own = 0  # It is printed as != or as not in.
        object.__setattr__(self, "_size", own + sum(map(size, self.args)))
        object.__setattr__(self, "_hash", hash((self.op, self.args)))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type["Call"], tuple[str, tuple["Node", ...]]]:
        return Call, (self.op, self.args)  # The hash of a text differs in another process.


Node = Number | Variable | Equals | Missing | Lookup | Call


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


def unfold(node: Node) -> Iterator[Number | Variable | Equals | Missing | Call]:
    """As `walk`, but a lookup gives a test for each of its levels, and then its values."""
    for each in walk(node):
        if isinstance(each, Lookup):
            yield from (Equals(each.name, level) for level in each.places)
            yield from map(Number, each.values)
        else:
            yield each


def numbers(node: Node) -> list[float]:
    """From left to right, with those of each lookup."""
    return [each.value for each in unfold(node) if isinstance(each, Number)]


def is_limit(node: Node) -> bool:
    """Whether it is a column that is clipped between two numbers."""
    match node:
        case Call("clip", (Variable(), Number(), Number())):
            return True
    return False


def without_limits(node: Node) -> Node:
    """A copy with the bare column in the place of each clipped one."""
    if not isinstance(node, Call):
        return node
    return node.args[0] if is_limit(node) else Call(node.op, tuple(map(without_limits, node.args)))


def is_membership(node: Node) -> bool:
    """Whether it is `a in ('x', 'y')` or `a in (1, 2)`: an `or` of equalities of one column."""
    if not (isinstance(node, Call) and node.op == "or"):
        return False
    tested: set[tuple[str, type]] = set()
    for arg in node.args:
        match arg:
            case Equals(name) | Call("==", (Variable(name), Number())):
                tested.add((name, type(arg)))
            case _:
                return False
    return len(tested) == 1


def is_equality(node: Node) -> bool:
    return isinstance(node, Equals) or is_membership(node) or getattr(node, "op", "") == "=="


def as_min_max(clip: Call) -> Call:
    inner, low, high = clip.args
    return call("min", call("max", inner, low), high)


def map_leaves(node: Node, change: Callable[[Node], Node]) -> Node:
    """A copy in which each leaf has passed through `change`, from left to right."""
    if isinstance(node, Call):
        return Call(node.op, tuple(map_leaves(arg, change) for arg in node.args))
    return change(node)


def with_numbers(node: Node, values: Iterable[float]) -> Node:
    """A copy with those values as its numbers, from left to right."""
    rest = iter(values)

    def change(leaf: Node) -> Node:
        if isinstance(leaf, Lookup):
            table = tuple((levels, next(rest)) for levels, _ in leaf.table)
            return Lookup(leaf.name, table, next(rest))
        return Number(next(rest)) if isinstance(leaf, Number) else leaf

    return map_leaves(node, change)


def size(node: Node) -> int:
    """The numbers, names, operators and functions that print. A number's sign is part of it."""
    if isinstance(node, Call):
        return node._size
    if isinstance(node, Lookup):
        return 1 + len(set(node.values))
    return 3 if isinstance(node, Equals) else 2 if isinstance(node, Missing) else 1


def variables(node: Node) -> tuple[str, ...]:
    """The columns that are read, in order of first appearance."""
    names = (n.name for n in walk(node) if not isinstance(n, Call | Number))
    return tuple(dict.fromkeys(names))
