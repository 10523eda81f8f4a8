"""One thread for a service's computation, which keeps the event loop free."""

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
    """Runs functions one at a time, in the order given."""

    def __init__(self, *, low_priority: bool) -> None:
        # On Linux, `nice` lowers the calling thread alone.
        lower = partial(os.nice, _LOW_PRIORITY) if low_priority else None
        self._thread = ThreadPoolExecutor(1, "compute", initializer=lower)

    async def __call__(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.wrap_future(self._thread.submit(function, *args, **kwargs))
