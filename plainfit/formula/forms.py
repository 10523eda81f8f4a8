"""How each form of model is counted, shown and put into words. `search.forms` fits them."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from plainfit.formula.card import blank_rule, point_rows, read_card, risk_rows
from plainfit.formula.conditionals import branches, is_condition, outcomes, pruned, rules, shape
from plainfit.formula.expression import Expression
from plainfit.formula.outcome import chance, percent
from plainfit.formula.render import number_text
from plainfit.formula.sums import addends, effects, read_sum, without_effect
from plainfit.formula.tree import Call, Node, Number, call, is_membership
from plainfit.formula.wording import all_of, condition_text


class Grid(NamedTuple):
    head: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]


class Leaf(NamedTuple):
    value: str
    rows: str  # empty if they were not counted
    shade: float  # its value's place between the lowest leaf's, at 0, and the highest's


class Split(NamedTuple):
    question: str
    yes: "Split | Leaf"
    no: "Split | Leaf"
    items: tuple[str, ...] = ()  # a checklist's


Block = Grid | Split


class Form:
    """A formula, which is typeset. The other forms derive from it, and are shown as blocks."""

    name = noun = "formula"
    class_value = "log-odds"  # what a classifier's value is
    typeset = True

    def terms(self, tree: Node) -> int:
        return len(effects(tree)[1])

    def shorter(self, model: Expression, kept: str = "") -> list[tuple[str, Node]]:
        """Each part that can be dropped, in words, with the rest. The `kept` column's stays."""
        found = [own for own, _ in effects(model.tree)[1] if own != (kept,)]
        return [
            (
                " with ".join(map(model.labels.meaning, names)),
                without_effect(model.tree, set(names), self.name != "card"),
            )
            for names in found * (len(found) > 1)
        ]

    def blocks(self, model: Expression) -> list[Block]:
        """What is shown in the place of its text."""
        return []

    def key(self, model: Expression) -> Grid | str:
        """How a classifier's values are to be read."""
        outcome = model.worded.outcome
        return f"This is the log-odds that {outcome.event}." if outcome else ""

    def meaning(self, model: Expression) -> str:
        """How a classifier's class follows from what is shown."""
        return model.worded.outcome.meaning if model.worded.outcome else ""

    def gap_note(self, model: Expression, fill_note: str) -> str:
        return fill_note

    def brief(self, model: Expression) -> list[str]:
        """For a list of several models, as plain text."""
        shown = model.shown
        tables = (
            f"{t.head[1]}: " + "; ".join(f"{v} for {x}" for x, v in t.rows) for t in shown.tables
        )
        return self.lines(model, whole=False) or list(
            filter(None, [shown.text, *tables, shown.limit_note])
        )

    def sentences(self, model: Expression, target: str) -> list[str] | None:
        """None if it is told term by term."""
        return None

    def lines(self, model: Expression, whole: bool = True) -> list[str]:
        """Its blocks as plain text, and if it is `whole` any table of risks and note."""
        parts: list[Block | str] = [*self.blocks(model)]
        if whole and parts:
            parts += [
                key if isinstance(key := self.key(model), Grid) else "",
                self.gap_note(model, ""),
            ]
        return [line for part in parts if part for line in ("", *text_lines(part))][1:]


