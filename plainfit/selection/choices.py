"""The front, and the few of its entries that are real choices."""

import math
from collections.abc import Mapping, Sequence

from plainfit.selection.pareto import pareto
from plainfit.selection.select import EXACT, Candidate

_LEAST_GAIN = 0.005  # in the log of the error, for a less readable model to be worth listing
_MOST_OF_IT = 0.75  # of what the recommendation explains: what the simplest choice must reach
_UNCLEAR = (
    "A shorter model did as well on the held-out rows. The recommended one fits all the rows "
    "better, and differences this small between held-out scores are mostly chance."
)


def front_of(
    candidates: Sequence[Candidate],
    readability: Mapping[Candidate, float],
    errors: Mapping[Candidate, float],
    kept: Sequence[Candidate],
) -> list[Candidate]:
    """The most readable first. No tangled model displaces a plain one, nor any those `kept`."""

    def error(each: Candidate) -> float:
        return math.log(errors[each] + EXACT)

    plain = [each for each in candidates if each.plain]
    listed = [*kept, *pareto(plain, lambda c: (c.formula.size, error(c)), _LEAST_GAIN)]
    for group in (plain, candidates):
        listed += pareto(group, lambda c: (-readability[c], error(c)), _LEAST_GAIN)
    return sorted(dict.fromkeys(listed), key=lambda each: (-readability[each], error(each)))


def real_choices(
    listed: Sequence[Candidate],
    merits: Mapping[Candidate, float],
    errors: Mapping[Candidate, float],
    best: Candidate,
    of_forms: Sequence[Candidate] = (),
) -> tuple[dict[str, int], list[str]]:
    """Each with its place, and a note if one is both shorter and better in the score shown."""
    rising = pareto(listed, lambda each: (each.formula.size, -merits[each]))
    size, enough = best.formula.size, 1 - _MOST_OF_IT * (1 - errors[best])
    shorter = [c for c in rising if c.plain and c.formula.variables and c.formula.size < size]
    shorter = [c for c in shorter if errors[c] <= enough and listed.index(c) < listed.index(best)]
    better = [c for c in rising if merits[c] > merits[best] and errors[c] < 0.99 * errors[best]]
    plain = [each for each in listed if each.plain and each.formula.variables]
    named = {"Recommended": best}
    named |= {f"Best {each.formula.kind.noun}": each for each in of_forms if each.formula.variables}
    if better:
        named["Most accurate"] = better[-1]
    if plain and not best.plain:
        named["Best plain"] = max(plain, key=lambda each: merits[each])
    elif longer := [each for each in better[:-1] if each.plain and each.formula.size > size]:
        halfway = (size + better[-1].formula.size) / 2
        nearest = min(longer, key=lambda each: abs(each.formula.size - halfway))
        named["More accurate"] = nearest if better[-1].plain else longer[-1]
    if shorter:
        named["Simplest"] = shorter[0]
        halfway = (shorter[0].formula.size + size) / 2
        named["Shorter"] = min(shorter, key=lambda each: abs(each.formula.size - halfway))
    places = {listed.index(each): name for name, each in reversed(named.items())}
    beaten = any(c.formula.size < size and merits[c] >= merits[best] for c in named.values())
    return {name: place for place, name in sorted(places.items())}, [_UNCLEAR] * beaten
