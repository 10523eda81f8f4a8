"""Laws that are products: of powers, of powers of `1 + u`, and of `exp(u)`, with u a monomial.

Given each u, the log of such a law is linear in every exponent. So the monomials can be chosen one
by one, by regression, where a search by trial gets no reward until a whole factor is right.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from plainfit.formula.operators import Floats

_ROWS, _MOST_FACTORS = 256, 3
_HIGHEST, _MOST_DEGREE = 4, 8  # of an exponent, and of their sum in a monomial
_CLIMBS = 4  # from so many of the best monomials in one or two bases
_SELECTION_BIAS = (
    25.0  # in twice the log likelihood: what the best of some thousand factors gains by chance
)
_SPARE = 9.0  # the same for a base: three standard errors
_LEAST_GAIN = (
    0.2  # of the squared residuals: a smaller one is a correction, which the search can make
)
_TURNS = (0.5, 0.75, 0.92)  # quantiles of a monomial at which u is 1. Its inverse tries the others.
_FAR = 40.0  # in the log of u
_ZOOMS = [np.linspace(-4, 4, 33), *(np.linspace(-0.25, 0.25, 17) / 8**k for k in range(5))]
_EXACT = 1e-10


class Factor(NamedTuple):
    """`1 + sign*m/exp(turn)` for the monomial m. With a sign of 0 it is the exponential of m."""

    powers: tuple[int, ...]
    sign: int
    turn: float


@dataclass(frozen=True)
class ProductLaw:
    powers: Floats  # of the bases
    factors: tuple[Factor, ...]
    exponents: Floats  # of the factors; an exponential's is the rate of `m/exp(turn)`
    residuals: Floats  # in the log, on every row, enlarged for what was fitted


class _Rest(NamedTuple):
    """What the bases and some factors leave unexplained."""

    basis: Floats
    residuals: Floats
    error: float


def product_laws(bases: Floats, target: Floats, weights: Floats) -> list[ProductLaw]:
    """With no factor, and then ever closer. The target has no zeros, and `bases` a row for each."""
    whole = _Table(bases, target, weights)
    table = _Table(bases[:, :_ROWS], target[:_ROWS], weights[:_ROWS])
    return [whole.law(factors) for factors in table.grow()]


class _Table:
    def __init__(self, bases: Floats, target: Floats, weights: Floats) -> None:
        self._whole, self._negative = bases.all(axis=1), (bases < 0).astype(float)
        self._logs = np.log(np.abs(bases), where=bases != 0, out=np.full(bases.shape, -1e4))
        self._goal, self._roots = np.log(np.abs(target)), np.sqrt(weights / weights.sum())
        self._count = 1 / np.sum(self._roots**4)

    def grow(self) -> Iterator[list[Factor]]:
        factors: list[Factor] = []
        yield factors
        for _ in range(_MOST_FACTORS):
            before = self._given(factors)
            if self._freedom(len(factors) + 1) < 1 or before.error < _EXACT:
                return
            found = self._scan(before, _monomials(len(self._logs)), _CLIMBS)
            climbed = (self._climb(before, each) for each in found)
            tried = [*factors, min(climbed, key=lambda each: each[0])[1]]
            for at in [*range(len(tried))] * 2 * (len(tried) > 1):  # Each was chosen in a hurry.
                tried[at] = self._climb(self._given(tried[:at] + tried[at + 1 :]), tried[at])[1]
            if not self._earns(before.error, error := self._given(tried).error, len(tried)):
                return
            for factor in tried[:-1]:
                rest = [each for each in tried if each is not factor]
                if not self._earns(self._given(rest).error, error, len(tried)):
                    tried = rest
            yield (factors := tried)

    def law(self, factors: Sequence[Factor]) -> ProductLaw:
        """With simple exponents for the factors, and without the bases that add nothing."""
        factors = list(factors)
        for at in [*range(len(factors))] * min(len(factors), 2):
            rest = self._given(factors[:at] + factors[at + 1 :])
            factors[at] = self._settle(rest, factors[at], simple=True)[1]
        design, goal = self._design(factors), self._goal * self._roots
        kept, bases = np.ones(len(design), bool), int(self._whole.sum())
        reach = np.linalg.norm(design, axis=1) + 1e-300
        design /= reach[:, None]
        while True:
            inverse = np.linalg.pinv(design[kept].T)
            slopes = np.zeros(len(design))
            slopes[kept] = inverse @ goal
            residuals = goal - slopes @ design
            freedom = max(self._count - kept.sum() - len(factors), 1)
            worth = np.full(len(design), np.inf)
            worth[kept] = slopes[kept] ** 2 / (np.sum(inverse**2, axis=1) + 1e-300)
            if (
                not bases
                or worth[:bases].min() > _SPARE * (residuals @ residuals + _EXACT) / freedom
            ):
                break
            kept[worth[:bases].argmin()] = False
        powers, slopes = np.zeros(len(self._logs)), slopes / reach
        powers[self._whole] = slopes[:bases]
        residuals *= math.sqrt(self._count / freedom) / np.maximum(self._roots, 1e-300)
        return ProductLaw(powers, tuple(factors), slopes[bases:-1], residuals)

    def _freedom(self, factors: int) -> float:
        return float(self._count - self._whole.sum() - 1 - 2 * factors)

    def _earns(self, before: float, after: float, factors: int) -> bool:
        gain = math.log((before + _EXACT) / (after + _EXACT))
        return gain > max(_LEAST_GAIN, _SELECTION_BIAS / self._freedom(factors))

    def _design(self, factors: Sequence[Factor]) -> Floats:
        own = (self._values(np.array([f.powers]), f.sign, np.array([[f.turn]])) for f in factors)
        logs = self._logs[self._whole] * self._roots
        return np.vstack([logs, *(each[0] for each in own), self._roots])

    def _given(self, factors: Sequence[Factor]) -> _Rest:
        basis = np.linalg.qr(self._design(factors).T)[0]
        goal = self._goal * self._roots
        residuals = goal - basis @ (goal @ basis)
        return _Rest(basis, residuals, float(residuals @ residuals))

    def _values(self, powers: Floats, sign: int, turns: Floats) -> Floats:
        """The factor's weighted log, for each monomial, each of its turns and each row."""
        logs, first = powers @ self._logs, turns[:, :1]
        u = np.exp((logs - first).clip(-_FAR, _FAR)) * (1 - 2 * (powers @ self._negative % 2))
        u = u[:, None] * ((sign or 1) * np.exp((first - turns).clip(-_FAR, _FAR)))[..., None]
        if sign:  # In place, as this is most of the work.
            u += 1
            np.log(np.maximum(np.abs(u, out=u), 1e-12, out=u), out=u)
        u *= self._roots
        return np.asarray(u)

    def _errors(self, rest: _Rest, values: Floats, simple: bool = False) -> Floats:
        whole = np.einsum("...i,...i", values, values)
        along = np.tensordot(values, rest.basis, 1)
        lengths = whole - np.einsum("...i,...i", along, along)
        shared = values @ rest.residuals
        slopes = shared / np.where(lengths > 1e-11 * whole, lengths, np.inf)
        if simple:
            slopes = np.clip(np.round(2 * slopes) / 2, -_HIGHEST, _HIGHEST)
        errors: Floats = np.asarray(rest.error - slopes * (2 * shared - slopes * lengths))
        # A weak factor fits about as well with any exponent, and then 1 or -1 is likeliest.
        errors *= 1 + simple * (np.abs(slopes) != 1) * _SPARE / self._count
        return errors

    def _scan(self, rest: _Rest, powers: Floats, most: int) -> list[Factor]:
        """The best factors of those monomials, each at the best of a few turns."""
        usable = (powers[:, ~self._whole] >= 0).all(axis=1) & powers.any(axis=1)
        sizes = np.abs(powers)
        powers = powers[usable & (sizes.max(axis=1) <= _HIGHEST) & (sizes.sum(1) <= _MOST_DEGREE)]
        logs = np.sort(powers @ self._logs, axis=1)
        top = logs[:, -1:]
        turns = logs[:, (np.array(_TURNS) * (logs.shape[1] - 1)).astype(int)].clip(top - _FAR)
        turns = np.hstack([turns + 1e-3, top + 0.02, top + 0.5, np.zeros_like(top)])
        found = []
        for sign, own in ((0, top), (1, turns), (-1, turns)):
            errors = self._errors(rest, self._values(powers, sign, own))
            for at in np.argsort(errors.min(axis=1))[:most].tolist():
                turn = float(own[at, errors[at].argmin()])
                found.append((errors[at].min(), Factor(tuple(map(int, powers[at])), sign, turn)))
        return [factor for _, factor in sorted(found)[:most]]

    def _climb(self, rest: _Rest, factor: Factor) -> tuple[float, Factor]:
        """By changing one power at a time, for as long as that helps."""
        best, steps = self._settle(rest, factor), np.eye(len(self._logs))
        while True:
            powers = np.array(best[1].powers)
            near = np.vstack([powers + k * steps for k in (1, -1, 2, -2)] + [2 * powers, -powers])
            moved = min((self._settle(rest, f) for f in self._scan(rest, near, 2)), default=best)
            if not moved[0] < 0.99 * best[0] - _EXACT:
                return best
            best = moved

    def _settle(self, rest: _Rest, factor: Factor, simple: bool = False) -> tuple[float, Factor]:
        """Its error at the best turn nearby. A pole among the rows makes that a narrow dip."""
        powers, turn = np.array([factor.powers], float), factor.turn
        for steps in _ZOOMS if factor.sign else [np.zeros(1)]:
            turns = turn + steps
            values = self._values(powers, factor.sign, turns[None])
            errors = self._errors(rest, values, simple and factor.sign != 0)[0]
            turn = float(turns[errors.argmin()])
        return max(float(errors.min()), 0.0), factor._replace(turn=turn)


@cache
def _monomials(count: int) -> Floats:
    eye, powers = np.eye(count), (1, -1, 2, -2)
    single = [power * row for row in eye for power in powers]
    pairs = product(combinations(eye, 2), powers, powers)
    return np.array(single + [i * first + j * second for (first, second), i, j in pairs])
