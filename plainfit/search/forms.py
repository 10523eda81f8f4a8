"""One program as formulas. Each form is made when first needed, and then kept."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.constants import settle, sketch
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Node
from plainfit.problem.problem import Problem
from plainfit.problem.rows import REFIT_ROWS, SAMPLE_ROWS, Rows
from plainfit.problem.scores import Assessment
from plainfit.search.brackets import with_positive_brackets
from plainfit.search.encoding import Program, decode
from plainfit.search.kernel.layout import POWER, UNIT
from plainfit.search.knots import with_knots_among_rows, with_steps

_KEPT = 4000
_ROUGHNESS = 15.0  # how many times more accuracy rough constants may give up


class Forms:
    """Get one from `forms_of`, so that all searches on the problem share the work."""

    def __init__(self, problem: Problem, ops: bytes, values: bytes) -> None:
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
        # A member's last bits are cut off, which would move a step's edge past its own row.
        program = tuple((op, float(f"{value:.11g}")) for op, value in self.program)
        return simplify(decode(program, problem.inputs.leaves), problem.settings.operators)

    @cached_property
    def draft(self) -> Formula:
        """Good enough to judge its readability, and made without touching the data."""
        return Formula(sketch(self.tree))

    @cached_property
    def shown(self) -> Formula:
        """Rounded on the search's sample."""
        return self._rounded(self._problem.train[:SAMPLE_ROWS], 0)

    @cached_property
    def finished(self) -> Assessment | None:
        """Refitted, rounded and scored. None if it breaks a limit or is undefined on any row."""
        problem = self._problem
        whole = len(problem.sample) == len(problem.train)
        return problem.admissible(
            self.shown if whole else self._rounded(problem.train[:REFIT_ROWS], 4)
        )

    @cached_property
    def rough(self) -> Assessment | None:
        """The same with fewer digits, for a person who minds them."""
        problem = self._problem
        return problem.admissible(self._rounded(problem.train[:REFIT_ROWS], 2, _ROUGHNESS))

    def _rounded(self, rows: Rows, steps: int, roughness: float = 1.0) -> Formula:
        problem = self._problem
        tree = with_steps(self.tree, problem, rows)
        rounded = problem.polish(tree, rows, steps if tree is self.tree else 4, roughness=roughness)
        # Log loss steepens a ramp for as long as that parts the classes better.
        if problem.objective.outcome and (tree := with_steps(rounded, problem, rows)) != rounded:
            rounded = problem.polish(tree, rows, 4, roughness=roughness)
        tree = settle(rounded, lambda t: problem.polish(t, rows, 0), problem.settings.operators)
        tree = with_positive_brackets(with_knots_among_rows(tree, problem, rows), problem, rows)
        return Formula(tree, problem.inputs.seen)


def forms_of(problem: Problem) -> Callable[[bytes, bytes], Forms]:
    return problem.once(Forms, lambda: lru_cache(_KEPT)(partial(Forms, problem)))
