"""Conditions and `a if c else b`: the shapes of trees and rule lists."""

from collections.abc import Iterator
from functools import reduce
from itertools import count

from plainfit.formula.operators import COMPARISONS, LOGIC
from plainfit.formula.tree import (
    Call,
    Equals,
    Lookup,
    Missing,
    Node,
    Number,
    call,
    is_membership,
    variables,
)

_NO, _YES = Number(0.0), Number(1.0)


def is_condition(node: Node) -> bool:
    """Whether its shape makes its value 1 or 0."""
    if isinstance(node, Call):
        return node.op in COMPARISONS or node.op in ("and", "or", "not")
    return isinstance(node, Equals | Missing)


def branches(node: Node) -> tuple[Node, ...]:
    """Of a conditional: its condition, its value where that holds, and its value elsewhere."""
    return node.args if isinstance(node, Call) and node.op == "if" else ()


def outcomes(tree: Node) -> Iterator[Node]:
    """The leaves of a decision tree, from the left."""
    if parts := branches(tree):
        yield from outcomes(parts[1])
        yield from outcomes(parts[2])
    else:
        yield tree


def numbered(tree: Node) -> Node:
    """The same decisions, with each leaf's place from the left as its value."""
    places = count()

    def copy(node: Node) -> Node:
        parts = branches(node)
        return call("if", parts[0], *map(copy, parts[1:])) if parts else Number(float(next(places)))

    return copy(tree)


def rules(tree: Node) -> tuple[list[tuple[Node, Node]], Node]:
    """Each condition along the chain of `else` with its value, and the value that is left."""
    found = []
    while parts := branches(tree):
        found.append((parts[0], parts[1]))
        tree = parts[2]
    return found, tree


def pruned(tree: Node) -> Iterator[tuple[Node, Node]]:
    """Each split into two leaves, with the tree in which one leaf of their mean replaces it."""
    if not (parts := branches(tree)):
        return
    test, yes, no = parts
    if isinstance(yes, Number) and isinstance(no, Number):
        yield test, Number(float(f"{(yes.value + no.value) / 2:.12g}"))
    yield from ((split, call("if", test, rest, no)) for split, rest in pruned(yes))
    yield from ((split, call("if", test, yes, rest)) for split, rest in pruned(no))


def shape(tree: Node) -> str:
    """A conditional whose outcomes are numbers is "rules" or a "tree", and else a "formula".

    Rules nest only after `else`. A single split on one column is a tree.
    """
    chain, _ = rules(tree)
    if not chain or not all(isinstance(leaf, Number) for leaf in outcomes(tree)):
        return "formula"
    nested = any(branches(value) for _, value in chain)
    return "tree" if nested or (len(chain) == 1 and len(variables(tree)) < 2) else "rules"


def as_if(node: Call) -> Node:
    """An `and`, `or` or `not` written with `if` alone, and a set of levels as a lookup."""
    assert node.op in LOGIC
    *others, last = node.args
    if node.op == "not":
        return call("if", last, _NO, _YES)
    if is_membership(node) and isinstance(last, Equals):
        levels = dict.fromkeys(arg.level for arg in node.args if isinstance(arg, Equals))
        return Lookup(last.name, ((tuple(levels), 1.0),), 0.0)

    def before(rest: Node, first: Node) -> Node:
        return call("if", first, *((rest, _NO) if node.op == "and" else (_YES, rest)))

    end = last if is_condition(last) else call("if", last, _YES, _NO)
    return reduce(before, reversed(others), end)
