"""A program's values on every row of the sample, and its derivatives in reverse mode."""

import math

from plainfit.search.kernel import vectors
from plainfit.search.kernel.chance import below
from plainfit.search.kernel.jit import kernel
from plainfit.search.kernel.layout import (
    COLUMN,
    CONST,
    DATA,
    DRAW,
    DRAW_INVERSE,
    MAX_NODES,
    PIECE,
    POWER,
    RAISE,
    ROOTS,
    SLOPES,
    VALUES,
    Bench,
    Pool,
    Span,
)
from plainfit.search.kernel.operations import apply, pass_back
from plainfit.search.kernel.programs import arity, closes_term, compares, is_arithmetic, is_draw
from plainfit.search.kernel.tuning import TUNING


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
        if is_draw(bench.op[at]):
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
                apply(op, pool, out, bench.row[left], bench.row[here - 1], bench.value[at])
                bench.work += pool.shape[1] * _work(op)
        bench.row[here] = out
        bench.stack[depth] = here
        depth += 1
    return int(bench.row[shift + span[1] - span[0] - 1]) if span[1] > span[0] else first


@kernel
def _work(op: int) -> int:
    if is_arithmetic(op) or compares(op) or op == POWER:
        return 1
    return TUNING.raise_work if op == RAISE else TUNING.function_work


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
        rows = bench.row[i], bench.row[left], bench.row[i - 1]
        for side in range(arity(op)):
            to = i - 1 if side else left
            if everywhere or bench.tunable[to]:
                pass_back(op, pool, SLOPES + to, SLOPES + i, rows, side == 1, value)
