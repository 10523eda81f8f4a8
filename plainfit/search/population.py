"""The formulas that a search offers for questions: those that it could recommend."""

import math
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, zip_longest

from plainfit.formula import Formula
from plainfit.problem.problem import Problem
from plainfit.search.choosing import CLEARLY, MOST_FOR_TASTE, pareto, within
from plainfit.search.evidence import Evidence, Family
from plainfit.search.finishing import finished_sums
from plainfit.search.kernel.layout import COLUMN, KIND_CODES
from plainfit.search.members import Member

_COMFORTABLE_SIZE = 25  # longer formulas are hard to compare, so they come last
_FINALISTS = 48


class Pools:
    def __init__(self, problem: Problem, members: Sequence[Member], evidence: Evidence | None):
        def expected(family: Family, size: int, error: float, surcharge: float = 0.0) -> float:
            if evidence is None:
                return error * math.exp(surcharge)
            return math.exp(evidence.log_error(family, size, error, surcharge))

        self._problem, self._rows = problem, len(problem.train)
        self._sums = {
            result.formula: expected(family, result.formula.size, result.unexplained)
            for result, family, *_ in finished_sums(problem, varied=False)
        }
        errors = {
            m: expected(
                Family.PLAIN if m.plain else Family.TANGLED, m.size, m.error, m.surcharge(problem)
            )
            for m in members
        }
        plain = min([*self._sums.values(), *(errors[m] for m in members if m.plain)], default=1.0)
        # Where a tangled formula is to be recommended, its shorter relatives show what matters.
        if within(plain, min(errors.values(), default=1.0), self._rows, CLEARLY):
            errors = {member: error for member, error in errors.items() if member.plain}
        self._errors = errors

    def population(self, count: int) -> list[Formula]:
        """The best of each size, the best liked, and small formulas that show each operator."""
        by_cost = sorted((m for m in self._errors if m.size > 1), key=lambda member: member.cost)
        short = [m for m in by_cost if m.size <= _COMFORTABLE_SIZE and m.error < 1]
        groups = [_first_of_each(short, [member.size for member in short])]
        for op in KIND_CODES:
            showing = [member for member in short if member.kind >> op & 1]
            groups.append(_first_of_each(showing, [member.size // 4 for member in showing])[::-1])
        steered = [member for member in by_cost if member.error < 1 and member.liking]
        liked = pareto(steered, lambda member: (member.cost, -member.liking))
        groups += [liked[::-2], liked[-2::-2]]
        turns = (member for turn in zip_longest(*groups) for member in turn if member)
        sums = [formula for formula in self._sums if formula.size <= _COMFORTABLE_SIZE]
        shown = (member.forms.shown for member in chain(turns, short, by_cost))
        return self._distinct(chain(sums[: count // 8], shown), count)

    def finalists(self) -> list[Formula]:
        """The best liked of each kind and set of columns, if accurate enough to be recommended."""
        best = min([*self._errors.values(), *self._sums.values()], default=0.0)
        near = [
            m
            for m, error in self._errors.items()
            if within(error, best, self._rows, MOST_FOR_TASTE)
        ]
        near.sort(key=lambda member: (-member.liking, member.size))
        sums = [
            f for f, error in self._sums.items() if within(error, best, self._rows, MOST_FOR_TASTE)
        ]
        kinds = [(m.kind, frozenset(op for op, _ in m.forms.shape if op >= COLUMN)) for m in near]
        shown = (m.forms.shown for m in _first_of_each(near, kinds))
        return self._distinct(chain(sums[:2], shown), _FINALISTS)

    def _distinct(self, offered: Iterable[Formula], count: int) -> list[Formula]:
        formulas: dict[Formula, None] = {}
        for formula in map(self._problem.mended, offered):
            if formula.variables and not self._problem.breach(formula):
                formulas[formula] = None
            if len(formulas) == count:
                break
        return list(formulas)


def _first_of_each(members: Sequence[Member], keys: Sequence[Hashable]) -> list[Member]:
    firsts: dict[Hashable, Member] = {}
    for key, member in zip(keys, members, strict=True):
        firsts.setdefault(key, member)
    return list(firsts.values())
