"""How kernel functions are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compiled into whichever entry point calls it. Division by zero gives inf, not an error."""
    return cast(F, register_jitable(error_model="numpy", fastmath={"contract"})(function))


def reduction(function: F) -> F:
    """A kernel whose sums may be reordered, so that they vectorise. NaN still propagates."""
    return cast(
        F, register_jitable(error_model="numpy", fastmath={"contract", "reassoc"})(function)
    )
