"""Loading the search's compiled kernels, so that no request waits for them."""

import fcntl
from contextlib import ExitStack, suppress
from pathlib import Path


def load_kernels() -> None:
    """Of several processes that start together, one compiles and the others load its cache."""
    from plainfit.search.evolution.kernel import (
        entry,
    )  # Importing numba is slow, so it waits until now.
    from plainfit.search.evolution.search import warm_up

    with ExitStack() as held:
        # The lock only saves work: with no cache to share, or no locks there, each compiles.
        if folder := entry.run.stats.cache_path:
            with suppress(OSError):
                # NFS locks only a file that is open for writing.
                lock = held.enter_context(Path(folder, "kernels.lock").open("ab"))
                fcntl.flock(lock, fcntl.LOCK_EX)
        warm_up()
