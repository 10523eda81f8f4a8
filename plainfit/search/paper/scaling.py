"""What a bare tree means: robust-scaled columns, protected operators and a fitted line on top."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.evaluate import Leaf
from plainfit.formula.operators import OPERATORS, Floats
from plainfit.formula.tree import Node, Number, Variable, call
from plainfit.problem.dataset import Dataset
from plainfit.problem.problem import Problem
from plainfit.search.paper.breeder import Genes, fold, operation

TINY = 1e-9
FITNESS_ROWS = 20_000  # of a longer table, trees compete on this many training rows
_ROUNDING = 1e-5  # how far rounding the line may move a prediction, in the target's deviations
_NOISE_BITS = 16  # of a float's 52, ignored when predictions are compared


@dataclass(frozen=True)
class Behaviour:
    score: float  # on the training rows: R2 with the best line, or a decision tree's accuracy
    fingerprint: bytes  # the same for trees that predict the same


class Scaling:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._rows = problem.train.sample(FITNESS_ROWS)
        self._pull = self._rows.weights * (self._rows.target - self._rows.mean)
        self._spread = self._rows.spread
        self._scaled: dict[Leaf, tuple[Node, Floats]] = {}

    def behaviour(self, genes: Genes) -> Behaviour | None:
        """None for a tree that overflows."""
        try:
            with np.errstate(all="raise", under="ignore"):
                values = fold(genes, self._values, _protected) + np.zeros(len(self._rows))
                slope, mean = _line(values, self._rows)
                gain = slope * (self._pull @ (values - mean))
        except FloatingPointError:
            return None
        rounded = (values.view(np.int64) + (1 << _NOISE_BITS - 1)) >> _NOISE_BITS
        r2 = float(gain / self._spread) if self._spread else 1.0
        return Behaviour(r2, blake2b(rounded.tobytes(), digest_size=12).digest())

    def formula(self, genes: Genes) -> Formula:
        """The whole model over the table's own columns, with nothing hidden."""
        problem = self._problem
        tree = fold(genes, self._node, self._spelled_out)
        values = problem.predict(Formula(tree), problem.train)
        with np.errstate(all="ignore"):
            slope, intercept = _rounded_line(values, problem.train)
        if not slope:
            return Formula(Number(intercept))
        tree = tree if slope == 1 else call("*", Number(slope), tree)
        return Formula(_shifted(tree, intercept), problem.inputs.seen)

    def _values(self, leaf: Leaf | Number) -> Floats:
        return np.array(leaf.value) if isinstance(leaf, Number) else self._column(leaf)[1]

    def _node(self, leaf: Leaf | Number) -> Node:
        return leaf if isinstance(leaf, Number) else self._column(leaf)[0]

    def _column(self, leaf: Leaf) -> tuple[Node, Floats]:
        """Less its median, over its interquartile range. A 0-or-1 term stays as it is."""
        if leaf not in self._scaled:
            tree: Node = leaf
            if isinstance(leaf, Variable):
                values = self._problem.inputs.values(leaf, self._rows)
                low, median, high = np.quantile(
                    values, [0.25, 0.5, 0.75], method="inverted_cdf", weights=self._rows.weights
                )
                tree = _shifted(leaf, -float(median))
                if (width := float(f"{high - low:.12g}")) not in (0, 1):
                    tree = call("/", tree, Number(width))
            self._scaled[leaf] = tree, self._problem.predict(Formula(tree), self._rows)
        return self._scaled[leaf]

    def _spelled_out(self, name: str, *arguments: Node) -> Node:
        """Computes what `_protected` does, to the last bit, on every row of the table."""
        if name == "log":
            return call("log", call("+", call("abs", *arguments), Number(TINY)))
        if name == "/" and self._vanishes(below := arguments[1]):
            sign = call("-", call(">", below, Number(0.0)), call("<", below, Number(0.0)))
            floored = call("max", call("abs", below), Number(TINY))
            return call("/", call("*", sign, arguments[0]), floored)
        return operation(name, *arguments)

    def _vanishes(self, tree: Node) -> bool:
        problem, formula = self._problem, Formula(tree)
        sides = problem.train, problem.holdout
        return any(np.any(np.abs(problem.predict(formula, rows)) < TINY) for rows in sides)


def _protected(name: str, *arguments: Floats) -> Floats:
    a, b = arguments[0], np.array(3.0) if name == "cube" else arguments[-1]
    if name == "/":
        return np.asarray(np.sign(b) * a / np.maximum(np.abs(b), TINY))
    if name == "log":
        return np.asarray(np.log(np.abs(a) + TINY))
    return OPERATORS["**" if name == "cube" else name].apply(a, b)


def _line(values: Floats, rows: Dataset) -> tuple[float, float]:
    """The least-squares slope from the values to the target, and the values' mean."""
    mean = float(rows.weights @ values / rows.weights.sum())
    # Values that differ only by rounding, as those of a*3/a do, must not be blown up into a fit.
    if not np.ptp(values) > TINY * np.abs(values).max():
        return 0.0, mean
    weighted = rows.weights * (values - mean)
    return float(weighted @ (rows.target - rows.target[0]) / (weighted @ (values - mean))), mean


def _rounded_line(values: Floats, rows: Dataset) -> tuple[float, float]:
    """A slope and an intercept, each with no more digits than it needs."""
    slope, mean = _line(values, rows)
    allowed = _ROUNDING * np.sqrt(rows.spread / rows.weights.sum())
    if not (slope and np.isfinite(slope)):
        return 0.0, _shortest(rows.mean, allowed)
    slope = _shortest(slope, allowed / np.abs(values - mean).max())
    return slope, _shortest(rows.mean - slope * mean, allowed)


def _shortest(value: float, allowed: float) -> float:
    roundings = (0.0, *(float(f"{value:.{digits}g}") for digits in range(1, 18)))
    return next(short for short in roundings if abs(short - value) <= allowed)


def _shifted(tree: Node, by: float) -> Node:
    return call("+" if by > 0 else "-", tree, Number(abs(by))) if by else tree
