"""Random draws from the bench's own SplitMix64 stream."""

import numpy as np

from plainfit.search.kernel.jit import kernel
from plainfit.search.kernel.layout import Bench, Vector


@kernel
def uniform(bench: Bench) -> float:
    bench.random += np.uint64(0x9E3779B97F4A7C15)
    bits = bench.random
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@kernel
def below(bench: Bench, bound: int) -> int:
    return int(uniform(bench) * bound)


@kernel
def draw(bench: Bench, lottery: Vector) -> int:
    return int(lottery[below(bench, len(lottery))])


@kernel
def factor(bench: Bench, octaves: float) -> float:
    """A positive number within so many doublings of 1."""
    return float(2.0 ** (octaves * (uniform(bench) - uniform(bench))))


@kernel
def sign(bench: Bench) -> float:
    return 1.0 if uniform(bench) < 0.5 else -1.0
