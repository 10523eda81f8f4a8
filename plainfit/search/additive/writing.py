"""From chosen shapes to a formula: fitted, with levels merged, rounded and written out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from plainfit.fitting.cuts import roundest
from plainfit.fitting.glm import fit_glm, with_intercept
from plainfit.formula.operators import COMPARISONS, Floats
from plainfit.formula.sums import joined, write_sum
from plainfit.formula.tree import Call, Equals, Lookup, Missing, Node, Number, Variable, call
from plainfit.problem.dataset import SAMPLE_ROWS, Dataset
from plainfit.problem.families import GAUSSIAN, Family, Tweedie
from plainfit.problem.problem import Problem
from plainfit.search.additive.levels import merged
from plainfit.search.additive.shapes import Shape
from plainfit.tables.columns import Texts

# Rounding may cost this share of the error or of the variance, whichever is less; and of an exact
# fit always the last, so that it stops at about five digits.
_ERROR_SHARE, _VARIANCE_SHARE, _EXACT_SHARE = 0.01, 0.0004, 1e-9
_MERGE = 0.5  # of the noise: what splitting sorted levels gains by chance, for each of them
_LISTED = 12  # levels: of a category with more, those of the reference group go unnamed
_FAR = 2.5  # in the log: a factor further from 1 on a typical row is counted from that row


@dataclass(frozen=True)
class Projection:
    """The generalised linear model that shapes are fitted by, to the soft targets."""

    family: Family
    rows: Dataset  # with the soft targets, and the prior weights
    response: Floats  # the working response to those, near the reference model
    weights: Floats  # the working weights
    unit: float  # the weighted squared error that a symbol costs
    noise: float  # the dispersion of the real targets
    trust: float  # the share of the reference model in the soft targets
    squares: float  # the reference model's own weighted squared error

    @property
    def product(self) -> bool:
        return isinstance(self.family, Tweedie)


class _Effect(NamedTuple):
    shape: Shape
    values: Floats  # a row for each coefficient
    groups: Sequence[Sequence[str]] = ()  # of levels, with the reference group last


def write_model(problem: Problem, fit: Projection, shapes: Sequence[Shape]) -> tuple[Node, int]:
    """And the number of its coefficients."""
    parts = [_Effect(shape, shape.values) for shape in shapes]
    if any(shape.levels or shape.combined for shape in shapes):
        found = _fitted(fit, parts, exactly=False)[0]
        parts = [_grouped(problem, fit, s, b) for s, b in zip(shapes, found, strict=True)]
    found, eta = _fitted(fit, parts, exactly=True)
    shares = fit.weights / fit.weights.sum()
    variance, error = (
        shares @ (fit.response - each) ** 2 + fit.trust * fit.squares / fit.weights.sum()
        for each in (shares @ fit.response, eta)
    )
    budget = min(_ERROR_SHARE * error, _VARIANCE_SHARE * variance) + _EXACT_SHARE * variance
    writer = _Writer(problem, shares, math.sqrt(budget / (len(parts) + 1)), fit.product)
    order = np.argsort([-np.std(b @ p.values) for p, b in zip(parts, found, strict=True)])
    ranked = [shapes[at].names for at in order]  # The parts of one effect stand together.
    for at in sorted(order, key=lambda at: (len(own := shapes[at].names), ranked.index(own))):
        writer.add(parts[at], found[at])
    intercept = float(shares @ (eta - writer.eta))
    if problem.loss.robust and not fit.product:  # The median, where the fit gives Huber's mean.
        rows = problem.train.sample(SAMPLE_ROWS)
        residuals = rows.target - problem.predict(writer.tree(0.0), rows)
        intercept = problem.loss.neutral(rows.with_target(residuals, rows.weights))
    return writer.tree(intercept), sum(len(each.terms) - bool(each.levels) for each in shapes)


def _fitted(
    fit: Projection, parts: Sequence[_Effect], exactly: bool
) -> tuple[list[Floats], Floats]:
    """Each effect's coefficients, and the linear predictor. The first guess is least squares."""
    terms = np.vstack([np.zeros((0, len(fit.rows))), *(part.values for part in parts)])
    centre, reach = terms.mean(axis=1, keepdims=True), terms.std(axis=1, keepdims=True) + 1e-300
    design, rows = with_intercept((terms - centre) / reach), fit.rows
    ridge = 1e-9 * fit.weights.sum()
    found = fit_glm(design, fit.response, fit.weights, GAUSSIAN, ridge)[0]
    if exactly and fit.family is not GAUSSIAN:
        found = fit_glm(design, rows.target, rows.weights, fit.family, ridge, found, 8)[0]
    ends = np.cumsum([len(part.values) for part in parts])
    return np.split(found[:-1] / reach[:, 0], ends)[:-1] if parts else [], found @ design


