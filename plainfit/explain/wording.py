"""A formula's terms, each with what it contributes at the row and a sentence on what it does."""

from collections.abc import Iterator, Sequence

import numpy as np

from plainfit.explain.explanation import Term, figure
from plainfit.explain.sampling.features import Category, Feature
from plainfit.explain.sampling.neighbourhood import Neighbourhood, Samples
from plainfit.explain.terms import write_sum
from plainfit.formula.operators import Floats
from plainfit.formula.render import number_text
from plainfit.formula.tree import Call, Missing, Node, Number, Variable, variables

_MOST_NAMED = 5  # features whose values one sentence gives


class Wording:
    def __init__(self, near: Neighbourhood, samples: Samples) -> None:
        self._near, self._samples = near, samples
        self._weights = samples.weights / samples.weights.sum()

    def terms(self, tree: Node) -> tuple[Term, ...]:
        """All but the intercept."""
        terms = [
            self._term(*_split(node, sign)) for node, sign in _addends(tree) if variables(node)
        ]
        return tuple(sorted(terms, key=lambda term: -np.nan_to_num(abs(term.contribution))))

    def _term(self, weight: float, factors: list[Node]) -> Term:
        formula = self._near.formula(write_sum([(weight, factors)], 0.0))
        values = self._samples.evaluate(formula.tree)
        contribution = float(values[0] - self._weights @ values)
        features = self._near.used(formula)
        does = self._alone(weight, factors, features) or self._together(weight, factors, features)
        does = does or self._roughly(values, features)
        if not np.isfinite(contribution):
            effect = "this is undefined at or near the row"
        elif abs(contribution) <= 0.02 * np.sqrt(self._weights @ (values - values[0]) ** 2):
            effect = "this leaves it at the average nearby"
        else:
            side = "above" if contribution > 0 else "below"
            effect = f"this puts it {figure(abs(contribution), 2)} {side} the average nearby"
        here = _listed([f"{f.name} is {f.text(f.own)}" for f in features[:_MOST_NAMED]])
        return Term(formula, float(values[0]), contribution, f"{does} Here {here}, and {effect}.")

    def _alone(self, weight: float, factors: list[Node], features: Sequence[Feature]) -> str | None:
        """For a term whose weight means something by itself."""
        change = f"{'rises' if weight > 0 else 'falls'} by {number_text(abs(weight))}"
        conditions = [_condition(factor, features) for factor in factors]
        if all(conditions):
            return f"The prediction {change} when {_listed(list(filter(None, conditions)))}."
        if len(factors) == 1 and (slope := _slope(factors[0])):
            return f"The prediction {change} for each unit that {slope}."
        return None

    def _together(
        self, weight: float, factors: list[Node], features: Sequence[Feature]
    ) -> str | None:
        """For a product of simple factors: which way each pushes, with the others as they are."""
        clauses = []
        values = [self._samples.evaluate(factor) for factor in factors]
        for at, factor in enumerate(factors):
            bare, sign = _without_offset(factor)
            others = np.prod([np.ones(len(self._weights)), *values[:at], *values[at + 1 :]], axis=0)
            pull = weight * sign * float(self._weights @ others)
            mixed = abs(pull) < 0.5 * abs(weight) * float(self._weights @ np.abs(others))
            way = "changes" if mixed else "rises" if pull > 0 else "falls"
            if condition := _condition(bare, features):
                clauses.append(f"{way} when {condition}")
            elif slope := _slope(bare):
                clauses.append(f"{way} as {slope}")
            else:
                return None
        return f"The prediction {_listed(clauses)}; each effect depends on the rest."

    def _roughly(self, values: Floats, features: Sequence[Feature]) -> str:
        clauses = []
        for feature in features[:_MOST_NAMED]:
            way = "depends on"
            if not isinstance(feature, Category) and not self._near.binary:
                x = self._samples.evaluate(Variable(feature.name))
                with np.errstate(all="ignore"):
                    (xx, xy), (_, yy) = np.cov(x, values, aweights=self._weights)
                    if xy**2 > 0.04 * xx * yy:
                        way = "mostly rises with" if xy > 0 else "mostly falls with"
            clauses.append(f"{way} {feature.name}")
        more = ["depends on others"] * (len(features) > _MOST_NAMED)
        return f"The prediction {_listed(clauses + more)}."


def _addends(node: Node, sign: float = 1.0) -> Iterator[tuple[Node, float]]:
    if isinstance(node, Call) and node.op in ("+", "-"):
        yield from _addends(node.args[0], sign)
        yield from _addends(node.args[1], sign if node.op == "+" else -sign)
    else:
        yield node, sign


def _split(node: Node, weight: float = 1.0) -> tuple[float, list[Node]]:
    """A product's number, and its other factors."""
    match node:
        case Number(value):
            return weight * value, []
        case Call("neg", (inner,)):
            return _split(inner, -weight)
        case Call("*", (left, right)):
            weight, first = _split(left, weight)
            weight, second = _split(right, weight)
            return weight, first + second
    return weight, [node]


def _without_offset(node: Node) -> tuple[Node, float]:
    moving = [(part, sign) for part, sign in _addends(node) if not isinstance(part, Number)]
    if len(moving) == 1:
        weight, factors = _split(*moving[0])
        if len(factors) == 1:
            return factors[0], float(np.sign(weight))
    return node, 1.0


def _condition(node: Node, features: Sequence[Feature]) -> str | None:
    for feature in features:
        if isinstance(feature, Category) and node in feature.conditions:
            return f"{feature.name} is {feature.texts[feature.conditions.index(node)]}"
    match node:
        case Missing(name):
            return f"{name} is missing"
        case Call(">" | "<" | "<=" as op, (Variable(name), Number(edge))):
            side = {">": "above", "<": "below", "<=": "at most"}[op]
            return f"{name} is {side} {number_text(edge)}"
        case Call("between", (Number(low), Variable(name), Number(high))):
            return f"{name} is above {number_text(low)} but at most {number_text(high)}"
    return None


def _slope(node: Node) -> str | None:
    match node:
        case Variable(name):
            return f"{name} grows"
        case Call("max" | "min" as op, (Variable(name), Number(edge))):
            return f"{name} grows {'beyond' if op == 'max' else 'up to'} {number_text(edge)}"
        case Call("min", (Call("max", (Variable(name), Number(low))), Number(high))) | Call(
            "max", (Call("min", (Variable(name), Number(high))), Number(low))
        ):
            return f"{name} grows from {number_text(low)} to {number_text(high)}"
        case Call("abs", (Call("+" | "-" as op, (Variable(name), Number(by))),)):
            return f"{name} moves away from {number_text(by if op == '-' else -by)}"
    return None


def _listed(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"
