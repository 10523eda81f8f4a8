"""Least squares with no start: many guesses descend together, and the best are fitted in full."""

import math
from collections.abc import Sequence

import numpy as np

from plainfit.fitting.own.guesses import Guesses, parts
from plainfit.formula.evaluate import Leaves, Steps
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Call, Node, Number, size, unfold, with_numbers
from plainfit.problem.dataset import Dataset, Positions

_SCREENED_ROWS = 400
_WORK = 3_000_000  # values in one round's guesses
_STAGES = ((48, 10), (8, 40))  # how many of the best go on, and for how many steps
_MOST_ROUNDS, _PATIENCE = 10, 3
_BETTER = 0.999  # of the error: what it takes to displace an earlier solution


@np.errstate(all="ignore")
def solve(
    tree: Node,
    places: Sequence[Sequence[int]],
    leaves: Leaves,
    rows: Dataset,
    rng: np.random.Generator,
) -> Node:
    """With each group of `places` fitted as one constant. The tree's own numbers are one start."""
    whole = _Batch(tree, places, leaves, rows)
    starts = [whole.given]
    if len(whole.linear) < len(places):
        few = _screened(tree, leaves, len(rows))
        batch = _Batch(tree, places, lambda leaf: leaves(leaf)[few], rows[few])
        starts += _explore(batch, int(np.clip(_WORK / size(tree) / len(few), 20, 1000)), rng)
    best, least = whole.given, math.inf
    for start in whole.descend(np.array(starts), 60)[0]:
        found = whole.converge(start) if whole.errors(start) < 2 * least else start
        if (error := whole.errors(found)) < _BETTER * least:
            best, least = found, error
    return with_numbers(tree, whole.spread(whole.plainest(best)[None])[:, 0, 0].tolist())


def _screened(tree: Node, leaves: Leaves, count: int) -> Positions:
    """The first rows, and those at each column's ends, where a formula first becomes undefined."""
    columns = [leaves(node) for node in set(unfold(tree)) if not isinstance(node, Call | Number)]
    ends = [end for column in columns for end in (column.argmin(), column.argmax())]
    return np.union1d(np.arange(min(count, _SCREENED_ROWS)), np.array(ends, np.intp))


def _explore(batch: "_Batch", count: int, rng: np.random.Generator) -> list[Floats]:
    """The best of each round, the best first. Later rounds also redraw a part of the best."""
    found: list[tuple[float, Floats]] = []
    best, least, idle = batch.given, math.inf, 0
    residuals, scale = batch.centred, np.full((count, 1), np.sqrt(np.mean(batch.target**2)))
    for _ in range(_MOST_ROUNDS):
        keeping = rng.choice([0.0, 0.5, 0.8], (count, 1)) * (least < math.inf)
        kept = rng.random((count, len(best))) < keeping
        kept[np.delete(kept, batch.linear, 1).all(axis=1)] = False
        guesses = Guesses(np.tile(best, (count, 1)), kept, residuals, rng)
        guesses.draw(batch.root, scale)
        numbers, errors = batch.descend(guesses.numbers, 0)
        # Half go on by lot, since the best at first sight are often all in one wrong valley.
        errors[rng.random(count) < _STAGES[0][0] / 2 / count] *= 0
        for survivors, steps in _STAGES:
            numbers, errors = batch.descend(numbers[np.argsort(errors)[:survivors]], steps)
        found.append((errors.min(), numbers[errors.argmin()]))
        idle = 0 if errors.min() < _BETTER * least or least == math.inf else idle + 1
        if errors.min() < least:
            least, best = found[-1]
            residuals = batch.residuals(best[None])[0]
        if idle == _PATIENCE or least < 1e-20 * batch.centred @ batch.centred:
            break
    return [numbers for _, numbers in sorted(found, key=lambda pair: pair[0])[:4]]


