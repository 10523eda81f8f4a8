"""The edge of a gRPC server: checks each call's grant, and turns errors into status codes."""

import logging
from collections.abc import Awaitable, Callable, Collection
from typing import Any

import grpc

from plainfit.errors import PlainfitError
from plainfit.runtime.errors import (
    CODES,
    SENTENCE_KEY,
    ForbiddenError,
    InternalError,
    UnavailableError,
)
from plainfit.runtime.grants import Grants
from plainfit.runtime.store import OUTAGE

_OPEN_METHODS = ("/plainfit.v1.FeedbackService/Join",)
_HEALTH = "/grpc.health.v1.Health/"
# The sentence travels twice in the trailers, which gRPC limits to 8 kB.
_MAX_SENTENCE_BYTES = 1500

log = logging.getLogger(__name__)


class Gate(grpc.aio.ServerInterceptor):
    def __init__(self, service: str, grants: Grants, holders: Collection[str]) -> None:
        self._part = f"{service} service"
        self._grants = grants
        self._holders = holders

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], details: grpc.HandlerCallDetails
    ) -> Any:
        handler = await continuation(details)
        if handler is None or details.method.startswith(_HEALTH):
            return handler

        async def guarded(request: Any, context: grpc.aio.ServicerContext[Any, Any]) -> Any:
            try:
                self._admit(details)
                return await (handler.stream_unary or handler.unary_unary)(request, context)
            except PlainfitError as error:
                failure = error
            except OUTAGE as error:
                log.warning("%s found the store away: %r", details.method, error)
                failure = UnavailableError.of("store")
            except Exception:
                log.exception("%s failed", details.method)
                failure = InternalError.of(self._part)
            sentence = str(failure).encode()[:_MAX_SENTENCE_BYTES].decode(errors="ignore")
            code = CODES.get(type(failure), grpc.StatusCode.INVALID_ARGUMENT)
            return await context.abort(code, sentence, ((SENTENCE_KEY, sentence.encode()),))

        streaming = handler.request_streaming
        wrap = (
            grpc.stream_unary_rpc_method_handler
            if streaming
            else grpc.unary_unary_rpc_method_handler
        )
        return wrap(guarded, handler.request_deserializer, handler.response_serializer)

    def _admit(self, details: grpc.HandlerCallDetails) -> None:
        if details.method in _OPEN_METHODS:
            return
        header = str(dict(details.invocation_metadata).get("authorization", ""))
        if self._grants.holder(header.removeprefix("Bearer ")) not in self._holders:
            raise ForbiddenError(f"Your grant does not cover Plainfit's {self._part}.")
