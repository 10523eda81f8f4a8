"""A formula as a Python function that needs only the standard library."""

import ast
import builtins
import inspect
import keyword
import textwrap
from collections.abc import Callable

from plainfit.errors import PlainfitError
from plainfit.formula import cells
from plainfit.formula.conditionals import is_condition
from plainfit.formula.exports.classes import python_functions
from plainfit.formula.exports.infix import InfixWriter, identifiers, is_small_power
from plainfit.formula.expression import Expression
from plainfit.formula.notation import Notation
from plainfit.formula.operators import COMPARISONS, LAZY, OPERATORS, SPELLINGS
from plainfit.formula.render import ATOM
from plainfit.formula.tree import Call, Equals, Lookup, Missing, Node, Variable, walk

_FINITE = """\
    def finite(value):
        if not math.isfinite(value):
            raise ArithmeticError
        return value
"""
_RESERVED = {*dir(builtins), *dir(cells), "finite"}


def cell_functions(*functions: Callable[..., object]) -> list[str]:
    """The source of functions from `cells`, to stand inside another function in any Python 3."""
    sources = []
    for function in functions:
        [definition] = ast.parse(inspect.getsource(function)).body
        assert isinstance(definition, ast.FunctionDef)
        definition.returns = None
        for argument in definition.args.args:
            argument.annotation = None
        sources.append(textwrap.indent(ast.unparse(definition), "    ") + "\n")
    return sources


def to_python(formula: Expression, name: str = "predict") -> str:
    """The source of `name(row)`, where row maps column names to one row's values."""
    if not name.isidentifier() or keyword.iskeyword(name) or name in _RESERVED:
        raise PlainfitError(f"{name!r} cannot name the function; choose a name such as 'predict'.")
    leaves = list(walk(formula.tree))
    numeric = dict.fromkeys(node.name for node in leaves if isinstance(node, Variable))
    names = identifiers(numeric, {*_RESERVED, "row"})
    dated = any((formula.notation(name) or Notation()).kind == "date" for name in formula.variables)
    needed: dict[Callable[..., object], bool] = {
        cells.missing: bool(formula.variables),
        cells.number: bool(names),
        cells.text: any(isinstance(node, Equals | Lookup) for node in leaves),
        cells.date_part: dated,
    }
    # A gap in a branch that is not taken does no harm.
    lazy = any(isinstance(node, Call) and node.op in LAZY for node in leaves)
    writer = _Python(
        formula, {n: f"finite({local})" for n, local in names.items()} if lazy else names
    )
    lines = [
        "import math\n\n",
        f"def {name}(row):",
        '    """The value for one row, given by column name. NaN where it is undefined."""\n',
        *cell_functions(*(function for function, used in needed.items() if used)),
        _FINITE,
        *(f"    {local} = {writer.read_number(column)}" for column, local in names.items()),
    ]
    if names and not lazy:
        lines.append(f"    if not all(map(math.isfinite, [{', '.join(names.values())}])):")
        lines.append("        return math.nan")
    lines += [
        "    try:",
        f"        return float(finite({writer.write(formula.tree)}))",
        "    except (ArithmeticError, ValueError):",
        "        return math.nan\n",
    ]
    return "\n".join(lines) + (python_functions(formula.outcome, name) if formula.outcome else "")


class _Python(InfixWriter):
    def __init__(self, formula: Expression, names: dict[str, str]) -> None:
        self._formula, self._names = formula, names

    def read_number(self, name: str) -> str:
        notation, fill = self._notation(name), self._formula.fills.get(name)
        filled = "" if fill is None else f", fill={float(fill)!r}"
        swaps = f", swaps={notation.swaps!r}" if notation.swaps and not notation.source else ""
        return f"number({self._cell(name)}{filled}{self._gaps(name)}{swaps})"

    def _notation(self, name: str) -> Notation:
        return self._formula.notation(name) or Notation()

    def _gaps(self, name: str) -> str:
        return f", gaps={gaps!r}" if (gaps := self._notation(name).gaps) else ""

    def _cell(self, name: str) -> str:
        if not (notation := self._notation(name)).source:
            return f"row[{name!r}]"
        part = f"row[{notation.source!r}], {notation.part!r}, {notation.order!r}{self._gaps(name)}"
        part += f", origin={notation.origin!r}" if notation.origin else ""
        return f"date_part({part}) if {notation.source!r} in row else row[{name!r}]"

    def leaf(self, node: Variable | Equals | Missing | Lookup) -> str:
        cell = self._cell(node.name) + self._gaps(node.name)
        if isinstance(node, Equals):
            spellings = self._notation(node.name).spellings(node.level)
            test = f"in {spellings!r}" if spellings[1:] else f"== {node.level!r}"
            return f"(text({cell}) {test})"
        if isinstance(node, Lookup):
            places, values = self._notation(node.name).spelt(node.places), node.values
            table = {text: values[at] for text, at in places.items()}
            return f"{table!r}.get(text({cell}), {node.other!r})"
        if isinstance(node, Missing):
            return f"missing({cell})"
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
        if op == "if":
            return "({1} if {0} else {2})".format(*parts)
        if op == "not":
            return f"(not {parts[0]})"
        if op in LAZY:
            return f"{'' if all(map(is_condition, args)) else 'bool'}({f' {op} '.join(parts)})"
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
