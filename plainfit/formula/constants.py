"""Fitting a tree's constants to data, and rounding them to the digits that matter."""

from collections.abc import Callable, Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from plainfit.formula.evaluate import Leaves, Steps
from plainfit.formula.exponents import exponent_value, is_fitted, simple_exponents, with_thirds
from plainfit.formula.operators import Floats
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Call, Lookup, Node, Number, is_limit, numbers, with_numbers

# Rounding may cost this share of the error or of the target's variance, whichever is less.
_ERROR_SHARE, _VARIANCE_SHARE = 0.005, 0.0002
# And always this much of the variance, so that an exact fit stops at about five digits.
_EXACT_SHARE = 1e-9
# A simple exponent fits as well if it is within two standard errors: 95% of chi-squared.
_CHANCE = 3.84


def _numbers(node: Node, exponent: bool = False) -> Iterator[tuple[bool, bool]]:
    """Of each number, from the left: whether it is a constant, and whether it is an exponent."""
    if isinstance(node, Number):
        yield not exponent or is_fitted(node), exponent
    elif isinstance(node, Lookup):
        yield from [(True, False)] * len(node.values)
    elif is_limit(node):
        yield from [(False, False)] * 2
    elif exponent and exponent_value(node) is not None:
        yield from [(False, True)] * 2
    elif isinstance(node, Call):
        for place, arg in enumerate(node.args):
            yield from _numbers(arg, node.op == "**" and place == 1)


def constant_places(tree: Node) -> list[int]:
    """Which of the tree's numbers are constants. Simple exponents and limits of columns are not."""
    return [place for place, (constant, _) in enumerate(_numbers(tree)) if constant]


def least_squares(columns: Floats, target: Floats, weights: Floats) -> tuple[Floats, float]:
    """Each row of `columns`' coefficient beside an intercept, and the squared error they remove."""
    design = columns - (columns @ weights)[:, None] / weights.sum()
    weighted = design * weights
    gram, pull = weighted @ design.T, weighted @ target
    solution = np.linalg.solve(gram + np.diag(1e-12 * gram.diagonal() + 1e-300), pull)
    return solution, float(solution @ pull)


def magnitudes(tree: Node) -> set[float]:
    return set(map(abs, numbers(tree)))


def sketch(tree: Node) -> Node:
    """With three digits to each number: good enough to judge its readability."""
    return with_numbers(tree, (float(f"{value:.3g}") for value in numbers(tree)))


def _either_side(value: float, digits: int) -> list[float]:
    ways = (ROUND_FLOOR, ROUND_CEILING)
    return [float(Context(digits, way).create_decimal(repr(value))) for way in ways]


def settle(rounded: Node, round_again: Callable[[Node], Node], operators: Sequence[str]) -> Node:
    """Simplifies a rounded tree. That may merge constants into a long one, to be rounded again."""
    for _ in range(3):
        tree = simplify(rounded, operators)
        if magnitudes(tree) <= magnitudes(rounded):
            return tree
        rounded = round_again(tree)
    return rounded


