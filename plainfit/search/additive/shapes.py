"""The shapes that an effect may take: of one column, and of a pair."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from plainfit.fitting.cuts import COARSE, cut_points, roundest
from plainfit.fitting.reference import Reference
from plainfit.formula.operators import DEFAULT_OPERATORS, OPERATORS, Floats, operator_names
from plainfit.formula.tree import Call, Equals, Node, Number, Variable, call, numbers, walk
from plainfit.formula.units import Mismatch
from plainfit.problem.problem import Problem

# What a shape must gain beyond a straight line, in symbols, for having been chosen among many.
_LOG, _CURVE, _KNOT, _BEND, _PAIR = 3.0, 7.0, 12.0, 18.0, 11.0
_BELL = 30.0  # A peak in a factor is hard to read, and a power or a cap mostly does as well.
_RATIO = 8.0  # beyond a product's
_MOST_COLUMNS = 30  # the most important, so a wide table stays quick
_FEWEST_ON_A_SIDE = 12  # of a knot, or a fifth of the rows: fewer would stand in for an outlier
_MOST_PAIRED_LEVELS = 7
_HARMONICS = 3
_NEARLY = 0.004  # of a range: a vertex or a peak may move so far, to be round
_YES = ("yes", "y", "true", "t", "1", "present", "positive")


@dataclass(frozen=True, eq=False)
class Shape:
    """Terms that enter a model together. Of those with the same key, a model has at most one."""

    key: Hashable
    names: tuple[str, ...]
    terms: tuple[Node, ...]
    values: Floats  # a row for each term
    price: float = 0.0  # in symbols
    operators: frozenset[str] = frozenset()
    levels: tuple[str, ...] = ()  # of a category, the first name: one for each term
    factor: Node | None = None  # that each level's flag is multiplied by
    sign: int = 0  # that its coefficient must have
    combined: Callable[[float, float], Node | None] | None = None  # its two terms as one, if it can
    further: bool = False  # whether it only adds a bend to its column's effect


class Shapes:
    """For a sum, or for the logarithm of a product."""

    def __init__(self, problem: Problem, reference: Reference, product: bool, real: int) -> None:
        """So many of the reference's rows are `real`."""
        self._problem, self._product, self._count = problem, product, real
        leaves, settings = problem.inputs.leaves, problem.settings
        self._values: dict[Node, Floats] = dict(zip(leaves, reference.data, strict=True))
        self._operators = {"+", "-", "*", *settings.operators}
        if settings.operators == DEFAULT_OPERATORS:  # A season needs it.
            self._operators |= {"cos", "sin"}
        ranked = [leaves[at].name for at in np.argsort(-reference.importance, kind="stable")]
        names = list(dict.fromkeys([*settings.required_variables, *ranked]))
        self.columns = names[: max(_MOST_COLUMNS, len(settings.required_variables))]
        self._middle = cache(self._median)
        self.known: dict[str, list[Shape]] = {}  # Classes on the same rows share it.

    def of_column(self, name: str) -> list[Shape]:
        """The plainest first."""
        if name in self.known:
            return self.known[name]
        own = [x for x in self._problem.inputs.leaves if x.name == name and np.ptp(self._values[x])]
        shapes = list(self._of_category(name, [x for x in own if isinstance(x, Equals)]))
        for leaf in own:
            if isinstance(leaf, Variable):
                shapes += self._of_number(leaf)
            elif not isinstance(leaf, Equals) and not (shapes and shapes[0].levels):
                shapes += self._shape((name, "gaps"), 0.0, leaf)
        return self.known.setdefault(name, shapes)

    def further_bends(self, name: str) -> list[Shape]:
        """Each adds a knot to a linear spline. None if the column has a stated direction."""
        floors = (s for s in self.of_column(name) if s.operators == {"max"} and not s.sign)
        return [replace(each, key=each.terms, price=_BEND, further=True) for each in floors]

    def of_pair(self, first: Shape, second: Shape) -> list[Shape]:
        first, second = sorted((first, second), key=lambda shape: not shape.levels)
        names, directions = (*first.names, *second.names), self._problem.knowledge.directions
        if len({*names}) < 2 or any(name in directions for name in names):
            return []
        key, shapes = frozenset(names), list[Shape]()
        for other in self._factors(second):
            for one in self._factors(first):
                shapes += self._shape(key, _PAIR, call("*", one, other), names=names)
            if 0 < len(first.levels) <= _MOST_PAIRED_LEVELS and not self._product:
                by_level = replace(first, key=key, names=names, price=_PAIR + first.price)
                values, operators = first.values * self._evaluate(other), operator_names(other)
                shapes.append(replace(by_level, values=values, operators=operators, factor=other))
        a, b = map(Variable, names)
        if self._is_positive(a) and self._is_positive(b) and not self._product:
            for ratio in (call("/", a, b), call("/", b, a)):
                shapes += self._shape(key, _PAIR + _RATIO, ratio, names=names)
        return [shape for shape in shapes if shape.operators <= self._operators]

    def _is_positive(self, leaf: Variable) -> bool:
        usable = leaf in self._values and not self._problem.inputs.in_time(leaf.name)
        return usable and bool(self._values[leaf].min() > 0)

    def _of_category(self, name: str, levels: list[Equals]) -> Iterator[Shape]:
        flags = np.array([self._values[leaf] for leaf in levels])
        if len(levels) == 1 or (len(levels) == 2 and flags.sum(axis=0).all()):
            yes = min(levels, key=lambda x: (x.level.casefold() not in _YES, self._values[x].sum()))
            yield from self._shape(name, 0.0, yes)
        elif levels:
            texts, price = tuple(leaf.level for leaf in levels), min(len(levels) - 1, 4)
            yield Shape(name, (name,), tuple(levels), flags, price, frozenset(), texts)

    def _of_number(self, leaf: Variable) -> Iterator[Shape]:
        values, name, inputs = self._values[leaf], leaf.name, self._problem.inputs
        way = self._problem.knowledge.directions.get(name, 0)
        low, high = inputs.ranges[name]

        def shape(price: float, *terms: Node, rising: int = 1, key: Hashable = name) -> list[Shape]:
            return self._shape(key, price, *terms, sign=way * rising) if rising or not way else []

        if period := inputs.period(name):
            for harmonic in range(1, 1 + _HARMONICS):
                rate = float(f"{2 * math.pi * harmonic / period:.5g}")
                angle, key = call("*", Number(rate), leaf), (name, harmonic)
                waves = shape(_LOG, call("cos", angle), call("sin", angle), rising=0, key=key)
                yield from (replace(each, combined=partial(_wave, leaf, rate)) for each in waves)
        else:
            yield from shape(0.0, leaf)
        if np.all((values == low) | (values == high)) or name in inputs.trends:
            return
        if not period and low >= 0 and high > 2 * low:  # Over a narrower range each is a line.
            least = 0.0 if low else float(f"{values[values > 0].min():.1g}")
            yield from shape(
                _CURVE if least else 0.0 if self._product else _LOG,
                call("log", _less(leaf, -least)),
            )
            if self._product and not least:
                yield from shape(_BELL, call("log", leaf), leaf, rising=0)
            if not self._product:
                yield from shape(_CURVE, call("sqrt", leaf))
                yield from shape(_CURVE, call("**", leaf, Number(2.0)))
                yield from shape(_CURVE, call("/", Number(1.0), leaf), rising=-1) if low else ()
        values = values[: self._count]
        if len(np.unique(values)) > 5 and not period:
            square = call("**", _less(leaf, middle := self._middle(leaf)), Number(2.0))
            for each in shape(_BELL if self._product else _BEND, leaf, square, rising=0):
                yield replace(each, combined=partial(_parabola, leaf, middle, low, high))
        fewest = int(np.clip(len(values) // 5, 4, _FEWEST_ON_A_SIDE))
        for cut in cut_points(values, COARSE, fewest):
            floor, cap, step_ = (call(op, leaf, Number(cut)) for op in ("max", "min", ">"))
            yield from shape(_KNOT, step_)
            if np.count_nonzero(values < cut) >= fewest and not period:
                yield from (
                    shape(_KNOT, floor) + shape(_KNOT, cap) + shape(_BEND, cap, floor, rising=0)
                )

    def _factors(self, shape: Shape) -> list[Node]:
        """How an effect may enter a pair: as a condition, or counted from a middle or a knot."""
        term, leaf = shape.terms[-1], Variable(shape.names[0])
        if shape.levels or self._problem.inputs.period(leaf.name):
            return []
        if not isinstance(term, Call | Variable):
            return [term] * (not (self._product and isinstance(term, Equals)))
        if np.isin(values := self._values[leaf], (0, 1)).all():
            return [leaf]
        found = [_less(leaf, middle := self._middle(leaf))]
        if self._is_positive(leaf) and values.max() > 10 * values.min() and not self._product:
            found.append(call("log", leaf if middle == 1 else call("/", leaf, Number(middle))))
        match term:
            case Call("max" | "min" | ">" as op, (_, Number(knot))):
                found += [call(">", leaf, Number(knot))] + [_less(term, knot)] * (op != ">")
        return found

    def _median(self, leaf: Variable) -> float:
        low, high = np.quantile(self._values[leaf], [0.35, 0.65]).tolist()
        return roundest(low, high)[0]

    @np.errstate(all="ignore")
    def _shape(
        self, key: Hashable, price: float, *terms: Node, sign: int = 0, names: tuple[str, ...] = ()
    ) -> list[Shape]:
        """None if the settings rule it out."""
        problem, operators = self._problem, frozenset[str]().union(*map(operator_names, terms))
        digits = problem.settings.digits
        long = digits and any(float(f"{x:.{digits}g}") != x for t in terms for x in numbers(t))
        if long or not operators <= self._operators:
            return []
        try:
            for term in terms if problem.knowledge.units else ():
                problem.knowledge.number_units(call("*", Number(2.0), term))
        except Mismatch:
            return []
        values = np.array([self._evaluate(term) for term in terms])
        if not all(-1e140 < each.min() < each.max() < 1e140 for each in values):
            return []
        names = names or (next(n.name for n in walk(terms[0]) if not isinstance(n, Call | Number)),)
        return [Shape(key, names, terms, values, price, operators, sign=sign)]

    def _evaluate(self, node: Node) -> Floats:
        if isinstance(node, Call):
            return np.asarray(OPERATORS[node.op].apply(*map(self._evaluate, node.args)), float)
        return np.array(node.value) if isinstance(node, Number) else self._values[node]


def _wave(leaf: Variable, rate: float, cosine: float, sine: float) -> Node:
    """Counted from its peak."""
    turn, peak = 2 * math.pi / rate, math.atan2(sine, cosine) / rate
    peak = roundest(peak % turn - turn * _NEARLY, peak % turn + turn * _NEARLY)[0]
    return call("cos", call("*", Number(rate), _less(leaf, peak)))


def _parabola(
    leaf: Variable, middle: float, low: float, high: float, slope: float, bend: float
) -> Node | None:
    """Counted from its vertex, if that lies among the rows."""
    if not bend or not low <= (vertex := middle - slope / bend / 2) <= high:
        return None
    near = _NEARLY * (high - low)
    return call("**", _less(leaf, roundest(vertex - near, vertex + near)[0]), Number(2.0))


def _less(node: Node, by: float) -> Node:
    return call("-" if by > 0 else "+", node, Number(abs(float(by)))) if by else node
