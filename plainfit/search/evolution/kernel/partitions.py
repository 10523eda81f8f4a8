"""The archive's four partitions, and who gets a place in them.

KINDS keeps the best programs of each size, one of each kind, so that a new taste finds something
to build on. PLAIN does the same among plain programs, which tangled ones would crowd out. LIKED
keeps those that no other beats on both cost and the surrogate's liking. RESTART starts again
from nothing whenever it stalls, which is how the search leaves a dead end.
"""

import math

from plainfit.search.evolution.kernel.chance import below
from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.knowledge import suits_units
from plainfit.search.evolution.kernel.layout import (
    COLUMN,
    CONST,
    DIV,
    EXP,
    FORBIDDEN,
    KINDS,
    KINDS_PER_SIZE,
    LACKING,
    LIKED,
    LOG,
    MAX_NODES,
    N_LIKED,
    PER_SIZE,
    PLAIN,
    PLAIN_BIT,
    PLAIN_PER_SIZE,
    POWER,
    RAISE,
    RESTART_PER_SIZE,
    SQRT,
    WEIGHT,
    Archive,
    Span,
    Workspace,
)
from plainfit.search.evolution.kernel.programs import (
    arity,
    closes_term,
    is_number,
    is_sum,
    tally,
    weight_replaces_one,
)
from plainfit.search.evolution.kernel.traits import buries_category, is_plain, overall_liking


@kernel
def cell(workspace: Workspace, partition: int, size: int) -> tuple[int, int]:
    """The range of slots open to a program of this size."""
    if partition == LIKED:
        return 0, N_LIKED
    first = N_LIKED + size * PER_SIZE
    if partition == KINDS:
        return first, first + KINDS_PER_SIZE
    if partition == PLAIN:
        return first + KINDS_PER_SIZE, first + KINDS_PER_SIZE + PLAIN_PER_SIZE
    return first + PER_SIZE - RESTART_PER_SIZE, first + PER_SIZE


@kernel
def describe(workspace: Workspace, program: Span) -> tuple[int, float, float, int]:
    """Size, penalty, liking and kind. The size is FORBIDDEN if the program breaks a limit.

    A kind is a set of operators and a number of variables, with a mark if it is plain.
    """
    size, penalty, liking = tally(workspace, program)
    if not 0 < program[1] - program[0] <= MAX_NODES or size - 1 > workspace.max_size:
        return FORBIDDEN, 0.0, 0.0, 0
    if not suits_units(workspace, program) or buries_category(workspace, program):
        return FORBIDDEN, 0.0, 0.0, 0
    operators = n_variables = n_constants = n_required = 0
    start = program[0]
    for i in range(program[0], program[1]):
        op = workspace.op[i]
        if op >= COLUMN:
            new = True
            for k in range(n_variables):
                new &= workspace.stack[k] != workspace.variable[op]
            if new:
                workspace.stack[n_variables] = workspace.variable[op]
                n_variables += 1
                n_required += workspace.required[op]
        elif is_number(op):
            n_constants += 1
        elif closes_term(op):
            n_constants += op == WEIGHT and not weight_replaces_one(workspace, (start, i))
            if op != WEIGHT and is_number(workspace.op[i - 1]):
                return FORBIDDEN, 0.0, 0.0, 0
            start = i + 1
        elif _is_idle(workspace, i):
            return FORBIDDEN, 0.0, 0.0, 0
        elif not is_sum(op):
            operators |= 1 << op
    lacking = workspace.n_required - n_required
    if n_variables + lacking > workspace.max_variables or n_constants > workspace.max_constants:
        return FORBIDDEN, 0.0, 0.0, 0
    if workspace.steered:
        liking += overall_liking(workspace, program)
    kind = operators | n_variables << COLUMN | PLAIN_BIT * is_plain(workspace, program)
    return size - 1, penalty + LACKING * lacking, liking, kind


@kernel
def suits(partition: int, kind: int) -> bool:
    return partition != PLAIN or kind & PLAIN_BIT != 0


@kernel
def _is_idle(workspace: Workspace, at: int) -> bool:
    """Whether the call would fold away, or is a roundabout way to write something plainer."""
    op, last = workspace.op[at], workspace.op[at - 1]
    if op == RAISE:
        base = workspace.op[at - 2]
        merges = base == POWER or base == SQRT or base == EXP or base == RAISE
        return bool(last != CONST or is_number(base) or merges)
    if last == RAISE and (op == DIV or op == POWER or op == SQRT or op == LOG):
        return True
    if arity(op) == 1:
        if is_number(last) or workspace.two_valued[last]:
            return True
        if op == SQRT and last == POWER:
            return bool(workspace.value[at - 1] % 2 == 0)
        if op == EXP:
            return bool(last == LOG)
        undoes = op == POWER or op == SQRT or op == LOG
        return bool(undoes and (last == POWER or last == EXP or SQRT == last != op))
    return bool(is_number(last) and is_number(workspace.op[at - 2]))


