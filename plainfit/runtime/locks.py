"""Locks by name, which spare one replica from doing the same work twice at once."""

import asyncio
from weakref import WeakValueDictionary


class Locks:
    """A lock lasts only while someone holds it or waits for it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def __getitem__(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())
