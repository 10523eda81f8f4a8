"""Limits that keep a far input from wrecking a prediction. They are part of the printed model."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from plainfit.fitting.cuts import roundest
from plainfit.formula.operators import COMPARISONS
from plainfit.formula.sums import effects, read_sum
from plainfit.formula.tree import Call, Node, Number, Variable, call, map_leaves, variables, walk
from plainfit.problem.dataset import SAMPLE_ROWS, Dataset
from plainfit.problem.problem import Problem
from plainfit.tables.columns import Numbers

_HEAVY_TAIL = 4.0  # standard deviations from the mean, to a column's last value
_TRIMMED = 0.005  # of the rows: the limit of a heavy tail leaves so many beyond it
_NEARLY = 0.01  # of a column's range: a limit may lie so far within it, to be round
_SOARING, _RECOMBINED_ROWS = 3.0, 500  # times the largest target, on any of so many rows


class Limits:
    def __init__(self, problem: Problem, rate: bool = False) -> None:
        """A `rate` is yet to be multiplied by its exposure."""
        self._problem, self._rate, self._rows = problem, rate, problem.train.sample(SAMPLE_ROWS)
        self._columns: dict[Variable, tuple[Node, bool, bool]] = {}

    def clipped(self, tree: Node) -> Node:
        """With each column clipped to its training range, if its effect would run away."""
        if not {"max", "min"} <= {*self._problem.settings.operators}:
            return tree
        runaway = {leaf for _, factors in read_sum(tree) for leaf in self._runaway(factors)}
        # A column of years is a trend in time too, unless the formula takes a power of it.
        bases = (node.args[0] for node in walk(tree) if isinstance(node, Call) and node.op == "**")
        curved = {leaf for base in bases for leaf in walk(base)}
        runaway = {x for x in runaway if x.name.casefold() != "year" or x in curved}

        return map_leaves(
            tree, lambda x: self._column(x)[0] if isinstance(x, Variable) and x in runaway else x
        )

    def bounded(self, tree: Node) -> Node:
        """Under a floor or a cap, if its effects together could leave the target's range."""
        return self._capped(tree) if self._soars(tree) else self._floored(tree)

    def _soars(self, tree: Node) -> bool:
        """Whether it is a product that goes far above every target, on recombined rows.

        Factors of collinear columns may cancel on the rows, and multiply on a new one.
        """
        problem, target, names = self._problem, self._rows.target, variables(tree)
        if self._rate or not problem.loss.measured or problem.settings.bounds or target.min() < 0:
            return False
        if effects(tree)[0] != "product" or any(map(self._is_trend, names)):
            return False
        values = problem.predict(tree, self._recombined)
        return "min" in problem.settings.operators and bool(values.max() > _SOARING * target.max())

    def _capped(self, tree: Node) -> Node:
        top = float(self._problem.train.target.max())
        return call("min", tree, Number(roundest(top, 1.1 * top)[0]))

    @cached_property
    def _recombined(self) -> Dataset:
        """Each column's quantiles in an order of its own, whatever the order of the rows."""
        rows, rng = self._rows, np.random.default_rng(0)
        ranks = np.linspace(0, len(rows) - 1, _RECOMBINED_ROWS).astype(int)
        donors = {}
        for name, column in rows.columns.items():
            values = column.values if isinstance(column, Numbers) else column.codes
            donors[name] = rng.permutation(np.argsort(values[rows.positions])[ranks])
        return rows.recombined(ranks, donors)

    def _is_trend(self, name: str) -> bool:
        return name in self._problem.inputs.trends or name.casefold() == "year"

    def _floored(self, tree: Node) -> Node:
        """Cut off at zero if the target is never negative, and the effects could add up to less."""
        problem, bounds = self._problem, self._problem.settings.bounds
        stated = bounds is not None and bounds[0] is not None
        if stated or not problem.loss.measured or problem.train.target.min() < 0:
            return tree
        values, (kind, parts) = problem.predict(tree, self._rows), effects(tree)
        least = values.min()
        if kind == "sum" and len(parts) > 1:
            each = np.array([problem.predict(part, self._rows) for _, part in parts])
            least = (values - each.sum(axis=0))[0] + each.min(axis=1).sum()
        cut = least < 0 and isinstance(tree, Call) and "max" in problem.settings.operators
        return call("max", tree, Number(0.0)) if cut else tree

    def _runaway(self, factors: list[Node]) -> Iterator[Variable]:
        """A straight line runs away only into a heavy tail."""
        varying = [factor for factor in factors if any(self._numbers(factor))]
        match varying:
            case [Variable() as leaf] | [Call("+" | "-", (Variable() as leaf, Number()))]:
                yield from [leaf] * any(self._column(leaf)[1:])
            case [Call("max" | "min" as op, (Variable() as leaf, Number()))]:
                yield from [leaf] * self._column(leaf)[1:][op == "max"]
            case _:
                yield from (leaf for factor in varying for leaf in self._numbers(factor))

    def _numbers(self, node: Node) -> Iterator[Variable]:
        """The columns that it reads, other than flags and those that it only compares."""
        if not _is_step(node):
            leaves = (each for each in walk(node) if isinstance(each, Variable))
            yield from (
                leaf
                for leaf in leaves
                if self._column(leaf)[0] != leaf or self._problem.inputs.in_time(leaf.name)
            )

    def _column(self, leaf: Variable) -> tuple[Node, bool, bool]:
        """As it is written with its limits, and whether its low and its high tail are heavy."""
        if leaf not in self._columns:
            inputs = self._problem.inputs
            values, (low, high) = inputs.values(leaf, self._rows), inputs.ranges[leaf.name]
            heavy = np.abs(np.array([low, high]) - values.mean()) > _HEAVY_TAIL * values.std()
            trimmed = np.sort(values)[[cut := int(_TRIMMED * len(values)), -1 - cut]]
            flag = np.all((values == low) | (values == high))
            if trimmed[0] < trimmed[1]:
                low, high = np.where(heavy, trimmed, (low, high)).tolist()
            near = _NEARLY * (high - low)
            limits = (
                roundest(low, low + min(near, 5 * _NEARLY * abs(low) or near))[0],
                -roundest(-high, -high + min(near, 5 * _NEARLY * abs(high) or near))[0] + 0.0,
            )
            if digits := self._problem.settings.digits:
                limits = float(f"{limits[0]:.{digits}g}"), float(f"{limits[1]:.{digits}g}")
            free = flag or self._problem.inputs.in_time(leaf.name) or not limits[0] < limits[1]
            written = leaf if free else call("clip", leaf, *map(Number, limits))
            self._columns[leaf] = written, bool(heavy[0]), bool(heavy[1])
        return self._columns[leaf]


def _is_step(node: Node) -> bool:
    return isinstance(node, Call) and node.op in COMPARISONS
