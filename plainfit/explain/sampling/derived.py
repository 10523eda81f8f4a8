"""Columns that are exact functions of others, such as a ratio, and how to recompute them.

Arithmetic is found by least squares with forward selection, on the columns or their logarithms. A
function of one column, such as an age band or a town's region, is found as a lookup table.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from graphlib import TopologicalSorter

import numpy as np
from numpy.typing import NDArray

from plainfit.explain.sampling.features import Category, Feature, Numeric
from plainfit.explain.sampling.neighbourhood import Neighbourhood, differs
from plainfit.formula.operators import Floats

_FEWEST_ROWS, _FITTED_ROWS, _FIRST_LOOK = 20, 500, 32
# Beyond so many columns: relations have few terms; sums in a quotient or product are not sought.
_WIDE, _WIDE_FOR_MIXED, _MOST_TERMS, _MOST_TERMS_IF_WIDE = 200, 40, 40, 3
_PRECISION = 1e-6  # of single-precision numbers
_EVIDENCE = 20  # the exceptions to a lookup that chance alone would have made


@dataclass(frozen=True)
class Relation:
    place: int
    sources: tuple[int, ...]
    compute: Callable[[Floats], Floats] | None  # from the sources' rows; None for a lookup
    decimals: int | None = None  # to which the column is rounded


def recompute(
    near: Neighbourhood, relations: Sequence[Relation], values: Floats, pinned: NDArray[np.bool_]
) -> None:
    """In place, wherever a source differs from the row's own value and the cell is not pinned."""
    for relation in relations:
        at, sources = relation.place, list(relation.sources)
        stale = differs(values[sources], near.own[sources, None]).any(axis=0) & ~pinned[at]
        given, feature = values[sources][:, stale], near.features[at]
        if relation.compute is None:
            new = _look_up(near.features[sources[0]], feature, given[0])
        else:
            new = relation.compute(given)
        new = new if relation.decimals is None else new.round(relation.decimals)
        if isinstance(feature, Numeric):
            new = np.where(np.isfinite(new), feature.storable(np.nan_to_num(new)), np.nan)
        values[at, stale] = new


def find_relations(near: Neighbourhood) -> list[Relation]:
    """In an order in which each can be computed from those before it."""
    features, table = near.features, near.background
    if table.shape[1] < _FEWEST_ROWS:
        return []
    varying = [at for at, feature in enumerate(features) if feature.varies]
    decimals = {
        at: _decimals(feature.known)
        for at in varying
        if isinstance(feature := features[at], Numeric)
    }
    flags = [at for at in varying if getattr(features[at], "is_flag", False)]
    arithmetic = _Arithmetic(table, decimals, flags)
    lookups = _lookups(features, table, varying)

    def likelihood(at: int) -> tuple[bool, int, int]:
        """An equation can be solved for any of its columns. A computed one is mostly named as a
        total, has the most decimals, or comes last."""
        named = bool(re.search(r"(?<![a-z])(total|sum)(?![a-z])", features[at].name.lower()))
        return named, 99 if (own := decimals.get(at, 0)) is None else own, at

    found: dict[int, Relation] = {}
    for at in sorted(varying, key=likelihood, reverse=True):
        barred = {at}
        while more := {r.place for r in found.values() if barred & {*r.sources}} - barred:
            barred |= more
        if relation := arithmetic.relation(at, barred):
            found[at] = relation
        elif sources := [source for source in lookups.get(at, ()) if source not in barred]:
            found[at] = Relation(at, (sources[0],), None, decimals.get(at))
    order = TopologicalSorter({at: r.sources for at, r in found.items()}).static_order()
    return [found[at] for at in order if at in found]


def _decimals(values: Floats) -> int | None:
    slack = 2e-7 * np.abs(values) if (values.astype(np.float32) == values).all() else 1e-12
    return next((n for n in range(7) if (np.abs(values.round(n) - values) <= slack).all()), None)


