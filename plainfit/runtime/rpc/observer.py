"""Counts, times and logs a server's calls."""

import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from plainfit.runtime import logs, metrics

_OURS = "/plainfit."
# The gate makes a coroutine of each.
_KINDS = ("unary_unary", "stream_unary", "unary_stream")
# The page repeats these for as long as it is open.
_READS = ("Get", "List", "Describe", "Next", "Score", "Propose")

log = logging.getLogger(__name__)
Context = grpc.aio.ServicerContext[Any, Any]


class Observer(grpc.aio.ServerInterceptor):
    """Stands outside the gate, to see the calls that it refuses as well."""

    def __init__(self, gate: grpc.aio.ServerInterceptor) -> None:
        self._gate = gate

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], details: grpc.HandlerCallDetails
    ) -> Any:
        handler: Any = await self._gate.intercept_service(continuation, details)
        if handler is None or not details.method.startswith(_OURS):
            return handler
        method = details.method.rpartition("/")[2]

        kind = next(kind for kind in _KINDS if getattr(handler, kind))

        async def observed(request: Any, context: Context) -> Any:
            with _observed(method, request, context):
                return await getattr(handler, kind)(request, context)

        return handler._replace(**{kind: observed})


@contextmanager
def _observed(method: str, request: object, context: Context) -> Iterator[None]:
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
