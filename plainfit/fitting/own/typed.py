"""Which of a typed formula's names are constants, and how it is shown once they are fitted."""

import difflib
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from plainfit.errors import PlainfitError
from plainfit.formula.conditionals import shape
from plainfit.formula.constants import constant_places, magnitudes
from plainfit.formula.dates import source_name
from plainfit.formula.exponents import with_thirds
from plainfit.formula.inputs import no_such_column
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Call, Node, Number, Variable, map_leaves, unfold, variables

_NEAR = 0.75  # the likeness of two names, at which one may be a slip for the other
_SHORT = 6  # digits
_PI = 3.14159265  # A formula has no symbol for it, so it is printed in full.


@dataclass(frozen=True)
class Typed:
    """The tree with a number for each constant. A name that appears twice has two places."""

    tree: Node
    named: dict[str, list[int]]
    places: list[list[int]]  # of all that are fitted, the named ones first
    doubts: tuple[str, ...]


def read_typed(tree: Node, columns: Collection[str], refit: bool) -> Typed:
    """Any name that is no column is a constant, and with `refit` so is each number. `pi` is pi."""
    for node in unfold(tree):
        if not isinstance(node, Call | Number | Variable) and node.name not in columns:
            raise no_such_column(node.name, columns)
    free = [name for name in variables(tree) if name not in columns]
    trends = {source_name(column): column for column in columns if "_since_" in column}
    for name in free:  # A trend with another origin, or with none, is no constant.
        if source_name(name) != name and (trend := trends.get(source_name(name))):
            raise PlainfitError(f"There is no input {name!r}; the trend of its dates is {trend!r}.")
    values = {Variable(name): Number(_PI if name == "pi" else 1.0) for name in free}
    numbers = [node for node in unfold(tree) if isinstance(node, Number) or node in values]
    named = {
        name: [place for place, node in enumerate(numbers) if node == Variable(name)]
        for name in free
        if name != "pi"
    }
    filled = map_leaves(tree, lambda leaf: values.get(leaf, leaf))  # type: ignore[arg-type]
    levels = list(_are_levels(filled, splits=shape(filled) != "formula"))
    free_numbers = (p for p in constant_places(filled) if isinstance(numbers[p], Number))
    typed = [[p] for p in free_numbers if refit and not levels[p]]
    doubts = tuple(_doubts(named, columns, variables(filled)))
    return Typed(filled, named, [*named.values(), *typed], doubts)


def _are_levels(node: Node, splits: bool, tested: bool = False) -> Iterator[bool]:
    """Of each number, from the left: whether it is in a test of equality, as in `smoker == 1`.

    With `splits`, any condition counts: a refit changes a tree's leaves, and never its splits.
    """
    if not isinstance(node, Call):
        yield from (tested for leaf in unfold(node) if isinstance(leaf, Number))
    else:
        for at, arg in enumerate(node.args):
            fixed = node.op == "==" or (splits and node.op == "if" and not at)
            yield from _are_levels(arg, splits, tested or fixed)


def _doubts(
    named: Collection[str], columns: Collection[str], used: Collection[str]
) -> Iterator[str]:
    folded = {column.casefold(): column for column in columns}
    for name in named:
        for near in difflib.get_close_matches(name.casefold(), folded, 1, _NEAR):
            yield (
                f"{name!r} is no column, so it was fitted as a constant. "
                f"Did you mean {folded[near]!r}?"
            )
    if named and not used:
        yield "The formula uses no column, so it gives one number for every row."


def tidied(tree: Node, digits: int | None) -> Node:
    """Simplified wherever that makes no constant longer than was allowed, or than it was."""
    most = digits or max([_SHORT, *map(_digits, magnitudes(tree))])

    def tidy(node: Node) -> Node:
        simple = with_thirds(simplify(node))
        if all(_digits(value) <= most for value in magnitudes(simple) - magnitudes(node)):
            return simple
        if not isinstance(node, Call):
            return node
        args = tuple(map(tidy, node.args))
        if node.op in ("+", "-") and (positive := _without_minus(args[1])):
            return Call("-" if node.op == "+" else "+", (args[0], positive))
        return Call(node.op, args)

    return tidy(tree)


def _without_minus(term: Node) -> Node | None:
    """Its negative, if it starts with a negative number."""
    if isinstance(term, Call) and term.op in ("*", "/"):
        first = _without_minus(term.args[0])
        return first and Call(term.op, (first, term.args[1]))
    return Number(-term.value) if isinstance(term, Number) and term.value < 0 else None


def _digits(value: float) -> int:
    return next((count for count in range(1, 17) if float(f"{value:.{count}g}") == value), 17)
