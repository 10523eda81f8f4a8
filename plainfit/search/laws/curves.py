"""The textbook curves in one column, for a table that this column all but explains.

Among a million candidates, some odd one will fit few rows as well. These are known by sight.
"""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from plainfit.fitting.reference import Reference, working_sample
from plainfit.fitting.refitting import polish, refit, tidied
from plainfit.formula import Formula
from plainfit.formula.constants import constant_places
from plainfit.formula.evaluate import evaluate
from plainfit.formula.operators import Floats, operator_names
from plainfit.formula.tree import Node, Number, Variable, call, map_leaves, unfold, variables
from plainfit.problem.dataset import SAMPLE_ROWS, Dataset
from plainfit.problem.problem import Problem

# Each is scaled, and may have an intercept. `t` is `x` counted from near its start, as years are.
_CURVES = {
    Formula.parse(text).tree: intercepts
    for text, intercepts in {
        "exp(rate*t)": (False, True),
        "1 - exp(rate*t)": (False,),
        "exp(rate*t) - exp(faster*t)": (False,),
        "x**power": (False, True),
        "x/(x + half)": (False, True),
        "1/(1 + (x/half)**power)": (False, True),
        "1/(1 + exp(rate*(x - middle)))": (False, True),
        "exp(width*(x - middle)**2)": (False, True),
        "sin(turn*t + phase)": (True,),
    }.items()
}
_ROUGH = 0.25  # of the variance: at most what is left between rows that are neighbours in a column
_CLOSE = 0.1  # of the variance: a curve that leaves more is no likelier than any other formula
_GRID_ROWS, _STEPS, _PROBES = 100, 100, 2000


def curves(problem: Problem, reference: Reference) -> Iterator[tuple[Node, int]]:
    """Those that fit closely, rounded, each with the number of its fitted constants."""
    settings, rows = problem.settings, problem.train.sample(SAMPLE_ROWS)
    if problem.loss.outcome or settings.template or not (leaf := _leading(problem)):
        return
    for tree, places in _guessed(problem, leaf, working_sample(problem, reference)[:_GRID_ROWS]):
        if 2 * len(places) > len(rows) or not operator_names(tree) <= {*settings.operators}:
            continue
        tree = refit(problem, tree, places, _STEPS)
        if problem.loss.score(rows, problem.predict(tree, rows)) > 1 - _CLOSE:
            # With no fixed number to keep in place, rounding may prefer a simple exponent.
            moving = places if len(places) < len(constant_places(tree)) else None
            tree = tidied(problem, polish(problem, tree, rows, 0, moving), rows)
            if _is_tame(problem, tree, leaf):
                yield tree, len(places)


def _is_tame(problem: Problem, tree: Node, leaf: Variable) -> bool:
    """Between the rows it has no pole, and no peak that they do not show."""
    x, target = problem.inputs.values(leaf, problem.train), problem.train.target
    between = np.linspace(x.min(), x.max(), _PROBES)
    values = evaluate(tree, lambda _: between, _PROBES)
    return bool(np.all(np.abs(values - (target.min() + target.max()) / 2) <= np.ptp(target)))


def _guessed(
    problem: Problem, leaf: Variable, few: Dataset
) -> Iterator[tuple[Node, list[list[int]]]]:
    """Each curve at its best on a grid, and the places of the numbers that may move."""
    x = problem.inputs.values(leaf, few)
    if not (span := float(np.ptp(x))):
        return
    start = round(float(x.min()), -math.floor(math.log10(span))) * (abs(x.min()) > 2 * span)
    named = {"x": leaf, "t": call("-", leaf, Number(float(start))) if start else leaf}
    for shape, intercepts in _CURVES.items():
        names = [name for name in variables(shape) if name not in named]
        if start and {"half", "power"} & {*names}:  # These take zero for where things begin.
            continue
        grid = np.array(list(product(*(_starts(name, x) for name in names))))
        values = _on_grid(shape, {"x": x, "t": x - start}, dict(zip(names, grid.T, strict=True)))
        for shifted in intercepts:
            at, *linear = _best(values, few.target, few.weights, shifted)
            scale, intercept, *inner = free = list(map(Number, [*linear, *grid[at].tolist()]))
            tree = call("*", scale, _filled(shape, named | dict(zip(names, inner, strict=True))))
            tree = call("+", tree, intercept) if shifted else tree
            numbers = enumerate(node for node in unfold(tree) if isinstance(node, Number))
            yield tree, [[place] for place, node in numbers if any(node is each for each in free)]


def _leading(problem: Problem) -> Variable | None:
    """The column in which rows that are neighbours have the most alike targets."""
    rows, least, found = problem.train.sample(SAMPLE_ROWS), _ROUGH, None
    for target in (rows.target, rows.target.argsort().argsort()):
        for leaf, values in zip(problem.inputs.leaves, problem.inputs.matrix(rows), strict=True):
            left = np.mean(np.diff(target[values.argsort(kind="stable")]) ** 2) / 2
            closer = left < least * target.var()
            if closer and isinstance(leaf, Variable) and len(np.unique(values)) > 3:
                least, found = left / target.var(), leaf
    return found


def _starts(name: str, x: Floats) -> Floats:
    span, places = np.ptp(x), np.quantile(x, np.linspace(0.05, 0.95, 9))
    rates = np.geomspace(0.3, 100, 8) / span
    return {
        "rate": np.append(-rates, rates),
        "faster": -4 * rates,
        "power": np.array([-3.1, -1.4, -0.6, 0.3, 0.7, 1.4, 3.1]),
        "half": places,
        "middle": places,
        "width": -((rates / 2) ** 2),
        "turn": np.arange(2.0, 60.0) / span,
        "phase": np.array([-1.2, -0.4, 0.4, 1.2]),
    }[name]


def _on_grid(shape: Node, given: dict[str, Floats], constants: dict[str, Floats]) -> Floats:
    """A row of values for each place in the constants."""
    columns = np.broadcast_arrays(*given.values(), *(each[:, None] for each in constants.values()))
    flat = dict(zip([*given, *constants], map(np.ravel, columns), strict=True))
    return evaluate(shape, lambda leaf: flat[leaf.name], columns[0].size).reshape(columns[0].shape)


@np.errstate(all="ignore")
def _best(
    values: Floats, target: Floats, weights: Floats, shifted: bool
) -> tuple[int, float, float]:
    """The row of values that fits best, with its scale and intercept."""
    weights = weights / weights.sum()
    means, mean = shifted * values @ weights, shifted * target @ weights
    centred = values - means[:, None]
    covariances = centred @ (weights * (target - mean))
    scales = np.nan_to_num(covariances / (centred**2 @ weights), posinf=0, neginf=0)
    at = int(np.nan_to_num(scales * covariances).argmax())
    return at, float(scales[at]), float(np.nan_to_num(mean - scales[at] * means[at]))


def _filled(shape: Node, parts: dict[str, Node]) -> Node:
    return map_leaves(shape, lambda leaf: parts[leaf.name] if isinstance(leaf, Variable) else leaf)
