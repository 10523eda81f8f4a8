"""Forward selection with replacement, of blocks of terms, by weighted least squares."""

from collections.abc import Hashable, Sequence

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.problem.dataset import Flags, Positions
from plainfit.search.additive.shapes import Shape

# In units of the noise: for each symbol of a shape's price, and for each further term of a block.
_SHAPE_NOISE, _TERM_NOISE = 0.4, 2.0
_RIDGE = 1e-3  # A term that the others all but contain could gain only by cancelling them.


class Stepwise:
    """Shapes go by their places in `shapes`."""

    def __init__(
        self, response: Floats, weights: Floats, unit: float = 1, noise: float = 0, trust: float = 1
    ) -> None:
        """Prices are in `unit`s of weighted squared error. The rest is as in `Projection`."""
        self._shares, self._roots = weights / weights.sum(), np.sqrt(weights)
        self._response, self._unit = self._centred(response[None])[0], unit
        # The noisier the rows, the more a shape or a level gains by chance, in symbols.
        self._shape_price = 1 + _SHAPE_NOISE * noise / unit
        self._term_price = _TERM_NOISE * (1 - trust) * noise / unit
        self.shapes: list[Shape] = []
        self._blocks: list[Floats] = []  # orthonormal within each shape
        self._products: dict[int, Floats] = {}  # of a shape's terms with every term
        self._codes: dict[Hashable, int] = {}
        self._starts, self._along = np.zeros(1, np.intp), np.zeros(0)
        self._keys, self._prices, self._signs = np.zeros((3, 0))

    def offer(self, shapes: Sequence[Shape]) -> None:
        if not shapes:
            return
        own = [self._orthonormal(shape.values) for shape in shapes]
        self.shapes += shapes
        self._blocks.append(block := np.vstack(own))
        self._starts = np.append(self._starts, self._starts[-1] + np.cumsum([len(b) for b in own]))
        self._along = np.append(self._along, block @ self._response)
        keys = [self._codes.setdefault(shape.key, len(self._codes)) for shape in shapes]
        self._keys = np.append(self._keys, keys)
        prices = [
            s.price * self._shape_price + (len(b) - 1) * self._term_price
            for s, b in zip(shapes, own, strict=True)
        ]
        self._prices = np.append(self._prices, prices)
        self._signs = np.append(self._signs, [shape.sign for shape in shapes])
        for at, known in self._products.items():
            self._products[at] = np.hstack([known, self._terms(at) @ block.T])

    def best(self, chosen: Sequence[int], allowed: Flags) -> tuple[int, float]:
        """The shape to add to those, and its gain in symbols, less its price."""
        places = np.flatnonzero(allowed & ~np.isin(self._keys, self._keys[list(chosen)]))
        if not len(places):
            return -1, -np.inf
        worth = self._gains(chosen, places) / self._unit - self._prices[places]
        return int(places[worth.argmax()]), float(worth.max())

    def _gains(self, chosen: Sequence[int], places: Positions) -> Floats:
        starts = self._starts
        taken = [term for at in chosen for term in range(starts[at], starts[at + 1])]
        products = np.vstack([np.zeros((0, starts[-1])), *map(self._product, chosen)])
        whiten = np.linalg.inv(np.linalg.cholesky(products[:, taken] + 1e-8 * np.eye(len(taken))))
        shared = whiten @ products
        along = self._along - (whiten @ self._along[taken]) @ shared
        gains, widths = np.zeros(len(places)), np.diff(starts)[places]
        for width in np.unique(widths[widths > 0]).tolist():
            terms = starts[places[widths == width]][:, None] + np.arange(width)
            own = shared[:, terms].transpose(1, 2, 0)
            rest = np.eye(width) * (1 + _RIDGE) - own @ own.transpose(0, 2, 1)
            slopes = (
                along[terms] / rest[:, 0]
                if width == 1
                else np.linalg.solve(rest, along[terms][..., None])[..., 0]
            )
            gains[widths == width] = (slopes * along[terms]).sum(axis=1)
        wrong = self._signs[places] * along[np.minimum(starts[places], len(along) - 1)] < 0
        return np.where(wrong | (widths == 0), -np.inf, gains)

    def _terms(self, at: int) -> Floats:
        return self._orthonormal(self.shapes[at].values)

    def _product(self, at: int) -> Floats:
        if at not in self._products:
            own = self._terms(at)
            self._products[at] = np.hstack([own @ block.T for block in self._blocks])
        return self._products[at]

    def _centred(self, values: Floats) -> Floats:
        return np.asarray((values - (values @ self._shares)[:, None]) * self._roots)

    def _orthonormal(self, values: Floats) -> Floats:
        values = self._centred(values)
        values /= np.sqrt(np.einsum("ij,ij->i", values, values))[:, None] + 1e-300
        if len(values) == 1:
            return values
        lengths, axes = np.linalg.eigh(values @ values.T)
        return np.asarray((axes[:, lengths > 1e-8] / np.sqrt(lengths[lengths > 1e-8])).T @ values)
