"""Candidates for an explanation. Only those that reach the front are rounded and simplified."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from plainfit.explain.shapes import shifted
from plainfit.explain.terms import Fit, Sum, write_sum
from plainfit.formula.constants import Constants
from plainfit.formula.evaluate import evaluate
from plainfit.formula.operators import Floats
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Node, Number, Variable, call, map_leaves, walk

_ROUNDING_SAMPLES, _FITTING_STEPS = 2048, 3

# What each variable of a draft stands for, and its values on the samples.
Parts = Mapping[str, tuple[Node, Floats]]


@dataclass(frozen=True, eq=False)
class Draft:
    fit: Fit
    skeleton: Node
    parts: Parts
    error: float  # as a share of the variance

    @classmethod
    def of_sum(cls, fit: Fit, model: Sum) -> "Draft":
        names = {factor: str(at) for at, factor in enumerate(model.factors)}
        terms = []
        for term in model.terms:
            weight, factors = float(term.weight), []
            for factor in term.factors:
                factors.append(shifted(Variable(names[factor]), factor.offset))
                # Factors that are mostly positive leave the direction to the weight's sign.
                if factor.offset < 0 and fit.weights @ factor.values < 0:
                    factors[-1] = call("-", Number(-factor.offset), Variable(names[factor]))
                    weight = -weight
            terms.append((weight, factors))
        # Lead with a plus, as a simplified formula does, whichever term was found first.
        if lead := next((at for at, (weight, _) in enumerate(terms) if weight > 0), 0):
            terms.insert(0, terms.pop(lead))
        intercept = fit.mean - sum(t.weight * float(fit.weights @ t.product) for t in model.terms)
        intercept *= intercept**2 > 1e-14 * fit.variance
        parts = {name: (factor.bare, factor.bare_values) for factor, name in names.items()}
        return cls(fit, write_sum(terms, float(intercept)), parts, model.error / fit.variance)

    @classmethod
    def of_tree(cls, fit: Fit, skeleton: Node, parts: Parts) -> "Draft":
        values = evaluate(skeleton, lambda leaf: parts[leaf.name][1], len(fit.target))
        error = float(fit.weights @ (fit.target + fit.mean - values) ** 2)
        return cls(fit, skeleton, parts, error / fit.variance)

    @cached_property
    def sketch(self) -> Node:
        """Good enough to judge its readability."""
        return fill_in(map_leaves(self.skeleton, _shorten), self.parts)

    @cached_property
    def finished(self) -> Node:
        tree = self.skeleton
        for _ in range(2):
            rounded = self._rounded(tree)
            if not _numbers(rounded) & {0, 1}:
                return fill_in(rounded, self.parts)
            tree = simplify(rounded, ("square",))
            # Simplifying may merge rounded constants into a long one, which needs another round.
            if _numbers(tree) <= _numbers(rounded):
                break
        return fill_in(tree, self.parts)

    def refitted(self) -> "Draft":
        constants = self._constants(self.skeleton, slice(None))
        error = constants.fit(_FITTING_STEPS)
        return Draft(self.fit, constants.tree, self.parts, error / self.fit.variance)

    def _rounded(self, tree: Node) -> Node:
        constants = self._constants(tree, slice(_ROUNDING_SAMPLES))
        constants.round()
        return constants.tree

    def _constants(self, tree: Node, rows: slice) -> Constants:
        target, weights = self.fit.target[rows] + self.fit.mean, self.fit.weights[rows]
        return Constants(tree, lambda leaf: self.parts[leaf.name][1][rows], target, weights)


def fill_in(skeleton: Node, parts: Parts) -> Node:
    return map_leaves(skeleton, lambda n: parts[n.name][0] if isinstance(n, Variable) else n)


def _shorten(leaf: Node) -> Node:
    return Number(float(f"{leaf.value:.3g}")) if isinstance(leaf, Number) else leaf


def _numbers(tree: Node) -> set[float]:
    return {abs(node.value) for node in walk(tree) if isinstance(node, Number)}
