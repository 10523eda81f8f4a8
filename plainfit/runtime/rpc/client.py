"""gRPC channels on which every call has a deadline and a grant, and fails as a PlainfitError."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import grpc

from plainfit.errors import PlainfitError
from plainfit.runtime.errors import (
    KINDS,
    SENTENCE_KEY,
    InternalError,
    UnavailableError,
    UnsupportedError,
)
from plainfit.runtime.rpc.replicas import Replicas
from plainfit.runtime.settings import ClientSettings, load_settings
from plainfit.runtime.tls import channel_credentials

DEADLINE_SECONDS = 15.0
# For calls that read or prepare a whole table.
LONG_DEADLINE_SECONDS = 180.0
MAX_FILE_MIB = 200

_AWAY = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)


def open_channel(address: str, authority: Path | None = None) -> grpc.Channel:
    """To all the address's replicas. With TLS if an authority is given, or PLAINFIT_TLS_CA set."""
    authority = authority or load_settings(ClientSettings).tls_ca
    return Replicas(address, channel_credentials(authority) if authority else None)


def guard(
    channel: grpc.Channel, service: str, grant: Callable[[], str] | None, *, patience: float
) -> grpc.Channel:
    """Calls are repeated for `patience` seconds while the service is away; all are idempotent."""
    return grpc.intercept_channel(channel, _Guard(f"{service} service", grant, patience))


class _Details(NamedTuple):
    method: str
    timeout: float
    metadata: tuple[tuple[str, str], ...]


class _Guard(
    grpc.UnaryUnaryClientInterceptor,
    grpc.StreamUnaryClientInterceptor,
    grpc.UnaryStreamClientInterceptor,
):
    def __init__(self, part: str, grant: Callable[[], str] | None, patience: float) -> None:
        self._part = part
        self._grant = grant
        self._patience = patience

    def intercept_unary_unary(self, continuation: Any, details: Any, request: Any) -> Any:
        return self._call(lambda full: continuation(full, request), details)

    def intercept_stream_unary(self, continuation: Any, details: Any, parts: Iterator[Any]) -> Any:
        kept = list(parts)
        return self._call(lambda full: continuation(full, iter(kept)), details)

    def intercept_unary_stream(self, continuation: Any, details: Any, request: Any) -> Any:
        try:
            yield from continuation(self._complete(details), request)
        except grpc.RpcError as error:
            raise self._error(error) from None

    def _complete(self, details: Any) -> _Details:
        metadata = (("authorization", f"Bearer {self._grant()}"),) if self._grant else ()
        return _Details(details.method, details.timeout or DEADLINE_SECONDS, metadata)

    def _call(self, send: Callable[[_Details], Any], details: Any) -> Any:
        give_up = time.monotonic() + self._patience
        # Completed afresh each time, because a grant may run out during a long outage.
        while (outcome := send(self._complete(details))).code() != grpc.StatusCode.OK:
            if outcome.code() != grpc.StatusCode.UNAVAILABLE or time.monotonic() >= give_up:
                raise self._error(outcome)
            time.sleep(0.1)
        return outcome

    def _error(self, outcome: Any) -> PlainfitError:
        sentence = dict(outcome.trailing_metadata() or ()).get(SENTENCE_KEY)
        if sentence is not None:
            return KINDS.get(outcome.code(), PlainfitError)(sentence.decode())
        if outcome.code() in _AWAY:
            return UnavailableError.of(self._part)
        if outcome.code() == grpc.StatusCode.UNIMPLEMENTED:
            return UnsupportedError(f"This deployment's {self._part} does not offer that.")
        return InternalError.of(self._part)
