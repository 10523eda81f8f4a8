"""Whether a tree is dimensionally consistent, and which units its constants then have."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from plainfit.formula.exponents import exponent_value
from plainfit.formula.operators import COMPARISONS, LOGIC
from plainfit.formula.tree import Call, Lookup, Node, Number, Variable, numbers

_TINY = 1e-9
_ALIKE = ("+", "-", "neg", "abs", "max", "min", "clip")  # The result has every argument's unit.


@dataclass(frozen=True, eq=False)
class Unit:
    """Powers of the symbols that a person wrote, and of the base units that those stand for.

    The logarithm of its size counts as one more base, so metres are not added to millimetres.
    """

    symbols: Mapping[str, float] = field(default_factory=dict)
    bases: Mapping[str, float] = field(default_factory=dict)

    def __mul__(self, other: "Unit") -> "Unit":
        return Unit(_summed(self.symbols, other.symbols), _summed(self.bases, other.bases))

    def __pow__(self, power: float) -> "Unit":
        return Unit(*({k: v * power for k, v in of.items()} for of in (self.symbols, self.bases)))

    def __truediv__(self, other: "Unit") -> "Unit":
        return self * other**-1

    def matches(self, other: "Unit") -> bool:
        return not (self / other).bases

    def __str__(self) -> str:
        """Empty for a pure number."""
        if self.matches(NONE):
            return ""
        above, below = (
            [_power(symbol, abs(p)) for symbol, p in self.symbols.items() if p * sign > 0]
            for sign in (1, -1)
        )
        divisor = f"({'*'.join(below)})" if below[1:] else "".join(below)
        return ("*".join(above) or "1") + (f"/{divisor}" if below else "")


NONE = Unit()


class Mismatch(Exception):
    """Its text says what is wrong, to follow "because"."""


def number_units(tree: Node, columns: Mapping[str, Unit], target: Unit | None) -> list[Unit]:
    """The unit of each number, from the left. A column that is not listed is a pure number.

    A number takes any unit that it needs. Where there is a choice, an inner one has none.
    """
    unit, free = _natural(tree, columns)
    if target and not free and not unit.matches(target):
        raise Mismatch(f"it gives {_name(unit)}, and the target is {_name(target)}")
    return list(_assign(tree, target or unit, columns))


def _natural(node: Node, columns: Mapping[str, Unit]) -> tuple[Unit, bool]:
    """Its unit if its numbers have as few as they can, and whether they could give it any other."""
    if not isinstance(node, Call):
        unit = columns.get(node.name, NONE) if isinstance(node, Variable) else NONE
        return unit, isinstance(node, Number | Lookup)
    parts = [_natural(arg, columns) for arg in node.args]
    (first, loose), (last, free) = parts[0], parts[-1]
    if node.op in ("*", "/"):
        return first * last if node.op == "*" else first / last, loose or free
    if node.op in LOGIC:
        return NONE, False
    if node.op == "if":
        return _common(node, parts[1:])
    if power := _exponent(node):
        return first**power, loose
    if node.op in _ALIKE or node.op in COMPARISONS:
        common = _common(node, parts)
        return common if node.op in _ALIKE else (NONE, False)
    for unit, free in parts:
        if not free and not unit.matches(NONE):
            what = "a power that varies" if node.op == "**" else node.op
            raise Mismatch(f"{what} needs a pure number, and gets {_name(unit)}")
    return NONE, False


def _common(node: Call, parts: list[tuple[Unit, bool]]) -> tuple[Unit, bool]:
    fixed = [unit for unit, free in parts if not free]
    for other in fixed[1:]:
        if not other.matches(fixed[0]):
            verb = "adds" if node.op in ("+", "-") else "compares"
            raise Mismatch(f"it {verb} {_name(fixed[0])} and {_name(other)}")
    if fixed:
        return fixed[0], False
    return next((unit for unit, _ in parts if unit.matches(NONE)), parts[0][0]), True


def _assign(node: Node, wanted: Unit, columns: Mapping[str, Unit]) -> Iterator[Unit]:
    if not isinstance(node, Call):
        yield from [wanted] * len(numbers(node))
        return
    parts = [_natural(arg, columns) for arg in node.args]
    units = [NONE] * len(parts)
    if node.op in ("*", "/"):
        (first, loose), (last, _) = parts
        sign = 1 if node.op == "*" else -1
        outer = loose and not isinstance(node.args[1], Number)
        units = [wanted / last**sign, last] if outer else [first, (wanted / first) ** sign]
        units = units if loose or parts[1][1] else [first, last]
    elif node.op == "if":
        units = [parts[0][0], wanted, wanted]
    elif power := _exponent(node):
        units[0] = wanted ** (1 / power)
    elif node.op in _ALIKE or node.op in COMPARISONS:
        units = [wanted if node.op in _ALIKE else _common(node, parts)[0]] * len(parts)
    for arg, unit in zip(node.args, units, strict=True):
        yield from _assign(arg, unit, columns)


def _exponent(node: Call) -> float | None:
    return exponent_value(node.args[1]) if node.op == "**" else 0.5 if node.op == "sqrt" else None


def _name(unit: Unit) -> str:
    return str(unit) or "a pure number"


def _summed(first: Mapping[str, float], second: Mapping[str, float]) -> dict[str, float]:
    totals = {key: first.get(key, 0) + second.get(key, 0) for key in {**first, **second}}
    return {key: total for key, total in totals.items() if abs(total) > _TINY}


def _power(symbol: str, power: float) -> str:
    third = Fraction(power).limit_denominator(3)
    text = f"({third})" if third.denominator == 3 and abs(third - power) < _TINY else f"{power:.9g}"
    return symbol if text == "1" else f"{symbol}**{text}"
