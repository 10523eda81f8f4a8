"""What a taste can notice in a formula, and what it assumes before any answer."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.operators import COMPARISONS, Floats, operator_names
from plainfit.formula.render import number_text
from plainfit.formula.tree import Call, Equals, Missing, Node, Number, Variable

# A kind, and which operator, variable or level it is about. Features are named and not numbered,
# so any variable can appear at any time.
Feature = tuple[str, str]

ARITHMETIC = frozenset("+-*/")
_LEVELS = 5


@dataclass(frozen=True)
class Prior:
    """A weight's mean and spread, in log-odds of being chosen for each unit of the feature."""

    mean: float
    spread: float
    heavy_tailed: bool = False  # People feel strongly about one or two of these.


PRIORS = {
    "size": Prior(-0.16, 0.16),
    "operations": Prior(-0.04, 0.12),
    "non-arithmetic": Prior(-0.3, 0.5),
    "nesting": Prior(-0.4, 0.6),
    "depth": Prior(-0.04, 0.12),
    "variables": Prior(-0.04, 0.2, heavy_tailed=True),
    "constants": Prior(0.0, 0.12, heavy_tailed=True),
    "digits": Prior(-0.008, 0.025, heavy_tailed=True),
    "operator count": Prior(0.0, 0.3, heavy_tailed=True),
    "operator used": Prior(0.0, 0.45, heavy_tailed=True),
    "variable count": Prior(0.0, 0.12, heavy_tailed=True),
    "variable used": Prior(0.0, 0.4, heavy_tailed=True),
    "at level": Prior(0.0, 0.12),
}


def primitive(node: Node) -> str | None:
    """The operator that a node shows, by its public name."""
    if isinstance(node, Equals | Missing):
        return "==" if isinstance(node, Equals) else "missing"
    if not isinstance(node, Call):
        return None
    if node.op == "**":
        exponent = node.args[1] if isinstance(node.args[1], Number) else Variable("")
        return next(iter(operator_names(Call("**", (Variable(""), exponent)))))
    return ">" if node.op in COMPARISONS else "-" if node.op == "neg" else node.op


def placed_nodes(tree: Node) -> Iterator[tuple[Node, int, int]]:
    """Each node, its level, and the non-arithmetic operations from the root down to it."""
    stack = [(tree, 0, 0)]
    while stack:
        node, level, nesting = stack.pop()
        operator = primitive(node)
        nesting += operator is not None and operator not in ARITHMETIC
        yield node, level, nesting
        if isinstance(node, Call):
            # The 2 of a square is part of the operator, and not a constant to read.
            fixed = node.op == "**" and node.args[1] in (Number(2), Number(3))
            stack += [(arg, level + 1, nesting) for arg in node.args[: 1 if fixed else None]]


@lru_cache(maxsize=4096)
def features(formula: Formula) -> Mapping[Feature, int]:
    counts = Counter({("size", ""): formula.size, ("variables", ""): len(formula.variables)})
    depth = deepest_nesting = 0
    for node, level, nesting in placed_nodes(formula.tree):
        depth, deepest_nesting = max(depth, level), max(deepest_nesting, nesting)
        if operator := primitive(node):
            counts["operations", ""] += 1
            counts["non-arithmetic", ""] += operator not in ARITHMETIC
            counts["operator count", operator] += 1
            counts["operator used", operator] = 1
            if level < _LEVELS:
                counts["at level", f"{level} {operator}"] += 1
        if isinstance(node, Number):
            counts["constants", ""] += 1
            counts["digits", ""] += sum(map(str.isdigit, number_text(node.value)))
        elif not isinstance(node, Call):
            counts["variable count", node.name] += 1
            counts["variable used", node.name] = 1
    counts["depth", ""], counts["nesting", ""] = depth, deepest_nesting
    return counts


def feature_matrix(formulas: Sequence[Formula], places: dict[Feature, int]) -> Floats:
    """One row for each formula. Features that `places` lacks are added to its end."""
    rows = [features(formula) for formula in formulas]
    columns = [places.setdefault(feature, len(places)) for row in rows for feature in row]
    matrix = np.zeros((len(rows), len(places)))
    at = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    matrix[at, columns] = [count for row in rows for count in row.values()]
    return matrix
