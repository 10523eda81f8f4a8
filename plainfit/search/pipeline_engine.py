"""The engine where no formula is sought. What it finds depends on no seed; a taste only chooses."""

from plainfit.formula import Formula
from plainfit.search.analysis import Analysis
from plainfit.search.front import Front, build_front
from plainfit.search.protocol import Solitary
from plainfit.selection.scorer import Scorer, checked_scores
from plainfit.selection.select import MOST_FOR_TASTE

_FINALISTS = 16


class PipelineSearch(Solitary):
    """Its work is done when first needed, and is shared by all searches on the problem."""

    stalled = solved = True

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.candidates = 0
        self.taste_version: int | None = None

    def steer(self, scorer: Scorer, most: int = 0) -> None:
        self.taste_version = checked_scores(scorer, [])[1]

    def advance(self, share: float = 1.0, max_candidates: int | None = None) -> None:
        """There is nothing to do a little at a time."""

    def population(self, count: int = 80) -> list[Formula]:
        return self.analysis.pipeline.offered(count)

    def finalists(self) -> list[Formula]:
        found = self.analysis.pipeline.varied
        enough = min((each.estimate() for each in found), default=0.0) + MOST_FOR_TASTE
        return [each.formula for each in found if each.estimate() <= enough][:_FINALISTS]

    def front(self, scorer: Scorer | None = None, cautious: Scorer | None = None) -> Front:
        analysis = self.analysis
        found = analysis.pipeline.varied if scorer else analysis.pipeline.candidates
        self.candidates = max(self.candidates, len(found))
        selection = analysis.selection(((),) * len(analysis.folds))
        return build_front(analysis, found, selection, scorer, cautious)

    def checkpoint(self) -> bytes:
        return b""
