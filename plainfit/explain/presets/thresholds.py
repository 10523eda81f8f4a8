"""A source of terms: the shapes that thresholds give one column, and the best of each.

Every shape is linear in up to three stretches of a grid of round thresholds. One pass over the
rows sums their moments in each cell, after which any threshold is scored in constant time.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit.fitting.cuts import cut_points
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node, Number, call
from plainfit.search.evolution.kernel.jit import entry_point, kernel

LINE, ABOVE, BELOW, FLOOR, CAP, RAMP, BETWEEN, DISTANCE = SHAPES = range(8)
EXTRA_SIZE = (0, 2, 2, 2, 2, 4, 4, 3)
GAIN, LOW, HIGH, WEIGHT, OFFSET = range(5)  # what the scan reports

_DIGIT_CHARGE = 0.001  # the share of the error that one more digit in a threshold must remove
_CELLS = 160  # of equal width, since a model's step may lie far out in a tail
_TURNS = 6  # in which the two thresholds of a shape move alternately
_COARSE = 16  # thresholds are first tried on so many points, or twice as many if alone


@dataclass(frozen=True)
class Grid:
    """One column's values, and the thresholds that may cut them."""

    values: Floats
    centre: float
    cells: NDArray[np.uint16]
    edges: Floats  # empty for a condition, which has no other shape than itself
    digits: Floats  # of each edge, beyond the first

    @classmethod
    def of(cls, values: Floats, *, condition: bool = False) -> "Grid":
        cuts: dict[float, float] = {}
        if not condition:
            low, high = np.quantile(values, [0.002, 0.998])
            shares = np.searchsorted(np.sort(values), np.linspace(low, high, _CELLS)) / len(values)
            cuts = cut_points(values, shares.tolist(), len(values) // 500 + 1)
        edges, digits = (np.array(list(each), float) for each in (cuts, cuts.values()))
        cells = np.searchsorted(edges, values).astype(np.uint16)
        return cls(values, float(values.mean()), cells, edges, digits)

    def scan(
        self, host: Floats, residual: Floats, weights: Floats, shapes: Iterable[int]
    ) -> Floats:
        """For each shape, without and with an offset: the best `weight*host*(shape + offset)`.

        Its gain is the weighted variance of `residual` that it explains, or minus infinity if
        there is no such term. The weights must sum to 1. For a term by itself, `host` is all ones,
        and `shape_tree(shape, leaf, *found[shape, 0, [LOW, HIGH]])` writes it.
        """
        found: Floats = _scan(
            self.values, self.centre, self.cells, self.edges, self.digits,
            host, residual, weights, sum(1 << shape for shape in shapes),
        )  # fmt: skip
        return found


def shape_tree(shape: int, leaf: Node, low: float, high: float) -> Node:
    first, second = Number(float(low)), Number(float(high))
    makers: tuple[Callable[[], Node], ...] = (
        lambda: leaf,
        lambda: call(">", leaf, first),
        lambda: call("<=", leaf, first),
        lambda: call("max", leaf, first),
        lambda: call("min", leaf, first),
        lambda: call("min", call("max", leaf, first), second),
        lambda: call("between", first, leaf, second),
        lambda: call("abs", shifted(leaf, -low)),
    )
    return makers[shape]()


def shifted(node: Node, by: float) -> Node:
    return call("+" if by > 0 else "-", node, Number(abs(float(by)))) if by else node


@kernel
def _pieces(shape: int, low: float, high: float) -> tuple[float, float, float, float, float, float]:
    """Height and slope below `low`, from there to `high`, and above."""
    if shape == ABOVE:
        return 0.0, 0.0, 0.0, 0.0, 1.0, 0.0
    if shape == BELOW:
        return 1.0, 0.0, 0.0, 0.0, 0.0, 0.0
    if shape == BETWEEN:
        return 0.0, 0.0, 1.0, 0.0, 0.0, 0.0
    if shape == FLOOR:
        return low, 0.0, 0.0, 0.0, 0.0, 1.0
    if shape == CAP:
        return 0.0, 1.0, 0.0, 0.0, high, 0.0
    if shape == RAMP:
        return low, 0.0, 0.0, 1.0, high, 0.0
    if shape == DISTANCE:
        return low, -1.0, 0.0, 0.0, -high, 1.0
    return 0.0, 1.0, 0.0, 1.0, 0.0, 1.0


@kernel
def _try(
    sums: Any, edges: Any, digits: Any, facts: Any, shape: int, i: int, j: int, best: Any
) -> None:
    """Scores the shape with thresholds i and j, and records it in `best` if it is."""
    centre, mean, variance = facts
    low, high = (0.0, 0.0) if shape == LINE else (edges[i], edges[j])
    pieces = _pieces(shape, low - centre, high - centre)
    bounds = (0, i + 1, j + 1, len(sums) - 1)
    # With u = host, v = host*shape and r = residual, the weighted sums of v, uv, vv and vr.
    v = uv = vv = vr = 0.0
    for part in range(3):
        a, b = pieces[2 * part], pieces[2 * part + 1]
        p, q = bounds[part], bounds[part + 1]
        uu, uux = sums[q, 2] - sums[p, 2], sums[q, 3] - sums[p, 3]
        v += a * (sums[q, 0] - sums[p, 0]) + b * (sums[q, 1] - sums[p, 1])
        uv += a * uu + b * uux
        vv += a * a * uu + 2 * a * b * uux + b * b * (sums[q, 4] - sums[p, 4])
        vr += a * (sums[q, 5] - sums[p, 5]) + b * (sums[q, 6] - sums[p, 6])
    u, size = sums[-1, 0], vv
    uu, ur = sums[-1, 2] - u * u, sums[-1, 5] - u * mean
    uv, vv, vr = uv - u * v, vv - v * v, vr - v * mean
    if uu <= 1e-12 * u * u:
        uu = uv = ur = 0.0
    origin = 0.0 if shape in (ABOVE, BELOW, BETWEEN, DISTANCE) else centre
    charge = 0.0 if shape == LINE else _DIGIT_CHARGE * (digits[i] + digits[j]) / 2
    for offset in range(2 if uu else 1):
        if offset:
            spread, pull, base = vv - uv * uv / uu, vr - uv * ur / uu, ur * ur / uu
        else:
            spread, pull, base = vv + origin * (2 * uv + origin * uu), vr + origin * ur, 0.0
        if spread > 1e-9 * size:
            weight = pull / spread
            gain = base + weight * pull
            merit = gain - charge * max(variance - gain, 0.0)
            if weight and merit > best[offset, 5]:
                shift = (ur - weight * uv) / uu / weight - origin if offset else 0.0
                for at, value in enumerate(
                    (gain, low, high, weight, shift, merit, 1.0 * i, 1.0 * j)
                ):
                    best[offset, at] = value


@entry_point
def _scan(
    values: Any, centre: float, cells: Any, edges: Any, digits: Any,
    host: Any, residual: Any, weights: Any, wanted: int,
) -> Any:  # fmt: skip
    count = len(edges)
    sums = np.zeros((count + 2, 7))
    mean = square = 0.0
    for k in range(len(values)):
        cell, x, u, r = cells[k] + 1, values[k] - centre, host[k], residual[k]
        wu = weights[k] * u
        mean += weights[k] * r
        square += weights[k] * r * r
        sums[cell, 0] += wu
        sums[cell, 1] += wu * x
        sums[cell, 2] += wu * u
        sums[cell, 3] += wu * u * x
        sums[cell, 4] += wu * u * x * x
        sums[cell, 5] += wu * r
        sums[cell, 6] += wu * r * x
    for cell in range(1, count + 2):
        for at in range(7):
            sums[cell, at] += sums[cell - 1, at]
    facts = (centre, mean, square - mean * mean)
    found = np.full((len(EXTRA_SIZE), 2, 8), -np.inf)
    stride = count // _COARSE + 1
    for shape in range(len(EXTRA_SIZE) if count else 1):
        best = found[shape]
        if not wanted >> shape & 1:
            continue
        if shape not in (RAMP, BETWEEN):
            for i in range(0, 1 if shape == LINE else count, stride // 2 + 1):
                _try(sums, edges, digits, facts, shape, i, i, best)
        else:
            for i in range(0, count, stride):
                for j in range(i + stride, count, stride):
                    _try(sums, edges, digits, facts, shape, i, j, best)
        paired = shape in (RAMP, BETWEEN)
        for offset in range(0 if shape == LINE else 2):
            for turn in range(_TURNS if paired else 1):
                if best[offset, GAIN] < 0:
                    break
                i, j = int(best[offset, 6]), int(best[offset, 7])
                for move in range(-stride, stride + 1):
                    p, q = (i, j + move) if turn % 2 else (i + move, j if paired else j + move)
                    if 0 <= p <= q - paired and q < count:
                        _try(sums, edges, digits, facts, shape, p, q, best)
    return found
