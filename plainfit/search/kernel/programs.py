"""Building and reading programs in the arena. Nothing is changed in place: each result is new."""

from plainfit.search.kernel.chance import below
from plainfit.search.kernel.jit import kernel
from plainfit.search.kernel.layout import (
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
    Bench,
    Span,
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
def node(bench: Bench, op: int, value: float) -> Span:
    bench.op[bench.top] = op
    bench.value[bench.top] = value
    bench.top += 1
    return bench.top - 1, bench.top


@kernel
def copy(bench: Bench, span: Span) -> Span:
    top = bench.top
    for i in range(span[1] - span[0]):
        bench.op[top + i] = bench.op[span[0] + i]
        bench.value[top + i] = bench.value[span[0] + i]
    bench.top = top + span[1] - span[0]
    return top, bench.top


@kernel
def chain(bench: Bench, first: Span, second: Span) -> Span:
    return copy(bench, first)[0], copy(bench, second)[1]


@kernel
def wrap(bench: Bench, tree: Span, op: int, value: float) -> Span:
    return copy(bench, tree)[0], node(bench, op, value)[1]


@kernel
def join(bench: Bench, left: Span, op: int, right: Span) -> Span:
    return chain(bench, left, right)[0], node(bench, op, 0.0)[1]


@kernel
def with_number(bench: Bench, tree: Span, op: int, number: int, value: float) -> Span:
    """`tree op value`, where `number` is CONST, ONE or one of the draws."""
    return wrap(bench, tree, number, value)[0], node(bench, op, 0.0)[1]


@kernel
def splice(bench: Bench, whole: Span, old: Span, new: Span) -> Span:
    return chain(bench, (whole[0], old[0]), new)[0], copy(bench, (old[1], whole[1]))[1]


@kernel
def without(bench: Bench, whole: Span, part: Span) -> Span:
    return chain(bench, (whole[0], part[0]), (part[1], whole[1]))


@kernel
def subtree(bench: Bench, root: int) -> Span:
    start, needed = root, arity(bench.op[root])
    while needed:
        start -= 1
        needed += arity(bench.op[start]) - 1
    return start, root + 1


@kernel
def random_subtree(bench: Bench, tree: Span) -> Span:
    """Of a tree or a program, and never with the weight that closes a term."""
    root = tree[0] + below(bench, tree[1] - tree[0])
    return subtree(bench, root - 1 if closes_term(bench.op[root]) else root)


@kernel
def is_intercept(bench: Bench, term: Span) -> bool:
    return bool(term[1] - term[0] == 2 and bench.op[term[0]] == ONE)


@kernel
def find_intercept(bench: Bench, program: Span) -> Span:
    """An empty span if there is none."""
    for i in range(program[0], program[1] - 1):
        if bench.op[i] == ONE and closes_term(bench.op[i + 1]):
            return i, i + 2
    return program[1], program[1]


@kernel
def intercept(bench: Bench, value: float) -> Span:
    return node(bench, ONE, 1.0)[0], node(bench, WEIGHT, value)[1]


@kernel
def random_term(bench: Bench, program: Span) -> Span:
    """Any term but the intercept, with its weight. An empty span if there is none."""
    chosen, start, count = (program[1], program[1]), program[0], 0
    for i in range(program[0], program[1]):
        if closes_term(bench.op[i]):
            if not is_intercept(bench, (start, i + 1)):
                count += 1
                if below(bench, count) == 0:
                    chosen = (start, i + 1)
            start = i + 1
    return chosen


@kernel
def scale_is_free(bench: Bench, program: Span, part: Span) -> bool:
    """Whether only products lie between the part and a weight, which then absorbs its scale."""
    above = 0
    for i in range(part[1], program[1]):
        op = bench.op[i]
        if arity(op) <= above:
            above += 1 - arity(op)
        elif op != MUL and op != DIV and op != POWER:
            return bool(op == WEIGHT)
        else:
            above = 0
    return False


@kernel
def tally(bench: Bench, span: Span) -> tuple[int, float, float]:
    """Size, charge and liking. The size counts a sign before every term, the first included."""
    size, charge, liking = 0, 0.0, 0.0
    start = span[0]
    for i in range(span[0], span[1]):
        op = bench.op[i]
        size += bench.size[op]
        # A high power is a steep curve picked from many, and hard on the eye.
        charge += bench.charge[op] * (max(1.0, 2 * bench.value[i] - 5) if op == POWER else 1.0)
        liking += bench.liking[op, EACH]
        if closes_term(op):
            if op == WEIGHT and weight_replaces_one(bench, (start, i)):
                size -= 2
                liking -= bench.liking[WEIGHT, EACH] - bench.liking[UNIT, EACH]
            start = i + 1
    return size, charge, liking


@kernel
def weight_replaces_one(bench: Bench, tree: Span) -> bool:
    """True of 1 and 1/a, which print as w and w/a."""
    if bench.op[tree[0]] != ONE:
        return False
    over = bench.op[tree[1] - 1] == DIV and subtree(bench, tree[1] - 2)[0] == tree[0] + 1
    return bool(over or tree[1] - tree[0] == 1)


@kernel
def fingerprint(bench: Bench, program: Span) -> int:
    """Equal for programs that differ only in their constants or the order of terms and factors."""
    total = depth = 0
    for i in range(program[0], program[1]):
        op = bench.op[i]
        code = 0x2545F4914F6CDD1D * (op + 1 + (int(bench.value[i]) << 12 if op == POWER else 0))
        code ^= code >> 29
        depth -= arity(op)
        if op == MUL or op == DIV:
            code = bench.stack[depth] + (1 if op == MUL else -1) * bench.stack[depth + 1]
        elif arity(op):
            if arity(op) == 2:
                code += bench.stack[depth + 1] * (1 if op == ADD else 3)
            code = (code + bench.stack[depth]) * 0x369DEA0F31A53F85
            code ^= code >> 31
        if closes_term(op):
            total += code
        else:
            bench.stack[depth] = code
            depth += 1
    return total


@kernel
def count_constants(bench: Bench, program: Span) -> int:
    count = 0
    for i in range(program[0], program[1]):
        count += bench.op[i] == CONST
    return count


@kernel
def load(bench: Bench, archive: Archive, index: int) -> Span:
    slot, top = archive[index], bench.top
    for i in range(slot.length):
        bench.op[top + i] = slot.op[i]
        bench.value[top + i] = slot.value[i]
    bench.top = top + slot.length
    return top, bench.top
