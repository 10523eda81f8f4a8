"""Rows that meet a goal with few and small changes, by a beam search on the real model."""

from dataclasses import dataclass

import numpy as np

from plainfit.explain.models.predictor import Flags
from plainfit.explain.models.view import CELLS_AT_ONCE, Goal, View, one_changed
from plainfit.explain.moves import Moves, thinned
from plainfit.explain.parts import Change, subject_of
from plainfit.formula.operators import Floats
from plainfit.report.sentences import figure, listed

_ROWS_A_ROUND = 3000
_MOST_MOVES = 300  # the strongest of the single changes are combined
_MOST_ROUNDS = 10
_NEAREST = 500  # background rows to borrow from, where no single change helps
_FINER = 32  # values to try between a change and the row's own
_MOST_TO_LESSEN = 20  # changes in one row; more than that are only undone, in bulk


@dataclass(frozen=True)
class _Found:
    """A row that meets the goal, as its changes, which take little room in a wide table."""

    places: tuple[int, ...]
    values: Floats
    cost: float
    margin: float


def find_counterfactuals(view: View, goal: Goal, moves: Moves, count: int) -> Floats:
    """Up to `count` rows of features' values, as columns, with the least change first.

    Each changes other features than the rest. Derived columns are recomputed.
    """
    return moves.completed(_Search(view, goal, moves, count).run())


def describe_changes(view: View, moves: Moves, rows: Floats, digits: int) -> tuple[Change, ...]:
    if not rows.size:
        return ()
    outputs, changes = view.outputs(rows), []
    subject = subject_of(view.scale, view.names[view.column], view.label)
    decisions = view.decisions(rows, outputs).tolist()
    for row, output, decision in zip(rows.T, outputs[:, view.column], decisions, strict=True):
        changed = moves.changed(row[:, None])[:, 0]
        moved, derived = (
            [(view.near.features[at], row[at]) for at in np.flatnonzero(changed & which)]
            for which in (~moves.derived, moves.derived)
        )
        sentence = "If " + listed(
            [f"{f.name} were {f.phrase(new)} instead of {f.phrase(f.own)}" for f, new in moved]
        )
        if derived:
            sentence += f" (which makes {listed([f'{f.name} {f.phrase(v)}' for f, v in derived])})"
        sentence += f", {subject} would be {figure(output, digits)}"
        if view.classes and decision != view.decision:
            sentence += f", and the model would choose {view.classes[decision]!r}"
        values, recomputed = ({f.name: f.exact(v) for f, v in part} for part in (moved, derived))
        changes.append(Change(values, float(output), f"{sentence}.", recomputed))
    return tuple(changes)


