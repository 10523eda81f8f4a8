"""One tree for three classes or more. Each class's model is that tree with its own leaf values."""

import numpy as np

from plainfit.fitting.cuts import FINE
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import logit
from plainfit.formula.tree import size
from plainfit.problem.dataset import SAMPLE_ROWS, Dataset
from plainfit.problem.problem import Problem
from plainfit.search.caching import cached_property
from plainfit.search.trees.beam import Beam
from plainfit.search.trees.finding import DIGIT, Model, fewest_rows, most_leaves
from plainfit.search.trees.pool import make_pool
from plainfit.search.trees.structures import Tree
from plainfit.search.trees.teacher import class_probabilities
from plainfit.selection.select import SYMBOL_PRICE

_WIDTH = 4
_PRIOR_ROWS = 5.0  # A leaf's shares are shrunk as if it had so many more rows, from the teacher.


class SharedTree:
    """`codes` has the place of each row's class among the `names`."""

    def __init__(self, problem: Problem, names: list[str], codes: Floats) -> None:
        self._problem, self._names, self._codes = problem, names, codes

    def models(self, name: str) -> list[Model]:
        """That class's log-odds by the tree of each size, with the one to recommend first."""
        return [each[self._names.index(name)] for each in self._trees]

    @cached_property
    def _trees(self) -> list[list[Model]]:
        problem, rows = self._problem, self._problem.train[: 2 * SAMPLE_ROWS]
        flags = np.eye(len(self._names))[self._codes[rows.positions].astype(int)].T
        data = problem.inputs.matrix(rows)
        soft = (flags + 2 * class_probabilities(data, flags, rows.weights)) / 3
        # Levels are put in the order of the classes' first principal component.
        order = np.linalg.eigh(np.cov(soft))[1][:, -1] @ soft
        pool = make_pool(problem, rows.with_target(order, rows.weights), data, FINE)
        statistics = np.vstack([rows.weights, rows.weights * soft, np.maximum(rows.counts, 1)])
        prices, most = DIGIT * pool.digits, most_leaves(problem)
        beam = Beam(pool, problem.settings, statistics, _entropy, prices, fewest_rows(rows))
        found, neutral, root = [], None, Tree(merging=False)
        for tree in (root, *beam.path(root, most, most - 1, _WIDTH)):
            shares, loss = _shares(rows, tree.leaves(pool.truth), flags, soft)
            digits, neutral = min(problem.settings.digits or 3, 3), neutral or loss
            values = [[float(f"{v:.{digits}g}") for v in own] for own in logit(shares).round(2)]
            written = [tree.written(pool, own) for own in values]
            if not problem.violation(problem.formula(written[0])):
                cost = (loss + tree.count * len(flags)) / neutral + SYMBOL_PRICE * size(written[0])
                found.append((cost, [Model(each, tree.count) for each in written]))
        return [models for _, models in sorted(found, key=lambda pair: pair[0])]


def _entropy(sums: Floats) -> Floats:
    parts = np.maximum(sums[1:-1], 1e-12)
    return np.asarray(-(parts * np.log(parts / sums[0])).sum(axis=(0, 1)))


def _shares(rows: Dataset, leaves: np.ndarray, flags: Floats, soft: Floats) -> tuple[Floats, float]:
    """Of each class in each leaf, and their log loss on the rows."""
    own, taught = (
        np.array([np.bincount(leaves, rows.weights * r) for r in m]) for m in (flags, soft)
    )
    counts = own + _PRIOR_ROWS * taught / taught.sum(axis=0) + 0.5 / len(flags)
    shares = counts / counts.sum(axis=0)
    return shares, float(-(own * np.log(shares)).sum())
