"""What keeps a program that fits the sample from failing on new rows."""

import math

from plainfit.search.kernel import vectors
from plainfit.search.kernel.interpreter import forward
from plainfit.search.kernel.jit import kernel, reduction
from plainfit.search.kernel.layout import (
    ABS,
    ADD,
    BASIS,
    COLUMN,
    COS,
    DIV,
    EXP,
    GREATER,
    LOG,
    MAX,
    MIN,
    MUL,
    POWER,
    RESIDUAL,
    SCRATCH,
    SIN,
    SQRT,
    SUB,
    TANH,
    Bench,
    Pool,
    Span,
)
from plainfit.search.kernel.programs import arity, closes_term

_LEVERAGE_TOLL = 2.0
_BERTH = 0.05  # the least that a divisor may be, as a share of its largest value
_FEWEST_ON_A_SIDE = 3  # rows on each side of a max, min or >
_SWAMPED = 1e-4  # In a sum, a part that is this much smaller than the other is lost to the eye.
_STILL = 0.02  # In a max, a side that varies this much less than the other mimics a constant.
_WILDNESS = 2.0
_MOST_RADIANS = 100.0  # A faster wave can pass through any points.
_LARGEST_EXPONENT = 30.0
_WILDEST = 0.5  # A law with a long tail must still be able to win by its fit.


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
    return float(left_out / bench.spread + _LEVERAGE_TOLL * error * toll / bench.n_rows)


@kernel
def wildness(bench: Bench, probes: Pool, program: Span) -> float:
    """A cost for predicting far beyond the target's range on the probe rows. Run it last."""
    forward(bench, probes, program, False, False)
    vectors.fill(probes, SCRATCH, 0.0)
    for i in range(program[1] - program[0]):
        if closes_term(bench.op[program[0] + i]):
            vectors.add_multiple(probes, SCRATCH, bench.row[i], bench.value[program[0] + i])
    beyond = 0.0
    for j in range(probes.shape[1]):
        value = probes[SCRATCH, j]
        if not bench.lowest <= value <= bench.highest:
            beyond += min(abs(value - bench.lowest), abs(value - bench.highest)) ** 2
    share = _WILDNESS * (beyond / probes.shape[1]) / (bench.spread / bench.n_rows)
    return float(share) if share < _WILDEST else _WILDEST


@kernel
def is_safe(bench: Bench, pool: Pool, program: Span) -> bool:
    """After `fit`: whether every divisor, root and logarithm keeps clear of zero.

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
            low, high = bench.bounds[i - 1, 0], bench.bounds[i - 1, 1]
            clear = low > 0 or (op == DIV and high < 0) or (op == SQRT and low == 0)
            if (op == DIV or op == LOG or op == SQRT) and not clear:
                low, high = vectors.extremes(pool, bench.row[i - 1])
                if not (low > _BERTH * high > 0 or (op == DIV and high < _BERTH * low < 0)):
                    return False
                bench.bounds[i - 1, 0], bench.bounds[i - 1, 1] = low, high
            if not _earns_its_place(bench, pool, op, i):
                return False
            left = bench.left[i]
            low, high = _bounds(op, bench.bounds[left, 0], bench.bounds[left, 1], low, high, value)
        if not -1e150 < low <= high < 1e150:
            return False
        bench.bounds[i, 0], bench.bounds[i, 1] = low, high
    return True


@kernel
def _earns_its_place(bench: Bench, pool: Pool, op: int, i: int) -> bool:
    """False of a call that does nothing on the sample, or works at an absurd scale."""
    if op == MUL or op == DIV:
        return True
    if op <= GREATER:
        a, b, above, under = bench.row[bench.left[i]], bench.row[i - 1], 0, 0
        a_low, a_high = vectors.extremes(pool, a)
        b_low, b_high = vectors.extremes(pool, b)
        if op <= SUB:
            return bool(_SWAMPED < max(-a_low, a_high) / max(-b_low, b_high) < 1 / _SWAMPED)
        both_vary = a_low < a_high and b_low < b_high
        if both_vary and not _STILL < (a_high - a_low) / (b_high - b_low) < 1 / _STILL:
            return False
        for j in range(pool.shape[1]):
            above += pool[a, j] > pool[b, j]
            under += pool[a, j] < pool[b, j]
        under = pool.shape[1] - above if op == GREATER else under
        return bool(min(above, under) >= max(1, min(_FEWEST_ON_A_SIDE, bench.n_rows // 10)))
    if op < EXP:
        return True
    low, high = vectors.extremes(pool, bench.row[i - 1])
    if op == ABS:
        return low < 0 < high
    if op == EXP:
        return abs(high) < _LARGEST_EXPONENT
    return op == TANH or high - low < _MOST_RADIANS


@kernel
def _bounds(
    op: int, a: float, b: float, c: float, d: float, exponent: float
) -> tuple[float, float]:
    """The range of a node whose first argument lies in [a, b] and whose last lies in [c, d]."""
    if op == ADD:
        return a + c, b + d
    if op == SUB:
        return a - d, b - c
    if op == MUL or op == DIV:
        if op == DIV:
            c, d = 1 / d, 1 / c
        return min(a * c, a * d, b * c, b * d), max(a * c, a * d, b * c, b * d)
    if op == MAX:
        return max(a, c), max(b, d)
    if op == MIN:
        return min(a, c), min(b, d)
    if op == GREATER:
        return 0.0, 1.0
    if op == ABS or (op == POWER and exponent % 2 == 0):
        a, b = max(a, -b, 0.0), max(-a, b)
    if op == ABS:
        return a, b
    if op == POWER or op == SQRT:
        exponent = 0.5 if op == SQRT else exponent
        return math.pow(a, exponent), math.pow(b, exponent)
    if op == LOG:
        return math.log(a), math.log(b)
    if op == EXP:
        return math.exp(max(a, -300.0)), math.exp(min(b, 300.0))
    if op == SIN or op == COS:
        return -1.0, 1.0
    return math.tanh(a), math.tanh(b)
