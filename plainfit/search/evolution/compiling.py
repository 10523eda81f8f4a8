"""Compiling the kernel in the background, while the first questions are asked."""

import sys
import threading
from collections.abc import Callable
from functools import cache

NOTICE = "Loading the search. The first time, compiling it takes about half a minute."
# numba seldom lets go of the GIL, and each NumPy call of another thread waits this long for it.
_SWITCH_SECONDS = 1e-4
_NAME = "compiling"


def _warm_up() -> None:
    from plainfit.search.evolution.search import warm_up  # Importing numba is slow.

    warm_up()


@cache
def start_compiling(load: Callable[[], None] = _warm_up) -> None:
    """Once in a process. A search that begins meanwhile waits for it, at numba's own lock."""

    def run() -> None:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            load()
        finally:
            sys.setswitchinterval(usual)

    threading.Thread(target=run, name=_NAME, daemon=True).start()


def wait_for_compiling(seconds: float | None = None) -> bool:
    """Whether it has ended. Until then, numba's warning filters are the whole process's."""
    threads = [thread for thread in threading.enumerate() if thread.name == _NAME]
    for thread in threads:
        thread.join(seconds)
    return not any(thread.is_alive() for thread in threads)
