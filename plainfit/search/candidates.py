"""From a fitted tree to a candidate: limited, checked and scored on the training rows."""

import math

from plainfit.fitting.limits import Limits
from plainfit.formula import Formula
from plainfit.formula.plain import is_plain
from plainfit.formula.sums import effects, factors, joined, uncut
from plainfit.formula.tree import Node, Number, Variable, size, without_limits
from plainfit.problem.dataset import REFIT_ROWS
from plainfit.problem.problem import Problem
from plainfit.selection.select import Candidate

_PRECISE = 0.005  # A formula with less error is trusted beyond its rows, and gets no limits.


class Finisher:
    """`problem` is per unit of exposure, if there is one."""

    def __init__(self, problem: Problem, exposure: str = "") -> None:
        self._problem, self._exposure = problem, exposure
        self._limits, self._rows = Limits(problem, bool(exposure)), problem.train.sample(REFIT_ROWS)

    def of_tree(self, tree: Node, freedom: float, clipped: bool = True) -> Candidate | None:
        """None if it goes against the settings or the knowledge, or is undefined on any row."""
        problem, limits, tries = self._problem, self._limits, [tree]
        if not (error := problem.error(tree, self._rows)) < _PRECISE and math.isfinite(error):
            within = limits.clipped(tree) if clipped else tree
            # Where the settings leave no room for limits, it goes without.
            tries = (
                [limits.bounded(within), limits.bounded(tree), tree]
                if problem.settings.max_size
                else [limits.bounded(within), tree]
            )
        for each in dict.fromkeys(map(problem.knowledge.repaired, tries)):
            if found := self.of_formula(
                problem.formula(each), freedom, error if each is tree else None
            ):
                return found
        return None

    def of_formula(
        self, formula: Formula, freedom: float, error: float | None = None
    ) -> Candidate | None:
        problem = self._problem
        error = problem.error(formula, self._rows) if error is None else error
        if self._exposure:
            formula = problem.formula(_times(formula.tree, Variable(self._exposure)))
        if not math.isfinite(error) or problem.violation(formula):
            return None
        bare = without_limits(uncut(formula.tree))
        optimism = problem.loss.optimism(max(error, 0.0), freedom, self._rows)
        plain = not formula.kind.typeset or is_plain(bare)
        product = formula.kind.typeset and effects(bare)[0] == "product"
        return Candidate(formula, max(error, 0.0), optimism, size(bare), plain, product=product)


def _times(tree: Node, exposure: Node) -> Node:
    parts = list(factors(tree))
    if all(power > 0 for _, power in parts) and joined("*", own := [p for p, _ in parts]) == tree:
        first = isinstance(own[0], Number)
        return joined("*", [*own[:first], exposure, *own[first:]])
    return joined("*", [exposure, tree])
