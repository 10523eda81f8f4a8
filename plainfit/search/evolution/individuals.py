"""One program as formulas. Each is made when first needed, and then kept."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from plainfit.fitting.knots import with_steps
from plainfit.fitting.refitting import polish, tidied
from plainfit.formula import Formula
from plainfit.formula.constants import sketch
from plainfit.formula.plain import is_plain
from plainfit.formula.simplify import simplify
from plainfit.formula.sums import effects
from plainfit.formula.tree import Node, Variable, size, walk
from plainfit.problem.dataset import REFIT_ROWS
from plainfit.search.additive.levels import with_merged_levels, with_typical_other
from plainfit.search.evolution.encoding import Program, decode
from plainfit.search.evolution.kernel.layout import POWER, UNIT
from plainfit.selection.select import Candidate

if TYPE_CHECKING:
    from plainfit.search.evolution.space import Space


class Individual:
    """Get one from `Space.individual`."""

    def __init__(self, space: "Space", ops: bytes, values: bytes) -> None:
        self._space = space
        self.program: Program = tuple(
            zip(np.frombuffer(ops, np.int64).tolist(), np.frombuffer(values).tolist(), strict=True)
        )
        self._drafted: Candidate | None = None
        self._finished: list[Candidate | None] = []

    @cached_property
    def shape(self) -> Program:
        """The program without its constants."""
        return tuple((op, value if op in (POWER, UNIT) else 0.0) for op, value in self.program)

    @cached_property
    def tree(self) -> Node:
        # A member's last bits are cut off, which would move a step's edge past its own row.
        program = tuple((op, float(f"{value:.11g}")) for op, value in self.program)
        tree = with_merged_levels(decode(program, self._space.leaves))
        return simplify(tree, self._space.problem.settings.operators)

    @cached_property
    def draft(self) -> Formula:
        """Good enough to judge its readability, and made without touching the data."""
        return Formula(sketch(self.tree))

    def drafted(self, freedom: float) -> Candidate:
        """With the kernel's own constants: enough to tell whether it is worth finishing."""
        if self._drafted is None:
            problem = self._space.problem
            rows = problem.train.sample(len(self._space.sample))
            error = max(float(np.nan_to_num(problem.error(self.tree, rows), nan=1e9)), 0.0)
            optimism = problem.loss.optimism(error, freedom, problem.train.sample(REFIT_ROWS))
            self._drafted = Candidate(
                self.draft, error, optimism, size(self.tree), _reads_plainly(self.tree)
            )
        return self._drafted

    def finished(self, freedom: float) -> Candidate | None:
        """Refitted, rounded and limited. None if it breaks a limit or is undefined on any row."""
        if not self._finished:
            problem = self._space.problem
            rows = problem.train.sample(REFIT_ROWS)
            tree = with_steps(self.tree, problem, rows)
            settled = tree is self.tree and len(rows) == len(self._space.sample)
            tree = polish(
                problem,
                tree,
                rows,
                0 if settled and len(self._space.leaves) == len(problem.inputs.leaves) else 4,
            )
            # Log loss steepens a ramp for as long as that parts the classes better.
            if problem.loss.outcome and (stepped := with_steps(tree, problem, rows)) != tree:
                tree = polish(problem, stepped, rows, 4)
            found = self._space.finisher.of_tree(
                with_typical_other(tidied(problem, tree, rows), problem, rows), freedom
            )
            found = found and replace(
                found, plain=found.plain and _reads_plainly(found.formula.tree), evolved=True
            )
            sides = (each for each in (problem.train, problem.holdout) if each is not rows)
            defined = found and all(
                np.isfinite(problem.predict(found.formula, s)).all() for s in sides
            )
            self._finished = [found if defined else None]
        return self._finished[0]


def _reads_plainly(tree: Node) -> bool:
    """Parts of one effect that the search chose freely often only cancel each other."""
    leaves = ([n for n in walk(part) if isinstance(n, Variable)] for _, part in effects(tree)[1])
    return is_plain(tree) and all(len(each) == len({*each}) for each in leaves)
