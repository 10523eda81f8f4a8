"""The engine for cards. What it finds depends on no seed and no taste; a taste only chooses."""

from collections.abc import Sequence
from functools import cached_property

from plainfit.formula import Formula
from plainfit.formula.card import read_card
from plainfit.problem.problem import Problem
from plainfit.search.cards.finding import Style, calibrated, cards
from plainfit.search.choosing import MOST_FOR_TASTE, within
from plainfit.search.evidence import Evidence, Family, Step
from plainfit.search.finishing import Finalist
from plainfit.search.front import Front, build_front
from plainfit.search.protocol import Solitary
from plainfit.search.scorer import Scorer, checked_scores

_STYLES = (
    Style(most_points=1),
    Style(most_points=2),
    Style(most_points=3),
    Style(digit_price=3.0),
    Style(adding_only=True),
)
_FINALISTS = 16


class _CardEvidence(Evidence):
    def _found(self, fold: Problem, ladder: Sequence[Step]) -> list[list[tuple[int, Formula]]]:
        return [[(card.size, card) for card in cards(fold)] for _ in Family]


class CardSearch(Solitary):
    """Its work is done when first needed, and is shared by all searches on the problem."""

    stalled = solved = True

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.candidates = 0
        self.taste_version: int | None = None

    def steer(self, scorer: Scorer, most: int = 0) -> None:
        self.taste_version = checked_scores(scorer, [])[1]

    def advance(self, share: float = 1.0, max_candidates: int | None = None) -> None:
        """There is nothing to do a little at a time."""

    def population(self, count: int = 80) -> list[Formula]:
        offered = [each.result.formula for each in self._varied if each.result.formula.variables]
        return sorted(offered, key=lambda card: card.terms == 1)[:count]

    def finalists(self) -> list[Formula]:
        errors = {each.result.formula: each.result.unexplained for each in self._varied}
        least, rows = min(errors.values(), default=0.0), len(self.problem.train)
        near = [c for c, error in errors.items() if within(error, least, rows, MOST_FOR_TASTE)]
        return near[:_FINALISTS]

    def front(self, scorer: Scorer | None = None, cautious: Scorer | None = None) -> Front:
        problem = self.problem
        ladders: list[list[Step]] = [[] for _ in problem.folds]
        evidence = problem.once(_CardEvidence, lambda: ladders and _CardEvidence(problem, ladders))
        finalists = self._varied if scorer else self._finished([Style()])
        return build_front(problem, finalists, evidence or None, scorer, cautious)

    def checkpoint(self) -> bytes:
        return b""

    @cached_property
    def _varied(self) -> list[Finalist]:
        """Also with smaller points, rounder cuts, no subtraction, and without each column."""
        lacking = [Style(without=(name,)) for name in cards(self.problem)[-1].variables]
        return self._finished([Style(), *_STYLES, *lacking])

    def _finished(self, styles: Sequence[Style]) -> list[Finalist]:
        problem = self.problem
        found = dict.fromkeys(card for style in styles for card in cards(problem, style))
        for start in problem.starts:
            found[calibrated(problem, read_card(start.tree) or [])] = None
        self.candidates = max(self.candidates, len(found))
        results = (problem.once(card, lambda: problem.admissible(card)) for card in found)  # noqa: B023
        return [Finalist(result, Family.SUM) for result in results if result]
