"""Weighing accuracy against plainness and a person's dislikes, and saying what that cost."""

from collections.abc import Callable, Sequence

from plainfit.formula import Formula
from plainfit.formula.operators import OPERATORS, POWERS
from plainfit.formula.sums import write_sum
from plainfit.formula.tree import Node, Number, call
from plainfit.problem.held_out import EXACT
from plainfit.problem.objective import Objective
from plainfit.problem.problem import Problem
from plainfit.search.choosing import CLEARLY, LAW, MOST_FOR_TASTE, TOLERANCE, within
from plainfit.search.estimates import Estimate
from plainfit.search.scorer import Scorer, readabilities

# Of R2, for each symbol's worth of dislike. A typical dislike of a logarithm is worth 15 symbols.
_FOR_A_SYMBOL = 0.0007
_FOR_CLASSES = 0.007  # of the log loss of a constant: about 0.003 of AUC
_OBJECTION = 2 * CLEARLY  # of R2 on new rows, to a formula that fits the known ones as well
_WORTH_SAYING = 0.0005


def recommend(
    listed: Sequence[Estimate],
    generic: Sequence[Estimate],
    scorer: Scorer | None,
    problem: Problem,
) -> tuple[Estimate, tuple[str, ...]]:
    """The most readable of those listed whose loss of accuracy its readability makes up for.

    The generic finalists set the standard, or a taste's further candidates would raise it by luck.
    """
    rows, classes = len(problem.train), problem.objective.outcome is not None
    # A card is short already, and its length was asked for.
    tolerance = _FOR_CLASSES if classes and not problem.settings.points else TOLERANCE
    if scorer is None:
        return _shortest_close(listed, problem, tolerance), ()
    usual, able = _shortest_close(generic, problem, tolerance), _eligible(listed, rows)
    formulas = [usual.formula, *(each.formula for each in listed)]
    score = dict(zip(formulas, readabilities(scorer, formulas), strict=True))
    symbol = _symbol(scorer, problem)
    least = max(min(each.error for each in among) for among in (able, _eligible(generic, rows)))

    def allowance(formula: Formula) -> float:
        """Being shorter is already paid for by the tolerance; this is for the rest."""
        relief = (
            (score[formula] - score[usual.formula]) / symbol + formula.size - usual.formula.size
        )
        return min(tolerance + _FOR_A_SYMBOL * max(relief, 0), MOST_FOR_TASTE)

    close = [each for each in able if within(each.error, least, rows, allowance(each.formula))]
    best = _easiest(close, listed, lambda each: (-score[each.formula], each.log_error), problem)
    if best.shown_error - usual.shown_error < _WORTH_SAYING:
        return best, ()
    reason = _avoided(usual.formula, best.formula, scorer, problem, symbol)
    return best, (f"{reason} costs {_lost(best, usual, problem.objective)}.",)


def _lost(best: Estimate, usual: Estimate, objective: Objective) -> str:
    """In the measure that the formulas were chosen by."""
    if not (objective.outcome or objective.beside_r2):
        return f"{best.error - usual.error:.3f} of R2"
    ratio = best.shown_error / (usual.shown_error + EXACT)
    if objective.outcome:
        return f"{ratio - 1:.1%} more log loss"
    return f"{objective.typical(ratio) - 1:.1%} more {objective.name} error"


def _eligible(estimates: Sequence[Estimate], rows: int) -> list[Estimate]:
    """The plain ones, and those that are clearly more accurate than every plain one.

    A law is also taken as it is, or `c/(a + b)` would lose to the plain `c/(a*(b/a + 1))`.
    """
    plain = min((each.error for each in estimates if each.plain), default=float("inf"))
    return [
        e
        for e in estimates
        if e.plain or e.error < LAW or not within(plain, e.error, rows, CLEARLY)
    ]


def _shortest_close(estimates: Sequence[Estimate], problem: Problem, tolerance: float) -> Estimate:
    able = _eligible(estimates, rows := len(problem.train))
    least = min(each.error for each in able)
    close = [each for each in able if within(each.error, least, rows, tolerance)]
    return _easiest(close, estimates, lambda each: (each.formula.size, each.log_error), problem)


def _easiest(
    close: Sequence[Estimate],
    others: Sequence[Estimate],
    effort: Callable[[Estimate], tuple[float, float]],
    problem: Problem,
) -> Estimate:
    """An easier formula that fits the rows as well will do, unless the folds clearly object.

    Their estimates are wary of what the free search finds, and would keep a sum of twice its size.
    """
    best, rows = min(close, key=effort), len(problem.train)
    if problem.objective.outcome or problem.splitter.dependent:
        return best
    fit = best.finalist.result.unexplained
    alike = (
        each
        for each in others
        if each.plain >= best.plain
        and within(each.finalist.result.unexplained, fit, rows)
        and within(each.error, best.error, rows, _OBJECTION)
    )
    return min([best, *alike], key=effort)


def _line(problem: Problem, terms: int) -> Node:
    leaves: Sequence[Node] = problem.inputs.leaves or [Number(1.0)]
    return write_sum([(2.0, [leaves[at % len(leaves)]]) for at in range(terms)], 3.0)


def _symbol(scorer: Scorer, problem: Problem) -> float:
    """The readability that one more symbol of arithmetic costs, whatever the taste's scale."""
    short, long = Formula(_line(problem, 1)), Formula(_line(problem, 7))
    first, second = readabilities(scorer, [short, long])
    return max((first - second) / (long.size - short.size), 1e-9)


def _avoided(
    usual: Formula, chosen: Formula, scorer: Scorer, problem: Problem, symbol: float
) -> str:
    """The most disliked operator that the choice does without, if one stands out."""
    leaf, powers = problem.inputs.leaves[0], {name: power for power, name in POWERS.items()}
    probes: dict[str, Node] = {}
    for name in sorted(usual.operators - chosen.operators - {"+", "-", "*"}):
        if name in OPERATORS:
            arguments = [Number(2.0), leaf][-OPERATORS[name].arity :]
            probes[_plural(OPERATORS[name].noun)] = call(name, *arguments)
        else:
            probes[f"{name}s"] = call("**", leaf, Number(powers.get(name, 0.7)))
    formulas = [Formula(call("*", Number(2.0), tree)) for tree in (leaf, *probes.values())]
    base, *others = (
        score / symbol + formula.size
        for score, formula in zip(readabilities(scorer, formulas), formulas, strict=True)
    )
    score, noun = min(zip(others, probes, strict=True), default=(base, ""))
    return f"Avoiding {noun}" if score < base - 2 else "Following your taste"


def _plural(noun: str) -> str:
    return noun[:-2] + "a" if noun.endswith("um") else noun if noun == "tanh" else noun + "s"
