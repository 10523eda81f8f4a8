"""What the default taste can notice in a formula.

Some features are sums over the formula's terms, and the rest describe it whole. None of them falls
when a term is added, which is what lets readability never rise within a form. The terms of a tree
or a rule list are its conditions and its leaves.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plainfit.formula import Formula
from plainfit.formula.card import read_card
from plainfit.formula.conditionals import branches, is_condition, shape
from plainfit.formula.forms import FORMS
from plainfit.formula.operators import ARITHMETIC, LOGIC, OPERATOR_NAMES, Floats, operation
from plainfit.formula.render import number_text, render
from plainfit.formula.tree import (
    Call,
    Equals,
    Lookup,
    Missing,
    Node,
    Number,
    Variable,
    is_limit,
    map_leaves,
    size,
    walk,
    without_limits,
)
from plainfit.taste.effort import EFFORT

PRIMITIVES = (*OPERATOR_NAMES, "==", "missing")
_FAMILIES = {"*": "*", "/": "/", "max": "max", "min": "max"}
_FAMILIES |= dict.fromkeys(("square", "cube", "power"), "power")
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
    "mentions",
    "constants",
    "digits",
    "width",
    "brackets",
    "stacked fractions",
)
_OF_CONDITIONS = ("conditions", "and", "or", "not", "digits of cuts")
SUMMED = (*PRIMITIVES, *_TOTALS, *AT_LEVEL, *_OF_CONDITIONS, "effort")
WHOLE = (
    "depth",
    "term depth",
    "nesting",
    "variables",
    "repeats",
    "kinds of operator",
    "summed depth",
    "text length",
    "text brackets",
    "largest argument",
    "longest number",
    "log size",
    "size over 12",
    "size over 20",
    "splits on a path",
    "conditions on a path",
)
# A row is SUMMED, whether each primitive is used, WHOLE, a flag for each form, and then each
# variable's count and use.
USED = slice(len(SUMMED), len(SUMMED) + len(PRIMITIVES))
FORM = slice(USED.stop + len(WHOLE), USED.stop + len(WHOLE) + len(FORMS))
FIXED = FORM.stop

# In characters as rendered: about four lines of half a laptop's screen, and one such line, which
# is the limit for a part that cannot break across lines.
_WIDEST, _WIDEST_RIGID = 160, 44

_AT = {name: at for at, name in enumerate(SUMMED)}
(
    _SIZE,
    _NODES,
    _OPERATIONS,
    _NON_ARITHMETIC,
    _NESTED,
    _TERMS,
    _MENTIONS,
    _CONSTANTS,
    _DIGITS,
    _WIDTH,
    _BRACKETS,
    _STACKED,
) = (_AT[name] for name in _TOTALS)
_EFFORT = np.array([sum(v for names, v in EFFORT.items() if name in names) for name in SUMMED])
_FIRST_LEVEL = {
    name: _AT[f"{_FAMILIES.get(name, 'function')} at 0"]
    for name in OPERATOR_NAMES
    if name not in ("+", "-")
}
# The characters that an operator takes up when rendered. A function takes its name and brackets.
_WIDTHS = {"+": 3, "-": 3, "*": 2, ">": 5, "square": 1, "cube": 1, "power": 1, "sqrt": 2, "abs": 2}


class Profile(NamedTuple):
    row: NDArray[np.float32]  # The first FIXED features.
    terms: NDArray[np.float32]  # SUMMED, for each term.
    names: tuple[str, ...]  # Every mention of a variable, term after term.
    overflow: float  # Above 1 if it is too wide to ask about.
    form: str


class _Reader:
    """Walks one formula, a term at a time."""

    def __init__(self) -> None:
        self.counts: list[int] = []
        self.names: list[str] = []
        self.depth = self.summed_depth = self.nesting = self.argument = self.number = self.rigid = 0

    def term(self, node: Node, sign: str) -> None:
        self.counts = counts = [0] * len(SUMMED)
        self.names, self.depth, self.summed_depth = [], 0, 0
        # A column's limits stand under the formula, and cost one symbol.
        limits = sum(map(is_limit, walk(node)))
        lead = node = without_limits(node) if limits else node
        while type(lead) is Call and lead.op in ("*", "/"):
            lead = lead.args[0]
        if type(lead) is Number and lead.value < 0:
            sign = "-"
        counts[_WIDTH] = 3 + self._read(node, 0, 0, False)
        # The first term is charged for a sign too, so that a term costs the same in any place.
        counts[_SIZE] = 1 + size(node) + limits
        counts[_NODES] += 1
        counts[_AT[sign]] += 1
        counts[_OPERATIONS] += 1
        counts[_TERMS], counts[_MENTIONS] = 1, len(self.names)

    def _read(self, node: Node, level: int, nesting: int, in_fraction: bool) -> int:
        """Count the subtree's features, and return its width."""
        counts = self.counts
        counts[_NODES] += 1
        self.summed_depth += level
        if type(node) is Call and node.op in LOGIC:
            counts[_AT[node.op]] += max(1, len(node.args) - 1)
            return sum(4 + self._read(part, level + 1, nesting, in_fraction) for part in node.args)
        if is_condition(node):
            counts[_AT["conditions"]] += 1
            cuts = (each.value for each in getattr(node, "args", ()) if type(each) is Number)
            counts[_AT["digits of cuts"]] += sum(map(_significant, cuts))
        if not isinstance(node, Call):
            self.depth, self.nesting = max(self.depth, level), max(self.nesting, nesting)
            return self._leaf(node)
        name, operands = operation(node)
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

    def _leaf(self, node: Number | Variable | Equals | Missing | Lookup) -> int:
        counts = self.counts
        if isinstance(node, Number):
            width, count = _lengths(node.value)
            counts[_CONSTANTS] += 1
            counts[_DIGITS] += count
            self.number = max(self.number, count)
            return width
        self.names.append(node.name)
        width = len(node.name)
        if isinstance(node, Lookup):  # It is shown as f(name), with its table under the formula.
            digits = [_lengths(value)[1] for value in set(node.values)]
            counts[_AT["=="]] += 1
            counts[_CONSTANTS] += len(digits)
            counts[_DIGITS] += sum(digits)
            self.number, width = max(self.number, *digits), width + 3
        elif not isinstance(node, Variable):
            counts[_AT["==" if isinstance(node, Equals) else "missing"]] += 1
            width += len(node.level) + 7 if isinstance(node, Equals) else 9
        self.rigid = max(self.rigid, width)
        return width


