"""The edge of a gRPC server: checks each call's grant, and turns errors into status codes."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from typing import Any

import grpc

from plainfit.errors import PlainfitError
from plainfit.runtime.access import CALLER
from plainfit.runtime.access.grants import Grants
from plainfit.runtime.access.rates import Rates, RateSettings
from plainfit.runtime.errors import (
    CODES,
    SENTENCE_KEY,
    ForbiddenError,
    InternalError,
    UnavailableError,
    UnsupportedError,
)
from plainfit.runtime.rpc.observer import Context, observed
from plainfit.runtime.settings import load_settings
from plainfit.runtime.store.connection import OUTAGE

_OPEN_METHODS = ("/plainfit.v1.FeedbackService/Join",)
_OPEN_SERVICES = ("/grpc.health.", "/grpc.reflection.")
# The sentence travels twice in the trailers, which gRPC limits to 8 kB.
_MAX_SENTENCE_BYTES = 1500

log = logging.getLogger(__name__)


class Gate(grpc.aio.ServerInterceptor):
    def __init__(self, service: str, grants: Grants, holders: Collection[str]) -> None:
        self._part = f"{service} service"
        self._grants = grants
        self._holders = holders
        self._rates = Rates(load_settings(RateSettings).calls_per_second)

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], details: grpc.HandlerCallDetails
    ) -> Any:
        handler = await continuation(details)
        if handler is None or details.method.startswith(_OPEN_SERVICES):
            return handler
        method = handler.unary_unary or handler.stream_unary or handler.unary_stream

        async def reply(request: Any, context: Context) -> Any:
            with observed(details.method, request, context):
                async with self._reporting(details.method, context):
                    self._admit(details, method)
                    if not handler.response_streaming:
                        return await method(request, context)
                    async for part in method(request, context):
                        await context.write(part)
            return None

        codecs = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.unary_stream_rpc_method_handler(reply, *codecs)
        if handler.request_streaming:
            return grpc.stream_unary_rpc_method_handler(reply, *codecs)
        return grpc.unary_unary_rpc_method_handler(reply, *codecs)

    def _admit(self, details: grpc.HandlerCallDetails, method: object) -> None:
        if details.method in _OPEN_METHODS:
            return
        header = str(dict(details.invocation_metadata).get("authorization", ""))
        who = self._grants.verify(header.removeprefix("Bearer "))
        if who.holder not in getattr(method, "holders", self._holders):
            raise ForbiddenError(f"Your link does not allow this call to Plainfit's {self._part}.")
        self._rates.count(who)
        CALLER.set(who)

    @asynccontextmanager
    async def _reporting(self, method: str, context: Context) -> AsyncIterator[None]:
        try:
            yield
            return
        except PlainfitError as error:
            failure = error
        except NotImplementedError:
            failure = UnsupportedError(f"Plainfit's {self._part} does not offer this call.")
        except OUTAGE as error:
            log.warning("%s found the store away: %r", method, error)
            failure = UnavailableError.of("store")
        except Exception:
            log.exception("%s failed", method)
            failure = InternalError.of(self._part)
        sentence = str(failure).encode()[:_MAX_SENTENCE_BYTES].decode(errors="ignore")
        code = next(code for kind, code in CODES.items() if isinstance(failure, kind))
        await context.abort(code, sentence, ((SENTENCE_KEY, sentence.encode()),))