class _Batch:
    """One formula at many starts. Constants that enter linearly are solved for at every step."""

    def __init__(
        self, tree: Node, places: Sequence[Sequence[int]], leaves: Leaves, rows: Dataset
    ) -> None:
        self._steps, self._places, self.target = Steps(tree, leaves), places, rows.target
        self._roots = np.sqrt(rows.weights / rows.weights.max())
        self._roots /= np.abs(self._roots * rows.target).max() or 1.0
        self.centred = (rows.target - rows.mean) * self._roots
        self.given = self._steps.numbers[[group[0] for group in places]]
        self.root, self.linear = parts(tree, places, leaves), list[int]()
        for index in range(len(places)):
            if self.root.degree({*self.linear, index}) == 1:
                self.linear.append(index)

    def spread(self, starts: Floats) -> Floats:
        """For each number of the tree, a column of its value at each start."""
        numbers = np.repeat(self._steps.numbers[:, None, None], len(starts), axis=1)
        for group, values in zip(self._places, starts.T, strict=True):
            numbers[list(group), :, 0] = values
        return numbers

    def residuals(self, starts: Floats, strict: bool = True) -> Floats:
        values = self._steps.run(self.spread(starts), strict=strict)
        return np.asarray((self.target - values) * self._roots)

    def errors(self, start: Floats) -> float:
        return float(_squares(self.residuals(start[None]))[0])

    def descend(self, starts: Floats, steps: int) -> tuple[Floats, Floats]:
        """Levenberg-Marquardt with variable projection. Returns the constants and their errors."""
        starts, errors = self._projected(starts)
        damping, bent = np.full(len(starts), 1e-3), np.ones(starts.shape[1])
        bent[self.linear] = 0.0
        for _ in range(steps):
            if not len(live := np.flatnonzero(np.isfinite(errors) & (damping < 1e4))):
                break
            residuals = self.residuals(starts[live], strict=False)
            moves = self._moves(residuals, range(len(bent)), damping[live, None] * bent)
            trials, after = self._projected(starts[live] + moves)
            better, settled = after < errors[live], np.abs(after / errors[live] - 1) < 1e-8
            starts[live[better]], errors[live[better]] = trials[better], after[better]
            damping[live] *= np.where(settled, np.inf, np.where(better, 0.2, 10.0))
        return starts, errors

    def converge(self, start: Floats) -> Floats:
        """By SciPy's trust region, until nothing changes but the last bits."""
        from scipy.optimize import least_squares

        if not 0 < (norm := math.sqrt(self.errors(start))) < math.inf:
            return start
        units = norm / self._slopes(range(len(start)), 1)[1][0]

        def residuals(move: Floats) -> Floats:
            return np.asarray(self.residuals((start + move * units)[None])[0] / norm)

        def jacobian(move: Floats) -> Floats:
            residuals(move)
            slopes, lengths = self._slopes(range(len(start)), 1)
            return np.asarray(-slopes[0].T * (lengths[0] * units / norm))

        ends = dict.fromkeys(("ftol", "xtol", "gtol"), 1e-13)
        fit = least_squares(residuals, np.zeros(len(start)), jacobian, max_nfev=200, **ends)
        return np.asarray(start + fit.x * units)

    def plainest(self, best: Floats) -> Floats:
        """Of equal solutions, the one with positive constants, and phases within one turn."""
        allowed = self.errors(best) * (1 + 1e-7) + 1e-24
        for change in (abs, lambda value: math.remainder(value, 2 * math.pi)):
            for index in np.setdiff1d(np.flatnonzero(np.isfinite(best)), self.linear):
                trial = best.copy()
                trial[index] = change(best[index])
                if trial[index] != best[index]:
                    trials, errors = self._projected(trial[None])
                    best = self.converge(trials[0]) if errors[0] <= allowed < math.inf else best
        return best

    def _projected(self, starts: Floats) -> tuple[Floats, Floats]:
        starts = starts.copy()
        if self.linear:
            starts[:, self.linear] = 0.0
            starts[:, self.linear] = self._moves(self.residuals(starts, False), self.linear, 0.0)
        return starts, _squares(self.residuals(starts))

    def _moves(self, residuals: Floats, which: Sequence[int], damping: Floats | float) -> Floats:
        """One Gauss-Newton step of those constants, from the last run."""
        slopes, lengths = self._slopes(which, len(residuals))
        gram, diagonal = slopes @ slopes.transpose(0, 2, 1), np.arange(len(which))
        gram[:, diagonal, diagonal] += damping + 1e-13
        return np.asarray(np.linalg.solve(gram, slopes @ residuals[:, :, None])[:, :, 0] / lengths)

    def _slopes(self, which: Sequence[int], count: int) -> tuple[Floats, Floats]:
        """By start, constant and row, at unit length; and their lengths."""
        groups = [self._places[index] for index in which]
        slopes = self._steps.slopes(groups, (count, len(self.target))).transpose(1, 0, 2)
        peaks = np.abs(slopes).max(axis=2, keepdims=True)
        peaks[peaks == 0] = 1.0
        slopes = slopes / peaks * (self._roots / self._roots.max())
        lengths = np.linalg.norm(slopes, axis=2, keepdims=True)
        lengths[lengths == 0] = 1.0
        return slopes / lengths, (lengths * peaks)[:, :, 0] * self._roots.max()


def _squares(residuals: Floats) -> Floats:
    errors = np.einsum("ij,ij->i", residuals, residuals)
    return np.where(np.isfinite(errors), errors, np.inf)
