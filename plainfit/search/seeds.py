"""First formulas that regression finds at once: linear sums, power laws and exponential ones."""

from collections.abc import Iterator, Sequence

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.simplify import simplify
from plainfit.formula.sums import joined
from plainfit.formula.tree import Node, Number, Variable, call
from plainfit.formula.units import NONE
from plainfit.problem.problem import Problem
from plainfit.search.groups import monomials, pairs

_WEIGHT = Number(2.0)  # any number: the kernel refits it
_MOST_GROUPS = 6
_NEAR_HALF = 0.03  # an exponent this near a half or a whole is also tried as one
_MOST_BESIDE_A_PAIR = 7
_MOST_RATES = 4  # columns in a law with an exponential


def seeds(problem: Problem, data: Floats) -> Iterator[Node]:
    """`data` has one row for each of the problem's leaves, on its sample."""
    leaves, sample, settings = problem.inputs.leaves, problem.sample, problem.settings
    yield _WEIGHT
    required = [next(x for x in leaves if x.name == name) for name in settings.required_variables]
    for op in ("+", "*") if required else ():
        yield joined(op, required)
    for chosen, _ in _forward(data, sample.target, sample.weights, settings.max_size // 4 + 1):
        terms = [*required, *(leaves[k] for k in chosen if leaves[k] not in required)]
        yield joined("+", terms)
        yield joined("+", [_WEIGHT, *(call("*", _WEIGHT, term) for term in terms)])

    yield from _by_units(problem)
    for law in _laws(problem, data):
        yield simplify(law, settings.operators)


def _laws(problem: Problem, data: Floats) -> Iterator[Node]:
    """Products that regression on the log of the target's magnitude finds."""
    leaves, operators = problem.inputs.leaves, problem.settings.operators
    sample = problem.sample[rows := problem.sample.target != 0]
    numeric = [(x, data[k][rows]) for k, x in enumerate(leaves) if isinstance(x, Variable)]
    bases: list[tuple[Node, Floats]] = [(x, values) for x, values in numeric if values.all()]
    if len(sample) < 3:
        return
    target, logs = np.log(np.abs(sample.target)), [np.log(np.abs(values)) for _, values in bases]
    # The log itself evens out the target, so weights that only do that are not wanted twice.
    evened = sample.weights * (sample.target / np.abs(sample.target).max()) ** 2
    shares = (each / each.sum() for each in (sample.weights, evened) if each.any())
    weights = min(shares, key=lambda each: each @ each)
    signed = np.array([values.min() < 0 for _, values in bases], bool)

    def power_laws(chosen: list[int], powers: Floats, most: int = 4) -> Iterator[Node]:
        wholes, halves = (np.clip(np.round(parts * powers) / parts, -6, 6) for parts in (1, 2))
        choices = [wholes, halves]
        if "power" in operators:
            choices += [powers, np.where(abs(powers - halves) < _NEAR_HALF, halves, powers)]
        for exponents in choices[:most]:
            factors = [bases[k][0] for k in chosen]
            yield _power_law(factors, np.where(signed[chosen], wholes, exponents))

    for chosen, powers in _forward(np.array(logs), target, weights, 10) if bases else ():
        yield from power_laws(chosen, powers)
    for pair in pairs(problem):  # Like quantities often act only through their sum or difference.
        if (values := problem.predict(pair, sample)).all():
            bases.append((pair, values))
            signed = np.append(signed, values.min() < 0)
            widened = np.array([*logs, np.log(np.abs(values))])
            for chosen, powers in list(_forward(widened, target, weights, _MOST_BESIDE_A_PAIR))[
                -1:
            ]:
                yield from power_laws(chosen, powers, 2) if len(logs) in chosen else ()
            bases, signed = bases[:-1], signed[:-1]
    if "exp" not in operators or not numeric:
        return
    rates: list[tuple[Node, Floats]] = [*numeric]
    rates += [(call("/", Number(1.0), x), 1 / v) for x, v in bases if v.min() > 1e-50]
    columns = np.array([*logs, *(values for _, values in rates)])
    for chosen, slopes in _forward(columns, target, weights, _MOST_RATES):
        powered = np.array(chosen) < len(bases)
        terms = [
            call("*", Number(slope), rates[k - len(bases)][0])
            for k, slope in zip(chosen, slopes.tolist(), strict=True)
            if k >= len(bases)
        ]
        for law in power_laws([k for k in chosen if k < len(bases)], slopes[powered]):
            yield from [call("*", law, call("exp", joined("+", terms)))] if terms else []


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
        units = np.sqrt(whole[chosen])
        yield chosen, np.linalg.lstsq(design[chosen].T / units, goal, rcond=None)[0] / units


def _power_law(leaves: Sequence[Node], powers: Floats) -> Node:
    tree: Node = _WEIGHT
    for leaf, power in zip(leaves, powers.tolist(), strict=True):
        exponent = power if power % 0.5 else float(int(power))
        tree = call("*", tree, call("**", leaf, Number(exponent)))
        if power != exponent:
            tree = call("*" if power > 0 else "/", tree, call("sqrt", leaf))
    return tree
