"""One program as formulas. Each form is made when first needed, and then kept."""

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.constants import settle, sketch
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Node
from plainfit.problem.rows import REFIT_ROWS, Rows
from plainfit.search.encoding import Program, decode
from plainfit.search.kernel.layout import POWER, UNIT

if TYPE_CHECKING:
    from plainfit.problem.problem import Assessment, Problem

_ROUGHNESS = 15.0  # how many times more accuracy rough constants may give up


class Forms:
    """Get one from `Problem.forms`, so that all searches on the problem share the work."""

    def __init__(self, problem: "Problem", ops: bytes, values: bytes) -> None:
        self._problem = problem
        self.program: Program = tuple(
            zip(np.frombuffer(ops, np.int64).tolist(), np.frombuffer(values).tolist(), strict=True)
        )

    @cached_property
    def shape(self) -> Program:
        """The program without its constants."""
        return tuple((op, value if op in (POWER, UNIT) else 0.0) for op, value in self.program)

    @cached_property
    def tree(self) -> Node:
        problem = self._problem
        return simplify(decode(self.program, problem.inputs.leaves), problem.settings.operators)

    @cached_property
    def draft(self) -> Formula:
        """Good enough to judge its readability, and made without touching the data."""
        return Formula(sketch(self.tree))

    @cached_property
    def shown(self) -> Formula:
        """Rounded on the search's sample."""
        return self._rounded(self._problem.sample, 0)

    @cached_property
    def finished(self) -> "Assessment | None":
        """Refitted, rounded and scored. None if it breaks a limit or is undefined on any row."""
        problem = self._problem
        whole = len(problem.sample) == len(problem.train)
        return self._assess(self.shown if whole else self._rounded(problem.train[:REFIT_ROWS], 4))

    @cached_property
    def rough(self) -> "Assessment | None":
        """The same with fewer digits, for a person who minds them."""
        return self._assess(self._rounded(self._problem.train[:REFIT_ROWS], 2, _ROUGHNESS))

    def _assess(self, formula: Formula) -> "Assessment | None":
        problem = self._problem
        result = problem.score(formula)
        undefined = math.isnan(result.train_r2) or (
            len(problem.validation) and math.isnan(result.validation_r2)
        )
        return None if undefined or problem.settings.breach(formula) else result

    def _rounded(self, rows: Rows, steps: int, roughness: float = 1.0) -> Formula:
        problem = self._problem
        rounded = problem.polish(self.tree, rows, steps, roughness=roughness)
        tree = settle(rounded, lambda t: problem.polish(t, rows, 0), problem.settings.operators)
        return Formula(tree, problem.inputs.seen)
