"""What Python, Excel and SQL share: arithmetic with the fewest brackets, and safe names."""

import keyword
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable

from plainfit.formula.render import PRODUCT, SIGN, SUM, binding, number_text
from plainfit.formula.tree import Call, Equals, Lookup, Missing, Node, Number, Variable, as_min_max


class InfixWriter(ABC):
    """Writes + - * / and signs in the tree's own order. A language supplies the rest."""

    def write(self, node: Node) -> str:
        match node:
            case Number(value):
                return self.number(value)
            case Call("neg", (arg,)):
                return "-" + self.operand(arg, SIGN + 1)
            case Call("+" | "-" as op, (left, right)):
                return f"{self.write(left)} {op} {self.operand(right, SUM + 1)}"
            case Call("*", (left, right)):
                return f"{self._first(left)}*{self.operand(right, PRODUCT + 1)}"
            case Call("/", (left, right)):
                return f"{self._first(left)}/{self.divisor(right)}"
            case Call("clip"):
                return self.write(as_min_max(node))
            case Call(op, args):
                return self.call(op, args)
        return self.leaf(node)

    def operand(self, node: Node, least: int) -> str:
        """In brackets if it binds less tightly than `least`, or would put two signs together."""
        text = self.write(node)
        return f"({text})" if binding(node) < least or text.startswith("-") else text

    def _first(self, node: Node) -> str:
        return f"({self.write(node)})" if binding(node) == SUM else self.write(node)

    def number(self, value: float) -> str:
        return number_text(value)

    def divisor(self, node: Node) -> str:
        return self.operand(node, PRODUCT + 1)

    @abstractmethod
    def leaf(self, node: Variable | Equals | Missing | Lookup) -> str: ...

    @abstractmethod
    def call(self, op: str, args: tuple[Node, ...]) -> str: ...


def is_small_power(exponent: Node) -> bool:
    """Whether the exponent is a whole number such as 2, and so defined for every base."""
    return isinstance(exponent, Number) and exponent.value in range(1, 10)


def identifiers(names: Iterable[str], reserved: Collection[str]) -> dict[str, str]:
    """A distinct Python name for each column, as near to its own as can be."""
    chosen: dict[str, str] = {}
    for name in names:
        # Python compares names after this normalisation.
        plain = unicodedata.normalize("NFKC", name)
        stem = re.sub("_+", "_", "".join(c if f"_{c}".isidentifier() else "_" for c in plain))
        stem = stem.strip("_")
        stem = unicodedata.normalize("NFKC", stem if stem.isidentifier() else f"x_{stem}")
        while keyword.iskeyword(stem) or stem in reserved or stem in chosen.values():
            stem += "_"
        chosen[name] = stem
    return chosen