class Constants:
    """One tree against one weighted target.

    `places` lists each constant that may move, as the places of the numbers that it sets.
    """

    def __init__(
        self,
        tree: Node,
        leaves: Leaves,
        target: Floats,
        weights: Floats,
        places: Sequence[Sequence[int]] | None = None,
    ) -> None:
        self._tree, self._target, self._roots = tree, target, np.sqrt(weights)
        self._steps = Steps(tree, leaves)
        self._spread = float(weights @ (target - np.average(target, weights=weights)) ** 2)
        self.numbers, self.negligible = self._steps.numbers, _EXACT_SHARE
        # A person who names the constants wants their best values, not ones that may be as good.
        self._chance, self._settled = _CHANCE if places is None else 0.0, False
        self._free([[p] for p in constant_places(tree)] if places is None else places)

    def _free(self, places: Sequence[Sequence[int]]) -> None:
        self.places = list(map(list, places))
        self._spreading = np.zeros((len(self.places), len(self.numbers)))
        for row, group in zip(self._spreading, self.places, strict=True):
            row[group] = 1.0

    @property
    def tree(self) -> Node:
        tree = with_numbers(self._tree, self.numbers.tolist())
        return with_thirds(tree) if self._settled and self._chance else tree

    @np.errstate(all="ignore")
    def fit(self, iterations: int) -> float:
        """Levenberg-Marquardt from the current numbers. Returns the squared error."""
        error, residual = self._error(self.numbers)
        damping = 1e-10
        for _ in range(iterations if self.places and np.isfinite(error) else 0):
            slopes, lengths = self._slopes()
            gram, pull = slopes @ slopes.T, slopes @ residual
            while damping < 1e6:
                step = np.linalg.solve(gram + damping * np.eye(len(gram)), pull)
                trial = self.numbers + (step / lengths) @ self._spreading
                trial_error, trial_residual = self._error(trial)
                if trial_error <= error:
                    break
                damping = max(damping * 10, 1e-6)
            else:
                break
            settled = trial_error >= error * (1 - 1e-6)
            self.numbers, error, residual = trial, trial_error, trial_residual
            damping = max(damping / 10, 1e-13)
            if settled:
                break
        return error

    @np.errstate(all="ignore")
    def round(
        self, max_digits: int | None = None, roughness: float = 1.0, *, allow_zero: bool = True
    ) -> None:
        """Round one constant at a time, and let those not yet rounded make up for it.

        With a `roughness` below 1, an error counts however small it is, unless the fit is exact.
        """
        error, _ = self._error(self.numbers)
        if not self.places or not np.isfinite(error):
            return
        exact = self.negligible * self._spread
        if roughness < 1 and error > 100 * self._last_bits():
            exact = 0.0
        budget = roughness * min(_ERROR_SHARE * error, _VARIANCE_SHARE * self._spread) + exact
        error = self._settle_exponents(error, budget, max_digits)
        if max_digits:
            error = self._settle_long(max_digits, budget)
        follow, lengths = self._following()
        # The loosest go first: they lose most digits while the others can still follow.
        looseness = (
            np.sqrt(np.abs(follow.diagonal())) / lengths / np.abs(self._spreading @ self.numbers)
        )
        order = np.argsort(-np.nan_to_num(looseness), kind="stable")
        unused = self._steps.unused
        for done, index in enumerate(order, start=1):
            allowed = max(error + budget * done / len(order), self._error(self.numbers)[0])
            place, stiffness = self.places[index], max(follow[index, index], 1e-3)
            direction = follow[index] / stiffness / lengths * lengths[index]
            direction[order[:done]] = 0.0
            value = self.numbers[place[0]]
            last = min(max_digits or 15, 15)
            # No row guards an unused value. It keeps its size, and a zero elsewhere could shift the
            # rest of its table away from it.
            first = min(3, last) if place[0] in unused else 0 if allow_zero and not unused else 1
            for digits in range(first, last + 1):
                short = float(f"{value:.{digits}g}") if digits else 0.0
                if (
                    (short - value) * lengths[index]
                ) ** 2 / stiffness > 4 * budget and digits < last:
                    continue
                alone = self.numbers.copy()
                alone[place] = short
                together = alone + direction @ self._spreading * (short - value)
                trials = [(self._error(trial, True)[0], trial) for trial in (alone, together)]
                cost, best = min(trials, key=lambda pair: pair[0])
                if cost <= (allowed if digits else error + exact) or digits == last:
                    self.numbers = best
                    break
            follow = follow - np.outer(follow[index], follow[index]) / stiffness

    def _last_bits(self) -> float:
        """The error that the arithmetic itself leaves, after the last run."""
        moves = self._slopes()[1] * self.numbers[[group[0] for group in self.places]]
        return float(np.sum((np.finfo(float).eps * moves) ** 2))

    def _settle_long(self, digits: int, budget: float) -> float:
        """Fix each constant that needs more digits, the tightest first, and refit the others.

        Of the two values on either side it takes the better, since one may leave rows undefined.
        """
        while self.places:
            numbers, lengths = self.numbers, self._following()[1]
            values = numbers[[group[0] for group in self.places]]
            sides = np.array([_either_side(value, digits) for value in values.tolist()])
            costs = (np.abs(sides - values[:, None]).max(axis=1) * lengths) ** 2
            if not costs[index := int(costs.argmax())] > budget:
                break
            place, trials = self.places[index], []
            self._free([group for group in self.places if group != place])
            for side in sides[index]:
                self.numbers = numbers.copy()
                self.numbers[place] = side
                self.fit(10)
                trials.append((self._error(self.numbers, True)[0], self.numbers))
            self.numbers = min(trials, key=lambda trial: trial[0])[1]
        return self._error(self.numbers)[0]

    def _settle_exponents(self, error: float, budget: float, max_digits: int | None) -> float:
        """Fix each exponent at the simplest value that fits as well, and return the new error."""
        exponents = [[p] for p, (_, exponent) in enumerate(_numbers(self._tree)) if exponent]
        for place in [group for group in exponents if group in self.places]:
            numbers, places = self.numbers, self.places
            spare = budget + error * self._chance / max(len(self._target) - len(places), 1)
            index, value = places.index(place), numbers[place[0]]
            follow, lengths = self._following()
            reach = 2 * np.sqrt(spare * abs(follow[index, index])) / lengths[index]
            self._free([group for group in places if group != place])
            for simple in simple_exponents(value, max_digits):
                self.numbers = numbers.copy()
                self.numbers[place] = simple
                if abs(simple - value) <= reach and (trial := self.fit(6)) <= error + spare:
                    error, self._settled = trial, True
                    break
            else:
                self.numbers = numbers
                self._free(places)
        return error

    def _following(self) -> tuple[Floats, Floats]:
        """How the best values of the others follow when one constant is moved, and its length."""
        self._steps.run(self.numbers)
        slopes, lengths = self._slopes()
        gram = slopes @ slopes.T + 1e-11 * np.eye(len(slopes))
        return np.asarray(np.linalg.inv(gram), float), lengths

    def _error(self, numbers: Floats, strict: bool = False) -> tuple[float, Floats]:
        residual = (self._target - self._steps.run(numbers, strict=strict)) * self._roots
        error = float(residual @ residual)
        return (error if np.isfinite(error) else np.inf), residual

    def _slopes(self) -> tuple[Floats, Floats]:
        """The last run's derivatives scaled to unit length, and their lengths."""
        slopes = self._steps.slopes(self.places, len(self._target))
        slopes *= self._roots
        lengths = np.sqrt(np.einsum("ij,ij->i", slopes, slopes))
        lengths[~(lengths > 0)] = 1.0
        return slopes / lengths[:, None], lengths