class _Search:
    """Its rows leave derived columns as they were. They are recomputed only to ask the model."""

    def __init__(self, view: View, goal: Goal, moves: Moves, count: int) -> None:
        self._view, self._goal, self._moves, self._count = view, goal, moves, count
        self._found: dict[tuple[int, ...], _Found] = {}  # the cheapest for each set of features

    def run(self) -> Floats:
        self._climb()
        if len(self._distinct(self._count)) < self._count:
            self._borrow()
        # Rough steps may misjudge which are smallest, so more are made smaller than are needed.
        self._shrink(list(map(self._pruned, self._distinct(2 * self._count))))
        rows = list(map(self._row, self._distinct(self._count)))
        return np.array(rows).reshape(-1, len(self._moves.own)).T

    def _row(self, found: _Found) -> Floats:
        row = self._moves.own.copy()
        row[list(found.places)] = found.values
        return row

    def _try(self, rows: Floats) -> tuple[Floats, Flags]:
        """Their margins, and whether they meet the goal. Those that do are kept."""
        moves, view = self._moves, self._view
        margins, met = np.full(rows.shape[1], -np.inf), np.zeros(rows.shape[1], bool)
        whole = moves.completed(rows)
        if (possible := moves.possible(whole)).any():
            outputs = view.outputs(whole := whole[:, possible])
            margins[possible] = self._goal.margin(outputs)
            met[possible] = view.meets(self._goal, whole, outputs)
        good = rows[:, met]
        for row, changed, cost, margin in zip(
            good.T, moves.changed(good).T, moves.cost(good).tolist(), margins[met], strict=True
        ):
            places = tuple(np.flatnonzero(changed).tolist())
            rival = self._found.get(places)
            if places and (rival is None or (cost, -margin) < (rival.cost, -rival.margin)):
                self._found[places] = _Found(places, row[changed], cost, margin)
        return margins, met

    def _try_each(self, row: Floats, places: np.ndarray, values: Floats) -> tuple[Floats, Flags]:
        margins, met = zip(*map(self._try, one_changed(row, places, values)), strict=True)
        return np.concatenate(margins), np.concatenate(met)

    def _climb(self) -> None:
        """Each round adds one change to the most promising rows that fall short."""
        moves, (places, values) = self._moves, self._moves.first()
        if not len(places):
            return
        start = float(self._goal.margin(self._view.first)[0])
        margins, met = self._try_each(moves.own, places, values)
        kept = np.argsort(np.where(met, np.inf, -margins), kind="stable")[:_MOST_MOVES]
        places, values, margins, met = places[kept], values[kept], margins[kept], met[kept]
        rows = np.hstack(list(one_changed(moves.own, places, values)))
        width = min(_ROWS_A_ROUND, CELLS_AT_ONCE // len(moves.own)) // len(places)
        for done in range(_MOST_ROUNDS):
            found = self._distinct(self._count)
            # One more change must cost less than the dearest so far, and is tried only once.
            if len(found) == self._count and (done or found[-1].cost <= 3):
                return
            hopeful, changed = ~met & np.isfinite(margins), moves.changed(rows)
            for each in found:
                hopeful &= ~changed[list(each.places)].all(axis=0)
            if not hopeful.any():
                return
            beam = self._best(rows[:, hopeful], margins[hopeful] - start, width)
            parent, move = np.nonzero(~moves.changed(beam)[places].T)
            rows = beam[:, parent]
            rows[places[move], np.arange(len(move))] = values[move]
            margins, met = self._try(rows)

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
        meeting = np.flatnonzero(self._view.usually_meets(self._goal))[: 4 * _NEAREST]
        rows = self._moves.towards(self._view.near.background[:, meeting])
        self._try(rows[:, np.argsort(self._moves.cost(rows), kind="stable")[:_NEAREST]])

    def _pruned(self, found: _Found) -> Floats:
        """Of very many changes, undoes as many as it can, beginning with those that help least."""
        row, own = self._row(found), self._moves.own
        while len(places := np.flatnonzero(self._moves.changed(row[:, None]))) > _MOST_TO_LESSEN:
            places = places[np.argsort(-self._try_each(row, places, own[places])[0])]
            trials = np.repeat(row[:, None], _FINER, axis=1)
            for at, count in enumerate(np.linspace(1, len(places) - 1, _FINER).astype(int)):
                trials[places[:count], at] = own[places[:count]]
            if not (met := self._try(trials)[1]).any():
                break
            row = trials[:, met][:, -1]
        return row

    def _shrink(self, rows: list[Floats]) -> None:
        """Undoes or lessens one change at a time, for as long as the goal is still met."""
        cost = self._moves.cost
        rows = [row for row in rows if self._moves.changed(row[:, None]).sum() <= _MOST_TO_LESSEN]
        while rows:
            trials = list(map(self._lesser, rows))
            ends = np.cumsum([trial.shape[1] for trial in trials])[:-1]
            together = np.hstack(trials)
            costs = np.where(self._try(together)[1], cost(together), np.inf)
            rows = [
                trial[:, each.argmin()].copy()
                for row, trial, each in zip(rows, trials, np.split(costs, ends), strict=True)
                if each.min(initial=np.inf) < cost(row[:, None])[0]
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

    def _distinct(self, most: int) -> list[_Found]:
        """The cheapest, of which none changes all the features that another does."""
        kept: dict[frozenset[int], _Found] = {}
        for found in sorted(self._found.values(), key=lambda each: (each.cost, -each.margin)):
            places = frozenset(found.places)
            if not any(other <= places for other in kept):
                kept = {other: row for other, row in kept.items() if not places < other}
                kept[places] = found
                if len(kept) == most:
                    break
        return list(kept.values())
