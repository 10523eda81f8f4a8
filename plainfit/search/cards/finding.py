"""Choosing a card's conditions by beam search, and giving them whole points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from plainfit.fitting.glm import fit_glm, with_intercept
from plainfit.fitting.reference import Reference
from plainfit.formula import Formula
from plainfit.formula.card import MOST_POINTS, Line, read_card, rounded_risk, totals, write_card
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import chance
from plainfit.formula.tree import size
from plainfit.problem.dataset import REFIT_ROWS, Flags
from plainfit.problem.families import BINOMIAL
from plainfit.problem.problem import Problem
from plainfit.problem.ranking import auc
from plainfit.search.additive.shapes import Shape
from plainfit.search.additive.stepwise import Stepwise
from plainfit.search.candidates import Finisher
from plainfit.search.conditions import conditions
from plainfit.selection.select import Candidate

USUAL_CONDITIONS = 6
SCREENING_CONDITIONS = 10  # To miss few positives, a card must also list the rarer findings.
_BEAM, _TRIED = 4, 4  # choices that are kept, and the additions that are fitted to each
_DIGIT = 0.3  # in log loss, summed over the rows: what one more digit in a cut point must gain
_POINT = 0.05  # and one more point on the card's largest line
_SELECTION_BIAS = 4.0  # in chi-squared: what a condition that was chosen among many gains by chance
_PENALTY = 0.05  # on the square of each condition's log-odds


@dataclass(frozen=True)
class Style:
    """A way to make cards that some people may find easier."""

    most_points: int = MOST_POINTS
    digit_price: float = _DIGIT
    adding_only: bool = False
    without: tuple[str, ...] = ()  # columns


_STYLES = (
    *(Style(most_points=most) for most in (1, 2, 3)),
    Style(digit_price=3.0),
    Style(adding_only=True),
)


def card_candidates(
    problem: Problem,
    reference: Reference,
    finisher: Finisher,
    starts: Sequence[Formula],
    varied: bool,
) -> Iterator[Candidate | None]:
    """The best with each number of conditions, from none up.

    The `varied` have smaller points, rounder cuts or no subtraction, or go without a column.
    """
    finder = _Finder(problem, reference)
    found = list(finder.find(Style()))
    if varied:
        lacking = (Style(without=(name,)) for name in found[-1].variables)
        found = [card for style in (*_STYLES, *lacking) for card in finder.find(style)]
    found += [calibrated(problem, read_card(start.tree) or []) for start in starts]
    return (finisher.of_formula(card, 1 + card.terms / 2) for card in dict.fromkeys(found))


def calibrated(problem: Problem, lines: Sequence[Line]) -> Formula:
    """The card with its table of risks, which lie on one logistic curve.

    Its slope is shrunk by the share of the fit that chance explains (van Houwelingen's factor).
    """
    assert problem.loss.outcome
    tree, rows = write_card(lines), problem.train.sample(REFIT_ROWS)
    sums, goal, weights = (
        problem.predict(tree, rows),
        problem.loss.smoothed(rows).target,
        rows.weights,
    )
    (slope, intercept), loss = _curve(sums, goal, weights)
    gain = 2 * (_curve(0 * sums, goal, weights)[1] - loss)
    slope *= gain / (gain + _SELECTION_BIAS * len(lines) + 1e-9)
    for _ in range(4):
        chances = chance(slope * sums + intercept)
        intercept += np.clip(weights @ (goal - chances) / (weights @ (chances - chances**2)), -1, 1)
    risks = tuple((t, rounded_risk(float(chance(slope * t + intercept)))) for t in totals(lines))
    outcome = replace(problem.loss.outcome, risks=risks)
    return Formula(tree, problem.inputs.seen, outcome=outcome)


def repointed(problem: Problem, lines: Sequence[Line]) -> list[Line]:
    """The same conditions, with the whole points of least log loss that lower no AUC."""
    rows = problem.train.sample(REFIT_ROWS)
    goal, weights = problem.loss.smoothed(rows).target, rows.weights
    met = np.array([problem.predict(condition, rows) for _, condition in lines])

    def judged(points: Floats) -> tuple[float, float]:
        (slope, _), loss = _curve(points @ met, goal, weights)
        return loss + _POINT * np.abs(points).max(), auc(rows, slope * (points @ met))

    best = np.array([points for points, _ in lines], float)
    least, typed_auc = judged(best)
    for points in _roundings(_logistic(met, goal, weights, _PENALTY)[0][:-1], MOST_POINTS):
        if (found := judged(points))[0] < least and found[1] >= typed_auc and points.any():
            best, least = points, found[0]
    return [(int(p), condition) for p, (_, condition) in zip(best, lines, strict=True) if p]


def _roundings(slopes: Floats, most_points: int) -> Iterator[Floats]:
    scaled = np.outer(np.arange(1, most_points + 0.5, 0.2), slopes / (np.abs(slopes).max() or 1))
    for points in np.unique(np.round(scaled), axis=0):
        yield points / (np.gcd.reduce(points.astype(int)) or 1)


def _curve(sums: Floats, goal: Floats, weights: Floats) -> tuple[Floats, float]:
    distinct, places = np.unique(sums, return_inverse=True)
    merged = np.bincount(places, weights).astype(float)
    return _logistic(distinct[None], np.bincount(places, weights * goal) / merged, merged, 1e-6)


def _logistic(terms: Floats, goal: Floats, weights: Floats, ridge: float) -> tuple[Floats, float]:
    return fit_glm(with_intercept(terms), goal, weights, BINOMIAL, ridge)[:2]


class _Choice(NamedTuple):
    cost: float
    chosen: tuple[int, ...]  # places among the conditions
    slopes: Floats  # of each, and then the intercept


class _Finder:
    def __init__(self, problem: Problem, reference: Reference) -> None:
        self._problem, self._settings = problem, problem.settings
        self._goal, self._weights = reference.soft_targets, reference.rows.weights
        self._conditions = found = conditions(problem, reference.data, self._weights, self._goal)
        self._values = np.array([each.values for each in found]).reshape(-1, len(self._goal))
        self._names = np.array([each.name for each in found], object)
        self._digits = np.array([each.digits for each in found])
        # Cards grow from a constant towards the reference model, so log loss is expanded halfway.
        start = BINOMIAL.link(np.array(reference.rows.mean))
        eta = (start + BINOMIAL.link(np.clip(reference.means, 0.01, 0.99))) / 2
        self._response, self._curvature = BINOMIAL.working(self._goal, eta)
        self._stepwises: dict[tuple[float, bool], Stepwise] = {}
        self._fits: dict[tuple[int, ...], tuple[Floats, float]] = {}

    def find(self, style: Style) -> Iterator[Formula]:
        yield calibrated(self._problem, [])
        beam, settings = [self._fit((), style)], self._settings
        usual = style == Style()  # Others only add variety, and a question waits for them.
        most = SCREENING_CONDITIONS if settings.sensitivity else USUAL_CONDITIONS
        most = settings.max_terms or max(most, len(settings.required_variables))
        for _ in range(most if self._conditions else 0):
            longer = [each for choice in beam for each in self._additions(choice, style)]
            if not longer:
                return
            if usual:
                longer += self._swaps(min(longer, key=lambda each: each.cost), style)
            beam = sorted({c.chosen: c for c in longer}.values(), key=lambda c: c.cost)
            # Beside other forms, the cards get a share of the time.
            del beam[_BEAM if usual and not self._problem.forms[1:] else 1 :]
            rounded = [pair for choice in beam for pair in self._whole(choice, style)]
            if rounded:
                yield calibrated(self._problem, min(rounded, key=lambda pair: pair[0])[1])

    def _fit(self, chosen: tuple[int, ...], style: Style) -> _Choice:
        chosen = tuple(sorted(chosen))
        if chosen not in self._fits:
            columns = self._values[list(chosen)]
            self._fits[chosen] = _logistic(columns, self._goal, self._weights, _PENALTY)
        slopes, loss = self._fits[chosen]
        return _Choice(loss + style.digit_price * self._digits[list(chosen)].sum(), chosen, slopes)

    def _offered(self, digit_price: float, adding_only: bool) -> Stepwise:
        """Log loss is about half the squared error of the working response."""
        stepwise, shapes = Stepwise(self._response, self._weights * self._curvature, 2.0), []
        for name, tree, opposite, values, digits in self._conditions:
            way = self._problem.knowledge.directions.get(name, 0) if opposite else int(adding_only)
            shapes += [Shape(tree, (name,), (tree,), values[None], digit_price * digits, sign=way)]
        stepwise.offer(shapes)
        return stepwise

    def _additions(self, choice: _Choice, style: Style, count: int = _TRIED) -> list[_Choice]:
        """The most promising by least squares, each on a different column."""
        if (key := (style.digit_price, style.adding_only)) not in self._stepwises:
            self._stepwises = {key: self._offered(*key)}  # only one, since they are large
        stepwise, allowed, found = (
            self._stepwises[key],
            self._allowed(choice, style),
            list[_Choice](),
        )
        while len(found) < count:
            place, worth = stepwise.best(choice.chosen, allowed)
            if worth == -np.inf:
                break
            if worth + stepwise.shapes[place].price > 1e-6:  # or else the others imply it
                found.append(self._fit((*choice.chosen, place), style))
            allowed &= self._names != self._names[place]
        return found

    def _allowed(self, choice: _Choice, style: Style) -> Flags:
        used, settings = set(self._names[list(choice.chosen)]), self._settings
        wanted = set(settings.required_variables) - used
        if not wanted and len(used) == settings.max_variables:
            wanted = used
        names = self._names.tolist()
        return np.array([n in wanted if wanted else n not in style.without for n in names], bool)

    def _swaps(self, choice: _Choice, style: Style) -> list[_Choice]:
        """Each condition in turn is chosen afresh, now that the others are known."""
        found = []
        for place in choice.chosen * 2:
            if place in choice.chosen:
                rest = self._fit(tuple(other for other in choice.chosen if other != place), style)
                found += self._additions(rest, style, 2)
                choice = min([choice, *found], key=lambda each: each.cost)
        return found

    def _whole(self, choice: _Choice, style: Style) -> Iterator[tuple[float, list[Line]]]:
        """Its slopes rounded under many multipliers, each with its cost."""
        slopes, places = choice.slopes[:-1], list(choice.chosen)
        digits = style.digit_price * self._digits[places].sum()
        for points in _roundings(slopes, style.most_points):
            lines = self._lines(places, points)
            short = lines and size(tree := write_card(lines)) <= (self._settings.max_size or np.inf)
            if short and not self._problem.knowledge.violation(tree):
                loss = _curve(points @ self._values[places], self._goal, self._weights)[1]
                yield loss + digits + _POINT * np.abs(points).max(), lines

    def _lines(self, places: list[int], points: Floats) -> list[Line]:
        """Adding is easier than subtracting, so a condition is turned round where it can be."""
        named = []
        for place, worth in zip(places, points.astype(int).tolist(), strict=True):
            name, tree, opposite, *_ = self._conditions[place]
            if worth:
                named.append(
                    (name, (-worth, opposite) if worth < 0 and opposite else (worth, tree))
                )
        best = {name: max(p for other, (p, _) in named if other == name) for name, _ in named}
        return [line for _, line in sorted(named, key=lambda pair: (-best[pair[0]], pair[0]))]
