"""A bounded cache for what can be rebuilt from the store."""

import math
from collections import OrderedDict
from time import monotonic
from typing import Generic, TypeVar

V = TypeVar("V")


class Recent(Generic[V]):
    """Keeps the values that were used last. For use on the event loop only.

    Their weights add up to at most `capacity`, unless the newest alone is heavier. One that has
    not been used for `seconds` goes when the next is put.
    """

    def __init__(self, capacity: float, seconds: float = math.inf) -> None:
        self._room = capacity
        self._seconds = seconds
        self._values: OrderedDict[str, tuple[V, int, float]] = OrderedDict()

    def get(self, key: str) -> V | None:
        if key not in self._values:
            return None
        value, weight, _ = self._values.pop(key)
        self._values[key] = value, weight, monotonic()
        return value

    def put(self, key: str, value: V, weight: int = 1) -> V:
        self.take(key)
        now = monotonic()
        self._values[key] = value, weight, now
        self._room -= weight
        while len(self._values) > 1:
            oldest, (_, _, used) = next(iter(self._values.items()))
            if self._room >= 0 and now - used <= self._seconds:
                break
            self.take(oldest)
        return value

    def take(self, key: str) -> V | None:
        if key not in self._values:
            return None
        value, weight, _ = self._values.pop(key)
        self._room += weight
        return value

    def clear(self) -> None:
        for key in list(self._values):
            self.take(key)
