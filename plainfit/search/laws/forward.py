"""Forward selection, for the first formulas."""

from collections.abc import Iterator

import numpy as np

from plainfit.formula.operators import Floats


def forward(
    data: Floats, target: Floats, weights: Floats, most: int
) -> Iterator[tuple[list[int], Floats]]:
    """Each growing choice of rows of `data`, with its coefficients."""
    roots = np.sqrt(weights)
    design = (data - (data @ weights)[:, None] / weights.sum()) * roots
    goal = (target - np.average(target, weights=weights)) * roots
    rest, chosen = design.copy(), []
    whole = np.einsum("ij,ij->i", design, design)
    for _ in range(min(most, len(data))):
        lengths = np.einsum("ij,ij->i", rest, rest)
        lengths[lengths <= 1e-12 * whole] = np.inf
        best = int(np.argmax((rest @ goal / np.sqrt(lengths)) ** 2))
        if np.isinf(lengths[best]):
            return
        chosen.append(best)
        rest -= np.outer(rest @ rest[best] / lengths[best], rest[best])
        units = np.sqrt(whole[chosen])
        yield chosen, np.linalg.lstsq(design[chosen].T / units, goal, rcond=None)[0] / units
