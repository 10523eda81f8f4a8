"""Candidates for an explanation. Only those that reach the front are rounded and simplified."""

from dataclasses import dataclass
from functools import cached_property

from plainfit.explain.presets.sums import Fit, Sum
from plainfit.explain.presets.thresholds import shifted
from plainfit.explain.sampling.neighbourhood import Samples
from plainfit.formula.constants import Constants, constant_places, magnitudes, settle, sketch
from plainfit.formula.sums import read_sum, write_sum
from plainfit.formula.tree import Call, Missing, Node, Number, Variable, call, map_leaves, walk

_ROUNDING_SAMPLES = 2048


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
        misses -= misses[0] * fit.anchored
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

    def refitted(self, steps: int) -> "Draft":
        constants = self._constants(self.skeleton, slice(None))
        constants.fit(steps)
        tree = self._tree(constants)
        if self.fit.anchored:
            tree = self.samples.through(tree, float(self.fit.target[0] + self.fit.mean))
        return Draft.of_tree(self.samples, self.fit, tree)

    def _rounded(self, tree: Node) -> Node:
        constants = self._constants(tree, slice(_ROUNDING_SAMPLES))
        constants.round()
        return self._tree(constants)

    def _constants(self, tree: Node, rows: slice) -> Constants:
        part, weights = self.samples.part, self.samples.weights[rows]
        target = self.fit.target[rows] + self.fit.mean
        if not self.fit.anchored:
            return Constants(tree, lambda name: part(name)[rows], target, weights)
        # The tree less its own value at the row, with the same constants on both sides.
        tree = write_sum([term for term in read_sum(tree) if term[1]], 0.0)
        at_row = map_leaves(tree, lambda n: Missing(n.name) if type(n) is Variable else n)
        count = sum(isinstance(node, Number) for node in walk(tree))
        return Constants(
            call("-", tree, at_row),
            lambda name: part(Variable(name.name))[rows if type(name) is Variable else slice(1)],
            target - target[0],
            weights,
            [[place, place + count] for place in constant_places(tree)],
        )

    def _tree(self, constants: Constants) -> Node:
        """If anchored, it lacks its intercept."""
        tree = constants.tree
        return tree.args[0] if self.fit.anchored and isinstance(tree, Call) else tree
