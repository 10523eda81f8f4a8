"""Proofs that a tree keeps within bounds, and rises or falls, everywhere in a box.

Interval arithmetic gives the range of its value and slopes. Where that is too loose to tell, the
box is cut in two. Many boxes are worked on at once, each in one column of the arrays.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from plainfit.formula.conditionals import as_if, is_condition
from plainfit.formula.evaluate import Leaf
from plainfit.formula.operators import LOGIC, OPERATORS, Floats
from plainfit.formula.tree import (
    Call,
    Equals,
    Lookup,
    Missing,
    Node,
    Number,
    Variable,
    as_min_max,
    call,
    is_membership,
    walk,
)

Box = Mapping[Leaf, tuple[float, float]]  # A leaf that it lacks is 0 or 1.

_MOST_BOXES, _MOST_CUTS = 2000, 40  # open at one time, and one after another
_JUMPS = {">": 1, ">=": 1, "<": -1, "<=": -1, "==": 0}  # which way, as the first argument rises


@dataclass(frozen=True)
class Claim:
    """That the tree is defined, lies between two numbers, and never moves against a direction."""

    directions: Mapping[str, int]
    low: float = -np.inf
    high: float = np.inf

    @np.errstate(all="ignore")
    def holds(self, tree: Node, box: Box) -> bool:
        """False also where it may be true, but is too close to prove."""
        leaves = list(dict.fromkeys(n for n in walk(tree) if not isinstance(n, Call | Number)))
        ends = [
            (min(leaf.values), max(leaf.values))
            if isinstance(leaf, Lookup)
            else box.get(leaf, (0, 1))
            for leaf in leaves
        ]
        boxes = np.array(ends, float).reshape(-1, 2, 1)
        flags = np.array([isinstance(leaf, Equals | Missing) for leaf in leaves], bool)
        whole = np.diff(boxes, axis=1)[:, 0]
        margins = self._margins(tree, leaves, boxes)
        for _ in range(_MOST_CUTS):
            boxes = boxes[:, :, ~(margins >= 0)]
            if not (count := boxes.shape[2]):
                return True
            if not leaves or count > _MOST_BOXES / len(leaves):
                return False
            halves = _halves(boxes, flags)
            trials = np.concatenate([halves.reshape(len(leaves), 2, -1), _corners(boxes)], axis=2)
            margins = self._margins(tree, leaves, trials)
            if not np.all(margins[halves[0, 0].size :] >= 0):
                return False
            # Each box takes the cut that helps most, and of equals the one across its widest side.
            margins = margins[: halves[0, 0].size].reshape(len(leaves), 2, count)
            short = np.minimum(np.nan_to_num(margins, nan=-1e300, neginf=-1e300), 0).sum(axis=1)
            widths = np.nan_to_num(np.diff(boxes, axis=1)[:, 0] / whole)
            best = short >= short.max(axis=0) - 1e-3 * np.abs(short.max(axis=0))
            cuts, each = np.argmax(best * widths, axis=0), np.arange(count)
            boxes = np.concatenate([halves[:, :, cuts, side, each] for side in (0, 1)], axis=2)
            margins = margins[cuts, :, each].T.ravel()
        return False

    def _margins(self, tree: Node, leaves: Sequence[Node], boxes: Floats) -> Floats:
        """For each box, zero or more if the claim is proved there."""
        value, slopes = _enclose(tree, dict(zip(leaves, boxes, strict=True)), self.directions)
        margins = np.minimum(value[0] - self.low, self.high - value[1])
        for name, slope in slopes.items():
            margins = np.minimum(margins, (slope * self.directions[name]).min(axis=0))
        return np.broadcast_to(margins, boxes.shape[2])


def _halves(boxes: Floats, flags: Floats) -> Floats:
    """By leaf, end, the leaf that is cut, half and box. A positive range is cut by its ratio."""
    low, high = boxes[:, 0], boxes[:, 1]
    middle = np.where(low > 0, np.sqrt(low) * np.sqrt(high), low / 2 + high / 2).clip(low, high)
    halves = np.tile(boxes[:, :, None, None], (1, 1, len(boxes), 2, 1))
    for at, flag in enumerate(flags):
        halves[at, 1, at, 0] = low[at] if flag else middle[at]
        halves[at, 0, at, 1] = high[at] if flag else middle[at]
    return halves


def _corners(boxes: Floats) -> Floats:
    """Some, as boxes of no width: one where the claim fails settles the matter."""
    sides = np.arange(max(2, 64 // boxes.shape[2])) >> np.arange(len(boxes))[:, None] % 6 & 1
    points = np.where(sides[:, :, None], boxes[:, 1:], boxes[:, :1]).reshape(len(boxes), 1, -1)
    return np.repeat(points, 2, axis=1)


def _enclose(
    node: Node, boxes: Mapping[Node, Floats], names: Mapping[str, int]
) -> tuple[Floats, dict[str, Floats]]:
    """The least and greatest value, NaN if it may be undefined, and the same of its slopes."""
    if isinstance(node, Number):
        return np.full((2, 1), node.value), {}
    if not isinstance(node, Call):
        varies = isinstance(node, Variable) and node.name in names
        return boxes[node], {node.name: np.ones((2, 1))} if varies else {}
    if node.op == "clip":
        return _enclose(as_min_max(node), boxes, names)
    if node.op == "or" and is_membership(node):
        return _enclose(reduce(partial(call, "max"), node.args), boxes, names)
    if node.op in LOGIC:
        return _enclose(as_if(node), boxes, names)
    if node.op == "if":
        return _enclose_branches(*node.args, boxes=boxes, names=names)
    if node.op == "between":
        low, inner, high = node.args
        return _enclose(call("*", call(">", inner, low), call("<=", inner, high)), boxes, names)
    ranges, inner_slopes = zip(*(_enclose(arg, boxes, names) for arg in node.args), strict=True)
    points = _spread([_turning_points(node.op, ends) for ends in ranges])
    value = _ends(OPERATORS[node.op].apply(*points))
    defined = np.isfinite(sum(ranges) + value).all(axis=0)
    if node.op == "**":
        defined &= (ranges[0][0] >= 0) | (ranges[1][0] == ranges[1][1])
    elif node.op == "==":
        value[1] = (ranges[0][0] <= ranges[1][1]) & (ranges[1][0] <= ranges[0][1])
    slopes: dict[str, Floats] = {}
    if any(inner_slopes):
        for outer, inner in zip(_slopes(node.op, value, ranges), inner_slopes, strict=True):
            for name, slope in inner.items():
                slopes[name] = slopes.get(name, 0.0) + _product(outer, slope)
    return np.where(defined, value, np.nan), slopes


def _enclose_branches(
    *args: Node, boxes: Mapping[Node, Floats], names: Mapping[str, int]
) -> tuple[Floats, dict[str, Floats]]:
    """Of the branches that may be taken. Where the condition changes, it jumps between them."""
    if not is_condition(args[0]):
        args = call("==", args[0], Number(0.0)), args[2], args[1]
    (holds, turns), (first, own), (second, other) = (_enclose(a, boxes, names) for a in args)

    def taken(a: Floats, b: Floats) -> Floats:
        a, b = np.where(holds[1] == 0, b, a), np.where(holds[0] == 1, a, b)
        return np.where(np.isnan(holds), np.nan, [np.minimum(a[0], b[0]), np.maximum(a[1], b[1])])

    flat = np.zeros((2, 1))
    return taken(first, second), {
        name: taken(own.get(name, flat), other.get(name, flat))
        + _product(turns.get(name, flat), first - second[::-1])
        for name in {*turns, *own, *other}
    }


def _slopes(op: str, value: Floats, ranges: Sequence[Floats]) -> list[Floats]:
    """The range of the derivative by each argument. A jump has an infinite one."""
    if op in _JUMPS:
        first, last = ranges  # An equality that is met only at one end jumps only one way.
        way = _JUMPS[op] or 1 * (first[1] <= last[0]) - (first[0] >= last[1])
        ends = np.vstack([np.where(way > 0, 0.0, -np.inf), np.where(way < 0, 0.0, np.inf)])
        jump = np.where(value[0] < value[1], ends, 0.0)
        return [jump, -jump[::-1]]
    y, *args = _spread([_turning_points(op, ends) for ends in (value, *ranges)])
    slopes = list((OPERATORS[op].slopes or tuple)(y, *args))
    if op == "**":  # The table's rule divides the value by the base, which is loose for a range.
        slopes[0] = args[1] * args[0] ** (args[1] - 1)
    return [_ends(np.asarray(slope, float)) for slope in slopes]


def _turning_points(op: str, ends: Floats) -> Floats:
    """Between these, the operator and its slopes move only one way. A pole is among them."""
    if op in ("sin", "cos"):
        turns = (np.ceil(ends[0] / (np.pi / 2)) + np.arange(4)[:, None]) * (np.pi / 2)
    elif op in ("/", "**", "abs", "tanh"):
        turns = np.zeros((1, 1))
    else:
        return ends
    return np.vstack([ends, np.minimum(np.maximum(turns, ends[0]), ends[1])])


def _spread(points: Sequence[Floats]) -> list[Floats]:
    """Each along an axis of its own, so that together they make every combination."""
    count = len(points)
    return [
        each.reshape(*(len(each) if axis == at else 1 for axis in range(count)), -1)
        for at, each in enumerate(points)
    ]


def _ends(values: Floats) -> Floats:
    flat = values.reshape(-1, values.shape[-1] if values.ndim else 1)
    return np.array([flat.min(axis=0), flat.max(axis=0)], float)


def _product(first: Floats, second: Floats) -> Floats:
    """Zero times infinity is zero here: a part that is flat stays flat under any slope."""
    flat = (first[:, None] == 0) | (second == 0)
    return _ends(np.where(flat, 0.0, first[:, None] * second))
