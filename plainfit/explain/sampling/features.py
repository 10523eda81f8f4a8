"""The background's columns as features: what each may hold, and what a formula may say of it.

Whatever its type, a feature's value in a sample is one float: a number, or the place of a level.
"""

import re
from bisect import bisect_left
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.errors import PlainfitError
from plainfit.formula import Column
from plainfit.formula.inputs import as_levels
from plainfit.formula.operators import Floats
from plainfit.formula.render import number_text
from plainfit.formula.tree import Equals, Missing, Node, Number, Variable, call
from plainfit.report.sentences import quoted
from plainfit.tables.columns import finite_numbers

MISSING = "missing"
Row = Mapping[Hashable, pd.Series]  # one cell of each column


@dataclass(frozen=True)
class Numeric:
    name: str
    label: Hashable
    dtype: Any
    known: Floats  # the background's values, sorted, without gaps
    own: float  # NaN in a gap
    column: Floats  # the value in each of the background's rows

    @cached_property
    def pool(self) -> Floats:
        """The background's values and the row's, sorted, with gaps last."""
        return np.sort(np.append(self.column, self.own))

    @cached_property
    def held(self) -> Floats:
        return np.unique(self.known)

    @property
    def missing(self) -> bool:
        return bool(np.isnan(self.own))

    @cached_property
    def spread(self) -> float:
        return float(self.known.std()) if len(self.known) and np.ptp(self.known) else 0.0

    @property
    def varies(self) -> bool:
        return self.spread > 0 or bool(np.isnan(self.own) and len(self.known))

    @property
    def whole(self) -> bool:
        return bool(self.dtype.kind in "iu")

    @cached_property
    def columns(self) -> dict[str, Column]:
        gappy = len(self.known) and np.isnan(self.pool[-1])
        return {self.name: Column(self._short(float(np.median(self.known))) if gappy else None)}

    def storable(self, values: Floats) -> Floats:
        """The nearest values that the column's type can hold."""
        kind = getattr(self.dtype, "numpy_dtype", self.dtype)
        if self.whole:
            limits = np.iinfo(kind)
            return np.clip(np.rint(values), limits.min, np.nextafter(float(limits.max + 1), 0) // 1)
        return values.astype(kind).astype(float)

    def cells(self, values: Floats) -> dict[Hashable, Any]:
        if isinstance(self.dtype, np.dtype):
            return {self.label: values.astype(self.dtype, copy=False)}
        return {self.label: pd.Series(values).astype(self.dtype)}

    def text(self, value: float) -> str:
        digits = 15 if float(value).is_integer() else 7
        return MISSING if np.isnan(value) else number_text(float(f"{value:.{digits}g}"))

    phrase = text

    def exact(self, value: float) -> str:
        """The shortest text that reads back as that very value."""
        if np.isnan(value):
            return MISSING
        shorter = np.array([float(f"{value:.{digits}g}") for digits in (7, 9, 15)])
        same = shorter[self.storable(shorter) == value]
        return number_text(float(value if self.whole or not len(same) else same[0]))

    def like_own(self, values: Floats) -> NDArray[np.bool_]:
        if np.isnan(self.own):
            return np.isnan(values)
        return (self._bin[0] < values) & (values <= self._bin[1])

    @property
    def condition(self) -> Node:
        """True in the row's own quartile."""
        if np.isnan(self.own):
            return Missing(self.name)
        (low, high), variable = self._bin, Variable(self.name)
        if np.isinf(low):
            return call("<=", variable, Number(high))
        if np.isinf(high):
            return call(">", variable, Number(low))
        return call("between", Number(low), variable, Number(high))

    def in_quartiles(self, chances: Floats) -> Floats:
        """Each quartile in its share, as a normal with its mean and spread, cut at its edges."""
        from scipy.special import ndtr, ndtri

        values, places = np.full(len(chances), np.nan), chances * len(self.pool)
        ends = np.searchsorted(self.pool, self._edges[1:], "right").tolist()
        for start, end, edges in zip([0, *ends], ends, pairwise(self._edges), strict=False):
            inside, part = (start <= places) & (places < end), self.pool[start:end]
            if not len(part) or part[0] == part[-1]:
                values[inside] = part[:1] if len(part) else np.nan
                continue
            low, high = np.where(np.isinf(edges) | self.whole, part[[0, -1]], edges)
            mean, spread, half = part.mean(), part.std(), 0.5 * self.whole
            first, last = ndtr((np.array([low - half, high + half]) - mean) / spread)
            share = first + (last - first) * (places[inside] - start) / (end - start)
            values[inside] = np.clip(mean + spread * ndtri(share), low, high)
        return self.storable(values)

    @cached_property
    def _edges(self) -> list[float]:
        quartiles = np.quantile(self.known, [0.25, 0.5, 0.75]).tolist()
        return [-np.inf, *sorted(map(self._short, quartiles)), np.inf]

    @property
    def _bin(self) -> tuple[float, float]:
        place = bisect_left(self._edges, self.own)
        return self._edges[place - 1], self._edges[place]

    def _short(self, value: float) -> float:
        """A near number with fewer digits, which parts the column's values in the same way."""
        below = np.searchsorted(self.pool, value, "right")
        for digits in range(1, 16):
            short = float(f"{value:.{digits}g}")
            near = abs(short - value) <= 0.01 * self.spread
            if near and np.searchsorted(self.pool, short, "right") == below:
                return short
        return value


@dataclass(frozen=True)
class Category:
    """Text, a yes or no, or a set of dummy columns. Only levels that occur are ever used."""

    name: str
    table: pd.DataFrame  # one row for each level, in the background's types
    texts: list[str]
    conditions: list[Node]  # true at each level
    own: float
    column: Floats  # the level in each of the background's rows
    varies: bool

    @cached_property
    def pool(self) -> Floats:
        return np.sort(np.append(self.column, self.own))

    @property
    def missing(self) -> bool:
        return isinstance(self.condition, Missing)

    @property
    def columns(self) -> dict[str, Column]:
        return {str(label): Column() for label in self.table.columns}

    def cells(self, values: Floats) -> dict[Hashable, Any]:
        places, index = values.astype(np.intp), pd.RangeIndex(len(values))
        return {
            label: pd.Series(levels.array.take(places), index, levels.dtype, copy=False)
            for label, levels in self.table.items()
        }

    def text(self, value: float) -> str:
        return self.texts[int(value)]

    exact = text

    @property
    def is_flag(self) -> bool:
        return self.texts in (["0", "1"], ["False", "True"])

    def phrase(self, value: float) -> str:
        """Its text inside a sentence."""
        return quoted(self.text(value))

    def like_own(self, values: Floats) -> NDArray[np.bool_]:
        return np.equal(values, self.own)

    @property
    def condition(self) -> Node:
        return self.conditions[int(self.own)]


Feature = Numeric | Category


def read_feature(name: str, column: pd.Series | pd.DataFrame, row: Row, flags: bool) -> Feature:
    """From one column, or a set of dummies. With `flags`, floats of 0 and 1 are a yes or no."""
    if isinstance(column, pd.DataFrame):
        return _dummies(name, column, row)
    cell = row[column.name]
    if column.dtype.kind == "O" and column.infer_objects().dtype.kind in "iuf":
        column = column.astype(float)
    if column.dtype.kind not in "biuf":
        return _texts(name, column, cell)
    values, own = finite_numbers(column), float(finite_numbers(cell)[0])
    dtype: Any = column.dtype
    if (flags or dtype.kind != "f") and np.isin(np.append(values, own), (0, 1)).all():
        return _flag(name, column, np.append(values, own))
    if isinstance(dtype, pd.BooleanDtype):
        return _texts(name, column, cell)
    known = np.sort(values[~np.isnan(values)])
    feature = Numeric(name, column.name, dtype, known, own, known)
    fits = (np.isnan(own) and not isinstance(dtype, np.dtype)) or (
        dtype.kind != "b" and feature.storable(np.array([own]))[0] == own
    )
    if dtype.kind == "f":
        own = float(feature.storable(np.array([own]))[0])
    elif dtype.kind == "b" or not fits:
        dtype = np.dtype(float)
    return Numeric(name, column.name, dtype, known, own, values)


def _flag(name: str, column: pd.Series, values: Floats) -> Category:
    table = pd.Series([0, 1], name=column.name).astype(column.dtype).to_frame()
    texts = ["False", "True"] if column.dtype.kind == "b" else ["0", "1"]
    variable, half = Variable(name), Number(0.5)
    conditions: list[Node] = [call("<=", variable, half), call(">", variable, half)]
    if column.dtype.kind == "b":
        conditions = [call("==", variable, Number(0.0)), variable]
    return _category(name, table, texts, conditions, values)


def _texts(name: str, column: pd.Series, cell: pd.Series) -> Category:
    value = cell.iloc[0]
    if isinstance(column.dtype, pd.CategoricalDtype) and pd.notna(value):
        column = column.cat.set_categories(list(dict.fromkeys([*column.cat.categories, value])))
    try:
        own = pd.Series([np.nan if pd.isna(value) else value], name=column.name, dtype=column.dtype)
        both = pd.concat([column, own], ignore_index=True)
        codes, levels = as_levels(both)
    except (TypeError, ValueError):
        raise PlainfitError(
            f"Give {name!r} single values of the background's type, {column.dtype}, not {value!r}."
        ) from None
    texts = [*levels, f"{MISSING} (no value)" if MISSING in levels else MISSING]
    conditions: list[Node] = [*(Equals(name, level) for level in levels), Missing(name)]
    used, first, places = np.unique(codes, return_index=True, return_inverse=True)
    # A date has no unit that a formula could show.
    dated = pd.api.types.infer_dtype(column).startswith(("date", "time", "period"))
    table = both.iloc[first].to_frame()
    return _category(
        name, table, [texts[k] for k in used], [conditions[k] for k in used], places, dated
    )


def _dummies(name: str, columns: pd.DataFrame, row: Row) -> Category:
    own = np.array([finite_numbers(row[label])[0] for label in columns.columns])
    if not np.isin(own, (0, 1)).all() or own.sum() > 1:
        raise PlainfitError(
            f"The columns of {name!r} are dummies; give the row 1 in one of them and 0 in the rest."
        )
    both = np.vstack([columns.to_numpy(float), own])
    used, first, places = np.unique(
        np.where(both.any(axis=1), both.argmax(axis=1), -1), return_index=True, return_inverse=True
    )
    table = pd.DataFrame(both[first], columns=columns.columns).astype(columns.dtypes.to_dict())
    dummies: list[Node] = [Variable(str(label)) for label in columns.columns]
    conditions = [*dummies, call("==", _total(dummies), Number(0.0))]
    prefix = re.compile(f"^{re.escape(name)}[_=]")
    texts = [*(prefix.sub("", str(label)) for label in columns.columns), "none of these"]
    return _category(name, table, [texts[k] for k in used], [conditions[k] for k in used], places)


def _total(nodes: list[Node]) -> Node:
    half = len(nodes) // 2
    return call("+", _total(nodes[:half]), _total(nodes[half:])) if half else nodes[0]


def _category(
    name: str,
    table: pd.DataFrame,
    texts: list[str],
    conditions: list[Node],
    places: NDArray[Any],
    fixed: bool = False,
) -> Category:
    """`places` holds each background row's level, and last the row's own."""
    varies = not fixed and bool(np.ptp(places[:-1]))
    return Category(name, table, texts, conditions, float(places[-1]), places[:-1] * 1.0, varies)
