"""A category's levels, merged where their effects do not differ."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.sums import read_sum, write_sum
from plainfit.formula.tree import Equals, Lookup, Node, map_leaves
from plainfit.problem.dataset import Dataset
from plainfit.problem.problem import Problem


def merged(
    effects: Floats, weights: Floats, order: Sequence[int], allowed: float, noise: float
) -> list[list[int]]:
    """Ward's method: neighbours merge while that adds less than `allowed` to the squared error.

    Sorting alone sets levels apart, so each level that takes part allows `noise` more.
    """
    groups = [[at] for at in order]
    sums, sizes = ([each[at] for [at] in groups] for each in (effects * weights, weights + 1e-300))
    while len(groups) > 2:
        total, size = np.array(sums), np.array(sizes)
        costs = np.diff(total / size) ** 2 / (1 / size[1:] + 1 / size[:-1])
        costs -= noise * (np.convolve(list(map(len, groups)), [1, 1], "valid") - 1)
        if costs[at := int(costs.argmin())] > allowed:
            break
        groups[at] += groups.pop(at + 1)
        sums[at] += sums.pop(at + 1)
        sizes[at] += sizes.pop(at + 1)
    return groups


def with_merged_levels(tree: Node) -> Node:
    """With one lookup in the place of the terms of a sum that only weigh one category's levels."""
    terms, tables = list(read_sum(tree)), dict[str, list[int]]()
    for at, (_, factors) in enumerate(terms):
        if len(factors) == 1 and isinstance(factors[0], Equals | Lookup):
            tables.setdefault(factors[0].name, []).append(at)
    changed = False
    for name, places in tables.items():
        parts = [(terms[at][0], _as_lookup(terms[at][1][0])) for at in places]
        if len(parts) == 1 and (
            abs(parts[0][0]) == 1 or isinstance(terms[places[0]][1][0], Equals)
        ):
            continue
        table: dict[float, list[str]] = {}
        for level in dict.fromkeys(level for _, each in parts for level in each.places):
            value = sum(w * each.values[each.places.get(level, -1)] for w, each in parts)
            table.setdefault(value, []).append(level)
        rows = tuple((tuple(levels), value) for value, levels in table.items())
        terms[places[0]] = 1.0, [Lookup(name, rows, sum(w * each.other for w, each in parts))]
        for at in places[1:]:
            terms[at] = 0.0, []
        changed = True
    return write_sum(terms, 0.0) if changed else tree


def with_typical_other(tree: Node, problem: Problem, rows: Dataset) -> Node:
    """No row fits a lookup's value for new levels, so it takes the one nearest to the mean."""

    def typical(leaf: Node) -> Node:
        if not isinstance(leaf, Lookup) or len(leaf.table) in problem.inputs.places(rows)(leaf):
            return leaf
        mean = np.average(problem.predict(leaf, rows), weights=rows.weights)
        return replace(leaf, other=min(leaf.values[:-1], key=lambda value: abs(value - mean)))

    return map_leaves(tree, typical)


def _as_lookup(node: Node) -> Lookup:
    assert isinstance(node, Equals | Lookup)
    return node if isinstance(node, Lookup) else Lookup(node.name, (((node.level,), 1.0),), 0.0)
