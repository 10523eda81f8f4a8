"""The archive's members, as Python sees them."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from plainfit.search.evolution.individuals import Individual
from plainfit.search.evolution.kernel.layout import ERROR_FLOOR, PLAIN_BIT, Archive
from plainfit.selection.select import Candidate

if TYPE_CHECKING:
    from plainfit.search.evolution.space import Space

# Fitting a program again changes its constants' last bits, which must not make it a new one.
_STEADY_BITS = np.int64(-1 << 14)


class Member(NamedTuple):
    individual: Individual
    freedom: float  # the degrees of freedom that the kernel's penalties amount to
    cost: float
    error: float
    size: int
    kind: int
    liking: float

    @property
    def plain(self) -> bool:
        """By the kernel's quicker rule, which lets a term multiply any number of columns."""
        return bool(self.kind & PLAIN_BIT)

    @property
    def drafted(self) -> Candidate:
        return self.individual.drafted(self.freedom)

    @property
    def finished(self) -> Candidate | None:
        return self.individual.finished(self.freedom)


def read_members(space: "Space", slots: Archive) -> list[Member]:
    """The distinct programs in the slots, in their order."""
    return distinct(member_of_each(space, slots))


def distinct(members: Iterable[Member]) -> list[Member]:
    firsts: dict[Individual, Member] = {}
    for member in members:
        firsts.setdefault(member.individual, member)
    return list(firsts.values())


def member_of_each(space: "Space", slots: Archive) -> list[Member]:
    values = (slots["value"].view(np.int64) + (1 << 13)) & _STEADY_BITS
    facts = slots[["length", "cost", "error", "size", "kind", "liking"]].tolist()
    return [
        Member(
            space.individual(ops[:length].tobytes(), numbers[:length].tobytes()),
            max(cost - math.log(error + ERROR_FLOOR), 0.0) * space.observations / 2,
            cost,
            error,
            *rest,
        )
        for ops, numbers, (length, cost, error, *rest) in zip(
            slots["op"], values, facts, strict=True
        )
    ]
