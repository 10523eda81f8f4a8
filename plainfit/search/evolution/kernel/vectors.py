"""Loops over rows. The functions are series without branches, since libm's do not vectorise."""

import math

import numpy as np

from plainfit.search.evolution.kernel.jit import kernel, reduction
from plainfit.search.evolution.kernel.layout import Pool

_LOG_2 = math.log(2)
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(11, -1, -1))
_LOG_SERIES = tuple(2 / k for k in range(17, 0, -2))
_SIN_SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(8, -1, -1))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@kernel
def exp(x: float) -> float:
    bounded = min(max(x, -700.0), 700.0)
    twos = np.floor(bounded * (1 / _LOG_2) + 0.5)
    rest = bounded - twos * _LOG_2
    total = 0.0
    for k in range(len(_EXP_SERIES)):
        total = total * rest + _EXP_SERIES[k]
    # Adding 2**52 leaves the biased exponent in the low bits, with no conversion to integer.
    scale = np.int64(np.float64(twos + (2.0**52 + 1023)).view(np.int64) << 52).view(np.float64)
    return float(total * scale) if x < 300 else math.nan


@kernel
def log(x: float) -> float:
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> 52
    rest = np.int64(bits - (twos << 52)).view(np.float64)
    ratio = (rest - 1) / (rest + 1)
    total = 0.0
    for k in range(len(_LOG_SERIES)):
        total = total * (ratio * ratio) + _LOG_SERIES[k]
    return (
        float(total * ratio + np.int32(twos) * _LOG_2) if (x > 1e-300) & (x < 1e300) else math.nan
    )


@kernel
def sin(x: float) -> float:
    turns = np.floor(x * (1 / math.pi) + 0.5)
    rest = x - turns * math.pi
    total = 0.0
    for k in range(len(_SIN_SERIES)):
        total = total * (rest * rest) + _SIN_SERIES[k]
    return float(total * rest * (1 - 2 * (turns - 2 * np.floor(0.5 * turns))))


@kernel
def cos(x: float) -> float:
    return sin(x + math.pi / 2)


@kernel
def tanh(x: float) -> float:
    return 1 - 2 / (exp(min(2 * x, 50.0)) + 1)


@kernel
def power(x: float, exponent: float) -> float:
    return exp(exponent * log(x))


SERIES = {function.__name__: function for function in (exp, log, sin, cos, tanh, power)}


@reduction
def dot(pool: Pool, a: int, b: int) -> float:
    total = 0.0
    for j in range(pool.shape[1]):
        total += pool[a, j] * pool[b, j]
    return total


@reduction
def squared_shadow(pool: Pool, a: int, first: int, count: int) -> float:
    """The squared length of row `a` within the span of `count` orthonormal rows."""
    total = 0.0
    whole = first + count - count % 4
    for b in range(first, whole, 4):
        p = q = r = s = 0.0
        for j in range(pool.shape[1]):
            x = pool[a, j]
            p += x * pool[b, j]
            q += x * pool[b + 1, j]
            r += x * pool[b + 2, j]
            s += x * pool[b + 3, j]
        total += p * p + q * q + r * r + s * s
    for b in range(whole, first + count):
        total += dot(pool, a, b) ** 2
    return total


@kernel
def add_multiple(pool: Pool, out: int, a: int, scale: float) -> None:
    for j in range(pool.shape[1]):
        pool[out, j] += scale * pool[a, j]


@kernel
def multiply(pool: Pool, out: int, a: int, b: int) -> None:
    for j in range(pool.shape[1]):
        pool[out, j] = pool[a, j] * pool[b, j]


@kernel
def scaled(pool: Pool, out: int, a: int, scale: float) -> None:
    for j in range(pool.shape[1]):
        pool[out, j] = scale * pool[a, j]


@kernel
def rescale(pool: Pool, out: int, scale: float) -> None:
    # Apart from `scaled`: a loop that may read what it writes falls back to one row at a time.
    for j in range(pool.shape[1]):
        pool[out, j] *= scale


@kernel
def fill(pool: Pool, out: int, value: float) -> None:
    for j in range(pool.shape[1]):
        pool[out, j] = value


@kernel
def extremes(pool: Pool, a: int) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for j in range(pool.shape[1]):
        low, high = min(low, pool[a, j]), max(high, pool[a, j])
    return low, high
