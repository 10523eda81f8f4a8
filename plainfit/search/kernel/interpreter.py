"""A program's values on every row of the sample, and its derivatives in reverse mode."""

import math

from plainfit.search.kernel import vectors
from plainfit.search.kernel.chance import below
from plainfit.search.kernel.jit import kernel
from plainfit.search.kernel.layout import (
    ABS,
    ADD,
    COLUMN,
    CONST,
    COS,
    DATA,
    DIV,
    DRAW,
    DRAW_INVERSE,
    EXP,
    GREATER,
    LOG,
    MAX,
    MAX_NODES,
    MIN,
    MUL,
    PIECE,
    POWER,
    ROOTS,
    SIN,
    SLOPES,
    SQRT,
    SUB,
    TANH,
    VALUES,
    Bench,
    Pool,
    Span,
)
from plainfit.search.kernel.programs import arity, closes_term


@kernel
def forward(bench: Bench, pool: Pool, span: Span, piece: bool, again: bool) -> int:
    """Give each node a row of values, and return the last node's.

    A `piece` uses rows of its own, so that it leaves a program's values in place.
    `again` recomputes only what depends on a constant.
    """
    shift, first = (MAX_NODES, PIECE) if piece else (0, VALUES)
    depth = 0
    for i in range(span[1] - span[0]):
        at, here = span[0] + i, shift + i
        if DRAW <= bench.op[at] < COLUMN:
            _resolve(bench, pool, at, depth)
        op, out = bench.op[at], first + i
        depth -= arity(op)
        if arity(op) == 0:
            bench.tunable[here] = op == CONST
            if op >= COLUMN:
                out = DATA + op - COLUMN
            elif op == CONST or not again:
                vectors.fill(pool, out, bench.value[at])
        else:
            left = bench.left[here] = bench.stack[depth]
            bench.tunable[here] = bench.tunable[left] | bench.tunable[here - 1]
            if closes_term(op):
                bench.row[here] = bench.row[left]
                continue
            if bench.tunable[here] or not again:
                _apply(pool, op, out, bench.row[left], bench.row[here - 1], bench.value[at])
                bench.work += pool.shape[1] * (4 if op > POWER else 1)
        bench.row[here] = out
        bench.stack[depth] = here
        depth += 1
    return int(bench.row[shift + span[1] - span[0] - 1]) if span[1] > span[0] else first


@kernel
def _resolve(bench: Bench, pool: Pool, at: int, depth: int) -> None:
    op, last = bench.op[at], bench.row[bench.stack[depth - 1]]
    j = below(bench, pool.shape[1])
    if op == DRAW:
        scale = pool[last, j]
    else:
        k = below(bench, pool.shape[1])
        scale = 2 / (abs(pool[last, j]) + abs(pool[last, k]))
        if op != DRAW_INVERSE:
            before = bench.row[bench.stack[depth - 2]]
            scale *= (abs(pool[before, j]) + abs(pool[before, k])) / 2
    bench.op[at] = CONST
    bench.value[at] *= scale if math.isfinite(scale) else 1.0


@kernel
def _apply(pool: Pool, op: int, out: int, a: int, b: int, exponent: float) -> None:
    n = pool.shape[1]
    if op == MUL:
        vectors.multiply(pool, out, a, b)
    elif op == ADD or op == SUB:
        sign = 1.0 if op == ADD else -1.0
        for j in range(n):
            pool[out, j] = pool[a, j] + sign * pool[b, j]
    elif op == DIV:
        for j in range(n):
            pool[out, j] = pool[a, j] / pool[b, j]
    elif op == MAX:
        for j in range(n):
            pool[out, j] = pool[b, j] if pool[b, j] > pool[a, j] else pool[a, j]
    elif op == MIN:
        for j in range(n):
            pool[out, j] = pool[b, j] if pool[b, j] < pool[a, j] else pool[a, j]
    elif op == GREATER:
        for j in range(n):
            pool[out, j] = 1.0 if pool[a, j] > pool[b, j] else 0.0
    elif op == POWER:
        vectors.multiply(pool, out, a, a)
        for _ in range(int(exponent) - 2):
            for j in range(n):
                pool[out, j] *= pool[a, j]
    elif op == SQRT:
        for j in range(n):
            pool[out, j] = math.sqrt(pool[a, j])
    elif op == LOG:
        for j in range(n):
            pool[out, j] = vectors.log(pool[a, j])
    elif op == EXP:
        for j in range(n):
            pool[out, j] = vectors.exp(pool[a, j])
    elif op == ABS:
        for j in range(n):
            pool[out, j] = abs(pool[a, j])
    elif op == TANH:
        for j in range(n):
            pool[out, j] = vectors.tanh(pool[a, j])
    else:
        phase = 0.0 if op == SIN else math.pi / 2
        for j in range(n):
            pool[out, j] = vectors.sin(pool[a, j] + phase)


@kernel
def backward(bench: Bench, pool: Pool, program: Span, everywhere: bool) -> None:
    """After `forward`: row SLOPES + i becomes the weighted derivative of the whole by node i.

    Only on the way to constants, unless `everywhere`.
    """
    for i in range(program[1] - program[0] - 1, -1, -1):
        op, value = bench.op[program[0] + i], bench.value[program[0] + i]
        if arity(op) == 0 or not (everywhere or bench.tunable[i]):
            continue
        left = bench.left[i]
        bench.work += 2 * pool.shape[1]
        if closes_term(op):
            vectors.scaled(pool, SLOPES + left, ROOTS, value)
            continue
        y, a, b = bench.row[i], bench.row[left], bench.row[i - 1]
        if everywhere or bench.tunable[left]:
            _pass_back(pool, op, SLOPES + left, SLOPES + i, y, a, b, value, False)
        if arity(op) == 2 and (everywhere or bench.tunable[i - 1]):
            _pass_back(pool, op, SLOPES + i - 1, SLOPES + i, y, b, a, value, True)


@kernel
def _pass_back(
    pool: Pool, op: int, out: int, up: int, y: int, a: int, other: int, exponent: float, right: bool
) -> None:
    """The chain rule from the node with values `y` to its argument with values `a`."""
    n = pool.shape[1]
    if op == MUL:
        vectors.multiply(pool, out, up, other)
    elif op == EXP:
        vectors.multiply(pool, out, up, y)
    elif op == ADD or op == SUB:
        vectors.scaled(pool, out, up, -1.0 if right and op == SUB else 1.0)
    elif op == GREATER:
        vectors.fill(pool, out, 0.0)
    elif op == LOG or (op == DIV and not right):
        divisor = a if op == LOG else other
        for j in range(n):
            pool[out, j] = pool[up, j] / pool[divisor, j]
    elif op == MAX or op == MIN:
        for j in range(n):
            pool[out, j] = pool[up, j] * (1.0 if pool[a, j] == pool[y, j] else 0.0)
    elif op == TANH:
        for j in range(n):
            pool[out, j] = pool[up, j] * (1 - pool[y, j] * pool[y, j])
    elif op == SIN or op == COS:
        phase = math.pi / 2 if op == SIN else math.pi
        for j in range(n):
            pool[out, j] = pool[up, j] * vectors.sin(pool[a, j] + phase)
    else:  # y is some power of |a|, so its slope is power*y/a.
        power = exponent if op == POWER else 0.5 if op == SQRT else 1.0 if op == ABS else -1.0
        for j in range(n):
            slope = power * pool[up, j] * pool[y, j] / pool[a, j]
            pool[out, j] = slope if pool[a, j] != 0 else 0.0
