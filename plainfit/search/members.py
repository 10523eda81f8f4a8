"""The archive's members, as Python sees them."""

import math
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
    values = (slots["value"].view(np.int64) + (1 << 13)) & _STEADY_BITS
    facts = slots[["length", "cost", "error", "size", "kind", "liking"]].tolist()
    members: dict[Forms, Member] = {}
    for ops, numbers, (length, *rest) in zip(slots["op"], values, facts, strict=True):
        forms = forms_of(problem)(ops[:length].tobytes(), numbers[:length].tobytes())
        members.setdefault(forms, Member(forms, *rest))
    return list(members.values())