class Card(Form):
    name = noun = "card"
    class_value, typeset = "points", False

    def terms(self, tree: Node) -> int:
        return sum(bool(factors) for _, factors in read_sum(tree))

    def blocks(self, model: Expression) -> list[Block]:
        return [Grid(("Condition", "Points"), point_rows(model.worded) or [("none", "0")])]

    def lines(self, model: Expression, whole: bool = True) -> list[str]:
        short = [f"{points}  {text}" for text, points in point_rows(model.worded)]
        return super().lines(model, whole) if whole or not short else short

    def brief(self, model: Expression) -> list[str]:
        return ["; ".join(f"{points} if {text}" for text, points in point_rows(model.worded))]

    def key(self, model: Expression) -> Grid:
        assert model.worded.outcome
        return Grid(("Total", f"Probability that {model.worded.outcome.event}"), risk_rows(model))

    def meaning(self, model: Expression) -> str:
        """Such as "9 points or more: refer."."""
        outcome, action = model.worded.outcome, model.labels.action
        assert outcome
        called = [risk > outcome.threshold for _, risk in outcome.risks]
        if outcome.weight is not None or called != sorted(called) or len({*called}) < 2:
            return outcome.meaning
        least = outcome.risks[called.index(True)][0]
        return (
            f"{least} point{'s' * (abs(least) != 1)} or more: "
            f"{action.rstrip('.') or f'predict that {outcome.event}'}. "
            f"The probability is then above {percent(outcome.threshold)}."
        )

    def gap_note(self, model: Expression, fill_note: str) -> str:
        return blank_rule(model.worded)

    def sentences(self, model: Expression, target: str) -> list[str]:
        assert model.outcome
        if not model.outcome.risks[1:]:
            return []
        (first, low), *_, (last, high) = model.outcome.risks
        ratio = (high / (1 - high) / (low / (1 - low))) ** (1 / (last - first))
        return [f"Each point multiplies the odds by about {number_text(float(f'{ratio:.2g}'))}."]


class UnfittedCard(Form):
    """A typed card has no table of risks yet, so it is shown as the sum that it is."""

    name, terms = Card.name, Card.terms


class Tree(Form):
    name = noun = "tree"
    typeset = False

    def terms(self, tree: Node) -> int:
        return len([*outcomes(tree)])

    def shorter(self, model: Expression, kept: str = "") -> list[tuple[str, Node]]:
        """A tree is pruned from its leaves up. The same test may stand in several branches."""
        found = [(condition_text(model.labels.worded(t)), rest) for t, rest in pruned(model.tree)]
        texts, parts = [text for text, _ in found], []
        for at, (text, rest) in enumerate(found):
            place = f" ({texts[:at].count(text) + 1} of {texts.count(text)})"
            parts.append((f"the split on {text}{place * (texts.count(text) > 1)}", rest))
        return [(text, rest) for text, rest in parts if branches(rest)]

    def blocks(self, model: Expression) -> list[Block]:
        return [drawn(model.worded.tree, iter(leaves_of(model)))]

    def key(self, model: Expression) -> Grid | str:
        outcome = model.worded.outcome
        return f"Each percentage is the probability that {outcome.event}." if outcome else ""

    def meaning(self, model: Expression) -> str:
        if not (outcome := model.worded.outcome):
            return ""
        action = f" Above {percent(outcome.threshold)}: {model.labels.action.rstrip('.')}."
        return f"{self.key(model)}{action if model.labels.action else outcome.rule}"

    def sentences(self, model: Expression, target: str) -> list[str]:
        outcome = model.worded.outcome
        what = f"probability that {outcome.event}" if outcome else f"predicted {target}"
        either = "; or where "
        cases = list(zip(leaves_of(model), self._cases(model.worded.tree), strict=True))
        if len(cases) == 2:
            (yes, when), (no, _) = cases
            return [f"The {what} is {yes.value} where {when}, and else {no.value}."]
        return [
            f"The {end} {what}, {own[0][0].value}, is where {either.join(c for _, c in own)}."
            for end, shade in (("highest", 1), ("lowest", 0))
            if (own := [case for case in cases if case[0].shade == shade]) and len(own) < len(cases)
        ]

    def _cases(self, node: Node, path: tuple[Node, ...] = ()) -> Iterator[str]:
        """When a row reaches each leaf."""
        if parts := branches(node):
            yield from self._cases(parts[1], (*path, parts[0]))
            yield from self._cases(parts[2], (*path, Call("not", (parts[0],))))
        else:
            yield condition_text(all_of(path))


