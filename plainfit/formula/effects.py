"""How a formula's value moves with each of its variables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula.formula import Formula
from plainfit.formula.inputs import Column, Table, as_frame, as_levels, as_numbers, read_variable
from plainfit.formula.tree import Equals, Variable, unfold

_MAX_ROWS = 300


@dataclass(frozen=True)
class EffectCurve:
    variable: str
    values: tuple[float, ...] | tuple[str, ...]
    predictions: tuple[float, ...]


def effect_curves(formula: Formula, table: Table, points: int = 40) -> list[EffectCurve]:
    """Partial dependence: the mean prediction over the rows when one variable is set to a value.

    Rows on which the formula is undefined are left out of a mean, which is NaN if all are.
    """
    if points < 2:
        raise PlainfitError(f"A curve needs at least 2 points, not {points}.")
    frame = as_frame(table)
    if not len(frame):
        raise PlainfitError("Effect curves need a table with at least one row.")
    seen = {name: formula.columns.get(name, Column()) for name in formula.variables}
    columns = {name: read_variable(frame, name, seen[name]) for name in formula.variables}
    # The columns are read by now, and a part of a date moves on its own.
    formula = Formula(formula.tree, {n: Column(c.fill) for n, c in seen.items()})
    # Evenly spaced rows, so that the same table always gives the same curve.
    rows = np.linspace(0, len(frame) - 1, min(len(frame), _MAX_ROWS)).astype(int)
    curves = []
    for name, column in columns.items():
        values = _values(formula, name, column, points)
        tiled = np.tile(rows, len(values))
        trial = pd.DataFrame({n: c.iloc[tiled].reset_index(drop=True) for n, c in columns.items()})
        trial[name] = np.repeat(np.array(values, object), len(rows))
        predictions = pd.DataFrame(formula.evaluate(trial).reshape(len(values), len(rows)))
        curves.append(EffectCurve(name, values, tuple(predictions.mean(axis="columns").tolist())))
    return curves


def _values(
    formula: Formula, name: str, column: pd.Series, points: int
) -> tuple[float, ...] | tuple[str, ...]:
    leaves = list(unfold(formula.tree))
    named = [leaf.level for leaf in leaves if isinstance(leaf, Equals) and leaf.name == name]
    if Variable(name) not in leaves and (named or column.dtype.kind not in "biuf"):
        codes, levels = as_levels(column)
        counts = np.bincount(codes[codes >= 0])
        # A level of a single row may identify that row.
        common = [levels[at] for at in np.argsort(-counts, kind="stable") if counts[at] > 1]
        return tuple(sorted(list(dict.fromkeys(named + common))[: max(points, len(named))]))
    numbers = as_numbers(column)
    distinct = np.unique(numbers[np.isfinite(numbers)])
    if len(distinct) > points:
        distinct = np.linspace(distinct[0], distinct[-1], points)
    return tuple(distinct.tolist())
