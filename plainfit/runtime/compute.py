"""Threads for a service's computation, which keep the event loop free."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_LOW_PRIORITY = 10


class Compute:
    """Runs functions in the order given: one at a time, unless it has more threads."""

    def __init__(self, *, low_priority: bool, threads: int = 1) -> None:
        # On Linux, `nice` lowers the calling thread alone.
        lower = partial(os.nice, _LOW_PRIORITY) if low_priority else None
        self._threads = ThreadPoolExecutor(threads, "compute", initializer=lower)

    async def __call__(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.wrap_future(self._threads.submit(function, *args, **kwargs))
