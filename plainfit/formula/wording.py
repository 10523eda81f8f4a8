"""Conditions in words."""

from collections.abc import Sequence
from operator import itemgetter

from plainfit.formula.render import render_operand
from plainfit.formula.tree import (
    Call,
    Equals,
    Missing,
    Node,
    Number,
    Variable,
    call,
    is_membership,
    variables,
)

_OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}


def condition_text(condition: Node, negated: bool = False) -> str:
    verb = "is not" if negated else "is"
    match condition:
        case Call("not", (inner,)):
            return condition_text(inner, not negated)
        case Missing(name):
            return f"{name} {verb} missing"
        case Equals(name, level):
            return f"{name} {verb} {level!r}"
        case Call("==", (left, right)):
            return f"{_operand(left)} {verb} {_operand(right)}"
        case Call("or", tests) if is_membership(condition):
            *others, last = (
                repr(t.level) if isinstance(t, Equals) else _operand(t.args[1])
                for t in tests
                if isinstance(t, Equals | Call)
            )
            return f"{variables(condition)[0]} {verb} {', '.join(others)} or {last}"
        case Call(op, (left, right)) if op in _OPPOSITES:
            return f"{_operand(left)} {_OPPOSITES[op] if negated else op} {_operand(right)}"
        case _ if negated:
            return f"not ({condition_text(condition)})"
        case Call("between", args):
            return "{} < {} <= {}".format(*map(_operand, args))
        case Call("and" | "or" as op, parts):
            return f" {op} ".join(map(_part, parts))
    return condition_text(call("==", condition, Number(0.0)), negated=True)


def all_of(conditions: Sequence[Node]) -> Node:
    """Of several bounds on one side of a column, only the tightest."""
    kept: dict[object, tuple[float, Node]] = {}
    for each in conditions:
        negated = isinstance(each, Call) and each.op == "not"
        key: object = each
        tightness = 0.0
        match each.args[0] if isinstance(each, Call) and negated else each:
            case Call(">" | "<=" as op, (Variable(name), Number(cut))):
                key = name, (above := (op == ">") != negated)
                tightness = cut if above else -cut
        kept[key] = max(kept.get(key, (tightness, each)), (tightness, each), key=itemgetter(0))
    first, *others = (each for _, each in kept.values())
    return call("and", first, *others) if others else first


def _operand(node: Node) -> str:
    return node.name if isinstance(node, Variable) else render_operand(node)


def _part(node: Node) -> str:
    joins = getattr(node, "op", "") in ("and", "or") and not is_membership(node)
    return f"({condition_text(node)})" if joins else condition_text(node)
