"""Random trees, drawn as in ML-PIE's first experiment."""

from collections.abc import Sequence

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.operators import POWERS
from plainfit.formula.tree import Node, Number, Variable, call
from plainfit.taste.primitives import CONSTANT, PrimitiveSet, Tree

_EXPONENTS = {name: exponent for exponent, name in POWERS.items()}


def random_tree(primitives: PrimitiveSet, rng: np.random.Generator, level: int = 0) -> Tree:
    """A subtree for this level. The chance of a leaf grows with the level's cube."""
    if rng.random() < 0.01 + (level / (primitives.levels - 1)) ** 3:
        at = int(rng.random() * (len(primitives.variables) + 1))
        return Tree(primitives.variables[at] if at < len(primitives.variables) else CONSTANT)
    name, arity = primitives.operators[int(rng.random() * len(primitives.operators))]
    return Tree(name, tuple(random_tree(primitives, rng, level + 1) for _ in range(arity)))


def as_formula(tree: Tree, rng: np.random.Generator) -> Formula:
    """Unsimplified, with constants drawn from [-5, 5]."""

    def node(tree: Tree) -> Node:
        if tree.label in _EXPONENTS and tree.children:
            return call("**", node(tree.children[0]), Number(_EXPONENTS[tree.label]))
        if tree.children:
            return call("**" if tree.label == "power" else tree.label, *map(node, tree.children))
        return Number(round(rng.uniform(-5, 5), 2)) if tree.label == CONSTANT else Variable(tree[0])

    return Formula(node(tree))


def random_formulas(
    count: int, variables: Sequence[str], rng: np.random.Generator
) -> list[Formula]:
    """Bare trees over the paper's operators, at most four levels below the root."""
    primitives = PrimitiveSet.of_formulas(variables)
    return [as_formula(random_tree(primitives, rng), rng) for _ in range(count)]
