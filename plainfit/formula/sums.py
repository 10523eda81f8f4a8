"""A formula as a sum of weighted products or as effects: writing one, and taking one apart."""

from collections.abc import Iterator, Sequence
from functools import reduce

from plainfit.errors import PlainfitError
from plainfit.formula.tree import Call, Lookup, Node, Number, call, variables

Effect = tuple[tuple[str, ...], Node]  # its columns, and its part of the tree
Signed = tuple[Node, float]


def joined(op: str, nodes: Sequence[Node]) -> Node:
    """From the left, as in `(a + b) + c`."""
    return reduce(lambda left, right: call(op, left, right), nodes)


def write_sum(terms: Sequence[tuple[float, Sequence[Node]]], intercept: float) -> Node:
    """Weighted products in the order given, and then the intercept. Weights of 0 and 1 vanish."""
    tree: Node | None = None
    for weight, factors in [*terms, (intercept, [])]:
        if weight:
            shown = weight if tree is None else abs(weight)
            parts: Sequence[Node] = [Number(shown), *factors]
            if abs(shown) == 1 and factors:
                parts = factors if shown > 0 else [call("neg", factors[0]), *factors[1:]]
            product = joined("*", parts)
            tree = product if tree is None else call("+" if weight > 0 else "-", tree, product)
    return tree or Number(0.0)


def addends(node: Node, sign: float = 1.0) -> Iterator[tuple[Node, float]]:
    """Each as it is written, with the sign that stands before it."""
    if isinstance(node, Call) and node.op in ("+", "-"):
        yield from addends(node.args[0], sign)
        yield from addends(node.args[1], sign if node.op == "+" else -sign)
    else:
        yield node, sign


def read_sum(node: Node, weight: float = 1.0) -> Iterator[tuple[float, list[Node]]]:
    """Each addend's weight and its other factors, of which an intercept has none."""
    return (_product(addend, sign) for addend, sign in addends(node, weight))


def uncut(tree: Node) -> Node:
    """Without a constant floor or ceiling round the whole."""
    match tree:
        case Call("max" | "min", (Call() as inner, Number())) | Call(
            "clip", (Call() as inner, Number(), Number())
        ):
            return uncut(inner)
    return tree


def effects(tree: Node) -> tuple[str, list[Effect]]:
    """Whether it is a "sum" or a "product", and its effects in order of first appearance.

    Addends or factors that read the same columns make one effect. The intercept or the base is
    left out, and so is a floor or cap round the whole.
    """
    terms = list(_terms(uncut(tree), 1.0))
    if len(terms) == 1:
        parts = list(factors(terms[0][0]))
        found = _grouped(parts, "*", "/")
        grows = any(isinstance(part, Call) and part.op in ("exp", "**") for part, _ in parts)
        scales = len(parts) > 1 and any(isinstance(part, Lookup) for part, _ in parts)
        if len(found) > 1 or (found and (grows or scales)):
            return "product", found
    return "sum", _grouped(terms, "+", "-")


def without_effect(tree: Node, names: set[str], constant: bool) -> Node:
    """With `constant`, an intercept or a base is added if none is there to take up its mean."""
    kind, found = effects(tree)
    if names not in ({*own} for own, _ in found):
        raise PlainfitError(f"The formula has no effect of just {sorted(names)}.")
    inner = uncut(tree)
    if inner is not tree and isinstance(tree, Call):
        return call(tree.op, without_effect(tree.args[0], names, constant), *tree.args[1:])
    terms = list(_terms(inner, 1.0))
    parts = terms if kind == "sum" else list(factors(terms[0][0]))
    parts = [(part, sign) for part, sign in parts if {*variables(part)} != names]
    if not parts or (constant and all(variables(part) for part, _ in parts)):
        parts = [(Number(0.5), 1.0), *parts]
    op, inverse = ("+", "-") if kind == "sum" else ("*", "/")
    (rest, sign), *others = parts
    if sign < 0:
        rest = call("neg", rest) if kind == "sum" else call("/", Number(1.0), rest)
    for part, sign in others:
        rest = call(op if sign > 0 else inverse, rest, part)
    return rest


def factors(node: Node, power: float = 1.0) -> Iterator[Signed]:
    """Each with 1, or with -1 if it divides. A sign is left out.

    A power of a product and an exponential of a sum come apart into their columns.
    """
    inner: list[Signed] = []
    match node:
        case Call("*" | "/" as op, (left, right)):
            inner = [(left, 1.0), (right, 1.0 if op == "*" else -1.0)]
        case Call("neg", (arg,)):
            inner = [(arg, 1.0)]
        case Call("sqrt" | "**" as op, (Call("*" | "/") as base, *rest)) if len(
            variables(base)
        ) > 1 and not any(map(variables, rest)):
            inner = [(call(op, part, *rest), side) for part, side in factors(base)]
        case Call("exp" | "**" as op, (*rest, Call("+" | "-") as exponent)) if len(
            variables(exponent)
        ) > 1 and not any(map(variables, rest)):
            inner = [(call(op, *rest, part), sign) for part, sign in addends(exponent)]
    if not inner:
        yield node, power
    for part, side in inner:
        yield from factors(part, power * side)


def _terms(node: Node, sign: float) -> Iterator[Signed]:
    """As `addends`, and also of a bracket that is negated."""
    for addend, side in addends(node, sign):
        if isinstance(addend, Call) and addend.op == "neg":
            yield from _terms(addend.args[0], -side)
        else:
            yield addend, side


def _grouped(parts: Sequence[Signed], op: str, inverse: str) -> list[Effect]:
    groups: dict[frozenset[str], Node] = {}
    for part, sign in parts:
        if (key := frozenset(variables(part))) in groups:
            groups[key] = call(op if sign > 0 else inverse, groups[key], part)
        elif sign > 0:
            groups[key] = part
        else:
            groups[key] = call("neg", part) if op == "+" else call("/", Number(1.0), part)
    return [(variables(node), node) for key, node in groups.items() if key]


def _product(node: Node, weight: float) -> tuple[float, list[Node]]:
    match node:
        case Number(value):
            return weight * value, []
        case Call("neg", (inner,)):
            return _product(inner, -weight)
        case Call("*", (left, right)):
            weight, first = _product(left, weight)
            weight, second = _product(right, weight)
            return weight, first + second
    return weight, [node]
