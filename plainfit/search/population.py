"""The formulas that a search offers for questions."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from plainfit.formula import Formula
from plainfit.search.kernel.layout import KIND_CODES
from plainfit.search.members import Member

_COMFORTABLE_SIZE = 25  # longer formulas are hard to compare, so they come last
_FINALISTS = 16
_FINAL_ERROR, _FINAL_SHARE = 0.025, 2.0  # how much worse than the best a finalist may fit


def choose_population(members: Sequence[Member], count: int, max_size: int) -> list[Formula]:
    """The best of each size, the best liked, and small formulas that show each operator."""
    by_cost = sorted((m for m in members if m.size > 1), key=lambda member: member.cost)
    short = [m for m in by_cost if m.size <= _COMFORTABLE_SIZE and m.error < 1]
    groups = [_first_of_each(short, [member.size for member in short])]
    for op in KIND_CODES:
        showing = [member for member in short if member.kind >> op & 1]
        groups.append(_first_of_each(showing, [member.size // 4 for member in showing])[::-1])
    liked: list[Member] = []
    for member in by_cost:
        if member.error < 1 and member.liking and (not liked or member.liking > liked[-1].liking):
            liked.append(member)
    groups += [liked[::-2], liked[-2::-2]]
    turns = (member for turn in zip_longest(*groups) for member in turn if member)
    return _shown(chain(turns, short, by_cost), count, max_size)


def choose_finalists(members: Sequence[Member], max_size: int) -> list[Formula]:
    """The best liked member of each kind, among those accurate enough to be recommended."""
    best = min(members, key=lambda member: member.cost).error
    limit = best + min(_FINAL_ERROR, _FINAL_SHARE * best)
    near = sorted((m for m in members if m.error <= limit), key=lambda m: (-m.liking, m.size))
    return _shown(_first_of_each(near, [member.kind for member in near]), _FINALISTS, max_size)


def _shown(members: Iterable[Member], count: int, max_size: int) -> list[Formula]:
    formulas: dict[Formula, None] = {}
    for member in members:
        formula = member.forms.shown
        if formula.variables and formula.size <= max_size:
            formulas[formula] = None
        if len(formulas) == count:
            break
    return list(formulas)


def _first_of_each(members: Sequence[Member], keys: Sequence[int]) -> list[Member]:
    firsts: dict[int, Member] = {}
    for key, member in zip(keys, members, strict=True):
        firsts.setdefault(key, member)
    return list(firsts.values())
