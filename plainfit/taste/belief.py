"""The learner's posterior, applied to formulas."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.taste import learner
from plainfit.taste.features import PRIORS, Feature, feature_matrix, features

OUTCOMES = {"first": 0.5, "second": -0.5, "tie": 0.0}

_POOLS = ThreadpoolController()
_POOLS_LOCK = threading.Lock()


@contextmanager
def _one_thread() -> Iterator[None]:
    """On a busy machine, BLAS threads make matrices this small about ten times slower."""
    with _POOLS_LOCK, _POOLS.limit(limits=1, user_api="blas"):
        yield


class Answer(NamedTuple):
    first: Formula
    second: Formula
    choice: str


class Belief:
    """What a list of answers says about a person. A feature that none shows keeps its prior."""

    @_one_thread()
    def __init__(self, answers: Sequence[Answer]) -> None:
        self._places: dict[Feature, int] = {}
        shown = feature_matrix([f for answer in answers for f in answer[:2]], self._places)
        priors = [PRIORS[kind] for kind, _ in self._places]
        self._posterior = learner.fit(
            shown[0::2] - shown[1::2],
            np.array([OUTCOMES[answer.choice] for answer in answers]),
            np.array([prior.mean for prior in priors]),
            np.array([prior.spread for prior in priors]),
            np.array([prior.heavy_tailed for prior in priors], bool),
        )
        self._weights = dict(zip(self._places, self._posterior.mean.tolist(), strict=True))

    def readability(self, formula: Formula) -> float:
        weights = self._weights
        return sum(
            count * (weights[feature] if feature in weights else PRIORS[feature[0]].mean)
            for feature, count in features(formula).items()
        )

    @_one_thread()
    def joint(self, formulas: Sequence[Formula]) -> tuple[Floats, Floats]:
        """The mean and the covariance of the formulas' readabilities."""
        places = dict(self._places)
        matrix = feature_matrix(formulas, places)
        known = len(self._places)
        priors = [PRIORS[kind] for kind, _ in list(places)[known:]]
        mean = np.append(self._posterior.mean, [prior.mean for prior in priors])
        variance = np.append(self._posterior.variance, [prior.spread**2 for prior in priors])
        learned = matrix[:, :known] @ self._posterior.shrink.T
        return matrix @ mean, (matrix * variance) @ matrix.T - learned @ learned.T
