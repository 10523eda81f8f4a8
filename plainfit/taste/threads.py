"""On a busy machine, BLAS threads make small matrices about ten times slower."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401  (Its BLAS must be loaded before the pools are listed.)
from threadpoolctl import ThreadpoolController

_POOLS = ThreadpoolController().select(user_api="blas")
_LOCK = threading.RLock()


@contextmanager
def one_thread() -> Iterator[None]:
    with _LOCK, _POOLS.limit(limits=1):
        yield
