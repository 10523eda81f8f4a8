"""Candidates for an explanation. Only those that reach the front are rounded and simplified."""

from dataclasses import dataclass
from functools import cached_property

from plainfit.explain.presets.sums import Fit, Sum
from plainfit.explain.sampling.neighbourhood import Samples
from plainfit.formula.constants import Constants, magnitudes, settle, sketch
from plainfit.formula.sums import write_sum
from plainfit.formula.tree import Node, Number, call
from plainfit.search.thresholds import shifted

_ROUNDING_SAMPLES, _FITTING_STEPS = 2048, 3


@dataclass(frozen=True, eq=False)
class Draft:
    samples: Samples
    fit: Fit
    skeleton: Node  # over the samples' named parts, whose thresholds stay as they are
    error: float  # as a share of the variance

    @classmethod
    def of_sum(cls, samples: Samples, fit: Fit, model: Sum) -> "Draft":
        terms = []
        for term in model.terms:
            weight, factors = float(term.weight), []
            for factor in term.factors:
                part = samples.name(factor.over(factor.source.tree))
                factors.append(shifted(part, factor.offset))
                # Factors that are mostly positive leave the direction to the weight's sign.
                if factor.offset < 0 and fit.weights @ factor.values < 0:
                    factors[-1], weight = call("-", Number(-factor.offset), part), -weight
            terms.append((weight, factors))
        # Lead with a plus, as a simplified formula does, whichever term was found first.
        if lead := next((at for at, (weight, _) in enumerate(terms) if weight > 0), 0):
            terms.insert(0, terms.pop(lead))
        intercept = fit.mean - sum(t.weight * float(fit.weights @ t.values) for t in model.terms)
        intercept *= intercept**2 > 1e-14 * fit.variance
        return cls(samples, fit, write_sum(terms, float(intercept)), model.error / fit.variance)

    @classmethod
    def of_tree(cls, samples: Samples, fit: Fit, skeleton: Node) -> "Draft":
        misses = fit.target + fit.mean - samples.evaluate(samples.fill_in(skeleton))
        return cls(samples, fit, skeleton, float(fit.weights @ misses**2) / fit.variance)

    @cached_property
    def sketch(self) -> Node:
        return self.samples.fill_in(sketch(self.skeleton))

    @cached_property
    def finished(self) -> Node:
        tree = self._rounded(self.skeleton)
        if magnitudes(tree) & {0, 1}:
            tree = settle(tree, self._rounded, ("square",))
        return self.samples.fill_in(tree)

    def refitted(self) -> "Draft":
        constants = self._constants(self.skeleton, slice(None))
        error = constants.fit(_FITTING_STEPS)
        return Draft(self.samples, self.fit, constants.tree, error / self.fit.variance)

    def _rounded(self, tree: Node) -> Node:
        constants = self._constants(tree, slice(_ROUNDING_SAMPLES))
        constants.round()
        return constants.tree

    def _constants(self, tree: Node, rows: slice) -> Constants:
        target, weights = self.fit.target[rows] + self.fit.mean, self.fit.weights[rows]
        return Constants(tree, lambda part: self.samples.part(part)[rows], target, weights)
