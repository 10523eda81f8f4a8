"""Steps written as steps, and knots put where there are rows."""

from collections.abc import Iterator

import numpy as np

from plainfit.formula.constants import constant_places
from plainfit.formula.operators import COMPARISONS, Floats
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Call, Node, Number, Variable, call, map_leaves, walk
from plainfit.problem.problem import Problem
from plainfit.problem.rows import Rows

_FLAT = 0.02  # of a part's range: rows this near one of its ends count as being there
_ON_THE_RAMP = 0.02  # the share of rows that may lie between the ends of a step
_VOID = 0.1  # of a column's range: a wider gap between its values has no rows to place a knot by


def with_steps(tree: Node, problem: Problem, rows: Rows) -> Node:
    """Each part that only jumps at some value of a column, such as `min(rain, 0.001)`, as that."""

    def rewrite(node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        # From the leaves up, so that the smallest such part is the one replaced.
        node = Call(node.op, tuple(map(rewrite, node.args)))
        leaves = {leaf for leaf in walk(node) if not isinstance(leaf, Call | Number)}
        hidden = node.op in COMPARISONS and any(isinstance(arg, Call) for arg in node.args)
        if not (hidden or node.op in ("max", "min", "tanh", "exp", "/")) or len(leaves) != 1:
            return node
        if not isinstance(leaf := leaves.pop(), Variable):
            return node
        return _step(leaf, problem.inputs.values(leaf, rows), problem.predict(node, rows)) or node

    if ">" not in problem.settings.operators or (stepped := rewrite(tree)) == tree:
        return tree
    return simplify(stepped, problem.settings.operators)


def _step(leaf: Variable, column: Floats, values: Floats) -> Node | None:
    if not np.isfinite(values).all() or not np.ptp(values) or len(np.unique(column)) < 3:
        return None
    order = np.argsort(column, kind="stable")
    column, values = column[order], values[order]
    before, after = float(values[0]), float(values[-1])
    if abs(after - before) < (1 - _FLAT) * np.ptp(values):
        return None
    height = (values - before) / (after - before)
    ends = (height < _FLAT).sum(), (height > 1 - _FLAT).sum()
    if len(values) - sum(ends) > _ON_THE_RAMP * len(values) or min(ends) < 3:
        return None
    jump = call(">", leaf, Number(float(column[np.argmax(height > 0.5) - 1])))
    return call("+", call("*", Number(after - before), jump), Number(before))


def with_knots_among_rows(tree: Node, problem: Problem, rows: Rows) -> Node:
    """Each knot that lies in a void moves to its better edge, and the other numbers follow."""
    numbers = [node for node in walk(tree) if isinstance(node, Number)]
    knots = dict(_knots(tree))
    places = {place for place, number in enumerate(numbers) if id(number) in knots}
    free = [[place] for place in constant_places(tree) if place not in places]
    for place in sorted(places):
        knot = numbers[place].value
        column = problem.inputs.values(knots[id(numbers[place])], rows)
        below, above = column[column <= knot], column[column >= knot]
        if not len(below) or not len(above):
            continue
        edges, void = (float(below.max()), float(above.min())), _VOID * np.ptp(column)
        if edges[1] - edges[0] > void and min(knot - edges[0], edges[1] - knot) > void / 10:
            moved = [problem.polish(_with(tree, place, edge), rows, 4, free) for edge in edges]
            scores = [problem.objective.score(rows, problem.predict(t, rows)) for t in moved]
            tree = moved[int(np.nan_to_num(scores, nan=-np.inf).argmax())]
    return tree


def _knots(tree: Node) -> Iterator[tuple[int, Variable]]:
    for node in walk(tree):
        match node:
            case Call("max" | "min", (Variable() as leaf, Number() as knot)):
                yield id(knot), leaf
            case Call("max" | "min", (Number() as knot, Variable() as leaf)):
                yield id(knot), leaf


def _with(tree: Node, place: int, value: float) -> Node:
    count = iter(range(len(list(walk(tree)))))
    short = Number(float(f"{value:.4g}"))
    return map_leaves(tree, lambda n: short if type(n) is Number and next(count) == place else n)
