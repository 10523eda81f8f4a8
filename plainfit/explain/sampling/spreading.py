"""Uniform numbers that are spread more evenly than by chance, which steadies every fit."""

import math
from collections.abc import Callable

import numpy as np

from plainfit.formula.operators import Floats

# From a width and a count to a row of that many numbers for each feature.
Spread = Callable[[int, int, np.random.Generator], Floats]

# Beyond this, too many pairs of Sobol dimensions imitate a third one, and look like an interaction.
_WIDEST_SOBOL = 64


def for_fitting(width: int, count: int, rng: np.random.Generator) -> Floats:
    from scipy.stats import qmc

    if width > _WIDEST_SOBOL:
        return orthogonal(width, count, rng)
    return np.ascontiguousarray(qmc.Sobol(width, rng=rng).random(count).T)


def orthogonal(width: int, count: int, rng: np.random.Generator) -> Floats:
    """Bose's array: any two rows of a block meet once in each pair of their strata.

    Unlike a Sobol sequence, it has no pattern that lasts from one seed to the next.
    """
    prime = next(p for p in range(math.isqrt(count), 1, -1) if all(p % q for q in range(2, p)))
    values, even = rng.random((width, count)), prime * prime
    high, low = np.divmod(np.arange(even), prime)
    for at, row in enumerate(values):
        if at and not at % prime:
            order = rng.permutation(even)
            high, low = high[order], low[order]
        row[:even] = (rng.permutation(prime)[(low + at * high) % prime] + row[:even]) / prime
    return values


def independent(width: int, count: int, rng: np.random.Generator) -> Floats:
    return rng.random((width, count))
