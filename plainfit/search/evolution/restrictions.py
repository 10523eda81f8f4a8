"""Short searches that must do without something, so that any taste finds formulas to suit it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from plainfit.formula.operators import Floats
from plainfit.search.evolution.encoding import from_slot
from plainfit.search.evolution.kernel import layout as k
from plainfit.search.evolution.rewriting import rewrites, stand_ins
from plainfit.search.evolution.space import Space
from plainfit.search.evolution.surrogate import LEAN
from plainfit.search.evolution.worker import Worker, hall_of_fame_of

_KNOTS = frozenset({k.MAX, k.MIN, k.GREATER})
_FUNCTIONS = frozenset(k.KIND_CODES) - {k.MUL, k.DIV, k.POWER, k.GREATER}
_GROUPS = (
    _FUNCTIONS,
    _FUNCTIONS | _KNOTS | {k.POWER},
    _FUNCTIONS | _KNOTS | {k.POWER, k.DIV},
    _FUNCTIONS - _KNOTS | {k.DIV},
    _KNOTS,
)
_MOST_COLUMNS = 10  # to go without, one at a time
_MOST_DISLIKES = 3
_DISLIKED = -0.3  # a lean below which a code is worth a search without it
_TUNING_STEPS = 8


class Ban(NamedTuple):
    codes: frozenset[int] = frozenset()
    max_variables: int = k.MAX_NODES
    max_constants: int = k.MAX_NODES


def likely_bans(space: Space, slots: k.Archive) -> list[Ban]:
    """All that somebody may mind in the best of these programs. It depends on no taste."""
    best = [{op for op, _ in from_slot(slot)} for slot in records(slots)]
    uses = Counter(op for program in best for op in sorted(program))
    columns = dict.fromkeys(_whole(space, [op]) for op, _ in uses.most_common() if op >= k.COLUMN)
    operators = [frozenset({op}) for op in k.KIND_CODES if op in uses and op != k.MUL]
    groups = [group for group in _GROUPS if not group.isdisjoint(uses)]
    return [
        *map(Ban, [*groups, *operators, *list(columns)[: _MOST_COLUMNS * (len(columns) > 1)]]),
        *(Ban(max_variables=most) for most in (2, 3, 4) if most < len(columns)),
        *(Ban(max_constants=most) for most in (2, 4)),
    ]


def disliked(space: Space, surrogate: Floats) -> list[Ban]:
    """Without the worst thing, without the worst two, and so on."""
    codes = [op for op in (*k.KIND_CODES, *range(k.COLUMN, len(surrogate))) if op != k.MUL]
    worst = sorted(codes, key=lambda op: (surrogate[op, LEAN], surrogate[op, :LEAN].sum()))
    worst = [op for op in worst[:_MOST_DISLIKES] if surrogate[op, LEAN] < _DISLIKED]
    return [Ban(_whole(space, worst[: count + 1])) for count in range(len(worst))]


def restricted_worker(space: Space, ban: Ban, slots: k.Archive) -> Worker:
    """A worker under that ban, with the programs that keep it, and rewrites of the best others."""
    worker = Worker(space)
    worker.forbid(*ban)
    worker.merge(slots)
    columns = stand_ins(space.data, ban.codes)
    best = map(from_slot, records(slots))
    tried = (new for program in best for new in rewrites(program, ban.codes, columns))
    worker.admit(list(dict.fromkeys(tried)), _TUNING_STEPS)
    return worker


def records(slots: k.Archive) -> k.Archive:
    plain, best = hall_of_fame_of(slots)
    return slots[sorted({*plain, *best})]


def _whole(space: Space, codes: Sequence[int]) -> frozenset[int]:
    """With the other levels of each text column among them."""
    leaves = [leaf.name for leaf in space.leaves]
    names = {leaves[op - k.COLUMN] for op in codes if op >= k.COLUMN}
    return frozenset({*codes, *(op for op, name in enumerate(leaves, k.COLUMN) if name in names)})
