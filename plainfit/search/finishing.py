"""Which formulas are worth refitting and rounding for the front."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.constants import Constants, settle
from plainfit.formula.operators import FUNCTIONS, POWERS
from plainfit.formula.plain import is_plain
from plainfit.formula.sums import uncut
from plainfit.formula.tree import Call, Node, Number, variables, walk
from plainfit.problem.held_out import EXACT
from plainfit.problem.problem import Problem
from plainfit.problem.rows import SAMPLE_ROWS
from plainfit.problem.scores import Assessment
from plainfit.search.choosing import pareto
from plainfit.search.curves import curves, imitates, sums_and_curves
from plainfit.search.evidence import Family
from plainfit.search.members import Member
from plainfit.search.plain_sums import Sum, plain_sums
from plainfit.search.scorer import Scorer, readabilities

_SAMPLING_NOISE = 0.005  # in the log of the error: a sample may misjudge a member by this much
_CURVES, _KNOTS = {"log", "sqrt", "/", *POWERS.values()}, {"max", "min", ">"}
_BENDING = {"/", "**", *FUNCTIONS}


class Finalist(NamedTuple):
    result: Assessment
    family: Family
    surcharge: float = 0.0  # what the search's own guards add to the log of its error
    personal: bool = False  # whether only a taste made it a finalist


def finish(problem: Problem, members: Sequence[Member], scorer: Scorer | None) -> list[Finalist]:
    """The members that no more readable one of their family clearly beats, and the plain sums."""
    generic: list[Member] = []
    chosen: list[Member] = []
    for group in (members, [member for member in members if member.plain]):
        generic += _best(problem, pareto(group, lambda m: (m.size, m.cost), depth=2), None)
        if scorer:  # A surrogate is a rougher guess than a size is.
            likely = pareto(group, lambda m: (-m.liking, m.cost), depth=8)
            likely += pareto(group, lambda m: (m.size, m.cost), depth=4)
            chosen += _best(problem, list(dict.fromkeys(likely)), scorer)
    finalists = list(finished_sums(problem, varied=scorer is not None))
    for member in dict.fromkeys(generic + chosen):
        for result in filter(None, (member.forms.finished, scorer and member.forms.rough)):
            personal = member not in generic or result is not member.forms.finished
            surcharge = member.surcharge(problem)
            finalists.append(Finalist(result, _family(problem, result), surcharge, personal))
    finalists = _without_imitations(problem, finalists)
    starts = map(problem.score, problem.starts)
    return finalists + [Finalist(result, _family(problem, result)) for result in starts]


def finished_sums(problem: Problem, varied: bool) -> Iterator[Finalist]:
    """With `varied`, also those without what a person may dislike."""
    bans = [{*FUNCTIONS, *_CURVES, *_KNOTS}, _CURVES, _KNOTS, {"log"}, {"/"}, {"sqrt"}]
    sums = {each.tree: each for each in sums_and_curves(problem)}
    generic = set(sums)
    if varied:
        columns = dict.fromkeys(name for tree in sums for name in variables(tree))
        others = [plain_sums(problem, ban) for ban in bans]
        others += [plain_sums(problem, column=name) for name in columns]
        sums |= {each.tree: each for each in chain(*others)}
    for each in sums.values():
        if result := problem.once(each.tree, lambda: _rounded(problem, each)):  # noqa: B023
            yield Finalist(result, Family.SUM, personal=each.tree not in generic)
    mean = Sum(Number(problem.objective.neutral(problem.train)), problem.sample.target)
    if result := _rounded(problem, mean):
        yield Finalist(result, Family.SUM)


def _without_imitations(problem: Problem, finalists: list[Finalist]) -> list[Finalist]:
    known = [f.result for f in finalists if f.result.formula.tree in curves(problem)]
    return [
        each
        for each in finalists
        if each.family == Family.SUM or not any(imitates(problem, each.result, k) for k in known)
    ]


def _rounded(problem: Problem, unrounded: Sum) -> Assessment | None:
    rows, settings = problem.sample, problem.settings
    if unrounded.tree in curves(problem):  # Rounding again would move its fixed numbers.
        return problem.admissible(Formula(unrounded.tree, problem.inputs.seen))

    def round_(tree: Node) -> Node:
        if unrounded.target is None:
            return problem.polish(tree, problem.train[:SAMPLE_ROWS], 0)
        constants = Constants(tree, problem.inputs.on(rows), unrounded.target, rows.weights)
        constants.round(settings.digits)
        return constants.tree

    tree = settle(round_(unrounded.tree), round_, settings.operators)
    return problem.admissible(Formula(tree, problem.inputs.seen))


def _family(problem: Problem, result: Assessment) -> Family:
    """Being cut off at a bound that was asked for does not count against a formula."""
    tree = uncut(result.formula.tree) if problem.settings.bounds else result.formula.tree
    return Family.PLAIN if is_plain(tree) and not _bends(problem, tree) else Family.TANGLED


def _bends(problem: Problem, tree: Node) -> bool:
    """Whether it draws a curve, such as `1/(a + 1.2)`, through a column that has two values."""

    def two_valued() -> set[str]:
        leaves = zip(problem.inputs.leaves, problem.data, strict=True)
        return {leaf.name for leaf, values in leaves if len(np.unique(values)) == 2}

    names = problem.once(_bends, two_valued)
    calls = [node for node in walk(tree) if isinstance(node, Call)] if names else []
    inner = [node.args[-1 if node.op == "/" else 0] for node in calls if node.op in _BENDING]
    sums = (n for part in inner for n in walk(part) if isinstance(n, Call) and n.op in ("+", "-"))
    return any(names.issuperset(variables(each)) for each in sums)


def _best(problem: Problem, members: Sequence[Member], scorer: Scorer | None) -> list[Member]:
    scores = readabilities(scorer, [member.forms.draft for member in members])
    near = _SAMPLING_NOISE if len(problem.sample) < len(problem.train) else 0.0
    left = {
        member: (-score, math.log(member.error + EXACT) + member.surcharge(problem))
        for member, score in zip(members, scores, strict=True)
    }
    while True:  # One that cannot be finished must not hide those behind it.
        best = pareto(left, left.__getitem__, gain=-near)
        if not (failed := [member for member in best if not member.forms.finished]):
            return best
        for member in failed:
            del left[member]
