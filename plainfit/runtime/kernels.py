"""Loading the search's compiled kernels, so that no request waits for them."""

import fcntl

import plainfit.search


def load_kernels() -> None:
    """Of several processes that start together, one compiles and the others load its cache."""
    # The package's own file is the lock: it exists wherever Plainfit does, and needs no writing.
    with open(plainfit.search.__file__, "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        plainfit.search.warm_up()
