"""From a problem and its front to all that is said of one formula."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np

from plainfit.fitting.influence import Influence, influence
from plainfit.formula import Column, Formula
from plainfit.formula.constants import constant_places
from plainfit.formula.effects import effect_curves
from plainfit.formula.sums import addends, uncut
from plainfit.formula.tree import Call, Node, Number, call, unfold
from plainfit.problem.dataset import REFIT_ROWS, Dataset
from plainfit.problem.problem import Problem
from plainfit.problem.scores import Assessment
from plainfit.report.classes import for_classes
from plainfit.report.result import Addend, Constant, DoubtfulRow, Result, measures_of
from plainfit.report.sentences import listed
from plainfit.report.terms import TermWording, owner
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
) -> Result:
    """`shown` is an entry of the front, or a person's own. `notes` are added to the problem's.

    `subject` is what the sentences call the formula's value, if that is not the predicted target.
    """
    problem = analysis.problem
    formula, rows = shown.formula, problem.train.sample(_MOST_POINTS)
    held = influence(
        problem.on(
            problem.train[~np.isin(problem.train.positions, analysis.pipeline.outliers.positions)]
        ),
        formula.tree,
    )
    table = problem.inputs.table(formula.variables, rows)
    bare = Formula(formula.tree, {name: Column(c.fill) for name, c in formula.columns.items()})
    sample, subject = problem.train.sample(REFIT_ROWS), subject or f"predicted {target}"
    subject = "the log-odds" if formula.outcome else subject
    if violation := problem.knowledge.violation(formula.tree):
        notes = [*notes, f"This formula goes against what you know, because {violation}."]
    units = [] if violation else problem.knowledge.number_units(formula.tree)
    wording = TermWording(problem.inputs.on(sample), sample.weights)
    parts = _parts(formula, held, dict(enumerate(map(str, units))))
    trees = [tree for tree, _ in parts]
    sentences = zip(parts, wording.sentences(trees, subject), strict=True)
    result = Result(
        target=target,
        shown=shown,
        choices=dict(choices or {}),
        linear=analysis.linear,
        boosting=analysis.boosting,
        rows=round(problem.train.counts.sum()),
        measures=measures_of(problem.loss.name),
        method=_method(analysis),
        terms=tuple(Addend(Formula(tree), said, tuple(found)) for (tree, found), said in sentences),
        overall=wording.overall(formula.tree, trees, subject),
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
    return for_classes(result) if formula.outcome else result


def _method(analysis: Analysis) -> str:
    fitted = f"The formula was fitted to {analysis.problem.train.counts.sum():,.0f} rows."
    if not len(analysis.problem.holdout) and not analysis.validation:
        return fitted
    return f"{fitted} The figures for new rows come from {analysis.validation_method}."


def _parts(
    formula: Formula, held: Influence, units: Mapping[int, str]
) -> list[tuple[Node, list[Constant]]]:
    """Curves in the same column are told together, since they may all but cancel."""
    places, free = count(), constant_places(formula.tree)
    trees: dict[str | int, Node] = {}
    constants: dict[str | int, list[Constant]] = {}
    for at, (addend, sign) in enumerate(addends(uncut(formula.tree))):
        key, signed = owner(addend) or at, addend if sign > 0 else _negated(addend)
        trees[key] = call("+" if sign > 0 else "-", trees[key], addend) if key in trees else signed
        found = constants.setdefault(key, [])
        for before, after in zip(_numbers(addend), _numbers(signed), strict=True):
            if (place := next(places)) in free:
                ends = (end if before == after else -end for end in held.intervals.get(place, ()))
                low, high = sorted(ends) or (math.nan, math.nan)
                found.append(Constant(after, low, high, units.get(place, "")))
    return [(tree, constants[key]) for key, tree in trees.items()]


def _negated(node: Node) -> Node:
    """The sign goes into the first factor."""
    if isinstance(node, Call) and node.op in ("*", "/"):
        return call(node.op, _negated(node.args[0]), node.args[1])
    return Number(-node.value) if isinstance(node, Number) else call("neg", node)


def _numbers(node: Node) -> list[float]:
    return [leaf.value for leaf in unfold(node) if isinstance(leaf, Number)]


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
    far = np.abs((rows.target - values) / spread.scale(values) - (low + high) / 2)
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
