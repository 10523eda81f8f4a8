"""The Bayesian learner's posterior, applied to formulas."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.taste import features, learner, priors
from plainfit.taste.answers import Answer
from plainfit.taste.encodings import FormulaEncoder
from plainfit.taste.features import FIXED, FORM, SUMMED, USED
from plainfit.taste.learner import Mixture, Posterior
from plainfit.taste.threads import one_thread

_OUTCOMES = {"first": 1.0, "second": -1.0, "tie": 0.0}
_SIDE = priors.mixture([priors.COSTS["second side"]])
_CAUTION = 0.5  # standard deviations
_LEAST_COST = 0.002  # of each symbol in a term


class _LinearBelief(ABC):
    """Readability is minus a weighted sum of features. It is refitted on all the answers."""

    def __init__(self) -> None:
        self._answers: tuple[Answer, ...] = ()
        self._places: dict[str, int] = {}
        self._posterior = Posterior(np.zeros(0), np.zeros(0), np.zeros((0, 0)))

    @abstractmethod
    def _rows(self, formulas: Sequence[Formula], places: dict[str, int]) -> tuple[Floats, Mixture]:
        """The formulas' features, and the prior over their costs."""

    @one_thread()
    def after(self, answers: Sequence[Answer]) -> Self:
        new = copy.copy(self)
        new._answers, new._places = (*self._answers, *answers), {}
        rows, prior = self._rows([f for answer in new._answers for f in answer[:2]], new._places)
        # A leaning to one side is learned as one more cost, which no formula is charged.
        fitted = learner.fit(
            np.column_stack([rows[1::2] - rows[0::2], np.ones(len(new._answers))]),
            np.array([_OUTCOMES[answer.choice] for answer in new._answers]),
            Mixture(*map(np.hstack, zip(prior, _SIDE, strict=True))),
        )
        new._posterior = Posterior(
            fitted.mean[:-1], fitted.variance[:-1], fitted.factor[:, :-1], fitted.sign
        )
        return new

    @one_thread()
    def uncertainty(self, formulas: Sequence[Formula]) -> Floats:
        rows, posterior = self._seen(formulas)
        return np.sqrt(posterior.variances(rows - rows.mean(axis=0)))

    @one_thread()
    def joint(self, formulas: Sequence[Formula]) -> tuple[Floats, Floats]:
        rows, posterior = self._seen(formulas)
        return -rows @ posterior.mean, posterior.covariance(rows)

    def _seen(self, formulas: Sequence[Formula]) -> tuple[Floats, Posterior]:
        rows, prior = self._rows(formulas, dict(self._places))
        return rows, self._posterior.extended(prior)


class Belief(_LinearBelief):
    """Over the default features. A variable that no answer shows keeps its prior."""

    def _rows(self, formulas: Sequence[Formula], places: dict[str, int]) -> tuple[Floats, Mixture]:
        rows = features.formula_rows(list(map(features.profile, formulas)), places)
        return rows, priors.feature_prior(len(places))

    @one_thread()
    def score(self, formulas: Sequence[Formula], cautious: bool = False) -> Floats:
        """The linear score, bent just enough that adding a term never raises it.

        A liking can make a term nearly free, but earns more than that only if every term has it.
        """
        if not formulas:
            return np.zeros(0)
        profiles, places = list(map(features.profile, formulas)), dict(self._places)
        wholes, terms = (
            features.formula_rows(profiles, places),
            features.term_rows(profiles, places),
        )
        posterior = self._posterior.extended(priors.feature_prior(len(places)))
        costs, once = posterior.mean, np.zeros(len(posterior.mean), bool)
        once[USED.start : FIXED] = once[FIXED + 1 :: 2] = True
        # What counts once is charged once, unless it is liked: then each term earns it.
        per_formula = np.where(once, np.maximum(costs, 0), 0)
        per_formula[FORM] = costs[FORM]  # No term changes it, so it may be liked without limit.
        term_costs = terms @ (costs - per_formula)
        if cautious:
            term_costs += _CAUTION * np.sqrt(posterior.variances(terms))
        starts = np.cumsum([0, *(len(profile.terms) for profile in profiles[:-1])])
        least = _LEAST_COST * terms[:, SUMMED.index("size")]
        total: Floats = np.add.reduceat(np.maximum(term_costs, least), starts)
        total += np.minimum(np.maximum.reduceat(term_costs, starts), 0)
        # Rounded, so that the order of a sum cannot make a score depend on its company.
        return np.round(-total - wholes @ per_formula, 9)


class EncodedBelief(_LinearBelief):
    """Over one of the paper's encodings."""

    def __init__(self, encode: FormulaEncoder) -> None:
        super().__init__()
        self._encode = encode
        cost = priors.COSTS["counts" if encode.encoding.name == "counts" else "slots"]
        self._prior = priors.mixture([cost] * encode.encoding.length)

    def _rows(self, formulas: Sequence[Formula], places: dict[str, int]) -> tuple[Floats, Mixture]:
        return self._encode(formulas), self._prior

    @one_thread()
    def score(self, formulas: Sequence[Formula], cautious: bool = False) -> Floats:
        rows, posterior = self._seen(formulas)
        doubt = _CAUTION * np.sqrt(posterior.variances(rows)) if cautious else 0.0
        return np.round(-rows @ posterior.mean - doubt, 9)
