"""From the finalists to the front, and the formula to recommend."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node, Number, map_leaves
from plainfit.problem.intervals import with_spread
from plainfit.problem.problem import Problem
from plainfit.problem.scores import Assessment
from plainfit.search.choosing import TOLERANCE, pareto, within
from plainfit.search.estimates import Estimate, estimate
from plainfit.search.evidence import Evidence
from plainfit.search.finishing import Finalist
from plainfit.search.never_negative import above_zero, goes_negative
from plainfit.search.recommending import recommend
from plainfit.search.scorer import Scorer, readabilities

_LEAST_GAIN = 0.005  # in the log of the error, for a less readable formula to be worth listing
_MOST_OF_IT = 0.75  # of the recommended formula's R2: what the simplest real choice must reach


@dataclass(frozen=True)
class Entry(Assessment):
    size: int
    readability: float
    bare: Formula | None = None  # the paper preset's tree, over scaled columns


@dataclass(frozen=True)
class Front:
    entries: tuple[Entry, ...]  # the most readable first
    recommended: int
    notes: tuple[str, ...] = ()
    # The real choices, such as "Simplest" and "Recommended", each with its entry's place.
    choices: Mapping[str, int] = field(default_factory=dict)
    # For each column, the share of the folds whose formula like the recommended one used it.
    chosen: Mapping[str, float] = field(default_factory=dict)
    # Of classes: the probability that such a formula gave each row, if a fold held that out.
    held_out: Floats | None = field(default=None, compare=False)


def build_front(
    problem: Problem,
    finalists: Sequence[Finalist],
    evidence: Evidence | None,
    scorer: Scorer | None = None,
    cautious: Scorer | None = None,
) -> Front:
    """Plain formulas compete only with each other, so no tangled one can displace them."""
    if not finalists:
        raise PlainfitError(
            "No formula within the limits was found; allow a larger size or more constants, "
            "require fewer variables, or search for longer."
        )
    useful = [each for each in finalists if each.result.unexplained < 1.01] or finalists
    estimates, rows = estimate(problem, useful, evidence), len(problem.train)
    score = _scores(estimates, scorer)
    generic = [each for each in estimates if not each.finalist.personal] or estimates
    listed = _listed(_without_twins(estimates, score, rows), score)
    best, notes = recommend(listed, generic, cautious or scorer, problem)
    if goes_negative(problem, best.finalist.result):
        listed, best, notes = above_zero(problem, listed, best, cautious or scorer)
        score |= _scores([each for each in (*listed, best) if each.formula not in score], scorer)
        listed = _ordered([*_listed(listed, score), best], score)
    notes += problem.knowledge.unit_notes(best.formula.tree)
    entries = tuple(
        Entry(e.formula, e.formula.size, score[e.formula], **e.scores(problem, evidence).scores)
        for e in listed
    )
    entries = tuple(with_spread(problem, entry) for entry in entries)
    compared = evidence and len(problem.folds) > 1
    chosen = (
        evidence.chosen(best.finalist.family, best.formula.size) if evidence and compared else {}
    )
    held_out = None
    if evidence and problem.objective.outcome:
        held_out = evidence.held.by_row(evidence.losses(best.finalist.family, best.formula.size))
    return Front(entries, listed.index(best), notes, _choices(listed, best, rows), chosen, held_out)


def _scores(estimates: Sequence[Estimate], scorer: Scorer | None) -> dict[Formula, float]:
    formulas = [each.formula for each in estimates]
    return dict(zip(formulas, readabilities(scorer, formulas), strict=True))


def _listed(estimates: Sequence[Estimate], score: Mapping[Formula, float]) -> list[Estimate]:
    plain = [each for each in estimates if each.plain]
    listed = pareto(plain, lambda e: (e.formula.size, e.log_error), _LEAST_GAIN)
    for group in (plain, estimates):
        listed += pareto(group, lambda e: (-score[e.formula], e.log_error), _LEAST_GAIN)
    return _ordered(listed, score)


def _ordered(estimates: Sequence[Estimate], score: Mapping[Formula, float]) -> list[Estimate]:
    return sorted(dict.fromkeys(estimates), key=lambda e: (-score[e.formula], e.log_error))


@lru_cache(maxsize=2048)
def skeleton(formula: Formula) -> Node:
    """What two formulas share if they differ only in their digits."""
    return map_leaves(formula.tree, lambda leaf: Number(1.0) if type(leaf) is Number else leaf)


def _without_twins(
    estimates: Sequence[Estimate], score: Mapping[Formula, float], rows: int
) -> list[Estimate]:
    twins: dict[Node, list[Estimate]] = {}
    for each in estimates:
        twins.setdefault(skeleton(each.formula), []).append(each)
    kept = []
    for group in twins.values():
        least = min(each.error for each in group)
        close = [each for each in group if within(each.error, least, rows, TOLERANCE / 2)]
        kept.append(min(close, key=lambda e: (-score[e.formula], e.finalist.family, e.log_error)))
    return kept


def _choices(listed: Sequence[Estimate], best: Estimate, rows: int) -> dict[str, int]:
    """Each formula once, and another only where it differs enough to be worth a thought."""
    enough = 1 - _MOST_OF_IT * (1 - best.error)
    plain = [each for each in listed if each.plain and each.formula.variables]
    simple = [e for e in plain if e.error <= enough and e.formula.size < best.formula.size]
    accurate = min(listed, key=lambda each: each.log_error)
    named = {"Recommended": best}
    if plain and not best.plain:
        least = min(each.error for each in plain)
        named["Best plain"] = next(each for each in plain if within(each.error, least, rows))
    if simple:
        named["Simplest"] = simple[0]
    if not within(best.error, accurate.error, rows, TOLERANCE / 2):
        named["Most accurate"] = accurate
    places = {listed.index(each): name for name, each in reversed(named.items())}
    return {name: place for place, name in sorted(places.items())}
