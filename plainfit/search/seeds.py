"""First formulas that regression finds at once: linear sums and power laws."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from plainfit.formula.evaluate import Leaf
from plainfit.formula.operators import Floats
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Node, Number, Variable, call
from plainfit.formula.units import NONE
from plainfit.problem.problem import Problem
from plainfit.search.groups import monomials

_WEIGHT = Number(2.0)  # any number: the kernel refits it
_MOST_GROUPS = 6
_NEAR_HALF = 0.03  # an exponent this near a half or a whole is also tried as one


def seeds(problem: Problem, data: Floats) -> Iterator[Node]:
    """`data` has one row for each of the problem's leaves, on its sample."""
    leaves, sample, settings = problem.inputs.leaves, problem.sample, problem.settings
    yield _WEIGHT
    required = [next(x for x in leaves if x.name == name) for name in settings.required_variables]
    for op in ("+", "*") if required else ():
        yield _chain(op, required)
    for chosen, _ in _forward(data, sample.target, sample.weights, settings.max_size // 4 + 1):
        terms = [*required, *(leaves[k] for k in chosen if leaves[k] not in required)]
        yield _chain("+", terms)
        yield _chain("+", [_WEIGHT, *(call("*", _WEIGHT, term) for term in terms)])

    yield from _by_units(problem)

    positive = [k for k, x in enumerate(leaves) if isinstance(x, Variable) and data[k].min() > 0]
    rows = sample.target != 0
    if positive and rows.sum() > 2:
        logs, target = np.log(data[positive][:, rows]), np.log(np.abs(sample.target[rows]))
        for chosen, powers in _forward(logs, target, sample.weights[rows], 10):
            halves = np.clip(np.round(2 * powers) / 2, -6, 6)
            choices = [np.clip(np.round(powers), -6, 6), halves]
            if "power" in settings.operators:
                choices += [powers, np.where(abs(powers - halves) < _NEAR_HALF, halves, powers)]
            for exponents in choices:
                law = _power_law([leaves[positive[k]] for k in chosen], exponents)
                yield simplify(law, settings.operators)


def _by_units(problem: Problem) -> Iterator[Node]:
    """Buckingham's theorem: a product with the target's unit, times a function of pure groups."""
    if target := problem.knowledge.target_unit:
        pure = monomials(problem, NONE)[:_MOST_GROUPS]
        for scale in monomials(problem, target)[:_MOST_GROUPS]:
            yield (term := call("*", _WEIGHT, scale))
            for group in pure:
                for op in ("*", "/"):
                    yield call("+", term, call(op, term, group))
                yield call("*", term, call("**", group, Number(0.7)))


def _forward(
    data: Floats, target: Floats, weights: Floats, most: int
) -> Iterator[tuple[list[int], Floats]]:
    """Forward selection: each growing choice of rows of `data`, with its coefficients."""
    roots = np.sqrt(weights)
    design = (data - (data @ weights)[:, None] / weights.sum()) * roots
    goal = (target - np.average(target, weights=weights)) * roots
    rest, chosen = design.copy(), []
    whole = np.einsum("ij,ij->i", design, design)
    for _ in range(min(most, len(data))):
        lengths = np.einsum("ij,ij->i", rest, rest)
        lengths[lengths <= 1e-12 * whole] = np.inf
        best = int(np.argmax((rest @ goal / np.sqrt(lengths)) ** 2))
        if np.isinf(lengths[best]):
            return
        chosen.append(best)
        rest -= np.outer(rest @ rest[best] / lengths[best], rest[best])
        yield chosen, np.linalg.lstsq(design[chosen].T, goal, rcond=None)[0]


def _power_law(leaves: Sequence[Leaf], powers: Floats) -> Node:
    tree: Node = _WEIGHT
    for leaf, power in zip(leaves, powers.tolist(), strict=True):
        exponent = power if power % 0.5 else float(int(power))
        tree = call("*", tree, call("**", leaf, Number(exponent)))
        if power != exponent:
            tree = call("*" if power > 0 else "/", tree, call("sqrt", leaf))
    return tree


def _chain(op: str, nodes: Sequence[Node]) -> Node:
    return reduce(lambda left, right: call(op, left, right), nodes)
