"""What the default taste assumes of a person before any answer.

A feature's cost is in units of the noise in one choice. It is usually mild, but people feel
strongly about one or two things, so each has a small chance of being hated, or liked.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from plainfit.taste.features import AT_LEVEL, PRIMITIVES, SUMMED, WHOLE
from plainfit.taste.learner import Mixture


class Cost(NamedTuple):
    usual: float
    spread: float
    hated: float  # the chance of a strong dislike
    strength: float  # its typical cost
    liked: float = 1e-4  # the chance of a liking


COSTS = {
    "size": Cost(0.1, 0.08, 0.4, 0.6),
    "nodes": Cost(0.03, 0.03, 0.15, 0.6),
    "operations": Cost(0.03, 0.05, 0.05, 1.0),
    "non-arithmetic": Cost(0.2, 0.2, 0.2, 2.0),
    "nested": Cost(0.05, 0.05, 0.03, 3.0),
    "terms": Cost(0.0, 0.05, 0.03, 3.0),
    "constants": Cost(0.0, 0.1, 0.08, 3.0, 0.01),
    "digits": Cost(0.005, 0.01, 0.06, 1.0),
    "width": Cost(0.003, 0.005, 0.04, 0.3),
    "brackets": Cost(0.05, 0.05, 0.03, 4.0),
    "stacked fractions": Cost(0.2, 0.1, 0.03, 5.0),
    "sign": Cost(0.0, 0.15, 0.04, 4.0, 0.005),
    "*": Cost(0.0, 0.2, 0.06, 4.0, 0.01),
    "operator": Cost(0.1, 0.5, 0.15, 4.0, 0.03),
    "operator used": Cost(0.0, 0.2, 0.03, 7.0, 0.01),
    "at level": Cost(0.0, 0.35, 0.02, 3.0, 0.01),
    "depth": Cost(0.03, 0.03, 0.05, 4.0),
    "term depth": Cost(0.03, 0.03, 0.03, 4.0),
    "nesting": Cost(0.2, 0.2, 0.15, 4.0),
    "variables": Cost(0.05, 0.05, 0.08, 4.0),
    "kinds of operator": Cost(0.03, 0.03, 0.04, 3.0),
    "largest argument": Cost(0.01, 0.01, 0.03, 1.5),
    "longest number": Cost(0.01, 0.01, 0.02, 2.0),
    "log size": Cost(0.1, 0.1, 0.04, 6.0),
    "size over 12": Cost(0.01, 0.01, 0.04, 1.0),
    "size over 20": Cost(0.01, 0.01, 0.04, 1.0),
    "variable": Cost(0.0, 0.12, 0.06, 4.0, 0.01),
    "variable used": Cost(0.0, 0.15, 0.04, 8.0, 0.01),
    # For the paper's encodings, whose features run from 0 to 1.
    "counts": Cost(2.0, 2.0, 0.15, 15.0, 0.02),
    "slots": Cost(0.8, 0.8, 0.1, 5.0, 0.01),
    "second side": Cost(0.0, 0.3, 0.03, 2.0, 0.01),
}
_KINDS = (
    dict.fromkeys(PRIMITIVES, "operator")
    | dict.fromkeys(AT_LEVEL, "at level")
    | {"+": "sign", "-": "sign", "*": "*"}
)


def kinds(variables: int) -> list[str]:
    """The entry of COSTS for each place in a row of features."""
    return [
        *(_KINDS.get(name, name) for name in SUMMED),
        *["operator used"] * len(PRIMITIVES),
        *WHOLE,
        *["variable", "variable used"] * variables,
    ]


def mixture(costs: list[Cost]) -> Mixture:
    usual, spread, hated, strength, liked = np.array(costs).T
    return Mixture(
        np.array([1 - hated - liked, hated, liked]),
        np.array([usual, strength, -0.7 * strength]),
        np.array([spread, 0.5 * strength, 0.35 * strength]) ** 2,
    )


@lru_cache(maxsize=64)
def feature_prior(variables: int) -> Mixture:
    return mixture([COSTS[kind] for kind in kinds(variables)])