class Rules(Tree):
    name, noun = "rules", "rule list"

    def terms(self, tree: Node) -> int:
        return super().terms(tree) - 1

    def shorter(self, model: Expression, kept: str = "") -> list[tuple[str, Node]]:
        chain, last = rules(model.tree)

        def without(at: int) -> Node:
            others = reversed(chain[:at] + chain[at + 1 :])
            return reduce(lambda rest, rule: call("if", *rule, rest), others, last)

        return [(f"rule {at + 1}", without(at)) for at in range(len(chain)) if chain[1:]]

    def blocks(self, model: Expression) -> list[Block]:
        tests, leaves = [test for test, _ in rules(model.worded.tree)[0]], leaves_of(model)
        if not tests[1:] and (found := _checklist(tests[0])):
            needed, items = found
            question = "Any of these?" if needed == 1 else f"At least {needed} of these?"
            return [Split(question, leaves[0], leaves[1], tuple(map(condition_text, items)))]
        said = [f"{'Else if' if at else 'If'} {condition_text(t)}" for at, t in enumerate(tests)]
        width = 2 + bool(model.leaf_rows)
        head = ("Rule", "Probability" if model.outcome else "Prediction", "Rows")
        rows = zip([*said, "Otherwise"], leaves, strict=True)
        return [Grid(head[:width], [(s, x.value, x.rows.split(" ")[0])[:width] for s, x in rows])]

    def _cases(self, node: Node, path: tuple[Node, ...] = ()) -> Iterator[str]:
        for at, (test, _) in enumerate(rules(node)[0]):
            yield condition_text(test) + ", unless an earlier rule applies" * bool(at)
        yield "no rule applies"


FORMS = {form.name: form for form in (Form(), Card(), Tree(), Rules())}


def form_of(model: Expression) -> Form:
    if model.outcome and model.outcome.risks:
        return FORMS["card"]
    # A fitted sum may have whole weights by chance, but then it has no table of risks.
    if not (model.columns or model.outcome) and read_card(model.tree):
        return UnfittedCard()
    return FORMS[shape(model.tree)]


def drawn(tree: Node, leaves: Iterator[Leaf]) -> Split:
    test, *sides = branches(tree)
    yes, no = (drawn(side, leaves) if branches(side) else next(leaves) for side in sides)
    return Split(f"{condition_text(test)}?", yes, no)


def _checklist(test: Node) -> tuple[int, Sequence[Node]] | None:
    """How many of which conditions must hold."""
    match test:
        case Call("or", items) if not is_membership(test):
            return 1, items
        case Call(">=", (total, Number(needed))) if needed >= 1 and needed % 1 == 0:
            parts = list(addends(total))
            if parts[1:] and all(sign > 0 and is_condition(part) for part, sign in parts):
                return int(needed), [part for part, _ in parts]
    return None


def leaves_of(model: Expression) -> list[Leaf]:
    values = [leaf.value for leaf in outcomes(model.tree) if isinstance(leaf, Number)]
    texts = list(map(number_text, values))
    if model.outcome:
        values = [float(chance(value)) for value in values]
        texts = list(map(percent_text, values))
    rows = [f"{n:,} row{'s' * (n != 1)}" for n in model.leaf_rows] or [""] * len(values)
    shades = [(value - min(values)) / (max(values) - min(values) or 1.0) for value in values]
    return list(map(Leaf, texts, rows, shades))


def percent_text(probability: float) -> str:
    """With a decimal near either end, and never as certain."""
    if not 0.001 <= probability <= 0.999:
        return "under 0.1%" if probability < 0.5 else "over 99.9%"
    return f"{probability:.0%}" if 0.095 <= probability <= 0.99 else f"{probability:.1%}"


def text_lines(part: Block | Leaf | str) -> list[str]:
    if isinstance(part, str):
        return [part]
    if isinstance(part, Leaf):
        return [f"{part.value} ({part.rows})" if part.rows else part.value]
    if isinstance(part, Grid):
        rows = [part.head, *part.rows]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        return ["  ".join([a.ljust(first), *map(str.rjust, rest, widths)]) for a, *rest in rows]
    lines = [part.question, *(f"  - {item}" for item in part.items)]
    for answer, branch in (("yes", part.yes), ("no", part.no)):
        head, *rest = text_lines(branch)
        lines += [f"  {answer}: {head}", *(f"  {line}" for line in rest)]
    return lines
