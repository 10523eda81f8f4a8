"""Programs kept beside the partitions, which would have room only for the most accurate."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array, vstack

from plainfit.formula.operators import Floats
from plainfit.search.evolution.encoding import Program
from plainfit.search.evolution.kernel.layout import SLOT, Archive
from plainfit.search.evolution.members import Member, member_of_each
from plainfit.search.evolution.surrogate import LEAN
from plainfit.search.evolution.worker import Worker

if TYPE_CHECKING:
    from plainfit.search.evolution.space import Space

MOST_RESERVED = 1200
_AT_ONCE = 128  # programs whose traits are held in full: a wide table has thousands


class Reserve:
    """It never changes, so all searches on a problem can share one."""

    def __init__(self, space: "Space", slots: Archive | None = None) -> None:
        """Of each shape the best is kept, and if those are too many, the last."""
        self._space = space
        slots = np.zeros(0, SLOT) if slots is None else slots
        members, best = member_of_each(space, slots), dict[Program, int]()
        for at, member in enumerate(members):
            if member.cost < members[best.setdefault(member.individual.shape, at)].cost:
                best[member.individual.shape] = at
        kept = list(best.values())[-MOST_RESERVED:]
        self.slots, self._members = slots[kept], [members[at] for at in kept]
        self._traits: csr_array | None = None

    @property
    def programs(self) -> list[Program]:
        return [member.individual.program for member in self._members]

    def also(self, slots: Archive) -> "Reserve":
        return Reserve(self._space, np.concatenate([self.slots, slots]))

    def members(self, worker: Worker, surrogate: Floats) -> list[Member]:
        """With the likings that the surrogate gives them."""
        if not (len(surrogate) and self._members):
            return self._members
        if self._traits is None:
            starts, programs = range(0, len(self._members), _AT_ONCE), self.programs
            parts = (worker.traits(programs[at : at + _AT_ONCE]) for at in starts)
            self._traits = vstack([csr_array(part.reshape(len(part), -1)) for part in parts])
        likings = (self._traits @ surrogate[:, :LEAN].ravel()).tolist()
        return [Member(*m[:-1], liking) for m, liking in zip(self._members, likings, strict=True)]


def reserve_of(space: "Space", programs: tuple[Program, ...]) -> Reserve:
    """Stored programs, fitted again. Those that no longer suit the problem are left out."""

    return Reserve(space, Worker(space).judge(programs))
