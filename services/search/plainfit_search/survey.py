"""The paper's survey: a run's formulas against those of two searches with a fixed taste."""

from collections.abc import Mapping, Sequence

from plainfit.formula import Formula
from plainfit.formula.phi import phi
from plainfit.selection.pareto import at_percentile, closest_accuracy
from plainfit.selection.scorer import Scorer
from plainfit.v1.search_pb2 import Front, SurveyPair

_TAUS = (25, 5)


def _phi(formulas: Sequence[Formula]) -> tuple[list[float], int]:
    return [phi(formula) for formula in formulas], 0


# Without a scorer, each engine minds size alone.
RIVALS: Mapping[str, Scorer | None] = {"size": None, "phi": _phi}


def survey_pairs(own: Front, rivals: Mapping[str, Front]) -> list[SurveyPair]:
    return [
        SurveyPair(
            tau=tau, rival_taste=taste, own=entry, rival=closest_accuracy(front, entry.train_r2)
        )
        for tau in _TAUS
        for entry in [at_percentile(own, tau)]
        for taste, front in rivals.items()
    ]
