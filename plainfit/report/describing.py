"""From a problem and its front to all that is said of one formula."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np

from plainfit.fitting.influence import Influence, influence
from plainfit.formula import Column, Formula
from plainfit.formula.constants import constant_places
from plainfit.formula.effects import effect_curves
from plainfit.formula.shown import Table
from plainfit.formula.sums import addends, uncut
from plainfit.formula.tree import Call, Lookup, Node, Number, call, numbers, variables, walk
from plainfit.problem.dataset import Dataset
from plainfit.problem.problem import Problem
from plainfit.problem.scores import Assessment, Scores
from plainfit.report.classes import counted_rows, for_classes
from plainfit.report.columns import column_sentences
from plainfit.report.result import Addend, Constant, DoubtfulRow, Result, measures_of
from plainfit.report.sentences import listed
from plainfit.search.analysis import Analysis
from plainfit.selection.select import EXACT

_MOST_POINTS = 1000
_MOST_ROWS = 5  # of each doubtful kind
_FAR = 3.0  # times as far out as the end of the 90% interval: five deviations, if misses are normal


def describe(
    analysis: Analysis,
    shown: Assessment,
    *,
    target: str,
    choices: Mapping[str, Assessment] | None = None,
    frequency: Mapping[str, float] | None = None,
    notes: Sequence[str] = (),
    subject: str = "",
    held_out: bool = False,
    boosting: bool = True,
) -> Result:
    """`shown` is an entry of the front, or a person's own. `notes` are added to the problem's.

    `subject` is what the sentences call the formula's value, if that is not the predicted target.
    `held_out` says that its counts are of held-out rows, even without a holdout.
    """
    problem = analysis.problem
    usual = problem.train[~np.isin(problem.train.positions, analysis.pipeline.outliers.positions)]
    formula, rows = shown.formula, usual.sample(_MOST_POINTS)
    held = influence(problem.on(usual), formula.tree)
    table = problem.inputs.table(formula.variables, problem.train)
    # The columns are read by now, and a part of a date moves on its own.
    columns = {name: Column(c.fill) for name, c in formula.columns.items()}
    bare = Formula(formula.tree, columns, outcome=formula.outcome)
    if violation := problem.knowledge.violation(formula.tree):
        notes = [*notes, f"This formula goes against what you know, because {violation}."]
    units = [] if violation else problem.knowledge.number_units(formula.tree)
    meaning = formula.labels.meaning(target)
    sentences, terms = formula.kind.sentences(formula, meaning), tuple[Addend, ...]()
    if sentences is None:
        said = column_sentences(
            Formula(
                formula.tree, problem.inputs.seen | dict(formula.columns), outcome=formula.outcome
            ).labelled(formula.labels),
            problem.inputs.on(rows),
            rows.weights,
            subject or f"predicted {meaning}",
        )
        terms = tuple(
            Addend(Formula(tree), " ".join(said[name] for name in variables(tree)), tuple(found))
            for tree, found in _parts(formula, held, dict(enumerate(map(str, units))))
        )
        sentences = list(said.values())
    result = Result(
        target=target,
        shown=shown,
        choices=dict(choices or {}),
        linear=analysis.linear,
        boosting=analysis.boosting if boosting else Scores(),
        rows=round(problem.train.counts.sum()),
        measures=measures_of(problem.loss.name),
        method=_method(analysis, formula.kind.noun),
        terms=terms,
        sentences=sentences,
        gaps=tuple(table.columns[table.isna().any()]),
        frequency=dict(sorted((frequency or {}).items(), key=lambda pair: -pair[1])),
        doubtful=tuple(_doubtful(analysis, shown, held)),
        caveats=tuple(
            dict.fromkeys(
                [*analysis.notes, *notes, *shown.notes, *_caveats(shown, frequency or {})]
            )
        ),
        actual=tuple(rows.target.tolist()),
        predicted=tuple(problem.predict(formula, rows).tolist()),
        effects=tuple(effect_curves(bare, table)),
    )
    rows_counted = counted_rows(held_out or bool(len(problem.holdout)))
    return for_classes(result, rows_counted) if formula.outcome else result


def _method(analysis: Analysis, noun: str) -> str:
    fitted = f"The {noun} was fitted to {analysis.problem.train.counts.sum():,.0f} rows."
    if not len(analysis.problem.holdout) and not analysis.validation:
        return fitted
    return f"{fitted} The figures for new rows come from {analysis.validation_method}."


def _parts(
    formula: Formula, held: Influence, units: Mapping[int, str]
) -> Iterator[tuple[Node, list[Constant]]]:
    """The addends of a sum, or the factors of a product that has a base."""
    places, free = count(), constant_places(formula.tree)
    parts = list(addends(uncut(formula.tree)))
    if len(parts) == 1 and len(factors := list(_factors(parts[0][0]))) > 2:
        parts = [(factor, 1.0) for factor in factors]
    for part, sign in parts:
        signed, found = part if sign > 0 else _negated(part), []
        for before, after, levels in zip(
            numbers(part), numbers(signed), _labels(part), strict=True
        ):
            if (place := next(places)) in free:
                ends = (end if before == after else -end for end in held.intervals.get(place, ()))
                low, high = sorted(ends) or (math.nan, math.nan)
                found.append(Constant(after, low, high, units.get(place, ""), levels))
        yield signed, found


def _factors(node: Node) -> Iterator[Node]:
    if isinstance(node, Call) and node.op == "*":
        yield from _factors(node.args[0])
        node = node.args[1]
    yield node


def _labels(tree: Node) -> Iterator[str]:
    """For each of its numbers, the levels that it is the value of."""
    for node in walk(tree):
        yield from (
            Table(call("f"), node).labels
            if isinstance(node, Lookup)
            else [""] * isinstance(node, Number)
        )


def _negated(node: Node) -> Node:
    """The sign goes into the first factor."""
    if isinstance(node, Call) and node.op in ("*", "/"):
        return call(node.op, _negated(node.args[0]), node.args[1])
    return Number(-node.value) if isinstance(node, Number) else call("neg", node)


def _doubtful(analysis: Analysis, shown: Assessment, held: Influence) -> Iterator[DoubtfulRow]:
    problem = analysis.problem
    kinds = {"It may be mistyped, and was left out of the fit.": analysis.pipeline.outliers}
    if shown.unexplained > 100 * EXACT:
        kinds["The constants would be much changed without it."] = held.decisive
        kinds["The formula misses it by far more than most."] = _missed(problem, shown.formula)
    told = set()
    for reason, rows in kinds.items():
        rows = rows[:_MOST_ROWS]
        values = problem.predict(shown.formula, rows).tolist()
        for position, actual, value in zip(rows.positions, rows.target, values, strict=True):
            if position not in told:
                told.add(position)
                yield DoubtfulRow(
                    int(position) + 1,
                    problem.source.row_name(position),
                    float(actual),
                    value,
                    reason,
                )


def _missed(problem: Problem, formula: Formula) -> Dataset:
    """The furthest first."""
    rows, spread = problem.train, formula.spread
    if spread is None:
        return rows[:0]
    values, (low, high) = problem.predict(formula, rows), spread.reach(0.9)
    scales = spread.scale(values) * (problem.predict(spread.width, rows) if spread.width else 1)
    far = np.abs((rows.target - values) / scales - (low + high) / 2)
    order = np.argsort(-far, kind="stable")
    return rows[order[far[order] > _FAR * (high - low) / 2]]


def _caveats(shown: Assessment, frequency: Mapping[str, float]) -> Iterator[str]:
    if shown.validation_low <= 0 and shown.formula.variables:
        yield "These rows do not show that the formula predicts better than a constant would."
    if frequency and (shaky := [n for n in shown.formula.variables if frequency.get(n, 0) < 0.5]):
        yield (
            f"Fewer than half of the folds chose {listed(shaky)}, so other rows might well give "
            f"a formula without {'them' if shaky[1:] else 'it'}."
        )