def _grouped(problem: Problem, fit: Projection, shape: Shape, found: Floats) -> _Effect:
    if shape.combined and not problem.settings.digits and (term := shape.combined(*found.tolist())):
        return _Effect(replace(shape, terms=(term,)), problem.predict(term, fit.rows)[None])
    if not shape.levels:
        return _Effect(shape, shape.values)
    column = fit.rows.columns[shape.names[0]]
    assert isinstance(column, Texts)
    # Rare levels and gaps count as one more level, "any other", whose effect so far is 0.
    flags = np.array(
        [problem.inputs.values(Equals(shape.names[0], x), fit.rows) for x in shape.levels]
    )
    factor = problem.predict(shape.factor, fit.rows) if shape.factor else 1.0
    weights = np.vstack([flags, 1 - flags.sum(axis=0)]) @ (fit.weights * factor**2)
    others, effects = len(flags), np.append(found, 0.0)
    usual = weights @ effects / weights.sum()
    if np.count_nonzero(flags.sum(axis=0) == 0) < 2:
        effects[others], weights[others] = usual, 0.0
    order = list(range(others + bool(weights[others] and not column.ranks)))
    order.sort(
        key=lambda at: column.ranks.get(shape.levels[at], 0) if column.ranks else effects[at]
    )
    groups = merged(effects, weights, order, fit.unit, _MERGE * fit.noise)

    def distance(group: list[int]) -> tuple[bool, float]:
        mean = np.average(effects[group], weights=weights[group] + 1e-300)
        return others not in group, abs(float(mean - effects[others]))

    if column.ranks and min(map(distance, groups))[1] ** 2 * weights[others] > fit.unit:
        groups.append([others])
    base = min(groups, key=distance)
    ranked = [group for group in groups if group is not base]
    values = np.array([shape.values[group].sum(axis=0) for group in ranked])
    named = [[shape.levels[at] for at in group if at != others] for group in (*ranked, base)]
    return _Effect(shape, values, named)


