"""Values that threads share, and that only one of them works out."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class cached_property(Generic[T]):
    """Like `functools.cached_property`, with a lock for each value.

    That has one lock for all instances in Python 3.11, so that a large table holds up every other.
    Since 3.12 it has none, so that a crowd repeats the work.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        known, name = vars(instance), self._compute.__name__
        with known.setdefault(f"_{name}_lock", threading.RLock()):
            if name not in known:
                known[name] = self._compute(instance)
        value: T = known[name]
        return value
