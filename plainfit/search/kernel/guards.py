"""What keeps a program that fits the sample from failing on new rows."""

from plainfit.formula.operators import Domain
from plainfit.search.kernel import vectors
from plainfit.search.kernel.interpreter import forward
from plainfit.search.kernel.jit import kernel, reduction
from plainfit.search.kernel.layout import (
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
    Bench,
    Pool,
    Span,
)
from plainfit.search.kernel.operations import bounds
from plainfit.search.kernel.programs import arity, closes_term, compares, is_sum
from plainfit.search.kernel.tuning import TUNING

_ANY, _POSITIVE = int(Domain.ANY), int(Domain.POSITIVE)
_NOT_NEGATIVE, _NOT_ZERO = int(Domain.NOT_NEGATIVE), int(Domain.NOT_ZERO)


@reduction
def guarded_error(bench: Bench, pool: Pool, error: float) -> float:
    """After `fit`: the leave-one-out error, plus a toll on rows that alone decide a constant."""
    n = pool.shape[1]
    vectors.fill(pool, SCRATCH, 0.0)
    for k in range(BASIS, BASIS + bench.rank):
        for j in range(n):
            pool[SCRATCH, j] += pool[k, j] * pool[k, j]
    left_out = toll = 0.0
    for j in range(n):
        leverage = pool[SCRATCH, j]
        swell = 1 / max(1 - leverage, 1e-4)
        left_out += (pool[RESIDUAL, j] * swell) ** 2
        toll += leverage * leverage * swell
    bench.work += n * (3 + bench.rank)
    return float(left_out / bench.spread + TUNING.leverage_toll * error * toll / bench.n_rows)


@kernel
def wildness(bench: Bench, probes: Pool, program: Span) -> float:
    """A cost for predicting far beyond the target's range on the probe rows. Run it last."""
    forward(bench, probes, program, False, False)
    vectors.fill(probes, SCRATCH, 0.0)
    for i in range(program[1] - program[0]):
        if closes_term(bench.op[program[0] + i]):
            vectors.add_multiple(probes, SCRATCH, bench.row[i], bench.value[program[0] + i])
    beyond = 0.0
    for j in range(bench.n_near):
        value = probes[SCRATCH, j]
        if not bench.lowest <= value <= bench.highest:
            beyond += min(abs(value - bench.lowest), abs(value - bench.highest)) ** 2
    share = TUNING.wildness * (beyond / bench.n_near) / (bench.spread / bench.n_rows)
    return float(share) if share < TUNING.wildest else TUNING.wildest


@kernel
def is_safe(bench: Bench, pool: Pool, program: Span) -> bool:
    """After `fit`: whether every divisor, root, power and logarithm keeps clear of zero.

    Interval arithmetic over the columns' widened ranges proves it for most. Where it cannot,
    as with a - b when a always exceeds b, the sample must keep a wide berth.
    """
    for i in range(program[1] - program[0]):
        op, value = bench.op[program[0] + i], bench.value[program[0] + i]
        if closes_term(op):
            continue
        if arity(op) == 0:
            low, high = (bench.low[op], bench.high[op]) if op >= COLUMN else (value, value)
        else:
            if not _keeps_clear(bench, pool, DOMAIN[op], i - 1):
                return False
            ends, left = bench.bounds, bench.left[i]
            if op == RAISE and not _keeps_clear(bench, pool, _POSITIVE, left):
                return False
            if not _earns_its_place(bench, pool, op, i):
                return False
            low, high = bounds(
                op, ends[left, 0], ends[left, 1], ends[i - 1, 0], ends[i - 1, 1], value
            )
        if not -1e150 < low <= high < 1e150:
            return False
        bench.bounds[i, 0], bench.bounds[i, 1] = low, high
    return True


@kernel
def _keeps_clear(bench: Bench, pool: Pool, domain: int, i: int) -> bool:
    """Whether node i stays within the domain. Its bounds narrow if only the sample shows it."""
    low, high = bench.bounds[i, 0], bench.bounds[i, 1]
    either = domain == _NOT_ZERO
    if domain == _ANY or low > 0 or (either and high < 0) or (domain == _NOT_NEGATIVE and low == 0):
        return True
    low, high = vectors.extremes(pool, bench.row[i])
    bench.bounds[i, 0], bench.bounds[i, 1] = low, high
    return bool(low > bench.berth * high > 0 or (either and high < bench.berth * low < 0))


@kernel
def _earns_its_place(bench: Bench, pool: Pool, op: int, i: int) -> bool:
    """False of a call that does nothing on the sample, or works at an absurd scale."""
    if is_sum(op) or compares(op):
        a, b, above, under = bench.row[bench.left[i]], bench.row[i - 1], 0, 0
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
        return bool(min(above, under) >= max(1, min(TUNING.fewest_on_a_side, bench.n_rows // 10)))
    if op == RAISE:
        return bool(TUNING.flattest_power < abs(bench.bounds[i - 1, 0]) < TUNING.steepest_power)
    if not (op == ABS or op == EXP or op == SIN or op == COS):
        return True
    low, high = vectors.extremes(pool, bench.row[i - 1])
    if op == ABS:
        return low < 0 < high
    if op == EXP:
        return bool(abs(high) < bench.largest_exponential)
    return high - low < TUNING.most_radians
