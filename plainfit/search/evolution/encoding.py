"""Between the kernel's programs and formula trees."""

import math
from collections.abc import Sequence

import numpy as np

from plainfit.formula.evaluate import Leaf
from plainfit.formula.exponents import exponent_value
from plainfit.formula.sums import addends, joined
from plainfit.formula.tree import Call, Lookup, Node, Number, call
from plainfit.search.evolution.kernel import layout
from plainfit.search.evolution.kernel.layout import (
    COLUMN,
    CONST,
    NAMES,
    ONE,
    POWER,
    SEARCHED,
    UNIT,
    WEIGHT,
    Archive,
)

Program = Sequence[tuple[int, float]]

_OPERATORS = {NAMES[code]: code for code in SEARCHED}
_NODES = {CONST, ONE, WEIGHT, UNIT, POWER, *SEARCHED, *range(COLUMN, layout.N_CODES)}
_LARGEST_EXPONENT = 9


def to_slots(programs: Sequence[Program]) -> Archive:
    programs = [program for program in programs if 0 < len(program) <= layout.MAX_NODES]
    if unknown := {op for program in programs for op, _ in program} - _NODES:
        raise ValueError(f"The kernel has no node with the code {min(unknown)}.")
    slots = np.zeros(len(programs), layout.SLOT)
    for slot, program in zip(slots, programs, strict=True):
        slot["length"] = len(program)
        slot["op"][: len(program)], slot["value"][: len(program)] = zip(*program, strict=True)
    return slots


def from_slot(slot: Archive) -> Program:
    length = slot["length"]
    return tuple(zip(slot["op"][:length].tolist(), slot["value"][:length].tolist(), strict=True))


def decode(program: Program, leaves: Sequence[Leaf | Lookup]) -> Node:
    stack: list[Node] = []
    for op, value in program:
        if op >= COLUMN:
            stack.append(leaves[op - COLUMN])
        elif op in (CONST, ONE):
            stack.append(Number(value))
        elif op == UNIT:
            stack[-1] = stack[-1] if value > 0 else call("neg", stack[-1])
        elif op == WEIGHT:
            stack[-1] = call("*", Number(value), stack[-1])
        elif op == POWER:
            stack[-1] = call("**", stack[-1], Number(value))
        else:
            arity = SEARCHED[op].arity
            stack[-arity:] = [call(NAMES[op], *stack[-arity:])]
    return joined("+", stack)


def encode(tree: Node, leaves: Sequence[Leaf | Lookup]) -> Program:
    """Empty if the kernel has no way to write the tree."""
    codes = _codes(leaves)
    try:
        return [gene for term in addends(tree) for gene in _term(*term, codes)]
    except KeyError:
        return []


def genes(tree: Node, leaves: Sequence[Leaf | Lookup]) -> Program:
    """Of a tree that is to be part of a term."""
    return _genes(tree, _codes(leaves))


def _codes(leaves: Sequence[Leaf | Lookup]) -> dict[object, int]:
    """Any lookup of a category stands for the one that the kernel has as a column."""
    return {x.name if isinstance(x, Lookup) else x: code for code, x in enumerate(leaves, COLUMN)}


def _term(node: Node, sign: float, codes: dict[object, int]) -> Program:
    bare = _without_weight(node)
    return [*_genes(bare, codes), (UNIT if bare is node else WEIGHT, sign)]


def _without_weight(node: Node) -> Node:
    match node:
        case Number():
            return Number(1.0)
        case Call("*", (Number(), rest)) | Call("neg", (rest,)):
            return rest
        case Call("*" | "/" as op, (left, right)) if (bare := _without_weight(left)) is not left:
            return call(op, bare, right)
    return node


def _genes(node: Node, codes: dict[object, int]) -> Program:
    match node:
        case Number(value):
            return [(ONE if value == 1 else CONST, value)]
        case Call("neg", (arg,)):
            return _genes(call("*", arg, Number(-1.0)), codes)
        case Call("**", (base, Number(power))) if power in range(2, _LARGEST_EXPONENT + 1):
            return [*_genes(base, codes), (POWER, power)]
        case Call("**", (base, exponent)) if (fitted := exponent_value(exponent)) is not None:
            return [*_genes(base, codes), (CONST, fitted), (layout.RAISE, 0.0)]
        case Call("**", (Number(base), exponent)) if base > 0:
            return _genes(call("exp", call("*", exponent, Number(math.log(base)))), codes)
        case Call("<", (left, right)):
            return _genes(call(">", right, left), codes)
        case Call(op, args):
            return [*(gene for arg in args for gene in _genes(arg, codes)), (_OPERATORS[op], 0.0)]
        case Lookup(name):
            return [(codes[name], 0.0)]
    return [(codes[node], 0.0)]
