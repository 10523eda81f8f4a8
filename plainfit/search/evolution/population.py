"""Which members are worth finishing: for the front, and for questions."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from plainfit.formula import Formula
from plainfit.search.evolution.kernel.layout import COLUMN, KIND_CODES
from plainfit.search.evolution.members import Member
from plainfit.selection.pareto import pareto
from plainfit.selection.scorer import Scorer, readabilities
from plainfit.selection.select import MOST_FOR_TASTE, Candidate, price_scale, select

_LEAST_GAIN = 0.01  # in the log of the error, over every shorter candidate
# In symbols, for a rival. A member could be that model again, shorter only by its spelling.
_HEAD_START = 4.5
_COMFORTABLE_SIZE = 25  # longer formulas are hard to compare, so they come last
_FINALISTS = 48


def promising(
    members: Sequence[Member], rivals: Sequence[Candidate], scorer: Scorer | None = None
) -> tuple[Candidate, ...]:
    """Finished: the members that no more readable member or rival beats, among the plain or all."""
    groups = members, [member for member in members if member.plain]
    likely = [
        m
        for group in groups
        for m in pareto(group, lambda m: (m.size, m.cost), depth=4 if scorer else 2)
    ]
    if scorer:  # A surrogate is a rougher guess than a size is.
        likely += [
            m for group in groups for m in pareto(group, lambda m: (-m.liking, m.cost), depth=8)
        ]
    drafts = {member.drafted: member for member in likely}
    every = [*rivals, *drafts]
    ease: list[float] = [-c.size + _HEAD_START * (c not in drafts and not c.is_law) for c in every]
    if scorer:
        ease = readabilities(scorer, [each.formula for each in every])
    left = {c: (-score, math.log(c.estimate())) for c, score in zip(every, ease, strict=True)}
    while True:  # One that cannot be finished must not hide those behind it.
        fronts = (
            pareto(among, left.__getitem__, _LEAST_GAIN)
            for among in (left, [c for c in left if c.plain])
        )
        best = {each: drafts[each].finished for each in chain(*fronts) if each in drafts}
        if all(best.values()):
            found = filter(None, best.values())
            return tuple(replace(each, personal=True) if scorer else each for each in found)
        left = {each: costs for each, costs in left.items() if best.get(each, True)}


class Pools:
    """The formulas to ask about: those that could be recommended."""

    def __init__(self, members: Sequence[Member], rivals: Sequence[Candidate]) -> None:
        leading = pareto(members, lambda member: (member.size, member.cost))
        usual = (
            select([*rivals, *(member.drafted for member in leading)])
            if rivals or leading
            else None
        )
        # Where a tangled formula is to be recommended, its shorter relatives show what matters.
        self._members = [m for m in members if m.plain or (usual and not usual.plain)]
        self._rivals, least = rivals, usual.estimate() if usual else 0.0
        self._enough = least + price_scale(least) * MOST_FOR_TASTE

    def population(self, count: int) -> list[Formula]:
        """The best of each size, the best liked, and small formulas that show each operator."""
        by_cost = sorted((m for m in self._members if m.size > 1), key=lambda member: member.cost)
        short = [m for m in by_cost if m.size <= _COMFORTABLE_SIZE and m.error < 1]
        groups = [_first_of_each(short, [member.size for member in short])]
        for op in KIND_CODES:
            showing = [member for member in short if member.kind >> op & 1]
            groups.append(_first_of_each(showing, [member.size // 4 for member in showing])[::-1])
        steered = [member for member in by_cost if member.error < 1 and member.liking]
        liked = pareto(steered, lambda member: (member.cost, -member.liking))
        groups += [liked[::-2], liked[-2::-2]]
        turns = (member for turn in zip_longest(*groups) for member in turn if member)
        additive = [each for each in self._rivals if each.size <= _COMFORTABLE_SIZE]
        shown = (member.finished for member in chain(turns, short, by_cost))
        return _distinct(chain(additive[: count // 6], shown), count)

    def finalists(self) -> list[Formula]:
        """The best liked of each kind and set of columns, if accurate enough to be recommended."""
        members = sorted(self._members, key=lambda member: (-member.liking, member.size))
        near = [m for m in members if m.drafted.estimate() <= self._enough]
        kinds = [
            (m.kind, frozenset(op for op, _ in m.individual.shape if op >= COLUMN)) for m in near
        ]
        additive = sorted(
            (c for c in self._rivals if c.estimate() <= self._enough), key=lambda c: c.size
        )
        shown = (member.finished for member in _first_of_each(near, kinds))
        return _distinct(chain(additive[:6], shown), _FINALISTS)


def _distinct(offered: Iterable[Candidate | None], count: int) -> list[Formula]:
    formulas: dict[Formula, None] = {}
    for each in offered:
        if each and each.formula.variables:
            formulas[each.formula] = None
        if len(formulas) == count:
            break
    return list(formulas)


def _first_of_each(members: Sequence[Member], keys: Sequence[Hashable]) -> list[Member]:
    firsts: dict[Hashable, Member] = {}
    for key, member in zip(keys, members, strict=True):
        firsts.setdefault(key, member)
    return list(firsts.values())
