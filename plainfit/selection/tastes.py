"""A taste's scores in symbols, whatever their scale, and what a choice by taste avoided."""

from collections.abc import Sequence

from plainfit.formula import Formula
from plainfit.formula.examples import EXAMPLES
from plainfit.formula.operators import OPERATORS, POWERS
from plainfit.formula.sums import write_sum
from plainfit.formula.tree import Node, Number, call, without_limits
from plainfit.selection.scorer import Scorer, readabilities


def difficulties(
    scorer: Scorer, formulas: Sequence[Formula], leaves: Sequence[Node]
) -> dict[Formula, float]:
    """The unit is what one more symbol costs in a weighted sum of those leaves.

    Limits count as their symbols, or a taste that skips them would favour formulas with many.
    """
    leaves = leaves or [Number(1.0)]
    short, long = (
        Formula(write_sum([(2.0, [leaves[at % len(leaves)]]) for at in range(terms)], 3.0))
        for terms in (1, 7)
    )
    bare = [_bare(formula) for formula in formulas]
    first, second, *scores = readabilities(scorer, [short, long, *bare])
    symbol = max((first - second) / (long.size - short.size), 1e-9)
    return {
        formula: formula.size - judged.size - score / symbol
        for formula, judged, score in zip(formulas, bare, scores, strict=True)
    }


def likings(
    scorer: Scorer, formulas: Sequence[Formula], leaves: Sequence[Node]
) -> dict[str, float]:
    """How easy each of their forms is, in the same unit. Empty if they are all of one form."""
    examples = {each.form: EXAMPLES[each.form] for each in formulas}
    if len(examples) < 2:
        return {}
    hard = difficulties(scorer, list(examples.values()), leaves)
    return {name: example.size - hard[example] for name, example in examples.items()}


def _bare(formula: Formula) -> Formula:
    if (tree := without_limits(formula.tree)) == formula.tree:
        return formula
    return Formula(tree, formula.columns, outcome=formula.outcome)


def avoided(usual: Formula, chosen: Formula, scorer: Scorer, leaves: Sequence[Node]) -> str:
    """The most disliked operator that the choice does without, if one stands out."""
    if chosen.form != usual.form:
        return f"A {chosen.kind.noun} in place of a {usual.kind.noun}"
    leaf, powers = leaves[0], {name: power for power, name in POWERS.items()}
    probes: dict[str, Node] = {"": leaf}
    for name in sorted(usual.operators - chosen.operators - {"+", "-", "*", "clip"}):
        if name in OPERATORS:
            arguments = [Number(2.0), leaf][-OPERATORS[name].arity :]
            probes[_plural(OPERATORS[name].noun)] = call(name, *arguments)
        else:
            probes[f"{name}s" if name in powers else "fitted powers"] = call(
                "**", leaf, Number(powers.get(name, 0.7))
            )
    formulas = {noun: Formula(call("*", Number(2.0), tree)) for noun, tree in probes.items()}
    hard = difficulties(scorer, list(formulas.values()), leaves)
    dislikes = {noun: hard[formula] - formula.size for noun, formula in formulas.items()}
    worst = max(dislikes, key=dislikes.__getitem__)
    return f"Avoiding {worst}" if dislikes[worst] > dislikes[""] + 2 else "Following your taste"


def _plural(noun: str) -> str:
    return noun[:-2] + "a" if noun.endswith("um") else noun if noun == "tanh" else noun + "s"
