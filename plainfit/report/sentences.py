"""Numbers for reading, and a sentence on what each term of a formula does."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.render import number_text
from plainfit.formula.sums import read_sum, write_sum
from plainfit.formula.tree import Call, Equals, Missing, Node, Number, Variable, variables, walk

MOST_NAMED = 5  # columns in one sentence


def figure(value: float, digits: int = 4) -> str:
    """The one format of predictions: so many digits, and no exponent in place of a few more."""
    if not math.isfinite(value):
        return "undefined"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:z.{digits}g}"
    decimals = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{value:,.{decimals}f}".rstrip("0").rstrip(".") if decimals > 0 else f"{value:,.0f}"


def value_text(value: float, digits: int = 4) -> str:
    """A column's value, which may be a year, so four digits get no comma."""
    return figure(value, digits).replace(",", "" if abs(value) < 10_000 else ",")


def signed(change: float, digits: int = 2) -> str:
    return "+" * (change > 0) + figure(change, digits)


def digits_for(value: float, change: float) -> int:
    """Four, or as many as it takes for so small a change to show in the value's last two."""
    if not (1e-12 * abs(value) < abs(change) < abs(value) < math.inf):
        return 4
    return max(4, 2 + math.floor(math.log10(abs(value))) - math.floor(math.log10(abs(change))))


def ledger(
    average: float, steps: Sequence[tuple[str, float]], digits: int
) -> list[tuple[str, str]]:
    """From the average prediction to a row's. All end on the same place, so that they add up."""
    total = average + sum(step for _, step in steps)
    largest = max(abs(average), abs(total), *(abs(step) for _, step in steps)) or 1.0
    decimals = max(digits - 1 - math.floor(math.log10(largest)), 0)
    shape = f",.{decimals}f" if 1e-4 <= largest < 1e15 else f".{digits}g"
    return [
        ("On average, over all rows", f"{average:z{shape}}"),
        *((label, f"{step:+z{shape}}") for label, step in steps),
        ("This row", f"{total:z{shape}}"),
    ]


def quoted(level: str) -> str:
    """In quotes, unless it is one word that cannot run into the sentence around it."""
    return level if level.replace("_", "").isalnum() else f"'{level}'"


def listed(parts: Sequence[str], word: str = "and") -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} {word} {parts[-1]}"


class Wording:
    """Words the terms that `read_sum` gives, as they behave on some weighted rows.

    `evaluate` gives a tree's values on those rows. `known` holds the words for any conditions that
    their trees do not tell, such as a dummy column's.
    """

    def __init__(
        self,
        evaluate: Callable[[Node], Floats],
        weights: Floats,
        subject: str = "The prediction",
        known: Mapping[Node, str] | None = None,
    ) -> None:
        self._evaluate, self._weights = evaluate, weights / weights.sum()
        self._subject, self._known = subject, known or {}

    def sentence(self, weight: float, factors: list[Node]) -> str:
        does = self._alone(weight, factors) or self._together(weight, factors)
        return f"{self._subject} {does or self._roughly(write_sum([(weight, factors)], 0.0))}."

    def _alone(self, weight: float, factors: list[Node]) -> str | None:
        """For a term whose weight means something by itself."""
        change = f"{'rises' if weight > 0 else 'falls'} by {number_text(abs(weight))}"
        conditions = list(filter(None, map(self._condition, factors)))
        when = f" when {listed(conditions)}" if conditions else ""
        match [factor for factor in factors if not self._condition(factor)]:
            case []:
                return change + when
            case [factor] if not when and (slope := _slope(factor)):
                return f"{change} for each unit that {slope}"
            case [factor] if amount := _amount(factor):
                return f"{change} times {amount}{when}"
        return None

    def _together(self, weight: float, factors: list[Node]) -> str | None:
        """For a product of simple factors: which way each pushes, with the others as they are."""
        clauses, values = [], list(map(self._evaluate, factors))
        for at, factor in enumerate(factors):
            moving = [addend for addend in read_sum(factor) if addend[1]]
            if len(moving) != 1 or len(moving[0][1]) != 1:
                return None
            ((scale, (bare,)),) = moving
            others = np.prod([np.ones(len(self._weights)), *values[:at], *values[at + 1 :]], axis=0)
            pull = float(self._weights @ others)
            mixed = abs(pull) < 0.5 * float(self._weights @ np.abs(others))
            way = "changes" if mixed else "rises" if weight * scale * pull > 0 else "falls"
            if condition := self._condition(bare):
                clauses.append(f"{way} when {condition}")
            elif slope := _slope(bare):
                clauses.append(f"{way} as {slope}")
            else:
                return None
        return f"{listed(clauses)}; each effect depends on the rest"

    def _roughly(self, term: Node) -> str:
        clauses, names, nodes = [], variables(term), set(walk(term))
        for name in names[:MOST_NAMED]:
            way = "depends on"
            if Variable(name) in nodes:
                both = self._evaluate(Variable(name)), self._evaluate(term)
                with np.errstate(all="ignore"):
                    (xx, xy), (_, yy) = np.cov(both, aweights=self._weights)
                    if xy**2 > 0.04 * xx * yy:
                        way = "mostly rises with" if xy > 0 else "mostly falls with"
            clauses.append(f"{way} {name}")
        return listed(clauses + ["depends on others"] * (len(names) > MOST_NAMED))

    def _condition(self, node: Node) -> str | None:
        if node in self._known:
            return self._known[node]
        match node:
            case Equals(name, level):
                return f"{name} is {quoted(level)}"
            case Missing(name):
                return f"{name} is missing"
            case Call(">" | ">=" | "<" | "<=" as op, (Variable(name), Number(edge))):
                side = {">": "above", ">=": "at least", "<": "below", "<=": "at most"}[op]
                return f"{name} is {side} {number_text(edge)}"
            case Call("between", (Number(low), Variable(name), Number(high))):
                return f"{name} is above {number_text(low)} but at most {number_text(high)}"
        return None


def _amount(node: Node) -> str | None:
    match node:
        case Variable(name):
            return name
        case Call("max" | "min" as op, (Variable(name), Number(edge))):
            return (
                f"{name} (counted as at {'least' if op == 'max' else 'most'} {number_text(edge)})"
            )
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
