"""First formulas from regression on the log of the target's magnitude."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.simplify import simplify
from plainfit.formula.sums import joined, write_sum
from plainfit.formula.tree import Node, Number, call
from plainfit.problem.dataset import Dataset
from plainfit.problem.problem import Problem
from plainfit.search.laws.forward import forward
from plainfit.search.laws.precise import Laws, for_logs
from plainfit.search.laws.products import Factor, ProductLaw

_WEIGHT: Node = Number(2.0)  # any number: the kernel refits it
_NEAR_HALF = 0.03  # an exponent this near a half or a whole is also tried as one
_MOST_RATES = 4  # columns in a law with an exponential


def law_seeds(problem: Problem, rows: Dataset, laws: Laws | None) -> Iterator[Node]:
    operators = problem.settings.operators
    columns, rows, weights = for_logs(problem.inputs.leaves, problem.inputs.matrix(rows), rows)
    goal = np.log(np.abs(rows.target))
    if whole := {leaf: values for leaf, values in columns.items() if values.all()}:
        leaves, values = list(whole), np.array(list(whole.values()))
        for chosen, powers in forward(np.log(np.abs(values)), goal, weights, 10):
            for exponents in _roundings(powers, values[chosen], operators):
                yield _product(_WEIGHT, [leaves[at] for at in chosen], exponents)
    if "exp" in operators and columns:
        yield from _exponential(columns, goal, weights, operators)
    if laws:
        for law in laws.found[1:]:
            yield from _written(law, laws.bases, laws.values, operators)


def simplest_law(problem: Problem, laws: Laws | None) -> list[Node]:
    """The simplest precise law. Only its factors make it so, and so their poles are real."""
    if not laws:
        return []
    trees = _written(laws.found[0], laws.bases, laws.values, problem.settings.operators)
    return [simplify(tree, problem.settings.operators) for tree in dict.fromkeys(trees)]


def _exponential(
    columns: Mapping[Node, Floats], goal: Floats, weights: Floats, operators: Collection[str]
) -> Iterator[Node]:
    """Here a rate competes with its column's power, which over a short range can mimic it."""
    whole = [leaf for leaf, values in columns.items() if values.all()]
    rates = dict(columns)
    rates |= {call("/", Number(1.0), x): 1 / v for x, v in columns.items() if v.min() > 1e-50}
    data = np.array([*(columns[leaf] for leaf in whole), *rates.values()])
    design, nodes = (
        np.vstack([np.log(np.abs(data[: len(whole)])), data[len(whole) :]]),
        [*whole, *rates],
    )
    for chosen, slopes in forward(design, goal, weights, _MOST_RATES):
        powered = np.array(chosen) < len(whole)
        bases, rated = (np.array(chosen)[which] for which in (powered, ~powered))
        if terms := [
            (s, [nodes[at]]) for at, s in zip(rated, slopes[~powered].tolist(), strict=True)
        ]:
            outer = call("*", _WEIGHT, call("exp", write_sum(terms, 0.0)))
            for exponents in _roundings(slopes[powered], data[bases], operators):
                yield _product(outer, [nodes[at] for at in bases], exponents)


def _roundings(powers: Floats, values: Floats, operators: Collection[str]) -> Iterator[Floats]:
    """A base that goes negative has only whole powers."""
    wholes, halves = (np.clip(np.round(parts * powers) / parts, -6, 6) for parts in (1, 2))
    choices = [wholes, halves]
    if "power" in operators:
        choices += [powers, np.where(abs(powers - halves) < _NEAR_HALF, halves, powers)]
    return (np.where(values.min(axis=1) < 0, wholes, each) for each in choices)


def _written(
    law: ProductLaw, bases: Sequence[Node], values: Floats, operators: Collection[str]
) -> Iterator[Node]:
    """Each way: `1 - 2*(b/a)**2`, and cleared of its fraction, as `a**2 - 2*b**2`."""
    for cleared in (False, True):
        outer, powers, rates = _WEIGHT, law.powers, []
        for factor, exponent in zip(law.factors, law.exponents.tolist(), strict=True):
            own = np.array(factor.powers, float)
            if abs(factor.turn) > 600:  # No float holds its constant.
                return
            if not factor.sign:
                rates.append(_product(Number(exponent * math.exp(-factor.turn)), bases, own))
                continue
            below, exponent = np.maximum(-own, 0) * cleared, round(2 * exponent) / 2
            outer = _product(outer, [_binomial(factor, bases, values, below)], np.array([exponent]))
            powers = powers - exponent * below
        if rates:
            outer = call("*", outer, call("exp", joined("+", rates)))
        yield from (_product(outer, bases, each) for each in _roundings(powers, values, operators))


def _binomial(factor: Factor, bases: Sequence[Node], values: Floats, below: Floats) -> Node:
    """Times the monomial `below`, and turned round if it is mostly negative, so it has a root."""
    weight, above = factor.sign * math.exp(-factor.turn), np.array(factor.powers) + below
    with np.errstate(all="ignore"):
        ends = (np.prod(values ** powers[:, None], axis=0) for powers in (below, above))
        way = 1.0 if np.mean(next(ends) + weight * next(ends) > 0) >= 0.5 else -1.0
    return call(
        "+", _product(Number(way), bases, below), _product(Number(way * weight), bases, above)
    )


def _product(tree: Node, bases: Sequence[Node], powers: Floats) -> Node:
    for base, power in zip(bases, powers.tolist(), strict=True):
        exponent = power if power % 0.5 else float(int(power))
        if exponent:
            tree = call("*", tree, call("**", base, Number(exponent)))
        if power != exponent:
            tree = call("*" if power > 0 else "/", tree, call("sqrt", base))
    return tree
