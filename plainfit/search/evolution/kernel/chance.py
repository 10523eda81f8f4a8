"""Random draws from the workspace's own SplitMix64 stream."""

import numpy as np

from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.layout import Vector, Workspace


@kernel
def uniform(workspace: Workspace) -> float:
    workspace.random += np.uint64(0x9E3779B97F4A7C15)
    bits = workspace.random
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@kernel
def below(workspace: Workspace, bound: int) -> int:
    return int(uniform(workspace) * bound)


@kernel
def draw(workspace: Workspace, lottery: Vector) -> int:
    return int(lottery[below(workspace, len(lottery))])


@kernel
def factor(workspace: Workspace, octaves: float) -> float:
    """A positive number within so many doublings of 1."""
    return float(2.0 ** (octaves * (uniform(workspace) - uniform(workspace))))


@kernel
def sign(workspace: Workspace) -> float:
    return 1.0 if uniform(workspace) < 0.5 else -1.0