def _lengths(value: float) -> tuple[int, int]:
    """A number's characters and digits."""
    text = repr(abs(float(value)))
    text = number_text(abs(value)) if "e" in text else text.removesuffix(".0")
    return len(text), len(text) - ("." in text) - ("e" in text) - ("-" in text)


def _significant(value: float) -> int:
    """The digits that keep a number from being round."""
    return len(f"{abs(value):e}".partition("e")[0].replace(".", "").rstrip("0"))


def _longest_path(node: Node) -> tuple[int, int]:
    """The most splits, and the most conditions, that are read on the way to a leaf."""
    if not (parts := branches(node)):
        return 0, 0
    splits, conditions = map(max, _longest_path(parts[1]), _longest_path(parts[2]))
    tests = (n for n in walk(parts[0]) if not (type(n) is Call and n.op in LOGIC))
    return splits + 1, conditions + sum(map(is_condition, tests))


@lru_cache(maxsize=4096)
def profile(formula: Formula) -> Profile:
    reader, terms = _Reader(), []
    names: list[str] = []
    depth = term_depth = summed_depth = 0
    stack = [(formula.tree, "+", 0)]
    # By its text alone, since that is all that a saved taste keeps of it.
    form = "card" if read_card(formula.tree) else shape(formula.tree)
    while stack:
        node, sign, level = stack.pop()
        if type(node) is Call and node.op in ("+", "-"):
            stack += (node.args[1], node.op, level + 1), (node.args[0], sign, level + 1)
            summed_depth += level
            continue
        if form != "formula" and (parts := branches(node)):
            stack += [(part, "+", level + 1) for part in reversed(parts)]
            continue
        if type(node) is Call and node.op == "neg":
            node, sign = node.args[0], "-"
        reader.term(node, sign)
        summed_depth += reader.summed_depth + level * (reader.counts[_NODES] - 1)
        terms.append(reader.counts)
        names += reader.names
        depth, term_depth = max(depth, level + reader.depth), max(term_depth, reader.depth)
    by_term = np.array(terms, np.float32)
    by_term[:, _AT["effort"]] = by_term @ _EFFORT
    row = np.empty(FIXED, np.float32)
    row[: USED.start] = by_term.sum(axis=0)
    row[USED] = row[: len(PRIMITIVES)] > 0
    symbols, width = int(row[_SIZE]) - 1, int(row[_WIDTH]) - 3
    text = str(formula)
    if "lookup(" in text or "clip(" in text:
        bare = without_limits(formula.tree)
        text = render(map_leaves(bare, lambda n: Variable(n.name) if type(n) is Lookup else n))
    row[USED.stop :] = (
        depth,
        term_depth,
        reader.nesting,
        len(formula.variables),
        row[_MENTIONS] - len(formula.variables),
        np.count_nonzero(row[USED]),
        summed_depth,
        len(text),
        text.count("("),
        reader.argument,
        reader.number,
        math.log(symbols),
        max(0, symbols - 12),
        max(0, symbols - 20),
        *_longest_path(formula.tree),
        *(name == form for name in FORMS),
    )
    overflow = max(width / _WIDEST, reader.rigid / _WIDEST_RIGID)
    if form != "formula":  # Its conditions stand one below another.
        overflow = 0.0
    return Profile(row, by_term, tuple(names), overflow, form)


def formula_rows(profiles: Sequence[Profile], places: dict[str, int]) -> Floats:
    """One row for each formula. Variables that `places` lacks are added to its end."""
    fixed = np.frombuffer(b"".join([p.row.data for p in profiles]), np.float32).reshape(-1, FIXED)
    return _with_variables(fixed, profiles, places)


def term_rows(profiles: Sequence[Profile], places: dict[str, int]) -> Floats:
    """One row for each term, with nothing in the WHOLE features."""
    rows = _with_variables(np.concatenate([p.terms for p in profiles]), profiles, places)
    rows[:, USED] = rows[:, : len(PRIMITIVES)] > 0
    return rows


def _with_variables(
    start: NDArray[np.float32], profiles: Sequence[Profile], places: dict[str, int]
) -> Floats:
    """Whole rows that begin with `start`, whose counts of mentions share out the names."""
    names = list(chain.from_iterable(p.names for p in profiles))
    for name in dict.fromkeys(names):
        places.setdefault(name, len(places))
    count, width = len(start), len(places)
    cells = np.repeat(np.arange(count) * width, start[:, _MENTIONS].astype(int))
    cells += np.fromiter(map(places.__getitem__, names), int, len(names))
    mentions = np.bincount(cells, minlength=count * width).reshape(count, width)
    rows = np.zeros((count, FIXED + 2 * width))
    rows[:, : start.shape[1]] = start
    rows[:, FIXED::2], rows[:, FIXED + 1 :: 2] = mentions, mentions > 0
    return rows
