"""Each feature's share of a prediction: its Shapley value on the model, against the background.

A walk starts at a background row and takes on the row's values one at a time, in random order. What
the output gains at each step goes to that step's feature, so every walk's shares add up.
"""

import numpy as np

from plainfit.explain.models.view import View
from plainfit.explain.sampling.neighbourhood import differs
from plainfit.formula.operators import Floats

ROWS = 10_000  # to ask the model about
_FEWEST_WALKS, _MOST_ROUNDS = 16, 8
_CELLS_AT_ONCE = 4_000_000


def shares(view: View, own: Floats, rng: np.random.Generator, rows: int = ROWS) -> Floats:
    """One for each feature. With the background's mean output, they sum to the output at `own`."""
    background, usual = view.near.background, view.usual[:, view.column]
    steps = differs(background, own[:, None]).sum(axis=0)
    starts = _starts(usual, max(_FEWEST_WALKS, int(rows / max(steps.mean(), 1))), rng)
    orders = rng.random((len(own), len(starts)))
    # An order and its reverse err to opposite sides.
    orders[:, 1::2] = 1 - orders[:, : len(starts) - 1 : 2]
    blocks = np.cumsum(steps[starts]) * len(own) // _CELLS_AT_ONCE
    gains = np.hstack(
        [_walk(view, own, starts[blocks == b], orders[:, blocks == b]) for b in np.unique(blocks)]
    )
    # A sample of the background has another mean than all of it. Features make up the difference
    # as their gains go with the total: a regression estimate, which leaves an unused one at zero.
    totals = gains.sum(axis=0) - gains.sum(axis=0).mean()
    slopes = gains @ totals / (totals @ totals) if np.ptp(usual[starts]) else np.zeros(len(own))
    return np.asarray(gains.mean(axis=1) + slopes * (usual[starts].mean() - usual.mean()))


def _starts(usual: Floats, walks: int, rng: np.random.Generator) -> np.ndarray:
    """Every background row equally often, or else rows spread evenly from least output to most."""
    if walks >= len(usual):
        return np.repeat(np.arange(len(usual)), min(walks // len(usual), _MOST_ROUNDS))
    ranked = np.lexsort((rng.random(len(usual)), usual))
    places = ((np.arange(walks) + rng.random()) * len(usual) / walks).astype(np.intp)
    places[[0, -1]] = 0, len(usual) - 1  # If the output varies at all, it must in the sample.
    return np.asarray(ranked[places])


def _walk(view: View, own: Floats, starts: np.ndarray, orders: Floats) -> Floats:
    """Each feature's gain on each walk."""
    begun = view.near.background[:, starts]
    moving = differs(begun, own[:, None])
    turns = np.where(moving, orders, 2).argsort(axis=0).argsort(axis=0)
    walk, step = np.nonzero(np.arange(len(own)) < moving.sum(axis=0)[:, None])
    gains = np.zeros(begun.shape)
    if len(walk):
        values = np.where(turns[:, walk] <= step, own[:, None], begun[:, walk])
        after = view.outputs(values)[:, view.column]
        before = np.where(step == 0, view.usual[starts[walk], view.column], np.roll(after, 1))
        gains[turns.argsort(axis=0)[step, walk], walk] = after - before
    return gains
