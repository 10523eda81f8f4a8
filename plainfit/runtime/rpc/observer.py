"""Counts, times and logs a server's calls."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from plainfit.runtime import logs, metrics

# The page repeats these for as long as it is open.
_READS = ("Get", "List", "Describe", "Next", "Score", "Propose")

log = logging.getLogger(__name__)
Context = grpc.aio.ServicerContext[Any, Any]


@contextmanager
def observed(path: str, request: object, context: Context) -> Iterator[None]:
    method = path.rpartition("/")[2]
    started, code = time.monotonic(), grpc.StatusCode.CANCELLED
    with logs.concerning(request):
        try:
            yield
            code = grpc.StatusCode.OK
        except grpc.aio.AbortError:
            code = context.code()
            raise
        finally:
            seconds = time.monotonic() - started
            metrics.CALLS.labels(method, code.name).inc()
            metrics.CALL_SECONDS.labels(method).observe(seconds)
            level = (
                logging.DEBUG
                if code is grpc.StatusCode.OK and method.startswith(_READS)
                else logging.INFO
            )
            log.log(level, "%s: %s in %.0f ms", method, code.name, 1000 * seconds)
