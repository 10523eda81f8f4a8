"""Made-up answers that a learner sees before the person's own."""

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.phi import phi
from plainfit.taste.answers import Answer
from plainfit.taste.laws import LAWS
from plainfit.taste.primitives import CONSTANT, PrimitiveSet, Tree, as_tree, placed
from plainfit.taste.random_trees import as_formula, random_tree
from plainfit.taste.simulated import choice

WARM_UPS = ("none", "phi", "feynman")
PAIRS = 20


def warm_up_answers(name: str, primitives: PrimitiveSet, rng: np.random.Generator) -> list[Answer]:
    answers: list[Answer] = []
    while name == "phi" and len(answers) < PAIRS:
        first, second = (as_formula(random_tree(primitives, rng), rng) for _ in range(2))
        if (better := choice(phi, first, second)) != "tie":
            answers.append(Answer(first, second, better))
    if name == "feynman":
        laws = list(LAWS.values())
        for number, at in enumerate(rng.permutation(len(laws))[:PAIRS]):
            tree = _restated(Formula.parse(laws[at]), primitives, rng)
            law, mutant = as_formula(tree, rng), as_formula(_grown(tree, primitives, rng), rng)
            swapped = number % 2
            answers.append(
                Answer(mutant, law, "second") if swapped else Answer(law, mutant, "first")
            )
    return answers


def _restated(law: Formula, primitives: PrimitiveSet, rng: np.random.Generator) -> Tree:
    """The law over the table's variables, which stay distinct if there are enough."""
    names = primitives.variables or (CONSTANT,)
    order = np.resize(rng.permutation(len(names)), len(law.variables))
    renamed = {old: names[at] for old, at in zip(law.variables, order, strict=True)}

    def restate(tree: Tree) -> Tree:
        if tree.children:
            return Tree(tree.label, tuple(map(restate, tree.children)))
        return Tree(renamed.get(tree.label, CONSTANT))

    return restate(as_tree(law.tree))


def _grown(tree: Tree, primitives: PrimitiveSet, rng: np.random.Generator) -> Tree:
    """A subtree mutation, tried again until it makes the tree larger."""

    def mutate(node: Tree, level: int) -> Tree:
        shares = np.array([1, *map(_nodes, node.children)])
        at = int(rng.choice(len(shares), p=shares / shares.sum())) - 1
        if at < 0:
            return random_tree(primitives, rng, level)
        children = list(node.children)
        children[at] = mutate(children[at], level + 1)
        return Tree(node.label, tuple(children))

    while _nodes(mutant := mutate(tree, 0)) <= _nodes(tree):
        pass
    return mutant


def _nodes(tree: Tree) -> int:
    return sum(1 for _ in placed(tree))
