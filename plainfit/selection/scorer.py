"""All that a search knows of a taste."""

from collections.abc import Callable, Sequence

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.operators import Floats

# From formulas to their readabilities and the version of the taste that gave them.
Scorer = Callable[[Sequence[Formula]], tuple[Sequence[float] | Floats, int]]


def checked_scores(scorer: Scorer, formulas: Sequence[Formula]) -> tuple[list[float], int]:
    scores, version = scorer(formulas)
    values = np.asarray(scores, float)
    if values.shape != (len(formulas),) or not np.isfinite(values).all():
        raise PlainfitError("The taste must give each formula one finite number.")
    return values.tolist(), version


def readabilities(scorer: Scorer | None, formulas: Sequence[Formula]) -> list[float]:
    """Without a scorer, minus the size."""
    return checked_scores(scorer, formulas)[0] if scorer else [-f.size for f in formulas]
