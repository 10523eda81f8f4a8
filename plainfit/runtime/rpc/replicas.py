"""A gRPC channel to every replica of a service. It shares calls out, and fails over."""

import hashlib
import random
import socket
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import grpc

from plainfit.errors import PlainfitError

_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    # A restarted service is back within seconds; the default pause grows to two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 250),
    # The time that one attempt to connect may take, despite the name.
    ("grpc.min_reconnect_backoff_ms", 3000),
    # Notices a machine that has gone without closing its connections.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
]
_LOOK_UP_SECONDS = 0.5
_AWAY = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


class _Replica(NamedTuple):
    # As it was given, which is what its certificate must name.
    name: str
    target: str


class Replicas(grpc.Channel):
    """The address is looked up again as time passes, so replicas may come, go and be swapped."""

    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None) -> None:
        self._address = address
        self._credentials = credentials
        self._channels: dict[_Replica, grpc.Channel] = {}
        self._stale_at = 0.0
        self._looking = threading.Lock()

    def unary_unary(self, *args: Any, **kwargs: Any) -> Any:
        return _Call(self._ranked, lambda channel: channel.unary_unary(*args, **kwargs))

    def stream_unary(self, *args: Any, **kwargs: Any) -> Any:
        return _Call(self._ranked, lambda channel: channel.stream_unary(*args, **kwargs))

    def unary_stream(self, *args: Any, **kwargs: Any) -> Any:
        return _Download(self._ranked, lambda channel: channel.unary_stream(*args, **kwargs))

    def stream_stream(self, *args: Any, **kwargs: Any) -> Any:
        return self._ranked(None)[0].stream_stream(*args, **kwargs)

    def subscribe(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError("Several replicas have no one state to report")

    unsubscribe = subscribe

    def close(self) -> None:
        for channel in self._channels.values():
            channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ranked(self, request: object) -> list[grpc.Channel]:
        """A run's calls prefer one replica, whose caches then hold it. Others go to any."""
        # Only the first look-up is waited for.
        if time.monotonic() >= self._stale_at and self._looking.acquire(not self._channels):
            try:
                self._refresh()
            finally:
                self._looking.release()
        channels = self._channels
        key = getattr(request, "run_id", "") or str(random.random())
        return [channels[replica] for replica in sorted(channels, key=partial(_rank, key))]

    def _refresh(self) -> None:
        try:
            found = _look_up(self._address)
        except OSError as error:
            if self._channels:
                return
            raise PlainfitError(
                f"Cannot read an address from {error.filename}; write host:port in that file."
            ) from None
        # A dropped channel closes itself when its last call has ended.
        self._channels = {r: self._channels.get(r) or self._open(r) for r in found}
        self._stale_at = time.monotonic() + _LOOK_UP_SECONDS

    def _open(self, replica: _Replica) -> grpc.Channel:
        options = [*_OPTIONS, ("grpc.default_authority", replica.name)]
        if self._credentials is None:
            return grpc.insecure_channel(replica.target, options)
        return grpc.secure_channel(replica.target, self._credentials, options)


def _rank(key: str, replica: _Replica) -> bytes:
    return hashlib.blake2s(f"{key} {replica.target}".encode()).digest()


def _look_up(address: str) -> list[_Replica]:
    if address.startswith("file:/"):
        address = Path(address.removeprefix("file:")).read_text().strip()
    replicas = []
    for name in address.split(","):
        host, _, port = name.rpartition(":")
        try:
            found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            # Compose drops the name of a service with no container. Calls fail as unavailable.
            replicas.append(_Replica(name, name))
            continue
        for family, *_, (ip, *_) in found:
            target = f"ipv6:[{ip!s}]:{port}" if family == socket.AF_INET6 else f"ipv4:{ip!s}:{port}"
            replicas.append(_Replica(name, target))
    return replicas


class _Call:
    """Goes to one replica after another until one is there. Every call is safe to repeat."""

    def __init__(
        self, ranked: Callable[[object], list[grpc.Channel]], bind: Callable[[grpc.Channel], Any]
    ) -> None:
        self._ranked = ranked
        self._bind = bind

    def __call__(self, request: Any, **options: Any) -> Any:
        return self.with_call(request, **options)[0]

    def with_call(self, request: Any, **options: Any) -> Any:
        parts = list(request) if isinstance(request, Iterator) else None
        *earlier, last = self._ranked(request)

        def send(channel: grpc.Channel) -> Any:
            return self._send(
                self._bind(channel), request if parts is None else iter(parts), options
            )

        for channel in earlier:
            try:
                return send(channel)
            except grpc.RpcError as error:
                if error.code() not in _AWAY:
                    raise
        return send(last)

    def _send(self, method: Any, request: Any, options: dict[str, Any]) -> Any:
        return method.with_call(request, **options)


class _Download(_Call):
    """Fails over until the first reply has come."""

    def _send(self, method: Any, request: Any, options: dict[str, Any]) -> Any:
        call = method(request, **options)
        return chain(list(islice(call, 1)), call), call
