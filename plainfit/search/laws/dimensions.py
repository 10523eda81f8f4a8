"""What the units suggest trying first: dimensionless groups, and sums of like quantities."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product

import numpy as np

from plainfit.formula.operators import Floats, operator_names
from plainfit.formula.sums import joined
from plainfit.formula.tree import Node, Number, Variable, call
from plainfit.formula.units import NONE, Unit
from plainfit.problem.problem import Problem

_MOST_COLUMNS, _MOST_FACTORS = 10, 5
_MOST_OF_A_KIND = 60
_POWERS = (1, -1, 2, -2, 3, -3)


def unit_numbers(units: Sequence[Unit]) -> Floats:
    """One number for each, such that multiplying units adds them, and unlike units differ."""
    bases = sorted({base for unit in units for base in unit.bases})
    weights = dict(zip(bases, np.exp(np.sin(1 + np.arange(len(bases)))), strict=True))
    return np.array([sum(weights[b] * p for b, p in unit.bases.items()) for unit in units], float)


def groups(problem: Problem) -> list[Node]:
    """Products without a unit, products with the target's, and pairs of one unit combined."""

    if not problem.knowledge.units:
        return []
    trees = [*monomials(problem, NONE), *pairs(problem)]
    if target := problem.knowledge.target_unit:
        trees += monomials(problem, target)
    allowed = {*problem.settings.operators}
    return [tree for tree in dict.fromkeys(trees) if operator_names(tree) <= allowed]


def monomials(problem: Problem, wanted: Unit) -> list[Node]:
    """The simplest products of whole powers that have that unit or its square, the latter rooted.

    None holds another as a factor.
    """
    columns = {x: unit for x, unit in _columns(problem).items() if not unit.matches(NONE)}
    goal, *numbers = unit_numbers([wanted, *columns.values()])
    found: list[tuple[set[int], Node]] = []
    leaves = list(columns)
    for count in range(1, _MOST_FACTORS + 1):
        powers = np.array(sorted(product(_POWERS, repeat=count), key=lambda p: sum(map(abs, p))))
        for chosen in combinations(range(len(leaves)), count):
            if any(earlier <= {*chosen} for earlier, _ in found):
                continue
            totals = powers @ np.take(numbers, chosen)
            for rooted in (False, True):
                if len(fits := np.flatnonzero(np.abs(totals - goal * (1 + rooted)) < 1e-9)):
                    tree = _product([leaves[at] for at in chosen], powers[fits[0]].tolist())
                    found.append(({*chosen}, call("sqrt", tree) if rooted else tree))
                    break
    return [tree for _, tree in found[:_MOST_OF_A_KIND]]


def _columns(problem: Problem) -> dict[Node, Unit]:
    units, leaves = problem.knowledge.units, problem.inputs.leaves
    known = [leaf for leaf in leaves if isinstance(leaf, Variable) and leaf.name in units]
    return {leaf: units[leaf.name] for leaf in known[:_MOST_COLUMNS]}


def pairs(problem: Problem) -> Iterator[Node]:
    """Sums and differences of two columns of one unit, and of their squares."""
    columns, two = _columns(problem), Number(2.0)
    alike = ((a, b) for a, b in combinations(columns, 2) if columns[a].matches(columns[b]))
    for a, b in islice(alike, _MOST_OF_A_KIND // 4):
        for op in ("+", "-"):
            yield call(op, a, b)
            if not columns[a].matches(NONE):
                yield call(op, call("**", a, two), call("**", b, two))


def _product(leaves: Sequence[Node], powers: Sequence[int]) -> Node:
    def side(sign: int) -> Node:
        factors = [
            leaf if abs(power) == 1 else call("**", leaf, Number(float(abs(power))))
            for leaf, power in zip(leaves, powers, strict=True)
            if power * sign > 0
        ]
        return joined("*", factors) if factors else Number(1.0)

    return call("/", side(1), side(-1)) if min(powers) < 0 else side(1)
