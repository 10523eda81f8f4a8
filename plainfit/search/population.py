"""The formulas that a search offers for questions."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from plainfit.formula import Formula
from plainfit.search.kernel.layout import MUL, TANH
from plainfit.search.members import Member

POPULATION = 80
_COMFORTABLE_SIZE = 25  # longer formulas are hard to compare, so they come last


def choose_population(members: Sequence[Member], steered: bool) -> list[Formula]:
    """The best of each size, the best liked, and small formulas that show each operator."""
    by_cost = sorted((m for m in members if m.size > 1), key=lambda member: member.cost)
    short = [member for member in by_cost if member.size <= _COMFORTABLE_SIZE]
    groups = [_first_of_each(short, [member.size for member in short])]
    for op in range(MUL, TANH + 1):
        showing = [member for member in short if member.kind >> op & 1]
        groups.append(_first_of_each(showing, [member.size // 4 for member in showing])[::-1])
    if steered:
        liked, best = [], -float("inf")
        for member in by_cost:
            if member.liking > best:
                liked.append(member)
                best = member.liking
        groups += [liked[::-2], liked[-2::-2]]
    turns = (member for turn in zip_longest(*groups) for member in turn if member)
    formulas: dict[Formula, Formula] = {}
    for member in chain(turns, short, by_cost):
        formula = member.shown
        if formula.variables and formula.size <= member.problem.settings.max_size:
            formulas.setdefault(formula, formula)
        if len(formulas) == POPULATION:
            break
    return list(formulas)


def _first_of_each(members: Sequence[Member], keys: Sequence[int]) -> list[Member]:
    firsts: dict[int, Member] = {}
    for key, member in zip(keys, members, strict=True):
        firsts.setdefault(key, member)
    return list(firsts.values())
