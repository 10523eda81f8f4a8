"""Rows that meet a goal with few and small changes, by a beam search on the real model."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from plainfit.explain.models.view import Goal, View
from plainfit.explain.moves import Moves, thinned
from plainfit.explain.parts import Change, subject_of
from plainfit.explain.sampling.neighbourhood import differs
from plainfit.formula.operators import Floats
from plainfit.report.sentences import figure, listed

_ROWS_A_ROUND = 3000
_MOST_MOVES = 300  # the strongest of the single changes are combined
_MOST_ROUNDS = 10
_NEAREST = 500  # background rows to borrow from, where no single change helps
_FINER = 32  # values to try between a change and the row's own


@dataclass(frozen=True)
class _Met:
    values: Floats
    cost: float
    margin: float


def find_counterfactuals(view: View, goal: Goal, moves: Moves, count: int) -> Floats:
    """Up to `count` rows of features' values, as columns, with the least change first."""
    return _Search(view, goal, moves, count).run()


def describe_changes(view: View, rows: Floats, digits: int) -> tuple[Change, ...]:
    if not rows.size:
        return ()
    near, outputs, changes = view.near, view.outputs(rows), []
    subject = subject_of(view.scale, view.names[view.column], view.label)
    chosen, before = view.decide(outputs).tolist(), view.decide(view.first[:1])[0]
    for row, output, choice in zip(rows.T, outputs[:, view.column].tolist(), chosen, strict=True):
        moved = [(near.features[at], row[at]) for at in np.flatnonzero(differs(row, near.own))]
        values = {feature.name: feature.text(new) for feature, new in moved}
        clauses = [
            f"{f.name} were {f.phrase(new)} instead of {f.phrase(f.own)}" for f, new in moved
        ]
        sentence = f"If {listed(clauses)}, {subject} would be {figure(output, digits)}"
        if view.classes and choice != before:
            sentence += f", and the model would choose {view.classes[choice]!r}"
        changes.append(Change(values, output, f"{sentence}."))
    return tuple(changes)


class _Search:
    def __init__(self, view: View, goal: Goal, moves: Moves, count: int) -> None:
        self._view, self._goal, self._moves, self._count = view, goal, moves, count
        self._met: list[_Met] = []

    def run(self) -> Floats:
        self._climb()
        if len(self._distinct(self._count)) < self._count:
            self._borrow()
        # Rough steps may misjudge which are smallest, so more are made smaller than are needed.
        self._shrink(self._distinct(2 * self._count))
        chosen = self._distinct(self._count)
        # If there are no other ways, then the same ways with more to spare.
        for other in self._met:
            alike = [met for met in chosen if self._way(met) == self._way(other)]
            if len(chosen) < self._count and alike and other.margin > alike[-1].margin:
                chosen.append(other)
        return np.array([met.values for met in chosen]).reshape(-1, len(self._moves.own)).T

    def _try(self, rows: Floats) -> Floats:
        """Their margins. Those that meet the goal are kept."""
        if not rows.size:
            return np.zeros(0)
        asked = rows.copy()
        margins = self._goal.margin(self._view.outputs(rows))
        # Keeping two columns apart must not change one that has to stay.
        for place in np.flatnonzero((rows == 0).any(axis=1)).tolist():
            if 0 not in self._moves.allowed[place]:
                margins[(rows[place] == 0) & (asked[place] == 1)] = -np.inf
        good = rows[:, margins > 0]
        self._met += map(_Met, good.T, self._moves.cost(good).tolist(), margins[margins > 0])
        return margins

    def _climb(self) -> None:
        """Each round adds one change to the most promising rows that fall short."""
        moves, (places, values) = self._moves, self._moves.first()
        start = float(self._goal.margin(self._view.first[:1])[0])
        beam = moves.own[:, None]
        for done in range(_MOST_ROUNDS):
            parent, move = np.nonzero(~moves.changed(beam)[places].T)
            rows = beam[:, parent]
            rows[places[move], np.arange(len(move))] = values[move]
            margins = self._try(rows)
            found = self._distinct(self._count)
            # One more change must cost less than the dearest so far, and is tried only once.
            if len(found) == self._count and (done or found[-1].cost <= 3):
                return
            if not done:
                kept = np.argsort(-margins, kind="stable")[:_MOST_MOVES]
                places, values = places[kept], values[kept]
            hopeful = (margins <= 0) & np.isfinite(margins)
            for met in found:
                hopeful &= ~moves.changed(rows)[moves.changed(met.values[:, None])[:, 0]].all(
                    axis=0
                )
            if not hopeful.any():
                return
            beam = self._best(
                rows[:, hopeful], margins[hopeful] - start, _ROWS_A_ROUND // len(places)
            )

    def _best(self, rows: Floats, gains: Floats, most: int) -> Floats:
        """Those that gain most, and that gain most for their cost: one of each for any features."""
        changed, kept = self._moves.changed(rows), list[int]()
        for merit in (gains, gains / self._moves.cost(rows)):
            firsts: dict[bytes, int] = {}
            for at in np.argsort(-merit, kind="stable").tolist():
                firsts.setdefault(changed[:, at].tobytes(), at)
                if len(firsts) >= most // 2:
                    break
            kept += firsts.values()
        return rows[:, sorted(set(kept))]

    def _borrow(self) -> None:
        """From the nearest background rows that meet the goal, as far as `vary` allows."""
        meeting = self._goal.margin(self._view.usual) > 0
        rows = self._moves.towards(self._view.near.background[:, meeting])
        self._try(rows[:, np.argsort(self._moves.cost(rows), kind="stable")[:_NEAREST]])

    def _shrink(self, active: list[_Met]) -> None:
        """Undoes or lessens one change at a time, for as long as the goal is still met."""
        rows = [met.values for met in active]
        while rows:
            trials = list(map(self._lesser, rows))
            ends = np.cumsum([trial.shape[1] for trial in trials])[:-1]
            together = np.hstack(trials)
            costs = np.where(self._try(together) > 0, self._moves.cost(together), np.inf)
            rows = [
                trial[:, cost.argmin()]
                for row, trial, cost in zip(
                    rows, np.split(together, ends, axis=1), np.split(costs, ends), strict=True
                )
                if cost.min(initial=np.inf) < self._moves.cost(row[:, None])[0]
            ]

    def _lesser(self, row: Floats) -> Floats:
        moves, trials = self._moves, [np.zeros((len(row), 0))]
        for place in np.flatnonzero(moves.changed(row[:, None])).tolist():
            own, allowed = moves.own[place], moves.allowed[place]
            between = moves.numeric[place] & ((allowed - own) * (row[place] - allowed) > 0)
            values = np.append(thinned(allowed[between], _FINER), own)
            trials.append(np.repeat(row[:, None], len(values), axis=1))
            trials[-1][place] = values
        return np.hstack(trials)

    def _distinct(self, most: int) -> list[_Met]:
        """The cheapest, of which none makes all the changes of another."""
        self._met.sort(key=lambda met: (met.cost, -met.margin))
        kept: dict[frozenset[Hashable], _Met] = {}
        for met in self._met:
            way = self._way(met)
            if not any(other <= way for other in kept):
                kept = {other: row for other, row in kept.items() if not way < other} | {way: met}
                if len(kept) == most:
                    break
        return list(kept.values())

    def _way(self, met: _Met) -> frozenset[Hashable]:
        """Each changed feature, with its direction or its new level."""
        moves, values = self._moves, met.values
        return frozenset(
            (at, values[at] > moves.own[at] if moves.numeric[at] else values[at])
            for at in np.flatnonzero(moves.changed(values[:, None])).tolist()
        )
