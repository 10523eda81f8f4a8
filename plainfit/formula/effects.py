"""How a formula's value moves with each of its variables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula.evaluate import Leaf, Leaves, Steps
from plainfit.formula.formula import Formula
from plainfit.formula.inputs import (
    Column,
    Table,
    as_frame,
    as_levels,
    as_numbers,
    leaf_values,
    read_variable,
)
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Equals, Lookup, Missing, Node, Variable, unfold, walk

Value = float | str | None  # of a column; None is a gap
_MAX_ROWS = 1000


@dataclass(frozen=True)
class EffectCurve:
    variable: str
    values: tuple[float, ...] | tuple[str, ...]
    predictions: tuple[float, ...]  # of a classifier, probabilities
    rows: tuple[int, ...]  # how many of the table's are nearest to each value


@np.errstate(all="ignore")
def responses(
    tree: Node, leaves: Leaves, name: str, values: Sequence[Value], fill: float | None = None
) -> Floats:
    """Individual conditional expectation: a line for each value of one column, over the rows."""

    def moved(leaf: Leaf) -> Floats:
        if leaf.name != name:
            return leaves(leaf)[None, :]
        if isinstance(leaf, Variable):
            return np.array([fill if value is None else value for value in values], float)[:, None]
        wanted = None if isinstance(leaf, Missing) else leaf.level
        return np.array([value == wanted for value in values], float)[:, None]

    steps = Steps(tree, moved)
    return steps.run(steps.numbers, strict=True) + np.zeros((len(values), 1))


def named_levels(tree: Node, name: str) -> list[str]:
    found = (n.level for n in unfold(tree) if isinstance(n, Equals) and n.name == name)
    return list(dict.fromkeys(found))


def effect_curves(formula: Formula, table: Table, points: int = 40) -> list[EffectCurve]:
    """Partial dependence: the mean prediction over the rows when one variable is set to a value.

    Rows on which the formula is undefined are left out of a mean, which is NaN if all are.
    """
    if points < 2:
        raise PlainfitError(f"A curve needs at least 2 points, not {points}.")
    frame = as_frame(table)
    if not len(frame):
        raise PlainfitError("Effect curves need a table with at least one row.")
    # Evenly spaced rows, so that the same table always gives the same curve.
    sample = frame.iloc[np.linspace(0, len(frame) - 1, min(len(frame), _MAX_ROWS)).astype(int)]
    leaves, curves = cache(lambda leaf: leaf_values(leaf, sample, formula.columns)), []
    for name in formula.variables:
        column = read_variable(frame, name, formula.columns.get(name, Column()))
        values, rows = _grid(formula.tree, name, column, points)
        lines = responses(formula.tree, leaves, name, values)
        means = pd.DataFrame(formula.outcome.probability(lines) if formula.outcome else lines).T
        curves.append(EffectCurve(name, values, tuple(means.mean().tolist()), tuple(rows)))
    return curves


def _grid(
    tree: Node, name: str, column: pd.Series, points: int
) -> tuple[tuple[float, ...] | tuple[str, ...], list[int]]:
    named, nodes = named_levels(tree, name), list(walk(tree))
    if Variable(name) not in nodes and (named or column.dtype.kind not in "biuf"):
        codes, levels = as_levels(column)
        counts = dict(zip(levels, np.bincount(codes[codes >= 0]).tolist(), strict=False))
        # A level of a single row may identify that row.
        common = sorted((x for x in counts if counts[x] > 1), key=lambda x: -counts[x])
        shown = list(dict.fromkeys(named + common))[: max(points, len(named))]
        if not any(isinstance(node, Lookup) and node.name == name for node in nodes):
            shown.sort()  # A lookup has an order of its own.
        return tuple(shown), [counts.get(level, 0) for level in shown]
    numbers = as_numbers(column)
    distinct = np.unique(numbers := numbers[np.isfinite(numbers)])
    if len(distinct) > points:
        distinct = np.linspace(distinct[0], distinct[-1], points)
    nearest = np.searchsorted((distinct[1:] + distinct[:-1]) / 2, numbers)
    return tuple(distinct.tolist()), np.bincount(nearest, minlength=len(distinct)).tolist()
