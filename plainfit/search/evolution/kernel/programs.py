"""Building and reading programs in the arena. Nothing is changed in place: each result is new."""

from plainfit.search.evolution.kernel.chance import below
from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.layout import (
    ADD,
    ARITY,
    CONST,
    DIV,
    DRAW,
    DRAW_INVERSE,
    DRAW_RATIO,
    EACH,
    GREATER,
    MAX,
    MIN,
    MUL,
    ONE,
    POWER,
    SUB,
    UNIT,
    WEIGHT,
    Archive,
    Span,
    Workspace,
)


@kernel
def arity(op: int) -> int:
    return int(ARITY[op])


@kernel
def is_number(op: int) -> bool:
    return op == CONST or op == ONE


@kernel
def is_draw(op: int) -> bool:
    return op == DRAW or op == DRAW_INVERSE or op == DRAW_RATIO


@kernel
def is_sum(op: int) -> bool:
    return op == ADD or op == SUB


@kernel
def is_arithmetic(op: int) -> bool:
    return is_sum(op) or op == MUL or op == DIV


@kernel
def compares(op: int) -> bool:
    return op == MAX or op == MIN or op == GREATER


@kernel
def closes_term(op: int) -> bool:
    return op == WEIGHT or op == UNIT


@kernel
def node(workspace: Workspace, op: int, value: float) -> Span:
    workspace.op[workspace.top] = op
    workspace.value[workspace.top] = value
    workspace.top += 1
    return workspace.top - 1, workspace.top


@kernel
def copy(workspace: Workspace, span: Span) -> Span:
    top = workspace.top
    for i in range(span[1] - span[0]):
        workspace.op[top + i] = workspace.op[span[0] + i]
        workspace.value[top + i] = workspace.value[span[0] + i]
    workspace.top = top + span[1] - span[0]
    return top, workspace.top


@kernel
def chain(workspace: Workspace, first: Span, second: Span) -> Span:
    return copy(workspace, first)[0], copy(workspace, second)[1]


@kernel
def wrap(workspace: Workspace, tree: Span, op: int, value: float) -> Span:
    return copy(workspace, tree)[0], node(workspace, op, value)[1]


@kernel
def join(workspace: Workspace, left: Span, op: int, right: Span) -> Span:
    return chain(workspace, left, right)[0], node(workspace, op, 0.0)[1]


@kernel
def with_number(workspace: Workspace, tree: Span, op: int, number: int, value: float) -> Span:
    """`tree op value`, where `number` is CONST, ONE or one of the draws."""
    return wrap(workspace, tree, number, value)[0], node(workspace, op, 0.0)[1]


@kernel
def splice(workspace: Workspace, whole: Span, old: Span, new: Span) -> Span:
    return chain(workspace, (whole[0], old[0]), new)[0], copy(workspace, (old[1], whole[1]))[1]


@kernel
def without(workspace: Workspace, whole: Span, part: Span) -> Span:
    return chain(workspace, (whole[0], part[0]), (part[1], whole[1]))


@kernel
def subtree(workspace: Workspace, root: int) -> Span:
    start, needed = root, arity(workspace.op[root])
    while needed:
        start -= 1
        needed += arity(workspace.op[start]) - 1
    return start, root + 1


@kernel
def random_subtree(workspace: Workspace, tree: Span) -> Span:
    """Of a tree or a program, and never with the weight that closes a term."""
    root = tree[0] + below(workspace, tree[1] - tree[0])
    return subtree(workspace, root - 1 if closes_term(workspace.op[root]) else root)


@kernel
def is_intercept(workspace: Workspace, term: Span) -> bool:
    return bool(term[1] - term[0] == 2 and workspace.op[term[0]] == ONE)


@kernel
def find_intercept(workspace: Workspace, program: Span) -> Span:
    """An empty span if there is none."""
    for i in range(program[0], program[1] - 1):
        if workspace.op[i] == ONE and closes_term(workspace.op[i + 1]):
            return i, i + 2
    return program[1], program[1]


