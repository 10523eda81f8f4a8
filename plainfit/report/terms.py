"""What each term of a fitted formula does to the prediction, over the rows of its table."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from plainfit.formula.evaluate import Leaves, evaluate
from plainfit.formula.operators import COMPARISONS, Floats
from plainfit.formula.render import number_text
from plainfit.formula.sums import read_sum, write_sum
from plainfit.formula.tree import Call, Equals, Missing, Node, Number, Variable, unfold, variables
from plainfit.report.result import PARTLY
from plainfit.report.sentences import Wording, digits_for, figure, listed

_MOSTLY = 0.8  # of a column's effect, for a term to be said to go one way with it
_NOISE = 1e-9


def owner(term: Node) -> str | None:
    """The one numeric column that a term is a curve in, if it reads nothing else."""
    leaves = {node for node in unfold(term) if not isinstance(node, Call | Number)}
    only = leaves.pop() if len(leaves) == 1 else None
    return only.name if isinstance(only, Variable) else None


class TermWording:
    """`Wording` for a whole table: in steps that suit each column, and with a curve's shape."""

    def __init__(self, leaves: Leaves, weights: Floats) -> None:
        self._leaves, self._weights = leaves, weights

    def sentences(self, terms: Sequence[Node], subject: str) -> list[str]:
        """`subject` is such as "predicted price". An intercept gets no sentence."""
        opening = subject[:1].upper() + subject[1:]
        if len(terms) == 1 and (times := self._multiplied(terms[0])):
            return [f"{opening} is multiplied {listed(times)}."]
        sentences, spread = [], _shared(terms)
        for term in terms:
            shared = any(name in spread for name in _amounts(term))
            start = f"{PARTLY}, {subject}" if shared else opening
            sentences.append(f"{start} {self._does(term)}." if variables(term) else "")
        return sentences

    def overall(self, whole: Node, terms: Sequence[Node], subject: str) -> str:
        """On the columns that are in several terms, where one may undo what another does."""
        shared = _shared(terms)
        return f"Over all terms, {subject} {self._directions(whole, shared)}." if shared else ""

    @np.errstate(all="ignore")
    def _multiplied(self, whole: Node) -> list[str]:
        """What each column does to a product, if that is the same factor on every row."""
        base, said = self._values(whole), []
        leaves = dict.fromkeys(n for n in unfold(whole) if not isinstance(n, Call | Number))

        def at(moved: Node, values: Floats) -> Floats:
            return evaluate(whole, lambda n: values if n == moved else self._leaves(n), len(base))

        if len(leaves) == 1 and next(read_sum(whole))[1] == [*leaves]:  # A slope says more.
            return []
        for leaf in leaves:
            own = self._leaves(leaf)
            if self._is_condition(leaf):
                ways = {self._when([leaf]): (np.ones(len(own)), np.zeros(len(own)))}
            else:
                step = _step(float(np.ptp(own)))
                amount = "unit" if step == 1 else number_text(step)
                ways = {
                    f" each time that {leaf.name} doubles": (2 * own, own),
                    f" for each {amount} that {leaf.name} grows": (own + step, own),
                }
            ratios = {words: at(leaf, a) / at(leaf, b) for words, (a, b) in ways.items()}
            steady = [w for w, r in ratios.items() if np.all(np.abs(r - r[0]) < _NOISE * r[0])]
            if not steady:
                return []
            times = float(ratios[steady[0]][0])
            digits = 3 if abs(times - 1) >= 0.1 else digits_for(times, times - 1)
            said.append(f"by {figure(times, digits)}{steady[0]}")
        return said

    def _does(self, term: Node) -> str:
        (weight, factors), *others = read_sum(term)
        if others:
            return self._shape(term, variables(term)[0])
        conditions = [factor for factor in factors if self._is_condition(factor)]
        rest = [factor for factor in factors if factor not in conditions]
        if not rest:
            return self._plainly(weight, conditions)
        when = self._when(conditions) if conditions else ""
        curve = write_sum([(weight, rest)], 0.0)
        if (name := owner(curve)) is None:
            rest_too = "; each effect depends on the rest" * (len(variables(curve)) > 1)
            return self._directions(curve, variables(curve)) + (when and f",{when}") + rest_too
        return (self._slope(weight, rest, name) or self._shape(curve, name)) + (when and f",{when}")

    def _is_condition(self, node: Node) -> bool:
        match node:
            case Variable():
                return bool(np.isin(self._leaves(node), (0, 1)).all())
            case Call(op, (Variable(), Number())):
                return op in COMPARISONS and op != "=="
            case Call("between", (Number(), Variable(), Number())):
                return True
        return isinstance(node, Equals | Missing)

    def _plainly(self, weight: float, factors: list[Node]) -> str:
        flags = (f for f in factors if isinstance(f, Variable) and self._is_condition(f))
        wording = Wording(self._values, self._weights, "", {f: f"{f.name} is 1" for f in flags})
        return wording.sentence(weight, factors)[1:-1]

    def _when(self, conditions: list[Node]) -> str:
        return "".join(self._plainly(1, conditions).partition(" when ")[1:])

    def _slope(self, weight: float, factors: list[Node], name: str) -> str:
        """For a line, whole or in part, or a logarithm. The step is one that the rows can take."""
        own = self._leaves(Variable(name))
        if factors == [Variable(name)] and len(seen := np.unique(own)) == 2:
            change, (low, high) = figure(abs(weight) * np.ptp(seen), 6), map(number_text, seen)
            return f"{_way(weight)} by {change} when {name} is {high} and not {low}"
        if factors == [Call("log", (Variable(name),))] and own.max() >= 2 * own.min():
            change = figure(abs(weight) * math.log(2), 3)
            return f"{_way(weight)} by {change} each time that {name} doubles"
        step = _step(float(np.nan_to_num(np.ptp(self._values(factors[0])))))
        said = self._plainly(float(f"{weight * step:.12g}"), factors)
        before, unit, after = said.partition(" for each unit that ")
        if not unit or step == 1:
            return unit and said
        return f"{before} for each {number_text(step)} that {after}"

    def _shape(self, curve: Node, name: str) -> str:
        seen = np.unique(self._leaves(Variable(name)))
        ys = evaluate(curve, lambda leaf: seen, len(seen))
        xs, ys = seen[np.isfinite(ys)], ys[np.isfinite(ys)]
        steps = np.diff(ys)
        moving = np.flatnonzero(np.abs(steps) > _NOISE * np.abs(ys).max(initial=0))
        if not len(moving):
            return f"does not change over the values of {name} that were seen"
        turns = moving[1:][np.diff(np.sign(steps[moving])) != 0]
        first, last, way = moving[0], moving[-1] + 1, _way(steps[moving[0]])
        if len(turns) > 1:
            return f"rises and falls by up to {figure(np.ptp(ys), 3)} as {name} grows"
        if len(turns):
            return (
                f"{way} by {figure(abs(ys[turns[0]] - ys[0]), 3)} until {name} is about "
                f"{figure(xs[turns[0]], 4)}, and then {_way(-steps[first])} by "
                f"{figure(abs(ys[-1] - ys[turns[0]]), 3)}"
            )
        slopes = np.abs(steps / np.diff(xs))[first:last]
        bends, pace = np.diff(slopes) / slopes.max(), ""
        if np.abs(bends).sum() > 1 / 3 and (bends.min() > -1e-6 or bends.max() < 1e-6):
            pace = ", ever faster" if bends.sum() > 0 else ", ever more slowly"
        if edges := [figure(edge, 6) for edge in _edges(curve)]:
            pace = f", with {'steps' if edges[1:] else 'a step'} at {listed(edges)}"
        return (
            f"{way} by {figure(abs(ys[-1] - ys[0]), 3)} in all as {name} goes from "
            f"{figure(xs[first], 6)} to {figure(xs[last], 6)}{pace}"
        )

    def _directions(self, term: Node, names: Sequence[str]) -> str:
        """Each column is moved alone, or it could get the credit for one that goes with it."""
        ways: dict[str, list[str]] = {}
        for name in names:
            way = self._direction(term, name) if name in _amounts(term) else "depends on"
            ways.setdefault(way, []).append(name)
        return ", and ".join(f"{way} {listed(those)}" for way, those in ways.items())

    def _direction(self, term: Node, name: str) -> str:
        moved = Variable(name)
        own = self._leaves(moved)
        # Each row takes the value of another, so no value is new.
        other = np.random.default_rng(0).permutation(own)
        after = evaluate(term, lambda n: other if n == moved else self._leaves(n), len(own))
        changes = np.nan_to_num((after - self._values(term)) * np.sign(other - own))
        whole, net = float(np.abs(changes).sum()), float(changes.sum())
        if abs(net) <= whole * (2 * _MOSTLY - 1):
            return "rises or falls with" if whole else "depends on"
        return f"{'mostly ' * (abs(net) < whole * (1 - 1e-6))}{_way(net)} with"

    def _values(self, tree: Node) -> Floats:
        return evaluate(tree, self._leaves, len(self._weights))


def _step(width: float) -> float:
    return 1.0 if 1 <= width < 200 or not width else 10.0 ** math.floor(math.log10(width / 2))


def _amounts(term: Node) -> set[str]:
    return {node.name for node in unfold(term) if isinstance(node, Variable)}


def _shared(terms: Sequence[Node]) -> list[str]:
    counts = Counter(name for term in terms for name in sorted(_amounts(term)))
    return [name for name, count in counts.items() if count > 1]


def _edges(curve: Node) -> list[float]:
    edges = set()
    for node in unfold(curve):
        match node:
            case Call(op, (Variable(), Number(edge))) if op in COMPARISONS:
                edges.add(edge)
            case Call("between", (Number(low), Variable(), Number(high))):
                edges |= {low, high}
    return sorted(edges)


def _way(change: float) -> str:
    return "rises" if change > 0 else "falls"
