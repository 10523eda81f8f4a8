"""How well formulas mimic the black box on fresh samples, and what to warn of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from plainfit.explain.parts import OFF_AT_THE_ROW, Alternative, Term, fidelity_warnings
from plainfit.explain.sampling.features import Category
from plainfit.explain.sampling.neighbourhood import Neighbourhood, Samples, without_noise
from plainfit.explain.sampling.ranking import rank_features
from plainfit.formula.operators import Floats
from plainfit.formula.sums import read_sum, write_sum
from plainfit.formula.tree import Node
from plainfit.report.sentences import MOST_NAMED, Wording, figure, listed, quoted

Rate = Callable[[Sequence[Node]], Floats]  # gives each tree its readability

_LOW_STABILITY = 0.6


@dataclass(frozen=True)
class Found:
    chosen: Node
    front: Sequence[Node] = ()
    alternatives: Sequence[Node] = ()
    ranked: Sequence[int] = ()  # the places of the leading features

    def changed(self, change: Callable[[Node], Node]) -> "Found":
        others = (list(map(change, trees)) for trees in (self.front, self.alternatives))
        return Found(change(self.chosen), next(others), next(others), self.ranked)


def is_flat(values: Floats) -> bool:
    return bool(np.ptp(values) <= 1e-12 * np.abs(values).max())


def fidelity(predictions: Floats, target: Floats, weights: Floats) -> float:
    """Weighted R2. NaN if a prediction is undefined."""
    predictions, target, weights = (x[weights > 0] for x in (predictions, target, weights))
    if is_flat(target):
        return float(is_flat(np.append(predictions, target)))
    with np.errstate(over="ignore"):
        error = float(weights @ (target - predictions) ** 2)
    spread = float(weights @ (target - np.average(target, weights=weights)) ** 2)
    return 1 - error / spread if np.isfinite(error) else np.nan


def wording_for(near: Neighbourhood, samples: Samples) -> Wording:
    known = {
        condition: f"{feature.name} is {quoted(text)}"
        for feature in near.features
        if isinstance(feature, Category)
        for condition, text in zip(feature.conditions, feature.texts, strict=True)
    }
    return Wording(samples.evaluate, samples.weights, known=known)


class Judge:
    def __init__(
        self, near: Neighbourhood, fresh: Samples, target: Floats, readability: Rate
    ) -> None:
        self._near, self._fresh, self._target = near, fresh, target
        self._readability = readability
        self._wording = wording_for(near, fresh)

    def judge(
        self, found: Found
    ) -> tuple[Alternative, tuple[Alternative, ...], tuple[Alternative, ...]]:
        """The chosen formula, the front and the alternatives. The choice was made before this."""
        trees = list(dict.fromkeys([found.chosen, *found.front, *found.alternatives]))
        judged = {
            tree: self._entry(tree, float(score))
            for tree, score in zip(trees, self._readability(trees), strict=True)
        }
        shown = judged[found.chosen]
        front = [shown]
        for entry in sorted(map(judged.__getitem__, found.front), key=lambda e: -e.fidelity):
            if all(_trades_off(entry, other) for other in front):
                front.append(entry)
        distinct = {frozenset(shown.features): shown}
        for entry in map(judged.__getitem__, found.alternatives):
            if entry.fidelity > max(0.25 * shown.fidelity, 0):
                distinct.setdefault(frozenset(entry.features), entry)
        alternatives = sorted(list(distinct.values())[1:], key=lambda entry: -entry.fidelity)
        return shown, tuple(sorted(front, key=lambda e: -e.readability)), tuple(alternatives)

    def _entry(self, tree: Node, readability: float) -> Alternative:
        formula, fresh = self._near.formula(tree), self._fresh
        values = without_noise(fresh.evaluate(tree))
        terms = [self._term(weight, factors) for weight, factors in read_sum(tree) if factors]
        return Alternative(
            formula,
            tuple(feature.name for feature in self._near.used(formula)),
            # The first sample is the row itself, which the search has seen.
            fidelity(values[1:], self._target[1:], fresh.weights[1:]),
            readability,
            float(values[0]),
            float(np.average(values, weights=fresh.weights)),
            tuple(sorted(terms, key=lambda term: -np.nan_to_num(abs(term.contribution)))),
        )

    def _term(self, weight: float, factors: list[Node]) -> Term:
        formula = self._near.formula(write_sum([(weight, factors)], 0.0))
        values = self._fresh.evaluate(formula.tree)
        here = [f"{f.name} is {f.phrase(f.own)}" for f in self._near.used(formula)[:MOST_NAMED]]
        sentence = self._wording.sentence(weight, factors)
        return Term(
            formula,
            float(values[0]),
            float(values[0] - np.average(values, weights=self._fresh.weights)),
            f"{sentence} Here {listed(here)}." if here else sentence,
        )

    def stability(self, ranked: Sequence[int], count: int) -> float | None:
        """The Jaccard overlap of so many leading features with those of the fresh samples."""
        if not ranked or not count:
            return None
        first = set(ranked[:count])
        second = set(rank_features(self._near, self._fresh, self._target, len(ranked))[:count])
        return len(first & second) / len(first | second)

    def notes(self, shown: Alternative, stability: float | None) -> tuple[str, ...]:
        notes, target = fidelity_warnings(shown), self._target
        gap = abs(shown.formula_prediction - target[0])
        if is_flat(target):
            notes.append("The model predicts the same for every row near this one.")
        elif gap > np.sqrt(np.cov(target, aweights=self._fresh.weights)):
            notes.append(
                f"{OFF_AT_THE_ROW} {figure(gap, 2)}, which is more than "
                "the model usually varies nearby; it suits the surroundings better than the row."
            )
        if stability is not None and stability < _LOW_STABILITY:
            notes.append("Other samples favour other features, so these are not the only choice.")
        gaps = [f.name for f in self._near.features if f.missing]
        notes += [f"{name!r} is missing in this row." for name in gaps[:MOST_NAMED]]
        if gaps[MOST_NAMED:]:
            notes.append(f"{len(gaps) - MOST_NAMED:,} more of its values are missing.")
        return tuple(notes)


def _trades_off(one: Alternative, other: Alternative) -> bool:
    return (one.readability - other.readability) * (one.fidelity - other.fidelity) < 0
