"""A program's weights by least squares, and its inner constants by variable projection."""

import math

from plainfit.search.kernel import vectors
from plainfit.search.kernel.interpreter import backward, forward
from plainfit.search.kernel.jit import kernel
from plainfit.search.kernel.layout import (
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
    Bench,
    Pool,
    Span,
)
from plainfit.search.kernel.programs import count_constants
from plainfit.search.kernel.tuning import TUNING


@kernel
def solve(bench: Bench, pool: Pool, program: Span, again: bool) -> float:
    """Set the weights and return the error, or inf if a term is undefined or adds nothing.

    Leaves the residual, and an orthonormal basis of the weighted terms.
    """
    forward(bench, pool, program, False, again)
    vectors.scaled(pool, SCRATCH, TARGET, 1.0)
    bench.rank = 0
    for i in range(program[1] - program[0]):
        at = program[0] + i
        if bench.op[at] == UNIT:
            vectors.add_multiple(pool, SCRATCH, bench.row[i], -bench.value[at])
        elif bench.op[at] == WEIGHT:
            vectors.multiply(pool, BASIS + bench.rank, bench.row[i], ROOTS)
            if not _extend_basis(bench, pool, at):
                return math.inf
    count = bench.n_weights = bench.rank
    vectors.multiply(pool, RESIDUAL, SCRATCH, ROOTS)
    for k in range(count):
        bench.shares[k] = vectors.dot(pool, BASIS + k, RESIDUAL)
        vectors.add_multiple(pool, RESIDUAL, BASIS + k, -bench.shares[k])
    for k in range(count - 1, -1, -1):
        for later in range(k + 1, count):
            bench.shares[k] -= bench.triangle[k, later] * bench.shares[later]
        bench.shares[k] /= bench.triangle[k, k]
        bench.value[bench.parameter[k]] = bench.shares[k]
    bench.work += pool.shape[1] * (3 + 2 * count)
    error = vectors.dot(pool, RESIDUAL, RESIDUAL) / bench.spread
    return float(error) if error < 1e30 else math.inf


@kernel
def _extend_basis(bench: Bench, pool: Pool, parameter: int) -> bool:
    """One step of modified Gram-Schmidt on the next basis row. False if it adds no direction."""
    rank = bench.rank
    new, shadow = BASIS + rank, 0.0
    for k in range(rank):
        share = bench.triangle[k, rank] = vectors.dot(pool, BASIS + k, new)
        vectors.add_multiple(pool, new, BASIS + k, -share)
        shadow += share * share
    bench.work += pool.shape[1] * (3 + 2 * rank)
    rest = vectors.dot(pool, new, new)
    if not 1e-19 * shadow < rest < 1e200 or rank == MAX_PARAMETERS - 1:
        return False
    bench.triangle[rank, rank] = math.sqrt(rest)
    vectors.rescale(pool, new, 1 / math.sqrt(rest))
    bench.parameter[rank] = parameter
    bench.rank = rank + 1
    return True


@kernel
def linearise(bench: Bench, pool: Pool, program: Span, everywhere: bool) -> float:
    """After `solve`: add the inner constants' directions to the basis.

    Returns the error that tuning them would remove if the program were linear in them.
    """
    backward(bench, pool, program, everywhere)
    gain = 0.0
    for i in range(program[1] - program[0]):
        if bench.op[program[0] + i] == CONST:
            vectors.scaled(pool, BASIS + bench.rank, SLOPES + i, 1.0)
            if _extend_basis(bench, pool, program[0] + i):
                k = bench.rank - 1
                bench.pull[k] = vectors.dot(pool, BASIS + k, RESIDUAL)
                gain += bench.pull[k] ** 2
    return float(gain / bench.spread)


@kernel
def project_residual(bench: Bench, pool: Pool) -> None:
    """After `linearise`: take out of the residual what tuning would remove."""
    for k in range(bench.n_weights, bench.rank):
        vectors.add_multiple(pool, RESIDUAL, BASIS + k, -bench.pull[k])


@kernel
def fit(bench: Bench, pool: Pool, program: Span, hope: float, steps: int) -> float:
    """Tune by Levenberg-Marquardt and return the error. Gives up when `hope` is out of reach.

    A finite result leaves the values, residual and full basis of the tuned program.
    """
    error = solve(bench, pool, program, False)
    if error == math.inf or count_constants(bench, program) == 0:
        return error
    damping = TUNING.first_damping
    for step in range(steps + 1):
        gain = linearise(bench, pool, program, False)
        if gain < TUNING.least_gain * error or error < ERROR_FLOOR or step == steps:
            break
        if error - (4 if step < 2 else 1.5 if step < 6 else 1) * gain > hope:
            break
        first, count = bench.n_weights, bench.rank - bench.n_weights
        for k in range(count):
            bench.saved[k] = bench.value[bench.parameter[first + k]]
        _normal_equations(bench, first, count)
        trial = math.inf
        for _ in range(4):
            _move(bench, first, count, damping)
            trial = solve(bench, pool, program, True)
            if trial < error:
                break
            damping = max(damping * 20, 0.02)
        if not trial < error:
            for k in range(count):
                bench.value[bench.parameter[first + k]] = bench.saved[k]
            error = solve(bench, pool, program, True)
            linearise(bench, pool, program, False)
            break
        error, damping = trial, damping / 10
    return error


@kernel
def _normal_equations(bench: Bench, first: int, count: int) -> None:
    """Overwrite the constants' block of the triangle, and their pulls, with J'J and J'r."""
    for a in range(count):
        for b in range(a, count + 1):
            total = 0.0
            for k in range(first, first + a + 1):
                other = bench.pull[k] if b == count else bench.triangle[k, first + b]
                total += bench.triangle[k, first + a] * other
            bench.system[a, b] = total
    for a in range(count):
        bench.pull[first + a] = bench.system[a, count]
        for b in range(a, count):
            bench.triangle[first + a, first + b] = bench.system[a, b]


@kernel
def _move(bench: Bench, first: int, count: int, damping: float) -> None:
    """Set the constants one damped step from their saved values."""
    system = bench.system
    for a in range(count):
        for b in range(a, count):
            system[a, b] = bench.triangle[first + a, first + b]
        system[a, a] *= 1 + damping
        system[a, count] = bench.pull[first + a]
    for a in range(count):
        for b in range(a + 1, count):
            ratio = system[a, b] / system[a, a]
            for c in range(b, count + 1):
                system[b, c] -= ratio * system[a, c]
    for a in range(count - 1, -1, -1):
        for b in range(a + 1, count):
            system[a, count] -= system[a, b] * system[b, count]
        system[a, count] /= system[a, a]
        bench.value[bench.parameter[first + a]] = bench.saved[a] + system[a, count]
