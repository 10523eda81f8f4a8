"""A formula as a card to use on paper: conditions with whole points, and a table of risks."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from plainfit.formula.evaluate import Leaf, evaluate
from plainfit.formula.expression import Expression
from plainfit.formula.operators import COMPARISONS, Floats
from plainfit.formula.outcome import percent
from plainfit.formula.render import number_text
from plainfit.formula.sums import read_sum, write_sum
from plainfit.formula.tree import (
    Call,
    Equals,
    Missing,
    Node,
    Number,
    Variable,
    numbers,
    variables,
    walk,
)
from plainfit.formula.wording import condition_text

MOST_POINTS = 5
Line = tuple[int, Node]  # the points, and the condition that earns them


def write_card(lines: Sequence[Line]) -> Node:
    return write_sum([(float(points), [condition]) for points, condition in lines], 0.0)


def read_card(tree: Node) -> list[Line] | None:
    """None unless the tree is a sum of whole points, each for a condition on one column."""
    terms = [(weight, factors) for weight, factors in read_sum(tree) if weight]
    if all(w % 1 == 0 and len(f) == 1 and _is_condition(f[0]) for w, f in terms):
        return [(int(weight), factors[0]) for weight, factors in terms]
    return None


def _is_condition(node: Node) -> bool:
    if isinstance(node, Call) and node.op in COMPARISONS:
        kinds = [type(arg) for arg in node.args]
        return kinds.count(Variable) == 1 and kinds.count(Number) == len(kinds) - 1
    return isinstance(node, Equals | Missing)


def totals(lines: Sequence[Line]) -> list[int]:
    """Those that a row can get: it cannot be both over 60 and under 50."""
    reached, groups = {0}, dict[object, list[Line]]()
    for line in lines:
        groups.setdefault((variables(line[1]), isinstance(line[1], Missing)), []).append(line)
    for group in groups.values():
        cuts = np.array([n.value for _, c in group for n in walk(c) if isinstance(n, Number)])
        if len(cuts):
            cases = np.concatenate([cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf)])
            parts = set(evaluate(write_card(group), lambda _: cases, len(cases)).tolist())  # noqa: B023
        else:
            parts = {0, *(sum(p for p, other in group if other == c) for _, c in group)}
        reached = {total + int(part) for total in reached for part in parts}
    return sorted(reached)


def rounded_risk(probability: float) -> float:
    """To a whole percent, or to two digits of the less likely class. Never 0 or 1."""
    less = max(min(probability, 1 - probability), 1e-4)
    digits = min(1 - math.floor(math.log10(less)), 4)
    return round(less if probability < 0.5 else 1 - less, digits)


def point_rows(card: Expression) -> list[tuple[str, str]]:
    """Each condition in words, and its points. A row meets at most one for each column."""
    lines, rows = read_card(card.tree) or [], list[tuple[str, float]]()
    for name in card.variables:
        own = [line for line in lines if name in variables(line[1])]
        known = [line for line in own if not isinstance(line[1], Missing)]
        if len(known) > 1 and all(isinstance(condition, Call) for _, condition in known):
            rows += _bands(name, write_card(known))
        else:
            rows += [(condition_text(condition), points) for points, condition in known]
        if known != own:
            blank = _blank_points(card, name)
            stated = sum(points for points, _ in own) - sum(points for points, _ in known)
            rows.append((condition_text(Missing(name)), stated if math.isnan(blank) else blank))
    return [(text, f"{points:+g}" if points else "0") for text, points in rows]


def _bands(name: str, tree: Node) -> Iterator[tuple[str, float]]:
    """The ranges of one column, each with the sum of its points."""
    conditions = [condition for _, condition in read_card(tree) or []]
    cuts = sorted({cut for condition in conditions for cut in numbers(condition)})
    cases = np.array([np.nextafter(cut, to) for cut in cuts for to in (-np.inf, cut, np.inf)])
    points = evaluate(tree, lambda _: cases, len(cases)).tolist()
    for total, same in groupby(range(len(cases)), points.__getitem__):
        first, last = (places := list(same))[0], places[-1]
        low, high = (number_text(cuts[at // 3]) for at in (first, last))
        since, until = ("<=" if at % 3 == 1 else "<" for at in (first, last))
        if first == last and first % 3 == 1:
            yield f"{name} is {low}", total
        elif last == len(cases) - 1:
            yield f"{name} {since.replace('<', '>')} {low}" if first else f"any {name}", total
        else:
            yield f"{low} {since} " * bool(first) + f"{name} {until} {high}", total


def risk_rows(card: Expression) -> list[tuple[str, str]]:
    """Each total and its risk. Totals with the same risk share a row."""
    rows = []
    for risk, same in groupby(card.outcome.risks if card.outcome else (), lambda pair: pair[1]):
        first, *others = (total for total, _ in same)
        rows.append((f"{first} to {others[-1]}" if others else str(first), percent(risk)))
    return rows


def _blank_points(card: Expression, name: str) -> float:
    def blank(leaf: Leaf) -> Floats:
        value = card.fills.get(leaf.name, math.nan) if isinstance(leaf, Variable) else 0.0
        return np.array([1.0 if isinstance(leaf, Missing) else value])

    own = [line for line in read_card(card.tree) or [] if name in variables(line[1])]
    return float(evaluate(write_card(own), blank, 1)[0])


def blank_rule(card: Expression) -> str:
    """What each column scores when it is blank, which is what `predict` gives it."""
    scores = []
    for name in card.variables:
        if points := _blank_points(card, name):
            scores.append(
                f"A blank {name} {'has no score' if math.isnan(points) else f'scores {points:+g}'}."
            )
    rest = [f"{'Any other' if scores else 'A'} blank scores 0."]
    return " ".join(scores + rest * (len(scores) < len(card.variables)))
