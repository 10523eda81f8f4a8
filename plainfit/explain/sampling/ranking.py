"""Which features the black box responds to, alone or in pairs."""

import numpy as np

from plainfit.explain.sampling.neighbourhood import Neighbourhood, Samples
from plainfit.formula.operators import Floats

_CLEARED = 64


def rank_features(near: Neighbourhood, samples: Samples, target: Floats, count: int) -> list[int]:
    """The places of up to `count` features. Each adds the most variance to those before it."""
    places = [place for place, feature in enumerate(near.features) if feature.varies]
    if not places:
        return []
    # The row itself outweighs hundreds of samples, and says nothing of what varies.
    weights = np.append(0.0, samples.weights[1:] / samples.weights[1:].sum())
    centred = target - weights @ target
    weighted, residual = weights * centred, centred.copy()
    alone, levels = np.zeros(len(places)), np.zeros(len(places))
    effects, sides = np.zeros((2, len(places), len(target)), np.float32)
    for at, place in enumerate(places):
        groups = near.groups(near.features[place], samples.values[place])
        shares = np.bincount(groups, weights)
        means = np.bincount(groups, weighted) / np.maximum(shares, 1e-300)
        alone[at], levels[at] = shares @ means**2, np.count_nonzero(shares) - 1
        effects[at] = (means / np.sqrt(alone[at] or 1.0))[groups]
        order = np.arange(len(shares)) - shares @ np.arange(len(shares))
        sides[at] = (order / np.sqrt(shares @ order**2 or 1.0))[groups]
    # Any effect that is left in could pass for that of a pair of other features.
    for at in np.argsort(-alone)[:_CLEARED]:
        groups = near.fine_groups(near.features[places[at]], samples.values[places[at]])
        shares = np.maximum(np.bincount(groups, weights), 1e-300)
        residual -= (np.bincount(groups, weights * residual) / shares)[groups]
    # What a feature with no effect would seem to explain, for each of its groups.
    chance = float(weights**2 @ residual**2)
    alone -= chance * levels
    scale = float(np.sqrt(weights @ residual**2)) or 1.0
    scaled = (weights * residual / scale).astype(np.float32)
    together = np.maximum(*(((x * scaled) @ x.T) ** 2 for x in (effects, sides))).astype(float)
    together = np.maximum(together * scale**2 - chance * (4 + 4 * np.log(len(places))), 0)
    np.fill_diagonal(together, 0)
    return [places[at] for at in _forward(alone, together, count)]


def _forward(alone: Floats, together: Floats, count: int) -> list[int]:
    chosen: list[int] = []
    gains = alone.copy()
    while len(chosen) < min(count, len(alone)):
        # A pair that matters only together would never be begun without a share of its promise.
        promise = np.where(np.isfinite(gains), together, 0).max(axis=1) / 2
        chosen.append(int(np.argmax(gains + promise)))
        gains += together[chosen[-1]]
        gains[chosen[-1]] = -np.inf
    return chosen
