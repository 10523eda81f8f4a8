"""A part of a formula that only jumps, written as a step."""

import numpy as np

from plainfit.fitting.cuts import roundest
from plainfit.fitting.refitting import refit
from plainfit.formula.operators import COMPARISONS, Floats
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Call, Node, Number, Variable, call, unfold
from plainfit.problem.dataset import Dataset
from plainfit.problem.problem import Problem

_FLAT = 0.02  # of a part's range: rows this near one of its ends count as being there
_ON_THE_RAMP = 0.02  # the share of rows that may lie between the ends of a step
_UNSURE = 0.1  # the same for classes, whose rows say little about a ramp's shape


def with_steps(tree: Node, problem: Problem, rows: Dataset) -> Node:
    """Each part that only jumps at some value of a column, such as `min(rain, 0.001)`, as that."""
    classes = problem.loss.outcome is not None

    def rewrite(node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        # From the leaves up, so that the smallest such part is the one replaced.
        node = Call(node.op, tuple(map(rewrite, node.args)))
        bent = node.op == "/" and _has_edge(node.args[1])
        if bent and (step := as_step(call("/", Number(1.0), node.args[1]))):
            return call("*", node.args[0], step)
        return as_step(node) or node

    def as_step(node: Call) -> Node | None:
        if (argument := _argument(node)) is None:
            return None
        column, values = (problem.predict(each, rows) for each in (argument, node))
        return _step(argument, column, values, _UNSURE if classes else _ON_THE_RAMP)

    if ">" not in problem.settings.operators or (stepped := rewrite(tree)) == tree:
        return tree
    stepped = simplify(stepped, problem.settings.operators)
    if classes:
        return stepped
    # On 1, 100 and 1000, `1/x` looks like a step too, but it is the law.
    before, after = (
        1 - problem.loss.score(rows, problem.predict(refit(problem, each, steps=4), rows))
        for each in (tree, stepped)
    )
    return stepped if after <= before + min(0.003, before / 4) + 1e-8 else tree


def _argument(node: Call) -> Node | None:
    """What a part would be a step in: its one column, or all that it clips at both ends."""
    leaves = {leaf for leaf in unfold(node) if not isinstance(leaf, Call | Number)}
    if len(leaves) > 1:
        inner = _clipped(node)
        return _clipped(inner) if inner else None
    if node.op in COMPARISONS:
        may_jump = any(isinstance(arg, Call) for arg in node.args)
    else:
        curved = node.op in ("max", "min", "sqrt", "**") and _has_edge(node)
        may_jump = curved or node.op in ("tanh", "exp", "/")
    return leaf if may_jump and leaves and isinstance(leaf := leaves.pop(), Variable) else None


def _has_edge(node: Node) -> bool:
    return any(isinstance(n, Call) and n.op in ("max", "min", *COMPARISONS) for n in unfold(node))


def _clipped(node: Node) -> Node | None:
    match node:
        case Call("max" | "min", (inner, Number()) | (Number(), inner)):
            return inner
    return None


def _step(argument: Node, column: Floats, values: Floats, ramp: float) -> Node | None:
    if not np.isfinite(values).all() or not np.ptp(values) or len(np.unique(column)) < 3:
        return None
    order = np.argsort(column, kind="stable")
    column, values = column[order], values[order]
    before, after = float(values[0]), float(values[-1])
    if abs(after - before) < (1 - _FLAT) * np.ptp(values):
        return None
    height = (values - before) / (after - before)
    ends = (height < _FLAT).sum(), (height > 1 - _FLAT).sum()
    if len(values) - sum(ends) > ramp * len(values) or min(ends) < 3:
        return None
    above = int(np.argmax(height > 0.5))  # The edge is round, as a row's value could identify it.
    jump = call(">", argument, Number(roundest(*column[[above - 1, above]].tolist())[0]))
    return call("+", call("*", Number(after - before), jump), Number(before))
