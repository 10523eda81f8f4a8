"""A formula as a Python function that needs only the standard library."""

import keyword

from plainfit.errors import PlainfitError
from plainfit.formula.exports.infix import InfixWriter, identifiers, is_small_power
from plainfit.formula.expression import Expression
from plainfit.formula.operators import COMPARISONS, OPERATORS, SPELLINGS
from plainfit.formula.render import ATOM
from plainfit.formula.tree import Call, Equals, Missing, Node, Variable, walk

# In order: each may use those above it.
_HELPERS = {
    "missing": """\
    def missing(value):
        if isinstance(value, str):
            return value == ""
        return value is None or str(value) in ("nan", "<NA>", "NaT")
""",
    "number": """\
    def number(value, fill=math.nan):
        return fill if missing(value) else float(value)
""",
    "text": """\
    def text(value):
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        return None if missing(value) else str(value)
""",
    "finite": """\
    def finite(value):
        if not math.isfinite(value):
            raise ArithmeticError
        return value
""",
}
_BUILT_IN = ("abs", "max", "min", "float", "int", "str", "isinstance", "all", "map", "math")
_RESERVED = {*_HELPERS, *_BUILT_IN, "ArithmeticError", "ValueError"}


def to_python(formula: Expression, name: str = "predict") -> str:
    """The source of `name(row)`, where row maps column names to one row's values."""
    if not name.isidentifier() or keyword.iskeyword(name) or name in _RESERVED:
        raise PlainfitError(f"{name!r} cannot name the function; choose a name such as 'predict'.")
    leaves = list(walk(formula.tree))
    numeric = dict.fromkeys(node.name for node in leaves if isinstance(node, Variable))
    names = identifiers(numeric, {*_RESERVED, "row"})
    needed = {
        "missing": bool(formula.variables),
        "number": bool(names),
        "text": any(isinstance(node, Equals) for node in leaves),
        "finite": True,
    }
    lines = [
        "import math\n\n",
        f"def {name}(row):",
        '    """The value for one row, given by column name. NaN where it is undefined."""\n',
        *(source for helper, source in _HELPERS.items() if needed[helper]),
    ]
    for column, local in names.items():
        fill = f", fill={float(formula.fills[column])!r}" if column in formula.fills else ""
        lines.append(f"    {local} = number(row[{column!r}]{fill})")
    if names:
        lines.append(f"    if not all(map(math.isfinite, [{', '.join(names.values())}])):")
        lines.append("        return math.nan")
    lines += [
        "    try:",
        f"        return float(finite({_Python(names).write(formula.tree)}))",
        "    except (ArithmeticError, ValueError):",
        "        return math.nan\n",
    ]
    return "\n".join(lines)


class _Python(InfixWriter):
    def __init__(self, names: dict[str, str]) -> None:
        self._names = names

    def leaf(self, node: Variable | Equals | Missing) -> str:
        if isinstance(node, Equals):
            return f"(text(row[{node.name!r}]) == {node.level!r})"
        if isinstance(node, Missing):
            return f"missing(row[{node.name!r}])"
        return self._names[node.name]

    def divisor(self, node: Node) -> str:
        return self._finite(node) if _may_overflow(node) else super().divisor(node)

    def call(self, op: str, args: tuple[Node, ...]) -> str:
        if op == "**" and is_small_power(args[1]):
            return f"{self.operand(args[0], ATOM)}**{self.write(args[1])}"
        if op in SPELLINGS and len(args) == 1 and not OPERATORS[op].hides_infinity:
            return f"{SPELLINGS[op].python}({self.write(args[0])})"
        # The rest could turn an infinite argument into a finite result.
        parts = [self._finite(arg) if _may_overflow(arg) else self.write(arg) for arg in args]
        if op == "between":
            low, middle, high = parts
            if isinstance(args[2], Call):  # A chain would skip a bound that may be undefined.
                return f"(({low} < {middle}) & ({middle} <= {high}))"
            return f"({low} < {middle} <= {high})"
        if op in COMPARISONS:
            return f"({parts[0]} {op} {parts[1]})"
        function = "math.pow" if op == "**" else SPELLINGS[op].python
        return f"{function}({', '.join(parts)})"

    def _finite(self, node: Node) -> str:
        return f"finite({self.write(node)})"


def _may_overflow(node: Node) -> bool:
    """Python's functions raise on overflow, but its arithmetic gives infinity."""
    return any(isinstance(n, Call) and n.op in ("+", "-", "*", "/") for n in walk(node))
