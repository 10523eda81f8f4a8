"""What keeps a program that fits the sample from failing on new rows."""

from plainfit.formula.operators import Domain
from plainfit.search.evolution.kernel import vectors
from plainfit.search.evolution.kernel.interpreter import forward
from plainfit.search.evolution.kernel.jit import kernel, reduction
from plainfit.search.evolution.kernel.layout import (
    ABS,
    BASIS,
    COLUMN,
    COS,
    DOMAIN,
    EXP,
    GREATER,
    RAISE,
    RESIDUAL,
    SCRATCH,
    SIN,
    Pool,
    Span,
    Workspace,
)
from plainfit.search.evolution.kernel.operations import bounds
from plainfit.search.evolution.kernel.programs import arity, closes_term, compares, is_sum
from plainfit.search.evolution.kernel.tuning import TUNING

_ANY, _POSITIVE = int(Domain.ANY), int(Domain.POSITIVE)
_NOT_NEGATIVE, _NOT_ZERO = int(Domain.NOT_NEGATIVE), int(Domain.NOT_ZERO)


@reduction
def guarded_error(workspace: Workspace, pool: Pool, error: float) -> float:
    """After `fit`: the leave-one-out error, plus a penalty for rows of high leverage."""
    n = pool.shape[1]
    vectors.fill(pool, SCRATCH, 0.0)
    for k in range(BASIS, BASIS + workspace.rank):
        for j in range(n):
            pool[SCRATCH, j] += pool[k, j] * pool[k, j]
    left_out = leverage_sum = 0.0
    for j in range(n):
        leverage = pool[SCRATCH, j]
        swell = 1 / max(1 - leverage, 1e-4)
        left_out += (pool[RESIDUAL, j] * swell) ** 2
        leverage_sum += leverage * leverage * swell
    workspace.work += n * (3 + workspace.rank)
    return float(
        left_out / workspace.spread
        + TUNING.leverage_penalty * error * leverage_sum / workspace.n_rows
    )


@kernel
def wildness(workspace: Workspace, probes: Pool, program: Span) -> float:
    """A cost for predicting far beyond the target's range on the probe rows. Run it last."""
    forward(workspace, probes, program, False, False)
    vectors.fill(probes, SCRATCH, 0.0)
    for i in range(program[1] - program[0]):
        if closes_term(workspace.op[program[0] + i]):
            vectors.add_multiple(probes, SCRATCH, workspace.row[i], workspace.value[program[0] + i])
    beyond = 0.0
    for j in range(workspace.n_near):
        value = probes[SCRATCH, j]
        if not workspace.lowest <= value <= workspace.highest:
            beyond += min(abs(value - workspace.lowest), abs(value - workspace.highest)) ** 2
    share = TUNING.wildness * (beyond / workspace.n_near) / (workspace.spread / workspace.n_rows)
    return float(share) if share < TUNING.wildest else TUNING.wildest


@kernel
def is_safe(workspace: Workspace, pool: Pool, program: Span) -> bool:
    """After `fit`: whether every divisor, root, power and logarithm keeps clear of zero.

    Interval arithmetic over the columns' widened ranges proves it for most. Where it cannot,
    as with a - b when a always exceeds b, the sample must keep a wide berth.
    """
    for i in range(program[1] - program[0]):
        op, value = workspace.op[program[0] + i], workspace.value[program[0] + i]
        if closes_term(op):
            continue
        if arity(op) == 0:
            low, high = (workspace.low[op], workspace.high[op]) if op >= COLUMN else (value, value)
        else:
            if not _keeps_clear(workspace, pool, DOMAIN[op], i - 1):
                return False
            ends, left = workspace.bounds, workspace.left[i]
            if op == RAISE and not _keeps_clear(workspace, pool, _POSITIVE, left):
                return False
            if not _earns_its_place(workspace, pool, op, i):
                return False
            low, high = bounds(
                op, ends[left, 0], ends[left, 1], ends[i - 1, 0], ends[i - 1, 1], value
            )
        if not -1e150 < low <= high < 1e150:
            return False
        workspace.bounds[i, 0], workspace.bounds[i, 1] = low, high
    return True


@kernel
def _keeps_clear(workspace: Workspace, pool: Pool, domain: int, i: int) -> bool:
    """Whether node i stays within the domain. Its bounds narrow if only the sample shows it."""
    low, high = workspace.bounds[i, 0], workspace.bounds[i, 1]
    either = domain == _NOT_ZERO
    if domain == _ANY or low > 0 or (either and high < 0) or (domain == _NOT_NEGATIVE and low == 0):
        return True
    low, high = vectors.extremes(pool, workspace.row[i])
    workspace.bounds[i, 0], workspace.bounds[i, 1] = low, high
    return bool(low > workspace.berth * high > 0 or (either and high < workspace.berth * low < 0))


@kernel
def _earns_its_place(workspace: Workspace, pool: Pool, op: int, i: int) -> bool:
    """False of a call that does nothing on the sample, or works at an absurd scale."""
    if is_sum(op) or compares(op):
        a, b, above, under = workspace.row[workspace.left[i]], workspace.row[i - 1], 0, 0
        a_low, a_high = vectors.extremes(pool, a)
        b_low, b_high = vectors.extremes(pool, b)
        if is_sum(op):
            return bool(
                TUNING.swamped < max(-a_low, a_high) / max(-b_low, b_high) < 1 / TUNING.swamped
            )
        both_vary = a_low < a_high and b_low < b_high
        if both_vary and not TUNING.still < (a_high - a_low) / (b_high - b_low) < 1 / TUNING.still:
            return False
        for j in range(pool.shape[1]):
            above += pool[a, j] > pool[b, j]
            under += pool[a, j] < pool[b, j]
        under = pool.shape[1] - above if op == GREATER else under
        return bool(
            min(above, under) >= max(1, min(TUNING.fewest_on_a_side, workspace.n_rows // 10))
        )
    if op == RAISE:
        return bool(TUNING.flattest_power < abs(workspace.bounds[i - 1, 0]) < TUNING.steepest_power)
    if not (op == ABS or op == EXP or op == SIN or op == COS):
        return True
    low, high = vectors.extremes(pool, workspace.row[i - 1])
    if op == ABS:
        return low < 0 < high
    if op == EXP:
        return bool(abs(high) < workspace.largest_exponential)
    return high - low < TUNING.most_radians
