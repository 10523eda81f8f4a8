"""A formula that a person typed, with its free constants fitted."""

import re
from collections.abc import Collection

import numpy as np

from plainfit.formula.constants import Constants, constant_places
from plainfit.formula.inputs import no_such_column
from plainfit.formula.tree import Call, Node, Number, Variable, map_leaves, variables, walk
from plainfit.problem.inputs import Inputs
from plainfit.problem.rows import Rows

# Only short names are taken for constants, so that a misspelt column is still an error.
_FREE_NAME = re.compile(r"[^\W\d_]_?\d{0,2}")
_STARTS = 40


def free_names(tree: Node, columns: Collection[str]) -> set[str]:
    """The names that stand for constants. Any other name that is no column is an error."""
    bare = {node.name for node in walk(tree) if isinstance(node, Variable)}
    unknown = [name for name in variables(tree) if name not in columns]
    for name in unknown:
        if name not in bare or not _FREE_NAME.fullmatch(name):
            raise no_such_column(name, columns)
    return set(unknown)


def fit_typed(
    tree: Node, free: set[str], refit: bool, inputs: Inputs, rows: Rows, rng: np.random.Generator
) -> tuple[Node, list[list[int]]]:
    """The tree with the best numbers from several starts, and the places of those that moved.

    A name that appears twice is one constant, with two places.
    """
    numbers = [
        node
        for node in walk(tree)
        if not isinstance(node, Call) and (isinstance(node, Number) or node.name in free)
    ]
    named = [[p for p, node in enumerate(numbers) if node == Variable(n)] for n in sorted(free)]
    unknowns: set[Node] = set(map(Variable, free))
    filled = map_leaves(tree, lambda leaf: Number(1.0) if leaf in unknowns else leaf)
    typed = [[p] for p in constant_places(filled) if refit and isinstance(numbers[p], Number)]
    constants = Constants(filled, inputs.on(rows), rows.target, rows.weights, named + typed)
    given, results = constants.numbers, []
    # Plausible sizes for a constant: 1, a typical value of a column or the target, or its inverse.
    fills = (inputs.seen[name].fill for name in variables(filled) if name in inputs.seen)
    scales = [1.0, *(abs(value) for value in (*fills, rows.mean) if value)]
    for start in range(_STARTS if named else 1):
        constants.numbers = given.copy()
        for places in named if start else []:
            guess = rng.choice(scales) ** rng.choice([-1, 1]) * rng.lognormal()
            constants.numbers[places] = guess * rng.choice([1, 1, -1])
        results.append((constants.fit(50), constants.numbers))
    constants.numbers = min(results, key=lambda result: result[0])[1]
    return constants.tree, named + typed
