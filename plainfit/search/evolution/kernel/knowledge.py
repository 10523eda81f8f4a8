"""Constraints that keep programs to what a person knows. `Knowledge` has the last word."""

import math

from plainfit.search.evolution.kernel import vectors
from plainfit.search.evolution.kernel.interpreter import backward, forward
from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.layout import (
    ABS,
    COLUMN,
    DIV,
    GREATER,
    MUL,
    ONE,
    POWER,
    RAISE,
    RESIDUAL,
    SCRATCH,
    SLOPES,
    SQRT,
    UNIT,
    Pool,
    Span,
    Workspace,
)
from plainfit.search.evolution.kernel.programs import (
    arity,
    closes_term,
    compares,
    is_number,
    is_sum,
    subtree,
)

_SAME = 1e-9


@kernel
def suits_units(workspace: Workspace, span: Span) -> bool:
    """Of a tree or a program. A unit is one number here, and NaN if a constant leaves it free."""
    if not workspace.has_units:
        return True
    units, top = workspace.units, 0
    for i in range(span[0], span[1]):
        op = workspace.op[i]
        last, top = top - 1, top - arity(op)
        if arity(op) == 0:
            unit = workspace.unit[op] if op >= COLUMN else 0.0 if op == ONE else math.nan
        elif closes_term(op):
            if op == UNIT and abs(units[top] - workspace.target_unit) > _SAME:
                return False
            continue
        else:
            a, b = units[top], units[last]
            if op == MUL or op == DIV:
                unit = a + b if op == MUL else a - b
            elif op == POWER or op == SQRT or op == ABS:
                unit = a * (workspace.value[i] if op == POWER else 0.5 if op == SQRT else 1.0)
            elif op == RAISE:
                unit = a * math.pi  # The exponent is yet to be tuned, so this must match nothing.
            elif is_sum(op) or compares(op):
                if abs(a - b) > _SAME:
                    return False
                unit = 0.0 if op == GREATER else b if math.isnan(a) else a
            elif abs(a) > _SAME:
                return False
            else:
                unit = 0.0
        units[top] = unit
        top += 1
    return True


@kernel
def suits_shape(workspace: Workspace, probes: Pool, program: Span) -> bool:
    """Whether it is defined, bounded and slopes the right way on the probes of the box."""
    if workspace.n_near == probes.shape[1]:
        return True
    forward(workspace, probes, program, False, False)
    vectors.fill(probes, SCRATCH, 0.0)
    for i in range(program[1] - program[0]):
        op = workspace.op[program[0] + i]
        if closes_term(op):
            vectors.add_multiple(probes, SCRATCH, workspace.row[i], workspace.value[program[0] + i])
        elif op == DIV:
            divisor = workspace.row[i - 1]
            if not _has_sign(workspace, probes, divisor, probes[divisor, workspace.n_near]):
                return False
    for j in range(workspace.n_near, probes.shape[1]):
        if not workspace.floor < probes[SCRATCH, j] < workspace.ceiling:
            return False
    backward(workspace, probes, program, True)
    for i in range(program[1] - program[0]):
        op = workspace.op[program[0] + i]
        if op == GREATER and not _steps_rightly(workspace, probes, program, i):
            return False
        if workspace.direction[op] != 0 and not _slopes_rightly(workspace, probes, program, op):
            return False
    return True


@kernel
def _has_sign(workspace: Workspace, probes: Pool, row: int, sign: float) -> bool:
    wrong = 0
    for j in range(workspace.n_near, probes.shape[1]):
        wrong += probes[row, j] * sign < 0
    return wrong == 0


@kernel
def _slopes_rightly(workspace: Workspace, probes: Pool, program: Span, column: int) -> bool:
    vectors.fill(probes, RESIDUAL, 0.0)
    for i in range(program[1] - program[0]):
        if workspace.op[program[0] + i] == column:
            vectors.add_multiple(probes, RESIDUAL, SLOPES + i, 1.0)
    return _has_sign(workspace, probes, RESIDUAL, 1.0 * workspace.direction[column])


@kernel
def _steps_rightly(workspace: Workspace, probes: Pool, program: Span, i: int) -> bool:
    """No slope can make up for a jump, so each must go the right way by itself."""
    part = subtree(workspace, program[0] + i)
    ordered = 0
    for at in range(part[0], part[1]):
        ordered += abs(workspace.direction[workspace.op[at]])
    if ordered == 0:
        return True
    if part[1] - part[0] != 3 or not is_number(workspace.op[part[0] + 1]):
        return False
    return _has_sign(
        workspace, probes, SLOPES + i, 1.0 * workspace.direction[workspace.op[part[0]]]
    )
