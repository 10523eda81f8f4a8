"""How kernel functions are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Kernels make no arrays, so they need not count references to the ones that they pass on.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def entry_point(function: F) -> F:
    """Called from Python, without the GIL. Kept on disk if any cache folder can be written."""
    compiled = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return cast(F, compiled(cache=True))
    except RuntimeError:  # numba found no such folder, so each process compiles for itself.
        return cast(F, compiled())


def kernel(function: F) -> F:
    """Compiled into whichever entry point calls it. Division by zero gives inf, not an error."""
    return cast(F, register_jitable(fastmath={"contract"}, **_OPTIONS)(function))


def reduction(function: F) -> F:
    """A kernel whose sums may be reordered, so that they vectorise. NaN still propagates."""
    return cast(F, register_jitable(fastmath={"contract", "reassoc"}, **_OPTIONS)(function))
