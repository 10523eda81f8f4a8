"""What the default taste can notice in a formula.

Some features are sums over the formula's terms, and the rest describe it whole. None of them falls
when a term is added, which is what lets readability never rise.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit.formula import Formula
from plainfit.formula.operation import ARITHMETIC, operation
from plainfit.formula.operators import OPERATOR_NAMES, Floats
from plainfit.formula.render import number_text
from plainfit.formula.tree import Call, Equals, Node, Number, Variable, size

PRIMITIVES = (*OPERATOR_NAMES, "==", "missing")
_FAMILIES = {"*": "*", "/": "/", "square": "power", "cube": "power", "max": "max", "min": "max"}
_LEVELS = 4
AT_LEVEL = tuple(
    f"{family} at {level}"
    for family in ("*", "/", "power", "max", "function")
    for level in range(_LEVELS)
)
_TOTALS = (
    "size",
    "nodes",
    "operations",
    "non-arithmetic",
    "nested",
    "terms",
    "constants",
    "digits",
    "width",
    "brackets",
    "stacked fractions",
)
SUMMED = (*PRIMITIVES, *_TOTALS, *AT_LEVEL)
WHOLE = (
    "depth",
    "term depth",
    "nesting",
    "variables",
    "kinds of operator",
    "largest argument",
    "longest number",
    "log size",
    "size over 12",
    "size over 20",
)
# A row is SUMMED, whether each primitive is used, WHOLE, and then each variable's count and use.
USED = slice(len(SUMMED), len(SUMMED) + len(PRIMITIVES))
FIXED = USED.stop + len(WHOLE)

_AT = {name: at for at, name in enumerate(SUMMED)}
(
    _SIZE,
    _NODES,
    _OPERATIONS,
    _NON_ARITHMETIC,
    _NESTED,
    _TERMS,
    _CONSTANTS,
    _DIGITS,
    _WIDTH,
    _BRACKETS,
    _STACKED,
) = (_AT[name] for name in _TOTALS)
_FIRST_LEVEL = {
    name: _AT[f"{_FAMILIES.get(name, 'function')} at 0"]
    for name in OPERATOR_NAMES
    if name not in ("+", "-")
}
# The characters that an operator takes up when rendered. A function takes its name and brackets.
_WIDTHS = {"+": 3, "-": 3, "*": 2, ">": 5, "square": 1, "cube": 1, "sqrt": 2, "abs": 2}


class Profile(NamedTuple):
    row: NDArray[np.float32]  # The first FIXED features.
    terms: NDArray[np.float32]  # SUMMED, for each term.
    names: tuple[tuple[str, ...], ...]  # Every mention of a variable, by term.
    shape: int  # Shared by formulas that differ only in constants or in the order of terms.
    width: int  # In characters, as rendered.
    rigid_width: int  # Of the widest part that cannot break across lines.


class _Reader:
    """Walks one formula, a term at a time."""

    def __init__(self) -> None:
        self.counts: list[int] = []
        self.names: list[str] = []
        self.labels: list[object] = []
        self.depth = self.nesting = self.argument = self.number = self.rigid = 0

    def term(self, node: Node, sign: str) -> None:
        self.counts = counts = [0] * len(SUMMED)
        self.names, self.labels, self.depth = [], [], 0
        lead = node
        while type(lead) is Call and lead.op in ("*", "/"):
            lead = lead.args[0]
        if type(lead) is not Number:
            self.labels.append(sign)
        elif lead.value < 0:
            sign = "-"
        counts[_WIDTH] = 3 + self._read(node, 0, 0, False)
        # The first term is charged for a sign too, so that a term costs the same in any place.
        counts[_SIZE] = 1 + size(node)
        counts[_NODES] = 1 + len(self.labels) - (type(lead) is not Number)
        counts[_AT[sign]] += 1
        counts[_OPERATIONS] += 1
        counts[_TERMS] = 1

    def _read(self, node: Node, level: int, nesting: int, in_fraction: bool) -> int:
        """Count the subtree's features, and return its width."""
        counts = self.counts
        if type(node) is not Call:
            self.depth, self.nesting = max(self.depth, level), max(self.nesting, nesting)
            return self._leaf(node)
        name, operands = operation(node)
        self.labels.append(name)
        counts[_AT[name]] += 1
        counts[_OPERATIONS] += 1
        if name in _FIRST_LEVEL and level < _LEVELS:
            counts[_FIRST_LEVEL[name] + level] += 1
        if name not in ARITHMETIC:
            counts[_NON_ARITHMETIC] += 1
            counts[_NESTED] += nesting > 0
            nesting += 1
            self.argument = max(self.argument, *map(size, operands))
        if name == "/":
            counts[_STACKED] += in_fraction
            self.argument = max(self.argument, size(operands[1]))
            width = 1 + max([self._read(part, level + 1, nesting, True) for part in operands])
            self.rigid = max(self.rigid, width)
            return width
        width = _WIDTHS.get(name) or len(name) + 2 * len(operands)
        for operand in operands:
            width += self._read(operand, level + 1, nesting, in_fraction)
            if type(operand) is Call and operand.op in ("+", "-") and node.op in ("*", "**"):
                counts[_BRACKETS] += 1
                width += 2
        if name in ("sqrt", "abs"):
            self.rigid = max(self.rigid, width)
        return width

    def _leaf(self, node: Node) -> int:
        counts = self.counts
        if isinstance(node, Number):
            width, digits = _lengths(node.value)
            counts[_CONSTANTS] += 1
            counts[_DIGITS] += digits
            self.number = max(self.number, digits)
            self.labels.append(None)
            return width
        assert not isinstance(node, Call)
        self.names.append(node.name)
        self.labels.append(node)
        width = len(node.name)
        if not isinstance(node, Variable):
            counts[_AT["==" if isinstance(node, Equals) else "missing"]] += 1
            width += len(node.level) + 7 if isinstance(node, Equals) else 9
        self.rigid = max(self.rigid, width)
        return width


