"""gRPC channels on which every call has a deadline and a grant, and fails as a PlainfitError."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import grpc

from plainfit.errors import PlainfitError
from plainfit.runtime.errors import KINDS, SENTENCE_KEY, InternalError, UnavailableError

DEADLINE_SECONDS = 15.0
# For calls that read or prepare a whole table.
LONG_DEADLINE_SECONDS = 180.0
MAX_FILE_MIB = 200

_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    # A restarted service is back within seconds; the default pause grows to two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 250),
]
_AWAY = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)


def open_channel(address: str) -> grpc.Channel:
    return grpc.insecure_channel(address, _OPTIONS)


def guard(
    channel: grpc.Channel, service: str, grant: Callable[[], str] | None, *, patience: float
) -> grpc.Channel:
    """Calls are repeated for `patience` seconds while the service is away; all are idempotent."""
    return grpc.intercept_channel(channel, _Guard(f"{service} service", grant, patience))


class _Details(NamedTuple):
    method: str
    timeout: float
    metadata: tuple[tuple[str, str], ...]


class _Guard(grpc.UnaryUnaryClientInterceptor, grpc.StreamUnaryClientInterceptor):
    def __init__(self, part: str, grant: Callable[[], str] | None, patience: float) -> None:
        self._part = part
        self._grant = grant
        self._patience = patience

    def intercept_unary_unary(self, continuation: Any, details: Any, request: Any) -> Any:
        return self._call(lambda full: continuation(full, request), details)

    def intercept_stream_unary(self, continuation: Any, details: Any, parts: Iterator[Any]) -> Any:
        kept = list(parts)
        return self._call(lambda full: continuation(full, iter(kept)), details)

    def _call(self, send: Callable[[_Details], Any], details: Any) -> Any:
        metadata = (("authorization", f"Bearer {self._grant()}"),) if self._grant else ()
        full = _Details(details.method, details.timeout or DEADLINE_SECONDS, metadata)
        give_up = time.monotonic() + self._patience
        while (outcome := send(full)).code() != grpc.StatusCode.OK:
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
        return InternalError.of(self._part)