class _Writer:
    """Collects rounded terms. `eta` is what they add up to on the rows."""

    def __init__(self, problem: Problem, shares: Floats, allowed: float, product: bool) -> None:
        self._problem, self._shares, self._allowed, self._product = (
            problem,
            shares,
            allowed,
            product,
        )
        self._terms: list[tuple[float, list[Node]]] = []
        self.eta = np.zeros(len(shares))

    def add(self, effect: _Effect, found: Floats) -> None:
        if effect.groups:
            return self._add_lookup(effect, found)
        exponent = []
        for term, values, slope in zip(
            effect.shape.terms, effect.values, found.tolist(), strict=True
        ):
            reach = math.sqrt(self._shares @ (values - self._shares @ values) ** 2) + 1e-300
            if self._product and _is_condition(term, values):
                ratio = self._round(math.exp(min(slope, 200)), math.exp(min(slope, 200)) / reach)
                self._add_ratio(term, ratio)
                self.eta += math.log(ratio) * values
                continue
            slope = self._round(slope, 1 / reach)
            if self._product:
                term, values = _counted_from_typical(term, values, slope)
            self.eta += slope * values
            if self._product and isinstance(term, Call) and term.op == "log":
                base = term.args[0]
                self._terms += [(1.0, [base if slope == 1 else call("**", base, Number(slope))])]
            else:
                exponent.append((slope, [term]))
        if self._product and exponent:
            exponent = [(1.0, [call("exp", write_sum(exponent, 0.0))])]
        self._terms += exponent
        return None

    def tree(self, intercept: float) -> Node:
        if not self._product:
            terms = [(weight, list(_factors(factors[0]))) for weight, factors in self._terms]
            return _with_quotients(write_sum(terms, self._round(intercept, 1.0, zero=True)))
        base = math.exp(np.clip(intercept, -600, 600))
        factors = [factor for _, [factor] in self._terms]
        return joined("*", [Number(self._round(base, base)), *factors])

    def _add_ratio(self, term: Node, ratio: float) -> None:
        if isinstance(term, Equals):
            self._terms.append((1.0, [Lookup(term.name, (((term.level,), ratio),), 1.0)]))
        else:
            self._terms.append((1.0, [call("**", Number(ratio), term)]))

    def _add_lookup(self, effect: _Effect, found: Floats) -> None:
        shape, neutral = effect.shape, float(self._product)
        reach = math.sqrt(self._shares @ (effect.values**2).sum(axis=0)) + 1e-300
        exact = np.exp(found.clip(-200, 200)) if self._product else found
        # In a sum all end on the same place, as a table's numbers should.
        place = math.floor(math.log10(4 * self._allowed / reach + 1e-300))
        values = [
            self._round(x, 2 * x / reach) if self._product else self._round(round(x, -place), 0.0)
            for x in exact.tolist()
        ]
        self.eta += (np.log(values) if self._product else np.array(values)) @ effect.values
        table: dict[float, list[str]] = {}
        for value, group in zip([*values, neutral], effect.groups, strict=True):
            table.setdefault(value, []).extend(group)
        name, extra = shape.names[0], [shape.factor] if shape.factor else []
        moved = [(value, levels) for value, levels in table.items() if value != neutral]
        if len(moved) == 1 == len(moved[0][1]) and not self._product:
            self._terms.append((moved[0][0], [joined("*", [Equals(name, moved[0][1][0]), *extra])]))
        elif moved:
            column = self._problem.train.columns[name]
            ranks = column.ranks if isinstance(column, Texts) else {}
            rows = [
                (tuple(sorted(levels, key=lambda x: (ranks.get(x, 0), x))), value)
                for value, levels in table.items()
                if levels and (value != neutral or len(shape.levels) <= _LISTED)
            ]
            rows.sort(key=lambda row: (ranks.get(row[0][0], 0), -row[1]))
            self._terms.append((1.0, [joined("*", [Lookup(name, tuple(rows), neutral), *extra])]))

    def _round(self, value: float, scale: float, zero: bool = False) -> float:
        """To the fewest digits that keep it within `scale` times the allowed change."""
        most = self._problem.settings.digits or 15
        tries = [0.0] * zero + [float(f"{value:.{digits}g}") for digits in range(1, most + 1)]
        return next((x for x in tries if abs(x - value) <= self._allowed * scale), tries[-1]) + 0.0


def _is_condition(term: Node, values: Floats) -> bool:
    if isinstance(term, Variable):
        return bool(np.isin(values, (0, 1)).all())
    return isinstance(term, Equals | Missing) or (isinstance(term, Call) and term.op in COMPARISONS)


def _counted_from_typical(term: Node, values: Floats, slope: float) -> tuple[Node, Floats]:
    """So that a product's base stays near a typical prediction, as with `(area/1500)**0.8`."""
    low, high = np.quantile(values, [0.3, 0.7]).tolist()
    if abs(slope * (low + high) / 2) < _FAR:
        return term, values
    match term:
        case Call("log", (Variable() as leaf,)):
            middle = roundest(math.exp(low), math.exp(high))[0]
            return call("log", call("/", leaf, Number(middle))), values - math.log(middle)
        case Call("max" | "min", (_, Number(middle))):
            pass
        case Variable():
            middle = roundest(low, high)[0]
        case _:
            return term, values
    return call("-" if middle > 0 else "+", term, Number(abs(middle))), values - middle


def _with_quotients(node: Node) -> Node:
    """`3/a` for `3*(1/a)`, and `3*a/b` for `3*(a/b)`."""
    match node:
        case Call("+" | "-" as op, args):
            return Call(op, tuple(map(_with_quotients, args)))
        case Call("*", (weight, Call("/", (above, below)))):
            return call("/", weight if above == Number(1.0) else call("*", weight, above), below)
    return node


def _factors(term: Node) -> Iterator[Node]:
    if isinstance(term, Call) and term.op == "*":
        yield from (factor for arg in term.args for factor in _factors(arg))
    else:
        yield term
