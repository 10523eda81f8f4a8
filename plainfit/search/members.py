"""The archive's members, as Python sees them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from plainfit.problem.problem import Problem
from plainfit.search.forms import Forms, forms_of
from plainfit.search.kernel.layout import ERROR_FLOOR, PLAIN_BIT, Archive

# Fitting a program again changes its constants' last bits, which must not make it a new one.
_STEADY_BITS = np.int64(-1 << 14)


class Member(NamedTuple):
    forms: Forms
    cost: float
    error: float
    size: int
    kind: int
    liking: float

    @property
    def plain(self) -> bool:
        """Simplifying and rounding never tangle a plain member, and now and then untangle one."""
        return bool(self.kind & PLAIN_BIT)

    def surcharge(self, problem: Problem) -> float:
        """What the guards and complexity add to the log of its error, on all training rows."""
        share = len(problem.sample) / len(problem.train)
        return share * (self.cost - math.log(self.error + ERROR_FLOOR))


def read_members(problem: Problem, slots: Archive) -> list[Member]:
    """The distinct programs in the slots, in their order."""
    return distinct(member_of_each(problem, slots))


def distinct(members: Iterable[Member]) -> list[Member]:
    firsts: dict[Forms, Member] = {}
    for member in members:
        firsts.setdefault(member.forms, member)
    return list(firsts.values())


def member_of_each(problem: Problem, slots: Archive) -> list[Member]:
    values = (slots["value"].view(np.int64) + (1 << 13)) & _STEADY_BITS
    facts = slots[["length", "cost", "error", "size", "kind", "liking"]].tolist()
    forms = forms_of(problem)
    return [
        Member(forms(ops[:length].tobytes(), numbers[:length].tobytes()), *rest)
        for ops, numbers, (length, *rest) in zip(slots["op"], values, facts, strict=True)
    ]
