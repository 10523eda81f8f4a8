"""ML-PIE's three ways to turn a tree into numbers. They need only its primitive set."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.operators import FUNCTIONS, Floats
from plainfit.taste.primitives import CONSTANT, PrimitiveSet, Tree, as_tree, placed
from plainfit.taste.random_trees import random_tree

ENCODINGS = ("counts", "levels", "one-hot")

_SCALING_TREES = 1000
# What stands in for an operator of formulas that has no slot of its own.
_KIN = dict.fromkeys(FUNCTIONS, "log")
_KIN |= {
    "square": "cube",
    "cube": "square",
    "power": "cube",
    "min": "max",
    "max": "min",
    ">": "max",
}


class Encoding:
    """Any tree can be encoded. Nodes below the last level count at their ancestor there, and a
    primitive outside the set borrows the slot of its `kin`, or else one picked by its name.
    """

    def __init__(
        self, name: str, primitives: PrimitiveSet, kin: Mapping[str, str] | None = None
    ) -> None:
        self.name, self.primitives = name, primitives
        operators = {op: at for at, (op, _) in enumerate(primitives.operators)}
        self._operators = {a: operators[b] for a, b in (kin or {}).items() if b in operators}
        self._operators |= operators
        leaves = (*primitives.variables, CONSTANT)
        self._leaves = {leaf: at for at, leaf in enumerate(leaves, start=len(operators))}
        self._width = len(operators) + len(leaves)
        # Where each level begins among the slots of the full tree.
        self._starts = np.cumsum([0, *primitives.arity ** np.arange(primitives.levels)]).tolist()
        self._blocks = {"counts": 1, "levels": primitives.levels, "one-hot": self._starts[-1]}[name]
        self.length: int = self._blocks * self._width + (0 if name == "one-hot" else 3)

    def raw(self, tree: Tree) -> Floats:
        """Unscaled: for each block its operators, variables and constants, and then the ratios."""
        arity, last = self.primitives.arity, self.primitives.levels - 1
        nodes, row = list(placed(tree, arity)), np.zeros(self.length)
        for node, level, place in nodes:
            block = 0 if self.name == "counts" else min(level, last)
            if self.name == "one-hot":
                block = self._starts[block] + place // arity ** (level - block)
            row[block * self._width + self._slot(node)] += 1
        if self.name != "one-hot":
            widths = Counter(level for _, level, _ in nodes)
            arities = [len(node.children) for node, _, _ in nodes]
            row[-3:] = (
                len(widths) / len(nodes),
                max(arities) / max(widths.values()),
                arities.count(0) / len(nodes),
            )
        return row

    def __call__(self, trees: Sequence[Tree]) -> Floats:
        """One row for each tree, scaled so that random trees span [0, 1]."""
        low, span = self._range
        return (np.array([self.raw(tree) for tree in trees]).reshape(-1, self.length) - low) / span

    @cached_property
    def _range(self) -> tuple[Floats, Floats]:
        if self.name == "one-hot":
            return np.zeros(self.length), np.ones(self.length)
        rng = np.random.default_rng(0)
        rows = np.array(
            [self.raw(random_tree(self.primitives, rng)) for _ in range(_SCALING_TREES)]
        )
        span = np.ptp(rows, axis=0)
        return rows.min(axis=0), np.where(span > 0, span, 1.0)

    def _slot(self, node: Tree) -> int:
        slot = (self._operators if node.children else self._leaves).get(node.label)
        if slot is not None:
            return slot
        count, pick = len(self.primitives.operators), zlib.crc32(ascii(node.label).encode())
        return pick % count if node.children else count + pick % max(len(self._leaves) - 1, 1)


class FormulaEncoder:
    """An encoding applied to formulas. It remembers those that come round again."""

    def __init__(self, name: str, primitives: PrimitiveSet) -> None:
        self.encoding = encoding = Encoding(name, primitives, _KIN)
        remembered = min(2048, 250_000 // encoding.length)
        self._row = lru_cache(remembered)(lambda formula: encoding([as_tree(formula.tree)])[0])

    def __call__(self, formulas: Sequence[Formula]) -> Floats:
        return np.array(list(map(self._row, formulas))).reshape(-1, self.encoding.length)


shared_encoder = lru_cache(maxsize=16)(FormulaEncoder)
