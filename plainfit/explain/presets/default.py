"""The default preset: screen the features, grow sums of terms, search, and choose."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from plainfit.explain.judging import Found, Rate
from plainfit.explain.presets.drafts import Draft
from plainfit.explain.presets.growth import Growth, Style
from plainfit.explain.presets.searching import search_from
from plainfit.explain.presets.sums import Fit, Source
from plainfit.explain.presets.thresholds import (
    ABOVE,
    BELOW,
    BETWEEN,
    CAP,
    DISTANCE,
    FLOOR,
    LINE,
    RAMP,
    Grid,
)
from plainfit.explain.sampling.features import Numeric
from plainfit.explain.sampling.neighbourhood import Neighbourhood, Samples
from plainfit.explain.sampling.ranking import rank_features
from plainfit.formula.operators import Floats
from plainfit.formula.sums import read_sum
from plainfit.formula.tree import Node, Number, Variable, call, size
from plainfit.selection.pareto import pareto

SAMPLES = 8192
POSSIBLE_SAMPLES = 4096  # which vary in few features at a time, so that fewer will do
_ALTERNATIVES = 3
_REGROWTHS = 4
_MOST_ON_FRONT = 8
# The share of the best fidelity that may be given up for a more readable formula.
_TIGHT_SLACK, _PLAIN_SLACK, _TASTE_SLACK = 0.002, 0.02, 0.06
# Terms that each read as one sentence.
_PLAIN = Style((LINE, ABOVE, BELOW, FLOOR, CAP, BETWEEN, DISTANCE), most_factors=2, offsets=False)
_BRIEF = Style((LINE, ABOVE, RAMP, BETWEEN), most_factors=1)
# Sums of other kinds, for a taste to choose among.
_STYLES = (
    Style(most_factors=1),
    Style((LINE, ABOVE, BELOW, BETWEEN), most_factors=1),
    Style((LINE, FLOOR, CAP), most_factors=1),
    Style((LINE,), most_factors=2),
)


class Finder:
    def __init__(
        self,
        near: Neighbourhood,
        samples: Samples,
        target: Floats,
        max_features: int | None,
        max_size: int | None,
        taste: Rate | None,
        whole: bool = False,
    ) -> None:
        """Among possible rows, terms are plain, and unless it is of the `whole` model, a formula
        goes through the row. Its intercept is then left for the caller to set."""
        self._near, self._samples, self._taste = near, samples, taste
        self._fit = Fit(target, samples.weights, anchored=near.possible and not whole)
        # A condition takes up to five symbols, where a number's name takes one.
        roomy = int(np.clip(10 * (max_features or 10), 40, 100)) if near.binary else 40
        if near.possible:
            roomy = int(np.clip(6 * (max_features or 10) + 3, 40 if whole else 33, 100))
        self._max_size = max_size or roomy
        self._max_features = min(max_features or self._max_size, self._max_size // 4 + 1)
        tight = max_size is not None or near.binary
        self._style = _PLAIN if near.possible else Style() if tight else Style(most_factors=2)
        self._slack = _TASTE_SLACK if taste else _TIGHT_SLACK if tight else _PLAIN_SLACK
        self._ranked = rank_features(near, samples, target, self._max_features + _ALTERNATIVES)
        self._sources = [
            self._source(tree, place, samples)
            for tree, place in near.leaves(self._ranked, samples, target).items()
        ]

    def find(self, rng: np.random.Generator, progress: Callable[[float], None]) -> Found:
        samples, fit, taste = self._samples, self._fit, self._taste
        sources = self._sources if self._near.possible else self._sources_of(self._ranked)
        growth = self._growth(sources)
        sums = growth.grow()
        best = sums[-1]
        for _ in range(_REGROWTHS if best.terms else 0):
            lost = [best.factors[at] for at in rng.integers(len(best.factors), size=2)]
            sums += growth.regrow(best, lost)
            best = min(best, sums[-1], key=lambda model: model.error)
        sums = pareto(sums, lambda model: (model.size, model.error))
        progress(0.5)

        # What is left to say without each of the leading features.
        others = [
            self._growth(self._sources_of(p for p in self._ranked if p != place), _BRIEF).grow()
            for place in [p for p in self._ranked if p in best.features][:_ALTERNATIVES]
        ]
        if taste:
            sources = self._sources
            sums += [m for style in _STYLES for m in self._growth(sources, style).grow()]
            sums += [model for path in others for model in path]
        drafts = [Draft.of_sum(samples, fit, model) for model in sums]
        if sources:
            plain = self._near.possible
            limits, seed = (self._max_size, self._max_features), int(rng.integers(2**32))
            drafts += search_from(sums, samples, fit, sources, limits, taste, seed, plain)
        progress(0.8)

        front = self._front(drafts)
        chosen = self._choose(front, self._slack)
        alternatives = [
            self._choose(self._front([Draft.of_sum(samples, fit, m) for m in path]), _TASTE_SLACK)
            for path in others
        ]
        return Found(
            chosen.finished,
            [draft.finished for draft in _thinned(front, chosen)],
            [draft.finished for draft in alternatives],
            self._ranked,
        )

    def _source(self, tree: Node, place: int, samples: Samples) -> Source:
        feature = self._near.features[place]
        number = isinstance(feature, Numeric) and isinstance(tree, Variable)
        return Source(tree, place, Grid.of(samples.evaluate(tree), condition=not number))

    def _sources_of(self, places: Iterable[int]) -> list[Source]:
        allowed = list(places)[: self._max_features]
        return [source for source in self._sources if source.feature in allowed]

    def _growth(self, sources: Sequence[Source], style: Style | None = None) -> Growth:
        style = style or self._style
        if self._near.possible:
            style = replace(style, shapes=sorted({*style.shapes} - {RAMP}), offsets=False)
        return Growth(self._fit, sources, self._max_size, self._max_features, style)

    def _front(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Most readable first."""
        near = self._near
        drafts = [
            draft
            for draft in drafts
            if size(self._with_intercept(draft.sketch)) <= self._max_size
            and len(near.used(near.formula(draft.sketch))) <= self._max_features
        ]
        sketches = [draft.sketch for draft in drafts]
        scores = self._taste(sketches) if self._taste else [-size(tree) for tree in sketches]
        hardness = {draft: -float(score) for draft, score in zip(drafts, scores, strict=True)}
        return pareto(drafts, lambda draft: (hardness[draft], draft.error))

    def _with_intercept(self, tree: Node) -> Node:
        """Rounding may leave a gap at the row that only an intercept can close."""
        lacks = self._fit.anchored and all(factors for _, factors in read_sum(tree))
        return call("+", tree, Number(1.0)) if lacks else tree

    def _choose(self, front: Sequence[Draft], slack: float) -> Draft:
        least = front[-1].error
        # Near a perfect fit, close must mean closer, or an approximation would displace the law.
        near = max(2 * least, slack / 4) if least > 1e-8 else 0.0
        allowed = least + min(slack * (1 - least), near) + 1e-8
        return next(draft for draft in front if draft.error <= max(allowed, least))


def _thinned(front: Sequence[Draft], chosen: Draft) -> list[Draft]:
    """Drops the entries that add least to the one before."""
    kept = [draft for draft in front if draft.error >= chosen.error or chosen.error > 1e-8]
    while len(kept) > _MOST_ON_FRONT:
        inner = [at for at in range(1, len(kept) - 1) if kept[at] is not chosen]
        del kept[min(inner, key=lambda at: kept[at - 1].error - kept[at].error)]
    return kept
