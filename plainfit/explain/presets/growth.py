"""Grows sums of threshold terms, from small to large, keeping the best one of each size."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from plainfit.explain.presets import thresholds
from plainfit.explain.presets.sums import Factor, Fit, Product, Source, Sum
from plainfit.explain.presets.thresholds import EXTRA_SIZE, GAIN, WEIGHT
from plainfit.formula.operators import Floats
from plainfit.formula.tree import size

_LEAST_GAIN = 0.0003  # of the error, for a larger sum to be worth growing further
_EXACT = 1e-10


@dataclass(frozen=True)
class Style:
    """What the terms may look like."""

    shapes: Collection[int] = thresholds.SHAPES
    most_factors: int = 5
    offsets: bool = True  # whether a factor of a product may be shifted


class Growth:
    def __init__(
        self, fit: Fit, sources: Sequence[Source], max_size: int, max_features: int, style: Style
    ) -> None:
        self._fit, self._sources, self._style = fit, sources, style
        self._max_size, self._max_features = max_size, max_features
        self._best: dict[int, Sum] = {}

    def grow(self, start: Sequence[Product] = ()) -> list[Sum]:
        """Ever larger and better sums."""
        self._best = {}
        self._offer(self._fit.reweigh(start))
        grown: list[Sum] = []
        for at in range(self._max_size + 1):
            model = self._best.get(at)
            if model is None or (grown and model.error > grown[-1].error * (1 - _LEAST_GAIN)):
                continue
            grown.append(self._fit.tune(model))
            if grown[-1].error <= _EXACT * self._fit.variance:
                break
            self._expand(grown[-1], at)
        return grown

    def regrow(self, model: Sum, lost: Collection[Factor]) -> list[Sum]:
        """Grows again from what is left without those factors, which may undo an early choice."""
        terms = []
        for term in model.terms:
            kept = [factor for factor in term.factors if factor not in lost]
            if kept:
                terms.append(
                    Product(1.0, tuple(kept) if kept[1:] else (replace(kept[0], offset=0),))
                )
        return self.grow(terms)

    def _offer(self, model: Sum) -> None:
        rival = self._best.get(model.size)
        if model.size <= self._max_size and (rival is None or model.error < rival.error):
            self._best[model.size] = model

    def _expand(self, model: Sum, at_size: int) -> None:
        fit, terms = self._fit, model.terms
        residual = fit.residual(terms)
        full = len(model.features) >= self._max_features
        sources = [
            source for source in self._sources if not full or source.feature in model.features
        ]
        room = self._max_size - model.size
        if room >= 4:
            self._attach(terms, (), residual, sources, model.size + 2, at_size)
        for at, term in enumerate(terms if room >= 2 else ()):
            others, rest = terms[:at] + terms[at + 1 :], residual + term.weight * term.values
            if len(term.factors) < self._style.most_factors:
                inside = {factor.source.feature for factor in term.factors}
                outside = [source for source in sources if source.feature not in inside]
                self._attach(others, term.factors, rest, outside, model.size, at_size)
            for place, factor in enumerate(term.factors):
                if len(factor.source.grid.edges) or (len(term.factors) > 1 and not factor.offset):
                    host = term.without(place).factors
                    self._attach(
                        others, host, rest, [factor.source], model.size - factor.size, at_size
                    )

    def _attach(
        self,
        others: tuple[Product, ...],
        host: tuple[Factor, ...],
        rest: Floats,
        sources: Sequence[Source],
        base_size: int,
        least_size: int,
    ) -> None:
        """Offers `others` plus the host times each shape of each source, fitted to `rest`."""
        fit, best = self._fit, self._best
        product = Product(1.0, host).values if host else fit.ones
        spread = fit.spread(rest)
        for source in sources:
            found = source.grid.scan(product, rest, fit.weights, self._style.shapes)
            gains, with_source = found[:, :, GAIN].tolist(), base_size + 1 + size(source.tree)
            for shape in self._style.shapes if len(source.grid.edges) else [thresholds.LINE]:
                for offset, gain in enumerate(gains[shape][: 1 + self._style.offsets]):
                    total, error = with_source + EXTRA_SIZE[shape] + 2 * offset, spread - gain
                    if least_size < total <= self._max_size and (
                        error < (best[total].error if total in best else np.inf)
                    ):
                        report = found[shape, offset]
                        term = Product(report[WEIGHT], (*host, Factor.found(source, shape, report)))
                        self._offer(Sum((*others, term), error))
