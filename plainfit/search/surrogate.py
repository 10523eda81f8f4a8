"""The search's own cheap guess at a taste: one number for each operator and column."""

from collections.abc import Sequence

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.search.encoding import Program
from plainfit.search.kernel import layout as k

_RIDGE = 0.05


def fit_surrogate(
    programs: Sequence[Program], scores: Floats, sizes: Floats
) -> tuple[Floats, Floats, float]:
    """Each code's liking, how much more often variation should draw it, and the offset.

    Size explains what it can; a ridge regression gives the rest to single codes.
    """
    sizes = np.where(sizes < k.FORBIDDEN, sizes, 1.0)
    counts = np.array([count_codes(program) for program in programs])
    used = np.flatnonzero(counts.any(axis=0))
    is_column = np.arange(k.N_CODES) >= k.COLUMN
    design = np.column_stack(
        [np.ones(len(counts)), counts @ sizes, counts @ is_column, counts[:, used]]
    )
    ridge = np.diag([1e-9, 1e-6, _RIDGE, *[_RIDGE] * len(used)])
    offset, per_size, per_column, *own = np.linalg.solve(
        design.T @ design + ridge, design.T @ scores
    )
    special = np.zeros(k.N_CODES)
    special[used] = own
    spread = float(scores.std()) or 1.0
    # A trace of dislike for size keeps padding off the liked shelf when the taste is blind to it.
    liking = (per_size - 1e-4 * spread) * sizes + per_column * is_column + special
    liking[[k.DRAW, k.DRAW_INVERSE, k.DRAW_RATIO]] = liking[k.CONST]
    return liking, np.exp(np.clip(2 * special / spread, -1.2, 0.7)), float(offset)


def count_codes(program: Program) -> Floats:
    """As the kernel tallies them: a weight that takes the place of a 1 counts as a sign."""
    counts = np.zeros(k.N_CODES)
    stack: list[bool] = []  # whether each subtree is 1 or 1/something
    lone: list[bool] = []  # whether it is 1 itself
    for op, _ in program:
        if op in (k.WEIGHT, k.UNIT):
            lone.pop()
            op = k.UNIT if stack.pop() else op
        elif k.ADD <= op <= k.GREATER:
            stack[-2:], lone[-2:] = [op == k.DIV and lone[-2]], [False]
        elif k.POWER <= op <= k.TANH:
            stack[-1] = lone[-1] = False
        else:
            stack.append(op == k.ONE)
            lone.append(op == k.ONE)
        counts[op] += 1
    return counts
