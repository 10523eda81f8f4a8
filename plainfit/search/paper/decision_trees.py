"""The paper's loop with decision trees for two classes as its individuals."""

import math
from collections import Counter
from functools import lru_cache
from hashlib import blake2b
from random import Random

import numpy as np

from plainfit.errors import Option, PlainfitError
from plainfit.formula import Formula
from plainfit.formula.conditionals import branches, shape
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import Outcome
from plainfit.formula.tree import Node, Number, call
from plainfit.problem.dataset import SAMPLE_ROWS, Flags, Positions
from plainfit.search.analysis import Analysis
from plainfit.search.conditions import conditions
from plainfit.search.front import Entry, Front
from plainfit.search.paper.breeder import Breeder, Genes, fold, joined, to_genes
from plainfit.search.paper.engine import RECOMMENDED_TAU, Member, PaperSearch
from plainfit.search.paper.scaling import Behaviour
from plainfit.search.paper.settings import POPULATION

_LEAF = Number(0.0)  # Its value is fitted, as a formula's line is.


class PaperTreeSearch(PaperSearch):
    """A gene is a test, named by its place, or a leaf. Scorers see the very tree that predicts."""

    _most_tries = 5 * POPULATION  # A few columns of levels allow very few trees.

    def __init__(self, analysis: Analysis, *, seed: int) -> None:
        super().__init__(analysis, seed=seed)
        problem = self.problem
        _check(problem.loss.outcome)
        rows = problem.train.sample(SAMPLE_ROWS)
        found = conditions(problem, problem.inputs.matrix(rows), rows.weights, rows.target)
        if not found:
            raise PlainfitError("No column can split the training rows; give one that varies.")
        self._tests = {str(at): each.tree for at, each in enumerate(found)}
        self._opposites = {c.tree: c.opposite or call("not", c.tree) for c in found}
        self._names = {test: name for name, test in self._tests.items()}
        # Repeats make every column about as likely to be drawn, however many tests it has.
        counts = Counter(each.name for each in found)
        repeats = (round(max(counts.values()) / counts[each.name]) for each in found)
        self._drawn = [name for name, n in zip(self._tests, repeats, strict=True) for _ in range(n)]
        self._holds = lru_cache(1024)(self._evaluate)

    def population(self, count: int = POPULATION) -> list[Formula]:
        """Less the lone leaf, which would be asked about as a formula."""
        return [each for each in super().population(count) if each.variables]

    def _breeder(self, generation: int) -> Breeder:
        leaves = [_LEAF] * len(self._drawn)  # so that a growing branch ends half of the time
        return Breeder(self._drawn, leaves, Random.random, f"{self._seed}/{generation}", 0)

    def _genes(self, bare: Node) -> Genes:
        if not (parts := branches(bare)):
            return to_genes(_LEAF)
        test, *sides = parts
        if test not in self._names:
            test = next(own for own, opposite in self._opposites.items() if opposite == test)
            sides.reverse()
        return joined(self._names[test], *map(self._genes, sides))

    def _member(self, genes: Genes) -> Member:
        rows = self.problem.train
        values = np.empty(len(rows))
        tree = fold(genes, lambda leaf: leaf, lambda name, *s: call("if", self._tests[name], *s))
        tree = self._fitted(tree, np.arange(len(rows)), values)
        if shape(tree) == "rules":  # A chain of tests is a tree once its root is turned round.
            test, yes, no = branches(tree)
            tree = call("if", self._opposites[test], no, yes)
        accuracy = rows.weights @ ((values > 0) == rows.target) / rows.weights.sum()
        fingerprint = blake2b(values.tobytes(), digest_size=12).digest()
        behaviour = Behaviour(round(float(accuracy), 12), fingerprint)
        return Member(self._genes(tree), behaviour, self.problem.formula(tree))

    def _fitted(self, tree: Node, reached: Positions, values: Floats) -> Node:
        """Less the branches that no row takes, and with log-odds in its leaves and in `values`."""
        if parts := branches(tree):
            holds = self._holds(parts[0])[reached]
            sides = zip(parts[1:], (reached[holds], reached[~holds]), strict=True)
            taken = [self._fitted(side, own, values) for side, own in sides if len(own)]
            return call("if", parts[0], *taken) if taken[1:] else taken[0]
        weights, target = self.problem.train.weights[reached], self.problem.train.target[reached]
        # Jeffreys' half row of each class keeps the odds finite, and the majority as it is.
        odds = (weights @ target + 0.5) / (weights @ (1 - target) + 0.5)
        values[reached] = value = round(math.log(odds), 3) + 0.0
        return Number(value)

    def _evaluate(self, test: Node) -> Flags:
        return self.problem.predict(test, self.problem.train) > 0

    def _entry(self, member: Member, readability: float) -> Entry:
        scoring = self.analysis.scoring
        shown = scoring.shown(member.bare, scoring.trained(member.bare))
        return Entry(shown.formula, shown.formula.size, readability, **shown.scores)

    def _front(self, rising: list[Entry]) -> Front:
        last = len(rising) - 1
        return Front(tuple(rising), last - int(RECOMMENDED_TAU * last / 100 + 0.5))


def _check(outcome: Outcome | None) -> None:
    if not outcome:
        raise PlainfitError(
            "The paper's search evolves trees only for two classes; for a number, leave out ",
            Option("forms"),
            " or use the default search.",
        )
    if outcome.threshold != Outcome.threshold:
        raise PlainfitError(
            "The paper's search chooses trees by plain accuracy, so leave out ",
            Option("threshold"),
            " and any class weights, or use the default search.",
        )
