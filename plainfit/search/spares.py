"""Programs kept beside the shelves, which would have room only for the most accurate."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array, vstack

from plainfit.formula.operators import Floats
from plainfit.problem.problem import Problem
from plainfit.search.encoding import Program
from plainfit.search.kernel.layout import SLOT, Archive
from plainfit.search.lane import Lane
from plainfit.search.members import Member, member_of_each
from plainfit.search.surrogate import LEAN

MOST_SPARES = 1200
_AT_ONCE = 128  # programs whose traits are held in full: a wide table has thousands


class Spares:
    """It never changes, so all searches on a problem can share one."""

    def __init__(self, problem: Problem, slots: Archive | None = None) -> None:
        """Of each shape the best is kept, and if those are too many, the last."""
        self._problem = problem
        slots = np.zeros(0, SLOT) if slots is None else slots
        members, best = member_of_each(problem, slots), dict[Program, int]()
        for at, member in enumerate(members):
            if member.cost < members[best.setdefault(member.forms.shape, at)].cost:
                best[member.forms.shape] = at
        kept = list(best.values())[-MOST_SPARES:]
        self.slots, self._members = slots[kept], [members[at] for at in kept]
        self._traits: csr_array | None = None

    @property
    def programs(self) -> list[Program]:
        return [member.forms.program for member in self._members]

    def also(self, slots: Archive) -> "Spares":
        return Spares(self._problem, np.concatenate([self.slots, slots]))

    def members(self, lane: Lane, surrogate: Floats) -> list[Member]:
        """With the likings that the surrogate gives them."""
        if not (len(surrogate) and self._members):
            return self._members
        if self._traits is None:
            starts, programs = range(0, len(self._members), _AT_ONCE), self.programs
            parts = (lane.traits(programs[at : at + _AT_ONCE]) for at in starts)
            self._traits = vstack([csr_array(part.reshape(len(part), -1)) for part in parts])
        likings = (self._traits @ surrogate[:, :LEAN].ravel()).tolist()
        return [Member(*m[:-1], liking) for m, liking in zip(self._members, likings, strict=True)]


def spares_of(problem: Problem, programs: Sequence[Program]) -> Spares:
    """Stored programs, fitted again. Those that no longer suit the problem are left out."""

    def fitted(programs: tuple[Program, ...]) -> Spares:
        return Spares(problem, Lane(problem, problem.data).judge(programs))

    return problem.once(Spares, lambda: lru_cache(8)(fitted))(tuple(programs))
