"""Each feature's contribution to a prediction: its Shapley value against the background.

This is permutation sampling. A walk starts at a background row and takes on the row's values one at
a time, in random order, and what the output gains at each step goes to that step's feature.

Most of the noise comes from which background rows are drawn. So each feature has a control variate:
what the output loses if that feature alone takes the background row's value. Its mean over the
whole background is known, which makes the result all but exact for an additive model.
"""

import numpy as np

from plainfit.explain.models.view import CELLS_AT_ONCE, View, one_changed
from plainfit.explain.sampling.features import Category, Feature
from plainfit.explain.sampling.neighbourhood import differs
from plainfit.formula.operators import Floats

# To ask the model about: at first, and at most.
_FIRST_ROWS, MOST_ROWS, _MOST_CELLS = 4000, 100_000, 40_000_000
_FEWEST_WALKS, _KNOTS, _MOST_LEVELS = 16, 12, 50
# Standard errors, as shares of the largest contribution: of any, and of a close call among leaders.
_TOLERANCE, _TIE, _LEADERS = 0.02, 0.01, 3


def contributions(
    view: View, own: Floats, rng: np.random.Generator, most_rows: int = MOST_ROWS
) -> tuple[Floats, float]:
    """One for each feature, and the largest of their standard errors.

    With the background's mean output, they sum to the output at `own`.
    """
    usual = view.usual[:, view.column]
    steps = max(differs(view.near.background, own[:, None]).sum(axis=0).mean(), 1)
    most_walks = min(most_rows, _MOST_CELLS // len(own)) / steps
    walks = max(_FEWEST_WALKS, min(_FIRST_ROWS, most_rows) / steps)
    output, controls = _controls(view, own)
    gains, drawn = np.zeros((len(own), 0)), np.zeros(0, np.intp)
    order = _evenly(usual, rng)
    while True:
        end = len(drawn) + int(walks / 2)
        if end > len(order):  # Every row equally often.
            end = max(end // len(order), len(drawn) // len(order) + 1) * len(order)
        starts = order[np.arange(len(drawn), end) % len(order)]
        gains, drawn = np.hstack([gains, _pairs(view, own, starts, rng)]), np.append(drawn, starts)
        found, errors = _estimate(gains, controls[:, drawn], controls.mean(axis=1))
        # The little that is left over goes to the features whose estimates are least sure.
        left = output - usual.mean() - found.sum()
        weights = errors**2 if errors.max() > 1e-9 * np.abs(found).max() else np.abs(found)
        if not weights.any():  # The output differs only on rows that were not drawn.
            farthest = np.array([np.abs(usual - output).argmax()])
            weights = np.abs(_pairs(view, own, farthest, rng)[:, 0])
        shares = left * weights / (weights.sum() or 1.0)
        found, errors = found + shares, np.maximum(errors, np.abs(shares) / 2)
        excess, done = _excess(found, errors), 2 * len(drawn)
        walks = min(done * np.clip(1.2 * excess**2 - 1, 0.5, 4), most_walks - done)
        if excess <= 1 or walks < _FEWEST_WALKS:
            return found, float(errors.max())


def _excess(found: Floats, errors: Floats) -> float:
    """How many times too large the standard errors are, for the sizes and the leaders' order."""
    order = np.argsort(-np.abs(found))[: _LEADERS + 1]
    sizes, largest = np.abs(found[order]), np.abs(found).max() or 1.0
    spreads = np.hypot(errors[order[:-1]], errors[order[1:]])
    calls = spreads / np.maximum(-np.diff(sizes) / 2, 2 * _TIE * largest)
    return float(max(errors.max() / (_TOLERANCE * largest), calls.max(initial=0)))


def _estimate(gains: Floats, controls: Floats, expected: Floats) -> tuple[Floats, Floats]:
    """The regression estimate of each feature's mean gain, and its standard error."""
    count, means = gains.shape[1], controls.mean(axis=1)
    centred = controls - means[:, None]
    spread = (centred**2).sum(axis=1)
    known = spread > 1e-20 * (controls**2).sum(axis=1)
    slopes = np.where(known, (gains * centred).sum(axis=1) / np.where(known, spread, 1), 1.0)
    residuals = gains - slopes[:, None] * centred
    errors = residuals.std(axis=1) / np.sqrt(count - 2)
    # The slope is itself an estimate, which matters where the sample's mean is far off.
    errors *= np.sqrt(1 + count * known * (expected - means) ** 2 / np.where(known, spread, 1))
    return gains.mean(axis=1) + slopes * (expected - means), errors


def _controls(view: View, own: Floats) -> tuple[float, Floats]:
    """The output at `own`, and each feature's control variate on each background row."""
    grids = list(map(_knots, view.near.features))
    places = np.repeat(np.arange(len(own)), list(map(len, grids)))
    places, values = np.append(0, places), np.concatenate([own[:1], *grids])
    outputs = np.concatenate([view.outputs(rows) for rows in one_changed(own, places, values)])
    output, *rest = np.split(outputs[:, view.column], np.cumsum([1, *map(len, grids)])[:-1])
    controls = np.zeros(view.near.background.shape)
    for at, (feature, grid) in enumerate(zip(view.near.features, grids, strict=True)):
        losses, column, known = output[0] - rest[at], feature.column, ~np.isnan(grid)
        if isinstance(feature, Category):
            table = np.zeros(len(feature.texts))
            table[grid.astype(np.intp)] = losses
            controls[at] = table[column.astype(np.intp)]
        elif known.any():
            line = np.interp(column, grid[known], losses[known])
            controls[at] = np.where(np.isnan(column), losses[-1], line)
        controls[at, ~differs(column, own[at])] = 0
    return float(output[0]), controls


def _knots(feature: Feature) -> Floats:
    """Values that the column has held, with a gap last: quantiles, and some in a long tail."""
    if isinstance(feature, Category):
        counts = np.bincount(feature.column.astype(np.intp))
        return np.argsort(-counts, kind="stable")[: min(_MOST_LEVELS, (counts > 0).sum())].astype(
            float
        )
    known, gap = feature.known, [np.nan] * (len(feature.known) < len(feature.column))
    if not len(known):
        return np.array(gap)
    even = np.searchsorted(known, np.linspace(known[0], known[-1], _KNOTS // 2)[1:-1])
    quantiles = np.linspace(0, len(known) - 1, _KNOTS).astype(np.intp)
    return np.append(np.unique(known[np.append(quantiles, even)]), gap)


def _evenly(usual: Floats, rng: np.random.Generator) -> np.ndarray:
    """The background's rows, in an order of which any stretch is spread from least output to most.

    Multiples of the golden ratio are a low-discrepancy sequence.
    """
    ranked = np.lexsort((rng.random(len(usual)), usual))
    turns = (np.arange(len(usual)) * (np.sqrt(5) - 1) / 2 + rng.random()) % 1
    return np.asarray(ranked[np.argsort(turns)])


def _pairs(view: View, own: Floats, starts: np.ndarray, rng: np.random.Generator) -> Floats:
    """The mean gains of two walks from each start, in an order and its reverse (antithetic)."""
    both = np.repeat(starts, 2)
    orders = np.repeat(rng.random((len(own), len(starts))), 2, axis=1)
    orders[:, 1::2] = 1 - orders[:, 1::2]
    blocks = np.arange(len(both)) * len(own) ** 2 // CELLS_AT_ONCE
    gains = np.hstack(
        [_walk(view, own, both[blocks == b], orders[:, blocks == b]) for b in np.unique(blocks)]
    )
    means: Floats = gains.reshape(len(own), -1, 2).mean(axis=2)
    return means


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
