"""Which of the archive's members are worth refitting and rounding for the front."""

import math
from collections.abc import Sequence

from plainfit.problem.problem import Assessment, Problem
from plainfit.search.front import EXACT, Readability, shortness
from plainfit.search.members import Member

_SAMPLING_NOISE = 0.005  # in the log of the error: a sample may misjudge a member by this much


def finish(
    problem: Problem, members: Sequence[Member], readability: Readability | None
) -> list[tuple[Assessment, float]]:
    """The members that no more readable one clearly beats, scored, each with its surcharge."""
    members = _undominated(members, by_liking=readability is not None)
    scores = (readability or shortness)([member.forms.draft for member in members])
    near = _SAMPLING_NOISE if len(problem.sample) < len(problem.train) else 0.0
    chosen: list[Member] = []
    best, last = math.inf, math.nan
    for place in sorted(range(len(members)), key=lambda p: (-scores[p], members[p].cost)):
        member = members[place]
        cost = math.log(member.error + EXACT) + member.surcharge(problem)
        if cost < best + near * (scores[place] != last) and member.forms.finished:
            chosen.append(member)
            best, last = min(best, cost), scores[place]
    results = [(member.forms.finished, member) for member in chosen]
    if readability:
        results += [(member.forms.rough, member) for member in chosen]
    finalists = [(result, member.surcharge(problem)) for result, member in results if result]
    return finalists + [(problem.score(formula), 0.0) for formula in problem.starts]


def _undominated(members: Sequence[Member], by_liking: bool) -> list[Member]:
    """Spares simplifying the members that several others beat, by size and by the surrogate."""
    orders = [sorted(members, key=lambda member: (member.size, member.cost))]
    if by_liking:
        orders.append(sorted(members, key=lambda member: (-member.liking, member.cost)))
    rivals = 12 if by_liking else 2  # A surrogate is a rougher guess than a size is.
    kept: dict[Member, None] = {}
    for order in orders:
        costs = [math.inf] * rivals
        for member in order:
            if member.cost < costs[-1]:
                kept[member] = None
                costs = sorted([*costs, member.cost])[:rivals]
    return list(kept)
