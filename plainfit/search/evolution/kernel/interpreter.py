"""A program's values on every row of the sample, and its derivatives in reverse mode."""

import math

from plainfit.search.evolution.kernel import vectors
from plainfit.search.evolution.kernel.chance import below
from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.layout import (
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
    Pool,
    Span,
    Workspace,
)
from plainfit.search.evolution.kernel.operations import apply, pass_back
from plainfit.search.evolution.kernel.programs import (
    arity,
    closes_term,
    compares,
    is_arithmetic,
    is_draw,
)
from plainfit.search.evolution.kernel.tuning import TUNING


@kernel
def forward(workspace: Workspace, pool: Pool, span: Span, piece: bool, again: bool) -> int:
    """Give each node a row of values, and return the last node's.

    A `piece` uses rows of its own, so that it leaves a program's values in place.
    `again` recomputes only what depends on a constant.
    """
    shift, first = (MAX_NODES, PIECE) if piece else (0, VALUES)
    depth = 0
    for i in range(span[1] - span[0]):
        at, here = span[0] + i, shift + i
        if is_draw(workspace.op[at]):
            _resolve(workspace, pool, at, depth)
        op, out = workspace.op[at], first + i
        depth -= arity(op)
        if arity(op) == 0:
            workspace.tunable[here] = op == CONST
            if op >= COLUMN:
                out = DATA + op - COLUMN
            elif op == CONST or not again:
                vectors.fill(pool, out, workspace.value[at])
        else:
            left = workspace.left[here] = workspace.stack[depth]
            workspace.tunable[here] = workspace.tunable[left] | workspace.tunable[here - 1]
            if closes_term(op):
                workspace.row[here] = workspace.row[left]
                continue
            if workspace.tunable[here] or not again:
                apply(
                    op, pool, out, workspace.row[left], workspace.row[here - 1], workspace.value[at]
                )
                workspace.work += pool.shape[1] * _work(op)
        workspace.row[here] = out
        workspace.stack[depth] = here
        depth += 1
    return int(workspace.row[shift + span[1] - span[0] - 1]) if span[1] > span[0] else first


@kernel
def _work(op: int) -> int:
    if is_arithmetic(op) or compares(op) or op == POWER:
        return 1
    return TUNING.raise_work if op == RAISE else TUNING.function_work


@kernel
def _resolve(workspace: Workspace, pool: Pool, at: int, depth: int) -> None:
    op, last = workspace.op[at], workspace.row[workspace.stack[depth - 1]]
    j = below(workspace, pool.shape[1])
    if op == DRAW:
        scale = pool[last, j]
    else:
        k = below(workspace, pool.shape[1])
        scale = 2 / (abs(pool[last, j]) + abs(pool[last, k]))
        if op != DRAW_INVERSE:
            before = workspace.row[workspace.stack[depth - 2]]
            scale *= (abs(pool[before, j]) + abs(pool[before, k])) / 2
    workspace.op[at] = CONST
    workspace.value[at] *= scale if math.isfinite(scale) else 1.0


@kernel
def backward(workspace: Workspace, pool: Pool, program: Span, everywhere: bool) -> None:
    """After `forward`: row SLOPES + i becomes the weighted derivative of the whole by node i.

    Only on the way to constants, unless `everywhere`.
    """
    for i in range(program[1] - program[0] - 1, -1, -1):
        op, value = workspace.op[program[0] + i], workspace.value[program[0] + i]
        if arity(op) == 0 or not (everywhere or workspace.tunable[i]):
            continue
        left = workspace.left[i]
        workspace.work += 2 * pool.shape[1]
        if closes_term(op):
            vectors.scaled(pool, SLOPES + left, ROOTS, value)
            continue
        rows = workspace.row[i], workspace.row[left], workspace.row[i - 1]
        for side in range(arity(op)):
            to = i - 1 if side else left
            if everywhere or workspace.tunable[to]:
                pass_back(op, pool, SLOPES + to, SLOPES + i, rows, side == 1, value)
