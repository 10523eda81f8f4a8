"""The search's own cheap guess at a taste.

A surrogate has a row for each code: its liking for each occurrence, its liking for occurring at
all, and the log of how much more often variation should draw it.
"""

import numpy as np
from scipy.optimize import nnls

from plainfit.formula.operators import Floats
from plainfit.search.evolution.kernel import layout as k

LEAN = 2
_RIDGE = 0.2


def fit_surrogate(traits: Floats, scores: Floats, sizes: Floats) -> Floats:
    """Size and the number of columns explain what they can, and single traits the rest.

    No trait may be liked outright, or the search would pad its formulas with it.
    """
    n_codes = traits.shape[1]
    spread = float(scores.std()) or 1.0
    shared = np.zeros((n_codes, 2, 3))  # what each trait costs, by the three shared costs
    shared[:, k.EACH, 0] = np.where(sizes < k.FORBIDDEN, sizes, 1.0)[:n_codes]
    shared[k.COLUMN :, k.EACH, 1] = shared[k.COLUMN :, k.ONCE, 2] = 1.0
    used = traits.any(axis=0)
    counts = traits[:, used] - traits[:, used].mean(axis=0)
    design = np.block(
        [
            [np.zeros((len(counts), 3)), counts],
            [_RIDGE * -shared[used], _RIDGE * np.eye(counts.shape[1])],
        ]
    )
    goal = np.concatenate([(scores.mean() - scores) / spread, np.zeros(counts.shape[1])])
    solution = nnls(design, goal, maxiter=50 * design.shape[1])[0]
    usual = shared @ solution[:3]
    costs = usual.copy()
    costs[used] = solution[3:]
    lean = np.clip(2 * (usual - costs).sum(axis=1), -1.2, 0.7)
    # A trace of dislike for size keeps padding off the liked partition if the taste ignores it.
    costs += 1e-3 * shared[:, :, 0]
    costs[[k.DRAW, k.DRAW_INVERSE, k.DRAW_RATIO]] = costs[k.CONST]
    return np.column_stack([-costs, lean])
