"""A formula as people see it: its lookups and its limits stand under it."""

from collections import Counter
from typing import NamedTuple

from plainfit.formula.render import name_text, number_text, render
from plainfit.formula.sums import effects, uncut
from plainfit.formula.tree import (
    Call,
    Lookup,
    Node,
    Number,
    Variable,
    call,
    is_limit,
    map_leaves,
    numbers,
    walk,
)

ANY_OTHER = "any other"
_MANY_EFFECTS = 3  # A floor or a cap round so many is easier to read under them.


class Table(NamedTuple):
    name: Call  # such as f(clarity), which is only for printing
    lookup: Lookup

    @property
    def head(self) -> tuple[str, str]:
        return self.lookup.name, render(self.name)

    @property
    def labels(self) -> list[str]:
        """One for each of the lookup's values."""
        return [*(", ".join(map(_label, levels)) for levels, _ in self.lookup.table), ANY_OTHER]

    @property
    def rows(self) -> list[tuple[str, str]]:
        return list(zip(self.labels, map(number_text, self.lookup.values), strict=True))


class Shown(NamedTuple):
    tree: Node  # only for printing
    tables: list[Table]
    limits: dict[str, tuple[float, float]]
    bound: tuple[str, float] | None = None  # of the result: "at least" or "at most", and what

    @property
    def text(self) -> str:
        return render(self.tree)

    @property
    def limit_note(self) -> str:
        parts = [
            f"{name_text(name)} {number_text(low)} to {number_text(high)}"
            for name, (low, high) in self.limits.items()
        ]
        said = [f"Inputs are held within limits: {', '.join(parts)}."] * bool(parts)
        if self.bound:
            said.append(f"The result is held to {self.bound[0]} {number_text(self.bound[1])}.")
        return " ".join(said)

    @property
    def lines(self) -> list[str]:
        """What stands under the formula, as plain text."""
        lines = []
        for table in self.tables:
            width = max(len(value) for _, value in table.rows)
            lines += [f"{table.head[1]}:", *(f"  {v:>{width}}  {label}" for label, v in table.rows)]
        return [*lines, self.limit_note] if self.limit_note else lines


def shown(tree: Node) -> Shown:
    """A clip stays in sight unless the formula reads that column only within those limits."""
    bound = None
    match tree:
        case Call("max" | "min" as op, (inner, Number(value))) if (
            uncut(inner) is inner and len(effects(inner)[1]) >= _MANY_EFFECTS
        ):
            tree, bound = inner, ("at least" if op == "max" else "at most", value)
    uses = Counter(node for node in walk(tree) if isinstance(node, Variable) or is_limit(node))
    bare = {
        node: node.args[0]
        for node, count in uses.items()
        if isinstance(node, Call) and count == uses[node.args[0]]
    }
    names: dict[Lookup, Call] = {}

    def named(leaf: Node) -> Node:
        if not isinstance(leaf, Lookup):
            return leaf
        at = sum(other.name == leaf.name for other in names)
        return names.setdefault(leaf, call("fgh"[at] if at < 3 else f"f{at}", Variable(leaf.name)))

    def unclipped(node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        return bare.get(node) or Call(node.op, tuple(map(unclipped, node.args)))

    short = map_leaves(unclipped(tree), named)
    limits = {
        column.name: (numbers(clip)[0], numbers(clip)[1])
        for clip, column in bare.items()
        if isinstance(column, Variable)
    }
    return Shown(short, [Table(name, lookup) for lookup, name in names.items()], limits, bound)


def _label(level: str) -> str:
    """In quotes if it could be misread."""
    clear = level.isprintable() and level == level.strip() and "," not in level
    return level if clear and level not in ("", ANY_OTHER) else repr(level)