@kernel
def find_place(
    workspace: Workspace,
    archive: Archive,
    partition: int,
    cost: float,
    size: int,
    liking: float,
    kind: int,
) -> int:
    """The slot that such a program would take in the partition, or -1."""
    first, end = cell(workspace, partition, size)
    if partition == LIKED:
        return _find_liked_place(archive, cost, liking) if workspace.steered else -1
    if not suits(partition, kind):
        return -1
    worst = first
    for index in range(first, end):
        slot = archive[index]
        if slot.cost < math.inf and slot.kind | PLAIN_BIT == kind | PLAIN_BIT:
            worst = index
            break
        if slot.cost > archive[worst].cost:
            worst = index
    return worst if cost < archive[worst].cost - 1e-7 else -1


@kernel
def _find_liked_place(archive: Archive, cost: float, liking: float) -> int:
    place = -1
    for index in range(N_LIKED):
        slot = archive[index]
        if slot.cost <= cost + 1e-7 and slot.liking >= liking - 1e-9:
            return -1
        if slot.cost == math.inf or (slot.cost >= cost and slot.liking <= liking):
            place = index
    if place >= 0:
        return place
    # Full: the member that adds least to its more readable neighbour goes, if this adds more.
    least = _step_down(archive, cost, liking)
    for index in range(N_LIKED):
        step = _step_down(archive, archive[index].cost, archive[index].liking)
        if step < least:
            least, place = step, index
    return place


@kernel
def _step_down(archive: Archive, cost: float, liking: float) -> float:
    neighbour = math.inf
    for index in range(N_LIKED):
        if archive[index].liking > liking:
            neighbour = min(neighbour, archive[index].cost)
    return neighbour - cost


@kernel
def insert(
    workspace: Workspace, archive: Archive, partition: int, program: Span, cost: float, error: float
) -> None:
    """Keep the program in the partition, if it earns a place."""
    size, _, liking, kind = describe(workspace, program)
    index = (
        -1
        if size == FORBIDDEN
        else find_place(workspace, archive, partition, cost, size, liking, kind)
    )
    if index < 0:
        return
    if partition == LIKED:
        for other in range(N_LIKED):
            if archive[other].cost >= cost and archive[other].liking <= liking:
                archive[other].cost = math.inf
    slot = archive[index]
    slot.cost, slot.error, slot.liking, slot.size, slot.kind = cost, error, liking, size, kind
    slot.length = program[1] - program[0]
    for i in range(slot.length):
        slot.op[i] = workspace.op[program[0] + i]
        slot.value[i] = workspace.value[program[0] + i]


@kernel
def aim_at(workspace: Workspace, archive: Archive, partition: int) -> None:
    """Note the costs that this step's candidates have to beat."""
    workspace.partition = partition
    best = 0.1 + LACKING * workspace.n_required
    for size in range(workspace.max_size + 1):
        first, end = cell(workspace, KINDS if partition == LIKED else partition, size)
        for index in range(first, end):
            best = min(best, archive[index].cost)
        workspace.bar[size] = best
    for index in range(N_LIKED if partition == LIKED else 0):
        workspace.liked[index, 0], workspace.liked[index, 1] = (
            archive[index].cost,
            archive[index].liking,
        )


@kernel
def bar(workspace: Workspace, size: int, liking: float) -> float:
    """The least cost, in the partition aimed at, among programs that are at least as readable."""
    if workspace.partition != LIKED:
        return float(workspace.bar[size])
    best = workspace.bar[0]
    for index in range(N_LIKED):
        if workspace.liked[index, 1] >= liking:
            best = min(best, workspace.liked[index, 0])
    return float(best)


@kernel
def pick(workspace: Workspace, archive: Archive, partition: int) -> int:
    """A member of the partition, of any size, leaning to low cost. -1 if none turns up."""
    for _ in range(50):
        size = 1 + below(workspace, workspace.max_size)
        first, end = cell(workspace, partition, size)
        best = first + below(workspace, end - first)
        for _ in range(0 if partition == LIKED else 3 * (end - first) // 10):
            rival = first + below(workspace, end - first)
            if archive[rival].cost < archive[best].cost:
                best = rival
        if archive[best].cost < math.inf:
            return best
    return -1
