"""The life of a service process: start, serve, report health, and stop on a signal."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Collection, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NoReturn, TypeVar, cast

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from pydantic import SecretStr
from threadpoolctl import threadpool_limits

from plainfit.errors import PlainfitError
from plainfit.runtime import metrics
from plainfit.runtime.access.grants import OWNER, SERVICE, Grants
from plainfit.runtime.logs import start_logging
from plainfit.runtime.rpc.client import guard, open_channel
from plainfit.runtime.rpc.gate import Gate
from plainfit.runtime.settings import ServiceSettings, load_settings
from plainfit.runtime.store.audit import Auditor
from plainfit.runtime.store.connection import OUTAGE, Store, patiently
from plainfit.runtime.tls import server_credentials

log = logging.getLogger(__name__)
S = TypeVar("S", bound=ServiceSettings)
Loop = Coroutine[Any, Any, None]

_OPTIONS = [
    # Otherwise a second server binds an occupied port without a word.
    ("grpc.so_reuseport", 0),
    # Otherwise a client's keepalive pings end its connection during a long call.
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
]


class _Register:
    """Stands for the server while servicers are added, to learn their names for reflection."""

    def __init__(self, server: grpc.aio.Server) -> None:
        self.add_generic_rpc_handlers = server.add_generic_rpc_handlers
        self.names: list[str] = []
        self._server: Any = server

    def add_registered_method_handlers(self, name: str, handlers: object) -> None:
        self.names.append(name)
        self._server.add_registered_method_handlers(name, handlers)


class Service:
    """What a service is built from."""

    def __init__(self, server: grpc.aio.Server, store: Store, grants: Grants) -> None:
        self.server = server
        self.store = store
        self.grants = grants

    def peer(self, name: str, address: str) -> grpc.Channel:
        """A channel to another service. Its calls block, and fail at once if the peer is away."""
        return guard(open_channel(address), name, lambda: self.grants.issue(SERVICE), patience=0)


def run_service(
    name: str,
    kind: type[S],
    build: Callable[[Service, S], Awaitable[list[Loop]]],
    *,
    holders: Collection[str] = (OWNER, SERVICE),
) -> NoReturn:
    """`build` adds the servicer to the server, and returns the loops to run beside it."""
    status = os.EX_OK
    try:
        settings = load_settings(kind)
        secrets = [v.get_secret_value() for _, v in settings if isinstance(v, SecretStr)]
        start_logging(name, settings.log_level, secrets)
        # The matrices are small, and idle BLAS threads would spin on cores that others need.
        threadpool_limits(1)
        # While a thread computes, each step of the event loop waits this long. The default is 5 ms.
        sys.setswitchinterval(0.001)
        asyncio.new_event_loop().run_until_complete(_live(name, settings, build, holders))
    except PlainfitError as error:
        # The launcher shows the last line of a child that exits with this status.
        print(error, file=sys.stderr, flush=True)
        status = os.EX_CONFIG
    except Exception:
        log.exception("Stopped by a fault")
        status = os.EX_SOFTWARE
    # A thread may be deep in a computation, whose job has gone back to the queue.
    os._exit(status)


async def _live(
    name: str,
    settings: S,
    build: Callable[[Service, S], Awaitable[list[Loop]]],
    holders: Collection[str],
) -> None:
    loop = asyncio.get_running_loop()
    # Threads mostly wait for peers, so the default of a few for each core is too small.
    loop.set_default_executor(ThreadPoolExecutor(32))
    grants = Grants(settings.grant_secret.get_secret_value())
    credentials = server_credentials(settings)
    server = grpc.aio.server(interceptors=[Gate(name, grants, holders)], options=_OPTIONS)
    register = _Register(server)
    store = await Store.open(settings)
    loops = await build(Service(cast(grpc.aio.Server, register), store, grants), settings)
    auditor = Auditor(store)
    await patiently(auditor.audit)
    loops.append(auditor.keep_watch())
    # Otherwise each full collection walks everything imported, and holds up a click.
    gc.freeze()
    gc.set_threshold(20_000)  # Caches hold most objects, and few are ever in a cycle.
    healthy = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(healthy, register)
    reflection.enable_server_reflection([*register.names, reflection.SERVICE_NAME], server)
    _bind(server, settings, credentials)
    if settings.metrics_port:
        metrics.serve_metrics(settings.metrics_host, settings.metrics_port)
    await server.start()
    log.info("Serving on %s:%d", settings.host, settings.port)

    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    tasks = [asyncio.create_task(c) for c in (stop.wait(), _report(healthy, store), *loops)]
    done, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)

    await healthy.enter_graceful_shutdown()
    await server.stop(grace=1)
    for task in running:
        task.cancel()
    await asyncio.wait(running, timeout=1)
    with suppress(*OUTAGE):
        await asyncio.wait_for(auditor.mark(), timeout=1)
    await store.close()
    for task in done:
        # A loop ends by a fault or a loss. The process ends with it, to be started afresh.
        task.result()
    log.info("Stopped")


def _bind(
    server: grpc.aio.Server, settings: ServiceSettings, credentials: grpc.ServerCredentials | None
) -> None:
    address = f"{settings.host}:{settings.port}"
    try:
        if credentials:
            server.add_secure_port(address, credentials)
        else:
            server.add_insecure_port(address)
    except RuntimeError:
        raise PlainfitError(f"{address} is taken; set PLAINFIT_PORT to a free port.") from None


async def _report(healthy: Any, store: Store) -> None:
    """A service is healthy while it can reach the store, and that has room."""
    status = health_pb2.HealthCheckResponse
    while not store.connection.is_closed:
        connected = store.connection.is_connected
        metrics.STORE_CONNECTED.set(connected)
        metrics.STORE_FULL.set(full := store.room.is_full)
        await healthy.set("", status.SERVING if connected and not full else status.NOT_SERVING)
        await asyncio.sleep(0.5)
    raise ConnectionError("NATS closed the connection for good")
