"""Archive members as formulas. Each form is made when first needed, and then kept."""

import math
from dataclasses import dataclass
from functools import cached_property

from plainfit.formula import Formula
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Node, Number, map_leaves, walk
from plainfit.search.encoding import Program, decode
from plainfit.search.kernel.layout import ERROR_FLOOR, POWER, UNIT
from plainfit.search.problem import REFIT_ROWS, Assessment, Problem
from plainfit.search.rows import Rows


@dataclass
class Member:
    problem: Problem
    program: Program
    cost: float
    error: float
    size: int
    kind: int
    liking: float = 0.0

    @cached_property
    def shape(self) -> Program:
        """The program without its constants, which a taste does not see."""
        return tuple((op, value if op in (POWER, UNIT) else 0.0) for op, value in self.program)

    @cached_property
    def _tree(self) -> Node:
        return simplify(
            decode(self.program, self.problem.inputs.leaves), self.problem.settings.operators
        )

    @cached_property
    def draft(self) -> Formula:
        """Good enough to judge its readability, and made without touching the data."""
        return Formula(map_leaves(self._tree, _shorten))

    @cached_property
    def shown(self) -> Formula:
        """Rounded on the search's sample."""
        return self._rounded(self.problem.sample, 0)

    @cached_property
    def finished(self) -> Assessment | None:
        """Refitted, rounded and scored. None if it breaks a limit or is undefined on any row."""
        problem = self.problem
        whole = len(problem.sample) == len(problem.train)
        formula = self.shown if whole else self._rounded(problem.train[:REFIT_ROWS], 4)
        result = problem.score(formula)
        undefined = math.isnan(result.train_r2) or (
            len(problem.validation) and math.isnan(result.validation_r2)
        )
        return None if undefined or problem.settings.breach(formula) else result

    @property
    def surcharge(self) -> float:
        """What the guards and complexity add to the log of its error, on all training rows."""
        share = len(self.problem.sample) / len(self.problem.train)
        return share * (self.cost - math.log(self.error + ERROR_FLOOR))

    def _rounded(self, rows: Rows, steps: int) -> Formula:
        problem, tree = self.problem, self._tree
        for _ in range(3):
            rounded = problem.polish(tree, rows, steps)
            tree, steps = simplify(rounded, problem.settings.operators), 0
            # Simplifying may merge rounded constants into a long one, which needs another round.
            if _numbers(tree) <= _numbers(rounded):
                break
        else:
            tree = problem.polish(tree, rows, 0)
        return Formula(tree, problem.inputs.seen)


def _numbers(tree: Node) -> set[float]:
    return {abs(node.value) for node in walk(tree) if isinstance(node, Number)}


def _shorten(leaf: Node) -> Node:
    return Number(float(f"{leaf.value:.3g}")) if isinstance(leaf, Number) else leaf