def _lengths(value: float) -> tuple[int, int]:
    """A number's characters and digits."""
    text = repr(abs(float(value)))
    text = number_text(abs(value)) if "e" in text else text.removesuffix(".0")
    return len(text), len(text) - ("." in text) - ("e" in text) - ("-" in text)


@lru_cache(maxsize=4096)
def profile(formula: Formula) -> Profile:
    reader, terms, names, shapes = _Reader(), [], [], []
    depth = term_depth = 0
    stack = [(formula.tree, "+", 0)]
    while stack:
        node, sign, level = stack.pop()
        if type(node) is Call and node.op in ("+", "-"):
            stack += (node.args[1], node.op, level + 1), (node.args[0], sign, level + 1)
            continue
        if type(node) is Call and node.op == "neg":
            node, sign = node.args[0], "-"
        reader.term(node, sign)
        terms.append(reader.counts)
        names.append(tuple(reader.names))
        shapes.append(hash(tuple(reader.labels)))
        depth, term_depth = max(depth, level + reader.depth), max(term_depth, reader.depth)
    by_term = np.array(terms, np.float32)
    row = np.empty(FIXED, np.float32)
    row[: USED.start] = by_term.sum(axis=0)
    row[USED] = row[: len(PRIMITIVES)] > 0
    symbols, width = int(row[_SIZE]) - 1, int(row[_WIDTH]) - 3
    row[USED.stop :] = (
        depth,
        term_depth,
        reader.nesting,
        len(formula.variables),
        np.count_nonzero(row[USED]),
        reader.argument,
        reader.number,
        math.log(symbols),
        max(0, symbols - 12),
        max(0, symbols - 20),
    )
    return Profile(row, by_term, tuple(names), hash(tuple(sorted(shapes))), width, reader.rigid)


def formula_rows(profiles: Sequence[Profile], places: dict[str, int]) -> Floats:
    """One row for each formula. Variables that `places` lacks are added to its end."""
    rows = _with_variables([sum(p.names, ()) for p in profiles], places)
    if profiles:
        rows[:, :FIXED] = [p.row for p in profiles]
    return rows


def term_rows(profiles: Sequence[Profile], places: dict[str, int]) -> Floats:
    """One row for each term, with nothing in the WHOLE features."""
    rows = _with_variables([names for p in profiles for names in p.names], places)
    rows[:, : USED.start] = np.concatenate([p.terms for p in profiles])
    rows[:, USED] = rows[:, : len(PRIMITIVES)] > 0
    return rows


def _with_variables(mentions: Sequence[Sequence[str]], places: dict[str, int]) -> Floats:
    columns = [places.setdefault(name, len(places)) for names in mentions for name in names]
    rows = np.zeros((len(mentions), FIXED + 2 * len(places)))
    at = np.repeat(np.arange(len(mentions)), list(map(len, mentions)))
    np.add.at(rows[:, FIXED::2], (at, np.array(columns, int)), 1.0)
    rows[:, FIXED + 1 :: 2] = rows[:, FIXED::2] > 0
    return rows