def _lookups(
    features: Sequence[Feature], table: Floats, places: Sequence[int]
) -> dict[int, list[int]]:
    """For each column, those that fix it: a category, or a number that it follows in order."""
    codes = np.array([np.unique(row, return_inverse=True)[1] for row in table], np.int16)
    unordered = np.array([isinstance(feature, Category) for feature in features])
    # The chance that two rows differ, and the number of distinct values.
    apart = np.array([1 - ((np.bincount(row) / len(row)) ** 2).sum() for row in codes])
    levels, count = codes.max(axis=1) + 1, table.shape[1]
    found: dict[int, list[int]] = {}
    sample = np.linspace(0, count - 1, min(count, _FIRST_LOOK)).astype(np.intp)
    for source in places:
        # A category with few rows to a level names them, and so fixes every column.
        if unordered[source] and count < 10 * levels[source]:
            continue
        others = np.array(places)
        for rows in (sample, np.arange(count)):
            order = rows[np.argsort(codes[source, rows], kind="stable")]
            steps = np.diff(
                codes[others][:, order] if rows is not sample else codes[:, order][others]
            )
            fixed = ~steps[:, np.diff(codes[source, order]) == 0].any(axis=1)
            banded = unordered[others] & (np.count_nonzero(steps, axis=1) < levels[others])
            monotone = (steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)
            others = others[fixed & (unordered[source] | banded | monotone)]
        free = levels[source] if unordered[source] else 1
        for other in others[(count - free) * apart[others] >= _EVIDENCE].tolist():
            if other != source and (not unordered[other] or count >= 5 * levels[other]):
                found.setdefault(other, []).append(source)
    return found


def _look_up(source: Feature, feature: Feature, given: Floats) -> Floats:
    """Between two of the source's values, a number is interpolated, and a level is the nearer's."""
    keys, first = np.unique(source.column, return_index=True)
    results = feature.column[first]
    if isinstance(source, Category):
        known = dict(zip(keys.tolist(), results.tolist(), strict=True))
        return np.array([known.get(key, feature.own) for key in given.tolist()])
    known_keys, in_gap = keys[~np.isnan(keys)], results[-1] if np.isnan(keys[-1]) else feature.own
    between = np.interp(np.nan_to_num(given), known_keys, np.arange(len(known_keys)))
    new = results[np.rint(between).astype(np.intp)]
    if isinstance(feature, Numeric) and 2 * len(feature.held) > len(known_keys):
        new = np.where(between % 1, np.interp(between, np.arange(len(keys)), results), new)
    return np.where(np.isnan(given), in_gap, new)


def _sum(weights: Floats, given: Floats) -> Floats:
    return np.asarray(weights[:-1] @ given + weights[-1])


