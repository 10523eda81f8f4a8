"""Counts, times and logs a server's calls."""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from plainfit.runtime import logs, metrics

# Health and reflection, which tell nothing that the contracts do not, and need no grant.
_STANDARD = ("/grpc.health.", "/grpc.reflection.")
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
        if details.method.startswith(_STANDARD):
            return await continuation(details)
        handler: Any = await self._gate.intercept_service(continuation, details)
        if handler is None:
            return None
        method = details.method.rpartition("/")[2]

        async def reply(request: Any, context: Context) -> Any:
            with _observed(method, request, context):
                return await (handler.unary_unary or handler.stream_unary)(request, context)

        async def replies(request: Any, context: Context) -> AsyncIterator[Any]:
            with _observed(method, request, context):
                async for part in handler.unary_stream(request, context):
                    yield part

        if handler.unary_stream:
            return handler._replace(unary_stream=replies)
        return handler._replace(**{"stream_unary" if handler.stream_unary else "unary_unary": reply})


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
            level = logging.DEBUG if code is grpc.StatusCode.OK and method.startswith(_READS) else logging.INFO
            log.log(level, "%s: %s in %.0f ms", method, code.name, 1000 * seconds)
