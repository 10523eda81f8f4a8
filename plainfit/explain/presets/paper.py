"""The paper preset: the genetic programming of Andersen, Lensen, Browne and Mei (2024)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from plainfit.explain.sampling.neighbourhood import Neighbourhood, Samples
from plainfit.formula.operators import OPERATORS, Floats
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Node, Number, Variable
from plainfit.search.paper.breeder import Breeder, Genes, to_tree

SAMPLES, GENERATIONS = 1000, 1000
_POPULATION, _TOURNAMENT, _ELITES, _CROSSOVER = 120, 5, 3, 0.9
# The paper leaves these open.
_OPERATORS = {name: OPERATORS[name].apply for name in "+-*/"}
# Only with the customary depth of 17 do trees grow large enough to beat LIME, as the paper's did.
# Crossover cannot change a lone leaf, so shallower trees let a population collapse to a constant.
_MAX_DEPTH, _FIRST_DEPTHS, _MUTATION_DEPTH = 17, (2, 6), 2


@dataclass(frozen=True)
class _Member:
    genes: Genes
    fitness: float  # minus the weighted mean squared error


def evolve(
    near: Neighbourhood,
    samples: Samples,
    target: Floats,
    seed: int,
    generations: int,
    progress: Callable[[float], None] = lambda share: None,
) -> Node:
    """The fittest tree of the last generation, simplified."""
    leaves = near.leaves(range(len(near.features)), samples, target)
    columns = {part.name: samples.part(part) for part in map(samples.name, leaves)}
    # Every term needs its own weight, so half of all new leaves are constants.
    breeder = Breeder(_OPERATORS, map(Variable, columns), _constant, seed, max(len(columns), 1))

    def member(genes: Genes) -> _Member:
        error = samples.weights @ (_run(genes, columns) - target) ** 2 / len(target)
        return _Member(genes, -float(error) if np.isfinite(error) else -np.inf)

    # Nothing is protected: a tree that divides by zero on any sample is the least fit.
    with np.errstate(divide="raise", invalid="raise", over="ignore", under="ignore"):
        population = [member(breeder.half_and_half(*_FIRST_DEPTHS)) for _ in range(_POPULATION)]
        for generation in range(generations):
            population = _next_generation(population, breeder, member)
            progress(generation / generations)
    best = to_tree(max(population, key=lambda one: one.fitness).genes)
    return simplify(samples.fill_in(best))


def _constant(chance: Random) -> float:
    return round(chance.uniform(-1, 1), 3)


def _next_generation(
    population: Sequence[_Member], breeder: Breeder, member: Callable[[Genes], _Member]
) -> list[_Member]:
    children = sorted(population, key=lambda one: -one.fitness)[:_ELITES]
    while len(children) < _POPULATION:
        crossed = breeder.random.random() < _CROSSOVER
        parents = breeder.tournament(population, 2 if crossed else 1, _TOURNAMENT)
        if crossed:
            offspring = list(breeder.cross(parents[0].genes, parents[1].genes))
        else:
            offspring = [breeder.graft(parents[0].genes, _MUTATION_DEPTH)]
        for parent, genes in zip(parents, offspring, strict=True):
            children.append(member(genes) if genes.height <= _MAX_DEPTH else parent)
    return children[:_POPULATION]


def _run(genes: Genes, columns: dict[str, Floats]) -> Any:
    stack: list[Any] = []
    try:  # As `fold`, which is slower in this, the inner loop.
        for gene in reversed(genes):
            if gene.arity:
                stack.append(_OPERATORS[gene.name](stack.pop(), stack.pop()))
            else:
                stack.append(
                    leaf.value if type(leaf := gene.value) is Number else columns[leaf.name]
                )
    except FloatingPointError:
        return np.inf
    return stack[0]
