"""What a person knows and the table does not hold: the one judge of shape, bounds and units."""

import math
from collections.abc import Collection, Iterator, Mapping
from copy import copy
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.errors import Option, PlainfitError
from plainfit.formula.constants import constant_places
from plainfit.formula.evaluate import Leaf
from plainfit.formula.inputs import no_such_column
from plainfit.formula.ranges import Claim
from plainfit.formula.render import number_text
from plainfit.formula.tree import Call, Node, Number, Variable, call, unfold, variables
from plainfit.formula.units import NONE, Mismatch, Unit, number_units
from plainfit.problem.dataset import Dataset
from plainfit.problem.settings import SearchSettings
from plainfit.tables.columns import Numbers, Texts
from plainfit.tables.units import found_units, parse_unit, unit_readings, written_units

_REMEMBERED = 4000


class Knowledge:
    """Shape holds over the box of the columns' ranges in the whole table, for the folds as well."""

    def __init__(
        self, settings: SearchSettings, columns: Mapping[str, Numbers | Texts], names: list[str]
    ) -> None:
        """`names` has the excluded columns too."""
        self._operators, self._names = settings.operators, names
        self.directions = dict.fromkeys(settings.increasing, 1)
        self.directions |= dict.fromkeys(settings.decreasing, -1)
        for name in self.directions:
            if name not in names:
                raise no_such_column(name, names)
            if isinstance(columns.get(name), Texts):
                raise PlainfitError(
                    f"Column {name!r} holds text, which has no order to rise or fall in; "
                    "code it as numbers, or give it no direction."
                )
        low, high = settings.bounds or (None, None)
        self.low, self.high = -math.inf if low is None else low, math.inf if high is None else high
        self.shaped = bool(self.directions) or self.low > -math.inf or self.high < math.inf
        self.box: dict[Leaf, tuple[float, float]] = {
            Variable(name): (float(np.nanmin(column.values)), float(np.nanmax(column.values)))
            for name, column in columns.items()
            if self.shaped and isinstance(column, Numbers) and not np.isnan(column.values).all()
        }
        self.units: dict[str, Unit] = {}
        self._readings: list[str] = []
        self.target_unit: Unit | None = None  # None leaves it free
        self._proved = lru_cache(_REMEMBERED)(self._prove)

    def set_units(
        self, given: Mapping[str, str], X: pd.DataFrame, y: ArrayLike, measured: bool
    ) -> None:
        """Unless the target is `measured`, a formula gives a pure number, such as log-odds."""
        named = isinstance(y, pd.Series) and y.name is not None
        y = y if named and isinstance(y, pd.Series) else pd.Series(name="y")
        target, units = str(y.name), {name: text for name, text in given.items() if name}
        for name in units:
            if name not in (names := [*self._names, target]):
                raise no_such_column(name, names)
        if "" in given and not (units := found_units(X, y) | units):
            raise PlainfitError(
                "The table's header has no known units, so give each column's in ",
                Option("units"),
                ".",
            )
        if measured and target not in units:
            raise PlainfitError(
                f"The target needs a unit too, and has no known one, so add {target!r} to ",
                Option("units"),
                ", with the unit 1 if it is a pure number.",
            )
        self.units = {name: parse_unit(name, text) for name, text in units.items()}
        self._readings = list(unit_readings(units, written_units(X)))
        self.target_unit = self.units[target] if measured else NONE

    def check_attainable(self, names: Collection[str], constants: bool) -> None:
        """Without constants, the target's unit must be a product of powers of those columns'."""
        if constants or not self.target_unit:
            return
        units = [self.target_unit, *(self.units.get(name, NONE) for name in names)]
        bases = {base for unit in units for base in unit.bases}
        powers = np.array([[0.0, *(unit.bases.get(base, 0) for base in bases)] for unit in units])
        if np.linalg.matrix_rank(powers, 1e-9) > np.linalg.matrix_rank(powers[1:], 1e-9):
            raise PlainfitError(
                f"No product of the columns has the target's unit, {self.target_unit}, so a "
                "constant must make up for it; raise ",
                Option("max_constants"),
                " from 0.",
            )

    def of_part(self, directions: Mapping[str, int]) -> "Knowledge":
        """For a part of a template, which has no bounds and may have any unit."""
        part = copy(self)
        part.directions = {name: way for name, way in directions.items() if way}
        part.low, part.high, part.target_unit = -math.inf, math.inf, None
        part.shaped = bool(part.directions)
        return part

    def remarks(self, rows: Dataset) -> Iterator[str]:
        """On units, and on targets that lie beyond the bounds. It is an error if all do."""
        yield from self._readings
        beyond = int(((rows.target < self.low) | (rows.target > self.high)).sum())
        if beyond == len(rows):
            raise PlainfitError(
                f"The target runs from {rows.target.min():g} to {rows.target.max():g}, and no row "
                f"lies between {self.low:g} and {self.high:g}; change ",
                Option("bounds"),
                ".",
            )
        if beyond:
            yield f"The target is beyond the bounds in {beyond:,} of {len(rows):,} distinct rows."

    def violation(self, tree: Node) -> str | None:
        """What the tree goes against, in words, or None."""
        try:
            self.number_units(tree)
        except Mismatch as mismatch:
            return str(mismatch)
        if not self.shaped:
            return None
        for name in variables(tree):
            if (way := self.directions.get(name)) and not self._proved(tree, name, way):
                return f"it may {'fall' if way > 0 else 'rise'} as {name!r} rises, or be undefined"
        if not self._proved(tree, low=self.low, high=self.high):
            return "it may leave the bounds, or be undefined, within the columns' ranges"
        return None

    def number_units(self, tree: Node) -> list[Unit]:
        """Of each of its numbers from the left, or none at all if no units are known."""
        return number_units(tree, self.units, self.target_unit) if self.units else []

    def unit_notes(self, tree: Node) -> tuple[str, ...]:
        """The units of its constants in a sentence, if units are known."""
        if not self.units or not constant_places(tree):
            return ()
        numbers = (node.value for node in unfold(tree) if isinstance(node, Number))
        pairs = zip(numbers, map(str, self.number_units(tree)), strict=True)
        listed = ", ".join(f"{number_text(value)} {unit}" for value, unit in pairs if unit)
        return (f"Units in the recommended formula: {listed or 'its constants have none'}.",)

    def repaired(self, tree: Node) -> Node:
        """With any weight of 1 that carries a unit, and cut off at any bound that it may cross."""
        if self.units:
            tree = self._with_ones(tree)
        low, high = self.cuts
        if low > -math.inf and not self._proved(tree, low=low):
            tree = _cut("max", tree, low)
        if high < math.inf and not self._proved(tree, high=high):
            tree = _cut("min", tree, high)
        return tree

    @property
    def cuts(self) -> tuple[float, float]:
        """The bounds at which the operators allow a formula to be cut off."""
        return (
            self.low if "max" in self._operators else -math.inf,
            self.high if "min" in self._operators else math.inf,
        )

    def _prove(
        self, tree: Node, name: str = "", way: int = 0, low: float = -np.inf, high: float = np.inf
    ) -> bool:
        return Claim({name: way} if way else {}, low, high).holds(tree, self.box)

    def _with_ones(self, tree: Node) -> Node:
        """Simplifying drops a weight that was rounded to 1."""
        try:
            self.number_units(tree)
        except Mismatch:
            if isinstance(tree, Call) and tree.op in ("+", "-"):
                return Call(tree.op, tuple(map(self._with_ones, tree.args)))
            return _times_one(tree)
        return tree


def _cut(op: str, tree: Node, bound: float) -> Node:
    return Number(bound) if isinstance(tree, Number) else call(op, tree, Number(bound))


def _times_one(tree: Node) -> Node:
    match tree:
        case Call("*" | "/" as op, (first, last)):
            return call(op, _times_one(first), last)
        case Call("neg", (inner,)):
            return call("*", Number(-1.0), inner)
    return call("*", Number(1.0), tree)
