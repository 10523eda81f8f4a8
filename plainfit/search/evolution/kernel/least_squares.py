"""A program's weights by least squares, and its inner constants by variable projection."""

import math

from plainfit.search.evolution.kernel import vectors
from plainfit.search.evolution.kernel.interpreter import backward, forward
from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.layout import (
    BASIS,
    CONST,
    ERROR_FLOOR,
    MAX_PARAMETERS,
    RESIDUAL,
    ROOTS,
    SCRATCH,
    SLOPES,
    TARGET,
    UNIT,
    WEIGHT,
    Pool,
    Span,
    Workspace,
)
from plainfit.search.evolution.kernel.programs import count_constants
from plainfit.search.evolution.kernel.tuning import TUNING


@kernel
def solve(workspace: Workspace, pool: Pool, program: Span, again: bool) -> float:
    """Set the weights and return the error, or inf if a term is undefined or adds nothing.

    Leaves the residual, and an orthonormal basis of the weighted terms.
    """
    forward(workspace, pool, program, False, again)
    vectors.scaled(pool, SCRATCH, TARGET, 1.0)
    workspace.rank = 0
    for i in range(program[1] - program[0]):
        at = program[0] + i
        if workspace.op[at] == UNIT:
            vectors.add_multiple(pool, SCRATCH, workspace.row[i], -workspace.value[at])
        elif workspace.op[at] == WEIGHT:
            vectors.multiply(pool, BASIS + workspace.rank, workspace.row[i], ROOTS)
            if not _extend_basis(workspace, pool, at):
                return math.inf
    count = workspace.n_weights = workspace.rank
    vectors.multiply(pool, RESIDUAL, SCRATCH, ROOTS)
    for k in range(count):
        workspace.shares[k] = vectors.dot(pool, BASIS + k, RESIDUAL)
        vectors.add_multiple(pool, RESIDUAL, BASIS + k, -workspace.shares[k])
    for k in range(count - 1, -1, -1):
        for later in range(k + 1, count):
            workspace.shares[k] -= workspace.triangle[k, later] * workspace.shares[later]
        workspace.shares[k] /= workspace.triangle[k, k]
        workspace.value[workspace.parameter[k]] = workspace.shares[k]
    workspace.work += pool.shape[1] * (3 + 2 * count)
    error = vectors.dot(pool, RESIDUAL, RESIDUAL) / workspace.spread
    return float(error) if error < 1e30 else math.inf


@kernel
def _extend_basis(workspace: Workspace, pool: Pool, parameter: int) -> bool:
    """One step of modified Gram-Schmidt on the next basis row. False if it adds no direction."""
    rank = workspace.rank
    new, shadow = BASIS + rank, 0.0
    for k in range(rank):
        share = workspace.triangle[k, rank] = vectors.dot(pool, BASIS + k, new)
        vectors.add_multiple(pool, new, BASIS + k, -share)
        shadow += share * share
    workspace.work += pool.shape[1] * (3 + 2 * rank)
    rest = vectors.dot(pool, new, new)
    if not 1e-19 * shadow < rest < 1e200 or rank == MAX_PARAMETERS - 1:
        return False
    workspace.triangle[rank, rank] = math.sqrt(rest)
    vectors.rescale(pool, new, 1 / math.sqrt(rest))
    workspace.parameter[rank] = parameter
    workspace.rank = rank + 1
    return True


@kernel
def linearise(workspace: Workspace, pool: Pool, program: Span, everywhere: bool) -> float:
    """After `solve`: add the inner constants' directions to the basis.

    Returns the error that tuning them would remove if the program were linear in them.
    """
    backward(workspace, pool, program, everywhere)
    gain = 0.0
    for i in range(program[1] - program[0]):
        if workspace.op[program[0] + i] == CONST:
            vectors.scaled(pool, BASIS + workspace.rank, SLOPES + i, 1.0)
            if _extend_basis(workspace, pool, program[0] + i):
                k = workspace.rank - 1
                workspace.gradient[k] = vectors.dot(pool, BASIS + k, RESIDUAL)
                gain += workspace.gradient[k] ** 2
    return float(gain / workspace.spread)


@kernel
def project_residual(workspace: Workspace, pool: Pool) -> None:
    """After `linearise`: take out of the residual what tuning would remove."""
    for k in range(workspace.n_weights, workspace.rank):
        vectors.add_multiple(pool, RESIDUAL, BASIS + k, -workspace.gradient[k])


@kernel
def fit(workspace: Workspace, pool: Pool, program: Span, hope: float, steps: int) -> float:
    """Tune by Levenberg-Marquardt and return the error. Gives up when `hope` is out of reach.

    A finite result leaves the values, residual and full basis of the tuned program.
    """
    error = solve(workspace, pool, program, False)
    if error == math.inf or count_constants(workspace, program) == 0:
        return error
    damping = TUNING.first_damping
    for step in range(steps + 1):
        gain = linearise(workspace, pool, program, False)
        if gain < TUNING.least_gain * error or error < ERROR_FLOOR or step == steps:
            break
        if error - (4 if step < 2 else 1.5 if step < 6 else 1) * gain > hope:
            break
        first, count = workspace.n_weights, workspace.rank - workspace.n_weights
        for k in range(count):
            workspace.saved[k] = workspace.value[workspace.parameter[first + k]]
        _normal_equations(workspace, first, count)
        trial = math.inf
        for _ in range(4):
            _move(workspace, first, count, damping)
            trial = solve(workspace, pool, program, True)
            if trial < error:
                break
            damping = max(damping * 20, 0.02)
        if not trial < error:
            for k in range(count):
                workspace.value[workspace.parameter[first + k]] = workspace.saved[k]
            error = solve(workspace, pool, program, True)
            linearise(workspace, pool, program, False)
            break
        error, damping = trial, damping / 10
    return error


@kernel
def _normal_equations(workspace: Workspace, first: int, count: int) -> None:
    """Overwrite the constants' block of the triangle, and their gradients, with J'J and J'r."""
    for a in range(count):
        for b in range(a, count + 1):
            total = 0.0
            for k in range(first, first + a + 1):
                other = workspace.gradient[k] if b == count else workspace.triangle[k, first + b]
                total += workspace.triangle[k, first + a] * other
            workspace.system[a, b] = total
    for a in range(count):
        workspace.gradient[first + a] = workspace.system[a, count]
        for b in range(a, count):
            workspace.triangle[first + a, first + b] = workspace.system[a, b]


@kernel
def _move(workspace: Workspace, first: int, count: int, damping: float) -> None:
    """Set the constants one damped step from their saved values."""
    system = workspace.system
    for a in range(count):
        for b in range(a, count):
            system[a, b] = workspace.triangle[first + a, first + b]
        system[a, a] *= 1 + damping
        system[a, count] = workspace.gradient[first + a]
    for a in range(count):
        for b in range(a + 1, count):
            ratio = system[a, b] / system[a, a]
            for c in range(b, count + 1):
                system[b, c] -= ratio * system[a, c]
    for a in range(count - 1, -1, -1):
        for b in range(a + 1, count):
            system[a, count] -= system[a, b] * system[b, count]
        system[a, count] /= system[a, a]
        workspace.value[workspace.parameter[first + a]] = workspace.saved[a] + system[a, count]
