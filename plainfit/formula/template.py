"""An outer form with holes: named parts such as `f(a, b)`, and names that stand for constants."""

from collections.abc import Iterator, Mapping

from plainfit.errors import PlainfitError
from plainfit.formula.parse import Parts, parse
from plainfit.formula.tree import Call, Node, Variable, map_leaves, variables, walk


class Template:
    """In its tree, a part is a bare name."""

    def __init__(self, text: str) -> None:
        calls: Parts = []
        self.text, self.tree = text, parse(text, calls)
        self.parts: dict[str, tuple[str, ...]] = {}  # the columns that each may use
        for name, args in calls:
            columns = tuple(arg.name for arg in args if isinstance(arg, Variable))
            if len(columns) < len(args) or {*columns} & {called for called, _ in calls}:
                raise PlainfitError(f"Give the template's part {name} only names of columns.")
            if self.parts.setdefault(name, columns) != columns:
                raise PlainfitError(
                    f"The template gives its part {name} two lists of columns; rename one."
                )
        for name in self.parts:
            if sum(n == Variable(name) for n in walk(self.tree)) > [c for c, _ in calls].count(
                name
            ):
                raise PlainfitError(f"The template has {name} both as a part and as a bare name.")

    def outside(self, part: str) -> set[str]:
        """The names that occur anywhere but in that part."""
        others = (columns for name, columns in self.parts.items() if name != part)
        return {*variables(self.tree)}.union(*others)

    def filled(self, holes: Mapping[str, Node]) -> Node:
        return map_leaves(self.tree, lambda n: holes.get(n.name, n) if type(n) is Variable else n)

    def read(self, filled: Node) -> dict[str, Node]:
        """What stands in the place of each name, in a tree that was filled and not simplified."""

        def pairs(own: Node, other: Node) -> Iterator[tuple[str, Node]]:
            if isinstance(own, Variable) and own != other:
                yield own.name, other
            elif isinstance(own, Call) and isinstance(other, Call):
                for pair in zip(own.args, other.args, strict=True):
                    yield from pairs(*pair)

        return dict(pairs(self.tree, filled))