def _product(weights: Floats, given: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(weights[-1] * (given ** weights[:-1, None]).prod(axis=0))


def _mixed(power: int, weights: Floats, given: Floats) -> Floats:
    """A sum, times or over the last source."""
    with np.errstate(all="ignore"):
        return np.asarray(_sum(weights, given[:-1]) * given[-1] ** float(power))


class _Design:
    """Standardised columns, on rows where all are finite. The gappiest may have to be left out."""

    def __init__(self, table: Floats, places: Sequence[int]) -> None:
        rows, self.places = np.ones(table.shape[1], bool), list[int]()
        for at in sorted(places, key=lambda at: -np.isfinite(table[at]).sum()):
            if (left := rows & np.isfinite(table[at])).sum() >= min(len(rows) // 2, 100):
                rows, self.places = left, [*self.places, at]
        self.wide = len(self.places) > min(_WIDE, rows.sum() // 2)
        most = _FITTED_ROWS // 4 if self.wide else _FITTED_ROWS
        self.rows = np.flatnonzero(rows)[:: -(-rows.sum() // most)]
        self.places = sorted(at for at in self.places if np.ptp(table[at, self.rows]))
        self.raw = table[np.ix_(np.array(self.places, np.intp), self.rows)]
        centred = self.raw - self.raw.mean(axis=1, keepdims=True)
        self._unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)

    def fits(
        self, targets: Floats, noise: Floats, barred: set[int]
    ) -> Iterator[tuple[int, list[int], Floats]]:
        """The targets that are a weighted sum to within their noise, with its terms and weights."""
        allowed = np.flatnonzero([at not in barred for at in self.places])
        unit, centred = self._unit[allowed], targets - targets.mean(axis=1, keepdims=True)
        limits = (noise**2).sum(axis=1) + 1e-13 * (centred**2).sum(axis=1)
        hopeful = np.isfinite(limits) & bool(len(allowed))
        if hopeful.any() and not self.wide:
            gram = unit @ unit.T + 1e-12 * np.eye(len(unit))
            left = centred[hopeful] - np.linalg.solve(gram, unit @ centred[hopeful].T).T @ unit
            hopeful[hopeful] = (left**2).sum(axis=1) <= limits[hopeful]
        most = _MOST_TERMS_IF_WIDE if self.wide else min(_MOST_TERMS, len(self.rows) // 3)
        for at in np.flatnonzero(hopeful).tolist():
            if chosen := _select(unit, centred[at], limits[at], most):
                terms = allowed[chosen]
                columns = np.vstack([self.raw[terms], np.ones(len(self.rows))]) / noise[at]
                sizes = np.linalg.norm(columns, axis=1)
                weights = np.linalg.lstsq(columns.T / sizes, targets[at] / noise[at])[0] / sizes
                yield at, [self.places[term] for term in terms], weights


def _select(columns: Floats, target: Floats, limit: float, most: int) -> list[int]:
    """Forward selection until the squared error is within the limit, then backward elimination."""
    chosen, basis, residual = list[int](), np.zeros((0, len(target))), target
    unexplained = np.ones(len(columns))
    while residual @ residual > limit:
        gains = (columns @ residual) ** 2 / np.where(unexplained > 1e-10, unexplained, np.inf)
        if len(chosen) == most or not gains.any():
            return []
        chosen.append(int(gains.argmax()))
        direction = columns[chosen[-1]] - (basis @ columns[chosen[-1]]) @ basis
        basis = np.vstack([basis, direction / np.linalg.norm(direction)])
        residual = residual - (basis[-1] @ residual) * basis[-1]
        unexplained -= (columns @ basis[-1]) ** 2
    for term in list(chosen):
        rest = columns[[other for other in chosen if other != term]].T
        if ((target - rest @ np.linalg.lstsq(rest, target)[0]) ** 2).sum() <= limit:
            chosen.remove(term)
    return sorted(chosen)


class _Arithmetic:
    def __init__(self, table: Floats, decimals: dict[int, int | None], flags: list[int]) -> None:
        self._table, self._decimals = table, decimals
        with np.errstate(divide="ignore"):
            self._logs = np.log(np.abs(table))
        self._plain = _Design(table, [*decimals, *flags])
        self._logged = _Design(self._logs, list(decimals))

    def relation(self, at: int, barred: set[int]) -> Relation | None:
        if at not in self._decimals:
            return None
        column, decimals = self._table[at], self._decimals[at]
        step, size = 0.0 if decimals is None else 10.0**-decimals, np.abs(column)
        # Rounding is allowed for, unless the column has so few values that anything would fit.
        slack = 0.6 * step * (np.nanstd(column) > 5 * step) + _PRECISION * (size + np.nanmean(size))
        slack = np.minimum(slack, 0.6 * step or np.inf)
        for sources, compute, weights in self._candidates(at, barred, slack):
            given = self._table[sources]
            known = np.isfinite(column) & np.isfinite(given).all(axis=0)
            # A few distinct rows fit some equation by chance.
            if np.unique(given[:, known], axis=1).shape[1] < 3 * len(weights):
                continue
            for short in _shortened(weights):
                errors = np.abs(compute(short, given) - column)[known]
                # Where it would divide by zero, a table holds whatever its maker chose.
                if (
                    np.isfinite(errors).mean() > 0.5
                    and not (errors > slack[known])[np.isfinite(errors)].any()
                ):
                    return Relation(at, tuple(sources), partial(compute, short), decimals)
        return None

    def _candidates(
        self, at: int, barred: set[int], slack: Floats
    ) -> Iterator[tuple[list[int], Callable[[Floats, Floats], Floats], Floats]]:
        plain, logged, column = self._plain, self._logged, self._table[at]
        target, noise = column[plain.rows][None], slack[plain.rows][None]
        for _, terms, weights in plain.fits(target, noise, barred):
            yield terms, _sum, weights
        if at in logged.places:
            relative = (slack / np.where(column, np.abs(column), 1))[logged.rows][None]
            for _, terms, weights in logged.fits(
                self._logs[at, logged.rows][None], relative, barred
            ):
                factor = np.exp(np.clip(weights[-1], -700, 700))
                for sign in (1, -1):
                    yield terms, _product, np.append(weights[:-1], sign * factor)
        if plain.wide or len(plain.places) > _WIDE_FOR_MIXED:
            return
        for power in (-1, 1):
            with np.errstate(all="ignore"):
                factors = np.where(plain.raw, plain.raw ** float(-power), np.nan)
            for by, terms, weights in plain.fits(target * factors, noise * np.abs(factors), barred):
                if plain.places[by] not in barred:
                    yield [*terms, plain.places[by]], partial(_mixed, power), weights


def _shortened(weights: Floats) -> Iterator[Floats]:
    """Round numbers first, since those are what people compute with."""
    for digits in (1, 2, 3, 4, 6, 17):
        short = np.array([float(f"{weight:.{digits}g}") for weight in weights])
        yield from (np.append(short[:-1], 0.0), short)
