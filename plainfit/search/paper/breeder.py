"""DEAP's tree operators with a random generator of their own, and no global state."""

import random
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar

from deap import gp
from deap.tools import emo, selection

from plainfit.formula.operators import OPERATORS
from plainfit.formula.tree import Call, Node, Number, call

T = TypeVar("T")

# A `deap.gp.PrimitiveTree`: genes in prefix order. A terminal's value is a leaf of a formula.
Genes = Any

_CONSTANT = gp.Terminal("constant", True, object)  # stands for a number yet to be drawn


class Breeder:
    """Makes, varies and selects trees. Parents are never changed.

    DEAP draws on the global `random`. Seeding that, even under a lock, would leave a run at the
    mercy of any other thread that draws on it, so each breeder has its own copies of DEAP's
    functions, in which that name means `self.random`.
    """

    def __init__(
        self,
        operators: Iterable[str],
        leaves: Iterable[Node],
        constant: Callable[[random.Random], float],
        seed: int | str,
        constant_weight: int = 1,
    ) -> None:
        """A new leaf is a constant as often as it is one of `constant_weight` given leaves.

        An operator that formulas lack, such as a decision tree's test, has two children.
        """
        self.random = random.Random(seed)
        self._constant = constant
        self._gp, self._emo, self._selection = (
            _drawing_on(self.random, module) for module in (gp, emo, selection)
        )
        # Filled directly, since DEAP's own ephemeral constants stay in a global cache for ever.
        self._set = gp.PrimitiveSet("formula", 0)
        self._set.primitives[object] = [_primitive(name) for name in operators]
        self._set.terminals[object] = [*map(_terminal, leaves), *[_CONSTANT] * constant_weight]
        self._set.prims_count = len(self._set.primitives[object])
        self._set.terms_count = len(self._set.terminals[object])

    def half_and_half(self, low: int, high: int) -> Genes:
        """A full or a grown tree, with a depth limit drawn from `low` to `high`. The root is 0."""
        return self._with_constants(self._gp.genHalfAndHalf(self._set, low, high))

    def cross(self, first: Genes, second: Genes) -> tuple[Genes, Genes]:
        """Two children, with one subtree of each parent swapped."""
        one, other = self._gp.cxOnePoint(gp.PrimitiveTree(first), gp.PrimitiveTree(second))
        return one, other

    def mutate(self, parent: Genes, depth: int) -> Genes:
        """A child in which one subtree has been grown anew, to at most that depth."""
        return self._with_subtree(parent, lambda: self._gp.genGrow(self._set, 0, depth))

    def graft(self, parent: Genes, depth: int) -> Genes:
        """Like `mutate`, but the new subtree is full, and is never a single leaf."""
        return self._with_subtree(parent, lambda: self._gp.genFull(self._set, 1, depth))

    def tournament(self, members: Sequence[T], count: int, size: int) -> list[T]:
        """Winners by each member's `fitness`, where greater is better."""
        return list(self._selection.selTournament(members, count, size))

    def crowded_tournament(self, members: Sequence[T], count: int) -> list[T]:
        """NSGA-II's tournament of two: by dominance, then by crowding distance."""
        return list(self._emo.selTournamentDCD(members, count))

    def _with_subtree(self, parent: Genes, make: Callable[[], Genes]) -> Genes:
        return self._gp.mutUniform(
            gp.PrimitiveTree(parent), lambda **_: self._with_constants(make()), self._set
        )[0]

    def _with_constants(self, genes: Iterable[object]) -> Genes:
        return gp.PrimitiveTree(
            _terminal(Number(self._constant(self.random))) if gene is _CONSTANT else gene
            for gene in genes
        )


def fold(genes: Genes, leaf: Callable[[Any], T], apply: Callable[..., T]) -> T:
    """Works from the leaves up, with `leaf(node)` and `apply(operator, *arguments)`."""
    stack: list[T] = []
    for gene in reversed(genes):
        arguments = [stack.pop() for _ in range(gene.arity)]
        stack.append(apply(gene.name, *arguments) if arguments else leaf(gene.value))
    return stack[0]


def operation(name: str, *arguments: Node) -> Node:
    return call("**", *arguments, Number(3.0)) if name == "cube" else call(name, *arguments)


def to_tree(genes: Genes) -> Node:
    return fold(genes, lambda leaf: leaf, operation)


def to_genes(tree: Node) -> Genes:
    """The inverse of `to_tree`."""
    if not isinstance(tree, Call):
        return gp.PrimitiveTree([_terminal(tree)])
    name, arguments = ("cube", tree.args[:1]) if tree.op == "**" else (tree.op, tree.args)
    return joined(name, *map(to_genes, arguments))


def joined(name: str, *children: Genes) -> Genes:
    return gp.PrimitiveTree([_primitive(name), *(gene for child in children for gene in child)])


def _primitive(name: str) -> object:
    arity = OPERATORS[name].arity if name in OPERATORS else 1 if name == "cube" else 2
    return gp.Primitive(name, [object] * arity, object)


def _terminal(leaf: Node) -> object:
    return gp.Terminal(leaf, False, object)


def _drawing_on(generator: random.Random, module: ModuleType) -> SimpleNamespace:
    """The module's functions, calling one another and drawing on the generator."""
    names = vars(module) | {"random": generator}
    for name, value in vars(module).items():
        if isinstance(value, FunctionType) and value.__globals__ is vars(module):
            names[name] = FunctionType(value.__code__, names, name, value.__defaults__)
    return SimpleNamespace(**names)
