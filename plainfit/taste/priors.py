"""What the default taste assumes of a person before any answer.

A feature's cost is in units of the noise in one choice. It is usually mild, but people feel
strongly about one or two things, so each has a small chance of being hated, or liked.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from plainfit.formula.forms import FORMS
from plainfit.formula.operators import LOGIC
from plainfit.taste.features import AT_LEVEL, PRIMITIVES, SUMMED, WHOLE
from plainfit.taste.learner import Mixture


class Cost(NamedTuple):
    usual: float
    spread: float
    hated: float  # the chance of a strong dislike
    strength: float  # its typical cost
    liked: float = 1e-4  # the chance of a liking


COSTS = {
    "size": Cost(0.075, 0.047, 0.61, 0.6),
    "nodes": Cost(0.02, 0.017, 0.12, 1.2),
    "operations": Cost(0.017, 0.029, 0.026, 1.1),
    "non-arithmetic": Cost(0.056, 0.11, 0.085, 3.2),
    "nested": Cost(0.021, 0.029, 0.016, 4.8),
    "terms": Cost(0.0, 0.029, 0.017, 3.4),
    "mentions": Cost(0.0, 0.03, 0.012, 3.0),
    "constants": Cost(0.0, 0.057, 0.053, 9.0, 0.01),
    "digits": Cost(0.0028, 0.0057, 0.03, 1.9),
    "width": Cost(0.0016, 0.0029, 0.018, 0.48),
    "brackets": Cost(0.029, 0.029, 0.015, 5.5),
    "stacked fractions": Cost(0.1, 0.057, 0.016, 6.5),
    # As one feature, which a few answers can switch off, it leads the untaught taste and yet does
    # not slow the learning of someone who is unlike the people in the survey.
    "effort": Cost(0.0, 0.1, 0.25, 320.0),
    "sign": Cost(0.0, 0.085, 0.02, 5.8, 0.0049),
    "*": Cost(0.0, 0.11, 0.03, 6.6, 0.0097),
    "operator": Cost(0.039, 0.19, 0.057, 7.1, 0.021),
    "operator used": Cost(0.0, 0.11, 0.01, 20.0, 0.011),
    "at level": Cost(0.0, 0.14, 0.0086, 1.7, 0.0093),
    "depth": Cost(0.016, 0.017, 0.039, 7.3),
    "term depth": Cost(0.016, 0.017, 0.017, 5.3),
    "nesting": Cost(0.063, 0.12, 0.084, 4.5),
    "variables": Cost(0.029, 0.029, 0.032, 5.6),
    "repeats": Cost(0.012, 0.012, 0.015, 4.5),
    "summed depth": Cost(0.001, 0.001, 0.015, 0.3),
    "text length": Cost(0.001, 0.001, 0.015, 0.4),
    "text brackets": Cost(0.012, 0.012, 0.015, 3.7),
    "kinds of operator": Cost(0.017, 0.017, 0.024, 3.7),
    "largest argument": Cost(0.0052, 0.0057, 0.018, 3.1),
    "longest number": Cost(0.0057, 0.0057, 0.012, 2.8),
    "log size": Cost(0.058, 0.057, 0.033, 10.0),
    "size over 12": Cost(0.0058, 0.0057, 0.021, 1.5),
    "size over 20": Cost(0.0056, 0.0057, 0.02, 1.3),
    # Those of conditions and forms are set by analogy with the others, and were not fitted.
    "conditions": Cost(0.0, 0.05, 0.02, 4.0),
    "connective": Cost(0.04, 0.1, 0.03, 6.0),
    "digits of cuts": Cost(0.0, 0.01, 0.02, 2.0),
    "splits on a path": Cost(0.02, 0.02, 0.03, 5.0),
    "conditions on a path": Cost(0.02, 0.02, 0.03, 4.0),
    "form": Cost(0.0, 3.0, 0.105, 45.0, 0.15),
    "variable": Cost(0.0, 0.068, 0.032, 5.0, 0.0091),
    "variable used": Cost(0.0, 0.086, 0.017, 12.0, 0.0065),
    # For the paper's encodings, whose features run from 0 to 1.
    "counts": Cost(2.0, 2.0, 0.15, 15.0, 0.02),
    "slots": Cost(0.8, 0.8, 0.1, 5.0, 0.01),
    "second side": Cost(0.0, 0.18, 0.019, 2.3, 0.0094),
}
_KINDS = (
    dict.fromkeys(PRIMITIVES, "operator")
    | dict.fromkeys(AT_LEVEL, "at level")
    | dict.fromkeys(LOGIC, "connective")
    | {"+": "sign", "-": "sign", "*": "*"}
)


def kinds(variables: int) -> list[str]:
    """The entry of COSTS for each place in a row of features."""
    return [
        *(_KINDS.get(name, name) for name in SUMMED),
        *["operator used"] * len(PRIMITIVES),
        *WHOLE,
        *["form"] * len(FORMS),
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
