"""The table of operators, compiled: each code's values and slopes on all rows, and its range."""

import math
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from plainfit.formula.operators import Operator, Range
from plainfit.search.evolution.kernel import vectors
from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.layout import POWER, SEARCHED, Pool

Case = Callable[..., Any]

# NumPy, but with our series for the functions that have one.
_FAST = ModuleType("numpy_by_series")
vars(_FAST).update({name: f for name, f in vars(np).items() if name[0] != "_"} | vectors.SERIES)


def _named(function: Any, code: int) -> Case:
    """Cached machine code tells functions apart by their names."""
    function.__qualname__ += f"_{code}"
    compiled: Case = kernel(function)
    return compiled


def _scalar(function: Any, code: int, numpy: ModuleType) -> Any:
    if isinstance(function, np.ufunc):
        return getattr(numpy, function.__name__)
    twin = FunctionType(function.__code__, function.__globals__ | {"np": numpy})
    return _named(twin, code)


def _cases(code: int, operator: Operator) -> tuple[Case, Case, Case]:
    value, span = _scalar(operator.apply, code, _FAST), _scalar(operator.range, code, np)
    slopes = _scalar(operator.slopes or (lambda *_: (0.0, 0.0)), code, _FAST)
    binary = operator.arity == 2

    def apply(op: int, pool: Pool, out: int, a: int, b: int, _: float) -> None:
        for j in range(pool.shape[1]):
            pool[out, j] = value(pool[a, j], pool[b, j]) if binary else value(pool[a, j])

    def pass_back(op: int, pool: Pool, out: int, up: int, rows: Any, right: bool, _: float) -> None:
        y, a, b = rows
        if right:
            if binary:
                for j in range(pool.shape[1]):
                    slope = slopes(pool[y, j], pool[a, j], pool[b, j])[1]
                    pool[out, j] = pool[up, j] * _finite(1.0 * slope)
            return
        for j in range(pool.shape[1]):
            if binary:
                slope = slopes(pool[y, j], pool[a, j], pool[b, j])[0]
            else:
                slope = slopes(pool[y, j], pool[a, j])[0]
            pool[out, j] = pool[up, j] * _finite(1.0 * slope)

    def bounds(op: int, a: float, b: float, c: float, d: float, _: float) -> Any:
        return span(a, b, c, d) if binary else span(c, d)

    return _named(apply, code), _named(pass_back, code), _named(bounds, code)


@kernel
def _finite(slope: float) -> float:
    """A row on which the slope is infinite, as a root's is at zero, has no say."""
    return slope if abs(slope) < math.inf else 0.0


# A whole power is the kernel's own form of **: it carries its exponent, and takes any base.
@kernel
def _power(_: int, pool: Pool, out: int, a: int, b: int, exponent: float) -> None:
    vectors.multiply(pool, out, a, b)
    for _k in range(int(exponent) - 2):
        for j in range(pool.shape[1]):
            pool[out, j] *= pool[a, j]


@kernel
def _power_back(
    _: int, pool: Pool, out: int, up: int, rows: Any, right: bool, exponent: float
) -> None:
    for j in range(pool.shape[1]):
        pool[out, j] = pool[up, j] * _finite(exponent * pool[rows[0], j] / pool[rows[1], j])


@kernel
def _power_bounds(_: int, a: float, b: float, c: float, d: float, exponent: float) -> Range:
    if exponent % 2 == 0:
        c, d = max(c, -d, 0.0), max(-c, d)
    return math.pow(c, exponent), math.pow(d, exponent)


def _switch(cases: dict[int, Case]) -> Case:
    """One function that goes by its first argument, a code, to that code's case."""
    first, last = min(cases), max(cases)
    if first == last:
        return cases[first]
    middle = (first + last + 1) // 2
    low = _switch({code: cases[code] for code in range(first, middle)})
    high = _switch({code: cases[code] for code in range(middle, last + 1)})

    def switch(op: int, *args: Any) -> Any:
        if not first <= op <= last:
            raise ValueError("The kernel has no operator with this code.")
        return low(op, *args) if op < middle else high(op, *args)

    return _named(switch, middle)


_CASES = {code: _cases(code, operator) for code, operator in SEARCHED.items()}
_CASES[POWER] = (_power, _power_back, _power_bounds)
# apply(op, pool, out, a, b, exponent) fills row `out` from the rows of the first and last argument.
# pass_back(op, pool, out, up, (y, a, b), right, exponent) is the chain rule, to one argument.
# bounds(op, a, b, c, d, exponent) is the range, if those two lie in [a, b] and in [c, d].
apply, pass_back, bounds = (
    _switch({code: cases[k] for code, cases in _CASES.items()}) for k in range(3)
)