@kernel
def intercept(workspace: Workspace, value: float) -> Span:
    return node(workspace, ONE, 1.0)[0], node(workspace, WEIGHT, value)[1]


@kernel
def random_term(workspace: Workspace, program: Span) -> Span:
    """Any term but the intercept, with its weight. An empty span if there is none."""
    chosen, start, count = (program[1], program[1]), program[0], 0
    for i in range(program[0], program[1]):
        if closes_term(workspace.op[i]):
            if not is_intercept(workspace, (start, i + 1)):
                count += 1
                if below(workspace, count) == 0:
                    chosen = (start, i + 1)
            start = i + 1
    return chosen


@kernel
def scale_is_free(workspace: Workspace, program: Span, part: Span) -> bool:
    """Whether only products lie between the part and a weight, which then absorbs its scale."""
    above = 0
    for i in range(part[1], program[1]):
        op = workspace.op[i]
        if arity(op) <= above:
            above += 1 - arity(op)
        elif op != MUL and op != DIV and op != POWER:
            return bool(op == WEIGHT)
        else:
            above = 0
    return False


@kernel
def tally(workspace: Workspace, span: Span) -> tuple[int, float, float]:
    """Size, penalty and liking. The size counts a sign before every term, the first included."""
    size, penalty, liking = 0, 0.0, 0.0
    start = span[0]
    for i in range(span[0], span[1]):
        op = workspace.op[i]
        size += workspace.size[op]
        # A high power is a steep curve picked from many, and hard on the eye.
        penalty += workspace.penalty[op] * (
            max(1.0, 2 * workspace.value[i] - 5) if op == POWER else 1.0
        )
        liking += workspace.liking[op, EACH]
        if closes_term(op):
            if op == WEIGHT and weight_replaces_one(workspace, (start, i)):
                size -= 2
                liking -= workspace.liking[WEIGHT, EACH] - workspace.liking[UNIT, EACH]
            start = i + 1
    return size, penalty, liking


@kernel
def weight_replaces_one(workspace: Workspace, tree: Span) -> bool:
    """True of 1 and 1/a, which print as w and w/a."""
    if workspace.op[tree[0]] != ONE:
        return False
    over = workspace.op[tree[1] - 1] == DIV and subtree(workspace, tree[1] - 2)[0] == tree[0] + 1
    return bool(over or tree[1] - tree[0] == 1)


@kernel
def fingerprint(workspace: Workspace, program: Span) -> int:
    """Equal for programs that differ only in their constants or the order of terms and factors."""
    total = depth = 0
    for i in range(program[0], program[1]):
        op = workspace.op[i]
        code = 0x2545F4914F6CDD1D * (op + 1 + (int(workspace.value[i]) << 12 if op == POWER else 0))
        code ^= code >> 29
        depth -= arity(op)
        if op == MUL or op == DIV:
            code = workspace.stack[depth] + (1 if op == MUL else -1) * workspace.stack[depth + 1]
        elif arity(op):
            if arity(op) == 2:
                code += workspace.stack[depth + 1] * (1 if op == ADD else 3)
            code = (code + workspace.stack[depth]) * 0x369DEA0F31A53F85
            code ^= code >> 31
        if closes_term(op):
            total += code
        else:
            workspace.stack[depth] = code
            depth += 1
    return total


@kernel
def count_constants(workspace: Workspace, program: Span) -> int:
    count = 0
    for i in range(program[0], program[1]):
        count += workspace.op[i] == CONST
    return count


@kernel
def load(workspace: Workspace, archive: Archive, index: int) -> Span:
    slot, top = archive[index], workspace.top
    for i in range(slot.length):
        workspace.op[top + i] = slot.op[i]
        workspace.value[top + i] = slot.value[i]
    workspace.top = top + slot.length
    return top, workspace.top
